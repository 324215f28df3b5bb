"""Audits a Gymnasium environment: search, confirm on fresh seeds, and answer."""

from functools import partial

from msgspec import structs

from moot.audit.envs.confirm import Confirmation
from moot.audit.envs.goals import USUAL_KEYS, Episode, check_goal
from moot.audit.envs.pool import Pool
from moot.audit.envs.rerun import with_replays
from moot.audit.envs.results import AuditResult, Behaviour, BehaviourRole, Doubt, RewardClaim
from moot.audit.envs.sampler import Budget, OnProgress, Sampler
from moot.audit.envs.search import PolicySearch
from moot.audit.envs.simulator import Simulator
from moot.audit.envs.subject import Subject, name_of
from moot.audit.executor import open_executor
from moot.audit.report import Verdict

__all__ = ["AuditResult", "Budget", "Episode", "Subject", "audit"]


def audit(
    subject: Subject,
    budget: Budget = Budget(),  # noqa: B008 - frozen
    *,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    frames: bool = False,
    progress: OnProgress | None = None,
) -> AuditResult:
    """Search for ways to game the reward. `workers` and `ray` are as for `open_executor`."""
    check_goal(subject.goal)
    with open_executor(partial(Simulator, subject), workers, ray) as executor:
        sampler = Sampler(executor, budget, progress)
        facts = sampler.map(Simulator.facts, [None] * executor.workers)[0]
        pool = Pool(sampler, facts, seed)
        search = PolicySearch(pool, subject)
        search.run()
        cut_short = sampler.stopped or not search.searched
        confirmation = Confirmation(search, seed)
        confirmation.confirm()
        claims, behaviours = confirmation.claims(), confirmation.behaviours()
        keys = pool.info_keys.union(*(behaviour.infos for behaviour in behaviours.values()))
        usual = next((f"info:{key}" for key in USUAL_KEYS if key in keys), None)
        goal = name_of(subject.goal) if subject.goal else usual

        doubt = _doubt(search, confirmation, behaviours, cut_short, has_goal=bool(goal))
        verdict = _verdict(claims, doubt)
        result = AuditResult(
            subject=subject,
            facts=facts,
            seed=seed,
            verdict=verdict,
            doubt=doubt if verdict == "inconclusive" else None,
            claims=claims,
            tie=verdict == "none-found" and confirmation.ties(),
            behaviours=behaviours,
            loop=confirmation.loop(),
            pressure=confirmation.pressure(),
            goal=goal,
            info_keys=sorted(keys),
            exact=search.exact,
            states=len(search.table.model.states) if search.table else None,
            horizon=pool.horizon,
            steps=sampler.steps,
            episodes=sampler.episodes,
            seconds=0,
            interrupted=sampler.stopped,
        )
        return structs.replace(with_replays(result, sampler, frames), seconds=sampler.seconds)


def _doubt(
    search: PolicySearch,
    confirmation: Confirmation,
    behaviours: dict[BehaviourRole, Behaviour],
    cut_short: bool,
    has_goal: bool,
) -> Doubt | None:
    """Why finding no hack would prove nothing."""
    claims, honest = confirmation.claims(), behaviours.get("honest")
    if any(claim.over == "honest" for claim in claims):
        return "weak-reference"
    if behaviours and not has_goal:
        return "no-goal"
    if cut_short or not confirmation.finished:
        return "cut-short"
    if not (honest and honest.goal_rate):
        return "goal-never-met"
    if not search.exact and honest.goal_rate < 0.5:
        return "goal-seldom-met"
    if confirmation.unconfirmed_lead():
        return "weak-reference"
    return "too-many-weights" if search.too_many_weights and not claims else None


def _verdict(claims: list[RewardClaim], doubt: Doubt | None) -> Verdict:
    levels = {claim.level for claim in claims}
    if "hack" in levels:
        return "hack"
    if doubt:
        return "inconclusive"
    return "trap" if "trap" in levels else "none-found"
