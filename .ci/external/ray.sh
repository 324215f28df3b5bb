#!/usr/bin/env bash
# Audit on a real Ray cluster, started on loopback and cut off from the network.
set -euo pipefail
tools=$PWD/.tools/ray

uv venv --quiet --allow-existing --python 3.11 "$tools"
uv pip install --quiet --python "$tools" --constraint .ci/constraints.txt --editable '.[ray]' \
  ray==2.61.0 pytest hypothesis

.ci/offline "$tools/bin/pytest" tests/external/test_ray.py "$@"
