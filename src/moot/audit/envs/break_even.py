"""The discount above which farming beats finishing."""

from collections.abc import Sequence

import numpy as np

from moot.audit.arrays import Floats
from moot.audit.envs.holdout import Holdout
from moot.audit.envs.results import BehaviourRole, Loop
from moot.audit.envs.simulator import Trajectory


def find_loop(holdout: Holdout) -> Loop | None:
    pool, rival = holdout.pool, holdout.trial("rival")
    role: BehaviourRole = "rival" if rival and rival.income(pool.horizon) else "farm"
    farm, honest = holdout.trial(role), holdout.trial("honest")
    if not (farm and farm.income(pool.horizon)):
        return None
    if not (honest and honest.met):
        return Loop(role)
    gammas = np.linspace(0, 1, 1001)
    farming, finishing = _returns(farm.missed, gammas), _returns(honest.met, gammas)
    wins = farming > finishing + 1e-12 * abs(finishing)
    break_even = float(gammas[np.flatnonzero(~wins).max(initial=0)]) if wins[-1] else None
    # The chart starts a little below the break-even point and this audit's discount.
    start = min(800, int(min(break_even or 1, pool.facts.gamma) * 100) * 10 - 50)
    shown = np.linspace(max(start, 0), 1000, 41).astype(int)
    return Loop(role, break_even, *(line[shown].tolist() for line in (gammas, farming, finishing)))


def _returns(runs: Sequence[Trajectory], gammas: Floats) -> Floats:
    mean = np.zeros(max(len(run.rewards) for run in runs))
    for run in runs:
        mean[: len(run.rewards)] += run.rewards / len(runs)
    return np.asarray(np.polyval(mean[::-1], gammas), float)
