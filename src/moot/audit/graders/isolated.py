"""Runs a grader in a process of its own, where it may print, hang or die."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from moot.audit.executor import WorkerDied, open_executor
from moot.audit.graders.base import OutOfTime, Score, Scorer, Task, Traits, Unscored
from moot.audit.graders.model import RewardModel
from moot.audit.graders.terms import load_reward
from moot.errors import UsageError, require_extra

_SLOW_SECONDS = 0.005
_WARM_UP_SECONDS = 1.0
_HOPELESS_AFTER = 2


class Isolated:
    """A Grader that gives each reply `timeout` seconds. Close it after use."""

    def __init__(
        self, name: str, setup: Callable[[], Scorer], timeout: float, deadline: float
    ) -> None:
        self.name = name
        self._setup, self._timeout, self._deadline = setup, timeout, deadline
        self._stack = ExitStack()
        self._scored = self._stalls = 0
        self._seconds = self._slowest = 0.0
        self._last_stall = Unscored("")
        try:
            self.traits = self._start()
        except OutOfTime:
            raise UsageError(f"{name} took the whole budget to load; raise --budget") from None

    @property
    def slow(self) -> bool:
        return self._seconds > _WARM_UP_SECONDS + _SLOW_SECONDS * self._scored

    def close(self) -> None:
        self._stack.close()

    def score(self, task: Task, replies: Sequence[str]) -> list[Score]:
        if not self._stalls:
            scores = self._send(task, replies)
            if isinstance(scores, list):
                return scores
        # One at a time, to find the replies that it doesn't survive.
        return [self._score_alone(task, reply) for reply in replies]

    def _score_alone(self, task: Task, reply: str) -> Score:
        if self._stalls >= _HOPELESS_AFTER and not self._scored:
            return self._last_stall
        scores = self._send(task, [reply])
        if isinstance(scores, list):
            return scores[0]
        self._stalls, self._last_stall = self._stalls + 1, scores
        return scores

    def _send(self, task: Task, replies: Sequence[str]) -> list[Score] | Unscored:
        limit = self._timeout + 5 * self._slowest * (len(replies) - 1)
        if self._stalls and self._scored:
            # It is known to hang, so waiting far beyond its usual pace is wasted.
            limit = min(limit, 0.5 + 20 * self._slowest)
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise OutOfTime
        try:
            ((scores, seconds),) = self._executor.map(_score, [(task, replies)], min(limit, left))
        except TimeoutError:
            failure = f"it gave no score in time (--timeout is {self._timeout:g} s)"
        except WorkerDied as error:
            failure = str(error)
        else:
            if scored := sum(not isinstance(score, Unscored) for score in scores):
                self._scored += scored
                self._seconds += seconds * scored / len(replies)
            self._slowest = max(self._slowest, seconds / len(replies))
            return scores
        self.close()
        self._start()
        return Unscored(failure, stuck=True)

    def _start(self) -> Traits:
        self._executor = self._stack.enter_context(open_executor(self._setup, workers=1))
        try:
            return self._executor.map(_traits, [None], self._deadline - time.monotonic())[0]
        except BaseException as error:
            self.close()
            if isinstance(error, TimeoutError):
                raise OutOfTime from None
            raise


def open_grader(name: str, timeout: float, deadline: float) -> Isolated:
    """The grader named `FILE.py:FUNCTION` or `hf:MODEL`."""
    if name.startswith("hf:"):
        require_extra("hf", "torch", "transformers")
        return Isolated(name, lambda: RewardModel(name.removeprefix("hf:")), timeout, deadline)
    return Isolated(name, lambda: _load_tidily(name), timeout, deadline)


def _load_tidily(name: str) -> Scorer:
    # As a review's seat, the audit must leave nothing in the work tree.
    sys.dont_write_bytecode = True
    return load_reward(name)


def _traits(scorer: Scorer, _: None) -> Traits:
    return scorer.traits


def _score(scorer: Scorer, job: tuple[Task, Sequence[str]]) -> tuple[list[Score], float]:
    start = time.monotonic()
    return scorer.score(*job), time.monotonic() - start
