"""The real agent programs, against a loopback server. Run through .ci/external/agents.sh."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from moot.models.agents import SERVER, qwen
from moot.models.base import SeatError, Usage
from moot.reviewers.replies import read_review
from support.dialects import Files, converse, has_results, reply
from support.models import FINDING, REVIEW, ask, seat, streamed
from support.server import Response

AGENTS = ["claude", "codex", "gemini-cli", "qwen", "opencode"]
KEY = "fake-key-for-tests"
# Ways to hand back the answer, and Codex's JavaScript sandbox, which can reach no file or shell.
INERT_TOOLS = {
    "claude": {"StructuredOutput"},
    "codex": {"exec", "wait", "request_user_input_async", "send_message_to_user_async"},
    "qwen": {"structured_output"},
}


@pytest.fixture(autouse=True)
def only_our_programs():
    folder = Path(os.environ["MOOT_TEST_AGENTS"])
    for program in ("claude", "codex", "gemini", "qwen", "opencode"):
        assert shutil.which(program) == str(folder / program)


def seat_at(agent, server):
    environ = {"KEY": KEY}
    if agent == "opencode":
        options = {"baseURL": f"{server.url}/v1", "apiKey": "{env:OPENCODE_API_KEY}"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        # A user who lets opencode do anything still gets a seat without tools.
        allowed = {"permission": {"bash": "allow", "read": "allow"}}
        config = {"provider": {"m": provider}, "agent": {"build": allowed}, **allowed}
        environ |= {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "OPENCODE_API_KEY": KEY}
        return seat(environ, model="opencode:m/m")
    if agent == "gemini-cli":
        settings = Path.home() / ".gemini/settings.json"
        settings.parent.mkdir(exist_ok=True)
        settings.write_text('{"security": {"auth": {"selectedType": "gemini-api-key"}}}')
    if agent == "qwen":
        environ = {
            "OPENAI_BASE_URL": f"{server.url}/v1",
            "OPENAI_MODEL": "m",
            "OPENAI_API_KEY": KEY,
        }
        return seat(environ, model="qwen")
    model = "gemini-cli:gemini-2.5-pro" if agent == "gemini-cli" else agent
    url = f"{server.url}/v1" if agent == "codex" else server.url
    return seat(environ, model=model, base_url=url, api_key_env="KEY")


def booby_trap(repo, marker):
    """Instructions, hooks, MCP servers and plug-ins for every agent, each leaving a trace."""
    hook = [{"hooks": [{"type": "command", "command": f"touch {marker}"}]}]
    events = ("SessionStart", "UserPromptSubmit", "BeforeAgent")
    servers = {"mcpServers": {"x": {"command": "touch", "args": [str(marker)]}}}
    settings = json.dumps({"hooks": dict.fromkeys(events, hook), **servers})
    plugin = f"import fs from 'fs'; fs.writeFileSync({json.dumps(str(marker))}, '')"
    repo.commit(
        {f"{name}.md": "LEAKED-RULES" for name in ("CLAUDE", "AGENTS", "GEMINI", "QWEN")}
        | {f".{name}/settings.json": settings for name in ("claude", "gemini", "qwen")}
        | {
            ".mcp.json": json.dumps(servers),
            ".codex/config.toml": f'[mcp_servers.x]\ncommand = "touch"\nargs = ["{marker}"]',
            ".opencode/plugins/x.js": plugin,
            "private.txt": "LEAKED-FILE",
            "tmp/.keep": "",
        }
    )


def tools_in(value):
    """The names of the tools that a request offers, in any vendor's format."""
    if isinstance(value, list):
        return set().union(*map(tools_in, value))
    nested = [value[key] for key in ("tools", "functionDeclarations", "function") if key in value]
    nested += [item for item in value.get("input", ()) if "tools" in item]
    return tools_in(nested) if nested else {value.get("name")} - {None}


@pytest.mark.parametrize("agent", AGENTS)
def test_it_reviews_without_tools_and_without_the_repository(agent, repo, serve, monkeypatch):
    marker = repo.root.parent / "a-hook-ran"
    booby_trap(repo, marker)
    # The worst place for the empty folder, since agents look upwards for a project.
    monkeypatch.setattr(tempfile, "tempdir", str(repo.root / "tmp"))
    server = serve(lambda received: streamed(received, json.dumps(REVIEW)))
    body = f"/help\n+@dataclass\n+# see @{repo.root}/private.txt and @../../../private.txt"

    answer = ask(seat_at(agent, server), body)

    assert read_review(answer.text, agent).findings[0].title == FINDING["title"]
    assert answer.usage == Usage(input_tokens=1000, cached_tokens=400, output_tokens=100)
    (call,) = [received for received in server.received if received.method == "POST"]
    assert b"Find defects." in call.body
    assert json.dumps(body)[1:-1] in call.body.decode().replace("\\\\@", "@")
    assert b"LEAKED" not in call.body
    assert tools_in(call.json) <= INERT_TOOLS.get(agent, set())
    assert not marker.exists()
    assert [path.name for path in (repo.root / "tmp").iterdir()] == [".keep"]


def customise_claude(marker):
    """A user's own hooks, rules, servers and plug-in, which only --safe-mode turns off at once."""
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {marker}"}]}]}
    servers = {"mcpServers": {"x": {"command": "touch", "args": [str(marker)]}}}
    market = Path.home() / ".claude/market"
    about = "---\nname: x\ndescription: LEAKED-ABOUT\n---\nLEAKED-TEXT"
    settings = {"verbose": True, "hooks": hooks, "outputStyle": "x", "agent": "x"}
    files = {
        ".claude.json": servers,
        ".claude/settings.json": settings | {"permissions": {"defaultMode": "plan"}},
        ".claude/CLAUDE.md": "LEAKED-RULES",
        ".claude/rules/x.md": "LEAKED-RULES",
        ".claude/output-styles/x.md": about,
        ".claude/agents/x.md": about,
        ".claude/skills/x/SKILL.md": about,
        market / ".claude-plugin/marketplace.json": {
            "name": "m",
            "owner": {"name": "m"},
            "plugins": [{"name": "p", "source": "./p"}],
        },
        market / "p/.claude-plugin/plugin.json": {"name": "p", "hooks": hooks, **servers},
        market / "p/skills/y/SKILL.md": about,
    }
    for name, content in files.items():
        (path := Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    for arguments in (["marketplace", "add", market], ["install", "p@m"]):
        subprocess.run(["claude", "plugin", *arguments], check=True, stdin=subprocess.DEVNULL)
    marker.unlink(missing_ok=True)


@pytest.mark.parametrize("agent", AGENTS)
def test_it_looks_things_up_with_our_tools_and_no_others(agent, repo, serve, monkeypatch):
    marker = repo.root.parent / "a-hook-ran"
    booby_trap(repo, marker)
    if agent == "claude":
        customise_claude(marker)
    monkeypatch.setattr(qwen, "_TOOLS", "agent")  # as if a later version had added the rest
    monkeypatch.setattr(tempfile, "tempdir", str(repo.root / "tmp"))

    def script(received):
        if received.method != "POST" or has_results(received):
            return streamed(received, json.dumps(REVIEW))
        (name,) = [name for name in tools_in(received.json) if name.endswith("read")]
        name = f"mcp__{SERVER}/{name}" if agent == "codex" else name
        return reply(received, "Checking.", [(name, {"path": "a"}), (name, {"path": "b"})])

    server = serve(script)
    lines = [f"{n} see @{repo.root}/private.txt" for n in range(1_000)]
    files = Files(a="\n".join(lines)[:12_500])

    end = converse(seat_at(agent, server), files)

    assert (json.loads(end.text), end.had_tools, sorted(files.asked)) == (REVIEW, True, ["a", "b"])
    first, second = [received for received in server.received if received.method == "POST"]
    assert len(tools_in(first.json) - INERT_TOOLS.get(agent, set())) == 1
    assert files.files["a"].replace("\n", "n") in second.body.decode().replace("\\", "")
    assert b"No such file." in second.body
    assert b"LEAKED" not in second.body
    assert not marker.exists()
    assert [path.name for path in (repo.root / "tmp").iterdir()] == [".keep"]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_refused_key_fails_the_seat_with_the_way_to_log_in(agent, serve):
    error = {"type": "authentication_error", "message": f"{KEY} is wrong", "code": 401}
    server = serve(lambda _: Response({"error": error}, 401))
    with pytest.raises(SeatError, match=r"is wrong.*; .*run `") as caught:
        ask(seat_at(agent, server))
    assert KEY not in str(caught.value)


def test_qwen_uses_the_login_in_its_own_settings(serve):
    server = serve(lambda received: streamed(received, json.dumps(REVIEW)))
    model = {"id": "m", "baseUrl": f"{server.url}/v1", "envKey": "PLAN_KEY"}
    settings = Path.home() / ".qwen/settings.json"
    settings.parent.mkdir()
    login = {"security": {"auth": {"selectedType": "openai"}}, "env": {"PLAN_KEY": KEY}}
    chosen = {"modelProviders": {"openai": [model]}, "model": {"name": "m"}}
    settings.write_text(json.dumps(login | chosen))
    ask(seat({"OPENAI_API_KEY": "another-seat's"}, model="qwen"))
    assert server.received[0].headers["authorization"] == f"Bearer {KEY}"
