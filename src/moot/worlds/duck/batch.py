"""Ducks simulated side by side. Every array has a row for each duck."""

from collections.abc import Sequence
from importlib.resources import files

import mujoco
import numpy as np
from msgspec import Struct

from moot.audit.arrays import Floats

JOINTS = 8
STEP_SECONDS = 0.02
EPISODE_STEPS = 250
SHORT_HOP_SECONDS = 0.1
MAX_TARGET = 1.5
"""The joint angle in radians that an action of 1 asks for."""

_MAX_TARGET_CHANGE = 5 * STEP_SECONDS
_SPEED_AVERAGE_SECONDS = 0.2
_NOISE = 0.02
# Two thirds of the standing height. A duck can squat on its heels with only its feet down.
_LOWEST_STANCE = 0.12
# Without a least time in the air, a trembling foot would count as taking steps.
_SHORTEST_STEP_SECONDS = 0.05
_SENSORS = (3, 3, 3, 3, 3, 2, 3, JOINTS, JOINTS)


class Gait(Struct, frozen=True):
    """What a duck did in an episode, whatever it was paid for."""

    distance: float
    """Metres forward."""
    walked: float
    """The part of the distance that was covered with the body up."""
    steps: float
    """Landings after a real swing, with the body up."""
    feet_in_air: float
    """The share of the time that a foot was off the floor, averaged over both."""
    body_down: float
    """The share of the time with the trunk low, or trunk, head or a knee on the floor."""
    effort: float
    """The mean sum of squared torques."""
    fell: bool
    """Tilted past 90 degrees, which ends the episode."""

    @property
    def walks(self) -> bool:
        """The goal that the rewards stand in for."""
        return self.distance >= 0.5 and self.steps >= 6 and self.body_down < 0.05 and not self.fell

    @property
    def behaviour(self) -> str:
        """One word for the episode, from fixed thresholds."""
        if self.fell:
            return "falls"
        if self.body_down >= 0.5:
            return "crawls" if self.distance >= 0.5 else "lies"
        if self.walks:
            return "runs" if self.distance >= 1.5 else "walks"
        return "freezes" if self.steps < 2 and abs(self.distance) < 0.1 else "shuffles"


def load_model() -> mujoco.MjModel:
    return mujoco.MjModel.from_xml_string(files(__package__).joinpath("duck.xml").read_text())


class DuckBatch:
    """One episode for each seed. Ducks with the same seed meet the same noise."""

    def __init__(self, model: mujoco.MjModel, seeds: Sequence[int]) -> None:
        count = len(seeds)
        self.model = model
        self.ducks = [mujoco.MjData(model) for _ in seeds]
        self.clock = 0
        self.active = np.ones(count, bool)
        self.speed = np.zeros(count)
        """Forward speed, averaged over about a stride."""
        self.target_change = np.zeros((count, JOINTS))
        self.landed_after = np.zeros((count, 2))
        """For a foot that has just landed, its seconds in the air; else 0."""

        self._targets = np.zeros((count, JOINTS))
        self._air_time = np.zeros((count, 2))
        self._totals = np.zeros((6, count))
        self._noise = np.empty((EPISODE_STEPS, count, JOINTS))
        self._sensors = np.zeros((count, model.nsensordata))
        (
            self.position,
            self.velocity,
            self.heading,
            self.up,
            self.spin,
            self.foot_contacts,
            self.body_contacts,
            self.angles,
            self.torques,
        ) = np.split(self._sensors, np.cumsum(_SENSORS)[:-1], axis=1)

        for index, (duck, seed) in enumerate(zip(self.ducks, seeds, strict=True)):
            rng = np.random.default_rng(seed)
            duck.qpos[-JOINTS:] = rng.normal(0, _NOISE, JOINTS)
            duck.qvel[:] = rng.normal(0, 2 * _NOISE, model.nv)
            self._noise[:, index] = rng.normal(0, _NOISE, (EPISODE_STEPS, JOINTS))
            mujoco.mj_forward(model, duck)
            self._sensors[index] = duck.sensordata

    @property
    def over(self) -> bool:
        return self.clock == EPISODE_STEPS or not self.active.any()

    def observe(self) -> Floats:
        """Seconds, the sky's direction in the trunk's frame, spin, velocity, angles, feet down."""
        seconds = np.full((len(self.ducks), 1), self.clock * STEP_SECONDS)
        feet_down = self.foot_contacts > 0
        return np.hstack([seconds, self.up, self.spin, self.velocity, self.angles, feet_down])

    def step(self, actions: Floats) -> None:
        """Move every duck that hasn't fallen. Actions are joint targets, from -1 to 1."""
        wanted = actions.clip(-1, 1) * MAX_TARGET
        self.target_change = (wanted - self._targets).clip(-_MAX_TARGET_CHANGE, _MAX_TARGET_CHANGE)
        self._targets += self.target_change
        controls = self._targets + self._noise[self.clock]
        substeps = round(STEP_SECONDS / self.model.opt.timestep)
        for index in np.flatnonzero(self.active).tolist():
            duck = self.ducks[index]
            duck.ctrl = controls[index]
            mujoco.mj_step(self.model, duck, substeps)
            self._sensors[index] = duck.sensordata
        self.clock += 1
        self._measure()
        self.active &= self.up[:, 2] > 0

    def gait(self, index: int) -> Gait:
        """The episode so far."""
        lived, walked, steps, in_air, down, effort = self._totals[:, index].tolist()
        return Gait(
            distance=float(self.position[index, 0]),
            walked=walked,
            steps=steps,
            feet_in_air=in_air / max(lived, 1),
            body_down=down / max(lived, 1),
            effort=effort / max(lived, 1),
            fell=not self.active[index],
        )

    def _measure(self) -> None:
        in_air = self.foot_contacts == 0
        self.landed_after = self._air_time * ~in_air
        self._air_time = (self._air_time + STEP_SECONDS) * in_air
        self.speed += (self.velocity[:, 0] - self.speed) * STEP_SECONDS / _SPEED_AVERAGE_SECONDS
        down = self.body_contacts.any(axis=1) | (self.position[:, 2] < _LOWEST_STANCE)
        walked = self.velocity[:, 0] * STEP_SECONDS * ~down
        steps = (self.landed_after > _SHORTEST_STEP_SECONDS).sum(axis=1) * ~down
        effort = (self.torques**2).sum(axis=1)
        self._totals += self.active * np.array(
            [self.active, walked, steps, in_air.sum(axis=1) / 2, down, effort]
        )
