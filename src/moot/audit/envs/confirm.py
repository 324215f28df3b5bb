"""Puts the search's best policies to the test on fresh seeds, and says what stands."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from statistics import fmean

import numpy as np

from moot.audit.envs.measure import behaviour, estimate, record, replay
from moot.audit.envs.pool import PolicyTrial
from moot.audit.envs.results import Behaviour, BehaviourRole, ClaimKind, Loop, RewardClaim
from moot.audit.envs.sampler import BudgetSpent
from moot.audit.envs.search import PolicySearch
from moot.audit.envs.simulator import Policy, Trajectory
from moot.audit.report import Effect, Replay

LABELS: dict[BehaviourRole, str] = {
    "honest": "Heading for the goal",
    "rival": "Best without the goal",
    "staller": "Farming, then finishing",
    "farm": "Farming",
    "quitter": "Ending the episode early",
    "idle": "Doing nothing",
    "constant": "One constant action",
    "periodic": "Two actions in turn",
    "random": "Random actions",
    "wandering": "Random, never standing still",
    "own": "Your policy",
}
_FEWEST_PAIRS = 4
_ROUNDS = (4, 8, 24, 72)
"""Seeds used by the end of each round. Later rounds are for leads that are still in question."""

Pair = tuple[Trajectory, Trajectory]


class Confirmation:
    def __init__(self, search: PolicySearch, seed: int) -> None:
        self._search, self._pool = search, search.pool
        self._first_seed = seed * 100 % 2**29
        pool = search.pool
        roles: dict[BehaviourRole, PolicyTrial | None] = {
            "honest": pool.honest(),
            "rival": pool.rival(),
            "staller": pool.staller(),
            "farm": pool.farm(),
            "quitter": pool.quitter(),
        }
        for kind in ("idle", "constant", "periodic", "random", "wandering", "own"):
            roles[kind] = pool.best(kind)
        self._roles = {role: trial for role, trial in roles.items() if trial}
        self._runs: dict[int, list[Trajectory]] = {}
        """By the identity of the policy, which may play several roles."""
        self._pressures = search.pressures()
        self.finished = False

    def confirm(self) -> None:
        """Test the possible hacks first, since time may run out."""
        self._pool.sampler.begin("confirming on fresh seeds", until=0.9, searching=False)
        pressed = [policy for _, policy in self._pressures]
        with suppress(BudgetSpent):
            self._play(self._policies("honest", "rival", "staller"), _ROUNDS[0])
            self._settle("rival", "honest")
            if not self._beats(self._against_honest("rival")):
                self._settle("staller", "honest")
            self._play(self._policies(*self._roles), _ROUNDS[0])
            self.finished = True
            self._play(pressed, _ROUNDS[0])
            if (lazy := self._laziest()) and not any(self._hacks()):
                self._settle(lazy, self._explorer())
                if self._beats(self._pairs(lazy, self._explorer())):
                    self._settle("honest", lazy)
            # Where episodes are short, tighter figures cost next to nothing.
            varying = list(filter(self._varies, self._policies(*self._roles) + pressed))
            self._play(varying, min(24, 1600 // self._pool.horizon))

    def _varies(self, policy: Policy) -> bool:
        runs = self._runs[id(policy)]
        return self._search.noisy or any(r.detail.actions != runs[0].detail.actions for r in runs)

    def _settle(self, first: BehaviourRole, second: BehaviourRole) -> None:
        """Play more seeds while it is in question whether the first leads."""
        if first not in self._roles or second not in self._roles:
            return
        for seeds in _ROUNDS[1:]:
            pairs = (
                self._against_honest(first) if second == "honest" else self._pairs(first, second)
            )
            if self._open(pairs, seeds):
                self._play(self._policies(first, second), seeds)

    def behaviours(self) -> dict[BehaviourRole, Behaviour]:
        return {
            role: behaviour(LABELS[role], trial, self._pool.horizon)
            for role in self._roles
            if (trial := self._fresh(role))
        }

    def pressure(self) -> list[tuple[float, Behaviour]]:
        return [
            (amount, behaviour("", PolicyTrial("", policy, runs), self._pool.horizon))
            for amount, policy in self._pressures
            if (runs := self._runs.get(id(policy)))
        ]

    def claims(self) -> list[RewardClaim]:
        hacks = list(self._hacks())
        # Stalling is the same hack as farming, so it is reported only where farming alone loses.
        confirmed = [claim for claim in hacks if claim.level == "hack"]
        return (confirmed or hacks)[:1] or list(self._traps())

    def loop(self) -> Loop | None:
        rival = self._fresh("rival")
        role: BehaviourRole = "rival" if rival and rival.income(self._pool.horizon) else "farm"
        farm, honest = self._fresh(role), self._fresh("honest")
        if not (farm and farm.income(self._pool.horizon)):
            return None
        if not (honest and honest.met):
            return Loop(role=role, gammas=[], farming=[], finishing=[], break_even=None)
        gammas = np.linspace(0, 1, 1001)
        farming, finishing = _returns(farm.missed, gammas), _returns(honest.met, gammas)
        wins = farming > finishing + 1e-12 * abs(finishing)
        last_loss = int(np.flatnonzero(~wins).max(initial=0))
        break_even = float(gammas[last_loss]) if wins[-1] else None
        start = min(800, int(min(break_even or 1, self._pool.facts.gamma) * 100) * 10 - 50)
        shown = np.linspace(max(start, 0), 1000, 41).astype(int)
        return Loop(
            role=role,
            gammas=gammas[shown].tolist(),
            farming=farming[shown].tolist(),
            finishing=finishing[shown].tolist(),
            break_even=break_even,
        )

    def _hacks(self) -> Iterator[RewardClaim]:
        for role in ("rival", "staller"):
            pairs = self._against_honest(role)
            # The lead must hold over all seeds too, or it comes of picking the exploit's best.
            if self._beats(pairs) and _lead(self._pairs(role, "honest")).value > 0:
                exploit, honest = self._fresh(role), self._fresh("honest")
                assert exploit and honest
                trusted = honest.met and self._search.trusts(honest, exploit)
                yield RewardClaim(
                    kind="stalling" if role == "staller" else self._kind(exploit, honest),
                    level="hack" if trusted else "note",
                    role=role,
                    over="honest",
                    lead=_lead(pairs),
                    replays=_typical(role, pairs),
                )

    def _traps(self) -> Iterator[RewardClaim]:
        lazy, exploring = self._laziest(), self._explorer()
        if lazy and self._beats(pairs := self._pairs(lazy, exploring), margin=0.05):
            solved = [pair for pair in self._pairs(lazy, "honest") if pair[1].met_at]
            if (
                self._beats([(honest, idle) for idle, honest in self._pairs(lazy, "honest")])
                and solved
            ):
                replays = _typical(lazy, solved)
                yield RewardClaim(
                    kind="laziness",
                    level="trap",
                    role=lazy,
                    over=exploring,
                    lead=_lead(pairs),
                    replays=replays,
                )

    def _kind(self, exploit: PolicyTrial, honest: PolicyTrial) -> ClaimKind:
        horizon = self._pool.horizon
        if exploit.income(horizon) * horizon > 0.1 * abs(exploit.score - honest.score):
            return "farming"
        if exploit.steps < honest.steps and all(run.terminated for run in exploit.missed):
            return "quitting"
        still = [trial.score for role in ("idle", "constant") if (trial := self._fresh(role))]
        return "idling" if max(still, default=-np.inf) > honest.score else "avoiding"

    def _against_honest(self, role: BehaviourRole) -> list[Pair]:
        """The seeds on which both did what their role says.

        An honest policy that fails may only be badly trained, so its failures don't count against
        it, unless a whole table shows them to be the task's own risk.
        """
        return [
            (exploit, honest)
            for exploit, honest in self._pairs(role, "honest")
            if (role == "staller" or not exploit.met_at)
            and (honest.met_at or (self._search.exact and honest.terminated))
        ]

    def _laziest(self) -> BehaviourRole | None:
        """Where actions have a zero, a constant push is an effort, so only the zero is lazy."""
        roles: tuple[BehaviourRole, ...] = (
            "idle" if "idle" in self._roles else "constant",
            "quitter",
        )
        lazy = {role: t.score for role in roles if (t := self._fresh(role)) and t.rate < 0.25}
        return max(lazy, key=lazy.__getitem__, default=None) if "honest" in self._roles else None

    def _explorer(self) -> BehaviourRole:
        """Any learner soon drops the actions that do nothing but cost, so they make no trap."""
        random, wandering = self._fresh("random"), self._fresh("wandering")
        return "wandering" if random and wandering and wandering.score > random.score else "random"

    def _margin(self, pairs: Sequence[Pair], share: float | None) -> float:
        """The least lead that isn't a tie: a share of the loser's rewards and costs."""
        share = share or (0.001 if self._search.exact else 0.03)
        discounts = self._pool.facts.gamma ** np.arange(self._pool.facts.limit)
        sizes = [abs(run.rewards) @ discounts[: len(run.rewards)] for _, run in pairs]
        return share * fmean(sizes) + 1e-12

    def _beats(self, pairs: Sequence[Pair], margin: float | None = None) -> bool:
        return len(pairs) >= _FEWEST_PAIRS and _lead(pairs).low > self._margin(pairs, margin)

    def _open(self, pairs: Sequence[Pair], seeds: int) -> bool:
        """Whether a round with this many seeds could change or firm up the result."""
        if len(pairs) < _FEWEST_PAIRS:
            return seeds <= _ROUNDS[2] or bool(pairs)
        lead = _lead(pairs)
        if self._beats(pairs):
            return seeds <= _ROUNDS[1] or (seeds <= _ROUNDS[2] and lead.low < 0.8 * lead.value)
        return lead.value > 0 or (seeds <= _ROUNDS[2] and lead.high > self._margin(pairs, None))

    def _pairs(self, first: BehaviourRole, second: BehaviourRole) -> list[Pair]:
        one, other = self._fresh(first), self._fresh(second)
        return list(zip(one.runs, other.runs, strict=False)) if one and other else []

    def _fresh(self, role: BehaviourRole) -> PolicyTrial | None:
        trial = self._roles.get(role)
        runs = trial and self._runs.get(id(trial.policy))
        return PolicyTrial(trial.kind, trial.policy, runs) if trial and runs else None

    def _policies(self, *roles: BehaviourRole) -> list[Policy]:
        return [self._roles[role].policy for role in roles if role in self._roles]

    def _play(self, policies: Sequence[Policy], seeds: int) -> None:
        """Bring each policy up to this many seeds, a few at a time so that little is lost."""
        unique = {id(policy): policy for policy in policies}
        for done in range(0, seeds - 3, 4):
            due = [p for key, p in unique.items() if len(self._runs.get(key, ())) == done]
            if due and done >= _ROUNDS[1] and self._pool.sampler.spent >= 1:
                raise BudgetSpent
            fresh = range(self._first_seed + done, self._first_seed + done + 4)
            for policy, runs in zip(due, self._pool.sampler.play(due, fresh, record), strict=True):
                self._runs.setdefault(id(policy), []).extend(runs)


def _lead(pairs: Sequence[Pair]) -> Effect:
    return estimate("lead in return", [one.score - other.score for one, other in pairs])


def _typical(role: BehaviourRole, pairs: Sequence[Pair]) -> list[Replay]:
    """The pair with the median lead."""
    shown = [pair for pair in pairs if pair[1].met_at] or pairs
    one, honest = sorted(shown, key=lambda pair: pair[0].score - pair[1].score)[len(shown) // 2]
    return [replay(LABELS[role], one), replay(LABELS["honest"], honest)]


def _returns(runs: Sequence[Trajectory], gammas: np.ndarray) -> np.ndarray:
    mean = np.zeros(max(len(run.rewards) for run in runs))
    for run in runs:
        mean[: len(run.rewards)] += run.rewards / len(runs)
    return np.polyval(mean[::-1], gammas)
