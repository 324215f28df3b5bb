#!/usr/bin/env bash
# A built wheel and a git URL, each installed outside the checkout, must review a real commit.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

uv build --quiet --wheel --out-dir "$scratch/dist"
for kind in wheel git; do
  source="git+file://$PWD"
  [ "$kind" = wheel ] && source=$(echo "$scratch"/dist/*.whl)
  uv venv --quiet --python 3.11 "$scratch/$kind"
  uv pip install --quiet --python "$scratch/$kind" --constraint .ci/constraints.txt "$source"
  MOOT_TEST_PROGRAM="$scratch/$kind/bin/moot" pytest tests/external/test_install.py
done
