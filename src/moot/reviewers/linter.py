"""A reviewer that is any program which prints SARIF or moot's reply format."""

import asyncio
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from math import ceil
from os.path import lexists
from pathlib import Path

from msgspec.structs import replace

from moot.change.model import Change, FileChange, FileStatus
from moot.change.patterns import matcher
from moot.findings import Finding, Role, Seat
from moot.models.base import SeatError, Seating
from moot.models.command import NO_TREE, Execution, Program
from moot.reviewers.base import Review
from moot.reviewers.masking import mask_reply
from moot.reviewers.replies import read_review
from moot.reviewers.sarif import SarifResult, is_sarif, read_sarif
from moot.workspace.files import Workspace


class Linter:
    def __init__(self, seating: Seating, timeout: float, brief: Callable[[], str] = str) -> None:
        """`brief` gives the program's standard input."""
        self._program = Program(seating)
        self._covers = matcher(seating.settings.paths, f"the paths of {seating.name}")
        self._timeout, self._brief = timeout, brief
        self.settings = seating.settings
        self.seat = Seat(seating.name, seating.name, Role.COMMAND)
        self.destination = self._program.destination
        self.runs = 0

    async def review(self, change: Change, workspace: Workspace) -> Review:
        # The program needs the files' real names.
        files = [file for file in workspace.unmasked.files if self.concerns(file)]
        present = any(file.status is not FileStatus.DELETED for file in files)
        if (self.settings.paths and not files) or (self._program.wants_files and not present):
            return Review()
        self.runs += 1
        try:
            async with (
                asyncio.timeout(self._timeout),
                self._program.run(workspace.unmasked, files, self._brief()) as execution,
            ):
                return mask_reply(self._read(execution, files), Review)
        except TimeoutError:
            raise SeatError(f"no report within {self._timeout:g} s; raise --timeout") from None

    def concerns(self, file: FileChange) -> bool:
        if self.settings.paths:
            return self._covers(file.path) or self._covers(file.source)
        return not file.skipped

    def _read(self, execution: Execution, files: Sequence[FileChange]) -> Review:
        done, folder, had_files = execution
        if not is_sarif(done.out):
            try:
                review = read_review(done.out, self.seat.name, from_model=False)
            except SeatError as error:
                raise execution.crash if done.code else error from None
            if done.code and not review.findings:
                raise execution.crash
            return review
        # A linter finds nothing wrong in an empty folder.
        if not (had_files or done.read_input):
            raise SeatError(NO_TREE)
        results = read_sarif(done.out, self.seat.name, folder)
        if done.code and not results and done.err.strip():
            raise execution.crash
        touched = {file.path: _touched(file) for file in files}
        return Review(tuple(filter(None, (self._in_scope(it, touched, folder) for it in results))))

    def _in_scope(
        self, result: SarifResult, touched: Mapping[str, list[float]], folder: Path
    ) -> Finding | None:
        finding, scope = result.finding, self.settings.scope
        if not finding.path:
            return finding
        if finding.path not in touched:
            # A path that names no file here may be a changed file, as a container spells it.
            elsewhere = not finding.path.startswith("/") and lexists(folder / finding.path)
            return None if elsewhere and scope != "all" else finding
        if not (finding.line and result.last_line):
            return finding
        lines = touched[finding.path]
        first = bisect_left(lines, finding.line)
        if first < len(lines) and lines[first] <= result.last_line:
            line = ceil(lines[first])
            return finding if line == finding.line else replace(finding, line=line, quote=None)
        return None if scope == "lines" else finding


def _touched(file: FileChange) -> list[float]:
    """In order, each added line's number, and 4.5 for a removal between new lines 4 and 5."""
    places: list[float] = []
    for hunk in file.hunks:
        last = hunk.new_range.start - 1
        for line in hunk.lines:
            last = line.new or last
            if line.mark != " ":
                places.append(line.new or last + 0.5)
    return places
