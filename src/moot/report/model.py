"""The result of a review. Every writer, the history and the forges read this alone."""

from typing import Literal

from msgspec import Struct, field

from moot.change.model import FileStatus, Hunk
from moot.findings import Issue, LookUp, Role, Severity, Verdict
from moot.models.base import Usage


class FileReport(Struct, frozen=True, kw_only=True):
    path: str
    added: tuple[tuple[int, int], ...] = ()
    skipped: str | None = None
    status: FileStatus = FileStatus.MODIFIED
    old_path: str | None = None
    hunks: tuple[Hunk, ...] = ()
    """Masked, and empty for a skipped file. The JSON writer leaves them out."""


class SeatReport(Struct, frozen=True, kw_only=True):
    name: str
    family: str
    status: Literal["ok", "failed"] = "ok"
    error: str | None = None
    role: Role = Role.MODEL
    calls: int = 0
    """Attempts made, retries and cross-checks included."""
    cached: int = 0
    """Replies that came from the cache."""
    usage: Usage = field(default_factory=Usage)
    cost: float | None = 0.0
    """In US dollars; None if the price is unknown."""
    seconds: float = 0.0
    look_ups: tuple[LookUp, ...] = ()


class Report(Struct, frozen=True, kw_only=True):
    schema: int = 1
    verdict: Verdict
    summary: str
    """The rest of the verdict line: why this verdict."""
    complete: bool = True
    """False if quorum failed or code went unreviewed, even when the verdict is `block`."""
    subject: str = ""
    """What was reviewed."""
    fail_on: Severity = Severity.HIGH
    risk: str | None = None
    """The change's class, where it was assessed: trivial, ordinary or risky."""
    families: tuple[str, ...] = ()
    """Of the models that answered."""
    notes: tuple[str, ...] = ()
    """What a reader must know to weigh the result: who was seated and why, and what failed."""
    files: tuple[FileReport, ...] = ()
    reviewers: tuple[SeatReport, ...] = ()
    issues: tuple[Issue, ...] = ()
    fixed: tuple[Issue, ...] = ()
    """Issues that were open before this review, and are now shown fixed."""
    seconds: float = 0.0
