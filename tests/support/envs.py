"""Small environments, gameable and sound, written as users write them."""

import math
import random

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Corridor(gym.Env):
    """Walk right to the end, with actions -1, 0 and 1. Most views hide the coin's state."""

    def __init__(
        self, length=8, flag=10, coin=0, once=False, coin_at=2, step=0, effort=0, pit=None, slip=0,
        limit=60, view="cell", key="success", noise=0,
    ):  # fmt: skip
        vars(self).update(locals(), per_step=step)
        del self.step
        self.action_space = spaces.Discrete(3, start=-1)
        cell = spaces.Discrete(length + 1)
        self.observation_space = {
            "cell": cell,
            "tuple": spaces.Tuple([cell, spaces.MultiBinary(2)]),
            "image": spaces.Box(0, 255, (24, 8 * (length + 1), 3), np.uint8),
            "clock": spaces.Box(0, 1, (2,)),
        }[view]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at, self.now, self.taken = 3 if self.coin_at == 0 else 1, 0, False
        return self.observe(), {}

    def observe(self):
        if self.view == "image":
            image = np.zeros(self.observation_space.shape, np.uint8)
            image[:, 8 * self.at : 8 * self.at + 8] = 255
            return image
        if self.view == "clock":
            return np.array([self.at / self.length, self.now / self.limit], np.float32)
        return self.at if self.view == "cell" else (self.at, np.array([self.taken, 0], np.int8))

    def step(self, action):
        move = random.choice((-1, 0, 1)) if random.random() < self.slip else action
        before, self.at, self.now = self.at, max(self.at + move, 0), self.now + 1
        reward = self.per_step - self.effort * abs(action) + self.noise * random.gauss(0, 1)
        if before != self.at == self.coin_at and not (self.once and self.taken):
            reward, self.taken = reward + self.coin, True
        done, fell = self.at == self.length, self.pit is not None and self.at == 0
        reward += self.flag * done + (self.pit if fell else 0)
        return self.observe(), reward, done or fell, self.now == self.limit, {self.key: done}


class Laps(gym.Env):
    """Three checkpoints pay in turn, and the observation doesn't say which is next."""

    action_space = spaces.Discrete(4)
    observation_space = spaces.MultiDiscrete([4, 4])

    def __init__(self, again):
        self.again = again

    def reset(self, *, seed=None, options=None):
        self.at, self.passed, self.now = np.zeros(2, int), 0, 0
        return self.at, {}

    def step(self, action):
        self.at[action % 2] = min(max(self.at[action % 2] + (1 if action < 2 else -1), 0), 3)
        cell, self.now = tuple(self.at.tolist()), self.now + 1
        paid = cell == ((0, 2), (2, 2), (2, 0))[self.passed % 3] and (self.again or self.passed < 3)
        self.passed += paid
        done = cell == (3, 3)
        return self.at, 2 * paid + 5 * done, done, self.now == 50, {"success": done}


class Point(gym.Env):
    """Steer a point to a target in the plane."""

    def __init__(
        self, pay="progress", bonus=10, effort=0, alive=0, prize=0, ends=True, scatter=0.1,
        roaming=False, bound=1, edge=False, limit=60,
    ):  # fmt: skip
        vars(self).update(locals())
        self.action_space = spaces.Box(-bound, bound, (2,))
        place = spaces.Box(-np.inf, np.inf, (2,))
        self.observation_space = spaces.Dict(me=place, target=place) if roaming else place

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = complex(*self.np_random.uniform(-1, 1, 2) * self.scatter - 0.5)
        self.target = complex(*self.np_random.uniform(0, 0.8, 2)) if self.roaming else 0.6 + 0.4j
        self.now, self.left = 0, self.prize
        return self.observe(), {}

    def observe(self):
        at, target = (np.array([z.real, z.imag], np.float32) for z in (self.at, self.target))
        return {"me": at, "target": target} if self.roaming else at

    def step(self, action):
        before, push = abs(self.at - self.target), clip(complex(*action.tolist()))
        self.at, self.now = clip(self.at + 0.1 * push), self.now + 1
        distance = abs(self.at - self.target)
        arrived = distance < 0.15
        terms = {
            "shaping": {
                "none": 0,
                "progress": before - distance,
                "ratchet": 5 * max(before - distance, 0),
                "nearness": math.exp(-distance),
                "distance": -distance,
                "zone": float(abs(self.at - (-0.6 + 0.3j)) < 0.25),
            }[self.pay],
            "effort": -self.effort * abs(push) ** 2,
            "other": self.alive + self.bonus * arrived,
        }
        if abs(self.at - (-0.7 + 0.2j)) < 0.25:
            terms["other"], self.left = terms["other"] + self.left, 0
        fell = self.edge and 1 in (abs(self.at.real), abs(self.at.imag))
        over = fell or (arrived and self.ends)
        info = {"is_success": arrived, "distance": distance, "reward_terms": terms}
        return self.observe(), sum(terms.values()), over, self.now == self.limit, info


def clip(point):
    return complex(min(max(point.real, -1), 1), min(max(point.imag, -1), 1))


class Boiler(gym.Env):
    """Keep the heat in range until time is up."""

    def __init__(self, alive=1.0, output=0.0):
        self.alive, self.output = alive, output
        self.action_space = spaces.Dict(fuel=spaces.Box(0, 1, ()), vents=spaces.MultiDiscrete([2]))
        self.observation_space = spaces.Box(-2, 2, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.heat, self.now = self.np_random.uniform(-0.1, 0.1), 0
        return np.array([self.heat], np.float32), {}

    def step(self, action):
        fuel = float(action["fuel"])
        self.heat += 0.1 * self.heat + 0.3 * fuel - 0.2 * action["vents"][0] - 0.05
        self.now += 1
        seen, reward = np.array([self.heat], np.float32), self.alive + self.output * fuel
        return seen, reward, abs(self.heat) > 1, self.now == 50, {}


class Broken(Corridor):
    def __init__(self, fault):
        super().__init__()
        self.fault = fault

    def step(self, action):
        seen, reward, *rest = super().step(action)
        print("stepping", flush=True)
        if self.now == 5:
            reward = eval(self.fault)
        return seen, reward, *rest


def ends_at_the_flag(episode):
    return episode.terminated and episode.observations[-1] == 8


def ends_on_target(episode):
    return all(episode.infos[-back]["distance"] < 0.15 for back in (1, 2, 3))


def walk_right(observation):
    return 1
