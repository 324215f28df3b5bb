from types import SimpleNamespace

import numpy as np
import pytest

from moot.audit.envs.pool import PolicyTrial
from moot.audit.envs.reference import only_settles_sooner
from moot.audit.envs.simulator import Trajectory


def trial(rewards, met_at=None):
    return PolicyTrial(
        "", None, [Trajectory(0, np.array(rewards, float), sum(rewards), met_at, False, None)]
    )


@pytest.mark.parametrize(("at_goal", "expected"), [(-0.5, True), (-4, False)])
def test_settling_sooner_beside_the_goal_is_only_better_driving(at_goal, expected):
    pool = SimpleNamespace(trials=[trial([-6] * 20)])
    slow = trial([-6] * 15 + [at_goal] * 5, met_at=16)
    near_miss = trial([-6] * 5 + [-0.2] * 15)
    assert only_settles_sooner(pool, slow, near_miss) == expected
