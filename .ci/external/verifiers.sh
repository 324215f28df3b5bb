#!/usr/bin/env bash
# Audit a real verifiers Task, in an environment of its own, since verifiers pins many packages.
set -euo pipefail
tools=$PWD/.tools/verifiers

[ -d "$tools" ] || uv venv --quiet --python python "$tools"
# verifiers pins mcp, which the audit doesn't use.
uv pip install --quiet --python "$tools" --overrides <(echo mcp==2.0.0) \
  --editable '.[audit]' verifiers==0.4.0 pytest hypothesis
"$tools/bin/pytest" tests/external/test_verifiers.py "$@"
