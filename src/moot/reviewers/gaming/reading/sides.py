"""The old or the new side of a changed file, as lines. A row is the number of a line."""

from functools import cached_property
from typing import Literal

from moot.change.model import FileChange, FileStatus
from moot.findings import Line
from moot.reviewers.gaming.reading.patterns import words

# Finding a node's column costs the length of its line, so longer lines are read as blank.
MAX_LINE_CHARS = 10_000
# A block of removed lines and the block that replaces it are rarely longer than this.
_MAX_DISTANCE = 40


class _Lines(dict[int, str]):
    def __missing__(self, row: int) -> str:
        return ""


class FileSide:
    def __init__(self, file: FileChange, side: Literal["old", "new"]) -> None:
        self.file, self.side = file, side
        is_old = side == "old"
        self.path, self._text = (file.source, file.before) if is_old else (file.path, file.after)
        changed = file.removed() if is_old else file.added()
        self.changed: dict[int, Line] = {getattr(line, side): line for line in changed}
        self.is_new = file.status is FileStatus.ADDED
        self.whole = self._text is not None or self.is_new or file.status is FileStatus.DELETED
        """False where a bare patch shows only the hunks."""

    @cached_property
    def lines(self) -> dict[int, str]:
        """The text of each row. One that is out of sight reads as blank."""
        shown = ((getattr(line, self.side), line.text) for line in self.file.lines())
        rows = shown if self._text is None else enumerate(self._text.split("\n"), 1)
        texts = {n: t.strip("\r\ufeff") if len(t) <= MAX_LINE_CHARS else "" for n, t in rows if n}
        return _Lines(texts)

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines.values())

    @cached_property
    def words(self) -> set[str]:
        return words(*set(self.text.split()))  # most chunks repeat, and splitting costs little

    @cached_property
    def parts(self) -> dict[range, str]:
        """Each run of rows that is in sight, with the heading that git gave its hunk."""
        if self.whole:
            return {range(1, len(self.lines) + 1): ""}
        return {getattr(hunk, f"{self.side}_range"): hunk.heading for hunk in self.file.hunks}

    @cached_property
    def touched_rows(self) -> list[int]:
        """The changed rows and their neighbours. Both sides have those, so both see one test."""
        found: set[int] = set()
        for hunk in self.file.hunks:
            row = getattr(hunk, f"{self.side}_range").start
            for line in hunk.lines:
                is_here = bool(getattr(line, self.side))
                if line.mark != " ":
                    found.update((row - 1, row, row + is_here))
                row += is_here
        return sorted(found)

    def at(self, row: int) -> "SourceSpan":
        return SourceSpan(self, range(row, row + 1))

    def counterpart(self, line: Line) -> str:
        """The nearby line of the other side that shares at least half of its words, or ""."""
        lines, at = self._places.get((line.old, line.new), ((), 0))
        near = lines[max(at - _MAX_DISTANCE, 0) : at + _MAX_DISTANCE]
        others, own = (it.text for it in near if it.mark not in (" ", line.mark)), words(line.text)
        best = max(others, key=lambda text: len(own & words(text)), default="")
        return best if len(own & words(best)) * 2 >= len(own) else ""

    @cached_property
    def _places(self) -> dict[tuple[int | None, int | None], tuple[tuple[Line, ...], int]]:
        hunks = (hunk.lines for hunk in self.file.hunks)
        return {(it.old, it.new): (lines, at) for lines in hunks for at, it in enumerate(lines)}


class SourceSpan:
    """Some lines of one side, such as an expression, a test or a setting."""

    def __init__(self, source: FileSide, rows: range) -> None:
        self.source, self.rows = source, rows

    @cached_property
    def text(self) -> str:
        return "\n".join(self.source.lines[row] for row in self.rows)

    @property
    def is_changed(self) -> bool:
        return not self.source.changed.keys().isdisjoint(self.rows)

    @property
    def changed_lines(self) -> list[Line]:
        return [self.source.changed[row] for row in self.rows if row in self.source.changed]
