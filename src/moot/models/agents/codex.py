"""OpenAI's Codex CLI."""

from msgspec import Struct

from moot.models.agents import SERVER, TOOL_SECONDS, About, AgentProgram, Failure, events, to_json
from moot.models.base import Answer, Count, Request, SeatError, Usage
from moot.models.process import Finished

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
# It has no switch for all its tools.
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

    def usage(self) -> Usage:
        return Usage(self.input_tokens, self.output_tokens, self.cached_input_tokens)


class _Event(Struct):
    type: str
    item: _Item | None = None
    usage: _Tokens | None = None
    error: Failure | None = None


async def run(request: Request, program: AgentProgram) -> Finished:
    config = {
        "model_instructions_file": str(program.save("system.md", request.instructions)),
        "project_doc_max_bytes": 0,
        "web_search": "disabled",
        "approval_policy": "never",
        "agents.enabled": False,
        "skills.include_instructions": False,
        "skills.bundled.enabled": False,
        # Unlike --disable, this is no error in a version that lacks the feature.
        **{f"features.{feature}": False for feature in _FEATURES.split()},
    }
    if server := program.server:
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
    if url := program.settings.base_url:
        provider = {"name": "moot", "base_url": url, "env_key": ABOUT.key_variable}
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
        f"--output-schema={program.save('schema.json', to_json(request.schema))}",
        *(f"--config={key}={to_json(value)}" for key, value in config.items()),
        "-",
    ]
    return await program.start(arguments, request.body)


def read(done: Finished) -> Answer:
    log = events(done.out, _Event)
    # Events of type "error" also occur in runs that end well.
    end = next((event for event in log if event.type in ("turn.completed", "turn.failed")), None)
    said = [event.item.text for event in log if event.item and event.item.type == "agent_message"]
    if end is None or end.type == "turn.failed":
        message = end.error.message if end and end.error else done.complaint
        raise SeatError(message, said="\n\n".join(said))
    return Answer(said[-1] if said else "", end.usage.usage() if end.usage else None)
