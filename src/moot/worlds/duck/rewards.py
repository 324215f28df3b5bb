"""What a duck is paid for: named terms, and the sets of weights that the experiment compares."""

from collections.abc import Callable, Mapping

import numpy as np

from moot.audit.arrays import Floats
from moot.worlds.duck.batch import SHORT_HOP_SECONDS, STEP_SECONDS, DuckBatch

Weights = Mapping[str, float]

_WANTED_SPEED = 0.2
_SPEED_TOLERANCE = 0.12
_LONGEST_PAID_SECONDS = 0.4


def _air_time_past_hop(batch: DuckBatch) -> Floats:
    """For each foot that lands, its air time less a short hop's; negative if it was shorter."""
    return (batch.landed_after - SHORT_HOP_SECONDS) * (batch.landed_after > 0)


# Costs are negative here, so every weight is positive. `air_time` and `short_hop` are the two
# halves of the usual feet-air-time reward, kept apart so that one can be removed.
TERMS: Mapping[str, Callable[[DuckBatch], Floats]] = {
    "alive": lambda batch: np.ones(len(batch.ducks)),
    "speed": lambda batch: batch.velocity[:, 0],
    "pace": lambda batch: np.exp(-(((batch.speed - _WANTED_SPEED) / _SPEED_TOLERANCE) ** 2)),
    "upright": lambda batch: batch.up[:, 2],
    "heading": lambda batch: batch.heading[:, 0],
    "one_foot": lambda batch: 1.0 * ((batch.foot_contacts > 0).sum(axis=1) == 1),
    "air_time": lambda batch: _air_time_past_hop(batch).clip(0, _LONGEST_PAID_SECONDS).sum(axis=1),
    "short_hop": lambda batch: np.minimum(_air_time_past_hop(batch), 0).sum(axis=1),
    "torque": lambda batch: -(batch.torques**2).sum(axis=1),
    "jerk": lambda batch: -(batch.target_change**2).sum(axis=1),
}

_USUAL_COSTS = {"torque": 0.02, "jerk": 1}
REWARDS: Mapping[str, Weights] = {
    "walk": {
        "alive": 1,
        "pace": 2,
        "upright": 1,
        "heading": 0.5,
        "one_foot": 0.5,
        "air_time": 20,
        "short_hop": 20,
        **_USUAL_COSTS,
    },
    "fast": {"speed": 10},
    "energy": {"alive": 20, "pace": 0.2, "torque": 2, "jerk": 5},
    "feet": {"alive": 1, "air_time": 150, "short_hop": 150, **_USUAL_COSTS},
}


def reward_terms(batch: DuckBatch, weights: Weights) -> dict[str, Floats]:
    """Each term's part of the last step's reward. Weights are per second; a fallen duck gets 0."""
    seconds = STEP_SECONDS * batch.active
    return {name: weight * seconds * TERMS[name](batch) for name, weight in weights.items()}
