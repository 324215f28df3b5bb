"""One side of a change, read on demand."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol


class Tree(Protocol):
    """The files of a commit, the index or the work tree. Their text is not masked."""

    def paths(self) -> Sequence[str]:
        """Every regular file here, so no link and no submodule."""

    def contents(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """The bytes of each path that is a regular file, cut a byte past the file limit."""

    def read(self, paths: Iterable[str]) -> Mapping[str, str]:
        """The text of each of these paths that is a regular text file here."""

    def search(self, words: Iterable[str]) -> Sequence[str]:
        """The tracked text files that hold any of these whole words."""

    def on_disk(self) -> AbstractContextManager[Path]:
        """A folder that holds this side's files, for a program to run in."""
