"""What the council needs from anything that takes a seat."""

from collections.abc import Mapping
from typing import Any, Protocol

from msgspec import Struct

from moot.change.model import Change
from moot.findings import Seat


class Request(Struct, frozen=True, kw_only=True):
    """One question: a brief, a cross-check, or a judge's rubric."""

    instructions: str
    """Ours, for the system prompt."""
    body: str
    """Holds the untrusted text."""
    schema: Mapping[str, Any]
    """The JSON Schema of the reply, in the strict subset that every provider accepts."""
    change: Change | None = None
    """For a seat that runs on files."""


class Usage(Struct, frozen=True, kw_only=True):
    input_tokens: int = 0
    """Cached ones included."""
    cached_tokens: int = 0
    output_tokens: int = 0
    """Reasoning included."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
        )


class Answer(Struct, frozen=True):
    """A whole reply: one that was cut off or refused is a SeatError."""

    text: str
    usage: Usage | None = None
    """None if the seat didn't say."""
    cost: float | None = None
    """In US dollars, if the seat itself reports it."""


class SeatError(Exception):
    """A seat gave no usable reply. The message is one line, with the cure if there is one."""

    def __init__(
        self,
        message: str,
        *,
        retry: bool = False,
        retry_after: float | None = None,
        usage: Usage | None = None,
    ) -> None:
        super().__init__(message)
        self.retry = retry
        self.retry_after = retry_after
        self.usage = usage
        """What the attempt is billed for: `Usage()` if surely nothing, None if unknown."""


class Reviewer(Protocol):
    @property
    def seat(self) -> Seat: ...

    async def ask(self, request: Request) -> Answer:
        """Make one attempt, or raise SeatError. When cancelled, stop at once."""
