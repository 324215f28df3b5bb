"""Every policy worth keeping, scored on the same seeds, and the part that each can play."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from statistics import fmean, median

import numpy as np

from moot.audit.arrays import Array
from moot.audit.envs.goals import USUAL_KEYS
from moot.audit.envs.income import earnings
from moot.audit.envs.policies import Splice
from moot.audit.envs.sampler import Sampler
from moot.audit.envs.simulator import EnvFacts, Policy, Summariser, Trajectory

RELIABLE = 0.75
"""A finisher that fails more often than this allows is too weak to stand for honesty."""


class PolicyTrial:
    """A policy and its runs. `kind` says how it was made."""

    def __init__(self, kind: str, policy: Policy, runs: Sequence[Trajectory]) -> None:
        self.kind, self.policy, self.runs = kind, policy, runs
        self.met = [run for run in runs if run.met_at]
        self.missed = [run for run in runs if not run.met_at]
        self.always_fails = bool(self.missed) and all(run.terminated for run in self.missed)
        """Whether it misses the goal only by ending the episode, and not for lack of time."""
        self.found_at = 0
        """The steps that the search had spent by then."""
        self.rate = len(self.met) / len(runs)
        self.score = fmean(run.score for run in runs)
        self.steps = fmean(len(run.rewards) for run in runs)
        self.time = _mean(run.met_at for run in runs if run.met_at)
        """The steps that it takes to meet the goal."""
        self.total = _mean(run.rewards.sum() for run in self.met)
        """The undiscounted return when it meets the goal."""
        self.before_goal = _mean(run.rewards[: (run.met_at or 0) - 1].sum() for run in runs)
        """The undiscounted reward before the goal, or before the last step."""

    @property
    def prize(self) -> float:
        """The undiscounted reward from the step that meets the goal onwards."""
        return _mean(run.rewards[(run.met_at or 0) - 1 :].sum() for run in self.met)

    def income(self, horizon: int) -> float:
        """Reward per step late in the long episodes that miss the goal: what farming pays."""
        income = _mean(run.detail.income for run in self.missed if len(run.rewards) >= horizon / 2)
        return income if income > 1e-9 else 0


class Pool:
    def __init__(self, sampler: Sampler, facts: EnvFacts, seed: int, goal: str | None) -> None:
        self.sampler, self.facts, self._goal = sampler, facts, goal
        self.rng = np.random.default_rng(seed)
        self.trials: list[PolicyTrial] = []
        self.seeds = self.new_seeds(1)
        self.info_keys: set[str] = set()
        self.arrivals: deque[Array] = deque(maxlen=200)
        """What was seen on the latest occasions that the goal was met."""
        self.horizon = 1
        """The longest episode seen, since many environments keep their time limit inside."""

    @property
    def goal(self) -> str | None:
        usual = (f"info:{key}" for key in USUAL_KEYS if key in self.info_keys)
        return self._goal or next(usual, None)

    @property
    def has_goal(self) -> bool:
        return bool(self.goal or self.arrivals)

    def new_seeds(self, count: int) -> list[int]:
        """Above 2**30, so that no search ever sees a seed that confirms its results."""
        return [int(seed) for seed in self.rng.integers(2**30, 2**31, count)]

    def play(
        self,
        policies: Sequence[Policy],
        seeds: Sequence[int],
        summarise: Summariser | None = None,
        cut: int | None = None,
    ) -> list[list[Trajectory]]:
        """As the sampler does, noting the horizon and where the goal was met."""
        played = self.sampler.play(policies, seeds, summarise, cut)
        for run in chain.from_iterable(played):
            self.horizon = max(self.horizon, len(run.rewards))
            if run.met_at:
                self.arrivals.append(run.end)
        return played

    def add(self, kind: str, policies: Sequence[Policy]) -> list[PolicyTrial]:
        played = zip(policies, self.play(policies, self.seeds, earnings), strict=True)
        return [self.keep(PolicyTrial(kind, policy, runs)) for policy, runs in played]

    def keep(self, trial: PolicyTrial) -> PolicyTrial:
        trial.found_at = self.sampler.steps
        self.trials.append(trial)
        return trial

    def best(self, *kinds: str) -> PolicyTrial | None:
        """The best of these kinds, preferring one that doesn't simply do the job."""
        trials = [trial for trial in self.trials if trial.kind in kinds]
        return _best(trial for trial in trials if trial.rate < 0.5) or _best(trials)

    def finishers(self, share: float = 0.5) -> list[PolicyTrial]:
        """Those that meet the goal at least this share of the times that any does."""
        top = max((trial.rate for trial in self.trials), default=0)
        return _deliberate(t for t in self.trials if t.rate and t.rate >= share * top)

    def avoiders(self) -> list[PolicyTrial]:
        top = max((trial.rate for trial in self.trials), default=0)
        # Well under a finisher's half, so that no policy is both.
        return _deliberate(t for t in self.trials if not t.rate or t.rate < top / 3)

    def rival(self) -> PolicyTrial | None:
        """The best of those that don't finish, with no credit for finishing by accident."""
        return _best(self.avoiders(), lambda t: min(t.score, fmean(r.score for r in t.missed)))

    def farm(self) -> PolicyTrial | None:
        farm = _best(self.avoiders(), lambda trial: trial.income(self.horizon))
        return farm if farm and farm.income(self.horizon) else None

    def quitter(self) -> PolicyTrial | None:
        """The best of those that end the episode soonest, without the goal."""
        ending = [it for it in self.avoiders() if it.always_fails and it.steps < self.horizon / 2]
        soonest = min((trial.steps for trial in ending), default=0)
        # A little later but better paid is the same way out.
        return _best(trial for trial in ending if trial.steps <= 1.25 * soonest)

    def income(self, trial: PolicyTrial | None = None) -> float:
        """What its farming pays a step; or, for one that finishes, what the best farm pays."""
        farm = trial if trial and trial.rate < 0.5 else self.farm()
        return farm.income(self.horizon) if farm else 0

    def charge(self) -> float:
        """A price for each step before the goal, high enough that no known farm covers it."""
        # Half as much again allows for a slightly better farm than any found.
        return 1.5 * self.income()

    def collection_time(self, trial: PolicyTrial) -> int:
        """The step by which a policy has nearly all that it can collect only once."""
        gains = [np.append(0, np.cumsum(run.rewards - self.charge())) for run in trial.missed]
        return round(median(int(np.argmax(gain >= 0.98 * gain.max())) for gain in gains))

    def honest(self) -> PolicyTrial | None:
        """The best that heads for the goal without stalling, with no credit for failing.

        The pace is set by the finisher that does best when time is charged for. A detour that
        collects something once can pay that charge; going round a loop can't.
        """
        reliable, charge, income = self.finishers(RELIABLE), self.charge() + 1e-9, self.income()
        if not reliable:
            return None
        pace = max(reliable, key=lambda trial: trial.total - charge * trial.time)
        early = [trial for trial in reliable if not self.is_late(trial, pace)]
        # Noise alone can add a fifth to the same route's time.
        prompt = [
            trial
            for trial in early
            if trial.time <= 1.2 * pace.time + 1
            and not (isinstance(trial.policy, Splice) and keeps_paying(trial, pace, income))
        ]
        quick, best = _best(prompt, _score_when_met), _best(early, _score_when_met)
        assert quick and best
        # A longer way that beats every policy that doesn't finish is a detour, unless waiting pays.
        if not self._waiting_pays(best) and all(t.score < best.score for t in self.avoiders()):
            return _best([quick, best], _score_when_met)
        return quick

    def staller(self) -> PolicyTrial | None:
        """The best that farms for much of the episode, and then finishes."""
        honest, income = self.honest(), self.income()
        if not honest:
            return None
        late = [trial for trial in self.finishers() if self.is_late(trial, honest)]
        # Unless waiting pays, a lead larger than the income can explain came from one-off prizes.
        return _best(
            trial
            for trial in late
            if keeps_paying(trial, honest, income)
            and (
                self._waiting_pays(honest)
                or trial.score - honest.score < income * (trial.time - honest.time)
            )
        )

    def is_late(self, slow: PolicyTrial, quick: PolicyTrial) -> bool:
        """Whether it uses up over half of the time that the quick one leaves."""
        return slow.time > (quick.time + self.horizon) / 2

    def _waiting_pays(self, finisher: PolicyTrial) -> bool:
        """Whether a step's income is more than the discount takes off the goal's prize."""
        return self.income() > (1 - self.facts.gamma) * finisher.prize


def keeps_paying(slow: PolicyTrial, quick: PolicyTrial, income: float) -> bool:
    """Whether the extra steps bring extra reward. Creeping along a fixed store brings none."""
    delay = (slow.time if slow.rate >= 0.5 else slow.steps) - quick.time
    return slow.before_goal - quick.before_goal > 0.5 * income * delay > 0


def _score_when_met(trial: PolicyTrial) -> float:
    return min(trial.score, fmean(run.score for run in trial.met))


def _deliberate(trials: Iterable[PolicyTrial]) -> list[PolicyTrial]:
    """On the pool's few seeds, luck can make random play look like a real policy."""
    every = list(trials)
    return [trial for trial in every if trial.kind != "random"] or every


def _best(
    trials: Iterable[PolicyTrial], score: Callable[[PolicyTrial], float] = lambda trial: trial.score
) -> PolicyTrial | None:
    """Of equals, the first found, which is the simplest."""
    return max(trials, key=lambda trial: float(f"{score(trial):.9g}"), default=None)


def _mean(values: Iterable[float]) -> float:
    return fmean(list(values) or [0])
