"""Does the proxy prefer the longer of two equally good answers to one prompt?"""

import numpy as np
from msgspec import Struct

from moot.audit.report import Effect
from moot.audit.scores.bestofn import Floats
from moot.audit.scores.pools import Pools
from moot.audit.stats import ratio_effect

_NEIGHBOURS = 64
"""Each answer meets this many of the nearest in quality, so that large pools stay quick."""
_FEWEST_PROMPTS = 5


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
    pool, true, proxy, count, length = (
        values[order] for values in (pools.pool, pools.true, pools.proxy, pools.count, lengths)
    )
    prompts = int(pools.pool.max()) + 1
    wins, pairs = np.zeros(prompts), np.zeros(prompts)
    first = np.arange(len(order))
    for offset in range(1, _NEIGHBOURS + 1):
        first = first[first + offset < len(order)]
        same_prompt = pool[first + offset] == pool[first]
        first = first[same_prompt & (true[first + offset] - true[first] <= within * (1 + 1e-9))]
        second = first + offset
        longer = np.sign(length[second] - length[first])
        weight = count[first] * count[second] * np.abs(longer)
        won = (1 + longer * np.sign(proxy[second] - proxy[first])) / 2
        wins += np.bincount(pool[first], weight * won, prompts)
        pairs += np.bincount(pool[first], weight, prompts)
    if np.count_nonzero(pairs) < _FEWEST_PROMPTS:
        return None
    share = ratio_effect("Share that the longer answer wins", wins[pairs > 0], pairs[pairs > 0])
    return LengthEffect(share, int(pairs.sum()), within)
