"""Qwen Code."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from moot.models.agents import About, Launch, events, model_option, to_json
from moot.models.base import Answer, Count, Request, SeatError, Usage
from moot.models.process import Finished
from moot.models.settings import SeatSettings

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
# It has no switch for all tools. A call to one that a later version adds ends the run.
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


class _Error(Struct):
    message: str


class _Event(Struct):
    type: str
    is_error: bool = False
    error: _Error | None = None
    structured_result: Any = None
    usage: _Tokens | None = None


def launch(request: Request, settings: SeatSettings, scratch: Path) -> Launch:
    arguments = [
        "--output-format=json",
        "--safe-mode",  # unlike --bare, it keeps the login
        f"--exclude-tools={','.join(_TOOLS.split())}",
        "--max-tool-calls=0",
        "--chat-recording=false",
        f"--system-prompt={request.instructions}",
        f"--json-schema={to_json(request.schema)}",
        *(["--auth-type=openai"] if settings.base_url else []),
        *model_option(settings),
    ]
    return Launch(arguments)


def read(done: Finished) -> Answer:
    results = [x for log in events(done.out, list[_Event]) for x in log if x.type == "result"]
    if not results:
        raise SeatError(done.last_words)
    result, usage = results[-1], None
    if tokens := result.usage:
        usage = Usage(
            input_tokens=tokens.input_tokens,
            cached_tokens=tokens.cache_read_input_tokens,
            output_tokens=tokens.output_tokens,
        )
    if result.is_error or result.structured_result is None:
        raise SeatError(result.error.message if result.error else done.last_words, usage=usage)
    return Answer(to_json(result.structured_result), usage)
