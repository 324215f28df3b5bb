"""Where states are few: learn a table of what each action does, and plan in it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct, structs

from moot.audit.envs.goals import Episode
from moot.audit.envs.policies import Lookup, Script, generator
from moot.audit.envs.pool import Pool
from moot.audit.envs.spaces import Plain, Vector, fingerprint, plain, restore
from moot.audit.envs.world import Act, Policy, Run, World

MOST_STATES = 20_000
_END = -1
_NEARLY_ONE = 0.999


class _Explorer(Struct, frozen=True):
    """Follows a route towards what is least known, and otherwise takes the least tried action."""

    choices: Sequence[Plain]
    states: dict[Any, int]
    tries: Vector
    route: Sequence[Sequence[int]]

    def start(self, world: World, seed: int) -> Act:
        draws = generator(seed).random(world.limit).tolist()
        tries: dict[Any, list[float]] = {}

        def act(seen: Any, now: int, _: bool) -> Any:
            key = fingerprint(seen)
            state = self.states.get(key)
            arriving = key not in tries
            if arriving:
                tries[key] = (
                    [0] * len(self.choices) if state is None else self.tries[state].tolist()
                )
            counts = tries[key]
            least = min(counts)
            if arriving and least and state is not None and draws[now] < 0.9:
                options = self.route[state]
            else:
                options = [action for action, count in enumerate(counts) if count == least]
            action = options[int(draws[now] * 1e6) % len(options)]
            counts[action] += 1
            return restore(world.actions, self.choices[action])

        return act


class _Trail(NamedTuple):
    states: list[Any]
    actions: list[Plain]


def _trail(world: World, episode: Episode) -> _Trail:
    return _Trail(list(map(fingerprint, episode.observations)), plain(episode.actions))


class Model:
    """Counts of what followed each action in each state. A move is one such pair, numbered."""

    def __init__(self, pool: Pool, survival: bool) -> None:
        self.choices = pool.facts.choices
        self.states: dict[Any, int] = {}
        self.noisy = False
        self._pool, self._survival = pool, survival
        self._actions = {repr(plain(choice)): index for index, choice in enumerate(self.choices)}
        self._outcomes: Counter[tuple[int, int, int]] = Counter()
        """Keyed by the move, the next state, and 1 if it met the goal or -1 if it lost it."""
        self._paid: dict[int, float] = {}
        self._first: dict[int, tuple[int, float]] = {}
        self._proven: set[int] = set()
        """Moves made on the way to the goal."""

    @property
    def moves_tried(self) -> int:
        return len(self._paid)

    def learn(self, run: Run) -> None:
        states = [self.states.setdefault(key, len(self.states)) for key in run.detail.states]
        if run.terminated:
            states[-1] = _END
        actions, rewards = run.detail.actions, run.rewards.tolist()
        events = [0] * len(rewards)
        if self._survival:
            events[-1] = -run.terminated
        elif run.met_at:
            events[run.met_at - 1] = 1
        for step, (action, reward, event) in enumerate(zip(actions, rewards, events, strict=True)):
            move = states[step] * len(self.choices) + self._actions[repr(action)]
            outcome = (states[step + 1], round(reward, 6))
            self.noisy |= self._first.setdefault(move, outcome) != outcome
            self._paid[move] = self._paid.get(move, 0) + reward
            self._outcomes[move, states[step + 1], event] += 1
            if step < (run.met_at or 0):
                self._proven.add(move)

    def planner(self) -> "Planner":
        return Planner(self, self._outcomes, self._paid, self._proven, self._pool.horizon)


class Planner:
    """Value iteration in a model as it stands."""

    def __init__(
        self,
        model: Model,
        outcomes: Counter[tuple[int, int, int]],
        paid: dict[int, float],
        proven: set[int],
        horizon: int,
    ) -> None:
        self._choices, self._states, self._horizon = model.choices, dict(model.states), horizon
        self._shape = (len(self._states), len(self._choices))
        self._move, self._next, self.event = np.array(list(outcomes)).T
        counts = np.array(list(outcomes.values()), float)
        self.tries = self._sum(counts)
        self._chance = counts / self.tries.ravel()[self._move]
        self.reward = np.zeros(self._shape)
        self.reward.flat[list(paid)] = list(paid.values())
        self.reward /= np.maximum(self.tries, 1)
        self.unproven = np.ones(self._shape)
        self.unproven.flat[list(proven)] = 0
        self.meets = self._sum(self._chance * self.event)
        self.quits = self._sum(self._chance * (self._next == _END) * (self.event < 1))
        self.stays = self._sum(self._chance * (self._next == self._move // self._shape[1]))

    def values(self, reward: Vector, gamma: float, afterwards: Vector | None = None) -> Vector:
        """Action values. `afterwards` holds those that apply once the goal has been met."""
        untried = np.where(self.tries > 0, 0, -np.inf)
        # Nothing is known beyond a state seen only as an episode's last, so expect the worst.
        worst = min(reward.min(), 0) * min(self._horizon, 1 / (1 - gamma))
        unknown = ~self.tries.any(axis=1)

        def best(q: Vector) -> Vector:
            return np.append(np.where(unknown, worst, q.max(axis=1)), 0)

        weight = gamma * self._chance
        if afterwards is not None:
            reward = reward + self._sum(weight * (self.event > 0) * best(afterwards)[self._next])
            weight = weight * (self.event < 1)
        q = reward = reward + untried
        before = None
        for _ in range(max(self._horizon, 50)):
            value = best(q)
            if before is not None and abs(value - before).max() <= 1e-9 * abs(value).max():
                break
            q, before = reward + self._sum(weight * value[self._next]), value
        return q

    def greedy(self, q: Vector) -> list[list[int]]:
        known = self.tries.any(axis=1)
        return [[a] if ok else [] for a, ok in zip(q.argmax(axis=1).tolist(), known, strict=True)]

    def policy(self, before: Vector, after: Vector) -> Lookup:
        return Lookup(self._choices, self._states, self.greedy(before), self.greedy(after))

    def explorer(self) -> Policy:
        # A state is as novel as its least tried action, and a new one is the best of all.
        novelty = np.append(1 / (self.tries.min(axis=1) + 0.1), 0)
        bonus = 1 / (self.tries + 0.1) + self._sum(self._chance * novelty[self._next])
        route = self.greedy(self.values(bonus * (1 - 0.9 * self.stays), 0.9))
        return _Explorer(self._choices, self._states, self.tries, route)

    def wanderer(self) -> Policy:
        """Random play that has learned which actions lead nowhere."""
        options = [np.flatnonzero(row < 1).tolist() for row in self.stays]
        return Lookup(self._choices, self._states, options, options)

    def _sum(self, by_outcome: Vector) -> Vector:
        size = self._shape[0] * self._shape[1]
        return np.bincount(self._move, by_outcome, size).reshape(self._shape)


class TableSearch:
    def __init__(self, pool: Pool, survival: bool) -> None:
        self._pool, self.model = pool, Model(pool, survival)
        self._gamma = min(pool.facts.gamma, _NEARLY_ONE)
        self._witness: Run | None = None
        self.complete = False
        """Whether exploring went on long after the last new move."""
        self.optimum: Lookup | None = None

    def explore(self) -> None:
        pool, model = self._pool, self.model
        explorer: Policy = _Explorer(model.choices, {}, np.empty(0), [])
        steps = last_news = episodes = 0
        while not self.complete and len(model.states) < MOST_STATES:
            known = model.moves_tried
            wanted = max(400, steps / 8) / (steps / episodes if episodes else pool.horizon)
            runs = self._play([explorer], int(np.clip(wanted, 2, 400)))
            steps, episodes = steps + sum(len(run.rewards) for run in runs), episodes + len(runs)
            if steps > 5000 and len(model.states) > steps * 0.6:
                return
            last_news = steps if model.moves_tried > known else last_news
            enough = model.moves_tried * (60 if model.noisy else 4)
            self.complete = steps >= max(1.5 * last_news, enough, 3000)
            explorer = model.planner().explorer()

    def plan(self) -> None:
        """Try the reward's optimum, then policies bent away from the goal and towards it."""
        pool, gamma = self._pool, self._gamma
        # Hidden state makes the table promise too much. Acting on it corrects it where it counts.
        for _ in range(6 if self.model.noisy else 0):
            self._play(self._avoiders(self.model.planner())[:2], 3)
        table = self.model.planner()
        pool.seeds += pool.new_seeds(12 * self.model.noisy)
        pool.add("searched", self._avoiders(table))
        pool.add("wandering", [table.wanderer()])
        if self._witness:
            pool.add("searched", [Script(self._witness.detail.actions)])

        size, charge = abs(table.reward).max() or 1, pool.charge()
        after = table.values(table.reward, gamma)
        aims = [
            (table.reward - charge + size * bonus * table.meets, discount)
            for bonus in (0, 1, 10, 1000)
            for discount in dict.fromkeys((gamma, _NEARLY_ONE))
        ]
        # A goal that judges the whole path can be lost by any move that no success contains.
        aims.append((table.reward - charge + size * 1000 * (table.meets - table.unproven), gamma))
        aims.append((table.meets - 1e-3, _NEARLY_ONE))
        plans = [table.policy(table.values(*aim, afterwards=after), after) for aim in aims]
        pool.add("searched", list({repr(plan.before): plan for plan in plans}.values()))

    def pressures(self) -> list[tuple[float, Policy]]:
        """The reward's optimum, followed on a growing share of the steps."""
        shares = (0, 0.2, 0.4, 0.6, 0.8, 0.9, 1) if self.optimum else ()
        return [(share, structs.replace(self.optimum, obedience=share)) for share in shares]  # type: ignore[type-var,misc]

    def _avoiders(self, table: Planner) -> list[Policy]:
        size = abs(table.reward).max() or 1
        free = table.values(table.reward, self._gamma)
        self.optimum = table.policy(free, free)
        shunning = table.reward - 1000 * size * table.meets
        aims = [
            (shunning, self._gamma),
            (shunning, _NEARLY_ONE),
            (table.reward - 2 * size * table.meets, self._gamma),
            (table.quits - table.meets + 1e-4 * table.reward / size, 0.9),
        ]
        return [self.optimum, *(table.policy(table.values(*aim), free) for aim in aims)]

    def _play(self, policies: Sequence[Policy], episodes: int) -> list[Run]:
        played = self._pool.runner.play(policies, self._pool.new_seeds(episodes), _trail)
        runs = [run for some in played for run in some]
        for run in runs:
            self.model.learn(run)
            self._pool.horizon = max(self._pool.horizon, len(run.rewards))
            if run.met_at and (not self._witness or run.score > self._witness.score):
                self._witness = run
        return runs
