"""A confined process, and the watch that holds it to its limits."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from moot.sandbox.cell import Cell
from moot.sandbox.settings import RunSettings

MIB = 2**20
_BLOCK = 4096
# Node and the JVM start about this many before they do anything.
THREADS_PER_PROCESS = 8
# Memory can grow by gigabytes a second, and a disk fills more slowly.
_POLL_SECONDS, _DISK_SECONDS = 0.05, 0.25


class Load(NamedTuple):
    """What one process holds."""

    memory: int
    threads: int = 1


class Confined:
    """A running command. Each kind of sandbox says how to count its processes, and end them."""

    def __init__(self, arguments: Sequence[str], env: Mapping[str, str], **options: Any) -> None:
        self.process: subprocess.Popen[bytes] = subprocess.Popen(
            arguments, env=env, start_new_session=True, **options
        )
        self.stopped: str | None = None
        """The limit at which it was stopped, as a clause for the user."""
        self._closed = threading.Event()

    def loads(self) -> Iterator[Load]:
        return iter(())

    def unlinked_bytes(self) -> int:
        """The size of the files that are open and have no name."""
        return 0

    def kill(self) -> None:
        self.signal_group(signal.SIGKILL)

    def signal_group(self, number: int) -> None:
        # macOS says "not permitted" for a group that has only dead members.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def stop(self, why: str) -> None:
        if not self._closed.is_set():
            self.stopped = self.stopped or why
            self.kill()

    def close(self) -> None:
        """End every process of the command, and wait until they are gone."""
        if not self._closed.is_set():
            self._closed.set()
            self.kill()
        self.process.wait()

    def watch(self, limits: RunSettings, cell: Cell, size: int) -> None:
        """Stop the command when it passes a limit. `size` is what its cell holds at the start."""
        free = _free_bytes(cell)

        def disk() -> str | None:
            most = limits.disk * MIB
            try:
                written = _size(cell, size + most) - size + self.unlinked_bytes()
            except OSError:  # It has made a folder that can't be read.
                written = free - _free_bytes(cell)
            return f"it wrote more than {limits.disk:,} MiB (`disk`)" if written > most else None

        # Apart, so that a large folder doesn't delay the count of processes.
        for task in ((lambda: self._overload(limits), _POLL_SECONDS), (disk, _DISK_SECONDS)):
            threading.Thread(target=self._repeat, args=task, daemon=True).start()

    def _repeat(self, check: Callable[[], str | None], seconds: float) -> None:
        # The kernel doesn't limit root's processes, so a flood of them mustn't starve the watch.
        if sys.platform == "linux":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), -20)
        pause = seconds
        while not self._closed.wait(pause) and self.process.poll() is None:
            began = time.thread_time()
            with suppress(FileNotFoundError):  # The cell is removed when the command ends.
                if why := check():
                    return self.stop(why)
            # So that watching a huge folder takes a tenth of a core at most.
            pause = max(seconds, 10 * (time.thread_time() - began))
        return None

    def _overload(self, limits: RunSettings) -> str | None:
        memory = threads = 0
        for count, load in enumerate(self.loads(), 1):
            memory, threads = memory + load.memory, threads + load.threads
            if max(count, threads / THREADS_PER_PROCESS) > limits.processes:
                return f"it started more than {limits.processes:,} processes (`processes`)"
            if memory > limits.memory * MIB:
                return f"it used more than {limits.memory:,} MiB of memory (`memory`)"
        return None


def _free_bytes(cell: Cell) -> int:
    disk = os.statvfs(cell.folder)
    return disk.f_bavail * disk.f_frsize


def _size(cell: Cell, enough: int) -> int:
    total, folders = 0, [str(cell.folder)]
    while folders and total <= enough:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    total += disk_bytes(entry.stat(follow_symlinks=False))
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
    return total


def disk_bytes(status: os.stat_result) -> int:
    """An empty file counts as a block, or a command could make any number of them."""
    return max(status.st_blocks * 512, _BLOCK)
