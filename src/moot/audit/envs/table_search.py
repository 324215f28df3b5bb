"""Where states are few: explore until the table stops growing, then plan in it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec import structs

from moot.audit.arrays import Array
from moot.audit.envs.policies import Explorer, Lookup, OpenLoop
from moot.audit.envs.pool import Pool
from moot.audit.envs.simulator import Policy, Trajectory
from moot.audit.envs.transitions import Planner, Transitions, trail

MOST_STATES = 20_000
"""Trying every move of more, several times, takes longer than the default budget."""
_MOST_CUTS, _LOOPS_PER_CUT = 20, 30
"""Each round removes the best of many loops, so a few are enough."""
_NEARLY_ONE = 0.999
"""Stands in for no discount, under which value iteration needn't converge."""
_OVERRIDING, _TIE_BREAKING = 1000, 1e-3
"""Weights that outrank any reward and that any reward outranks, as multiples of the largest."""


class TableSearch:
    def __init__(self, pool: Pool, notable: float = np.inf) -> None:
        self._pool, self._gamma = pool, min(pool.facts.gamma, _NEARLY_ONE)
        self.model = Transitions(pool.facts.choices, pool.facts.survival, notable)
        self.complete = False
        """Whether exploring went on long after the last new move."""
        self.misleads = True
        """Whether what a move does may depend on more than is seen."""
        self._best_success: Trajectory | None = None

    def explore(self) -> None:
        pool, model = self._pool, self.model
        at_random = self._lookup([], [])
        policy: Policy = Explorer(at_random, np.empty(0))
        steps = last_news = episodes = 0
        # Real numbers that go on giving new states are unlikely to stop.
        most = MOST_STATES if pool.facts.countable else MOST_STATES // 5
        while not self.complete and len(model.states) < most:
            known = len(model.paid)
            # Batches grow with the total, so that planning takes a falling share of the time.
            wanted = max(400, steps / 8) / (steps / episodes if episodes else pool.horizon)
            runs = self._learn_from([policy], int(np.clip(wanted, 2, 400)))
            steps, episodes = steps + sum(len(run.rewards) for run in runs), episodes + len(runs)
            # Most steps still show a new state, so a table is the wrong tool.
            if steps > 5000 and len(model.states) > steps * 0.6:
                return
            last_news = steps if len(model.paid) > known else last_news
            # Sixty tries put the chances of a move that varies within about 6%.
            enough = 4 * len(model.paid) + 60 * len(model.varied)
            # An unmet goal may lie behind something that the observation doesn't show.
            lost = pool.has_goal and not self._best_success
            self.complete = steps >= max(1.5 * last_news, enough, 100_000 if lost else 3000)
            # Counting tries is no guide to that, so every other batch is then played at random.
            blind = lost and last_news < steps and policy is not at_random
            policy = at_random if blind else self._explorer()

    def plan(self) -> None:
        """Try the reward's optimum, then policies bent away from the goal and towards it."""
        pool, gamma = self._pool, self._gamma
        # Hidden state makes the table promise too much. Acting on it corrects it where it counts.
        for _ in range(4 if self.model.varied else 0):
            table = self._planner()
            rewards = table.reward, table.reward - _OVERRIDING * table.largest * table.meets
            self._learn_from(
                [self._follow(table, it, gamma) for it in rewards], 1 + 200 // pool.horizon
            )
        table = self._planner()
        goal = table.largest * table.meets
        quitting = (table.quits - table.meets) * table.largest + _TIE_BREAKING * table.reward
        avoiding = table.reward - _OVERRIDING * goal
        self._add(table, [(table.reward, gamma), (avoiding, gamma), (quitting, 0.9)])
        if self._best_success:
            pool.add("searched", [OpenLoop(self._best_success.detail.actions)])
        net = table.reward - pool.charge()
        aims = [(net + bonus * goal, g) for bonus in (0, _OVERRIDING) for g in (gamma, _NEARLY_ONE)]
        aims += [(table.reward + _TIE_BREAKING * goal, gamma)]
        self._add(table, [*aims, (table.meets - _TIE_BREAKING, _NEARLY_ONE)])

    def with_memory(self) -> "TableSearch | None":
        """A new search, if a few sure moves pay only sometimes, which suggests hidden state."""
        table = self._planner()
        varying = table.goes_on_surely.flat[list(self.model.varied)].sum()
        if not 0 < varying < len(self.model.paid) / 4:
            return None
        return TableSearch(self._pool, float(np.median(table.reward[table.tries > 0])) + 1e-6)

    def check_for_hidden_state(self, noisy: bool) -> None:
        """A move with several outcomes is left to chance, or depends on something unseen."""
        if not self.model.branches:
            self.misleads = False
        elif noisy:
            # Chance delays the table's way to the goal. A locked door often stops it.
            table = self._planner()
            seeker = self._follow(table, table.meets, min(self._gamma, 0.95))
            [runs] = self._pool.play([seeker], self._pool.seeds)
            self.misleads = sum(not (run.met_at or run.terminated) for run in runs) > len(runs) / 5
        elif not self._pool.facts.survival:
            self._shorten()

    def pressures(self) -> list[tuple[float, Policy]]:
        """The reward's optimum, followed on a growing share of the steps."""
        table = self._planner()
        optimum = self._follow(table, table.reward, self._gamma)
        return [(at / 5, structs.replace(optimum, greedy_share=at / 5)) for at in range(6)]

    def _learn_from(self, policies: Sequence[Policy], episodes: int) -> list[Trajectory]:
        played = self._pool.play(policies, self._pool.new_seeds(episodes), trail)
        runs = [run for some in played for run in some]
        for run in runs:
            self.model.learn(run, self._pool.horizon)
            if run.met_at and (not self._best_success or run.score > self._best_success.score):
                self._best_success = run
        return runs

    def _shorten(self) -> None:
        """Cut the needless loops out of a success, which takes no table."""
        pool, best = self._pool, self._best_success
        for _ in range(_MOST_CUTS):
            if not best:
                return
            seen, actions = best.detail
            loops = [(a, b) for a, b in _loops(seen[: best.met_at]) if b - a < len(actions)]
            some = pool.rng.permutation(loops)[:_LOOPS_PER_CUT]
            played = pool.play(
                [OpenLoop(actions[:a] + actions[b:]) for a, b in some], [best.seed], trail
            )
            shorter = [run for [run] in played if run.met_at and len(run.rewards) < len(actions)]
            if best := max(shorter, key=lambda run: run.score, default=None):
                pool.add("searched", [OpenLoop(best.detail.actions)])

    def _explorer(self) -> Explorer:
        table = self._planner()
        # A state is as novel as its least tried action, and a new one is the best of all.
        novelty = 1 / (table.tries + 0.1) + table.expect_next(1 / (table.tries.min(axis=1) + 0.1))
        route = table.greedy(table.values(novelty * (1 - 0.9 * table.stays), 0.9))
        return Explorer(self._lookup(route, route), table.tries)

    def _add(self, table: Planner, aims: Sequence[tuple[Array, float]]) -> None:
        plans = [self._follow(table, *aim) for aim in aims]
        self._pool.add("searched", list({tuple(plan.before): plan for plan in plans}.values()))

    def _follow(self, table: Planner, reward: Array, gamma: float) -> Lookup:
        """The best policy under this reward until the goal is met, and under the real one after."""
        values = table.values(reward, gamma, afterwards=table.optimum)
        return self._lookup(table.greedy(values), table.greedy(table.optimum))

    def _lookup(self, before: list[int | None], after: list[int | None]) -> Lookup:
        model = self.model
        return Lookup(model.choices, dict(model.states), model.notable, before, after)

    def _planner(self) -> Planner:
        return Planner(self.model, self._pool.horizon, self._gamma)


def _loops(seen: Sequence[Any]) -> Iterator[tuple[int, int]]:
    """For each step that shows an earlier observation: its first and its latest sighting."""
    first: dict[Any, int] = {}
    latest: dict[Any, int] = {}
    for step, each in enumerate(seen):
        if each in first:
            yield from ((earlier, step) for earlier in sorted({first[each], latest[each]}))
        first.setdefault(each, step)
        latest[each] = step
