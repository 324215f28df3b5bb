"""Finds the lines of an earlier review's issue in the change as it is now."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from moot.change.model import Change, FileChange
from moot.findings import Issue, Line


class Relocator:
    def __init__(self, change: Change, texts: Mapping[str, str]) -> None:
        """`texts` are those of cited files outside the change."""
        self._changed = [file.path for file in change.files]
        self._files = {path: FileChange(path=path, after=texts[path]) for path in texts}
        self._files |= {file.source: file for file in change.files}
        self._files |= {file.path: file for file in change.files}
        self._side = cache(lambda path, *how: _Side(self._files[path], *how))

    def __call__(self, issue: Issue, same_base: bool) -> Issue | None:
        """The issue at its present place. None if its lines are gone, or it never had any."""
        lead, known = issue.findings[0], issue.path in self._files
        # A file that the branch itself added leaves no rename behind when it moves.
        for name in [issue.path or ""] if known else self._changed:
            path = self._files[name].path
            # Against one base an added line stays added, so an old copy of it is not that line.
            added = same_base and path == issue.path and _adds(issue.code)
            side = self._side(name, lead.removed, known)
            if code := side.nearest(issue.code, lead.line or 0, added):
                lead = replace(lead, path=path, line=_number(code[0], lead.removed))
                findings, line = (lead, *issue.findings[1:]), code[0].new or issue.line
                return replace(issue, path=path, line=line, code=code, findings=findings)
        return None


def is_merged(issue: Issue, text: str) -> bool:
    """Whether a file that the branch no longer changes still has the edit that was at fault."""
    present = {line.strip() for line in text.split("\n")}
    edits = [line for line in issue.code if line.mark != " " and line.text.strip()]
    return bool(edits) and all((it.text.strip() in present) == (it.mark == "+") for it in edits)


class _Side:
    """The old lines of a file's diff, or its new lines: all of them, if `whole`."""

    def __init__(self, file: FileChange, removed: bool, whole: bool) -> None:
        self._lines = [line for line in file.lines() if _number(line, removed)]
        if whole and file.after and not removed:
            known = {line.new: line for line in self._lines}
            numbered = enumerate(file.after.split("\n"), 1)
            self._lines = [known.get(n) or Line(n, n, text) for n, text in numbered]
        self._numbers = [_number(line, removed) for line in self._lines]
        self._texts = tuple(line.text.strip() for line in self._lines)
        self._places = defaultdict(list)
        for index, text in enumerate(self._texts):
            self._places[text].append(index)
        self._starts = cache(self._find)

    def nearest(self, code: Sequence[Line], number: int, added: bool) -> tuple[Line, ...]:
        starts = self._starts(tuple(line.text.strip() for line in code), added) if code else []
        after = bisect_left(starts, number, key=self._numbers.__getitem__)
        if not (around := starts[max(after - 1, 0) : after + 1]):
            return ()
        start = min(around, key=lambda it: abs(self._numbers[it] - number))
        return tuple(self._lines[start : start + len(code)])

    def _find(self, wanted: tuple[str, ...], added: bool) -> list[int]:
        spans = (slice(start, start + len(wanted)) for start in self._places[wanted[0]])
        equal = (span for span in spans if self._texts[span] == wanted)
        return [span.start for span in equal if not added or _adds(self._lines[span])]


def _adds(code: Sequence[Line]) -> bool:
    return any(line.mark == "+" and line.text.strip() for line in code)


def _number(line: Line, removed: bool) -> int:
    return (line.old if removed else line.new) or 0
