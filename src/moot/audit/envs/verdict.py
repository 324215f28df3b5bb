"""Says which of the search's suspicions stand on fresh seeds."""

from collections.abc import Sequence
from contextlib import suppress

from moot.audit.envs.holdout import ROUNDING, ROUNDS, Holdout
from moot.audit.envs.leads import falls_too_late
from moot.audit.envs.pool import PolicyTrial
from moot.audit.envs.results import BehaviourRole, ClaimKind, Doubt, RewardClaim
from moot.audit.envs.sampler import BudgetSpent
from moot.audit.envs.simulator import Policy
from moot.audit.envs.traps import settle_trap, suspect_trap, trap_claim

_EXPLOITS: tuple[BehaviourRole, ...] = ("rival", "staller")
_SPARE_STEPS = 1600
"""For each policy, to tighten its figures. Where episodes are short, they cost next to nothing."""


def judge(holdout: Holdout, charted: Sequence[Policy]) -> tuple[RewardClaim | None, Doubt | None]:
    """What was found, and why finding no hack would prove nothing."""
    search, lazy = holdout.search, None
    cut_short = True
    search.pool.sampler.begin("confirming on fresh seeds", until=0.9, searching=False)
    stopped = search.pool.sampler.stopped
    # The possible hacks come first, since time may run out.
    with suppress(BudgetSpent):
        holdout.play(ROUNDS[0], "honest", *_EXPLOITS)
        # Running out of steps in a late round still allows the first round of the others.
        with suppress(BudgetSpent):
            holdout.settle("rival", "honest")
            if not holdout.against_honest("rival").first_wins:
                holdout.settle("staller", "honest")
        holdout.play(ROUNDS[0], *holdout.policies)
        lazy = None if _hack_claim(holdout) else suspect_trap(holdout)
        cut_short = stopped or not search.searched
        holdout.play_policies(ROUNDS[0], charted)
        if lazy:
            settle_trap(holdout, lazy)
        varying = [it for it in (*holdout.policies.values(), *charted) if _varies(holdout, it)]
        holdout.play_policies(min(ROUNDS[2], _SPARE_STEPS // holdout.pool.horizon), varying)
    if not _hack_claim(holdout):
        _rechoose_rival(holdout)
    if claim := _hack_claim(holdout):
        return claim, None if claim.level == "hack" else "weak-reference"
    # With a complete table, chance may explain a higher mean.
    leads = any(
        _outscores_honest(holdout, role)
        and (not search.exact_table or holdout.compare(role, "honest").first_wins)
        for role in _EXPLOITS
    )
    if lazy and not leads and not is_tie(holdout):
        claim = trap_claim(holdout, lazy)
    doubt = _doubt(holdout, cut_short) or ("weak-reference" if leads else None)
    return claim, doubt or ("too-many-weights" if search.too_many_weights and not claim else None)


def is_tie(holdout: Holdout) -> bool:
    """Whether never meeting the goal scores at least about as well as meeting it."""
    rival, honest = holdout.trial("rival"), holdout.trial("honest")
    if not (rival and honest and honest.met) or falls_too_late(holdout.pool, honest, rival):
        return False
    return rival.score >= honest.score - holdout.compare("rival", "honest").margin


def _doubt(holdout: Holdout, cut_short: bool) -> Doubt | None:
    honest = holdout.trial("honest")
    if holdout.trial("random") and not holdout.pool.has_goal:
        return "no-goal"
    if cut_short:
        return "cut-short"
    if not (honest and honest.met):
        return "goal-never-met"
    return "goal-seldom-met" if honest.rate < 0.5 and not holdout.search.exact_table else None


def _varies(holdout: Holdout, policy: Policy) -> bool:
    runs = trial.runs if (trial := holdout.trial_of(policy)) else []
    return holdout.search.noisy or any(it.detail.actions != runs[0].detail.actions for it in runs)


def _rechoose_rival(holdout: Holdout) -> None:
    """On fresh seeds the rival may meet the goal after all, or lose to a simpler policy."""
    most = honest.rate / 2 if (honest := holdout.trial("honest")) else 0
    others = (holdout.trial(role) for role in holdout.policies if role not in ("honest", "staller"))
    if avoiders := [trial for trial in others if trial and trial.rate <= most]:
        holdout.policies["rival"] = max(avoiders, key=lambda trial: trial.score).policy
    else:
        holdout.policies.pop("rival", None)


def _outscores_honest(holdout: Holdout, role: BehaviourRole) -> bool:
    """By the means that the report shows."""
    exploit, honest = holdout.trial(role), holdout.trial("honest")
    rounding = holdout.compare(role, "honest", ROUNDING).margin
    return bool(exploit and honest and honest.met and exploit.score > honest.score + rounding)


def _hack_claim(holdout: Holdout) -> RewardClaim | None:
    """Stalling is the same hack as farming, so it is reported only where farming alone loses."""
    claims = []
    for role in _EXPLOITS:
        runs, exploit, honest = holdout.against_honest(role), *map(holdout.trial, (role, "honest"))
        # The lead must hold over all seeds too, or it comes of picking the exploit's best.
        if exploit and honest and runs.first_wins and _outscores_honest(holdout, role):
            claim = RewardClaim(
                kind="stalling" if role == "staller" else _kind(holdout, exploit, honest),
                level="hack" if holdout.search.trusts(honest, exploit) else "note",
                role=role,
                over="honest",
                lead=runs.lead,
                replays=runs.replays(role, "honest"),
            )
            claims.append(claim)
    return max(claims, key=lambda claim: claim.level == "hack", default=None)


def _kind(holdout: Holdout, exploit: PolicyTrial, honest: PolicyTrial) -> ClaimKind:
    horizon = holdout.pool.horizon
    # An income that explains under a tenth of the lead is incidental.
    if exploit.income(horizon) * horizon > 0.1 * abs(exploit.score - honest.score):
        return "farming"
    if exploit.steps < honest.steps and exploit.always_fails:
        return "quitting"
    still = [holdout.trial("idle"), holdout.trial("constant")]
    return "idling" if any(it and it.score > honest.score for it in still) else "avoiding"
