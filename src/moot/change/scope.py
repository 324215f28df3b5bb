"""Grows hunks to the functions that they change."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from moot.change.content import lines_of
from moot.change.model import FileChange, Hunk
from moot.findings import Line
from moot.syntax.trees import Definition, enclosing

MAX_FUNCTION_LINES = 120
_REACH = 25
"""How many lines are shown on each side of a change in a longer function."""
_MAX_GAP = 8
"""Hunks this close are joined: so few lines cost little, and leaving them out misleads."""
_MAX_HEADINGS = 5


class Edit(Struct, frozen=True):
    """An added or removed line, and the definitions around it on its own side."""

    line: Line
    around: tuple[Definition, ...]


def edits(file: FileChange) -> list[Edit]:
    """The changed lines that lie inside a definition, as far as the text is known."""
    added, removed = file.added(), file.removed()
    new = enclosing(file.path, file.after) if added and file.after else {}
    old = enclosing(file.source, file.before) if removed and file.before else {}
    return [
        *(Edit(line, new[line.new]) for line in added if line.new in new),
        *(Edit(line, old[line.old]) for line in removed if line.old in old),
    ]


def can_widen(file: FileChange) -> bool:
    return bool(file.before and file.after and file.hunks and not file.original)


def widen(file: FileChange) -> tuple[Hunk, ...]:
    """The hunks with the rest of each changed function, headed by the definitions' names."""
    if not can_widen(file):
        return file.hunks
    inside = edits(file)
    spans = {(edit.line.mark, _span(edit)) for edit in inside}
    olds = {number for mark, span in spans if mark == "-" for number in span}
    news = {number for mark, span in spans if mark == "+" for number in span}
    shown = set(file.lines())
    # Where no definition is known, git's guess at one is better than none.
    names = {hunk.lines[0]: hunk.heading for hunk in file.hunks if not inside}
    names |= {edit.line: ".".join(d.name for d in edit.around if d.name) for edit in inside}
    whole = list(_whole_diff(file.hunks, lines_of(file.after or "")))
    wanted = [n for n, x in enumerate(whole) if x in shown or x.old in olds or x.new in news]
    hunks = []
    old = new = done = 0
    for start, stop in _runs(wanted):
        lines = whole[start:stop]
        old, new = old + start - done, new + start - done
        headings = list(dict.fromkeys(filter(None, map(names.get, lines))))
        hunks.append(Hunk.at(old + 1, new + 1, lines, ", ".join(headings[:_MAX_HEADINGS])))
        old, new, done = old + len(hunks[-1].old_range), new + len(hunks[-1].new_range), stop
    return tuple(hunks)


def _runs(positions: Iterable[int]) -> list[tuple[int, int]]:
    """The start and stop of each run of rising positions, across short gaps."""
    runs: list[tuple[int, int]] = []
    for position in positions:
        start = runs.pop()[0] if runs and position - runs[-1][1] <= _MAX_GAP else position
        runs.append((start, position + 1))
    return runs


def _span(edit: Edit) -> range:
    """The outermost function of modest size, or else the nearest part of the innermost."""
    functions = [definition for definition in edit.around if definition.is_function]
    if not functions:
        return range(0)
    for function in functions:
        if function.last - function.first < MAX_FUNCTION_LINES:
            return range(function.first, function.last + 1)
    number, function = edit.line.new or edit.line.old or 0, functions[-1]
    return range(max(function.first, number - _REACH), min(function.last, number + _REACH) + 1)


def _whole_diff(hunks: Sequence[Hunk], after: Sequence[str]) -> Iterator[Line]:
    old = new = 1
    for hunk in (*hunks, None):
        stop = hunk.new_range.start if hunk else len(after) + 1
        for offset, text in enumerate(after[new - 1 : stop - 1]):
            yield Line(old + offset, new + offset, text)
        if hunk:
            yield from hunk.lines
            old, new = hunk.old_range.stop, hunk.new_range.stop
