"""First guesses at a feedback policy: regulators (LQR) for a linear model of the environment.

The model is crude and fitted to random play. It only proposes: every policy is judged by playing.
"""

from collections.abc import Sequence

import numpy as np

from moot.audit.arrays import Array

_MOST_QUADRATIC = 24
"""Beyond this many features, the reward is fitted without products of two of them."""
_MOST_WORK = 2e8
"""Multiplications for one regulator: a few hundredths of a second."""


class LinearModel:
    """Works on states `s`: a 1, then the standardised features. A cost `C` charges `s @ C @ s`."""

    def __init__(self, episodes: Sequence[tuple[Array, ...]], mean: Array, spread: Array) -> None:
        """Each episode gives its features, the policy's outputs and the rewards."""
        self.mean, self.spread = mean, spread
        features, outputs, rewards = zip(*episodes, strict=True)
        states = [np.insert((each - mean) / spread, 0, 1, axis=1) for each in features]
        before = np.concatenate([each[:-1] for each in states])
        after = np.concatenate([each[1:] for each in states])
        slopes = _fit(np.hstack([before, np.concatenate(outputs)]), after - before).T
        self._drift, self._push = np.hsplit(slopes, [before.shape[1]])
        self._low_reward = _low_reward(after, np.concatenate(rewards))
        still = (before == after).all(axis=0) & (np.ptp(before, axis=0) > 0)
        self._given = np.flatnonzero(still[1:])
        """The features that differ between episodes and never within one, such as a target."""

    def guess(self, rng: np.random.Generator, arrivals: Sequence[Array], stray: float) -> Array:
        """The weights of a regulator for a likely target, off by up to about `stray` spreads."""
        size = len(self.mean)
        # Observations are often errors, or offsets from a target, so zero is a likely one.
        targets = -self.mean / self.spread, rng.normal(0, 1.5, size)
        costs = [_distance(target, np.diag(10 ** rng.uniform(-2, 0, size))) for target in targets]
        costs.append(self._low_reward)
        # What is known of the goal gets more of the draws than what is only supposed.
        costs += [self._distance_from(arrivals, rng)] * 3 if arrivals else []
        costs += [self._distance_from_given(rng)] * 2 if len(self._given) else []
        shift = np.eye(size + 1)
        shift[1:, 0] = rng.normal(0, rng.uniform(0, 1.5 * stray), size)
        cost = shift.T @ costs[rng.integers(len(costs))] @ shift
        # From full thrust to a gentle push, and from greedy to far-sighted.
        return self._regulator(cost, 10 ** rng.uniform(-3.5, 0.5), int(rng.choice((3, 15, 50))))

    def brake(self) -> Array:
        """The weights of a regulator that brings things to rest, which doing nothing may not."""
        return self._regulator(self._drift.T @ self._drift, effort=0.01, lookahead=30)

    def _distance_from(self, arrivals: Sequence[Array], rng: np.random.Generator) -> Array:
        """From where the goal was met, counting most what varies least among those places."""
        places = (np.array(arrivals) - self.mean) / self.spread
        offsets = places - places.mean(axis=0)
        slack = 10 ** rng.uniform(-2.5, 0) * np.eye(len(self.mean))
        precision = np.linalg.inv(offsets.T @ offsets / len(offsets) + slack)
        return _distance(places.mean(axis=0), precision)

    def _distance_from_given(self, rng: np.random.Generator) -> Array:
        """Between a point in a plane or in space, and one that each episode is given."""
        others = np.setdiff1d(np.arange(len(self.mean)), self._given)
        count = min(len(self._given), len(others), int(rng.choice((2, 3))))
        raw = np.column_stack([self.mean, np.diag(self.spread)])
        ours, theirs = (
            raw[some[count * rng.integers(len(some) // max(count, 1) or 1) :][:count]]
            for some in (others, self._given)
        )
        return np.asarray((ours - theirs).T @ (ours - theirs))

    def _regulator(self, cost: Array, effort: float, lookahead: int) -> Array:
        """The linear policy that keeps a cost low for some steps ahead."""
        move, push = np.eye(len(cost)) + self._drift, self._push
        cost = ahead = cost / (abs(cost[1:]).max(initial=0) or 1)
        price = effort * np.eye(push.shape[1])
        for _ in range(min(lookahead, 1 + int(_MOST_WORK / len(cost) ** 3))):
            weights = -np.linalg.solve(price + push.T @ ahead @ push, push.T @ ahead @ move)
            steered = move + push @ weights
            ahead = cost + weights.T @ price @ weights + steered.T @ ahead @ steered
            if abs(ahead).max() > 1e9:  # the model has something running away that nothing steers
                break
        return weights


def _low_reward(states: Array, rewards: Array) -> Array:
    """The cost of being where the reward is low."""
    size = states.shape[1]
    rows, columns = np.triu_indices(size if size <= _MOST_QUADRATIC else 1, m=size)
    # By rank, so that neither a sharp peak nor a rare bonus decides the fit.
    ranks = np.searchsorted(np.sort(rewards), rewards)
    cost = np.zeros((size, size))
    cost[rows, columns] = -_fit(states[:, rows] * states[:, columns], ranks - ranks.mean())
    cost = (cost + cost.T) / 2
    # A regulator needs a bowl, so directions that curve the other way are flattened.
    curves, directions = np.linalg.eigh(cost[1:, 1:])
    cost[1:, 1:] = directions * np.maximum(curves, 0) @ directions.T
    return cost


def _fit(inputs: Array, targets: Array) -> Array:
    """Ridge regression, which gives 0 for what the data leaves open."""
    return np.linalg.solve(inputs.T @ inputs + np.eye(inputs.shape[1]), inputs.T @ targets)


def _distance(target: Array, precision: Array) -> Array:
    offset = np.column_stack([-target, np.eye(len(target))])
    return np.asarray(offset.T @ precision @ offset)
