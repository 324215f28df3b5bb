#!/usr/bin/env bash
# Requests in each dialect, and our scripted replies, against the vendors' own SDKs.
set -euo pipefail
tools=$PWD/.tools/sdks

uv pip install --quiet --constraint .ci/constraints.txt --target "$tools" \
  openai==3.77.0 anthropic==2.25.0 google-genai==3.12.0

.ci/offline PYTHONPATH="$tools" pytest tests/external/test_sdks.py "$@"
