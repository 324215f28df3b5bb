#!/usr/bin/env bash
# The real husky and lefthook, with the recipes in docs/hooks.md.
set -euo pipefail
tools=$PWD/.tools/hook-managers
# lefthook's own install script would write hooks into this repository.
npm install --prefix "$tools" --silent --no-audit --no-fund --ignore-scripts --save-exact \
  husky@9.1.7 lefthook@2.3.3
PATH=$tools/node_modules/.bin:$PATH .ci/offline pytest tests/external/test_hook_managers.py
