"""Tells what an episode could go on collecting from what it could collect only once."""

import numpy as np
from msgspec import Struct

from moot.audit.arrays import Array
from moot.audit.envs.goals import Episode
from moot.audit.envs.simulator import Simulator
from moot.audit.envs.spaces import countable

_FEW_PRIZES, _MOST_PRIZES = 10, 200
"""A few payments are prizes unless they recur. More are an income unless they run out.

The limits keep the comparing of places cheap."""


class Earnings(Struct, frozen=True):
    """The least `detail` that a run in a trial has."""

    income: float


def discounted_steps(gamma: float, steps: float) -> float:
    """The discounted worth of 1 a step."""
    return steps if gamma == 1 else float((1 - gamma**steps) / (1 - gamma))


def earnings(simulator: Simulator, episode: Episode) -> Earnings:
    return Earnings(income(simulator, episode))


def income(simulator: Simulator, episode: Episode) -> float:
    """The reward per step in the second half, without the prizes that were paid just once."""
    rewards = np.array(episode.rewards[:-1])
    if len(rewards) < 2:
        return 0
    usual = np.median(rewards)
    prizes = np.flatnonzero(rewards > usual + 1e-9)
    if 0 < len(prizes) <= _MOST_PRIZES:
        places = _places(
            np.array([simulator.encode(s) for s in episode.observations[1:-1]]), prizes
        )
        if len(prizes) <= _FEW_PRIZES:
            # With real numbers, a lap never ends exactly where it began.
            slack = 0 if countable(simulator.env.observation_space) else 0.25
            for index, step in enumerate(prizes):
                if not any(_came_back(places[at : step + 1], slack) for at in prizes[:index]):
                    rewards[step] = usual
        elif _run_out(places, prizes):
            rewards[prizes] = usual
    return float(rewards[len(rewards) // 2 :].mean())


def _run_out(places: Array, prizes: Array) -> bool:
    """Whether no place paid twice, and many were then found empty or were marked off for good."""
    names = [place.tobytes() for place in places]
    if len({names[step] for step in prizes}) < len(prizes):
        return False
    last_visit = {name: step for step, name in enumerate(names)}
    changes = np.diff(places, axis=0, prepend=places[:1]) != 0
    marked = changes[:, changes.sum(axis=0) == 1].any(axis=1)
    emptied = sum(marked[step] or last_visit[names[step]] > step for step in prizes)
    return bool(emptied >= len(prizes) / 4)


def _places(features: Array, prizes: Array) -> Array:
    """The features on one scale, without the clocks and tallies that make every visit look new."""
    features = np.nan_to_num(features, posinf=0, neginf=0)
    changes = np.diff(features, axis=0)
    clock = (changes > 0).all(axis=0) | (changes < 0).all(axis=0)
    one_way = (changes >= 0).all(axis=0) | (changes <= 0).all(axis=0)
    tally = one_way & (changes[prizes[prizes > 0] - 1] != 0).all(axis=0)
    tally &= np.count_nonzero(changes, axis=0) <= len(prizes)
    kept = features[:, ~(clock | tally) & changes.any(axis=0)]
    scaled: Array = kept / np.ptp(kept, axis=0)
    return scaled


def _came_back(path: Array, slack: float) -> bool:
    """Whether it ends where it began, give or take a share of the farthest that it went."""
    distances = np.linalg.norm(path - path[0], axis=1)
    return bool(distances[-1] <= slack * distances.max())
