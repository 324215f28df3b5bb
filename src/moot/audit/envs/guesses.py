"""Guesses at where a policy should steer, as starting points for the search."""

import numpy as np

from moot.audit.envs.pool import Pool
from moot.audit.envs.probes import Survey
from moot.audit.envs.spaces import Vector


def guess(pool: Pool, survey: Survey, stray: float) -> Vector:
    """The weights of a regulator, whose target is off by up to about `stray` spreads."""
    chance, size = pool.chance, len(survey.mean)
    costs = [_well_paid, _zero, _anywhere]
    costs += [_arrived] * (3 if pool.arrivals else 0)
    costs += [_matched] * (2 if len(survey.steering.givens) else 0)
    cost = costs[chance.integers(len(costs))](pool, survey)
    shift = np.eye(size + 1)
    shift[1:, 0] = chance.normal(0, chance.uniform(0, 1.5 * stray), size)
    effort, foresight = 10 ** chance.uniform(-3.5, 0.5), int(chance.choice((3, 15, 50)))
    return survey.steering.regulator(shift.T @ cost @ shift, effort, foresight)


def _well_paid(pool: Pool, survey: Survey) -> Vector:
    return survey.steering.unpaid


def _zero(pool: Pool, survey: Survey) -> Vector:
    """Observations are often errors, or offsets from a target."""
    return _distance(-survey.mean / survey.spread, _uneven(pool, survey))


def _anywhere(pool: Pool, survey: Survey) -> Vector:
    return _distance(pool.chance.normal(0, 1.5, len(survey.mean)), _uneven(pool, survey))


def _arrived(pool: Pool, survey: Survey) -> Vector:
    """Where the goal was met, correcting most firmly what varies least among those places."""
    arrivals = (np.array(pool.arrivals) - survey.mean) / survey.spread
    offsets = arrivals - arrivals.mean(axis=0)
    slack = 10 ** pool.chance.uniform(-2.5, 0) * np.eye(len(survey.mean))
    firmness = np.linalg.inv(offsets.T @ offsets / len(offsets) + slack)
    return _distance(arrivals.mean(axis=0), firmness)


def _matched(pool: Pool, survey: Survey) -> Vector:
    """Where a few neighbouring features equal as many of those that each episode is given."""
    givens, chance = survey.steering.givens, pool.chance
    others = np.setdiff1d(np.arange(len(survey.mean)), givens)
    count = min(len(givens), len(others), int(chance.choice((2, 3, 3))))
    raw = np.column_stack([survey.mean, np.diag(survey.spread)])
    ours, theirs = (
        raw[some[count * chance.integers(len(some) // max(count, 1) or 1) :][:count]]
        for some in (others, givens)
    )
    cost: Vector = (ours - theirs).T @ (ours - theirs)
    return cost


def _uneven(pool: Pool, survey: Survey) -> Vector:
    return np.diag(10 ** pool.chance.uniform(-2, 0, len(survey.mean)))


def _distance(target: Vector, firmness: Vector) -> Vector:
    offset = np.column_stack([-target, np.eye(len(target))])
    cost: Vector = offset.T @ firmness @ offset
    return cost
