#!/usr/bin/env bash
# The lab, installed from a wheel into its own environment, in a real browser.
set -euo pipefail
tools=$PWD/.tools/lab

uv build --quiet --wheel --clear --out-dir "$tools/dist"
wheel=$(echo "$tools"/dist/*.whl)
uv venv --quiet --clear --python 3.11 "$tools/venv"
uv pip install --quiet --python "$tools/venv" --constraint .ci/constraints.txt "${wheel}[lab]"
npm install --prefix "$tools" --silent --no-audit --no-fund --save-exact axe-core@4.14.1

MOOT_TEST_PROGRAM=$tools/venv/bin/moot MOOT_TEST_AXE=$tools/node_modules/axe-core/axe.min.js \
  pytest tests/external/test_lab.py "$@"
