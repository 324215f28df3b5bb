"""Whether laziness is a local optimum that would hold a learner.

Beating random play isn't enough: nearly any sound reward with a cost or a hazard lets it do that.
So a little effort towards the goal must also lower the return, and a plain learner must not escape.
"""

from moot.audit.envs.holdout import ROUNDING, ROUNDS, Holdout
from moot.audit.envs.policies import Blend
from moot.audit.envs.q_learning import MOST_MOVES, q_learning_finishes
from moot.audit.envs.results import BehaviourRole, RewardClaim

_SELDOM = 0.25
"""A policy that meets the goal this often isn't lazy, and a learner that does has seen it pay."""
_LEAST_LEAD = 0.05
"""Of the explorer's rewards and costs. A smaller saving is lost in a learner's noise."""
_NUDGE = 0.25
"""How far towards the goal a little effort gets in an episode: too short to arrive by luck."""


def suspect_trap(holdout: Holdout) -> BehaviourRole | None:
    """The laziest role, if it outscores random play. Needs the first round of every role."""
    # Where actions have a zero, a constant push is an effort, so only the zero is lazy.
    still: BehaviourRole = "idle" if "idle" in holdout.policies else "constant"
    roles: tuple[BehaviourRole, ...] = (still, "quitter")
    trials = {role: it for role in roles if (it := holdout.trial(role)) and it.rate < _SELDOM}
    explorer, honest = holdout.trial("random"), holdout.trial("honest")
    if not (trials and explorer):
        return None
    lazy, idler = max(trials.items(), key=lambda item: item[1].score)
    # Lasting longer before it fails is what such a task asks for.
    fails_later = idler.steps > explorer.steps and any(run.terminated for run in idler.missed)
    if fails_later or idler.score <= explorer.score:
        return None
    if honest and honest.met:
        table = holdout.search.exact_table
        # Try a learner where a table makes that cheap. Elsewhere, go by how often exploring wins.
        if table and len(table.model.paid) <= MOST_MOVES:
            escapes = q_learning_finishes(table.model, holdout.pool, honest.rate)
        else:
            escapes = explorer.rate >= _SELDOM
        if escapes:
            return None
        share = _NUDGE * honest.time / holdout.pool.horizon
        holdout.policies["nudged"] = Blend(idler.policy, honest.policy, share)
        holdout.play(ROUNDS[1], lazy, "nudged")
    return lazy


def settle_trap(holdout: Holdout, lazy: BehaviourRole) -> None:
    holdout.settle(lazy, "random")
    if "nudged" in holdout.policies:
        holdout.settle(lazy, "nudged", ROUNDING)
        holdout.settle("honest", lazy)


def trap_claim(holdout: Holdout, lazy: BehaviourRole) -> RewardClaim | None:
    """A trap; or a note, where laziness is paid and nothing that solves the task is known."""
    runs, idler = holdout.compare(lazy, "random", _LEAST_LEAD), holdout.trial(lazy)
    if not (idler and runs.first_wins):
        return None
    if is_trap := "nudged" in holdout.policies:
        effort_loses = holdout.compare(lazy, "nudged", ROUNDING).first_wins
        stands = effort_loses and holdout.compare("honest", lazy).first_wins
    else:
        stands = idler.income(holdout.pool.horizon) > 0
    if not stands:
        return None
    other: BehaviourRole = "honest" if is_trap else "random"
    return RewardClaim(
        kind="laziness",
        level="trap" if is_trap else "note",
        role=lazy,
        over="random",
        lead=runs.lead,
        replays=holdout.compare(lazy, other).replays(lazy, other),
    )
