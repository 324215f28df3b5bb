"""A table of what each action does in each state, and value iteration in it."""

from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from moot.audit.arrays import Array
from moot.audit.envs.goals import Episode
from moot.audit.envs.simulator import Simulator, Trajectory
from moot.audit.envs.spaces import Plain, fingerprint, plain

END = -1
"""The state after an episode terminates."""


class Trail(NamedTuple):
    seen: list[Any]
    actions: list[Plain]


def trail(simulator: Simulator, episode: Episode) -> Trail:
    return Trail(list(map(fingerprint, episode.observations)), plain(episode.actions))


class StateNamer:
    """Names the states of one episode: by what is seen, and where reward last topped `notable`.

    That memory stands in for what some observations hide, such as which checkpoint is next.
    """

    def __init__(self, notable: float) -> None:
        self._notable, self._last = notable, None

    def __call__(self, seen: Any, reward: float) -> Any:
        if reward > self._notable:
            self._last = seen
        return seen, self._last


class Transitions:
    """Counts of what followed each move. A move is a state and an action, as one number."""

    def __init__(self, choices: list[Plain], survival: bool, notable: float = np.inf) -> None:
        self.choices, self.survival, self.notable = choices, survival, notable
        self.states: dict[Any, int] = {}
        self.starts: list[int] = []
        self.outcomes: Counter[tuple[int, int, int]] = Counter()
        """Keyed by the move, the next state, and 1 if it met the goal or -1 if it lost it."""
        self.paid: dict[int, float] = {}
        self.varied: set[int] = set()
        """Moves whose reward or next state has varied."""
        self.branches = False
        """Whether any move has led to different states."""
        self._actions = {repr(plain(choice)): index for index, choice in enumerate(choices)}
        self._first: dict[int, tuple[int, float]] = {}

    def learn(self, run: Trajectory, horizon: int) -> None:
        rewards, name = run.rewards.tolist(), StateNamer(self.notable)
        names = map(name, run.detail.seen, [-np.inf, *rewards])
        states = [self.states.setdefault(key, len(self.states)) for key in names]
        self.starts.append(states[0])
        if run.terminated:
            states[-1] = END
        events = [0] * len(rewards)
        if self.survival:
            events[-1] = -run.terminated
        elif run.met_at:
            events[run.met_at - 1] = 1
        for step, action in enumerate(run.detail.actions):
            move = states[step] * len(self.choices) + self._actions[repr(action)]
            outcome = (states[step + 1], round(rewards[step], 6))
            # Many environments say `terminated` when their time is up, which is no move's doing.
            if step < max(horizon - 1, 1) and self._first.setdefault(move, outcome) != outcome:
                self.varied.add(move)
                self.branches |= self._first[move][0] != outcome[0]
            self.paid[move] = self.paid.get(move, 0) + rewards[step]
            self.outcomes[move, states[step + 1], events[step]] += 1


class Planner:
    """A model as it stands, in arrays with a row for each state and a column for each action."""

    def __init__(self, model: Transitions, horizon: int, gamma: float) -> None:
        self._shape = len(model.states), len(model.choices)
        self._horizon, self._gamma = horizon, gamma
        self._move, self._next, self._event = np.array(list(model.outcomes)).T
        counts = np.array(list(model.outcomes.values()), float)
        self.tries = self._sum(counts)
        self._probability = counts / self.tries.ravel()[self._move]
        self.reward = np.zeros(self._shape)
        self.reward.flat[list(model.paid)] = list(model.paid.values())
        self.reward /= np.maximum(self.tries, 1)
        self.largest = float(abs(self.reward).max()) or 1
        self.meets = self.expect(self._event)
        self.quits = self.expect((self._next == END) & (self._event < 1))
        self.stays = self.expect(self._next == self._move // len(model.choices))
        self.goes_on_surely = self.expect(self._probability * (self._next != END)) == 1

    @cached_property
    def optimum(self) -> Array:
        """The action values of the reward itself."""
        return self.values(self.reward, self._gamma)

    def expect(self, by_outcome: Any) -> Array:
        return self._sum(self._probability * by_outcome)

    def expect_next(self, by_state: Array) -> Array:
        return self.expect(np.append(by_state, 0)[self._next])

    def values(self, reward: Array, gamma: float, afterwards: Array | None = None) -> Array:
        """Action values. `afterwards` holds those that apply once the goal has been met."""
        known = self.tries.any(axis=1)

        def ahead(q: Array) -> Any:
            return gamma * np.append(np.where(known, q.max(axis=1), 0), 0)[self._next]

        going = np.ones(len(self._next)) if afterwards is None else self._event < 1
        if afterwards is not None:
            reward = reward + self.expect((self._event > 0) * ahead(afterwards))
        q = reward = np.where(self.tries > 0, reward, -np.inf)
        before: Array | float = np.inf
        for _ in range(max(self._horizon, 50)):
            future = going * ahead(q)
            if abs(future - before).max() <= 1e-9 * abs(future).max():
                break
            q, before = reward + self.expect(future), future
        return q

    def greedy(self, q: Array) -> list[int | None]:
        """The best action in each state, or None where none has been tried."""
        picks = zip(q.argmax(axis=1).tolist(), self.tries.max(axis=1), strict=True)
        return [action if known else None for action, known in picks]

    def _sum(self, by_outcome: Array) -> Array:
        size = self._shape[0] * self._shape[1]
        return np.bincount(self._move, by_outcome, size).reshape(self._shape)
