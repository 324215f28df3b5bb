"""The wire formats of model APIs. Each is a module that satisfies Dialect."""

from typing import Any, Protocol

from msgspec import Struct

from moot.models.base import Request, Usage
from moot.models.settings import SeatSettings


class Call(Struct, frozen=True):
    path: str
    body: dict[str, Any]


class Reply(Struct, frozen=True):
    text: str
    usage: Usage | None
    stopped: str | None = None
    """Why the reply is not whole: CUT_OFF, or the API's own word. None if it is whole."""
    from_ollama: bool = False


CUT_OFF = "length"


class Dialect(Protocol):
    def headers(self, key: str, variable: str | None) -> dict[str, str]:
        """For a key, which may be empty, that came from this variable."""

    def write(self, request: Request, settings: SeatSettings, enforce: bool) -> Call:
        """With `enforce`, the API itself is to hold the reply to the request's schema."""

    def read(self, data: bytes) -> Reply:
        """Raises ValueError for a body that is not of this dialect."""
