#!/usr/bin/env bash
# Seat the real agent programs, and let one call `moot mcp`: on loopback, with no network or login.
set -euo pipefail
tools=$PWD/.tools/agents
pytest=$(command -v pytest)

# Qwen Code needs Node.js 22.
[ -x "$tools/node/bin/node" ] || micromamba create -qy -p "$tools/node" -c conda-forge nodejs=22.22
export PATH=$tools/node_modules/.bin:$tools/node/bin:/usr/bin:/bin
npm install --prefix "$tools" --no-audit --no-fund --save-exact \
  @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 \
  @qwen-code/qwen-code@0.24.4 opencode-ai@1.19.5

.ci/offline MOOT_TEST_AGENTS="$tools/node_modules/.bin" "$pytest" tests/external/test_agent*.py "$@"
