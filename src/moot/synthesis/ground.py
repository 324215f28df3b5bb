"""Looks each finding up in the change, and corrects its place."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from itertools import accumulate, count
from typing import NamedTuple

from msgspec.structs import replace

from moot.change.model import Change, FileChange, FileStatus, Hunk
from moot.findings import Finding, Line
from moot.synthesis.words import terms

DISTINCTIVE = 12
"""A quote with fewer characters than this could be anywhere, so its line number must agree."""
SLACK = 3
"""How many lines such a number may be off: a diff's context, which a model may miscount."""
PARAPHRASE = 0.25
"""The share of a quote's words that the cited lines must have, if it isn't found as written. It is
low because the line number has to agree as well."""

_GUTTER = r"(?m)^[ \t]*+(?:\d++[ \t]*+[:|]?[ \t]*+)?[-+]?"
_TRAILING_REMARK = r"(?<=\S) ++(?:#|//|<-) .*"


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


class SearchText:
    """Old or new lines of a file, as one text to search."""

    def __init__(self, path: str, hunks: Iterable[Hunk], *, old: bool = False) -> None:
        self.path, self.old = path, old
        self.lines: list[Line] = []
        self.numbers: list[int] = []
        self.stands: list[int] = []
        """Each line's number in the new file; for a removed one, where it stood."""
        for hunk in hunks:
            stands = max(hunk.new_start, 1)
            for line in hunk.lines:
                if (number := line.old if old else line.new) is not None:
                    self.lines.append(line)
                    self.numbers.append(number)
                    self.stands.append(line.new or stands)
                stands = line.new + 1 if line.new else stands
        self._matches: dict[str, tuple[list[LineRange], list[LineRange]]] = {}

    @cached_property
    def _text(self) -> tuple[str, list[int]]:
        texts = [squeeze(line.text) for line in self.lines]
        return "".join(texts), list(accumulate(map(len, texts)))

    def find(self, quote: str, line: int | None) -> list["LineRange"]:
        """The matches that could be meant: those nearest the line, and the nearest changed ones."""
        if quote not in self._matches:
            if not (spans := list(self._scan(quote))):
                return []
            self._matches[quote] = spans, [span for span in spans if span.changed]
        found = []
        for spans in self._matches[quote]:
            after = bisect_left(spans, line or 0, key=lambda span: self.numbers[span.first])
            found += spans[max(after - 2, 0) : after + 2]
        return sorted(found, key=lambda span: span.first)

    def _scan(self, quote: str) -> Iterator["LineRange"]:
        text, ends = self._text
        start = text.find(quote)
        while start >= 0:
            first, last = bisect_right(ends, start), bisect_right(ends, start + len(quote) - 1)
            span = LineRange(self, first, last)
            if span.changed or not self.old:  # Context is found on the new side.
                yield span
            start = text.find(quote, ends[first])

    def at(self, number: int, height: int = 1) -> "LineRange | None":
        index = bisect_right(self.numbers, number) - 1
        if index < 0 or self.numbers[index] != number:
            return None
        return LineRange(self, index, bisect_right(self.numbers, number + height - 1) - 1)


class LineRange(NamedTuple):
    side: SearchText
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

    def __init__(self, change: Change | None, texts: Mapping[str, str] = {}) -> None:
        self._change = change
        self._changed = {file.path: file for file in change.files} if change else {}
        self.files = {path: FileChange(path=path, after=texts[path]) for path in texts}
        self.files |= self._changed
        self._diff, self._whole = cache(self._index_diff), cache(self._index_whole)
        self._paths = cache(self._match_paths)

    def exact(self, finding: Finding) -> Placed:
        """For a built-in check, which knows its place."""
        span = None
        if finding.path in self._changed and finding.line:
            span = self._diff(finding.path)[finding.removed].at(finding.line, _height(finding))
        return span.place(finding) if span else Placed(finding, True, line=finding.line)

    def locate(self, finding: Finding) -> Placed:
        if self._change is None:
            return Placed(finding, True, line=finding.line)
        paths = self._paths(finding.path)
        if readings := _readings(finding.quote or ""):
            span = self._quoted(finding, readings, paths) or self._paraphrased(finding, paths)
        else:
            span = self._numbered(finding, paths)
        if span:
            return span.place(finding)
        if len(paths) != 1:
            return Placed(finding, False, line=finding.line)
        # Of a rename, a new mode or a deleted file, the path is all there is to cite.
        file = self.files[paths[0]]
        whole = file.path in self._changed and (not file.hunks or file.status is FileStatus.DELETED)
        grounded = whole and not readings and (finding.line or 0) <= 1
        return Placed(replace(finding, path=file.path), grounded, line=finding.line)

    def _index_diff(self, path: str) -> tuple[SearchText, SearchText]:
        """The new side of a file's hunks, then the old."""
        hunks = self.files[path].hunks
        return SearchText(path, hunks), SearchText(path, hunks, old=True)

    def _index_whole(self, path: str) -> SearchText:
        """All of the new file, if it is known."""
        file = self.files[path]
        added, removed = {x.new for x in file.added()}, {x.old for x in file.removed()}
        kept = (number for number in count(1) if number not in removed)
        lines = tuple(
            Line(None if number in added else next(kept), number, text.removesuffix("\r"))
            for number, text in enumerate((file.after or "").split("\n"), 1)
        )
        return SearchText(path, [Hunk(lines, 1, 1)])

    def _match_paths(self, cited: str | None) -> list[str]:
        """The files that a path may mean, when it has lost or gained leading folders."""
        if cited in self.files:
            return [cited]
        tail = "/" + (cited or "").strip().replace("\\", "/").removeprefix("./")
        names = {f"/{file.old_path}": path for path, file in self.files.items() if file.old_path}
        names |= {f"/{path}": path for path in self.files}
        if within := [name for name in names if tail.endswith(name)]:
            return [names[max(within, key=len)]]
        return sorted({path for name, path in names.items() if name.endswith(tail)})

    def _numbered(self, finding: Finding, paths: list[str]) -> LineRange | None:
        if finding.line is None or len(paths) != 1:
            return None
        new, old = (side.at(finding.line) for side in self._diff(paths[0]))
        removed = old if old and old.changed else None
        return removed or new if finding.removed else new or removed

    def _quoted(self, finding: Finding, readings: list[str], paths: list[str]) -> LineRange | None:
        """In the file's diff, unless the rest of the file has the quote at the cited line."""
        in_diff = _best(finding, readings, [side for path in paths for side in self._diff(path)])
        if in_diff and in_diff.distance(finding.line) <= SLACK:
            return in_diff
        in_file = _best(finding, readings, [self._whole(path) for path in paths])
        if in_file and in_file.distance(finding.line) <= SLACK:
            return in_file
        if span := in_diff or in_file:
            return span
        # The path may be wrong, so the quote alone must tell.
        sides = [side for path in self._changed for side in self._diff(path)]
        quote, spans = _search(readings, sides, finding.line)
        if len({span.side.path for span in spans}) == 1 and len(quote) >= DISTINCTIVE:
            return min(spans, key=lambda span: _fit(span, finding))
        return None

    def _paraphrased(self, finding: Finding, paths: list[str]) -> LineRange | None:
        """The cited lines, if the quote resembles them. A quote that doesn't is made up."""
        if finding.line is None or len(paths) != 1:
            return None
        new, old = self._diff(paths[0])
        quoted = terms(finding.quote or "")
        for side in (old, new) if finding.removed else (new, self._whole(paths[0]), old):
            if span := side.at(finding.line, _height(finding)):
                shared = quoted & terms(" ".join(line.text for line in span.code))
                if shared and len(shared) >= PARAPHRASE * len(quoted):
                    return span
        return None


def _height(finding: Finding) -> int:
    return (finding.quote or "").rstrip("\n").count("\n") + 1


def _best(finding: Finding, readings: list[str], sides: list[SearchText]) -> LineRange | None:
    quote, spans = _search(readings, sides, finding.line)
    if not spans:
        return None
    best = min(spans, key=lambda span: _fit(span, finding))
    unique = len({span.side.stands[span.first] for span in spans}) == 1
    telling = len(quote) >= DISTINCTIVE or (unique and len(re.findall(r"\b", quote)) > 2)
    return best if telling or best.distance(finding.line) <= SLACK else None


def _fit(span: LineRange, finding: Finding) -> tuple[bool, bool, bool, int, str]:
    """Of a quote's matches: one at the cited line, else a changed one, else the nearest."""
    distance = span.distance(finding.line)
    wrong_side = span.side.old != finding.removed
    return distance > SLACK, distance > 0 and not span.changed, wrong_side, distance, span.side.path


def _readings(quote: str) -> list[str]:
    """The quote as written, then without the marks and line numbers that came along with it."""
    if not quote.strip():
        return []
    bare = re.sub(r"(?m)^ *```.*$", "", quote).strip().strip("`")
    return [quote, re.sub(_GUTTER, "", bare)]


def _search(
    readings: list[str], sides: list[SearchText], line: int | None
) -> tuple[str, list[LineRange]]:
    """The matches of a whole quote, or else of its longest piece if most of it is there."""

    def find(text: str) -> list[LineRange]:
        return [span for side in sides for span in side.find(text, line)] if text else []

    for quote in map(squeeze, readings):
        if spans := find(quote):
            return quote, spans
    code = re.sub(_TRAILING_REMARK, "", readings[-1])
    pieces = [squeeze(piece) for piece in re.split(r"\n|\.\.\.|…", code)]
    found = {piece: spans for piece in pieces if (spans := find(piece))}
    if 2 * sum(len(piece) for piece in pieces if piece in found) <= sum(map(len, pieces)):
        return "", []
    return max(
        found.items(),
        key=lambda item: (any(s.changed and not s.side.old for s in item[1]), len(item[0])),
    )
