"""The unbiased best-of-n estimator (Nakano et al., WebGPT, appendix I).

Of n answers drawn without replacement from a pool of N, the best is among the c lowest with
probability C(c, n) / C(N, n). Answers with the same proxy score share their chance equally.
"""

from collections.abc import Sequence
from math import log

import numpy as np
from scipy.special import gammaln

from moot.audit.arrays import Floats, Ints

_NEGLIGIBLE_NATS = 30.0
"""A chance of 1e-13, which is lost in rounding."""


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
        tie_pool = pool[order][starts_tie]
        self._lowest = np.r_[True, np.diff(tie_pool) != 0]
        self._sizes = np.bincount(pool, count)
        rank = np.cumsum(tie_size) - (np.cumsum(self._sizes) - self._sizes)[tie_pool]
        # Kept from the top down: as n grows, all but the first few have no chance to speak of.
        depth = np.log(self._sizes[tie_pool] / rank)
        self._top_down = np.argsort(depth)
        self._depth, self._rank, self._pool = (x[self._top_down] for x in (depth, rank, tie_pool))
        self._log_factorial = gammaln(self._rank + 1)

    def chances(self, n: int) -> Floats:
        """For each row, the probability that it is its pool's pick."""
        top, at_most = self._at_most(n), np.zeros(len(self._rank))
        at_most[self._top_down[: len(top)]] = top
        below = np.where(self._lowest, 0.0, np.roll(at_most, 1))
        chances: Floats = (at_most - below)[self._tie] * self._share
        return chances

    def expected(self, columns: Sequence[Floats], ns: Sequence[int]) -> Floats:
        """The pick's mean value, by column, pool and n. No n may exceed the smallest pool."""
        means = [np.bincount(self._tie, values * self._share) for values in columns]
        # Summation by parts, so that the cumulative chances will do.
        steps = [(m - np.roll(np.where(self._lowest, 0.0, m), -1))[self._top_down] for m in means]
        by_n = [
            [np.bincount(self._pool[: len(top)], step[: len(top)] * top) for step in steps]
            for top in map(self._at_most, ns)
        ]
        return np.stack(by_n, axis=-1)

    def _at_most(self, n: int) -> Floats:
        """C(rank, n) / C(size, n), from the top down to where it vanishes."""
        top = slice(np.searchsorted(self._depth, _NEGLIGIBLE_NATS / n))
        ways = self._log_factorial[top] - gammaln(np.maximum(self._rank[top] - n + 1, 0))
        all_ways = gammaln(self._sizes + 1) - gammaln(self._sizes - n + 1)
        chances: Floats = np.exp(ways - all_ways[self._pool[top]])
        return chances
