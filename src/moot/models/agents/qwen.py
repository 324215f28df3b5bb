"""Qwen Code."""

from typing import Any, Literal

from msgspec import Struct

from moot.models.agents import SERVER, About, AgentProgram, Failure, events, lenient, to_json
from moot.models.base import Answer, Count, Request, SeatError, Usage
from moot.models.process import Finished

ABOUT = About(
    program="qwen",
    title="Qwen Code",
    package="@qwen-code/qwen-code",
    login="run `qwen`, then /auth",
    family="qwen",
    variables=("QWEN_HOME", "DASHSCOPE_API_KEY", "BAILIAN_CODING_PLAN_API_KEY"),
    url_variable="OPENAI_BASE_URL",
    key_variable="OPENAI_API_KEY",
    borrows_with="OPENAI_MODEL",
    expands_mentions=True,
)
# It has no switch for all tools, and a later version may have more.
_TOOLS = """
    agent artifact ask_user_question create_sub_session cron_create cron_delete cron_list
    display_image edit enter_plan_mode enter_worktree exec exit_plan_mode exit_worktree get_goal
    glob grep_search image_gen list_agents list_directory loop_wakeup lsp monitor notebook_edit
    propose_goal read_file read_mcp_resource record_artifact record_source report_findings
    run_shell_command save_memory send_message skill task_stop todo_write tool_call tool_search
    update_goal web_fetch web_search workflow write_file zoom_image
"""


class _Tokens(Struct):
    input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    output_tokens: Count = 0

    def usage(self) -> Usage:
        return Usage(self.input_tokens, self.output_tokens, self.cache_read_input_tokens)


class _Event(Struct):
    type: str
    is_error: bool = False
    error: Failure | None = None
    structured_result: Any = None
    usage: _Tokens | None = None


class _Start(Struct):
    subtype: Literal["init"]
    tools: list[str]


async def run(request: Request, program: AgentProgram) -> Finished:
    common = [
        "--safe-mode",  # unlike --bare, it keeps the login
        f"--exclude-tools={','.join(_TOOLS.split())}",
        "--chat-recording=false",
        *(["--auth-type=openai"] if program.settings.base_url else []),
    ]
    arguments = [
        *common,
        "--output-format=json",
        f"--system-prompt={request.instructions}",
        f"--json-schema={to_json(lenient(request.schema))}",
    ]
    # It may call our tools only if a run that asks no model lists its own, so that they can go.
    dry_run = [*common, "--output-format=stream-json", "--max-session-turns=0"]
    if program.server and (starts := events((await program.start(dry_run, "?")).out, _Start)):
        arguments += [
            *(f"--exclude-tools={name}" for name in starts[0].tools),
            f"--mcp-config={program.mcp_servers(trust=True)}",
            f"--allowed-mcp-server-names={SERVER}",
        ]
    else:
        arguments.append("--max-tool-calls=0")
    return await program.start(arguments, request.body)


def read(done: Finished) -> Answer:
    results = [x for log in events(done.out, list[_Event]) for x in log if x.type == "result"]
    if not results:
        raise SeatError(done.complaint)
    result = results[-1]
    usage = result.usage.usage() if result.usage else None
    if result.is_error or result.structured_result is None:
        raise SeatError(result.error.message if result.error else done.complaint, usage=usage)
    return Answer(to_json(result.structured_result), usage)
