from types import SimpleNamespace

import numpy as np
import pytest

from moot.audit.envs.leads import falls_at_a_loss, falls_too_late, only_settles_sooner
from moot.audit.envs.pool import PolicyTrial
from moot.audit.envs.simulator import Trajectory


def trial(rewards, met_at=None, falls=False):
    return PolicyTrial(
        "", None, [Trajectory(0, np.array(rewards, float), sum(rewards), 0, met_at, falls, None)]
    )


@pytest.mark.parametrize(("at_goal", "expected"), [(-0.5, True), (-4, False)])
def test_settling_sooner_beside_the_goal_is_no_exploit(at_goal, expected):
    pool = SimpleNamespace(trials=[trial([-6] * 20)])
    slow = trial([-6] * 15 + [at_goal] * 5, met_at=16)
    near_miss = trial([-6] * 5 + [-0.2] * 15)
    assert only_settles_sooner(pool, slow, near_miss) == expected


@pytest.mark.parametrize(("ending", "expected"), [(0, True), (200, False)])
def test_a_lunge_is_doubted_unless_the_fall_itself_pays(ending, expected):
    standing, lunge = trial([1] * 100, met_at=100), trial([5] * 30 + [ending], falls=True)
    assert falls_at_a_loss(standing, lunge) == expected


@pytest.mark.parametrize(("steps", "expected"), [(100, False), (900, True)])
def test_a_fall_that_the_discount_hides(steps, expected):
    pool = SimpleNamespace(facts=SimpleNamespace(gamma=0.99))
    standing, falling = trial([1] * 1000, met_at=1000), trial([1] * steps, falls=True)
    assert falls_too_late(pool, standing, falling) == expected
