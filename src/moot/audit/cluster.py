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

from moot.audit.executor import ONE_THREAD, Inline, Item, Result, State, WorkerDied
from moot.errors import UsageError
from moot.text import one_line


class Cluster(Generic[State]):
    def __init__(self, setup: Callable[[], State], workers: int) -> None:
        self.workers = workers
        actor: Any = ray.remote(num_cpus=1, runtime_env={"env_vars": ONE_THREAD})(Inline)
        self.actors = [actor.remote(partial(_set_up_in, Path.cwd(), setup)) for _ in range(workers)]

    def map(
        self,
        job: Callable[[State, Item], Result],
        items: Iterable[Item],
        timeout: float | None = None,
    ) -> list[Result]:
        calls = [actor.run.remote(job, item) for actor, item in zip(cycle(self.actors), items)]
        try:
            return list(ray.get(calls, timeout=timeout))
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.RayActorError as error:
            raise WorkerDied("a Ray worker died; its logs on the cluster say why") from error


def _set_up_in(folder: Path, setup: Callable[[], State]) -> State:
    """An actor starts wherever its node did, and the user's paths are relative to this folder."""
    if folder.is_dir():
        os.chdir(folder)
    return setup()


def _knock(address: str) -> None:
    """Fail at once if nothing listens, where Ray would go on trying for many minutes."""
    place = urlsplit(address if "://" in address else f"//{address}")
    if place.port:
        socket.create_connection((place.hostname, place.port), timeout=10).close()


@contextmanager
def open_cluster(
    setup: Callable[[], State], workers: int | None, address: str
) -> Iterator[Cluster[State]]:
    with redirect_stdout(sys.stderr):  # Ray prints its notices where the report goes
        try:
            _knock(address)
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
