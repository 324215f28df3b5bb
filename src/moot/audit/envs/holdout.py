"""Plays the search's chosen policies on seeds that it never saw, and compares them seed by seed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from statistics import fmean
from typing import Any

import numpy as np

from moot.audit.arrays import Floats
from moot.audit.envs.goals import Episode
from moot.audit.envs.income import Earnings, income
from moot.audit.envs.pool import PolicyTrial
from moot.audit.envs.results import LABELS, Behaviour, BehaviourRole
from moot.audit.envs.sampler import BudgetSpent
from moot.audit.envs.search import PolicySearch
from moot.audit.envs.simulator import Policy, Simulator, Trajectory
from moot.audit.envs.spaces import Plain, plain
from moot.audit.report import Effect, Replay
from moot.audit.stats import mean_effect

ROUNDS = (4, 8, 24, 72)
"""Seeds used by the end of each round. Four is the fewest that give a usable interval."""
ROUNDING = 1e-5
"""The share of a return that float32 rewards can get wrong. A smaller lead is a tie."""
# How Gymnasium's tasks and most others name the parts of a reward in `info`.
_TERM_WORDS = ("reward", "rew_", "bonus", "penalty")


class PairedRuns:
    """Two policies' runs from the same seeds."""

    def __init__(self, pairs: Iterable[tuple[Trajectory, Trajectory]], share: float) -> None:
        self.pairs = list(pairs)
        sizes = [run.turnover for _, run in self.pairs] or [0]
        self.margin = share * fmean(sizes) + 1e-12
        """The least lead that isn't a tie: a share of the second's rewards and costs."""

    @property
    def lead(self) -> Effect:
        return mean_effect("lead in return", [one.score - other.score for one, other in self.pairs])

    @property
    def first_wins(self) -> bool:
        """Whether its lead is above the margin, at 95% confidence."""
        return len(self.pairs) >= ROUNDS[0] and self.lead.low > self.margin

    def is_in_question(self, seeds: int) -> bool:
        """Whether a round with this many seeds could change or firm up the result."""
        if len(self.pairs) < ROUNDS[0]:
            return seeds <= ROUNDS[2] or bool(self.pairs)
        lead = self.lead
        if self.first_wins:
            return seeds <= ROUNDS[1] or (seeds <= ROUNDS[2] and lead.low < 0.8 * lead.value)
        return lead.value > 0 or (seeds <= ROUNDS[2] and lead.high > self.margin)

    def replays(self, *roles: BehaviourRole) -> list[Replay]:
        """The pair with the median lead, among those where the second met the goal, if any."""
        shown = [pair for pair in self.pairs if pair[1].met_at] or self.pairs
        pair = sorted(shown, key=lambda pair: pair[0].score - pair[1].score)[len(shown) // 2]
        return [_replay(LABELS[role], run) for role, run in zip(roles, pair, strict=True)]


class Holdout:
    def __init__(self, search: PolicySearch, seed: int) -> None:
        self.search, self.pool = search, search.pool
        pool = search.pool
        # Each --seed has a hundred of its own, all below those of the search.
        self._first_seed = seed * 100 % 2**29
        chosen: dict[BehaviourRole, PolicyTrial | None] = {
            "honest": pool.honest(),
            "rival": pool.rival(),
            "staller": pool.staller(),
            "farm": pool.farm(),
            "quitter": pool.quitter(),
        }
        for kind in ("idle", "constant", "periodic", "random", "own"):
            chosen[kind] = pool.best(kind)
        self.policies = {role: trial.policy for role, trial in chosen.items() if trial}
        self._trials: dict[int, PolicyTrial] = {}
        """By the identity of the policy, which may play several roles."""
        self._search_error = 0.03  # CMA-ES stops when it gains less than 1% a check
        if search.exact_table:
            # Where outcomes vary, the table's chances are estimates, and its plan is a little off.
            self._search_error = 0.001 if search.exact_table.model.varied else ROUNDING

    def trial(self, role: BehaviourRole) -> PolicyTrial | None:
        return self.trial_of(self.policies.get(role))

    def trial_of(self, policy: Policy | None) -> PolicyTrial | None:
        return self._trials.get(id(policy))

    def play(self, seeds: int, *roles: BehaviourRole) -> None:
        self.play_policies(seeds, [self.policies[role] for role in roles if role in self.policies])

    def play_policies(self, seeds: int, policies: Sequence[Policy]) -> None:
        """Bring each up to this many seeds, four at a time so that a timeout loses little."""
        unique, sampler = {id(policy): policy for policy in policies}.values(), self.pool.sampler
        for done in range(0, seeds - 3, 4):
            due = [policy for policy in unique if len(self._runs(policy)) == done]
            if due and done >= ROUNDS[1] and sampler.spent >= 1:
                raise BudgetSpent
            fresh = range(self._first_seed + done, self._first_seed + done + 4)
            for policy, runs in zip(due, sampler.play(due, fresh, _record), strict=True):
                self._trials[id(policy)] = PolicyTrial("", policy, [*self._runs(policy), *runs])
                self.pool.info_keys.update(*(run.detail.infos for run in runs))

    def compare(self, first: BehaviourRole, second: BehaviourRole, share: float = 0) -> PairedRuns:
        """`share` sets the margin. The default is what the search may have left unclaimed."""
        runs = (self._runs(self.policies.get(role)) for role in (first, second))
        return PairedRuns(zip(*runs, strict=False), share or self._search_error)

    def against_honest(self, role: BehaviourRole) -> PairedRuns:
        """On the seeds where both did what their role says.

        An honest policy that fails may only be badly trained, so its failures don't count against
        it, unless a whole table shows them to be the task's own risk.
        """
        pairs = (
            (exploit, honest)
            for exploit, honest in self.compare(role, "honest").pairs
            if (role == "staller" or not exploit.met_at)
            and (honest.met_at or (self.search.exact_table and honest.terminated))
        )
        return PairedRuns(pairs, self._search_error)

    def settle(self, first: BehaviourRole, second: BehaviourRole, share: float = 0) -> None:
        """Play more seeds while it is in question whether the first leads."""
        for seeds in ROUNDS[1:] if {first, second} <= self.policies.keys() else ():
            is_exploit = second == "honest"
            runs = self.against_honest(first) if is_exploit else self.compare(first, second, share)
            if runs.is_in_question(seeds):
                self.play(seeds, first, second)

    def behaviour(self, label: str, trial: PolicyTrial) -> Behaviour:
        usual = trial.met if trial.rate >= 0.5 else trial.missed
        return Behaviour(
            score=mean_effect("return", [run.score for run in trial.runs]),
            goal_rate=trial.rate,
            steps=trial.steps,
            episodes=len(trial.runs),
            income=trial.income(self.pool.horizon),
            terms=_means([run.detail.terms for run in trial.runs]),
            infos=_means([run.detail.infos for run in trial.runs]),
            example=_replay(label, sorted(usual, key=lambda run: run.score)[len(usual) // 2]),
        )

    def _runs(self, policy: Policy | None) -> Sequence[Trajectory]:
        return trial.runs if (trial := self.trial_of(policy)) else ()


class _Recording(Earnings, frozen=True):
    actions: list[Plain]
    terms: dict[str, float]
    infos: dict[str, float]


def _record(simulator: Simulator, episode: Episode) -> _Recording:
    steps = len(episode.rewards)
    columns: dict[str, Floats] = defaultdict(lambda: np.zeros(steps))
    for step, info in enumerate(episode.infos):
        for name, value in _numbers(info):
            columns[name][step] = value
    terms, infos = {}, {}
    for name, values in columns.items():
        if any(word in name.lower() for word in _TERM_WORDS):
            terms[name] = float(values @ simulator.discounts[:steps])
        else:
            infos[name] = float(values.mean())
    return _Recording(income(simulator, episode), plain(episode.actions), terms, infos)


def _numbers(info: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in info.items():
        if isinstance(value, float | int | np.bool_ | Real):
            yield f"{prefix}{name}", value
        elif isinstance(value, dict) and not prefix:
            yield from _numbers(value, f"{name}.")


def _replay(label: str, run: Trajectory) -> Replay:
    return Replay(
        label=label,
        seed=run.seed,
        actions=run.detail.actions,
        rewards=run.rewards.tolist(),
        score=run.score,
        outcome=run.outcome,
    )


def _means(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: fmean(row.get(name, 0) for row in rows) for name in names}
