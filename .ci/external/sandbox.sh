#!/usr/bin/env bash
# The sandbox's limits, proofs and the `tests` reviewer, under bubblewrap.
set -euo pipefail

if ! command -v bwrap >/dev/null || ! command -v make >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq bubblewrap make >/dev/null
fi

pytest tests/external/test_sandbox*.py tests/external/test_tests_reviewer.py "$@"
