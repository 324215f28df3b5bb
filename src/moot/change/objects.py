"""Reads git's objects through one process, however many are asked for and whenever."""

import os
import subprocess
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import IO, NamedTuple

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

    def read(self, names: Sequence[str], limit: int) -> list[GitObject | None]:
        """The objects, each cut to `limit` bytes. The names are lines that fit in a pipe."""
        with self._lock:
            process, self._process = self._process, None
            if process is None:
                # After an interruption, the last one may be halfway through an answer.
                _stop(self._running)
                process = self._running.enter_context(self._start())
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError):
                os.write(process.stdin.fileno(), b"".join(os.fsencode(it) + b"\n" for it in names))
            found: list[GitObject | None] = []
            for _ in names:
                if not (header := process.stdout.readline().split()):
                    self._running.close()  # raises what git said
                    return found + [None] * (len(names) - len(found))
                found.append(_object(header, process.stdout, limit))
            self._process = process
            return found


def _object(header: list[bytes], output: IO[bytes], limit: int) -> GitObject | None:
    if not header[-1].isdigit():
        return None
    size = int(header[-1])
    content = output.read(min(size, limit))
    for left in range(size + 1 - len(content), 0, -_CHUNK_BYTES):
        output.read(min(left, _CHUNK_BYTES))
    return GitObject(header[0].decode(), content)


def _stop(running: ExitStack) -> None:
    with suppress(UsageError):
        running.close()
