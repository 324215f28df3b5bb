"""Claude Code."""

from typing import Any, Literal

from msgspec import Struct

from moot.models.agents import SERVER, About, AgentProgram, events, lenient, to_json
from moot.models.base import Answer, Request, SeatError
from moot.models.dialects.anthropic import TokenCounts
from moot.models.process import Finished

ABOUT = About(
    program="claude",
    title="Claude Code",
    service="Anthropic, unless set otherwise",
    package="@anthropic-ai/claude-code",
    login="run `claude auth login`",
    family="claude",
    variables=(
        "CLAUDE_CONFIG_DIR",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "CLAUDE_CODE_USE_BEDROCK",
        "CLAUDE_CODE_USE_VERTEX",
        "CLAUDE_CODE_USE_FOUNDRY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_MODEL",
    ),
    url_variable="ANTHROPIC_BASE_URL",
    key_variable="ANTHROPIC_API_KEY",
)
# With `verbose` in the user's settings, it would print a list of events.
_SETTINGS = {"verbose": False, "disableAllHooks": True, "outputStyle": "default"}
_VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or it pulls in any file that the diff names as @path
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",  # or it retries even a refused key for minutes
}


class _Result(Struct):
    type: Literal["result"]
    is_error: bool
    result: str = ""
    errors: tuple[str, ...] = ()
    structured_output: Any = None
    usage: TokenCounts | None = None
    total_cost_usd: float | None = None


async def run(request: Request, program: AgentProgram) -> Finished:
    arguments = [
        "--print",
        "--output-format=json",
        f"--settings={to_json(_SETTINGS)}",
        "--setting-sources=user",
        "--strict-mcp-config",
        "--tools=",
        "--disable-slash-commands",
        "--no-session-persistence",
        f"--system-prompt-file={program.save('system.md', request.instructions)}",
        f"--json-schema={to_json(lenient(request.schema))}",
    ]
    if program.server:
        arguments += [f"--mcp-config={program.mcp_servers()}", f"--allowedTools=mcp__{SERVER}"]
    else:
        arguments.append("--safe-mode")  # which keeps the login, unlike --bare, but drops servers
    return await program.start(arguments, request.body, **_VARIABLES)


def read(done: Finished) -> Answer:
    results = events(done.out, _Result)
    if not results:
        raise SeatError(done.complaint)
    result = results[-1]
    usage = result.usage.usage() if result.usage else None
    if result.is_error:  # its `subtype` says "success" even then
        raise SeatError(result.result or " ".join(result.errors), usage=usage)
    text = result.result if result.structured_output is None else to_json(result.structured_output)
    return Answer(text, usage, result.total_cost_usd)
