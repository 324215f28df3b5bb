"""The wire formats of model APIs. Each is a module that satisfies Dialect."""

from collections.abc import Iterable, Sequence, Set
from typing import Any, Protocol

from msgspec import Struct

from moot.models.base import Answer, Request, Tool
from moot.models.settings import SeatSettings

Json = dict[str, Any]
CUT_OFF = "length"
UNFINISHED = "unfinished"
# Top-level fields that some servers refuse, and that a request can do without.
_FIELDS = ("stream_options", "cache_control", "prompt_cache_key", "include", "tool_choice")


class Call(Struct, frozen=True):
    path: str
    body: Json
    optional: tuple[str, ...]
    """The features in use that it could do without. An error that names two means the first."""


class Reply(Struct, frozen=True):
    answer: Answer
    stopped: str | None = None
    """Why it is not whole: CUT_OFF, UNFINISHED, or the API's own word. None if it is whole."""
    details: str = ""
    """What the API says of the stop."""
    from_ollama: bool = False


class Dialect(Protocol):
    def headers(self, key: str, variable: str | None) -> dict[str, str]:
        """For a key, which may be empty, that came from this variable."""

    def write(self, request: Request, settings: SeatSettings, without: Set[str]) -> Call:
        """`without` names the features that the server lacks: see `api_errors`."""

    def join(self, events: list[Json]) -> Json:
        """A stream's events, as the body that would have come without streaming."""

    def read(self, body: Json) -> Reply:
        """Raises ValueError for a body that is not of this dialect."""


def offered_tools(request: Request, without: Set[str]) -> Sequence[Tool]:
    """On the last turn, a server that can't be told to call no tool is offered none."""
    withheld = request.last and "tool_choice" in without
    return request.toolbox.tools if request.toolbox and not withheld else ()


def make_call(
    path: str, body: Json, options: Json, without: Set[str], more: Iterable[str] = ()
) -> Call:
    """Leaves out the optional fields that the server refuses, and adds the seat's options."""
    body = {key: value for key, value in body.items() if key not in without & {*_FIELDS, "stream"}}
    used = [key for key in _FIELDS if key in body]
    last = ["stream", *(["tools"] if "tools" in body else [])]
    optional = tuple(name for name in (*used, *more, *last) if name not in without)
    return Call(path, merged(body, options), optional)


def merged(body: Json, options: Json) -> Json:
    """Tables merge key by key, so that an option beside the schema doesn't replace it."""
    result = dict(body)
    for key, value in options.items():
        both = isinstance(value, dict) and isinstance(body.get(key), dict)
        result[key] = merged(body[key], value) if both else value
    return result
