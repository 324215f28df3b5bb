"""Where states are many: CMA-ES over small feedback policies, with restarts."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from moot.audit.arrays import Array
from moot.audit.cma_es import cma_es
from moot.audit.envs.income import discounted_steps, earnings
from moot.audit.envs.policies import Feedback, Splice
from moot.audit.envs.pool import PolicyTrial, Pool
from moot.audit.envs.probes import Survey
from moot.audit.envs.simulator import Policy, Summariser, Trajectory

Aim = Literal["finish", "avoid", "reward"]
Fitness = tuple[float, ...]

_RANDOM_STARTS, _GUESSED_STARTS = 8, 16
"""Together about two generations' worth of episodes."""
_GUESSES_PER_CHECK = 5
"""Under half a generation, so that guessing doesn't starve the climb."""
_GENERATIONS_PER_CHECK = 3
"""A check plays all of the pool's seeds, which costs about as much as one generation."""
_PATIENCE = 2
"""Checks without gain before a restart. One could be noise, and larger policies get more."""


class CmaSearch:
    """One search: for the goal, for reward without the goal, or for reward alone.

    Each `next(search.work)` plays one generation.
    """

    def __init__(self, aim: Aim, pool: Pool, survey: Survey) -> None:
        self.aim, self._pool, self._model = aim, pool, survey.linear_model
        self.steps = self.episodes = self.restarts = 0
        self.size = pool.facts.outputs * (len(self._model.mean) + 1)
        """The number of weights in a policy."""
        self.work = self._work()
        self._charge = 0.0
        self._clock_size = 0
        """The numbers that this climb's policies have for a clock: its weights and its period."""
        self._prefix: tuple[Policy, int] | None = None
        self._ends = np.empty((0, len(self._model.mean)))
        # A goal is met or not, so its rate needs more seeds than a return does.
        self._seeds = (3 if aim == "finish" else 2) if survey.noisy else 1

    def _work(self) -> Iterator[None]:
        while True:
            self._charge, self._prefix = self._pool.charge(), self._detour()
            # Some farms take a rhythm that the observation doesn't show. The two searches for
            # reward have a clock by turns, so that a short search has tried both ways.
            clocked = self.aim == ("avoid" if self.restarts % 2 else "reward")
            self._clock_size = (2 * self._pool.facts.outputs + 1) * clocked
            # Every other climb starts afresh, so that one local optimum can't hold the search.
            if self.restarts % 2:
                known = [it for it in self._pool.trials if isinstance(it.policy, Feedback)]
                best = max(known, key=lambda trial: self._fitness(trial.runs)).policy
                assert isinstance(best, Feedback)
                start = np.pad(best.weights.ravel(), (0, self._clock_size))
            else:
                starts = [self._random_start() for _ in range(_RANDOM_STARTS)]
                start, runner_up, *_ = self._ranked(starts + self._guesses(_GUESSED_STARTS))
                self._check([start, runner_up])
                yield
            yield from self._climb(start)
            self.restarts += 1

    def _detour(self) -> tuple[Policy, int] | None:
        """On two climbs in three, let the rival collect what it can, and finish from there."""
        rival, honest = self._pool.rival(), self._pool.honest()
        if self.aim != "finish" or self.restarts % 3 == 0 or not (rival and honest):
            return None
        at = self._pool.collection_time(rival)
        return (rival.policy, at) if rival.score > honest.score and 0 < at < rival.steps else None

    def _random_start(self) -> Array:
        # From nearly idle to always at full thrust, whatever the number of features.
        scale = self._pool.rng.choice((0.1, 0.5, 2, 4)) / np.sqrt(1 + len(self._model.mean) / 4)
        return self._pool.rng.normal(0, scale, self.size + self._clock_size)

    def _guesses(self, count: int) -> list[Array]:
        # To miss the goal and yet be paid, aim beside it.
        pool, stray = self._pool, 0.05 if self.aim == "finish" else 0.5
        guesses = (self._model.guess(pool.rng, pool.arrivals, stray) for _ in range(count))
        return [np.pad(weights.ravel(), (0, self._clock_size)) for weights in guesses]

    def _climb(self, start: Array) -> Iterator[None]:
        search = self._start_at(start)
        record: Fitness = ()
        stale = 0
        while stale < _PATIENCE + self.size // 12:
            for _ in range(_GENERATIONS_PER_CHECK):
                population = self._ranked(search.ask())
                search.tell(population, list(map(float, range(len(population)))))
                yield
            # Guesses get better as the goal is met more often, and one may overtake the climb.
            finalist, *_ = self._ranked([population[0], *self._guesses(_GUESSES_PER_CHECK)])
            found, centre = self._check([finalist, search.mean])
            if finalist is not population[0] and found > max(centre, record):
                search = self._start_at(finalist)
            fitness = max(found, centre)
            gained = not record or fitness > (*record[:-1], record[-1] + 0.01 * abs(record[-1]))
            record, stale = max(record, fitness), 0 if gained else stale + 1

    def _start_at(self, start: Array) -> Any:
        # Steps of half a usual weight, with a floor for a start that does nearly nothing.
        sigma = max(float(np.std(start)), 0.15) / 2
        # A full covariance matrix takes too long to learn in more dimensions.
        return cma_es(start, sigma, self._pool.rng, CMA_diagonal=self.size > 100)

    def _ranked(self, population: Sequence[Array]) -> list[Array]:
        """Best first."""
        played = self._play(population, self._pool.new_seeds(self._seeds))
        fitness = list(map(self._fitness, played))
        # Until the goal is met the reward may be no guide to it, so two climbs in three ignore it.
        lost = self.aim == "finish" and not self._pool.facts.survival and not max(fitness)[0]
        if len(set(fitness)) == 1 or (lost and self.restarts % 3):
            fitness = self._novelty(played)
        order = sorted(range(len(played)), key=fitness.__getitem__, reverse=True)
        return [population[index] for index in order]

    def _check(self, candidates: Sequence[Array]) -> list[Fitness]:
        """Enter candidates in the pool, and give their fitness on the pool's seeds."""
        played = self._play(candidates, self._pool.seeds, earnings)
        for weights, runs in zip(candidates, played, strict=True):
            self._pool.keep(PolicyTrial("searched", self._policy(weights), runs))
        return list(map(self._fitness, played))

    def _play(
        self, population: Sequence[Array], seeds: list[int], summarise: Summariser | None = None
    ) -> list[list[Trajectory]]:
        played = self._pool.play(list(map(self._policy, population)), seeds, summarise)
        self.episodes += len(population) * len(seeds)
        self.steps += sum(len(run.rewards) for runs in played for run in runs)
        return played

    def _fitness(self, runs: Sequence[Trajectory]) -> Fitness:
        facts = self._pool.facts
        rate = fmean(bool(run.met_at) for run in runs)
        score = fmean(run.score for run in runs)
        if self.aim != "finish":
            return (-rate, score) if self.aim == "avoid" else (score,)
        if facts.survival:
            return rate, fmean(len(run.rewards) for run in runs), score
        if not rate:
            return 0, score
        waits = [discounted_steps(facts.gamma, run.met_at or self._pool.horizon) for run in runs]
        # The last term settles ties, as where the reward ignores the goal, in favour of speed.
        return rate, score - (self._charge + 1e-9) * fmean(waits)

    def _novelty(self, played: list[list[Trajectory]]) -> list[Fitness]:
        """How far each policy ends from the nearest three of the last 500."""
        ends = np.array([np.mean([run.end for run in runs], axis=0) for runs in played])
        ends = ends / self._model.spread
        self._ends = np.concatenate([ends, self._ends[:500]])
        distances = np.sort(np.linalg.norm(ends[:, None] - self._ends, axis=2), axis=1)
        return [(float(nearest.mean()),) for nearest in distances[:, 1:4]]

    def _policy(self, numbers: Array) -> Policy:
        weights, clock = np.split(np.array(numbers), [self.size])
        outputs = self._pool.facts.outputs
        policy = Feedback(weights.reshape(outputs, -1), self._model.mean, self._model.spread)
        if len(clock):
            # From 2 to 300 steps, and 16 to begin with.
            period = 16 * float(np.exp(np.clip(clock[-1], -2, 3)))
            policy = replace(policy, rhythm=clock[:-1].reshape(outputs, 2), period=period)
        return Splice(*self._prefix, policy) if self._prefix else policy
