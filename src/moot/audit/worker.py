"""What runs inside a worker, whether that is a local process or a Ray actor."""

import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

import cloudpickle

from moot.errors import UsageError

WorkerState = TypeVar("WorkerState")
JobInput = TypeVar("JobInput")
JobOutput = TypeVar("JobOutput")

# Workers already fill the cores, so a numerical library's own threads would only compete.
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


class WorkerDied(UsageError):
    """A job took its process down with it."""


class Inline(Generic[WorkerState]):
    """Runs jobs where it is. Each worker of the other executors holds one."""

    workers = 1

    def __init__(self, setup: Callable[[], WorkerState]) -> None:
        self._setup = setup
        self._built: list[WorkerState] = []

    def run(self, job: Callable[[WorkerState, JobInput], JobOutput], item: JobInput) -> JobOutput:
        self._built = self._built or [self._setup()]
        return job(self._built[0], item)

    def map(
        self,
        job: Callable[[WorkerState, JobInput], JobOutput],
        items: Iterable[JobInput],
        timeout: float | None = None,
    ) -> list[JobOutput]:
        return [self.run(job, item) for item in items]


def kill_group(leader: int) -> None:
    if hasattr(os, "killpg"):
        os.killpg(leader, signal.SIGKILL)
    else:
        os.kill(leader, signal.SIGTERM)


def serve() -> None:
    """Run the jobs that a local executor sends down standard input."""
    exit_with_parent()
    # The pipes move off the standard streams, which a job may print to or read.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    worker = Inline(pickle.load(requests))
    while requests.peek():
        try:
            reply = cloudpickle.dumps((worker.run(*pickle.load(requests)), None))
        except Exception as error:  # noqa: BLE001 - the parent raises it
            error.add_note(traceback.format_exc())
            reply = cloudpickle.dumps((None, error))
        replies.write(reply)
        replies.flush()


def exit_with_parent() -> None:
    """A job that hangs must not outlive a parent that was killed."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(1)
        kill_group(os.getpid())

    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()
