"""A seat for a coding agent, which then runs on its user's own login, and with only our tools."""

import asyncio
import re
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from msgspec.structs import replace

from moot.errors import UsageError
from moot.findings import Seat
from moot.models import process, truncation
from moot.models.agents import About, Agent, AgentProgram
from moot.models.base import (
    ANSWER_NOW,
    Answer,
    Request,
    SeatError,
    Seating,
    Tool,
    Toolbox,
    ToolResult,
    excerpt,
    tokens,
)
from moot.models.prices import ASSUMED_WINDOW
from moot.models.providers import PROVIDERS
from moot.synthesis.families import family_of

MAX_LOOK_UPS = 48
"""Three calls for each of the 16 turns that an API seat gets."""
_MENTION_NOTE = "\n\nIn the next message, a backslash was put before each @. It is not in the text."
_NO_LOGIN = r"(?i)\b40[13]\b|auth|log ?in|logged|credential|api.?key|UnknownError"
_OLD_VERSION = r"(?i)(unknown|unexpected|unrecognized) (option|argument)"


class _BoundedTools:
    """An agent runs its own loop, so only its tools can tell it to stop."""

    def __init__(self, toolbox: Toolbox, room: int) -> None:
        self._toolbox = toolbox
        self._room = room
        self._calls = 0
        self.listed = False
        self.hurried = False

    @property
    def tools(self) -> Sequence[Tool]:
        self.listed = True
        return self._toolbox.tools

    async def call(self, name: str, arguments: str | Mapping[str, Any]) -> ToolResult:
        self._calls += 1
        if self._calls <= MAX_LOOK_UPS and not self.hurried:
            result = await self._toolbox.call(name, arguments)
            self._room -= tokens(result.text)
            if self._room >= 0:
                return result
        self.hurried = True
        return ToolResult(ANSWER_NOW, failed=True)


class AgentSeat:
    def __init__(self, seating: Seating) -> None:
        settings = seating.settings
        module = f"moot.models.agents.{settings.kind.removesuffix('-cli')}"
        self._agent = cast(Agent, import_module(module))
        about = self._agent.ABOUT
        self._path = process.find(about.program, seating, _install(about))
        self._environ = _environment(about, seating)
        url = settings.base_url or self._environ.get(about.url_variable)

        preset = [value for name, value in self._environ.items() if name.endswith("_MODEL")]
        model = settings.model_name or next(iter(preset), "")
        self.seat = Seat(seating.name, settings.family or _family(about, model))
        host = re.split("[/?#]", (url or "").split("://")[-1])[0].rpartition("@")[2]
        self.destination = f"{host or about.service}, through {about.title}"
        self.settings = replace(settings, window=settings.window or (None if url else about.window))
        self.fingerprint = settings.digest(url, model)

    async def ask(self, request: Request) -> Answer:
        about = self._agent.ABOUT
        escape = about.expands_mentions and "@" in request.body
        if escape:
            instructions, body = request.instructions, request.body.replace("@", "\\@")
            request = replace(request, instructions=instructions + _MENTION_NOTE, body=body)
        if request.body.lstrip().startswith(("/", "!")):  # or it would be one of its commands
            request = replace(request, body=f"The message:\n{request.body}")
        # Nearer the window's end, an agent replaces the brief with a summary of it.
        room = (self.settings.window or ASSUMED_WINDOW) * 3 // 4
        room -= tokens(request.instructions + request.body)
        tools = _BoundedTools(request.toolbox, room) if request.toolbox else None
        async with _serving(tools) as server:
            with TemporaryDirectory(prefix="moot-", ignore_cleanup_errors=True) as scratch:
                folder = _empty_project(Path(scratch))
                program = AgentProgram(self._path, self.settings, self._environ, folder, server)
                done = await self._agent.run(request, program)
        try:
            answer = self._agent.read(done)
            if done.code:
                raise SeatError(done.complaint, usage=answer.usage, said=answer.text)
        except SeatError as error:
            message = _explained(about, str(error))
            raise SeatError(message, usage=error.usage, said=error.said) from None
        truncation.require_whole_prompt(request, answer)
        if tools:
            answer = replace(answer, had_tools=tools.listed, hurried=tools.hurried)
        # In JSON, a quoted backslash is two.
        return replace(answer, text=answer.text.replace("\\\\@", "@")) if escape else answer


@asynccontextmanager
async def _serving(toolbox: Toolbox | None) -> AsyncIterator[list[str]]:
    """The command of a server for these tools; empty if there is to be none."""
    if toolbox is None or sys.platform == "win32":  # where asyncio has no Unix sockets
        yield []
        return
    tool_server = await asyncio.to_thread(import_module, "moot.models.agents.tool_server")
    async with tool_server.serve(toolbox) as command:
        yield command


def _empty_project(scratch: Path) -> Path:
    """Agents load settings and plug-ins from every folder above theirs, up to a repository."""
    for folder in (".git/objects", ".git/refs", "empty"):
        (scratch / folder).mkdir(parents=True)
    (scratch / ".git/HEAD").write_text("ref: refs/heads/main\n")
    return scratch / "empty"


def _environment(about: About, seating: Seating) -> dict[str, str]:
    """The agent's own variables, and no other seat's."""
    settings = seating.settings
    if (settings.base_url or settings.api_key_env) and not about.key_variable:
        raise UsageError(f"set {seating.name}'s URL and key in {about.title}'s own settings")
    if settings.base_url and not settings.api_key_env:
        raise UsageError(f"{seating.name} would send its login to base_url; add api_key_env")
    names = list(about.variables)
    if not about.borrows_with or {about.borrows_with, about.url_variable} <= set(seating.environ):
        names += [about.url_variable, about.key_variable, about.borrows_with or ""]
    if not about.family and (provider := PROVIDERS.get(settings.model_name.partition("/")[0])):
        names += provider.key_variables
    if settings.base_url:  # a server that the seat names gets only the key that it names
        names = [name for name in names if not process.is_secret(name)]
    environ = process.visible(seating.environ, [*names, *settings.env])
    if settings.base_url and about.url_variable:
        environ[about.url_variable] = settings.base_url
    if settings.api_key_env:
        environ[about.key_variable] = seating.key(settings.api_key_env)
    return environ


def _family(about: About, model: str) -> str:
    family = family_of(model) if model else ""
    # An alias that means nothing by itself, such as "pro", is one of the agent's own models.
    return (about.family if family == model else None) or family or about.program


def _install(about: About) -> str:
    return f"run: npm install -g {about.package}"


def _explained(about: About, said: str) -> str:
    message = f"{about.title}: {excerpt(said).rstrip('.') or 'it failed'}"
    if re.search(_OLD_VERSION, said):
        return f"{message}; to update it, {_install(about)}"
    return f"{message}; {about.login}" if re.search(_NO_LOGIN, said) else message
