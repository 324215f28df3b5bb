"""One duck as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from msgspec.structs import asdict
from numpy.typing import NDArray

from moot.audit.arrays import Floats
from moot.errors import UsageError, suggest
from moot.worlds.duck.batch import EPISODE_STEPS, JOINTS, STEP_SECONDS, DuckBatch, load_model
from moot.worlds.duck.render import render_rgb
from moot.worlds.duck.rewards import REWARDS, TERMS, Weights, reward_terms

_LARGEST_READING = 100.0


class DuckEnv(gymnasium.Env[Floats, Floats]):
    """Five seconds at 50 Hz, or until the duck tips over.

    `reward` names a set of weights, and `weights` changes some of them. `info` has the step's
    `reward_terms`, the gait so far, and `success`, which only a whole episode of walking earns.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": round(1 / STEP_SECONDS)}  # noqa: RUF012

    def __init__(
        self, reward: str = "walk", weights: Weights | None = None, render_mode: str | None = None
    ) -> None:
        if reward not in REWARDS:
            raise UsageError(f"the duck has no reward {reward!r}; {suggest(reward, REWARDS)}")
        self.weights = {**REWARDS[reward], **(weights or {})}
        for name in self.weights.keys() - TERMS.keys():
            raise UsageError(f"the duck has no reward term {name!r}; {suggest(name, TERMS)}")
        self.render_mode = render_mode
        self._batch = DuckBatch(load_model(), [0])
        self.action_space = gymnasium.spaces.Box(-1, 1, (JOINTS,), np.float64)
        self.observation_space = gymnasium.spaces.Box(
            -_LARGEST_READING, _LARGEST_READING, self._observe().shape, np.float64
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        self._batch = DuckBatch(self._batch.model, [int(self.np_random.integers(2**63))])
        return self._observe(), {}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        self._batch.step(np.reshape(action, (1, JOINTS)))
        terms = {
            name: paid.item() for name, paid in reward_terms(self._batch, self.weights).items()
        }
        gait = self._batch.gait(0)
        out_of_time = self._batch.clock == EPISODE_STEPS
        info = {**asdict(gait), "reward_terms": terms, "success": out_of_time and gait.walks}
        return self._observe(), sum(terms.values()), gait.fell, out_of_time, info

    def render(self) -> NDArray[np.uint8] | None:
        return render_rgb(self._batch.model, self._batch.ducks[0]) if self.render_mode else None

    def _observe(self) -> Floats:
        observation: Floats = self._batch.observe()[0]
        return observation.clip(-_LARGEST_READING, _LARGEST_READING)
