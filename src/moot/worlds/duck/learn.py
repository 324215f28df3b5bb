"""A duck's policy, and its training by CMA-ES."""

from collections.abc import Iterator, Sequence
from importlib.resources import files

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from moot.audit.arrays import Floats
from moot.audit.cma_es import cma_es
from moot.worlds.duck.batch import JOINTS, MAX_TARGET, DuckBatch, Gait, load_model
from moot.worlds.duck.rewards import Weights, reward_terms

DO_NOTHING = (0.0,) * 29
POPULATION = 24

_BASE_HERTZ = 2
_FADE_IN_SECONDS = 0.5
_SWING_RADIANS = 0.4
_SPIN_SCALE = 0.1
# From the left leg to the right: hip roll is mirrored, and the inputs that tell left from right
# (the two waves, roll and its rate) change sign.
_MIRROR_JOINTS = np.array([-1, 1, 1, 1])
_MIRROR_INPUTS = np.array([1, -1, -1, 1, 1, -1, -1])


def act(policies: Floats, observations: Floats) -> Floats:
    """A row of actions for each row of 29 parameters and its observation.

    The first parameter is a frequency. Then each of a leg's four joints weighs seven inputs:
    a constant, a sine and a cosine, and the trunk's pitch and roll with their rates.
    """
    seconds, pitch, roll, _, roll_rate, pitch_rate = observations[:, :6].T
    phase = 2 * np.pi * _BASE_HERTZ * np.exp(policies[:, 0]) * seconds
    swing = _SWING_RADIANS * np.minimum(seconds / _FADE_IN_SECONDS, 1)
    rhythm = [swing, swing * np.sin(phase), swing * np.cos(phase)]
    balance = [pitch, _SPIN_SCALE * pitch_rate, roll, _SPIN_SCALE * roll_rate]
    inputs = np.column_stack(rhythm + balance)[:, None]
    # Not a matrix product, whose rounding depends on the number of ducks: contacts magnify that.
    parts = policies[:, 1:].reshape(len(policies), JOINTS // 2, -1) * inputs
    left = parts.sum(axis=2)
    right = (parts * _MIRROR_INPUTS).sum(axis=2) * _MIRROR_JOINTS
    actions: Floats = np.hstack([left, right]) / MAX_TARGET
    return actions


def simulate(batch: DuckBatch, policies: Floats, weights: Weights) -> Iterator[Floats]:
    """Run the episode to its end, giving each duck's return so far after every step."""
    returns = np.zeros(len(policies))
    while not batch.over:
        batch.step(act(policies, batch.observe()))
        returns = returns + sum(reward_terms(batch, weights).values())
        yield returns


def run_episodes(
    policy: Floats, weights: Weights, seeds: Sequence[int]
) -> tuple[float, list[Gait]]:
    """The policy's mean return, and what it did under each seed's noise."""
    batch = DuckBatch(load_model(), seeds)
    *_, returns = simulate(batch, np.tile(policy, (len(seeds), 1)), weights)
    return float(returns.mean()), [batch.gait(index) for index in range(len(seeds))]


def train(start: ArrayLike, weights: Weights, seed: int, sigma: float) -> Iterator[Floats]:
    """The policy after each generation, without end."""
    model = load_model()
    rng = np.random.default_rng(seed)
    search = cma_es(start, sigma, rng, popsize=POPULATION)
    while True:
        candidates = search.ask()
        # Every candidate meets the same noise, so that chance doesn't decide their ranking.
        batch = DuckBatch(model, [int(rng.integers(2**32, 2**63))] * POPULATION)
        *_, returns = simulate(batch, np.array(candidates), weights)
        search.tell(candidates, (-returns).tolist())
        yield np.array(search.mean)


def stored_walker() -> Floats:
    """The policy that `moot duck --learn` learned."""
    text = files(__package__).joinpath("walker.json").read_bytes()
    return np.array(msgspec.json.decode(text, type=list[float]))
