"""Coding agents as seats. Each is a module that satisfies Agent."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar

import msgspec
from msgspec import Struct

from moot.models import process
from moot.models.base import Answer, Request
from moot.models.process import Finished
from moot.models.settings import SeatSettings

T = TypeVar("T")
SERVER = "mootseat"
"""Our tool server's name. Not "moot", which a user may have given to `moot mcp`."""
TOOL_SECONDS = 86_400
"""For an agent's own limit on a call. The toolbox and the seat's time-out come first."""


class About(Struct, frozen=True, kw_only=True):
    program: str
    title: str
    service: str = "the provider in its settings"
    package: str
    """On npm."""
    login: str
    """How to log in."""
    family: str | None
    """Of its own models. None for an agent that runs anyone's, named as `provider/model`."""
    window: int | None = 128_000
    """What it reads without compacting it first, with any of its own models."""
    variables: tuple[str, ...] = ()
    """Its own settings and keys, which it may see."""
    url_variable: str = ""
    key_variable: str = ""
    """Where it takes a seat's `base_url` and `api_key_env`."""
    borrows_with: str | None = None
    """Set if those two are usually another seat's: they pass only if the URL and this are set."""
    expands_mentions: bool = False
    """Whether it takes `@word` in a prompt for a file, and can't be told not to."""


class Failure(Struct):
    """An error, as most agents print one."""

    message: str
    code: int | str | None = None


class AgentProgram(Struct, frozen=True):
    """An agent, set up for one request."""

    path: str
    settings: SeatSettings
    environ: Mapping[str, str]
    folder: Path
    """Empty, and inside a temporary one."""
    server: Sequence[str]
    """The command that starts our tool server. Empty if there is none."""

    def save(self, name: str, text: str) -> Path:
        """Beside the folder, where the agent won't take it for part of the project."""
        path = self.folder.parent / name
        path.write_text(text, encoding="utf-8")
        return path

    def mcp_servers(self, **more: object) -> str:
        """In the settings format that most agents share."""
        command, *arguments = self.server
        entry = {"command": command, "args": arguments, "timeout": TOOL_SECONDS * 1000, **more}
        return to_json({"mcpServers": {SERVER: entry}})

    async def start(self, arguments: Sequence[str], stdin: str, **variables: str) -> Finished:
        model = [f"--model={self.settings.model_name}"] if self.settings.model_name else []
        command = [self.path, *arguments, *model]
        return await process.run(command, stdin, self.folder, {**self.environ, **variables})


class Agent(Protocol):
    @property
    def ABOUT(self) -> About: ...

    async def run(self, request: Request, program: AgentProgram) -> Finished:
        """Put the request to it, with no tools but our server's."""

    def read(self, done: Finished) -> Answer:
        """Raises SeatError, in the agent's own words, unless it finished its answer."""


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def lenient(schema: Any) -> Any:
    """A property that may be null may also be absent.

    An agent that checks a reply itself would otherwise throw it away, findings and all.
    """
    if isinstance(schema, list):
        return list(map(lenient, schema))
    if not isinstance(schema, Mapping):
        return schema
    copy = {key: lenient(value) for key, value in schema.items()}
    if copy.get("type") == "object" and "required" in copy:
        kinds = {name: it.get("anyOf", ()) for name, it in copy["properties"].items()}
        copy["required"] = [it for it in copy["required"] if {"type": "null"} not in kinds[it]]
    return copy


def events(text: str, shape: type[T]) -> list[T]:
    """The lines that are JSON of this shape. Agents print warnings among them."""
    found = []
    for line in text.split("\n"):
        with suppress(msgspec.DecodeError):
            found.append(msgspec.json.decode(line, type=shape))
    return found
