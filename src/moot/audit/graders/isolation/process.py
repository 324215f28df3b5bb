"""Starts a grader's worker, in the sandbox or out of it, and talks to it."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple

import msgspec

from moot.audit.graders.isolation.worker import Job, JobResult
from moot.audit.worker import ONE_THREAD, kill_group
from moot.errors import UsageError
from moot.sandbox import SandboxError

_LONGEST_RESULT = 2**24  # A hostile program could otherwise fill our memory with one line.


class Child(NamedTuple):
    process: subprocess.Popen[bytes]
    changed_files: Callable[[], bool] = lambda: False
    """Whether its files have changed since the last call."""


Launcher = Callable[[Sequence[str]], AbstractContextManager[Child]]


class GraderDied(UsageError):
    """The worker ended in the middle of a job."""


def python_variables() -> dict[str, str]:
    # As a review's seat, the audit must leave no bytecode in the work tree.
    return {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONDONTWRITEBYTECODE": "1"}


@contextmanager
def unconfined(arguments: Sequence[str]) -> Iterator[Child]:
    process = subprocess.Popen(
        arguments,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        env=ONE_THREAD | dict(os.environ) | python_variables(),
    )
    try:
        yield Child(process)
    finally:
        with suppress(OSError):
            kill_group(process.pid)
        process.wait()


class GraderProcess:
    """One loaded grader. Its methods raise TimeoutError, GraderDied or the grader's UsageError."""

    def __init__(self, name: str, launch: Launcher, timeout: float) -> None:
        self._stack = ExitStack()
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        started: SimpleQueue[Child | Exception] = SimpleQueue()
        arguments = [sys.executable, "-P", "-m", "moot.audit.graders.isolation.worker", name]
        # A sandboxed process dies with the thread that started it, so its reader starts it.
        threading.Thread(target=self._read, args=(launch(arguments), started), daemon=True).start()
        if isinstance(child := started.get(), Exception):
            raise child
        self._child, self.changed_files = child, child.changed_files
        try:
            self.traits = self._receive(timeout).traits
        except BaseException:
            self.close()
            raise
        child.changed_files()

    def run(self, job: Job, timeout: float) -> JobResult:
        assert self._child.process.stdin
        with suppress(OSError, ValueError):  # The reader then reports that it has ended.
            self._child.process.stdin.write(pickle.dumps(job))
            self._child.process.stdin.flush()
        return self._receive(timeout)

    def close(self) -> None:
        self._stack.close()
        assert self._child.process.stdin
        with suppress(OSError):
            self._child.process.stdin.close()

    def _read(
        self, launched: AbstractContextManager[Child], started: SimpleQueue[Child | Exception]
    ) -> None:
        try:
            child = self._stack.enter_context(launched)
        except (OSError, SandboxError) as error:
            return started.put(error)
        started.put(child)
        assert child.process.stdout
        with child.process.stdout as pipe:
            while line := pipe.readline(_LONGEST_RESULT):
                self._lines.put(line)
        return self._lines.put(b"")

    def _receive(self, timeout: float) -> JobResult:
        try:
            line = self._lines.get(timeout=max(timeout, 0))
        except Empty:
            raise TimeoutError from None
        try:
            result = msgspec.json.decode(line, type=JobResult)
        except msgspec.DecodeError:
            self.close()
            code = self._child.process.returncode
            raise GraderDied(f"its process ended with exit code {code}") from None
        if result.error:
            raise UsageError(result.error)
        return result
