"""Reads git's objects through one process, however many are asked for and whenever."""

import os
import subprocess
import threading
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import NamedTuple

from moot.errors import UsageError

_CHUNK_BYTES = 2**20

Start = Callable[[], AbstractContextManager["subprocess.Popen[bytes]"]]


class GitObject(NamedTuple):
    id: str
    content: bytes


class ObjectReader:
    """`start` runs `git cat-file --batch`, which ends when this reader is dropped."""

    def __init__(self, start: Start) -> None:
        self._start = start
        self._lock = threading.Lock()
        self._running = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None
        weakref.finalize(self, _stop, self._running)

    def read(self, name: str, limit: int) -> GitObject | None:
        """The object, with its content cut to `limit` bytes. `name` is one line."""
        with self._lock:
            process, self._process = self._process, None
            if process is None:
                # After an interruption, the last one may be halfway through an answer.
                _stop(self._running)
                process = self._running.enter_context(self._start())
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError):
                os.write(process.stdin.fileno(), os.fsencode(name) + b"\n")
            header = process.stdout.readline().split()
            if not header:
                self._running.close()  # raises what git said
                return None
            found = None
            if header[-1].isdigit():
                size = int(header[-1])
                found = GitObject(header[0].decode(), process.stdout.read(min(size, limit)))
                for left in range(size + 1 - len(found.content), 0, -_CHUNK_BYTES):
                    process.stdout.read(min(left, _CHUNK_BYTES))
            self._process = process
            return found


def _stop(running: ExitStack) -> None:
    with suppress(UsageError):
        running.close()
