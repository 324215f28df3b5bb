"""Finds the lines of an earlier review's issue in the change as it is now."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from moot.change.model import Change, FileChange
from moot.findings import Issue, Line


def relocate(issue: Issue, change: Change, texts: Mapping[str, str]) -> Issue | None:
    """The issue at its present place. None if its lines are gone, or it never had any."""
    removed = issue.findings[0].removed
    own = [file for file in change.files if issue.path in (file.path, file.source)]
    if not own and issue.path in texts and issue.path:
        own = [FileChange(path=issue.path, after=texts[issue.path])]
    # A file that the branch itself added leaves no rename behind when it moves.
    for file in own or change.files:
        places = _matches(issue.code, _side(file, removed, whole=bool(own)))
        near = issue.findings[0].line or 0
        if code := min(places, key=lambda it: abs(_number(it[0], removed) - near), default=None):
            lead = replace(issue.findings[0], path=file.path, line=_number(code[0], removed))
            line = code[0].new or issue.line
            findings = (lead, *issue.findings[1:])
            return replace(issue, path=file.path, line=line, code=code, findings=findings)
    return None


def is_merged(issue: Issue, text: str) -> bool:
    """Whether a file that the branch no longer changes still has the edit that was at fault."""
    present = {line.strip() for line in text.split("\n")}
    edits = [line for line in issue.code if line.mark != " " and line.text.strip()]
    return bool(edits) and all((it.text.strip() in present) == (it.mark == "+") for it in edits)


def _side(file: FileChange, removed: bool, whole: bool) -> list[Line]:
    shown = [line for line in file.lines() if _number(line, removed)]
    if removed or not (whole and file.after):
        return shown
    known = {line.new: line for line in shown}
    return [known.get(n) or Line(n, n, text) for n, text in enumerate(file.after.split("\n"), 1)]


def _matches(code: Sequence[Line], lines: Sequence[Line]) -> Iterator[tuple[Line, ...]]:
    wanted = [line.text.strip() for line in code]
    texts = [line.text.strip() for line in lines]
    for start, text in enumerate(texts if wanted else ()):
        if text == wanted[0] and texts[start : start + len(wanted)] == wanted:
            yield tuple(lines[start : start + len(wanted)])


def _number(line: Line, removed: bool) -> int:
    return (line.old if removed else line.new) or 0
