"""Finds the lines of an earlier review's issue in the change as it is now."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from moot.change.model import Change, FileChange
from moot.findings import Issue, Line


class Relocator:
    def __init__(self, change: Change, texts: Mapping[str, str]) -> None:
        """`texts` are those of cited files outside the change."""
        self._changed = len(change.files)
        self._files = [*change.files, *(FileChange(path=it, after=texts[it]) for it in texts)]
        self._named: dict[str | None, list[int]] = {}
        for index, file in enumerate(self._files):
            for path in {file.path, file.source}:
                if index < self._changed or path not in self._named:
                    self._named.setdefault(path, []).append(index)
        self._side = cache(lambda index, *how: _Side(self._files[index], *how))

    def __call__(self, issue: Issue) -> Issue | None:
        """The issue at its present place. None if its lines are gone, or it never had any."""
        removed, near = issue.findings[0].removed, issue.findings[0].line or 0
        own = self._named.get(issue.path)
        # A file that the branch itself added leaves no rename behind when it moves.
        for index in own or range(self._changed):
            places = self._side(index, removed, bool(own)).matches(issue.code)
            code = min(places, key=lambda it: abs(_number(it[0], removed) - near), default=None)
            if code:
                path = self._files[index].path
                lead = replace(issue.findings[0], path=path, line=_number(code[0], removed))
                line = code[0].new or issue.line
                findings = (lead, *issue.findings[1:])
                return replace(issue, path=path, line=line, code=code, findings=findings)
        return None


def is_merged(issue: Issue, text: str) -> bool:
    """Whether a file that the branch no longer changes still has the edit that was at fault."""
    present = {line.strip() for line in text.split("\n")}
    edits = [line for line in issue.code if line.mark != " " and line.text.strip()]
    return bool(edits) and all((it.text.strip() in present) == (it.mark == "+") for it in edits)


class _Side:
    def __init__(self, file: FileChange, removed: bool, whole: bool) -> None:
        self._lines = [line for line in file.lines() if _number(line, removed)]
        if whole and file.after and not removed:
            known = {line.new: line for line in self._lines}
            numbered = enumerate(file.after.split("\n"), 1)
            self._lines = [known.get(n) or Line(n, n, text) for n, text in numbered]
        self._texts = [line.text.strip() for line in self._lines]
        self._starts: dict[str, list[int]] = {}
        for start, text in enumerate(self._texts):
            self._starts.setdefault(text, []).append(start)

    def matches(self, code: Sequence[Line]) -> Iterator[tuple[Line, ...]]:
        wanted = [line.text.strip() for line in code]
        for start in self._starts.get(wanted[0], ()) if wanted else ():
            if self._texts[start : start + len(wanted)] == wanted:
                yield tuple(self._lines[start : start + len(wanted)])


def _number(line: Line, removed: bool) -> int:
    return (line.old if removed else line.new) or 0
