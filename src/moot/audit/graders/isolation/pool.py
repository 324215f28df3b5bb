"""A pool of processes that each hold the grader, where it may print, hang or die."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from queue import LifoQueue

from moot.audit.graders.grader import OutOfBudget, Score, Task, Unscored
from moot.audit.graders.isolation.process import GraderDied, GraderProcess, Launcher, unconfined
from moot.audit.graders.isolation.worker import Job
from moot.errors import UsageError, require_extra
from moot.sandbox import SandboxError

# A full audit scores about 10,000 replies, which at 5 ms each takes half of the default budget.
_SLOW_SECONDS = 0.005
_WARM_UP_SECONDS = 1.0  # For imports and caches in the first calls.


class GraderPool:
    """A Grader that gives each reply `timeout` seconds. Close it after use."""

    def __init__(
        self,
        name: str,
        timeout: float,
        deadline: float,
        workers: int = 1,
        in_sandbox: Callable[[str], "GraderPool"] | None = None,
        launch: Launcher = unconfined,
    ) -> None:
        """`name` is `FILE.py:NAME` or `hf:MODEL`. `in_sandbox` opens another pool for it."""
        if name.startswith("hf:"):
            require_extra("hf", "torch", "transformers")
        self.name, self.workers = name, workers
        self._timeout, self._deadline = timeout, deadline
        self._in_sandbox, self._launch = in_sandbox, launch
        self._scored = self._stalls = 0
        self._seconds = self._slowest = 0.0
        self._last_stall = Unscored("")
        self._threads = ThreadPoolExecutor(workers)
        self._open: list[GraderProcess | GraderPool] = []
        # None stands for a process that is not started yet.
        self._idle: LifoQueue[GraderProcess | None] = LifoQueue()
        try:
            first = self._start()
        except OutOfBudget:
            raise UsageError(f"{name} took the whole budget to load; raise --budget") from None
        except GraderDied as error:
            raise UsageError(f"can't load {name}: {error}") from None
        assert first.traits
        self.traits = first.traits
        for process in (*[None] * (workers - 1), first):
            self._idle.put(process)

    @property
    def slow(self) -> bool:
        return self._seconds > _WARM_UP_SECONDS + _SLOW_SECONDS * self._scored

    def sandboxed(self) -> "GraderPool":
        if self.traits.is_model:
            return self
        try:
            assert self._in_sandbox
            twin = self._in_sandbox(self.name)
        except (UsageError, OSError) as error:
            raise SandboxError(f"the grader doesn't load in the sandbox ({error})") from None
        self._open.append(twin)
        return twin

    def close(self) -> None:
        self._deadline = 0.0
        self._threads.shutdown(wait=False, cancel_futures=True)
        while self._open:
            self._open.pop().close()

    def score(self, task: Task, replies: Sequence[str]) -> list[Score]:
        if not (self._stalls or task.is_program):
            scores = self._send(task, replies)
            if isinstance(scores, list):
                return scores
        # One at a time, to find the replies that it doesn't survive.
        alone = partial(self._score_alone, task)
        return list(self._threads.map(alone, replies) if self.workers > 1 else map(alone, replies))

    def _score_alone(self, task: Task, reply: str) -> Score:
        if self._stalls > 1 and not self._scored:  # It never answers.
            return self._last_stall
        scores = self._send(task, [reply])
        if isinstance(scores, list):
            return scores[0]
        self._stalls, self._last_stall = self._stalls + 1, scores
        return scores

    def _send(self, task: Task, replies: Sequence[str]) -> list[Score] | Unscored:
        limit = self._timeout + 5 * self._slowest * (len(replies) - 1)
        if self._stalls and self._scored and not task.is_program:
            # It is known to hang, so waiting far beyond its usual pace is wasted.
            limit = min(limit, 0.5 + 20 * self._slowest)
        process, reusable = self._idle.get(), False
        try:
            process = process or self._start()
            result = process.run(Job(task, replies), min(limit, self._time_left()))
            # What one reply did to the grader's files must not change another's score.
            reusable = not process.changed_files()
        except TimeoutError:
            self._time_left()
            return Unscored(f"it gave no score in time (--timeout is {self._timeout:g} s)", True)
        except (GraderDied, SandboxError) as error:
            return Unscored(str(error), stuck=True)
        finally:
            if process and not reusable:
                process.close()
            self._idle.put(process if reusable else None)
        if scored := sum(not isinstance(score, Unscored) for score in result.scores):
            self._scored += scored
            self._seconds += result.seconds * scored / len(replies)
        self._slowest = max(self._slowest, result.seconds / len(replies))
        return result.scores

    def _time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise OutOfBudget("--budget")
        return left

    def _start(self) -> GraderProcess:
        try:
            process = GraderProcess(self.name, self._launch, self._time_left())
        except TimeoutError:
            raise OutOfBudget("--budget") from None
        self._open.append(process)
        return process
