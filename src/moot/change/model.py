"""A change under review, whether it came from git or from a patch."""

from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING

from msgspec import Struct

from moot.findings import Line

if TYPE_CHECKING:
    from moot.change.tree import Tree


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
    old_mode: str | None = None
    new_mode: str | None = None
    binary: bool = False
    skipped: str | None = None
    """Why no model is to read this file."""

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
