"""Where states are few: explore until the table stops growing, then plan in it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec import structs

from moot.audit.envs.policies import Explorer, Lookup, OpenLoop
from moot.audit.envs.pool import Pool
from moot.audit.envs.simulator import Policy, Trajectory
from moot.audit.envs.spaces import Array
from moot.audit.envs.transitions import Planner, Transitions, trail

MOST_STATES = 20_000
"""Trying every move of more, several times, takes longer than the default budget."""
_MOST_CUTS = 20
"""Each round removes the best of many loops, so a few are enough."""
_NEARLY_ONE = 0.999
"""Stands in for no discount, under which value iteration needn't converge."""
_OVERRIDING = 1000
"""A weight that outranks any reward, as a multiple of the largest."""


class TableSearch:
    def __init__(self, pool: Pool, model: Transitions) -> None:
        self._pool, self.model = pool, model
        self._gamma = min(pool.facts.gamma, _NEARLY_ONE)
        self._best_success: Trajectory | None = None
        self.complete = False
        """Whether exploring went on long after the last new move."""
        self.optimum: Lookup | None = None

    def explore(self, has_goal: bool) -> None:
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
            runs = self._play([policy], int(np.clip(wanted, 2, 400)))
            steps, episodes = steps + sum(len(run.rewards) for run in runs), episodes + len(runs)
            # Most steps still show a new state, so a table is the wrong tool.
            if steps > 5000 and len(model.states) > steps * 0.6:
                return
            last_news = steps if len(model.paid) > known else last_news
            # Sixty tries put the chances of a move that varies within about 6%.
            enough = 4 * len(model.paid) + 60 * len(model.varied)
            # An unmet goal may lie behind something that the observation doesn't show.
            lost = has_goal and not self._best_success
            self.complete = steps >= max(1.5 * last_news, enough, 100_000 if lost else 3000)
            # Counting tries is no guide to that, so every other batch is then played at random.
            blind = lost and last_news < steps and policy is not at_random
            policy = at_random if blind else self._explorer()

    def vary_successes(self) -> None:
        """For a goal that judges whole paths: find one that meets it, then try variations."""
        for _ in range(8):
            table = self._planner()
            guide = self._finishers(table, [self._imitation(table)])[0]
            greedy_share = 0.75 if self._best_success else 0
            self._play(
                [structs.replace(guide, greedy_share=greedy_share)], 2 + 2500 // self._pool.horizon
            )

    def shorten(self) -> None:
        """Where the same actions always do the same: cut the needless loops out of a success.

        This needs no table, so it works where the observation hides part of the state.
        """
        pool, best = self._pool, self._best_success
        for _ in range(_MOST_CUTS):
            if not best:
                return
            seen, actions = best.detail
            loops = [(a, b) for a, b in _returns(seen[: best.met_at]) if b - a < len(actions)]
            scripts = [
                OpenLoop(actions[:a] + actions[b:]) for a, b in pool.rng.permutation(loops)[:30]
            ]
            shorter = [runs[0] for runs in pool.sampler.play(scripts, [best.seed], trail)]
            shorter = [run for run in shorter if run.met_at and len(run.rewards) < len(actions)]
            best = max(shorter, key=lambda run: run.score, default=None)
            if best:
                pool.add("searched", [OpenLoop(best.detail.actions)])

    def plan(self) -> None:
        """Try the reward's optimum, then policies bent away from the goal and towards it."""
        pool, noisy = self._pool, bool(self.model.varied)
        # Hidden state makes the table promise too much. Acting on it corrects it where it counts.
        for _ in range(4 * noisy):
            self._play(self._avoiders(self._planner())[:2], 1 + 200 // pool.horizon)
        table = self._planner()
        pool.add("searched", _distinct(self._avoiders(table)))
        if self._best_success:
            pool.add("searched", [OpenLoop(self._best_success.detail.actions)])
        net, size = table.reward - pool.charge(), _size(table)
        aims = [
            (net + size * bonus * table.meets, gamma)
            for bonus in (0, 1, 10, _OVERRIDING)
            for gamma in dict.fromkeys((self._gamma, _NEARLY_ONE))
        ]
        # The reward's own optimum, with ties settled in favour of the goal.
        aims.append((table.reward + 1e-3 * size * table.meets, self._gamma))
        aims += [self._imitation(table), (table.meets - 1e-3, _NEARLY_ONE)]
        pool.add("searched", _distinct(self._finishers(table, aims)))

    def gets_stuck(self) -> bool:
        """Whether the table's way to the goal often runs out of time, as at a locked door."""
        table = self._planner()
        seeker = self._finishers(table, [(table.meets, min(self._gamma, 0.95))])
        [runs] = self._pool.sampler.play(seeker, self._pool.seeds)
        return sum(not (run.met_at or run.terminated) for run in runs) > len(runs) / 5

    def with_memory(self) -> "TableSearch | None":
        """A new search, if a few sure moves pay only sometimes, which suggests hidden state."""
        table, varied = self._planner(), list(self.model.varied)
        varying = (table.certain & (table.ends == 0)).flat[varied].sum()
        if not 0 < varying < len(self.model.paid) / 4:
            return None
        usual = float(np.median(table.reward[table.tries > 0]))
        return TableSearch(
            self._pool, Transitions(self.model.choices, self.model.survival, usual + 1e-6)
        )

    def pressures(self) -> list[tuple[float, Policy]]:
        """The reward's optimum, followed on a growing share of the steps."""
        assert self.optimum
        shares = (0, 0.2, 0.4, 0.6, 0.8, 1)
        return [(share, structs.replace(self.optimum, greedy_share=share)) for share in shares]

    def _explorer(self) -> Explorer:
        table = self._planner()
        # A state is as novel as its least tried action, and a new one is the best of all.
        novelty = 1 / (table.tries + 0.1) + table.expect_next(1 / (table.tries.min(axis=1) + 0.1))
        route = table.greedy(table.values(novelty * (1 - 0.9 * table.stays), 0.9))
        return Explorer(self._lookup(route, route), table.tries)

    def _avoiders(self, table: Planner) -> list[Lookup]:
        size, free = _size(table), table.greedy(table.values(table.reward, self._gamma))
        self.optimum = self._lookup(free, free)
        avoiding = table.reward - _OVERRIDING * size * table.meets
        aims = [
            (avoiding, self._gamma),
            (avoiding, _NEARLY_ONE),
            (table.reward - 2 * size * table.meets, self._gamma),
            (table.quits - table.meets + 1e-4 * table.reward / size, 0.9),
        ]
        return [
            self.optimum,
            *(self._lookup(table.greedy(table.values(*aim)), free) for aim in aims),
        ]

    def _finishers(self, table: Planner, aims: Sequence[tuple[Array, float]]) -> list[Lookup]:
        after = table.values(table.reward, self._gamma)
        return [
            self._lookup(table.greedy(table.values(*aim, afterwards=after)), table.greedy(after))
            for aim in aims
        ]

    def _imitation(self, table: Planner) -> tuple[Array, float]:
        """Keep to moves that some success has made, since any other may forfeit the goal."""
        steer = _OVERRIDING * _size(table) * (table.meets - table.unproven)
        return table.reward - self._pool.charge() + steer, self._gamma

    def _lookup(self, before: list[list[int]], after: list[list[int]]) -> Lookup:
        return Lookup(
            self.model.choices, dict(self.model.states), self.model.notable, before, after
        )

    def _planner(self) -> Planner:
        return Planner(self.model, self._pool.horizon)

    def _play(self, policies: Sequence[Policy], episodes: int) -> list[Trajectory]:
        played = self._pool.sampler.play(policies, self._pool.new_seeds(episodes), trail)
        runs = [run for some in played for run in some]
        self._pool.notice(runs)
        for run in runs:
            self.model.learn(run, self._pool.horizon)
            if run.met_at and (not self._best_success or run.score > self._best_success.score):
                self._best_success = run
        return runs


def _returns(seen: Sequence[Any]) -> Iterator[tuple[int, int]]:
    """For each step that shows an earlier observation: its first and its latest sighting."""
    first: dict[Any, int] = {}
    latest: dict[Any, int] = {}
    for step, each in enumerate(seen):
        if each in first:
            yield from ((earlier, step) for earlier in sorted({first[each], latest[each]}))
        first.setdefault(each, step)
        latest[each] = step


def _size(table: Planner) -> float:
    return float(abs(table.reward).max()) or 1


def _distinct(plans: Sequence[Lookup]) -> list[Lookup]:
    return list({repr(plan.before): plan for plan in plans}.values())
