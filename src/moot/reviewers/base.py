"""A reviewer turns a change into findings. Plug-ins import the model's types from here too."""

from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from moot.change.model import Change
from moot.findings import Finding, Proof, Seat
from moot.models.base import Answer, Request, SeatError, Seating, Usage

if TYPE_CHECKING:
    from moot.workspace.files import Workspace

__all__ = ["Answer", "Request", "Review", "Reviewer", "SeatError", "Seating", "Unparsed", "Usage"]


class Unparsed(Struct, frozen=True):
    """What a reviewer said outside the reply format. It may report a defect."""

    text: str
    part: int = 0
    """Which part of the brief it answered."""


class Review(Struct, frozen=True):
    """What one reviewer made of a change."""

    findings: tuple[Finding, ...] = ()
    cleared: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    """For the report: what it didn't read, or saw and doesn't count as a finding."""
    proofs: tuple[Proof, ...] = ()
    """Scripts that a built-in reviewer ran itself, for the findings that carry them."""
    old_tests: dict[str, Proof] = {}
    """By the path of a test file that the change edits: its old tests, failing on the new code."""
    unparsed: tuple[Unparsed, ...] = ()
    error: str | None = None
    answered: frozenset[int] = frozenset()
    """The parts of the brief that a model answered."""


class Cache(Protocol):
    def get(self, key: str, /) -> bytes | None: ...

    def put(self, key: str, value: bytes, /) -> None: ...


class Reviewer(Protocol):
    @property
    def seat(self) -> Seat: ...

    @property
    def destination(self) -> str:
        """Where code goes, for people."""

    async def review(self, change: Change, workspace: "Workspace") -> Review:
        """The change is masked. A failure is a SeatError, or the `error` of a partial review."""
