"""Runs jobs in this process, on every core or on a Ray cluster, with the same results."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any, Generic, Protocol, TypeVar

import cloudpickle

from moot.audit.worker import (
    ONE_THREAD,
    Inline,
    JobInput,
    JobOutput,
    WorkerDied,
    WorkerState,
    kill_group,
)
from moot.errors import require_extra

__all__ = ["Executor", "WorkerDied", "open_executor"]

WorkerState_co = TypeVar("WorkerState_co", covariant=True)


class Executor(Protocol[WorkerState_co]):
    workers: int

    def map(
        self,
        job: Callable[[WorkerState_co, JobInput], JobOutput],
        items: Iterable[JobInput],
        timeout: float | None = None,
    ) -> list[JobOutput]:
        """`job(state, item)` for each item, in order; raises what a job raises.

        After `timeout` seconds it raises TimeoutError. Once it has raised, close the executor.
        """


@contextmanager
def open_executor(
    setup: Callable[[], WorkerState], workers: int | None = None, ray: str | None = None
) -> Iterator[Executor[WorkerState]]:
    """Workers that each call `setup()` once, for what is costly to build, such as a simulator.

    `workers` defaults to one for each core. 0 runs jobs in this process, where nothing is pickled
    and a timeout can't stop a job.
    """
    if ray is not None:
        require_extra("ray", "ray")
        from moot.audit.cluster import open_cluster

        with open_cluster(setup, workers, ray) as cluster:
            yield cluster
    elif workers == 0:
        yield Inline(setup)
    else:
        processes = _Processes(setup, workers or _cores())
        try:
            yield processes
        finally:
            processes.close()


class _Processes(Generic[WorkerState]):
    def __init__(self, setup: Callable[[], WorkerState], workers: int) -> None:
        self.workers = workers
        self._all = [_Process(setup) for _ in range(workers)]
        self._idle: SimpleQueue[_Process] = SimpleQueue()
        for process in self._all:
            self._idle.put(process)
        self._threads = ThreadPoolExecutor(workers)

    def map(
        self,
        job: Callable[[WorkerState, JobInput], JobOutput],
        items: Iterable[JobInput],
        timeout: float | None = None,
    ) -> list[JobOutput]:
        def run(item: JobInput) -> Any:
            process = self._idle.get()
            try:
                return process.run(job, item)
            finally:
                self._idle.put(process)

        return list(self._threads.map(run, items, timeout=timeout))

    def close(self) -> None:
        for process in self._all:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._all:
            process.release()


class _Process:
    """A fresh interpreter on two pipes.

    Unlike a multiprocessing pool's, it can be killed in mid-job, doesn't rerun the caller's
    `__main__`, and keeps what the job prints out of our output.
    """

    def __init__(self, setup: Callable[[], Any]) -> None:
        self._setup = cloudpickle.dumps(setup)
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed by release()
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-c", "from moot.audit.worker import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            start_new_session=True,  # so that Ctrl-C reaches only us, and we decide what follows
            env=ONE_THREAD | dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path)),
        )

    def run(self, job: Callable[[Any, Any], Any], item: Any) -> Any:
        assert self.child.stdin and self.child.stdout
        request, self._setup = self._setup + cloudpickle.dumps((job, item)), b""
        try:
            self.child.stdin.write(request)
            self.child.stdin.flush()
            result, error = pickle.load(self.child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise WorkerDied(self._exit_message()) from None
        if error:
            raise error
        return result

    def kill(self) -> None:
        """End the worker, with whatever its jobs have started."""
        with suppress(OSError):  # it may have gone already
            kill_group(self.child.pid)

    def release(self) -> None:
        with suppress(BrokenPipeError), self._errors, self.child:
            pass

    def _exit_message(self) -> str:
        code = self.child.wait()
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 300))
        said = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"a worker process died with exit code {code}" + (said and f", after: {said}")


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
