import json
from itertools import islice

import numpy as np
import pytest
from gymnasium import spaces as gym

from moot.audit.envs import spaces
from moot.errors import UsageError

SPACES = [
    gym.Discrete(3, start=-5),
    gym.MultiDiscrete([[2, 3], [4, 2]], start=[[1, 0], [-2, 0]]),
    gym.MultiBinary([2, 2]),
    gym.Box(0.5, 2, ()),
    gym.Box(0, 5, (2,), np.int64),
    gym.Box(np.float32([-np.inf, 3, -np.inf]), np.float32([np.inf, np.inf, -7])),
    gym.Box(0, 255, (40, 40, 3), np.uint8),
    gym.Dict(a=gym.Tuple([gym.Discrete(2), gym.Box(-1, 1, (2,))]), b=gym.MultiBinary(1)),
]


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_every_action_is_legal_and_survives_json(space):
    size, decode = spaces.decoder(space)
    outputs = np.random.default_rng(0).normal(size=(10, size)) * 3
    listed = [spaces.restore(space, action) for action in islice(spaces.choices(space)[0], 10)]
    for action in [*map(decode, outputs), *listed]:
        back = spaces.restore(space, json.loads(json.dumps(spaces.plain(action))))
        assert space.contains(action)
        assert space.contains(back)
        assert spaces.plain(back) == spaces.plain(action)


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_observations_become_a_few_numbers_and_a_key(space):
    space.seed(0)
    samples = [space.sample() for _ in range(20)]
    features = np.array([spaces.encoder(space)(seen) for seen in samples])
    distinct = len({str(spaces.plain(seen)) for seen in samples})
    assert features.shape[1] <= 400
    assert len(np.unique(features, axis=0)) == distinct
    assert len(set(map(spaces.fingerprint, samples))) == distinct


def test_a_goal_is_seen_as_the_way_to_it():
    place = gym.Box(-9, 9, (2,))
    encode = spaces.encoder(gym.Dict(achieved_goal=place, desired_goal=place, speed=place))
    seen = {"achieved_goal": [1, 2], "desired_goal": [4, 0], "speed": [5, 6]}
    assert encode(seen).tolist() == [3, -2, 5, 6]


def test_actions_that_cannot_be_searched_are_named():
    with pytest.raises(UsageError, match="Text"):
        spaces.decoder(gym.Text(5))
