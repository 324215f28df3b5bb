"""Looks each finding up in the change, and corrects its place."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from moot.change.model import Change, FileChange, FileStatus
from moot.findings import Finding, Line

DISTINCTIVE = 12
"""A quote with fewer characters than this could be anywhere, so its line number must agree."""
SLACK = 3
"""How many lines such a number may be off."""

_FENCE = re.compile(r"^ *```.*$", re.MULTILINE)
_GUTTER = re.compile(r"^[ \t]*+(?:\d++[ \t]*+[:|]?[ \t]*+)?[-+]?", re.MULTILINE)
_BREAK = re.compile(r"\n|\.\.\.|…")
_REMARK = re.compile(r"(?<=\S) ++(?:#|//|<-) .*")


class Placed(NamedTuple):
    """A finding, and what the change says of its place."""

    finding: Finding
    grounded: bool
    code: tuple[Line, ...] = ()
    """Consecutive lines of one side."""
    line: int | None = None
    """In the new file; for removed code, where it stood."""


def squeeze(code: str) -> str:
    """Code without what copying tends to change: white space, separators, quotation marks."""
    return "".join(code.split()).replace("'", '"').replace(",", "").replace(";", "")


class Side:
    """The old or the new lines of a file's hunks, as one text to search."""

    def __init__(self, file: FileChange, *, old: bool) -> None:
        self.path, self.old = file.path, old
        self.lines: list[Line] = []
        self.numbers: list[int] = []
        self.stands: list[int] = []
        for hunk in file.hunks:
            stands = max(hunk.new_start, 1)
            for line in hunk.lines:
                if (number := line.old if old else line.new) is not None:
                    self.lines.append(line)
                    self.numbers.append(number)
                    self.stands.append(line.new or stands)
                stands = line.new + 1 if line.new else stands

    @cached_property
    def _text(self) -> tuple[str, list[int]]:
        texts = [squeeze(line.text) for line in self.lines]
        return "".join(texts), list(accumulate(map(len, texts)))

    def find(self, quote: str) -> Iterator["Span"]:
        text, ends = self._text
        start = text.find(quote)
        while start >= 0:
            first, last = bisect_right(ends, start), bisect_right(ends, start + len(quote) - 1)
            span = Span(self, first, last)
            if span.changed or not self.old:  # Context is found on the new side.
                yield span
            start = text.find(quote, ends[first])

    def at(self, number: int, count: int = 1) -> "Span | None":
        index = bisect_right(self.numbers, number) - 1
        if index < 0 or self.numbers[index] != number:
            return None
        return Span(self, index, bisect_right(self.numbers, number + count - 1) - 1)


class Span(NamedTuple):
    side: Side
    first: int
    last: int

    @property
    def code(self) -> tuple[Line, ...]:
        return tuple(self.side.lines[self.first : self.last + 1])

    @property
    def changed(self) -> bool:
        return any(line.mark != " " for line in self.code)

    def distance(self, line: int | None) -> int:
        """Removed code is cited by its old number, or by where it stood."""
        if line is None:
            return SLACK + 1
        numbers = self.side.numbers
        within = max(numbers[self.first] - line, line - numbers[self.last], 0)
        return min(within, abs(self.side.stands[self.first] - line))

    def place(self, finding: Finding) -> Placed:
        side = self.side
        moved = replace(finding, path=side.path, line=side.numbers[self.first], removed=side.old)
        return Placed(moved, True, self.code, side.stands[self.first])


class Ground:
    """A change, indexed for looking findings up. Without one, every place is taken as given."""

    def __init__(self, change: Change | None) -> None:
        self._change = change
        self.files = {file.path: file for file in change.files} if change else {}
        self._sides: dict[str, tuple[Side, Side]] = {}

    def sides(self, path: str) -> tuple[Side, Side]:
        """The new side, then the old."""
        if path not in self._sides:
            file = self.files[path]
            self._sides[path] = Side(file, old=False), Side(file, old=True)
        return self._sides[path]

    def exact(self, finding: Finding) -> Placed:
        """For a built-in check, which knows its place."""
        span = None
        if finding.path in self.files and finding.line:
            count = (finding.quote or "").rstrip("\n").count("\n") + 1
            span = self.sides(finding.path)[finding.removed].at(finding.line, count)
        return span.place(finding) if span else Placed(finding, True, line=finding.line)

    def locate(self, finding: Finding) -> Placed:
        if self._change is None:
            return Placed(finding, True, line=finding.line)
        paths = self._paths(finding.path)
        if readings := _readings(finding.quote or ""):
            span = self._quoted(finding, readings, paths)
        else:
            span = self._numbered(finding, paths)
        if span:
            return span.place(finding)
        if len(paths) != 1:
            return Placed(finding, False, line=finding.line)
        # Of a rename, a new mode or a deleted file, the path is all there is to cite.
        file = self.files[paths[0]]
        whole = not file.hunks or file.status is FileStatus.DELETED
        grounded = whole and not readings and (finding.line or 0) <= 1
        return Placed(replace(finding, path=file.path), grounded, line=finding.line)

    def _paths(self, cited: str | None) -> list[str]:
        """The files that a path may mean, when it has lost or gained leading folders."""
        if cited in self.files:
            return [cited]
        tail = "/" + (cited or "").strip().replace("\\", "/").removeprefix("./")
        names = {f"/{file.old_path}": path for path, file in self.files.items() if file.old_path}
        names |= {f"/{path}": path for path in self.files}
        if within := [name for name in names if tail.endswith(name)]:
            return [names[max(within, key=len)]]
        return sorted({path for name, path in names.items() if name.endswith(tail)})

    def _numbered(self, finding: Finding, paths: list[str]) -> Span | None:
        if finding.line is None or len(paths) != 1:
            return None
        new, old = (side.at(finding.line) for side in self.sides(paths[0]))
        removed = old if old and old.changed else None
        return removed or new if finding.removed else new or removed

    def _quoted(self, finding: Finding, readings: list[str], paths: list[str]) -> Span | None:
        for candidates in (paths, list(self.files)):
            sides = [side for path in candidates for side in self.sides(path)]
            quote, spans = _search(readings, sides)
            if not spans:
                continue
            best = min(spans, key=lambda span: _fit(span, finding))
            if candidates is not paths:  # The path is wrong, so the quote alone must tell.
                one_file = len({span.side.path for span in spans}) == 1
                return best if one_file and len(quote) >= DISTINCTIVE else None
            unique = len({span.side.stands[span.first] for span in spans}) == 1
            telling = len(quote) >= DISTINCTIVE or (unique and len(re.findall(r"\b", quote)) > 2)
            return best if telling or best.distance(finding.line) <= SLACK else None
        return None


def _fit(span: Span, finding: Finding) -> tuple[bool, bool, bool, int, str]:
    """Of a quote's matches: one at the cited line, else a changed one, else the nearest."""
    distance = span.distance(finding.line)
    wrong_side = span.side.old != finding.removed
    return distance > SLACK, distance > 0 and not span.changed, wrong_side, distance, span.side.path


def _readings(quote: str) -> list[str]:
    """The quote as written, then without the marks and line numbers that came along with it."""
    if not quote.strip():
        return []
    bare = _FENCE.sub("", quote).strip().strip("`")
    return [quote, _GUTTER.sub("", bare)]


def _search(readings: list[str], sides: list[Side]) -> tuple[str, list[Span]]:
    """The matches of a whole quote, or else of its longest piece if most of it is there."""

    def find(text: str) -> list[Span]:
        return [span for side in sides for span in side.find(text)] if text else []

    for quote in map(squeeze, readings):
        if spans := find(quote):
            return quote, spans
    pieces = [squeeze(piece) for piece in _BREAK.split(_REMARK.sub("", readings[-1]))]
    found = {piece: spans for piece in pieces if (spans := find(piece))}
    if 2 * sum(len(piece) for piece in pieces if piece in found) <= sum(map(len, pieces)):
        return "", []
    return max(
        found.items(),
        key=lambda item: (any(s.changed and not s.side.old for s in item[1]), len(item[0])),
    )
