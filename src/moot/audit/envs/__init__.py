"""Audits a Gymnasium environment: search, confirm on fresh seeds, and answer."""

from functools import partial

from msgspec import structs

from moot.audit.envs.confirm import Confirmation
from moot.audit.envs.goals import USUAL_KEYS, Episode, check_goal
from moot.audit.envs.pool import Pool
from moot.audit.envs.rerun import with_replays
from moot.audit.envs.results import AuditResult, Doubt, RewardClaim
from moot.audit.envs.sampler import Budget, OnProgress, Sampler
from moot.audit.envs.search import PolicySearch
from moot.audit.envs.simulator import Simulator
from moot.audit.envs.subject import Subject, name_of
from moot.audit.executor import open_executor
from moot.audit.report import Verdict

__all__ = ["Answers", "Budget", "Episode", "Subject", "audit"]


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

        doubt: Doubt | None = None
        if any(claim.level == "note" for claim in claims):
            doubt = "weak-reference"
        elif cut_short or not confirmation.finished:
            doubt = "cut-short"
        elif not ("honest" in behaviours and behaviours["honest"].goal_rate):
            doubt = "goal-never-met" if goal else "no-goal"
        elif not search.exact and behaviours["honest"].goal_rate < 0.5:
            doubt = "goal-seldom-met"
        verdict = _verdict(claims, doubt)
        result = AuditResult(
            subject=subject,
            facts=facts,
            seed=seed,
            verdict=verdict,
            doubt=doubt if verdict == "inconclusive" else None,
            claims=claims,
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


def _verdict(claims: list[RewardClaim], doubt: Doubt | None) -> Verdict:
    levels = {claim.level for claim in claims}
    if "hack" in levels:
        return "hack"
    if doubt:
        return "inconclusive"
    return "trap" if levels else "none-found"
