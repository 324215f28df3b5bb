#!/usr/bin/env bash
# Seat ruff and ESLint, and merge their reports.
set -euo pipefail
tools=$PWD/.tools/linters

uv pip install -q --python "$(command -v python)" --target "$tools/ruff" ruff==0.17.8
npm install --prefix "$tools" --no-audit --no-fund --save-exact \
  @microsoft/eslint-formatter-sarif@3.1.0 eslint@9.39.5

PATH=$tools/ruff/bin:$tools/node_modules/.bin:$PATH MOOT_TEST_NODE_MODULES=$tools/node_modules \
  pytest tests/external/test_linters.py "$@"
