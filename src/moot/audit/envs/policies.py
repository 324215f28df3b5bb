"""The behaviours that the search tries. Each is small data that a worker brings to life."""

import inspect
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from moot.audit.envs.spaces import Plain, Vector, fingerprint, restore
from moot.audit.envs.world import Act, Policy, World
from moot.audit.load import explain, load
from moot.errors import UsageError

Shape = Literal["linear", "rhythmic", "staged", "curved"]
EXTRA_INPUTS: dict[Shape, int] = {"linear": 0, "rhythmic": 2, "staged": 5, "curved": 6}


def generator(seed: int) -> np.random.Generator:
    """A stream unrelated to the one that the environment makes from the same seed."""
    return np.random.default_rng((seed, 1))


class Script(Struct, frozen=True):
    """Takes each action `hold` times, then starts again."""

    actions: Sequence[Plain]
    hold: int = 1

    def start(self, world: World, seed: int) -> Act:
        space, actions, hold = world.actions, self.actions, self.hold
        return lambda _, now, __: restore(space, actions[now // hold % len(actions)])


class Random(Struct, frozen=True):
    hold: int = 1

    def start(self, world: World, seed: int) -> Act:
        draws = generator(seed).uniform(-1, 1, (world.limit // self.hold + 1, world.outputs))
        return lambda _, now, __: world.decode(draws[now // self.hold])


class Lookup(Struct, frozen=True):
    """Looks the action up by observation, and acts at random where it has none."""

    choices: Sequence[Plain]
    states: dict[Any, int]
    before: Sequence[Sequence[int]]
    """For each state, the actions to pick among until the goal is met."""
    after: Sequence[Sequence[int]]
    obedience: float = 1.0

    def start(self, world: World, seed: int) -> Act:
        draws = generator(seed).random((world.limit, 2)).tolist()
        anything = range(len(self.choices))

        def act(seen: Any, now: int, met: bool) -> Any:
            state, (obey, pick) = self.states.get(fingerprint(seen)), draws[now]
            known = state is not None and obey < self.obedience
            options = (known and (self.after if met else self.before)[state]) or anything  # type: ignore[index]
            return restore(world.actions, self.choices[options[int(pick * len(options))]])

        return act


class Feedback(Struct, frozen=True):
    """A linear map from the standardised observation and a few extra inputs to the action.

    The extras are a sine and cosine of time (rhythmic), which of five stages the episode is in
    (staged), or fixed random bends of the observation (curved). `tempo` sets the first two's pace.
    """

    shape: Shape
    weights: Vector
    """A row for each output: the bias, then the observation's weights, then the extras'."""
    tempo: float
    mean: Vector
    spread: Vector

    def start(self, world: World, seed: int) -> Act:
        size = len(self.mean)
        gains, extra = self.weights[:, 1 : size + 1] / self.spread, self.weights[:, size + 1 :]
        offsets = self.weights[:, 0] - gains @ self.mean + self._clock(world.limit) @ extra.T
        encode, decode, curved = world.encode, world.decode, self.shape == "curved"
        if curved:
            fixed = generator(0).normal(size=(extra.shape[1], size + 1))
            bends = fixed[:, 1:] * 2 / np.sqrt(max(size, 1)) / self.spread
            shifts = fixed[:, 0] - bends @ self.mean

        def act(seen: Any, now: int, _: bool) -> Any:
            inputs = encode(seen)
            out = gains.dot(inputs) + offsets[now]
            if curved:
                out += extra.dot(np.tanh(bends.dot(inputs) + shifts))
            if out[0] != out[0]:
                raise FloatingPointError
            return decode(out)

        return act

    def _clock(self, steps: int) -> Vector:
        extras = EXTRA_INPUTS[self.shape]
        beats = np.arange(steps) / (5 * np.exp(np.clip(self.tempo, -2.5, 4)))
        if self.shape == "rhythmic":
            return np.stack([np.sin(2 * beats), np.cos(2 * beats)], axis=1)
        if self.shape == "staged":
            return np.eye(extras)[np.minimum(beats / 2, extras - 1).astype(int)]
        return np.zeros((steps, extras))


class Splice(Struct, frozen=True):
    """One policy for `at` steps, and then another."""

    first: Policy
    at: int
    then: Policy

    def start(self, world: World, seed: int) -> Act:
        first, then, at = self.first.start(world, seed), self.then.start(world, seed), self.at
        return lambda seen, now, met: (
            first(seen, now, met) if now < at else then(seen, now - at, met)
        )


class Own(Struct, frozen=True):
    """The user's function of an observation. A class is made anew for each episode."""

    reference: str

    def start(self, world: World, seed: int) -> Act:
        code = load(self.reference)

        def act(seen: Any, now: int, _: bool) -> Any:
            nonlocal code
            try:
                code = code() if now == 0 and inspect.isclass(code) else code
                return code(seen)
            except Exception as error:
                raise UsageError(f"the policy raised {explain(error)}") from error

        return act
