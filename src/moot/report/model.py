"""The result of a review. Every writer, the history and the forges read this alone."""

from functools import cached_property
from typing import Literal

from msgspec import Struct, field

from moot.change.model import FileStatus, Hunk
from moot.findings import Issue, Line, LookUp, Role, Severity, Verdict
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

    @property
    def is_model(self) -> bool:
        return self.role in (Role.MODEL, Role.CHAIR, Role.CHECKER)

    @property
    def usage_known(self) -> bool:
        """False if a model's work was not counted, so that its zeros mean nothing."""
        counted = self.usage.input_tokens or self.usage.output_tokens
        unused = self.cost == 0 and (not self.calls or self.status == "failed")
        return bool(counted or unused or not self.is_model)

    @property
    def idle(self) -> bool:
        """Whether it was given nothing to read. A reply given to `moot merge` has no price."""
        reads = self.role in (Role.MODEL, Role.COMMAND) and self.status == "ok"
        return reads and not (self.calls or self.cached) and self.cost == 0


class Report(Struct, frozen=True, kw_only=True, dict=True):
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

    @cached_property
    def diff_lines(self) -> dict[tuple[str, Line], tuple[Hunk, int]]:
        """By path and line, its hunk and its index there. Only for files that have issues."""
        paths = {issue.path for issue in (*self.issues, *self.fixed)}
        return {
            (file.path, line): (hunk, index)
            for file in self.files
            if file.path in paths
            for hunk in file.hunks
            for index, line in enumerate(hunk.lines)
        }
