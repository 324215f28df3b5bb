"""Puts a change's new side on disk, for a program to run on."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from moot.change.model import Change, FileChange, FileStatus
from moot.change.tree import Tree


def checkout(change: Change) -> AbstractContextManager[Path] | None:
    """A folder that holds the new side, or None for a patch that doesn't fit the repository."""
    if change.head:
        return change.head.on_disk()
    files = [file.original or file for file in change.files]
    if change.base and all(map(_can_write, files)):
        return _patched(change.base, files)
    return None


def _can_write(file: FileChange) -> bool:
    # Settings in a .git folder would make a program's own call to git run the patch's commands.
    return (file.after is not None or file.binary) and ".git" not in file.path.lower().split("/")


@contextmanager
def _patched(base: Tree, files: Sequence[FileChange]) -> Iterator[Path]:
    """A copy of the base side, which holds no links to follow, with the patch's files over it."""
    with base.on_disk() as folder:
        for file in files:
            if file.status in (FileStatus.DELETED, FileStatus.RENAMED):
                (folder / file.source).unlink(missing_ok=True)
        for file in files:
            if file.status is not FileStatus.DELETED and file.after is not None:
                (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
                (folder / file.path).write_bytes(file.after.encode())
        yield folder
