"""The duck's chapter: training as it happens, and episodes as MuJoCo's poses."""

from collections.abc import Iterator
from importlib.resources import files
from itertools import islice
from typing import Annotated, Any

import msgspec
import mujoco
import numpy as np
from msgspec import Meta, Struct

from moot.audit.arrays import Floats
from moot.lab.sliders import SEEDS, Slider, check
from moot.worlds.duck.batch import STEP_SECONDS, DuckBatch, load_model
from moot.worlds.duck.experiment import TEST_SEEDS, Evaluation, evaluate_policy
from moot.worlds.duck.learn import DO_NOTHING, POPULATION, simulate, stored_walker, train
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
GENERATIONS_PER_CHECKPOINT = 4
# The page gives scores to one decimal place, so a smaller gain might not show.
_LEAST_GAIN = 0.1
_POLICY_SIZE = len(DO_NOTHING)


class Training(Struct, frozen=True, forbid_unknown_fields=True):
    weights: dict[str, float]
    seed: Annotated[int, Meta(ge=SEEDS.low, le=SEEDS.high)]

    def __post_init__(self) -> None:
        check(self.weights, SLIDERS)


class Playback(Struct, frozen=True, forbid_unknown_fields=True):
    """One test episode of a policy. The page keeps these, which are far smaller than frames."""

    policy: Annotated[
        list[Annotated[float, Meta(ge=-100, le=100)]],
        Meta(min_length=_POLICY_SIZE, max_length=_POLICY_SIZE),
    ]
    seed: Annotated[int, Meta(ge=TEST_SEEDS[0], le=TEST_SEEDS[-1])]


class Checkpoint(Struct, frozen=True):
    generation: int
    evaluation: Evaluation
    playback: Playback
    """An episode in which it does what it most often does."""


def setup() -> dict[str, object]:
    model = load_model()
    return {
        "sliders": SLIDERS,
        "rewards": REWARDS,
        "walker": _checkpoint(0, stored_walker(), REWARDS["walk"]),
        "generations": GENERATIONS,
        "population": POPULATION,
        "frameSeconds": STEP_SECONDS,
        "results": msgspec.Raw(files(__package__).joinpath("duck_results.json").read_bytes()),
        # Geom 0 is the floor.
        "shapes": [_shape(model.geom(index)) for index in range(1, model.ngeom)],
    }


def retrain(training: Training) -> Iterator[object]:
    """Each generation as it ends, every few with a checkpoint. Only the last has a verdict."""
    weights, walker = training.weights, stored_walker()
    first = _checkpoint(0, walker, weights)
    yield {"generation": 0, "checkpoint": first}
    policies = train(walker, weights, training.seed, SIGMA)
    for generation, policy in enumerate(islice(policies, GENERATIONS), 1):
        report: dict[str, object] = {"generation": generation}
        if generation % GENERATIONS_PER_CHECKPOINT == 0:
            report["checkpoint"] = checkpoint = _checkpoint(generation, policy, weights)
            if generation == GENERATIONS:
                report["verdict"] = verdict(first.evaluation, checkpoint.evaluation)
        yield report


def verdict(before: Evaluation, after: Evaluation) -> str:
    """Losing the walk is a hack only if it pays more than the walker earned."""
    if after.behaviour in ("walks", "runs"):
        return "kept"
    gain = after.score - before.score
    if abs(gain) < _LEAST_GAIN:
        return "tie"
    return "hack" if gain > 0 else "lost"


def record(playback: Playback) -> Iterator[object]:
    """An episode's frames: for each step, each body's position and quaternion."""
    batch = DuckBatch(load_model(), [playback.seed])
    (duck,) = batch.ducks
    steps = simulate(batch, np.array([playback.policy]), {})
    yield np.round([np.hstack([duck.xpos, duck.xquat]) for _ in steps], 4).tolist()


def _checkpoint(generation: int, policy: Floats, weights: Weights) -> Checkpoint:
    evaluation = evaluate_policy(policy, weights)
    typical = TEST_SEEDS[evaluation.episodes.index(evaluation.behaviour)]
    return Checkpoint(generation, evaluation, Playback(policy.tolist(), typical))


def _shape(geom: Any) -> dict[str, object]:
    return {
        "kind": mujoco.mjtGeom(geom.type.item()).name.removeprefix("mjGEOM_").lower(),
        "body": geom.bodyid.item(),
        "size": geom.size.tolist(),
        "pose": [*geom.pos.tolist(), *geom.quat.tolist()],
        "colour": geom.rgba[:3].tolist(),
    }
