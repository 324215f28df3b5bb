"""OpenAI's Codex CLI."""

from pathlib import Path

from msgspec import Struct

from moot.models.agents import (
    SERVER,
    TOOL_SECONDS,
    About,
    Launch,
    events,
    model_option,
    save,
    to_json,
)
from moot.models.base import Answer, Count, Request, SeatError, Usage
from moot.models.process import Finished
from moot.models.settings import SeatSettings

ABOUT = About(
    program="codex",
    title="Codex",
    service="OpenAI",
    package="@openai/codex",
    login="run `codex login`",
    family="gpt",
    variables=("CODEX_HOME",),
    key_variable="CODEX_API_KEY",
)
_FEATURES = """
    shell_tool unified_exec hooks apps plugins multi_agent view_image goals sleep_tool
    image_generation code_mode_host browser_use computer_use unbounded_connection_retries
"""


class _Item(Struct):
    type: str
    text: str = ""


class _Tokens(Struct):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    output_tokens: Count = 0


class _Error(Struct):
    message: str


class _Event(Struct):
    type: str
    item: _Item | None = None
    usage: _Tokens | None = None
    error: _Error | None = None


def launch(request: Request, settings: SeatSettings, scratch: Path, server: list[str]) -> Launch:
    config = {
        "model_instructions_file": save(scratch / "system.md", request.instructions),
        "project_doc_max_bytes": 0,
        "web_search": "disabled",
        "approval_policy": "never",
        "agents.enabled": False,
        "skills.include_instructions": False,
        "skills.bundled.enabled": False,
        # Unlike --disable, this is no error in a version that lacks the feature.
        **{f"features.{feature}": False for feature in _FEATURES.split()},
    }
    if server:
        entry = {
            "command": server[0],
            "args": server[1:],
            "required": True,
            "default_tools_approval_mode": "approve",
            "tool_timeout_sec": TOOL_SECONDS,
        }
        config |= {f"mcp_servers.{SERVER}.{key}": value for key, value in entry.items()}
        # Or the tools would be only in its JavaScript sandbox, which is off.
        config["features.code_mode.direct_only_tool_namespaces"] = [f"mcp__{SERVER}"]
    if settings.base_url:
        provider = {"name": "moot", "base_url": settings.base_url, "env_key": ABOUT.key_variable}
        config |= {f"model_providers.moot.{key}": value for key, value in provider.items()}
        config["model_provider"] = "moot"
    arguments = [
        "exec",
        "--json",
        "--sandbox=read-only",
        "--ephemeral",
        "--skip-git-repo-check",
        "--ignore-user-config",  # whose MCP servers would be tools
        "--ignore-rules",
        f"--output-schema={save(scratch / 'schema.json', to_json(request.schema))}",
        *(f"--config={key}={to_json(value)}" for key, value in config.items()),
        *model_option(settings),
        "-",
    ]
    return Launch(arguments)


def read(done: Finished) -> Answer:
    log = events(done.out, _Event)
    # Events of type "error" also occur in runs that end well.
    end = next((event for event in log if event.type in ("turn.completed", "turn.failed")), None)
    said = [event.item.text for event in log if event.item and event.item.type == "agent_message"]
    if end is None or end.type == "turn.failed":
        message = end.error.message if end and end.error else done.last_words
        raise SeatError(message, said="\n\n".join(said))
    usage = None
    if tokens := end.usage:
        usage = Usage(
            input_tokens=tokens.input_tokens,
            cached_tokens=tokens.cached_input_tokens,
            output_tokens=tokens.output_tokens,
        )
    return Answer(said[-1] if said else "", usage)
