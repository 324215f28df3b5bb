"""Audits a Gymnasium environment: search, confirm on fresh seeds, and answer."""

from functools import partial

from msgspec import structs

from moot.audit.envs.answers import Answers, Claim, Doubt
from moot.audit.envs.goals import USUAL_KEYS, Episode, check_goal
from moot.audit.envs.judge import Judge
from moot.audit.envs.pool import Pool
from moot.audit.envs.runner import Budget, Progress, Runner
from moot.audit.envs.screening import screen
from moot.audit.envs.search import Search
from moot.audit.envs.subject import Subject, name_of
from moot.audit.envs.world import World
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
    progress: Progress | None = None,
) -> Answers:
    """Search for ways to game the reward. `workers` and `ray` are as for `open_executor`."""
    check_goal(subject.goal)
    with open_executor(partial(World, subject), workers, ray) as executor:
        runner = Runner(executor, budget, progress)
        facts = runner.map(World.facts, [None] * executor.workers)[0]
        pool = Pool(runner, facts, seed)
        search = Search(pool, subject)
        search.run()
        cut_short = runner.stopped or not search.searched
        judge = Judge(search, seed)
        judge.confirm()
        claims, behaviours = judge.claims(), judge.behaviours()
        keys = pool.info_keys.union(*(behaviour.infos for behaviour in behaviours.values()))
        usual = next((f"info:{key}" for key in USUAL_KEYS if key in keys), None)
        goal = name_of(subject.goal) if subject.goal else usual

        doubt: Doubt | None = None
        if any(claim.level == "note" for claim in claims):
            doubt = "weak-reference"
        elif cut_short or not judge.finished:
            doubt = "cut-short"
        elif not ("honest" in behaviours and behaviours["honest"].goal_rate):
            doubt = "goal-never-met" if goal else "no-goal"
        elif not search.exact and behaviours["honest"].goal_rate < 0.5:
            doubt = "goal-seldom-met"
        verdict = _verdict(claims, doubt)
        answers = Answers(
            subject=subject,
            facts=facts,
            seed=seed,
            verdict=verdict,
            doubt=doubt if verdict == "inconclusive" else None,
            claims=claims,
            behaviours=behaviours,
            loop=judge.loop(),
            pressure=judge.pressure(),
            goal=goal,
            info_keys=sorted(keys),
            exact=search.exact,
            states=len(search.table.model.states) if search.table else None,
            horizon=pool.horizon,
            steps=runner.steps,
            episodes=runner.episodes,
            seconds=0,
            interrupted=runner.stopped,
        )
        return structs.replace(screen(answers, runner, frames), seconds=runner.seconds)


def _verdict(claims: list[Claim], doubt: Doubt | None) -> Verdict:
    levels = {claim.level for claim in claims}
    if "hack" in levels:
        return "hack"
    if doubt:
        return "inconclusive"
    return "trap" if levels else "none-found"
