#!/usr/bin/env bash
# Review through a real llama.cpp server, with a tiny model.
set -euo pipefail
tools=$PWD/.tools/llama

[ -x "$tools/env/bin/llama-server" ] ||
  micromamba create -qy -p "$tools/env" -c conda-forge 'llama.cpp=9222=cpu*'
if [ ! -f "$tools/model.gguf" ]; then
  uv venv -q --clear "$tools/venv"
  uv pip install -q --python "$tools/venv" gguf==0.19.0 huggingface_hub==2.8.0
  "$tools/venv/bin/python" tests/support/smollm.py "$tools/model.part"
  mv "$tools/model.part" "$tools/model.gguf"
fi

.ci/offline MOOT_TEST_LLAMA="$tools/env/bin/llama-server" MOOT_TEST_GGUF="$tools/model.gguf" \
  pytest tests/external/test_llama.py "$@"
