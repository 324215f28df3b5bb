#!/usr/bin/env bash
# Requests, reports and CI files against the descriptions and checkers that their owners publish.
# GitLab's API description is in no package: to check it too, set MOOT_TEST_GITLAB_OPENAPI to a copy
# of doc/api/openapi/openapi_v3.yaml from GitLab's source.
set -euo pipefail
tools=$PWD/.tools/forges
mkdir -p "$tools"

unpack() { # package, file
  [ -f "$tools/${2##*/}" ] && return
  archive=$(cd "$tools" && npm pack --silent "$1")
  tar -xzf "$tools/$archive" -O "package/$2" > "$tools/part"
  mv "$tools/part" "$tools/${2##*/}"
  rm "$tools/$archive"
}
unpack @octokit/openapi@24.0.0 generated/api.github.com.json
unpack @octokit/graphql-schema@16.0.0 schema.graphql
unpack @microsoft/sarif-multitool-ts@5.7.0 assets/sarif-2.1.0.schema.json
[ -d "$tools/conda" ] ||
  micromamba create --quiet --yes --prefix "$tools/conda" -c conda-forge actionlint=1.7.12 shellcheck=0.11.0
uv venv --quiet --allow-existing "$tools/checkers"
uv pip install --quiet --python "$tools/checkers" check-jsonschema==0.39.0
uv pip install --quiet --target "$tools/parsers" cmarkgfm==2025.10.22 comrak==0.0.16 graphql-core==3.3.2

PATH=$PATH:$tools/conda/bin:$tools/checkers/bin PYTHONPATH=$tools/parsers MOOT_TEST_SPECS=$tools \
  pytest tests/external/test_forge_specs.py tests/external/test_ci_files.py
