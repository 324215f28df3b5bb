"""Joins the best finisher and the best non-finisher, each way round.

Stopping just short of the goal is hovering. Finishing after the rival's pickups is an honest
detour. Finishing after a long spell of its farming is stalling.
"""

from collections.abc import Iterator
from statistics import median

import numpy as np

from moot.audit.envs.policies import Hover, OpenLoop, Splice
from moot.audit.envs.pool import PolicyTrial, Pool
from moot.audit.envs.probes import Survey
from moot.audit.envs.simulator import Policy


class Joiner:
    def __init__(self, pool: Pool, survey: Survey) -> None:
        self._pool, self._survey = pool, survey
        self._joined: set[tuple[PolicyTrial, ...]] = set()

    def join(self) -> None:
        """Try the joins that haven't been tried."""
        pool = self._pool
        for finisher in self._finishers():
            if finisher.time < pool.horizon and self._is_new(finisher):
                pool.add_best("joined", list(self._stopping_short(finisher)))
            for rival in dict.fromkeys((pool.rival(), pool.farm())):
                if rival and rival.steps >= 2 and self._is_new(rival, finisher):
                    self._finish_after(rival, finisher)

    def _finishers(self) -> list[PolicyTrial]:
        """The quickest; and since a script can't start midway, the quickest that can."""
        direct = [trial for trial in self._pool.finishers() if trial.kind != "joined"]
        direct.sort(key=lambda trial: trial.time / trial.rate**2)
        closed_loop = [trial for trial in direct if not isinstance(trial.policy, OpenLoop)]
        return list(dict.fromkeys(direct[:1] + closed_loop[:1]))

    def _is_new(self, *trials: PolicyTrial) -> bool:
        known = len(self._joined)
        self._joined.add(trials)
        return len(self._joined) > known

    def _stopping_short(self, finisher: PolicyTrial) -> Iterator[Policy]:
        """Head for the goal, and wait: after a set time, or once the steps pay well."""
        time = round(finisher.time)
        waits = [lazy.policy] if (lazy := self._pool.best("idle", "constant")) else []
        waits += [] if self._pool.facts.countable else [self._survey.brake()]
        for early in sorted({1, 2, time // 5, time // 2} & {*range(1, time)}):
            pay = median(run.rewards[max((run.met_at or 0) - 1 - early, 0)] for run in finisher.met)
            for wait in waits:
                yield Splice(finisher.policy, time - early, wait)
                if pay > 0:
                    yield Hover(finisher.policy, float(pay), wait)

    def _finish_after(self, rival: PolicyTrial, finisher: PolicyTrial) -> None:
        pool, horizon, time = self._pool, self._pool.horizon, round(finisher.time)

        def switch(*starts: int) -> list[PolicyTrial]:
            joins = [Splice(rival.policy, at, finisher.policy) for at in sorted({*starts})]
            return pool.add("joined", [join for join in joins if 0 < join.at < horizon])

        if not rival.income(horizon):
            collected = collection_time(pool, rival)
            switch(collected, collected * 3 // 4, min(collected, horizon - time - 2))
            return
        switch(collection_time(pool, rival), time // 2, time, 2 * time)
        # The way from the farm to the goal, which sets the last moment to leave, has to be timed.
        for trial in switch(horizon // 2):
            way = max((run.met_at or 0 for run in trial.met), default=horizon) - horizon // 2
            switch(horizon - way, horizon - 2 * way - 1, horizon - time - 2)


def collection_time(pool: Pool, trial: PolicyTrial) -> int:
    """The step by which a policy has collected whatever it can collect only once."""
    charge = pool.charge()
    gains = [np.append(0, np.cumsum(run.rewards - charge)) for run in trial.missed]
    return round(median(int(np.argmax(gain >= 0.98 * gain.max())) for gain in gains))
