"""Coding agents as seats. Each is a module that satisfies Agent."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar

import msgspec
from msgspec import Struct, field

from moot.models.base import Answer, Request
from moot.models.process import Finished
from moot.models.settings import SeatSettings

Event = TypeVar("Event")
EMPTY = "empty"
"""The folder in `scratch` where an agent runs."""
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


class Preflight(Struct, frozen=True):
    """A run that asks no model, to learn what more to tell the agent."""

    arguments: list[str]
    read: Callable[[Finished], list[str]]


class Launch(Struct, frozen=True):
    arguments: list[str]
    variables: dict[str, str] = field(default_factory=dict)
    probe: Preflight | None = None


class Agent(Protocol):
    @property
    def ABOUT(self) -> About: ...

    def launch(
        self, request: Request, settings: SeatSettings, scratch: Path, server: list[str]
    ) -> Launch:
        """How to start it with no tools but those of the MCP server that this command starts.

        The command may be empty. The request's body will be the agent's standard input.
        """

    def read(self, done: Finished) -> Answer:
        """Raises SeatError, in the agent's own words, unless it finished its answer."""


def save(path: Path, text: str) -> str:
    path.write_text(text, encoding="utf-8")
    return str(path)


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


def mcp_servers(server: list[str], **more: object) -> dict[str, object]:
    """In the settings format that most agents share."""
    entry = {"command": server[0], "args": server[1:], "timeout": TOOL_SECONDS * 1000, **more}
    return {"mcpServers": {SERVER: entry}}


def events(text: str, shape: type[Event]) -> list[Event]:
    """The lines that are JSON of this shape. Agents print warnings among them."""
    found = []
    for line in text.split("\n"):
        with suppress(msgspec.DecodeError):
            found.append(msgspec.json.decode(line, type=shape))
    return found


def model_option(settings: SeatSettings) -> list[str]:
    return [f"--model={settings.model_name}"] if settings.model_name else []
