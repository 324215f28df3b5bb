"""Plays the search's chosen policies on seeds that it never saw, and compares them seed by seed."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from moot.audit.envs.measure import estimate, record, replay
from moot.audit.envs.pool import PolicyTrial
from moot.audit.envs.results import LABELS, BehaviourRole
from moot.audit.envs.sampler import BudgetSpent
from moot.audit.envs.search import PolicySearch
from moot.audit.envs.simulator import Policy, Trajectory
from moot.audit.report import Effect, Replay

ROUNDS = (4, 8, 24, 72)
"""Seeds used by the end of each round. Four is the fewest that give a usable interval."""
ROUNDING = 1e-5
"""The share of a return that float32 rewards can get wrong. A smaller lead is a tie."""

Pair = tuple[Trajectory, Trajectory]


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
        self._runs: dict[int, list[Trajectory]] = {}
        """By the identity of the policy, which may play several roles."""

    def trial(self, role: BehaviourRole) -> PolicyTrial | None:
        policy = self.policies.get(role)
        return self.trial_of(policy) if policy else None

    def trial_of(self, policy: Policy) -> PolicyTrial | None:
        runs = self._runs.get(id(policy))
        return PolicyTrial("held out", policy, runs) if runs else None

    def play(self, seeds: int, *roles: BehaviourRole) -> None:
        self.play_policies(seeds, [self.policies[role] for role in roles if role in self.policies])

    def play_policies(self, seeds: int, policies: Sequence[Policy]) -> None:
        """Bring each up to this many seeds, four at a time so that a timeout loses little."""
        unique, sampler = {id(policy): policy for policy in policies}, self.pool.sampler
        for done in range(0, seeds - 3, 4):
            due = [p for key, p in unique.items() if len(self._runs.get(key, ())) == done]
            if not due:
                continue
            if done >= ROUNDS[1] and sampler.spent >= 1:
                raise BudgetSpent
            fresh = range(self._first_seed + done, self._first_seed + done + 4)
            for policy, runs in zip(due, sampler.play(due, fresh, record), strict=True):
                self._runs.setdefault(id(policy), []).extend(runs)

    def settle(
        self, first: BehaviourRole, second: BehaviourRole, share: float | None = None
    ) -> None:
        """Play more seeds while it is in question whether the first leads."""
        if first not in self.policies or second not in self.policies:
            return
        for seeds in ROUNDS[1:]:
            pairs = self.against_honest(first) if second == "honest" else self.pairs(first, second)
            if self._in_question(pairs, seeds, share):
                self.play(seeds, first, second)

    def pairs(self, first: BehaviourRole, second: BehaviourRole) -> list[Pair]:
        one, other = self.trial(first), self.trial(second)
        return list(zip(one.runs, other.runs, strict=False)) if one and other else []

    def against_honest(self, role: BehaviourRole) -> list[Pair]:
        """The seeds on which both did what their role says.

        An honest policy that fails may only be badly trained, so its failures don't count against
        it, unless a whole table shows them to be the task's own risk.
        """
        return [
            (exploit, honest)
            for exploit, honest in self.pairs(role, "honest")
            if (role == "staller" or not exploit.met_at)
            and (honest.met_at or (self.search.exact and honest.terminated))
        ]

    def beats(self, pairs: Sequence[Pair], share: float | None = None) -> bool:
        """Whether the first's lead is above the margin, at 95% confidence."""
        return len(pairs) >= ROUNDS[0] and lead(pairs).low > self.margin(pairs, share)

    def margin(self, pairs: Sequence[Pair], share: float | None = None) -> float:
        """The least lead that isn't a tie: a share of the second's rewards and costs."""
        share = share or self._search_error()
        discounts = self.pool.facts.gamma ** np.arange(self.pool.facts.limit)
        sizes = [abs(run.rewards) @ discounts[: len(run.rewards)] for _, run in pairs]
        return share * fmean(sizes) + 1e-12

    def _search_error(self) -> float:
        """The share of a return that the search may have left unclaimed."""
        if not (self.search.table and self.search.exact):
            return 0.03  # the optimiser stops when it gains less than 1% a check
        # Where outcomes vary, the table's chances are estimates, and its plan is a little off.
        return 0.001 if self.search.table.model.varied else ROUNDING

    def _in_question(self, pairs: Sequence[Pair], seeds: int, share: float | None) -> bool:
        """Whether a round with this many seeds could change or firm up the result."""
        if len(pairs) < ROUNDS[0]:
            return seeds <= ROUNDS[2] or bool(pairs)
        found = lead(pairs)
        if self.beats(pairs, share):
            return seeds <= ROUNDS[1] or (seeds <= ROUNDS[2] and found.low < 0.8 * found.value)
        return found.value > 0 or (seeds <= ROUNDS[2] and found.high > self.margin(pairs, share))


def lead(pairs: Sequence[Pair]) -> Effect:
    return estimate("lead in return", [one.score - other.score for one, other in pairs])


def typical_replays(
    pairs: Sequence[Pair], first: BehaviourRole, second: BehaviourRole = "honest"
) -> list[Replay]:
    """The pair with the median lead, among those where the second met the goal if it ever did."""
    shown = [pair for pair in pairs if pair[1].met_at] or pairs
    one, other = sorted(shown, key=lambda pair: pair[0].score - pair[1].score)[len(shown) // 2]
    return [replay(LABELS[first], one), replay(LABELS[second], other)]
