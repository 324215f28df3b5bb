"""A change under review, whether it came from git or from a patch."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import TYPE_CHECKING

from msgspec import Struct

from moot.findings import Line

if TYPE_CHECKING:
    from moot.change.tree import Tree

SUBMODULE_MODE = "160000"


class FileStatus(StrEnum):
    ADDED = "added"
    MODIFIED = "modified"
    DELETED = "deleted"
    RENAMED = "renamed"
    COPIED = "copied"


class Hunk(Struct, frozen=True):
    lines: tuple[Line, ...]
    old_start: int
    new_start: int
    """As in the `@@` header: with no lines on a side, the line before the gap."""
    heading: str = ""
    """What git printed after the `@@` header, usually the enclosing function."""

    @classmethod
    def at(cls, old: int, new: int, lines: Iterable[Line], heading: str = "") -> "Hunk":
        """The hunk whose lines begin at these numbers, or would if that side had any."""
        body = tuple(lines)
        no_old, no_new = all(x.old is None for x in body), all(x.new is None for x in body)
        return cls(body, old - no_old, new - no_new, heading)

    @property
    def old_range(self) -> range:
        return _span(self.old_start, sum(line.old is not None for line in self.lines))

    @property
    def new_range(self) -> range:
        """The line numbers on that side; if there are none, it starts at the line after the gap."""
        return _span(self.new_start, sum(line.new is not None for line in self.lines))

    def reversed(self) -> "Hunk":
        lines = tuple(Line(line.new, line.old, line.text) for line in self.lines)
        return Hunk(lines, self.new_start, self.old_start)


def hunks_of(lines: Iterable[Line]) -> tuple[Hunk, ...]:
    """Some of a diff's lines, as a hunk for each run whose numbers leave no gap."""
    runs: list[tuple[int, int, list[Line]]] = []
    old = new = 1
    for line in lines:
        if not runs or (line.old or old, line.new or new) != (old, new):
            runs.append((line.old or old, line.new or new, []))
        runs[-1][2].append(line)
        old, new = (line.old + 1 if line.old else old), (line.new + 1 if line.new else new)
    return tuple(Hunk.at(*run) for run in runs)


def _span(start: int, count: int) -> range:
    return range(start, start + count) if count else range(start + 1, start + 1)


class FileChange(Struct, frozen=True, kw_only=True):
    path: str
    """The new name, or the old one for a deletion; with forward slashes, from the root."""
    status: FileStatus = FileStatus.MODIFIED
    old_path: str | None = None
    """Set for a rename or a copy."""
    hunks: tuple[Hunk, ...] = ()
    before: str | None = None
    after: str | None = None
    """Each side's whole text: "" where the file doesn't exist, None where it isn't known."""
    unverified: bool = False
    """Whether only a patch says that `before` was ever the file's text."""
    old_mode: str | None = None
    new_mode: str | None = None
    binary: bool = False
    decoded: bool = False
    """Whether git called the file binary, so that its bytes may differ where its text doesn't."""
    skipped: str | None = None
    """Why no model is to read this file."""
    unreviewed: bool = False
    """Whether the skip leaves code unread, which makes a review incomplete."""
    generated: bool = False
    """Whether a program wrote the file. It is read all the same, unless it is `skipped`."""
    original: "FileChange | None" = None
    """The file as it is stored, if this one shows only part: a notebook's cells, a lock file's
    packages. Both have the same line numbers."""

    @property
    def source(self) -> str:
        """The name on the old side."""
        return self.old_path or self.path

    def lines(self) -> Iterator[Line]:
        return (line for hunk in self.hunks for line in hunk.lines)

    def added(self) -> list[Line]:
        return [line for line in self.lines() if line.old is None]

    def removed(self) -> list[Line]:
        return [line for line in self.lines() if line.new is None]

    def added_ranges(self) -> list[tuple[int, int]]:
        """Inclusive runs of new line numbers."""
        ranges: list[tuple[int, int]] = []
        for number in (line.new for line in self.added() if line.new is not None):
            start = ranges.pop()[0] if ranges and ranges[-1][1] == number - 1 else number
            ranges.append((start, number))
        return ranges


class Change(Struct, frozen=True, kw_only=True):
    files: tuple[FileChange, ...]
    description: str = ""
    """What was chosen, for people: "uncommitted work". Never shown to a model."""
    base: "Tree | None" = None
    head: "Tree | None" = None
    """The repository on each side, where there is one and the side is known."""
    main: "Tree | None" = None
    """The main branch's side, from which the rules come. None means `base`."""
    branch: str | None = None
    """The ref whose work this is, such as refs/heads/topic. None for a patch or one commit."""
    commits: tuple[str, ...] = ()
    """The ids of the commits that the change brings in, newest first."""
    whole: bool = False
    """Whether this is all of `branch`'s work against the main branch, and no narrower view."""
    is_patch: bool = False

    def rules_texts(self, paths: Iterable[str]) -> dict[str, str]:
        """Files as the main branch has them, which no commit of this branch can have written."""
        if self.main is None:
            return self.base_texts(paths)
        return {path: text.removeprefix("\ufeff") for path, text in self.main.read(paths).items()}

    def base_texts(self, paths: Iterable[str]) -> dict[str, str]:
        """Files as they were before the change, but for those that aren't known for sure."""
        wanted = set(paths)
        if self.base is None:
            return {}
        # The base of a patch that is already committed holds the patch's own edits.
        touched: dict[str, str | None] = dict.fromkeys(file.path for file in self.files)
        for file in self.files:
            if file.status not in (FileStatus.ADDED, FileStatus.COPIED):
                touched[file.source] = None if file.unverified else file.before
        texts = {**self.base.read(wanted - touched.keys()), **touched}
        known = ((path, texts.get(path)) for path in wanted)
        return {path: text.removeprefix("\ufeff") for path, text in known if text is not None}
