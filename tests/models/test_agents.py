"""Stand-ins that print what the real programs do. tests/external runs the real ones."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from moot.errors import UsageError
from moot.models.agents import lenient
from moot.models.agents.seat import MAX_LOOK_UPS
from moot.models.base import ANSWER_NOW, SeatError
from support.dialects import Files, converse
from support.models import FINDING, REVIEW, ask, request, seat

TEXT = json.dumps(REVIEW)
RESULT = {"type": "result", "is_error": False}
OUTPUTS = {
    "claude": [RESULT | {"structured_output": REVIEW}],
    "codex": [
        {"type": "error", "message": "Reconnecting"},
        {"type": "item.completed", "item": {"type": "agent_message", "text": TEXT}},
        {"type": "turn.completed"},
    ],
    "gemini": [{"response": TEXT}],
    "qwen": [[{"type": "system"}, RESULT | {"structured_result": REVIEW}]],
    "opencode": [
        {"type": "text", "part": {"text": TEXT}},
        {"type": "step_finish", "part": {"reason": "stop"}},
    ],
}
KEYS = {
    name: f"value-of-{name}"
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GITHUB_TOKEN", "OWN_KEY")
}


@pytest.fixture
def agent(programs):
    """Installs a stand-in, and returns a function that tells what it saw."""
    note = Path("seen.json").absolute()

    def install(program, events=None, code=0):
        lines = "\n".join(map(json.dumps, OUTPUTS[program] if events is None else events))
        seen = "dict(stdin=sys.stdin.read(), env=dict(os.environ), files=os.listdir())"
        source = f"json.dump({seen}, open('{note}', 'w'))\nprint({lines!r})\nsys.exit({code})"
        programs(program, source)
        return lambda: json.loads(note.read_text())

    return install


@pytest.mark.parametrize(
    ("model", "family", "keys"),
    [
        ("claude", "claude", {"ANTHROPIC_API_KEY"}),
        ("codex", "gpt", set()),
        ("gemini", "gemini", {"GEMINI_API_KEY"}),
        ("gemini-cli:pro", "gemini", {"GEMINI_API_KEY"}),
        ("qwen", "qwen", set()),
        ("opencode", "opencode", set()),
        ("opencode:openai/gpt-5", "gpt", {"OPENAI_API_KEY"}),
    ],
)
def test_it_runs_in_an_empty_folder_with_only_its_own_key(agent, model, family, keys):
    seen = agent(model.partition(":")[0].removesuffix("-cli"))
    reviewer = seat(KEYS, model=model)
    assert json.loads(ask(reviewer).text) == REVIEW
    assert reviewer.seat.family == family
    assert (seen()["stdin"], seen()["files"]) == ("the change", [])
    assert set(seen()["env"]) & set(KEYS) == keys


def test_qwen_takes_openai_variables_that_are_meant_for_it(agent):
    seen = agent("qwen")
    model, url = {"OPENAI_MODEL": "qwen3-coder"}, {"OPENAI_BASE_URL": "https://example.com"}
    for half in (model, url):
        ask(seat(KEYS | half, model="qwen"))
        assert "OPENAI_API_KEY" not in seen()["env"]
    ask(seat(KEYS | model | url, model="qwen"))
    assert seen()["env"]["OPENAI_API_KEY"] == KEYS["OPENAI_API_KEY"]


def test_a_seats_own_server_gets_only_the_key_that_it_names(agent):
    seen = agent("claude")
    settings = {"model": "claude", "base_url": "https://example.com"}
    with pytest.raises(UsageError, match="would send its login"):
        seat(KEYS, **settings)
    reviewer = seat(KEYS | {"CLAUDE_CODE_OAUTH_TOKEN": "login"}, **settings, api_key_env="OWN_KEY")
    ask(reviewer)
    assert reviewer.destination == "example.com, through Claude Code"
    assert seen()["env"]["ANTHROPIC_API_KEY"] == KEYS["OWN_KEY"]
    assert "CLAUDE_CODE_OAUTH_TOKEN" not in seen()["env"]


def test_a_setting_that_would_be_ignored_is_refused(agent):
    agent("opencode")
    with pytest.raises(UsageError, match="opencode's own settings"):
        seat(model="opencode", base_url="https://example.com")


def test_mentions_are_escaped_on_the_way_in_and_restored_on_the_way_out(agent):
    seen = agent("gemini", [{"response": json.dumps({"quote": "\\@cache"})}])
    answer = ask(seat(model="gemini"), "+@cache")
    assert seen()["stdin"] == "+\\@cache"
    assert json.loads(answer.text) == {"quote": "@cache"}


@pytest.mark.parametrize("program", OUTPUTS)
@pytest.mark.parametrize(("events", "code"), [([], 0), (["prose"], 0), (None, 1)])
def test_no_result_or_a_bad_exit_is_a_failure(agent, program, events, code):
    agent(program, events, code)
    with pytest.raises(SeatError):
        ask(seat(model=program))


@pytest.mark.parametrize(
    ("program", "events", "message"),
    [
        ("claude", [RESULT | {"is_error": True, "result": "Not logged in"}], "claude auth login"),
        ("codex", [{"type": "turn.failed", "error": {"message": "401"}}], "codex login"),
        ("codex", ["error: unexpected argument '--ephemeral'"], "npm install -g @openai/codex"),
        ("opencode", [{"type": "step_finish", "part": {"reason": "length"}}], "cut off"),
    ],
)
def test_a_failure_that_exits_0_names_its_cure(agent, program, events, message):
    agent(program, events)
    with pytest.raises(SeatError, match=message):
        ask(seat(model=program))


MCP_CLIENT = """
import subprocess
config = next(it for it in sys.argv if it.startswith("--mcp-config=")).partition("=")[2]
(entry,) = json.loads(config)["mcpServers"].values()
server = subprocess.Popen([entry["command"], *entry["args"]], stdin=-1, stdout=-1, text=True)

def send(method, **params):
    print(json.dumps(dict(jsonrpc="2.0", id=1, method=method, params=params)), file=server.stdin)
    server.stdin.flush()
    return json.loads(server.stdout.readline())["result"]

about = dict(name="stand-in", version="1")
send("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=about)
tools = [tool["name"] for tool in send("tools/list")["tools"]]
results = [send("tools/call", name="read", arguments={"path": "a"}) for _ in range(50)]
environ = f"/proc/{server.pid}/environ"
seen = dict(
    tools=tools,
    results=[result["content"][0]["text"] for result in results],
    socket=entry["args"][-1],
    mode=os.stat(os.path.dirname(entry["args"][-1])).st_mode & 0o777,
    environ=open(environ).read() if os.path.exists(environ) else "",
)
print(json.dumps(dict(type="result", is_error=False, structured_output=seen)))
"""


@pytest.mark.parametrize(("size", "shown"), [(9, MAX_LOOK_UPS), (12_000, 23)])
def test_our_tools_are_served_privately_and_within_bounds(programs, size, shown):
    programs("claude", MCP_CLIENT)
    end = converse(seat(KEYS, model="claude"), Files(a="x" * size))
    seen = json.loads(end.text)
    assert (end.had_tools, end.hurried, seen["tools"]) == (True, True, ["read"])
    assert seen["results"] == ["x" * size] * shown + [ANSWER_NOW] * (50 - shown)
    assert (seen["mode"], Path(seen["socket"]).exists()) == (0o700, False)
    assert "KEY" not in seen["environ"]


@pytest.mark.parametrize("program", ["claude", "qwen"])
def test_an_agent_that_never_got_our_tools_is_not_said_to_have_had_them(agent, program):
    agent(program)
    assert not converse(seat(model=program), Files()).had_tools


@pytest.mark.parametrize(("left_out", "fits"), [("fix", True), ("title", False)])
def test_an_agents_own_check_lets_a_reply_leave_out_what_may_be_null(left_out, fits):
    finding = {key: value for key, value in FINDING.items() if key != left_out}
    check = Draft202012Validator(lenient(request().schema))
    assert check.is_valid(REVIEW | {"findings": [finding]}) == fits


def test_only_the_last_message_is_opencodes_answer(agent):
    first = {"messageID": "1", "text": "Checking.", "reason": "tool-calls"}
    last = {"messageID": "2", "text": TEXT, "reason": "stop"}
    kinds = ("text", "step_finish")
    agent("opencode", [{"type": kind, "part": part} for part in (first, last) for kind in kinds])
    assert ask(seat(model="opencode")).text == TEXT
