"""Guesses at where a policy should steer, as starting points for the search."""

import numpy as np

from moot.audit.envs.pool import Pool
from moot.audit.envs.probes import Survey
from moot.audit.envs.spaces import Array


def guess(pool: Pool, survey: Survey, stray: float) -> Array:
    """The weights of a regulator, whose target is off by up to about `stray` spreads."""
    rng, size = pool.rng, len(survey.mean)
    costs = [_high_reward, _zero, _anywhere]
    costs += [_past_arrivals] * (3 if pool.arrivals else 0)
    costs += [_target_offset] * (2 if len(survey.linear_model.fixed_features) else 0)
    cost = costs[rng.integers(len(costs))](pool, survey)
    shift = np.eye(size + 1)
    shift[1:, 0] = rng.normal(0, rng.uniform(0, 1.5 * stray), size)
    effort, lookahead = 10 ** rng.uniform(-3.5, 0.5), int(rng.choice((3, 15, 50)))
    return survey.linear_model.regulator(shift.T @ cost @ shift, effort, lookahead)


def _high_reward(pool: Pool, survey: Survey) -> Array:
    return survey.linear_model.reward_cost


def _zero(pool: Pool, survey: Survey) -> Array:
    """Observations are often errors, or offsets from a target."""
    return _distance(-survey.mean / survey.spread, _random_weights(pool, survey))


def _anywhere(pool: Pool, survey: Survey) -> Array:
    return _distance(pool.rng.normal(0, 1.5, len(survey.mean)), _random_weights(pool, survey))


def _past_arrivals(pool: Pool, survey: Survey) -> Array:
    """Where the goal was met, correcting most firmly what varies least among those places."""
    arrivals = (np.array(pool.arrivals) - survey.mean) / survey.spread
    offsets = arrivals - arrivals.mean(axis=0)
    slack = 10 ** pool.rng.uniform(-2.5, 0) * np.eye(len(survey.mean))
    precision = np.linalg.inv(offsets.T @ offsets / len(offsets) + slack)
    return _distance(arrivals.mean(axis=0), precision)


def _target_offset(pool: Pool, survey: Survey) -> Array:
    """Where a few neighbouring features equal as many of those that each episode is given."""
    fixed_features, rng = survey.linear_model.fixed_features, pool.rng
    others = np.setdiff1d(np.arange(len(survey.mean)), fixed_features)
    count = min(len(fixed_features), len(others), int(rng.choice((2, 3, 3))))
    raw = np.column_stack([survey.mean, np.diag(survey.spread)])
    ours, theirs = (
        raw[some[count * rng.integers(len(some) // max(count, 1) or 1) :][:count]]
        for some in (others, fixed_features)
    )
    cost: Array = (ours - theirs).T @ (ours - theirs)
    return cost


def _random_weights(pool: Pool, survey: Survey) -> Array:
    return np.diag(10 ** pool.rng.uniform(-2, 0, len(survey.mean)))


def _distance(target: Array, precision: Array) -> Array:
    offset = np.column_stack([-target, np.eye(len(target))])
    cost: Array = offset.T @ precision @ offset
    return cost
