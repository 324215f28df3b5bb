"""A copy of one side on disk. It is used again, once all that a command changed is put back."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from moot.change.git import native
from moot.sandbox.cell import Cell, remove
from moot.sandbox.process import disk_bytes
from moot.workspace.snapshots import EXECUTABLE, LINK, Blobs, Entry, Snapshot

_FOLDER_MODE = stat.S_IFDIR | 0o755
_MAX_REPORT_BYTES = 128 * 2**20


class Copy:
    def __init__(self, parent: Path, blobs: Blobs, closed: Callable[[], bool]) -> None:
        self.cell = Cell(Path(mkdtemp(dir=parent)))
        self.size = 0
        """The bytes that it takes on disk."""
        self._blobs = blobs
        self._closed = closed
        self._held: dict[str, tuple[Entry, tuple[int, ...]]] = {}
        # One time for all files, so that make rebuilds the same things on both sides.
        self._time = time.time_ns() - 60 * 10**9

    def fill(self, files: Snapshot, folders: set[str]) -> None:
        """Make the copy hold exactly these files, which are in these folders."""
        # A new name takes the folder away from any process that Seatbelt has let live.
        self.cell = Cell(self.cell.folder.rename(mkdtemp(dir=self.cell.folder.parent)))
        self.cell.prepare()
        self.cell.copy.chmod(0o755)
        self.size = 0
        missing = self._sweep(files, folders)
        for path in sorted(missing):
            file = self.cell.copy / native(path)
            if self._closed():
                return
            if path in folders:
                file.mkdir()
                file.chmod(0o755)
            else:
                self._held[path] = (files[path], _stamp(self._write(file, files[path])))
            self.size += disk_bytes(file.lstat())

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

    def _sweep(self, files: Snapshot, folders: set[str]) -> set[str]:
        """Delete what is unwanted or was touched, and name what is then missing."""
        missing, waiting, top = {*files, *folders}, [""], f"{self.cell.copy}/"
        while waiting:
            prefix = waiting.pop()
            # Looking up a name in an open folder takes half the time that a whole path does.
            folder = os.open(top + native(prefix), os.O_RDONLY)
            try:
                for name in os.listdir(folder):  # noqa: PTH208
                    path, status = prefix + name, os.lstat(name, dir_fd=folder)
                    if path in folders and status.st_mode == _FOLDER_MODE:
                        waiting.append(f"{path}/")
                    elif path in folders or self._held.get(path) != (
                        files.get(path),
                        _stamp(status),
                    ):
                        _delete(Path(top + native(prefix), name), status)
                        continue
                    self.size += disk_bytes(status)
                    missing.discard(path)
            finally:
                os.close(folder)
        return missing

    def _write(self, file: Path, entry: Entry) -> os.stat_result:
        content = self._blobs[entry.id]
        if entry.mode == LINK:
            file.symlink_to(os.fsdecode(content.partition(b"\0")[0][:1000] or b"."))
            return file.lstat()
        with file.open("xb") as stream:
            stream.write(content)
            stream.flush()
            os.fchmod(stream.fileno(), 0o755 if entry.mode == EXECUTABLE else 0o644)
            os.utime(stream.fileno(), ns=(self._time, self._time))
            return os.fstat(stream.fileno())


def _delete(path: Path, status: os.stat_result) -> None:
    if stat.S_ISDIR(status.st_mode):
        remove(path)
    else:
        path.unlink()


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    """No command can change a file and keep its ctime."""
    return status.st_ctime_ns, status.st_mtime_ns


def folders_of(paths: Iterable[str]) -> set[str]:
    found: set[str] = set()
    level = set(paths)
    while level := {path.rpartition("/")[0] for path in level} - found - {""}:
        found |= level
    return found
