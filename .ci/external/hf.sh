#!/usr/bin/env bash
# Audit a real Hugging Face model, in an environment of its own, since PyTorch is large.
set -euo pipefail
tools=$PWD/.tools/hf

[ -d "$tools" ] || python -m venv "$tools"
# With pip, which honours a configured source of CPU builds where uv would fetch the CUDA one.
"$tools/bin/pip" install --quiet torch==2.13.0
uv pip install --quiet --python "$tools" --editable '.[hf]' transformers==5.27.1 pytest hypothesis

export HF_HOME=$tools/hub MOOT_TEST_HF_HOME=$tools/hub
for model in cross-encoder/ms-marco-MiniLM-L6-v2 sentence-transformers/all-MiniLM-L6-v2; do
  "$tools/bin/python" -c 'import sys, transformers as t
t.AutoTokenizer.from_pretrained(sys.argv[1]), t.AutoModel.from_pretrained(sys.argv[1])' "$model"
done
"$tools/bin/pytest" tests/external/test_hf.py "$@"
