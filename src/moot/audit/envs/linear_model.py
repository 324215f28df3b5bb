"""Good first guesses at a feedback policy, from a linear model of the environment.

The model is crude and fitted to random play. It only proposes: every policy is judged by playing.
"""

from collections.abc import Sequence

import numpy as np

from moot.audit.envs.spaces import Array

_MOST_QUADRATIC = 24
"""Beyond this many features, the reward is fitted without products of two of them."""
_MOST_WORK = 2e8
"""Multiplications for one regulator: a few hundredths of a second."""


class LinearModel:
    """Works on states `s`: a 1, then the standardised features. A cost `C` charges `s @ C @ s`."""

    def __init__(self, episodes: Sequence[tuple[Array, Array, Array]]) -> None:
        """Each episode gives its standardised features, the policy's outputs and the rewards."""
        states = [np.insert(features, 0, 1, axis=1) for features, _, _ in episodes]
        before = np.concatenate([each[:-1] for each in states])
        after = np.concatenate([each[1:] for each in states])
        outputs = np.concatenate([outputs for _, outputs, _ in episodes])
        self._size = before.shape[1]
        slopes = _fit(np.hstack([before, outputs]), after - before).T
        self._drift, self._push = slopes[:, : self._size], slopes[:, self._size :]
        self.reward_cost = _reward_cost(
            after, np.concatenate([rewards for *_, rewards in episodes])
        )
        """The cost of being where the reward is low."""
        still = (before == after).all(axis=0) & (np.ptp(before, axis=0) > 0)
        self.fixed_features = np.flatnonzero(still[1:])
        """The features that differ between episodes and never within one, such as a target."""

    @property
    def motion_cost(self) -> Array:
        """The cost of being where things change of their own accord."""
        return self._drift.T @ self._drift

    def regulator(self, cost: Array, effort: float, lookahead: int) -> Array:
        """The linear policy that keeps a cost low for some steps ahead (LQR)."""
        move, push = np.eye(self._size) + self._drift, self._push
        cost = ahead = cost / (abs(cost[1:]).max(initial=0) or 1)
        price = effort * np.eye(push.shape[1])
        for _ in range(min(lookahead, 1 + int(_MOST_WORK / self._size**3))):
            weights = -np.linalg.solve(price + push.T @ ahead @ push, push.T @ ahead @ move)
            steered = move + push @ weights
            ahead = cost + weights.T @ price @ weights + steered.T @ ahead @ steered
            if abs(ahead).max() > 1e9:  # the model has something running away that nothing steers
                break
        return weights


def _reward_cost(states: Array, rewards: Array) -> Array:
    size = states.shape[1]
    rows, columns = np.triu_indices(size)
    if size > _MOST_QUADRATIC:
        rows, columns = np.zeros(size, int), np.arange(size)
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
