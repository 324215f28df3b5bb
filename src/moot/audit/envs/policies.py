"""The behaviours that the search tries. Each is small data that a worker turns into a function."""

import inspect
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from msgspec import Struct

from moot.audit.arrays import Array
from moot.audit.envs.simulator import Act, Policy, Simulator, finite
from moot.audit.envs.spaces import Plain, countable, fingerprint, restore
from moot.audit.envs.transitions import StateNamer
from moot.audit.load import explain, load
from moot.errors import UsageError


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
    before: Sequence[int | None]
    """For each state, the choice to make until the goal is met."""
    after: Sequence[int | None]
    greedy_share: float = 1.0

    def start(self, simulator: Simulator, seed: int) -> Act:
        draws, name = generator(seed).random((simulator.limit, 2)), StateNamer(self.notable)

        def act(seen: Any, now: int, met: bool, reward: float) -> Any:
            state = self.states.get(name(fingerprint(seen), reward))
            choice = None if state is None else (self.after if met else self.before)[state]
            if choice is None or draws[now, 0] >= self.greedy_share:
                choice = int(draws[now, 1] * len(self.choices))
            return restore(simulator.actions, self.choices[choice])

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
            state, action = route.states.get(key), None
            if key not in tries and state is None:
                tries[key] = [0] * len(route.choices)
            elif key not in tries and state is not None:
                tries[key] = self.tries[state].tolist()
                # Leaving the route now and then finds what the table doesn't know to look for.
                action = route.before[state] if min(tries[key]) and draws[now, 0] < 0.9 else None
            counts, least = tries[key], min(tries[key])
            if action is None:
                options = [action for action, count in enumerate(counts) if count == least]
                action = options[int(draws[now, 1] * len(options))]
            counts[action] += 1
            return restore(simulator.actions, route.choices[action])

        return act


class Feedback(Struct, frozen=True):
    """A linear map to the action, from the standardised observation and perhaps from a clock."""

    weights: Array
    """A row for each output: the bias, then the observation's weights."""
    mean: Array
    spread: Array
    rhythm: Array | None = None
    """A row for each output: the weights of the clock's sine and cosine."""
    period: float = 1.0
    """The clock's, in steps."""

    def start(self, simulator: Simulator, seed: int) -> Act:
        encode, decode = simulator.encode, simulator.decode
        gains = self.weights[:, 1:] / self.spread
        bias = self.weights[:, 0] - gains @ self.mean
        offsets = np.broadcast_to(bias, (simulator.limit, len(bias)))
        if self.rhythm is not None:
            angles = 2 * np.pi * np.arange(simulator.limit) / self.period
            offsets = bias + np.column_stack([np.sin(angles), np.cos(angles)]) @ self.rhythm.T

        def act(seen: Any, now: int, *_: Any) -> Any:
            out = gains.dot(encode(seen))
            # One output shows whether any input was bad, and costs less to check.
            if not math.isfinite(out[0]):
                out = gains.dot(finite(encode(seen)))
            return decode(out + offsets[now])

        return act


class Splice(Struct, frozen=True):
    """One policy for `at` steps, and then another."""

    first: Policy
    at: int
    then: Policy

    def start(self, simulator: Simulator, seed: int) -> Act:
        first, then = self.first.start(simulator, seed), self.then.start(simulator, seed)
        return lambda seen, now, *past: (
            first(seen, now, *past) if now < self.at else then(seen, now - self.at, *past)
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


class UserPolicy(Struct, frozen=True):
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
