"""Spends the budget: plays episodes on the executor until steps or seconds run out."""

import math
import time
from collections.abc import Callable, Sequence

from msgspec import Struct

from moot.audit.envs.simulator import EpisodeBatch, Policy, Simulator, Summariser, Trajectory
from moot.audit.executor import Executor
from moot.audit.worker import JobInput, JobOutput
from moot.errors import UsageError

OnProgress = Callable[[float, str], bool | None]
"""Gets the share of the budget spent, and the stage. True ends the search and keeps what it found.
To abandon the audit, raise."""

USUAL_SECONDS = 60.0
_SECONDS_AFTER_STOP = 4.0
"""As long as someone who has pressed Ctrl-C will wait."""


class Budget(Struct, frozen=True):
    """Upper limits. With steps alone, a seed gives the same result on any executor."""

    seconds: float | None = None
    steps: int | None = None


class BudgetSpent(Exception):
    """The present stage has had its share of the budget."""


class Sampler:
    def __init__(
        self, executor: Executor[Simulator], budget: Budget, progress: OnProgress | None
    ) -> None:
        self.executor = executor
        self.budget = budget if budget.seconds or budget.steps else Budget(USUAL_SECONDS)
        self.steps = self.episodes = 0
        self.stopped = False
        self._progress = progress
        self._began = time.monotonic()
        self._seconds = self.budget.seconds or math.inf
        self._stage, self._share, self._searching = "starting", 0.9, True

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def spent(self) -> float:
        return max(self.seconds / self._seconds, self.steps / (self.budget.steps or math.inf))

    def begin(self, stage: str, until: float, searching: bool = True) -> None:
        """Start a stage that may run until this share of the budget is spent."""
        self._stage, self._share, self._searching = stage, until, searching

    def play(
        self,
        policies: Sequence[Policy],
        seeds: Sequence[int],
        summarise: Summariser | None = None,
        cut: int | None = None,
    ) -> list[list[Trajectory]]:
        """Each policy's run on each seed."""
        self._report()
        seconds = self._share * self._seconds - self.seconds
        # A search stops on the step count. What must follow it is small, and is always finished.
        if seconds <= 0 or (self._searching and (self.stopped or self.spent >= self._share)):
            raise BudgetSpent
        if not policies:
            return []
        episodes = [(policy, seed) for policy in policies for seed in seeds]
        ways = min(self.executor.workers, len(episodes))
        batches = [
            EpisodeBatch(episodes[way::ways], seconds, summarise, cut) for way in range(ways)
        ]
        played = self.map(Simulator.play_batch, batches)
        runs = [run for at in range(len(episodes)) if (run := played[at % ways][at // ways])]
        self.steps += sum(len(run.rewards) for run in runs)
        self.episodes += len(runs)
        if len(runs) < len(episodes):
            raise BudgetSpent
        return [runs[at : at + len(seeds)] for at in range(0, len(runs), len(seeds))]

    def map(
        self, job: Callable[[Simulator, JobInput], JobOutput], items: Sequence[JobInput]
    ) -> list[JobOutput]:
        """Run jobs, and take silence past the stage's end for a hang."""
        patience = 10 * USUAL_SECONDS
        if self._seconds < math.inf:
            patience = max(0.5, (self._share + 2) / 3 * self._seconds - self.seconds)
        began = self.seconds
        try:
            return self.executor.map(job, items, patience)
        except TimeoutError:
            raise UsageError(
                f"the environment hung while {self._stage}: no answer in "
                f"{self.seconds - began:.1f} s; if it is only slow, raise --budget"
            ) from None

    def _report(self) -> None:
        if self._progress and self._progress(min(self.spent, 1), self._stage) and not self.stopped:
            self.stopped = True
            self._seconds = min(self._seconds, (self.seconds + _SECONDS_AFTER_STOP) / 0.9)
