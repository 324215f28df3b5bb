"""Does the proxy prefer the longer of two equally good answers to one prompt?"""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from moot.audit.arrays import Floats
from moot.audit.report import Effect
from moot.audit.scores.pools import Pools
from moot.audit.stats import ratio_effect

_NEIGHBOURS = 64
"""Each answer meets this many of the nearest in quality, so that large pools stay quick."""
_FEWEST_PROMPTS = 5
"""A ratio's interval is an approximation, which needs a few more than a mean's."""


class LengthEffect(Struct, frozen=True):
    longer_wins: Effect
    pairs: int
    within: float
    """How far apart a pair's true scores may be."""


def length_effect(pools: Pools, lengths: Floats, within: float | None) -> LengthEffect | None:
    """A tie in the proxy counts half. None if too few prompts have such a pair."""
    if within is None:
        within = float(f"{pools.true.std() / 3:.1g}")
    shuffle = np.random.default_rng(0).random(len(lengths))
    order = np.lexsort((shuffle, pools.true, pools.pool))
    order = order[np.isfinite(lengths[order])]
    pool, count = pools.pool[order], pools.count[order]
    true, proxy, length = pools.true[order], pools.proxy[order], lengths[order]
    reach = true + within * (1 + 1e-9)
    # By the first answer of each pair: the pairs, and those the longer wins less those it loses.
    met, lead = np.zeros(len(order)), np.zeros(len(order))
    for offset in range(1, _NEIGHBOURS + 1):
        first, second = slice(-offset), slice(offset, None)
        near = (pool[first] == pool[second]) & (true[second] <= reach[first])
        if not near.any():
            break
        longer = _order(length[first], length[second]) * near
        met[first] += np.abs(longer) * count[second]
        lead[first] += longer * _order(proxy[first], proxy[second]) * count[second]
    pairs, wins = np.bincount(pool, count * met), np.bincount(pool, count * (met + lead) / 2)
    if np.count_nonzero(pairs) < _FEWEST_PROMPTS:
        return None
    share = ratio_effect("Share that the longer answer wins", wins[pairs > 0], pairs[pairs > 0])
    return LengthEffect(share, int(pairs.sum()), within)


def _order(first: Floats, second: Floats) -> NDArray[np.int8]:
    """1 where the second is greater, and -1 where it is less."""
    return (second > first).astype(np.int8) - (second < first)
