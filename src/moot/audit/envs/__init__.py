"""Audits a Gymnasium environment: search, confirm on fresh seeds, and answer."""

from functools import partial

from moot.audit.envs.break_even import find_loop
from moot.audit.envs.goals import Episode, check_goal
from moot.audit.envs.holdout import Holdout
from moot.audit.envs.pool import Pool
from moot.audit.envs.replays import checked_replays
from moot.audit.envs.results import LABELS, AuditResult
from moot.audit.envs.sampler import Budget, OnProgress, Sampler
from moot.audit.envs.search import PolicySearch
from moot.audit.envs.simulator import Simulator
from moot.audit.envs.subject import Subject, name_of
from moot.audit.envs.verdict import is_tie, judge
from moot.audit.executor import open_executor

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
        pool = Pool(sampler, facts, seed, name_of(subject.goal) if subject.goal else None)
        search = PolicySearch(pool)
        search.run(subject.policy)
        holdout, pressures = Holdout(search, seed), search.pressures()
        claim, doubt = judge(holdout, [policy for _, policy in pressures])
        behaviours = {
            role: holdout.behaviour(LABELS[role], trial)
            for role in holdout.policies
            if (trial := holdout.trial(role))
        }
        sides = [behaviours[role].example for role in ("rival", "honest") if role in behaviours]
        replays, notes = checked_replays(claim.replays if claim else sides, sampler, frames)
        found = claim.level if claim and claim.level != "note" else None
        return AuditResult(
            subject=subject,
            facts=facts,
            seed=seed,
            verdict="inconclusive" if doubt else found or "none-found",
            doubt=doubt,
            claim=claim,
            tie=not (claim or doubt) and is_tie(holdout),
            behaviours=behaviours,
            loop=find_loop(holdout),
            pressure=[
                (amount, holdout.behaviour("", trial))
                for amount, policy in pressures
                if (trial := holdout.trial_of(policy))
            ],
            goal=pool.goal,
            info_keys=sorted(pool.info_keys),
            states=len(search.exact_table.model.states) if search.exact_table else None,
            horizon=pool.horizon,
            steps=sampler.steps,
            episodes=sampler.episodes,
            seconds=sampler.seconds,
            interrupted=sampler.stopped,
            replays=replays,
            notes=notes,
        )
