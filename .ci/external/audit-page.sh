#!/usr/bin/env bash
# An audit's HTML in Chromium.
set -euo pipefail
pytest tests/external/test_audit_page.py
