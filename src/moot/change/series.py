"""Folds a series of commits into one section per file, numbered as the last commit leaves it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from moot.change.model import FileStatus, Hunk
from moot.change.patch import FilePatch
from moot.errors import UsageError
from moot.findings import Line
from moot.text import one_line


def fold(sections: Iterable[FilePatch]) -> list[FilePatch]:
    histories: list[list[FilePatch]] = []
    current: dict[str, list[FilePatch]] = {}
    for section in sections:
        file = section.file
        history = current.pop(file.source if file.status is FileStatus.RENAMED else file.path, [])
        if not history:
            histories.append(history)
        history.append(section)
        if file.status is not FileStatus.DELETED:
            current[file.path] = history
    by_path: dict[str, list[FilePatch]] = defaultdict(list)
    for section in filter(None, map(_fold, histories)):
        by_path[section.file.path].append(section)
    # Two files share a name if one was deleted and the other took its place.
    return [*filter(None, map(_fold, by_path.values()))]


def _fold(history: Sequence[FilePatch]) -> FilePatch | None:
    """By halves, so that a long series doesn't walk its first lines once for every commit."""
    if len(history) == 1:
        return history[0]
    first, then = _fold(history[: len(history) // 2]), _fold(history[len(history) // 2 :])
    return _join(first, then) if first and then else first or then


def _join(first: FilePatch, then: FilePatch) -> FilePatch | None:
    """Both as one, or None for a file that came and went."""
    a, b = first.file, then.file
    same_content = first.new_id.startswith(then.old_id) or then.old_id.startswith(first.new_id)
    gone = a.status is FileStatus.DELETED
    if gone != (b.status is FileStatus.ADDED) or b.status is FileStatus.COPIED or not same_content:
        raise _out_of_order(b.path)
    status, path, old_path = a.status, b.path, None
    if a.status in (FileStatus.ADDED, FileStatus.COPIED):
        if b.status is FileStatus.DELETED:
            return None
        old_path = a.old_path
    elif b.status is FileStatus.DELETED:
        status, path = b.status, a.source
    elif a.source == path:
        status = FileStatus.MODIFIED
    else:
        status, old_path = FileStatus.RENAMED, a.source
    binary = a.binary or b.binary
    file = replace(
        b,
        path=path,
        status=status,
        old_path=old_path,
        hunks=() if binary else _compose(a.hunks, b.hunks, path),
        old_mode=None if status is FileStatus.ADDED else a.old_mode or b.old_mode,
        new_mode=None if status is FileStatus.DELETED else b.new_mode or a.new_mode,
        binary=binary,
    )
    return FilePatch(
        file,
        first.old_id or then.old_id,
        then.new_id or first.new_id,
        first.old_unended or (then.old_unended and not first.new_unended),
        then.new_unended or (first.new_unended and not then.old_unended),
    )


def _compose(first: Sequence[Hunk], then: Sequence[Hunk], path: str) -> tuple[Hunk, ...]:
    """Walk the lines that either diff shows of the version between them."""
    left, removed = _by_middle_line(map(Hunk.reversed, first))
    taken, added = _by_middle_line(then)
    runs: list[tuple[int, int, list[Line]]] = []
    old = new = middle = 1
    for number in sorted({*left, *removed, *taken, *added}):
        if number > middle or not runs:
            old, new = old + number - middle, new + number - middle
            runs.append((old, new, []))
        rows = [(True, False, text) for text in removed[number]]
        rows += [(False, True, text) for text in added[number]]
        a, b = left.get(number), taken.get(number)
        if a and b and a.text != b.text:
            raise _out_of_order(path)
        if shown := a or b:
            rows.append((not a or a.new is not None, not b or b.new is not None, shown.text))
        middle = number + (shown is not None)
        for in_old, in_new, text in rows:
            if in_old or in_new:
                runs[-1][2].append(Line(old if in_old else None, new if in_new else None, text))
                old, new = old + in_old, new + in_new
    return tuple(
        Hunk.at(old, new, lines) for old, new, lines in runs if any(x.mark != " " for x in lines)
    )


def _by_middle_line(hunks: Iterable[Hunk]) -> tuple[dict[int, Line], defaultdict[int, list[str]]]:
    """The old side's lines by number, and the text that is put in before each."""
    lines, inserted = {}, defaultdict(list)
    for hunk in hunks:
        number = hunk.old_range.start
        for line in hunk.lines:
            if line.old is None:
                inserted[number].append(line.text)
            else:
                lines[number] = line
                number += 1
    return lines, inserted


def _out_of_order(path: str) -> UsageError:
    return UsageError(
        f"the patch changes {one_line(path)} more than once, in steps that don't join up; "
        "make one diff with `git diff A B`, or give `git log` --reverse"
    )
