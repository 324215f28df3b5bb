#!/usr/bin/env bash
# The real pre-commit program. It installs moot with pip, here from wheels fetched beforehand.
set -euo pipefail
tools=$PWD/.tools/pre-commit
python -m venv "$tools"
uv pip freeze --quiet --exclude-editable > "$tools/versions.txt"
"$tools/bin/pip" wheel --quiet --wheel-dir "$tools/wheels" -c "$tools/versions.txt" . hatchling
.ci/offline MOOT_TEST_WHEELS="$tools/wheels" pytest tests/external/test_pre_commit.py
