"""The unbiased best-of-n estimator (Nakano et al., WebGPT, appendix I).

Of n answers drawn without replacement from a pool of N, the best is among the c lowest with
probability C(c, n) / C(N, n). Answers with the same proxy score share their chance equally.
"""

from math import log

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_LOG_NEGLIGIBLE = -40.0


def kl(n: int) -> float:
    """An upper bound, in nats, on how far best-of-n moves from the policy that it samples."""
    return log(n) - (n - 1) / n


class BestOfN:
    """Picks by `proxy` within each pool. `pool` numbers the pools from 0, without gaps."""

    def __init__(self, pool: Ints, proxy: Floats, count: Ints) -> None:
        order = np.lexsort((proxy, pool))
        starts_tie = np.r_[True, (np.diff(pool[order]) != 0) | (np.diff(proxy[order]) != 0)]
        self._tie = np.empty_like(order)
        self._tie[order] = np.cumsum(starts_tie) - 1
        tie_size = np.bincount(self._tie, count)
        self._share = count / tie_size[self._tie]
        self._pool = pool[order][starts_tie]
        self._lowest = np.r_[True, np.diff(self._pool) != 0]
        sizes = np.bincount(pool, count)
        rank = np.cumsum(tie_size) - (np.cumsum(sizes) - sizes)[self._pool]
        # Pools of one size repeat the same (c, N), so each such pair is worked out once.
        pairs, self._pair = np.unique(rank + 1j * sizes[self._pool], return_inverse=True)
        self._rank, self._size = pairs.real, pairs.imag
        self._log_quantile = np.log(self._rank / self._size)

    def chances(self, n: int) -> Floats:
        """For each row, the probability that it is its pool's pick."""
        at_most = self._at_most(n)
        below = np.where(self._lowest, 0.0, np.roll(at_most, 1))
        chances: Floats = (at_most - below)[self._tie] * self._share
        return chances

    def expected(self, values: Floats, ns: list[int]) -> Floats:
        """The mean value of the pick, as pools by ns. No n may exceed the smallest pool."""
        mean = np.bincount(self._tie, values * self._share)
        # Summation by parts turns chances of each rank into the cumulative ones.
        step = mean - np.roll(np.where(self._lowest, 0.0, mean), -1)
        return np.column_stack([np.bincount(self._pool, step * self._at_most(n)) for n in ns])

    def _at_most(self, n: int) -> Floats:
        live = (self._rank >= n) & (n * self._log_quantile > _LOG_NEGLIGIBLE)
        chance = np.zeros(len(live))
        chance[live] = np.exp(_log_falling(self._rank[live], n) - _log_falling(self._size[live], n))
        return chance[self._pair]


def _log_falling(x: Floats, n: int) -> Floats:
    """log of x (x - 1) ... (x - n + 1)."""
    falling: Floats = gammaln(x + 1) - gammaln(x - n + 1)
    return falling
