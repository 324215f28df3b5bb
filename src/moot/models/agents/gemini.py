"""Google's Gemini CLI."""

import re

import msgspec
from msgspec import Struct, field

from moot.models.agents import SERVER, About, AgentProgram, Failure
from moot.models.base import Answer, Count, Request, SeatError, Usage
from moot.models.process import Finished

ABOUT = About(
    program="gemini",
    title="Gemini CLI",
    service="Google",
    package="@google/gemini-cli",
    login="set GEMINI_API_KEY, or run `gemini` to choose Vertex AI or a business account",
    family="gemini",
    variables=(
        "GEMINI_CLI_HOME",
        "GEMINI_MODEL",
        "GOOGLE_CLOUD_PROJECT",
        "GOOGLE_CLOUD_LOCATION",
        "GOOGLE_GENAI_USE_GCA",
        "GOOGLE_GENAI_USE_VERTEXAI",
    ),
    url_variable="GOOGLE_GEMINI_BASE_URL",
    key_variable="GEMINI_API_KEY",
    expands_mentions=True,
)
_POLICY = f"""
[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
mcpName = "{SERVER}"
toolName = "*"
decision = "allow"
priority = 999
"""


class _Tokens(Struct):
    prompt: Count = 0
    cached: Count = 0
    candidates: Count = 0
    thoughts: Count = 0

    def usage(self) -> Usage:
        return Usage(self.prompt, self.candidates + self.thoughts, self.cached)


class _Model(Struct):
    tokens: _Tokens


class _Stats(Struct):
    models: dict[str, _Model] = field(default_factory=dict)


class _Output(Struct):
    response: str = ""
    stats: _Stats = field(default_factory=_Stats)
    error: Failure | None = None


async def run(request: Request, program: AgentProgram) -> Finished:
    arguments = [
        "--output-format=json",
        "--skip-trust",
        f"--policy={program.save('policy.toml', _POLICY)}",
        "--extensions=none",
        f"--allowed-mcp-server-names={SERVER}",
    ]
    system = program.save("system.md", request.with_schema_in_words().instructions)
    # Without a browser to open, a missing login fails instead of waiting.
    variables = {"GEMINI_SYSTEM_MD": str(system), "NO_BROWSER": "true"}
    if program.server:
        (folder := program.folder / ".gemini").mkdir()
        (folder / "settings.json").write_text(program.mcp_servers(), encoding="utf-8")
        variables["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    return await program.start(arguments, request.body, **variables)


def read(done: Finished) -> Answer:
    # A failure's JSON comes on standard error, after a stack trace.
    found = re.search(r"(?ms)^\{.*", done.out.strip() or done.err)
    try:
        output = msgspec.json.decode(found[0] if found else "", type=_Output)
    except msgspec.DecodeError:
        raise SeatError(done.complaint) from None
    usages = [model.tokens.usage() for model in output.stats.models.values()]
    usage = sum(usages, Usage()) if usages else None
    if error := output.error:
        message = f"{error.message} ({error.code or 'failed'})"
        raise SeatError(message, usage=usage, said=output.response)
    return Answer(output.response, usage)
