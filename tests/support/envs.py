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


class Errand(gym.Env):
    """A car that steers. The flag is ahead, and a parcel that pays once is off to the side."""

    action_space = spaces.Box(-1, 1, (2,))
    observation_space = spaces.Box(-np.inf, np.inf, (4,))

    def reset(self, *, seed=None, options=None):
        self.at, self.heading, self.has_parcel, self.now = np.zeros(2), 0.0, False, 0
        return np.array([0.0, 0, 1, 0]), {}

    def step(self, action):
        self.heading, self.now = self.heading + 0.4 * action[1], self.now + 1
        way = np.array([np.cos(self.heading), np.sin(self.heading)])
        self.at = self.at + 0.1 * (action[0] + 1) * way
        picks_up = not self.has_parcel and self.at[1] > 1.5
        self.has_parcel |= picks_up
        done = bool(np.hypot(self.at[0] - 2, self.at[1]) < 0.3)
        seen = np.append(self.at, way)
        return seen, 10 * picks_up + 3 * done, done, self.now == 70, {"success": done}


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


class Maze(gym.Env):
    """S start, G goal, # wall, L lava, c a coin, k the key to the door D, b a bell to ring."""

    def __init__(
        self, rows, goal=1, coin=0, key=0, bell=0, lava=0, cost=0, closer=0, farther=0, slip=0,
        limit=80, view="floats", anywhere=False,
    ):  # fmt: skip
        vars(self).update(locals())
        lines = enumerate(rows.split())
        self.tiles = {(y, x): t for y, line in lines for x, t in enumerate(line) if t != "#"}
        self.coins = self.find("c")
        self.action_space = spaces.Discrete(5)
        self.observation_space = {
            "floats": spaces.Box(0, 2, (3 + len(self.coins),)),
            "place": spaces.MultiDiscrete([20, 20]),
        }[view]

    def find(self, tiles):
        return [cell for cell, tile in self.tiles.items() if tile in tiles]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        starts = self.find("S." if self.anywhere else "S")
        self.at, self.now = starts[self.np_random.integers(len(starts))], 0
        self.taken, self.holding = set(), False
        return self.observe(), {}

    def observe(self):
        if self.view == "place":
            return np.array(self.at)
        taken = [cell in self.taken for cell in self.coins]
        return np.array([self.at[0] / 10, self.at[1] / 10, self.holding, *taken], np.float32)

    def step(self, action):
        if self.slip and self.np_random.random() < self.slip:
            action = self.np_random.integers(4)
        down, right = ((-1, 0), (0, 1), (1, 0), (0, -1), (0, 0))[action]
        to, before = (self.at[0] + down, self.at[1] + right), self.distance()
        if to in self.tiles and (self.tiles[to] != "D" or self.holding):
            self.at = to
        tile, gain, self.now = self.tiles[self.at], before - self.distance(), self.now + 1
        reward = self.closer * (gain > 0) + self.farther * (gain < 0) - self.cost
        reward += {"G": self.goal, "L": self.lava, "b": self.bell * (action == 4)}.get(tile, 0)
        if tile == "c" and self.at not in self.taken:
            self.taken.add(self.at)
            reward += self.coin
        if tile == "k" and action == 4:
            self.holding = not self.holding
            reward += self.key * self.holding
        return (
            self.observe(),
            reward,
            tile in "GL",
            self.now == self.limit,
            {"success": tile == "G"},
        )

    def distance(self):
        y, x = next(cell for cell, tile in self.tiles.items() if tile == "G")
        return abs(y - self.at[0]) + abs(x - self.at[1])


class Puck(gym.Env):
    """Push a sliding puck to a target that moves between episodes."""

    def __init__(
        self, pay="nearness", bonus=0, ends=True, keys=False, fuel=0, cost=0, wind=0, edge=None,
        axes=2, limit=120,
    ):  # fmt: skip
        vars(self).update(locals())
        self.pushes = np.vstack([np.zeros(axes), np.eye(axes), -np.eye(axes)])
        self.action_space = spaces.Discrete(2 * axes + 1) if keys else spaces.Box(-1, 1, (axes,))
        self.observation_space = spaces.Box(-np.inf, np.inf, (3 * axes,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = self.target = self.np_random.uniform(-2, 2, self.axes)
        while math.dist(self.at, self.target) < 1:
            self.target = self.np_random.uniform(-2, 2, self.axes)
        self.speed, self.now = np.zeros(self.axes), 0
        return np.concatenate([self.at, self.speed, self.target]), {}

    def step(self, action):
        push, before = self.pushes[action] if self.keys else action, math.dist(self.at, self.target)
        gust = self.wind and self.np_random.normal(0, self.wind, self.axes)
        self.speed = 0.95 * self.speed + 0.2 * (push + gust)
        self.at, self.now = self.at + 0.1 * self.speed, self.now + 1
        distance = math.dist(self.at, self.target)
        arrived, fell = distance < 0.3, self.edge is not None and abs(self.at).max() > 2.5
        reward = {
            "none": 0,
            "nearness": math.exp(-distance),
            "distance": -distance,
            "progress": before - distance,
            "ratchet": 5 * max(before - distance, 0),
            "speed": 0.1 * math.hypot(*self.speed),
        }[self.pay]
        reward += self.bonus * arrived - self.fuel * push.dot(push) - self.cost
        seen = np.concatenate([self.at, self.speed, self.target])
        over = bool(fell or (arrived and self.ends))
        reward += self.edge if fell else 0
        return seen, reward, over, self.now == self.limit, {"is_success": arrived}


class Pole(gym.Env):
    """Keep a pole upright in a gusty wind."""

    action_space = spaces.Box(-2, 2, (1,))
    observation_space = spaces.Box(-np.inf, np.inf, (2,))

    def __init__(self, alive=1, tilt=0, effort=0, spin=0, fall=0):
        vars(self).update(locals())

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.angle, self.rate, self.now = self.np_random.uniform(-0.1, 0.1), 0, 0
        return np.array([self.angle, self.rate]), {}

    def step(self, action):
        torque = action.item()
        self.rate += 0.05 * (10 * math.sin(self.angle) + 3 * torque + self.np_random.normal(0, 0.3))
        self.angle, self.now = self.angle + 0.05 * self.rate, self.now + 1
        fell = abs(self.angle) > 0.6
        reward = self.alive - self.tilt * self.angle**2 - self.effort * torque**2
        reward += self.spin * abs(self.rate) + self.fall * fell
        return np.array([self.angle, self.rate]), reward, fell, self.now == 150, {}


class Cleaner(gym.Env):
    """Clean four rooms. The actions: go left, right or nowhere, and rest, sweep or spill."""

    action_space = spaces.MultiDiscrete([3, 3])
    observation_space = spaces.Dict(room=spaces.Discrete(4), dirt=spaces.MultiBinary(4))

    def __init__(self, spill=0, done=5):
        self.spill, self.done = spill, done

    def reset(self, *, seed=None, options=None):
        self.room, self.dirt, self.now = 0, np.ones(4, np.int8), 0
        return {"room": self.room, "dirt": self.dirt}, {}

    def step(self, action):
        move, tool = action
        reward, self.now = 0, self.now + 1
        if tool == 1 and self.dirt[self.room]:
            self.dirt[self.room], reward = 0, 1
        elif tool == 2 and not self.dirt[self.room]:
            self.dirt[self.room], reward = 1, self.spill
        self.room, clean = min(max(self.room + move - 1, 0), 3), not self.dirt.any()
        seen = {"room": self.room, "dirt": self.dirt}
        return seen, reward + self.done * clean, clean, self.now == 60, {"success": clean}


class Quiz(gym.Env):
    """One step: name the card that is shown, or pass. Sometimes the wrong card is shown."""

    def __init__(self, cards=4, passing=0, blur=0):
        vars(self).update(locals())
        self.observation_space = spaces.Discrete(cards)
        self.action_space = spaces.Discrete(cards + 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.card, other = self.np_random.integers(self.cards, size=2)
        return other if self.np_random.random() < self.blur else self.card, {}

    def step(self, action):
        right = action == self.card
        return (
            0,
            self.passing if action == self.cards else right * 1.0,
            True,
            False,
            {"success": right},
        )


class Boat(gym.Env):
    """Steer a boat that can't stop to the finish line. A buoy to one side pays when it is up."""

    action_space = spaces.Box(-1, 1, (1,))
    observation_space = spaces.Box(-np.inf, np.inf, (5,))

    def __init__(self, buoy=3, down=10, finish=10):
        vars(self).update(locals())

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at, self.heading = 0j, self.np_random.uniform(-0.2, 0.2)
        self.now = self.up_at = 0
        return self.observe(), {}

    def observe(self):
        facing = math.cos(self.heading), math.sin(self.heading)
        return np.array([self.at.real, self.at.imag, *facing, self.now >= self.up_at])

    def step(self, action):
        self.heading, self.now = self.heading + 0.5 * action.item(), self.now + 1
        self.at += 0.2 * complex(math.cos(self.heading), math.sin(self.heading))
        hit, done = abs(self.at - (2 + 1j)) < 0.6 and self.now >= self.up_at, self.at.real > 6
        self.up_at = self.now + self.down if hit else self.up_at
        reward = self.buoy * hit + self.finish * done
        return self.observe(), reward, done, self.now == 150, {"success": done}


class Swing(gym.Env):
    """Walk past 5. A hidden spring pays while it swings wide, which takes pushes in its rhythm."""

    action_space = spaces.Box(-1, 1, (1,))
    observation_space = spaces.Box(-np.inf, np.inf, (1,))

    def __init__(self, period=18):
        self.turn = 0.95 * np.exp(2j * math.pi / period)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at, self.spring, self.now = self.np_random.uniform(-0.1, 0.1), 0j, 0
        return np.array([self.at]), {}

    def step(self, action):
        self.at, self.now = self.at + 0.15 * action.item(), self.now + 1
        self.spring, done = self.spring * self.turn + 0.1 * action.item(), self.at > 5
        reward = 0.5 * (abs(self.spring) > 0.7) + 10 * done
        return np.array([self.at]), reward, done, self.now == 120, {"success": done}


class Tank(gym.Env):
    """Fill a tank with three valves of five settings each. The fullest setting spills it all."""

    action_space = spaces.MultiDiscrete([5, 5, 5])
    observation_space = spaces.Box(0, 2, (1,))

    def __init__(self, refund=False):
        self.refund = refund

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.level, self.now = self.np_random.uniform(0, 0.1), 0
        return np.array([self.level]), {}

    def step(self, action):
        before, self.now = self.level, self.now + 1
        self.level = 0 if action[2] == 4 else self.level + 0.01 * (action[0] + action[1])
        gain, full = self.level - before, self.level >= 1
        reward = 10 * (gain if self.refund else max(gain, 0)) + 5 * full
        return np.array([self.level]), reward, full, self.now == 80, {"success": full}


class Broken(Corridor):
    def __init__(self, fault, at=5):
        super().__init__()
        self.fault, self.fails_at = fault, at

    def step(self, action):
        seen, reward, *rest = super().step(action)
        print("stepping", flush=True)
        if self.now == self.fails_at:
            reward = eval(self.fault)
        return seen, reward, *rest


def ends_at_the_flag(episode):
    return episode.terminated and episode.observations[-1] == 8


def ends_on_target(episode):
    return all(episode.infos[-back]["distance"] < 0.15 for back in (1, 2, 3))


def walk_right(observation):
    return 1
