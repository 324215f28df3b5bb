"""Google's Gemini CLI."""

import re
from pathlib import Path

import msgspec
from msgspec import Struct, field

from moot.models.agents import (
    EMPTY,
    SERVER,
    About,
    Launch,
    mcp_servers,
    model_option,
    save,
    to_json,
)
from moot.models.base import Answer, Count, Request, SeatError, Usage
from moot.models.process import Finished
from moot.models.settings import SeatSettings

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


class _Model(Struct):
    tokens: _Tokens


class _Stats(Struct):
    models: dict[str, _Model] = field(default_factory=dict)


class _Error(Struct):
    message: str
    code: int | str = "failed"


class _Output(Struct):
    response: str = ""
    stats: _Stats = field(default_factory=_Stats)
    error: _Error | None = None


def launch(request: Request, settings: SeatSettings, scratch: Path, server: list[str]) -> Launch:
    arguments = [
        "--output-format=json",
        "--skip-trust",
        f"--policy={save(scratch / 'policy.toml', _POLICY)}",
        "--extensions=none",
        f"--allowed-mcp-server-names={SERVER}",
        *model_option(settings),
    ]
    system = save(scratch / "system.md", request.with_schema_in_words().instructions)
    # Without a browser to open, a missing login fails instead of waiting.
    variables = {"GEMINI_SYSTEM_MD": system, "NO_BROWSER": "true"}
    if server:
        (folder := scratch / EMPTY / ".gemini").mkdir()
        save(folder / "settings.json", to_json(mcp_servers(server)))
        variables["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    return Launch(arguments, variables)


def read(done: Finished) -> Answer:
    # A failure's JSON comes on standard error, after a stack trace.
    found = re.search(r"(?ms)^\{.*", done.out.strip() or done.err)
    try:
        output = msgspec.json.decode(found[0] if found else "", type=_Output)
    except msgspec.DecodeError:
        raise SeatError(done.last_words) from None
    usages = [
        Usage(
            input_tokens=n.prompt, cached_tokens=n.cached, output_tokens=n.candidates + n.thoughts
        )
        for n in (model.tokens for model in output.stats.models.values())
    ]
    usage = sum(usages, Usage()) if usages else None
    if output.error:
        raise SeatError(
            f"{output.error.message} ({output.error.code})", usage=usage, said=output.response
        )
    return Answer(output.response, usage)
