#!/usr/bin/env bash
# Audit a real verifiers Task, in an environment of its own, since verifiers pins many packages.
set -euo pipefail
tools=$PWD/.tools/verifiers

[ -d "$tools" ] || uv venv --quiet --python python "$tools"
uv pip install --quiet --python "$tools" --editable '.[audit]' verifiers==0.4.0 pytest hypothesis
"$tools/bin/pytest" tests/external/test_verifiers.py "$@"
