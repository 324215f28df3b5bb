"""The executor for a Ray cluster: an actor for each CPU."""

import logging
import os
import socket
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any, Generic
from urllib.parse import urlsplit

import ray

from moot.audit.worker import ONE_THREAD, Inline, JobInput, JobOutput, WorkerDied, WorkerState
from moot.errors import UsageError
from moot.text import one_line


class Cluster(Generic[WorkerState]):
    def __init__(self, setup: Callable[[], WorkerState], workers: int) -> None:
        self.workers = workers
        actor: Any = ray.remote(num_cpus=1, runtime_env={"env_vars": ONE_THREAD})(Inline)
        self.actors = [actor.remote(partial(_set_up_in, Path.cwd(), setup)) for _ in range(workers)]

    def map(
        self,
        job: Callable[[WorkerState, JobInput], JobOutput],
        items: Iterable[JobInput],
        timeout: float | None = None,
    ) -> list[JobOutput]:
        calls = [actor.run.remote(job, item) for actor, item in zip(cycle(self.actors), items)]
        try:
            return list(ray.get(calls, timeout=timeout))
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.RayActorError as error:
            raise WorkerDied("a Ray worker died; its logs on the cluster say why") from error


def _set_up_in(folder: Path, setup: Callable[[], WorkerState]) -> WorkerState:
    """An actor starts wherever its node did, and the user's paths are relative to this folder."""
    if folder.is_dir():
        os.chdir(folder)
    return setup()


def _check_listening(address: str) -> None:
    """Fail at once if nothing listens, where Ray would go on trying for many minutes."""
    place = urlsplit(address if "://" in address else f"//{address}")
    if place.port:
        socket.create_connection((place.hostname, place.port), timeout=10).close()


@contextmanager
def open_cluster(
    setup: Callable[[], WorkerState], workers: int | None, address: str
) -> Iterator[Cluster[WorkerState]]:
    with redirect_stdout(sys.stderr):  # Ray prints its notices where the report goes
        try:
            _check_listening(address)
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"can't reach Ray at {address}: {one_line(str(error))}") from error
        try:
            # Asking for more than is free would wait for ever on a shared cluster.
            free = int(ray.available_resources().get("CPU", 0))
            if not free:
                raise UsageError(f"Ray at {address} has no free CPU; wait, or add a node")
            yield Cluster(setup, min(workers or free, free))
        finally:
            ray.shutdown()
