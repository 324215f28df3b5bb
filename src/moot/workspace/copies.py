"""Copies of a side on disk. One is used again, once all that a command changed is put back."""

# Paths are strings here, since a Path for each file of a large repository is slow to make.
# ruff: noqa: PTH101, PTH102, PTH123, PTH208, PTH211

import asyncio
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from moot.change.git import native
from moot.sandbox.cell import Cell, remove
from moot.sandbox.process import disk_bytes
from moot.workspace.snapshots import EXECUTABLE, LINK, Blobs, Entry, Snapshot

_FOLDER_MODE = stat.S_IFDIR | 0o755
# Reports are read into memory, and the command chooses their size.
_MAX_REPORT_BYTES = 128 * 2**20


class Copies:
    """Those that a queue of runs takes turns with."""

    def __init__(self, parent: Path, blobs: Blobs, at_once: int) -> None:
        self._parent, self._blobs = parent, blobs
        self.turn = asyncio.Semaphore(at_once)
        self.idle: list[Copy] = []

    def take(self, files: Snapshot) -> "Copy":
        """A copy that holds exactly these files."""
        with suppress(IndexError):
            copy = self.idle.pop(0)
            with suppress(OSError):  # The last command may have left what can't be put back.
                return copy.fill(files)
            remove(copy.cell.folder)
        return Copy(self._parent, self._blobs).fill(files)


class Copy:
    def __init__(self, parent: Path, blobs: Blobs) -> None:
        self.cell = Cell(Path(mkdtemp(dir=parent)))
        self.folders: set[str] = set()
        self.size = 0
        """The bytes that it takes on disk."""
        self._blobs = blobs
        self._held: dict[str, tuple[Entry, tuple[int, int]]] = {}
        # One time for all files, so that make rebuilds the same things on both sides.
        self._time = time.time_ns() - 60 * 10**9

    def fill(self, files: Snapshot) -> "Copy":
        # A new name takes the folder away from any process that Seatbelt has let live.
        self.cell = Cell(self.cell.folder.rename(mkdtemp(dir=self.cell.folder.parent)))
        self.cell.prepare()
        self.cell.copy.chmod(0o755)
        self.folders, self.size, top = folders_of(files), 0, f"{self.cell.copy}/"
        for path in sorted(self._sweep(files)):
            status = self._write(top + native(path), None if path in self.folders else files[path])
            if path not in self.folders:
                self._held[path] = (files[path], _stamp(status))
            self.size += disk_bytes(status)
        return self

    def reports(self) -> Iterator[bytes]:
        """The XML files that the command wrote in its copy, or at the top of its /tmp."""
        found = list(self.cell.tmp.glob("*.xml")) if not self.cell.tmp.is_symlink() else []
        for folder, _, names in os.walk(self.cell.copy):
            found += [Path(folder, name) for name in names if name.endswith(".xml")]
        untouched = {stamp for _, stamp in self._held.values()} if found else set()
        room = _MAX_REPORT_BYTES
        for file in sorted(found):
            with suppress(OSError):
                status = file.lstat()
                fresh = stat.S_ISREG(status.st_mode) and _stamp(status) not in untouched
                if fresh and (room := room - status.st_size) >= 0:
                    yield file.read_bytes()

    def _sweep(self, files: Snapshot) -> set[str]:
        """Delete what is unwanted or was touched, and name what is then missing."""
        missing, waiting, top = {*files, *self.folders}, [""], f"{self.cell.copy}/"
        while waiting:
            prefix = waiting.pop()
            # Looking up a name in an open folder takes half the time that a whole path does.
            folder = os.open(top + native(prefix), os.O_RDONLY)
            try:
                for name in os.listdir(folder):
                    path, status = prefix + name, os.lstat(name, dir_fd=folder)
                    if path in self.folders:
                        intact = status.st_mode == _FOLDER_MODE
                        waiting += [f"{path}/"] if intact else []
                    else:
                        intact = self._held.get(path) == (files.get(path), _stamp(status))
                    if intact:
                        self.size += disk_bytes(status)
                        missing.discard(path)
                    elif stat.S_ISDIR(status.st_mode):
                        remove(Path(top + native(prefix), name))
                    else:
                        os.unlink(name, dir_fd=folder)
            finally:
                os.close(folder)
        return missing

    def _write(self, file: str, entry: Entry | None) -> os.stat_result:
        """A folder, if there is no entry."""
        if entry is None:
            os.mkdir(file)
            os.chmod(file, 0o755)
        elif entry.mode == LINK:
            target = self._blobs[entry.id].partition(b"\0")[0][:1000] or b"."
            os.symlink(target, file)
        else:
            with open(file, "xb") as stream:
                stream.write(self._blobs[entry.id])
                stream.flush()
                os.fchmod(stream.fileno(), 0o755 if entry.mode == EXECUTABLE else 0o644)
                os.utime(stream.fileno(), ns=(self._time, self._time))
        return os.lstat(file)


def _stamp(status: os.stat_result) -> tuple[int, int]:
    """No command can change a file and keep its ctime."""
    return status.st_ctime_ns, status.st_mtime_ns


def folders_of(paths: Iterable[str]) -> set[str]:
    found: set[str] = set()
    level = set(paths)
    while level := {path.rpartition("/")[0] for path in level} - found - {""}:
        found |= level
    return found
