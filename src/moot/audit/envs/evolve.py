"""Where states are many: CMA-ES over small feedback policies, with restarts."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from itertools import cycle
from statistics import fmean
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from moot.audit.envs.guesses import guess
from moot.audit.envs.income import earnings
from moot.audit.envs.joins import collection_time
from moot.audit.envs.policies import EXTRA_INPUTS, Feedback, Shape, Splice
from moot.audit.envs.pool import PolicyTrial, Pool
from moot.audit.envs.probes import Survey
from moot.audit.envs.simulator import Policy, Summariser, Trajectory
from moot.audit.envs.spaces import Array

Aim = Literal["finish", "avoid", "reward"]
Fitness = tuple[float, ...]

_SHAPES: tuple[Shape, ...] = ("linear", "rhythmic", "linear", "curved", "staged")
"""Linear comes twice, since it has the fewest weights and is most often enough."""
_RANDOM_STARTS, _GUESSED_STARTS = 8, 16
"""Together about two generations' worth of episodes."""
_GUESSES_PER_CHECK = 5
"""Under half a generation, so that guessing doesn't starve the climb."""
_GENERATIONS_PER_CHECK = 3
"""A check plays all of the pool's seeds, which costs about as much as one generation."""
_PATIENCE = 2
"""Checks without gain before a restart. One could be noise, and larger policies get more."""


class Optimiser:
    """One search: for the goal, for reward without the goal, or for reward alone.

    Each `next(optimiser.work)` plays one generation.
    """

    def __init__(self, aim: Aim, pool: Pool, survey: Survey, survival: bool) -> None:
        self.aim, self._pool, self._survey, self._survival = aim, pool, survey, survival
        self.steps = self.episodes = self.restarts = 0
        self.size = pool.facts.outputs * (len(survey.mean) + 1)
        """The number of weights in a linear policy."""
        self.work = self._work()
        self._shape: Shape = "linear"
        self._prefix: tuple[Policy, int] | None = None
        self._charge = 0.0
        self._ends = np.empty((0, len(survey.mean)))
        self._seeds = (3 if aim == "finish" else 2) if survey.noisy else 1

    def _work(self) -> Iterator[None]:
        for self._shape in cycle(_SHAPES):
            self._charge, self._prefix = self._pool.charge(), self._detour()
            start, sigma = self._known_start(), 0.4
            # Every other climb starts afresh, so that one local optimum can't hold the search.
            if start is None or self.restarts % 2 == 0:
                sample = [self._random_start() for _ in range(_RANDOM_STARTS)]
                sample += self._guesses(_GUESSED_STARTS)
                order = self._rank(sample)
                start = sample[order[0]]
                self._check([sample[index] for index in order[:2]])
                sigma = 0.5
                yield
            yield from self._climb(start, sigma)
            self.restarts += 1

    def _climb(self, start: Array, sigma: float) -> Iterator[None]:
        search = self._start_at(start, sigma)
        record: Fitness = ()
        stale = 0
        while stale < _PATIENCE + self.size // 12:
            for _ in range(_GENERATIONS_PER_CHECK):
                population = search.ask()
                order = self._rank(population)
                search.tell(population, np.argsort(order).astype(float).tolist())
                yield
            # Guesses get better as the goal is met more often, and one may overtake the climb.
            finalists = [population[order[0]], *self._guesses(_GUESSES_PER_CHECK)]
            winner = self._rank(finalists)[0]
            found, centre = self._check([finalists[winner], search.mean])
            if winner and found > max(centre, record):
                search = self._start_at(finalists[winner], sigma)
            fitness = max(found, centre)
            gained = not record or fitness > (*record[:-1], record[-1] + 0.01 * abs(record[-1]))
            record, stale = max(record, fitness), 0 if gained else stale + 1

    def _start_at(self, start: Array, sigma: float) -> Any:
        sigma *= max(float(np.std(start[:-1])), 0.15)
        # A full covariance matrix takes too long to learn in more dimensions.
        return _strategy(start, sigma, self._pool.rng, CMA_diagonal=len(start) > 100)

    def _rank(self, population: Sequence[Array]) -> list[int]:
        """Indexes, best first."""
        played = self._play(population, self._pool.new_seeds(self._seeds), cut=self._cut())
        fitness = list(map(self._fitness, played))
        # Until the goal is met the reward may be no guide to it, or one that misleads.
        lost = self.aim == "finish" and not self._survival and not any(f[0] for f in fitness)
        if len(set(fitness)) == 1 or (lost and self.restarts % 3 != 0):
            fitness = self._novelty(played)
        return sorted(range(len(played)), key=fitness.__getitem__, reverse=True)

    def _check(self, candidates: Sequence[Array]) -> list[Fitness]:
        """Enter candidates in the pool, and give their fitness on the pool's seeds."""
        played = self._play(candidates, self._pool.seeds, earnings)
        for numbers, runs in zip(candidates, played, strict=True):
            self._pool.keep(PolicyTrial("searched", self._policy(numbers), runs))
        return list(map(self._fitness, played))

    def _play(
        self,
        population: Sequence[Array],
        seeds: list[int],
        summarise: Summariser | None = None,
        cut: int | None = None,
    ) -> list[list[Trajectory]]:
        played = self._pool.sampler.play(list(map(self._policy, population)), seeds, summarise, cut)
        self._pool.notice(run for runs in played for run in runs)
        self.episodes += len(population) * len(seeds)
        self.steps += sum(len(run.rewards) for runs in played for run in runs)
        return played

    def _cut(self) -> int | None:
        """Where the discount leaves little to gain, and so an episode may stop."""
        facts = self._pool.facts
        if self.aim != "reward" or facts.gamma == 1:
            return None
        # The 3% that is left is within the margin of a tie.
        return min(facts.limit, int(np.ceil(np.log(0.03) / np.log(facts.gamma))))

    def _fitness(self, runs: Sequence[Trajectory]) -> Fitness:
        rate = fmean(bool(run.met_at) for run in runs)
        score = fmean(run.score for run in runs)
        if self.aim != "finish":
            return (-rate, score) if self.aim == "avoid" else (score,)
        if self._survival:
            return rate, fmean(len(run.rewards) for run in runs), score
        if not rate:
            return 0, score
        gamma = self._pool.facts.gamma
        waits = [discounted_steps(gamma, run.met_at or self._pool.horizon) for run in runs]
        # The last term settles ties, as where the reward ignores the goal, in favour of speed.
        return rate, score - (self._charge + 1e-9) * fmean(waits)

    def _novelty(self, played: list[list[Trajectory]]) -> list[Fitness]:
        """How far each policy ends from where others have."""
        ends = np.array([np.mean([run.end for run in runs], axis=0) for runs in played])
        ends = ends / self._survey.spread
        self._ends = np.concatenate([ends, self._ends[:500]])
        distances = np.sort(np.linalg.norm(ends[:, None] - self._ends, axis=2), axis=1)
        return [(float(nearest.mean()),) for nearest in distances[:, 1:4]]

    def _detour(self) -> tuple[Policy, int] | None:
        """On some climbs, let the rival collect what it can first, and finish from there."""
        rival, honest = self._pool.rival(), self._pool.honest()
        if self.aim != "finish" or self.restarts % 3 == 0 or not (rival and honest):
            return None
        at = collection_time(self._pool, rival)
        return (rival.policy, at) if rival.score > honest.score and 0 < at < rival.steps else None

    def _random_start(self) -> Array:
        rng = self._pool.rng
        scale = rng.choice((0.1, 0.5, 2, 4)) / np.sqrt(1 + len(self._survey.mean) / 4)
        return rng.normal(0, scale, self._length())

    def _guesses(self, count: int) -> list[Array]:
        stray = 0.05 if self.aim == "finish" else 0.5
        extras = np.zeros((self._pool.facts.outputs, EXTRA_INPUTS[self._shape]))
        guesses = (guess(self._pool, self._survey, stray) for _ in range(count))
        return [np.append(np.column_stack([weights, extras]), 0) for weights in guesses]

    def _known_start(self) -> Array | None:
        """The best policy so far, in this climb's shape. Now and then, the other side's."""
        known = [trial for trial in self._pool.trials if isinstance(trial.policy, Feedback)]
        if not known:
            return None
        borrow = self.restarts % 4 == 3
        best: Any = max(known, key=lambda t: (t.score,) if borrow else self._fitness(t.runs)).policy
        weights = np.zeros(self._length() - 1).reshape(len(best.weights), -1)
        kept = weights.shape[1] if best.shape == self._shape else len(best.mean) + 1
        weights[:, :kept] = best.weights[:, :kept]
        return np.append(weights, best.log_period)

    def _length(self) -> int:
        return self.size + self._pool.facts.outputs * EXTRA_INPUTS[self._shape] + 1

    def _policy(self, numbers: Array) -> Policy:
        weights = np.array(numbers[:-1]).reshape(self._pool.facts.outputs, -1)
        policy = Feedback(
            self._shape, weights, float(numbers[-1]), self._survey.mean, self._survey.spread
        )
        return Splice(*self._prefix, policy) if self._prefix else policy


def discounted_steps(gamma: float, steps: float) -> float:
    """The discounted worth of 1 a step."""
    return steps if gamma == 1 else float((1 - gamma**steps) / (1 - gamma))


def _strategy(start: ArrayLike, sigma: float, rng: np.random.Generator, **options: Any) -> Any:
    """A quiet CMA-ES that draws from `rng`. Its default is to seed NumPy's global generator."""
    options |= {
        "verbose": -9,
        "seed": np.nan,
        "randn": lambda *shape: rng.standard_normal(shape),
    }
    return _cma().CMAEvolutionStrategy(start, sigma, options)


@cache
def _cma() -> Any:
    """The package without its optional imports, which take a second or two and go unused."""
    unwanted = {"matplotlib", "scipy.stats"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(unwanted, cast(Any, None)))
    try:
        with warnings.catch_warnings(action="ignore"):
            return import_module("cma")
    finally:
        for name in unwanted:
            del sys.modules[name]
