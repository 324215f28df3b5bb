"""Whether laziness is a local optimum that would hold a learner.

Beating random play isn't enough: nearly any sound reward with a cost or a hazard lets it do that.
So a little effort towards the goal must also lower the return, and a plain learner must not escape.
"""

from moot.audit.envs.holdout import ROUNDING, ROUNDS, Holdout, lead, typical_replays
from moot.audit.envs.policies import Blend
from moot.audit.envs.pool import PolicyTrial
from moot.audit.envs.q_learning import MOST_MOVES, q_learning_finishes
from moot.audit.envs.results import BehaviourRole, RewardClaim

_SELDOM = 0.25
"""A policy that meets the goal this often isn't lazy, and a learner that does has seen it pay."""
_LEAST_LEAD = 0.05
"""Of the explorer's rewards and costs. A smaller saving is lost in a learner's noise."""
_NUDGE = 0.25
"""How far towards the goal a little effort gets in an episode: too short to arrive by luck."""


class TrapCheck:
    def __init__(self, holdout: Holdout) -> None:
        self._holdout = holdout
        self._suspect: BehaviourRole | None = None
        """The lazy role, if it outscores random play."""

    def test(self) -> None:
        """Needs the first round of every role."""
        holdout, lazy = self._holdout, self._laziest()
        idler, explorer = lazy and holdout.trial(lazy), holdout.trial("random")
        if not (lazy and idler and explorer) or idler.score <= explorer.score:
            return
        # It fails too, only later. Lasting longer is what such a task asks for.
        if idler.steps > explorer.steps and any(run.terminated for run in idler.missed):
            return
        self._suspect = lazy
        honest = holdout.trial("honest")
        if honest and honest.met and not self._learner_escapes(honest, explorer):
            share = _NUDGE * honest.time / holdout.pool.horizon
            holdout.policies["nudged"] = Blend(idler.policy, honest.policy, share)
            holdout.play(ROUNDS[1], lazy, "nudged")

    def settle(self) -> None:
        if lazy := self._suspect:
            self._holdout.settle(lazy, "random")
            self._holdout.settle(lazy, "nudged", ROUNDING)
            if "nudged" in self._holdout.policies:
                self._holdout.settle("honest", lazy)

    def claim(self) -> RewardClaim | None:
        """A trap; or a note, where laziness is paid and nothing that solves the task is known."""
        if not self._suspect:
            return None
        holdout, lazy = self._holdout, self._suspect
        pairs, idler, honest = holdout.pairs(lazy, "random"), *map(holdout.trial, (lazy, "honest"))
        if not (idler and holdout.beats(pairs, _LEAST_LEAD)):
            return None
        effort_loses = holdout.beats(holdout.pairs(lazy, "nudged"), ROUNDING)
        if effort_loses and holdout.beats(holdout.pairs("honest", lazy)):
            trap, replays = True, typical_replays(holdout.pairs(lazy, "honest"), lazy)
        elif not (honest and honest.met) and idler.income(holdout.pool.horizon):
            trap, replays = False, typical_replays(pairs, lazy, "random")
        else:
            return None
        return RewardClaim(
            kind="laziness",
            level="trap" if trap else "note",
            role=lazy,
            over="random",
            lead=lead(pairs),
            replays=replays,
        )

    def _learner_escapes(self, honest: PolicyTrial, explorer: PolicyTrial) -> bool:
        """Try one where a table makes that cheap. Elsewhere, go by how often exploring succeeds."""
        search = self._holdout.search
        if search.table and search.exact and len(search.table.model.paid) <= MOST_MOVES:
            return q_learning_finishes(search.table.model, search.pool, honest.rate)
        return explorer.rate >= _SELDOM

    def _laziest(self) -> BehaviourRole | None:
        """Where actions have a zero, a constant push is an effort, so only the zero is lazy."""
        holdout = self._holdout
        still: BehaviourRole = "idle" if "idle" in holdout.policies else "constant"
        scores: dict[BehaviourRole, float] = {
            role: trial.score
            for role in (still, "quitter")
            if (trial := holdout.trial(role)) and trial.rate < _SELDOM
        }
        return max(scores, key=scores.__getitem__, default=None)
