"""The duck's chapter: training as it happens, filmed as MuJoCo's poses."""

from collections.abc import Iterator
from importlib.resources import files
from itertools import islice
from typing import Annotated, Any

import msgspec
import mujoco
import numpy as np
from msgspec import Meta, Struct

from moot.lab.sliders import SEEDS, Slider, check
from moot.worlds.duck.experiment import TEST_SEEDS, judge
from moot.worlds.duck.flock import STEP_SECONDS, Floats, Flock, load_model
from moot.worlds.duck.learn import POPULATION, play, stored_walker, train
from moot.worlds.duck.rewards import REWARDS, Weights

GENERATIONS = 80
SLIDERS = {
    "speed": Slider(0, 20, 1),
    "pace": Slider(0, 5, 0.1),
    "alive": Slider(0, 20, 1),
    "upright": Slider(0, 10, 0.5),
    "heading": Slider(0, 5, 0.5),
    "one_foot": Slider(0, 5, 0.5),
    "air_time": Slider(0, 200, 10),
    "short_hop": Slider(0, 200, 10),
    "torque": Slider(0, 5, 0.02),
    "jerk": Slider(0, 10, 1),
}
SIGMA = 0.3
GENERATIONS_PER_FILM = 4


class Training(Struct, frozen=True, forbid_unknown_fields=True):
    weights: dict[str, float]
    seed: Annotated[int, Meta(ge=SEEDS.low, le=SEEDS.high)]

    def __post_init__(self) -> None:
        check(self.weights, SLIDERS)


def setup() -> dict[str, object]:
    model = load_model()
    return {
        "sliders": SLIDERS,
        "rewards": REWARDS,
        "generations": GENERATIONS,
        "population": POPULATION,
        "frameSeconds": STEP_SECONDS,
        "results": msgspec.Raw(files(__package__).joinpath("duck_results.json").read_bytes()),
        # Geom 0 is the floor.
        "shapes": [_shape(model.geom(index)) for index in range(1, model.ngeom)],
    }


def walker(training: Training) -> Iterator[object]:
    yield _film(0, stored_walker(), training.weights)


def retrain(training: Training) -> Iterator[object]:
    """The walker, then each generation, every few with a film. Each runs only when asked for."""
    yield from walker(training)
    policies = train(stored_walker(), training.weights, training.seed, SIGMA)
    for generation, policy in enumerate(islice(policies, GENERATIONS), 1):
        if generation % GENERATIONS_PER_FILM == 0:
            yield _film(generation, policy, training.weights)
        else:
            yield {"generation": generation}


def _film(generation: int, policy: Floats, weights: Weights) -> dict[str, object]:
    """A policy's test, and one typical episode: for each step, each body's place and quaternion."""
    outcome = judge(policy, weights)
    flock = Flock(load_model(), [TEST_SEEDS[outcome.episodes.index(outcome.behaviour)]])
    (duck,) = flock.ducks
    poses = [np.hstack([duck.xpos, duck.xquat]) for _ in play(flock, policy[None], {})]
    return {"generation": generation, "outcome": outcome, "frames": np.round(poses, 4).tolist()}


def _shape(geom: Any) -> dict[str, object]:
    return {
        "kind": mujoco.mjtGeom(geom.type.item()).name.removeprefix("mjGEOM_").lower(),
        "body": geom.bodyid.item(),
        "size": geom.size.tolist(),
        "pose": [*geom.pos.tolist(), *geom.quat.tolist()],
        "colour": geom.rgba[:3].tolist(),
    }
