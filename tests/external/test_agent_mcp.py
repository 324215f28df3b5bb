"""Claude Code calls `moot mcp`, all on loopback. Run through .ci/external/agents.sh."""

import json
import os
import subprocess
import sys
from pathlib import Path

from support.council import OFF_BY_ONE, found
from support.dialects import has_results, reply


def test_claude_code_gets_a_review(shop, models, serve):
    models.findings["a"] = found(OFF_BY_ONE)

    def script(received):
        if received.method != "POST":
            return {}
        if has_results(received) or b"mcp__moot__review" not in received.body:
            return reply(received, "One issue blocks.")
        return reply(received, "", [("mcp__moot__review", {})])

    brain = serve(script)
    claude = Path(os.environ["MOOT_TEST_AGENTS"], "claude")
    environ = os.environ | {"ANTHROPIC_BASE_URL": brain.url, "ANTHROPIC_API_KEY": "fake-key"}
    environ["ENABLE_TOOL_SEARCH"] = "false"  # or it lists a server's tools only when asked
    # Given this way, and not by `claude mcp add`, the first turn waits for the server.
    server = {"command": sys.executable, "args": ["-m", "moot", "mcp", "-m", "openai:a"]}
    options = [f"--mcp-config={json.dumps({'mcpServers': {'moot': server}})}", "--print"]
    command = [claude, *options, "--allowedTools=mcp__moot"]
    said = subprocess.check_output(command, input=b"Review my work.", env=environ, timeout=120)
    assert b"One issue blocks." in said

    (told,) = [it for it in brain.received if has_results(it)]
    offered = {tool["name"] for tool in told.json["tools"] if "moot" in tool["name"]}
    assert offered == {"mcp__moot__review", "mcp__moot__show"}
    blocks = [it for message in told.json["messages"] for it in message["content"]]
    (result,) = [it for it in blocks if isinstance(it, dict) and it["type"] == "tool_result"]
    assert OFF_BY_ONE["title"] in json.dumps(result)
    assert '"verdict":"block"' in json.dumps(result).replace("\\", "").replace(" ", "")
