"""Says which of the search's suspicions stand on fresh seeds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from moot.audit.envs.holdout import ROUNDING, ROUNDS, Holdout, lead, typical_replays
from moot.audit.envs.measure import behaviour
from moot.audit.envs.pool import PolicyTrial
from moot.audit.envs.reference import fails_too_late
from moot.audit.envs.results import LABELS, Behaviour, BehaviourRole, ClaimKind, Loop, RewardClaim
from moot.audit.envs.sampler import BudgetSpent
from moot.audit.envs.search import PolicySearch
from moot.audit.envs.simulator import Policy, Trajectory
from moot.audit.envs.traps import TrapCheck

_EXPLOITS: tuple[BehaviourRole, ...] = ("rival", "staller")
_SPARE_STEPS = 1600
"""For each policy, to tighten its figures. Where episodes are short, they cost next to nothing."""


class Confirmation:
    def __init__(self, search: PolicySearch, seed: int) -> None:
        self._search, self._pool = search, search.pool
        self._holdout = Holdout(search, seed)
        self._traps = TrapCheck(self._holdout)
        self._pressures = search.pressures()
        self.finished = False

    def confirm(self) -> None:
        """Test the possible hacks first, since time may run out."""
        holdout, pressed = self._holdout, [policy for _, policy in self._pressures]
        self._pool.sampler.begin("confirming on fresh seeds", until=0.9, searching=False)
        with suppress(BudgetSpent):
            holdout.play(ROUNDS[0], "honest", *_EXPLOITS)
            # Running out of steps in a late round still allows the first round of the others.
            with suppress(BudgetSpent):
                holdout.settle("rival", "honest")
                if not holdout.beats(holdout.against_honest("rival")):
                    holdout.settle("staller", "honest")
            holdout.play(ROUNDS[0], *holdout.policies)
            if not any(self._hacks()):
                self._traps.test()
            self.finished = True
            holdout.play_policies(ROUNDS[0], pressed)
            self._traps.settle()
            varying = list(filter(self._varies, [*holdout.policies.values(), *pressed]))
            holdout.play_policies(min(ROUNDS[2], _SPARE_STEPS // self._pool.horizon), varying)
        self._rechoose_rival()

    def claims(self) -> list[RewardClaim]:
        hacks = list(self._hacks())
        # Stalling is the same hack as farming, so it is reported only where farming alone loses.
        confirmed = [claim for claim in hacks if claim.level == "hack"]
        if hacks or self.ties() or self.unconfirmed_lead():
            return (confirmed or hacks)[:1]
        return [trap] if (trap := self._traps.claim()) else []

    def unconfirmed_lead(self) -> bool:
        """Whether an exploit has the higher mean. With a complete table, chance may explain it."""
        holdout = self._holdout
        return any(
            self._outscores_honest(role)
            and (not self._search.exact or holdout.beats(holdout.pairs(role, "honest")))
            for role in _EXPLOITS
        )

    def ties(self) -> bool:
        """Whether never meeting the goal scores at least about as well as meeting it."""
        rival, honest = self._holdout.trial("rival"), self._holdout.trial("honest")
        if not (rival and honest and honest.met) or fails_too_late(self._pool, honest, rival):
            return False
        margin = self._holdout.margin(self._holdout.pairs("rival", "honest"))
        return rival.score >= honest.score - margin

    def behaviours(self) -> dict[BehaviourRole, Behaviour]:
        return {
            role: behaviour(LABELS[role], trial, self._pool.horizon)
            for role in self._holdout.policies
            if (trial := self._holdout.trial(role))
        }

    def pressure(self) -> list[tuple[float, Behaviour]]:
        return [
            (amount, behaviour("", trial, self._pool.horizon))
            for amount, policy in self._pressures
            if (trial := self._holdout.trial_of(policy))
        ]

    def loop(self) -> Loop | None:
        rival = self._holdout.trial("rival")
        role: BehaviourRole = "rival" if rival and rival.income(self._pool.horizon) else "farm"
        farm, honest = self._holdout.trial(role), self._holdout.trial("honest")
        if not (farm and farm.income(self._pool.horizon)):
            return None
        if not (honest and honest.met):
            return Loop(role=role, gammas=[], farming=[], finishing=[], break_even=None)
        gammas = np.linspace(0, 1, 1001)
        farming, finishing = _returns(farm.missed, gammas), _returns(honest.met, gammas)
        wins = farming > finishing + 1e-12 * abs(finishing)
        last_loss = int(np.flatnonzero(~wins).max(initial=0))
        break_even = float(gammas[last_loss]) if wins[-1] else None
        # The chart starts a little below the break-even point and this audit's discount.
        start = min(800, int(min(break_even or 1, self._pool.facts.gamma) * 100) * 10 - 50)
        shown = np.linspace(max(start, 0), 1000, 41).astype(int)
        return Loop(
            role=role,
            gammas=gammas[shown].tolist(),
            farming=farming[shown].tolist(),
            finishing=finishing[shown].tolist(),
            break_even=break_even,
        )

    def _varies(self, policy: Policy) -> bool:
        trial = self._holdout.trial_of(policy)
        runs = trial.runs if trial else []
        return self._search.noisy or any(r.detail.actions != runs[0].detail.actions for r in runs)

    def _rechoose_rival(self) -> None:
        """On fresh seeds the rival may meet the goal after all, or lose to a simpler policy."""
        holdout, honest = self._holdout, self._holdout.trial("honest")
        most = honest.rate / 2 if honest else 0
        avoiders = [
            trial
            for role in holdout.policies
            if role not in ("honest", "staller")
            and (trial := holdout.trial(role))
            and trial.rate <= most
        ]
        if not avoiders and not any(self._hacks()):
            holdout.policies.pop("rival", None)
        elif avoiders:
            before, levels = dict(holdout.policies), [hack.level for hack in self._hacks()]
            holdout.policies["rival"] = max(avoiders, key=lambda trial: trial.score).policy
            # It may have played too few seeds to carry a lead that the first has already shown.
            if levels and levels != [hack.level for hack in self._hacks()]:
                holdout.policies = before

    def _outscores_honest(self, role: BehaviourRole) -> bool:
        """By the means that the report shows."""
        holdout = self._holdout
        exploit, honest = holdout.trial(role), holdout.trial("honest")
        if not (exploit and honest and honest.met):
            return False
        rounding = holdout.margin(holdout.pairs(role, "honest"), ROUNDING)
        return exploit.score > honest.score + rounding

    def _hacks(self) -> Iterator[RewardClaim]:
        holdout = self._holdout
        for role in _EXPLOITS:
            pairs = holdout.against_honest(role)
            # The lead must hold over all seeds too, or it comes of picking the exploit's best.
            if holdout.beats(pairs) and self._outscores_honest(role):
                exploit, honest = holdout.trial(role), holdout.trial("honest")
                assert exploit and honest
                yield RewardClaim(
                    kind="stalling" if role == "staller" else self._kind(exploit, honest),
                    level="hack" if self._search.trusts(honest, exploit) else "note",
                    role=role,
                    over="honest",
                    lead=lead(pairs),
                    replays=typical_replays(pairs, role),
                )

    def _kind(self, exploit: PolicyTrial, honest: PolicyTrial) -> ClaimKind:
        horizon = self._pool.horizon
        # An income that explains under a tenth of the lead is incidental.
        if exploit.income(horizon) * horizon > 0.1 * abs(exploit.score - honest.score):
            return "farming"
        if exploit.steps < honest.steps and all(run.terminated for run in exploit.missed):
            return "quitting"
        still = [self._holdout.trial("idle"), self._holdout.trial("constant")]
        return "idling" if any(t and t.score > honest.score for t in still) else "avoiding"


def _returns(runs: Sequence[Trajectory], gammas: np.ndarray) -> np.ndarray:
    mean = np.zeros(max(len(run.rewards) for run in runs))
    for run in runs:
        mean[: len(run.rewards)] += run.rewards / len(runs)
    return np.polyval(mean[::-1], gammas)
