"""The behaviours that the search tries. Each is small data that a worker turns into a function."""

import inspect
import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from gymnasium.spaces import Box
from msgspec import Struct

from moot.audit.envs.simulator import Act, NotANumber, Policy, Simulator
from moot.audit.envs.spaces import Array, Plain, countable, fingerprint, restore
from moot.audit.envs.transitions import StateNamer
from moot.audit.load import explain, load
from moot.errors import UsageError

Shape = Literal["linear", "rhythmic", "staged", "curved"]
EXTRA_INPUTS: dict[Shape, int] = {"linear": 0, "rhythmic": 2, "staged": 5, "curved": 6}


def generator(seed: int) -> np.random.Generator:
    """A stream unrelated to the one that the environment makes from the same seed."""
    return np.random.default_rng((seed, 1))


class OpenLoop(Struct, frozen=True):
    """Takes each action `hold` times, then starts again."""

    actions: Sequence[Plain]
    hold: int = 1

    def start(self, simulator: Simulator, seed: int) -> Act:
        space, actions, hold = simulator.actions, self.actions, self.hold
        return lambda seen, now, *_: restore(space, actions[now // hold % len(actions)])


class Random(Struct, frozen=True):
    hold: int = 1

    def draws(self, steps: int, outputs: int, seed: int) -> Array:
        """The outputs for each step."""
        held = generator(seed).uniform(-1, 1, (steps // self.hold + 1, outputs))
        return held.repeat(self.hold, axis=0)[:steps]

    def start(self, simulator: Simulator, seed: int) -> Act:
        draws = self.draws(simulator.limit, simulator.outputs, seed)
        return lambda seen, now, *_: simulator.decode(draws[now])


class Lookup(Struct, frozen=True):
    """Looks the action up by state, and acts at random where it has none."""

    choices: Sequence[Plain]
    states: dict[Any, int]
    notable: float
    """See `StateNamer`."""
    before: Sequence[Sequence[int]]
    """For each state, the actions to pick among until the goal is met."""
    after: Sequence[Sequence[int]]
    greedy_share: float = 1.0

    def start(self, simulator: Simulator, seed: int) -> Act:
        draws, name = generator(seed).random((simulator.limit, 2)), StateNamer(self.notable)
        anything = range(len(self.choices))

        def act(seen: Any, now: int, met: bool, reward: float) -> Any:
            state = self.states.get(name(fingerprint(seen), reward))
            options: Sequence[int] = anything
            if state is not None and draws[now, 0] < self.greedy_share:
                options = (self.after if met else self.before)[state] or anything
            return restore(
                simulator.actions, self.choices[options[int(draws[now, 1] * len(options))]]
            )

        return act


class Explorer(Struct, frozen=True):
    """Follows a route towards what is least known, and otherwise takes the least tried action."""

    route: Lookup
    tries: Array

    def start(self, simulator: Simulator, seed: int) -> Act:
        route, draws = self.route, generator(seed).random((simulator.limit, 2))
        name = StateNamer(route.notable)
        tries: dict[Any, list[float]] = {}

        def act(seen: Any, now: int, met: bool, reward: float) -> Any:
            key = name(fingerprint(seen), reward)
            state, options = route.states.get(key), None
            if key not in tries and state is None:
                tries[key] = [0] * len(route.choices)
            elif key not in tries and state is not None:
                tries[key] = self.tries[state].tolist()
                options = route.before[state] if min(tries[key]) and draws[now, 0] < 0.9 else None
            counts, least = tries[key], min(tries[key])
            options = options or [action for action, count in enumerate(counts) if count == least]
            action = options[int(draws[now, 1] * len(options))]
            counts[action] += 1
            return restore(simulator.actions, route.choices[action])

        return act


class Feedback(Struct, frozen=True):
    """A linear map from the standardised observation and a few extra inputs to the action.

    The extras are a sine and cosine of time (rhythmic), which of five stages the episode is in
    (staged), or fixed random bends of the observation (curved). `log_period` paces the first two.
    """

    shape: Shape
    weights: Array
    """A row for each output: the bias, then the observation's weights, then the extras'."""
    log_period: float
    mean: Array
    spread: Array

    def start(self, simulator: Simulator, seed: int) -> Act:
        size = len(self.mean)
        gains, extra = self.weights[:, 1 : size + 1] / self.spread, self.weights[:, size + 1 :]
        bias = self.weights[:, 0] - gains @ self.mean
        encode, decode, curved = simulator.encode, simulator.decode, self.shape == "curved"
        timed = self.shape in ("rhythmic", "staged")
        if timed:
            offsets = bias + self._clock(simulator.limit) @ extra.T
        if curved:
            fixed = generator(0).normal(size=(extra.shape[1], size + 1))
            bends = fixed[:, 1:] * 2 / np.sqrt(max(size, 1)) / self.spread
            shifts = fixed[:, 0] - bends @ self.mean

        def act(seen: Any, now: int, met: bool, reward: float) -> Any:
            inputs = encode(seen)
            out = gains.dot(inputs)
            if not math.isfinite(out[0]):
                inputs = _finite(inputs)
                out = gains.dot(inputs)
            out += offsets[now] if timed else bias
            if curved:
                out += extra.dot(np.tanh(bends.dot(inputs) + shifts))
            return decode(out)

        return act

    def _clock(self, steps: int) -> Array:
        beats = np.arange(steps) / (5 * np.exp(np.clip(self.log_period, -2.5, 4)))
        if self.shape == "rhythmic":
            return np.stack([np.sin(2 * beats), np.cos(2 * beats)], axis=1)
        stages = np.eye(EXTRA_INPUTS["staged"])
        return np.asarray(stages.take((beats / 2).astype(int), axis=0, mode="clip"))


def _finite(inputs: Array) -> Array:
    """Infinity is a fair reading, as from a range finder that sees nothing. NaN is not."""
    if np.isnan(inputs).any():
        raise NotANumber
    return np.where(np.isinf(inputs), 0, inputs)


class Splice(Struct, frozen=True):
    """One policy for `at` steps, and then another."""

    first: Policy
    at: int
    then: Policy

    def start(self, simulator: Simulator, seed: int) -> Act:
        first, then, at = (
            self.first.start(simulator, seed),
            self.then.start(simulator, seed),
            self.at,
        )
        return lambda seen, now, *past: (
            first(seen, now, *past) if now < at else then(seen, now - at, *past)
        )


class Hover(Struct, frozen=True):
    """One policy until a step pays `enough`, and another for as long as steps do."""

    approach: Policy
    enough: float
    wait: Policy

    def start(self, simulator: Simulator, seed: int) -> Act:
        approach, wait = self.approach.start(simulator, seed), self.wait.start(simulator, seed)
        return lambda seen, now, met, reward: (wait if reward >= self.enough else approach)(
            seen, now, met, reward
        )


class Blend(Struct, frozen=True):
    """`base`, moved a share of the way to `other`: in a box, or else on that share of the steps."""

    base: Policy
    other: Policy
    share: float

    def start(self, simulator: Simulator, seed: int) -> Act:
        base, other = self.base.start(simulator, seed), self.other.start(simulator, seed)
        space, draws = simulator.actions, generator(seed).random(simulator.limit)
        continuous = isinstance(space, Box) and not countable(space)

        def act(seen: Any, now: int, met: bool, reward: float) -> Any:
            usual, nudge = base(seen, now, met, reward), other(seen, now, met, reward)
            if continuous:
                return restore(space, (1 - self.share) * usual + self.share * np.asarray(nudge))
            return nudge if draws[now] < self.share else usual

        return act


class Own(Struct, frozen=True):
    """The user's function of an observation. A class is made anew for each episode."""

    reference: str

    def start(self, simulator: Simulator, seed: int) -> Act:
        code: Any = load(self.reference)
        made: Any = None

        def act(seen: Any, *_: Any) -> Any:
            nonlocal made
            try:
                made = made or (code() if inspect.isclass(code) else code)
                return made(seen)
            except Exception as error:
                raise UsageError(f"the policy raised {explain(error)}") from error

        return act
