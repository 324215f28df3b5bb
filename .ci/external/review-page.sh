#!/usr/bin/env bash
# The HTML review in Chromium.
set -euo pipefail
pytest tests/external/test_review_page.py
