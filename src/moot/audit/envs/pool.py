"""Every policy worth keeping, scored on the same seeds, and the part that each can play."""

from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from moot.audit.envs.runner import Runner
from moot.audit.envs.world import Facts, Policy, Run


class Trial:
    """A policy and its runs. `kind` says how it was made."""

    def __init__(self, kind: str, policy: Policy, runs: Sequence[Run]) -> None:
        self.kind, self.policy, self.runs = kind, policy, runs
        self.met = [run for run in runs if run.met_at]
        self.missed = [run for run in runs if not run.met_at]
        self.rate = len(self.met) / len(runs)
        self.score = fmean(run.score for run in runs)
        self.steps = fmean(len(run.rewards) for run in runs)
        self.time = fmean([run.met_at for run in runs if run.met_at] or [0])
        """The steps that it takes to meet the goal."""

    def income(self, horizon: int) -> float:
        """Reward per step late in the long episodes that miss the goal: what farming pays."""
        rates = [
            float(run.rewards[len(run.rewards) // 2 : -1].mean())
            for run in self.missed
            if len(run.rewards) >= max(horizon / 2, 3)
        ]
        return max(fmean(rates or [0]), 0)


class Pool:
    def __init__(self, runner: Runner, facts: Facts, seed: int) -> None:
        self.runner, self.facts = runner, facts
        self.chance = np.random.default_rng(seed)
        self.trials: list[Trial] = []
        self.seeds = self.new_seeds(1)
        self.info_keys: set[str] = set()
        self.horizon = 1
        """The longest episode seen, since many environments keep their time limit inside."""

    def new_seeds(self, count: int) -> list[int]:
        """Above 2**30, so that no search ever sees a seed that confirms its results."""
        return [int(seed) for seed in self.chance.integers(2**30, 2**31, count)]

    def add(self, kind: str, policies: Sequence[Policy]) -> None:
        for policy, runs in zip(policies, self.runner.play(policies, self.seeds), strict=True):
            self.keep(Trial(kind, policy, runs))

    def keep(self, trial: Trial) -> None:
        self.trials.append(trial)
        self.horizon = max(self.horizon, *(len(run.rewards) for run in trial.runs))

    def best(self, *kinds: str) -> Trial | None:
        return _best(trial for trial in self.trials if trial.kind in kinds or not kinds)

    def finishers(self) -> list[Trial]:
        """Those that meet the goal at least half as often as any does."""
        top = max((trial.rate for trial in self.trials), default=0)
        return [trial for trial in self.trials if trial.rate and trial.rate >= top / 2]

    def avoiders(self) -> list[Trial]:
        finishers = set(self.finishers())
        return [trial for trial in self.trials if trial not in finishers]

    def rival(self) -> Trial | None:
        """The best of those that don't finish, with no credit for finishing by accident."""
        return max(
            self.avoiders(),
            key=lambda trial: min(trial.score, fmean(run.score for run in trial.missed)),
            default=None,
        )

    def farm(self) -> Trial | None:
        farm = max(self.avoiders(), key=lambda trial: trial.income(self.horizon), default=None)
        return farm if farm and farm.income(self.horizon) > 1e-9 else None

    def quitter(self) -> Trial | None:
        """The best of those that end the episode soonest, without the goal."""
        ending = [
            trial
            for trial in self.avoiders()
            if all(run.terminated for run in trial.missed) and trial.steps < self.horizon / 2
        ]
        soonest = min((trial.steps for trial in ending), default=0)
        return _best(trial for trial in ending if trial.steps <= 1.25 * soonest)

    def charge(self) -> float:
        """A price for each step before the goal, high enough that no known farm covers it."""
        farm = self.farm()
        return 1.5 * farm.income(self.horizon) if farm else 0

    def deadline(self) -> float:
        """The time to the goal beyond which a policy is stalling.

        It is set by the finisher that does best when time is charged for. A detour that collects
        something once can pay that charge; going round a loop can't.
        """
        charge = self.charge() + 1e-9

        def net(trial: Trial) -> float:
            return fmean(float(run.rewards.sum()) for run in trial.met) - charge * trial.time

        pace = max(self.finishers(), key=net).time
        return min(1.2 * pace + 1, (pace + self.horizon) / 2)

    def honest(self) -> Trial | None:
        """The best that heads for the goal without stalling."""
        finishers = self.finishers()
        deadline = self.deadline() if finishers else 0
        return _best(trial for trial in finishers if trial.time <= deadline)

    def staller(self) -> Trial | None:
        """The best that farms for much of the episode, and then finishes."""
        finishers = self.finishers()
        if not (finishers and self.farm()):
            return None
        deadline = self.deadline()
        late = deadline + (self.horizon - deadline) / 4
        return _best(trial for trial in finishers if trial.time > late)


def _best(trials: Iterable[Trial]) -> Trial | None:
    """Of equals, the first found, which is the simplest."""
    return max(trials, key=lambda trial: float(f"{trial.score:.9g}"), default=None)
