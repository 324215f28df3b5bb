"""Splits a change that is too big for one question: by file, then by hunk, then by line."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from moot.change.model import FileChange, Hunk
from moot.findings import Line
from moot.models.base import tokens
from moot.reviewers.model.listing import list_file, list_hunk, list_line
from moot.syntax import is_test, subject_of
from moot.text import printable

Item = TypeVar("Item")
_WIDEST_NUMBER = 7


def can_split(file: FileChange, room: int) -> bool:
    """False if one line alone is more than a part can hold."""
    longest = max(file.lines(), key=lambda line: len(line.text.encode()), default=None)
    return longest is None or _line_size(longest) + _headings_size(file) <= room


def split(files: Sequence[FileChange], room: int) -> list[list[FileChange]]:
    """Parts of at most `room` tokens that together hold every line once."""
    bundles = [
        bundle
        for group in _related(files)
        for bundle in _pack((cut for file in group for cut in _cut(file, room)), _size, room)
    ]
    parts = _pack(bundles, lambda bundle: sum(map(_size, bundle)), room)
    return [[file for bundle in part for file in bundle] for part in parts]


def _related(files: Sequence[FileChange]) -> Iterable[list[FileChange]]:
    """A module with its tests and its header, in the order of the modules' folders."""
    groups: dict[str, list[FileChange]] = {}
    for file in sorted(files, key=lambda file: (is_test(file.path), file.path)):
        groups.setdefault(subject_of(file.path), []).append(file)
    return groups.values()


def _cut(file: FileChange, room: int) -> list[FileChange]:
    if _size(file) <= room:
        return [file]
    room -= tokens(list_file(replace(file, hunks=())))
    hunks = (piece for hunk in file.hunks for piece in _cut_hunk(hunk, room))
    return [replace(file, hunks=tuple(run)) for run in _pack(hunks, _hunk_size, room)]


def _cut_hunk(hunk: Hunk, room: int) -> list[Hunk]:
    if _hunk_size(hunk) <= room:
        return [hunk]
    runs = _pack(hunk.lines, _line_size, room - _hunk_size(replace(hunk, lines=())))
    return [replace(hunk, lines=tuple(run)) for run in runs]


def _pack(items: Iterable[Item], size: Callable[[Item], int], room: int) -> list[list[Item]]:
    runs: list[list[Item]] = []
    used = 0
    for item in items:
        needed = size(item)
        if not runs or used + needed > room:
            runs.append([])
            used = 0
        runs[-1].append(item)
        used += needed
    return runs


def _size(file: FileChange) -> int:
    return tokens(list_file(file))


def _hunk_size(hunk: Hunk) -> int:
    return tokens(list_hunk(hunk))


def _line_size(line: Line) -> int:
    return tokens(printable(list_line(line, _WIDEST_NUMBER)))


def _headings_size(file: FileChange) -> int:
    longest = max(file.hunks, key=lambda hunk: len(hunk.heading))
    return _size(replace(file, hunks=(replace(longest, lines=()),)))
