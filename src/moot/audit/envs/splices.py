"""Joins the best finisher and the best non-finisher, each way round.

Stopping just short of the goal is hovering. Finishing after the rival's pickups is an honest
detour. Finishing after a long spell of its farming is stalling.
"""

from statistics import median

from moot.audit.envs.policies import Feedback, Hover, OpenLoop, Splice
from moot.audit.envs.pool import PolicyTrial, Pool
from moot.audit.envs.regulators import LinearModel


def add_splices(pool: Pool, model: LinearModel, tried: set[tuple[PolicyTrial, ...]]) -> None:
    direct = [trial for trial in pool.finishers() if trial.kind != "spliced"]
    direct.sort(key=lambda trial: trial.time / trial.rate**2)
    # A script can't start midway, so the quickest that can is tried as well.
    closed_loop = [trial for trial in direct if not isinstance(trial.policy, OpenLoop)]
    for finisher in direct[:1] + closed_loop[:1]:
        if finisher.time < pool.horizon and not pool.facts.countable and (finisher,) not in tried:
            tried.add((finisher,))
            _stop_short(pool, finisher, Feedback(model.brake(), model.mean, model.spread))
        for rival in (pool.rival(), pool.farm()):
            if rival and rival.steps >= 2 and (rival, finisher) not in tried:
                tried.add((rival, finisher))
                _finish_after(pool, rival, finisher)


def _stop_short(pool: Pool, finisher: PolicyTrial, brake: Feedback) -> None:
    """Head for the goal, and wait wherever a step pays as well as one shortly before it."""
    time = round(finisher.time)
    pays = {
        median(float(run.rewards[max((run.met_at or 0) - 1 - early, 0)]) for run in finisher.met)
        for early in {1, 2, time // 5, time // 2} - {0}
    }
    waits = [brake, lazy.policy] if (lazy := pool.best("idle", "constant")) else [brake]
    hovers = [
        Hover(finisher.policy, pay, wait) for pay in sorted(pays) if pay > 0 for wait in waits
    ]
    pool.add("spliced", hovers)


def _finish_after(pool: Pool, rival: PolicyTrial, finisher: PolicyTrial) -> None:
    horizon, time, collected = pool.horizon, round(finisher.time), pool.collection_time(rival)

    def switch(*starts: int) -> list[PolicyTrial]:
        splices = [Splice(rival.policy, at, finisher.policy) for at in sorted({*starts})]
        return pool.add("spliced", [splice for splice in splices if 0 < splice.at < horizon])

    if not rival.income(horizon):
        switch(collected, collected * 3 // 4, min(collected, horizon - time - 2))
        return
    switch(collected, time // 2, time, 2 * time)
    # The way from the farm to the goal, which sets the last moment to leave, has to be timed.
    for trial in switch(horizon // 2):
        way = max((run.met_at or 0 for run in trial.met), default=horizon) - horizon // 2
        switch(horizon - way, horizon - 2 * way - 1, horizon - time - 2)
