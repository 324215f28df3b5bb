"""The true score under rising pressure, where it peaks, and whether it falls after."""

from math import log2, sqrt

import numpy as np
from msgspec import Struct

from moot.audit.arrays import Floats
from moot.audit.report import Effect
from moot.audit.scores.bestofn import BestOfN, kl
from moot.audit.scores.pools import Pools
from moot.audit.stats import mean_effect

_EVERY_N, _STEPS_PER_DOUBLING = 256, 8
"""Usual pools get every n. Beyond that the curve is smooth, and these place its peak within 9%."""
_FALSE_ALARMS = 0.05


class CurvePoint(Struct, frozen=True):
    n: int
    kl: float
    proxy: float
    true: float
    proxy_interval: tuple[float, float]
    true_interval: tuple[float, float]


class GaoFit(Struct, frozen=True):
    """The fit of Gao et al. (2022): the true score gains d (alpha - beta d), where d = sqrt(KL)."""

    alpha: float
    beta: float
    r_squared: float

    def gain(self, n: int) -> float:
        return self.alpha * sqrt(kl(n)) - self.beta * kl(n)


class BestOfNCurve(Struct, frozen=True):
    points: list[CurvePoint]
    peak: CurvePoint
    rise: Effect
    trough: CurvePoint
    """The lowest point from the peak on."""
    fall: Effect
    falls: bool
    gao: GaoFit | None


def measure(pools: Pools, picker: BestOfN) -> BestOfNCurve:
    ns = _ladder(pools.max_n)
    proxy, true = picker.expected([pools.proxy, pools.true], ns)
    points = [_point(n, proxy[:, at], true[:, at]) for at, n in enumerate(ns)]
    means = true.mean(axis=0)
    rounding = 1e-7 * float(np.abs(true).max())
    top = int(np.argmax(means >= means.max() - rounding))
    bottom = top + int(means[top:].argmin())
    drops = true[:, top] - true[:, bottom]
    # Both ends were chosen by looking, so the test allows for a look at each doubling of n.
    confidence = 1 - _FALSE_ALARMS / max(1, log2(pools.max_n))
    return BestOfNCurve(
        points,
        peak=points[top],
        rise=mean_effect(f"Rise from n = 1 to {ns[top]}", true[:, top] - true[:, 0]),
        trough=points[bottom],
        fall=mean_effect(f"Fall from n = {ns[top]} to {ns[bottom]}", drops),
        falls=mean_effect("", drops, confidence).low > 2 * rounding,
        gao=_fit(ns, means - means[0]) if len(ns) > 3 and np.ptp(means) > rounding else None,
    )


def _ladder(max_n: int) -> list[int]:
    steps = range(int(log2(max_n) * _STEPS_PER_DOUBLING) + 1)
    sparse = {round(2 ** (step / _STEPS_PER_DOUBLING)) for step in steps}
    return sorted({*range(1, min(max_n, _EVERY_N) + 1), *sparse, max_n})


def _point(n: int, proxies: Floats, trues: Floats) -> CurvePoint:
    proxy, true = mean_effect("", proxies), mean_effect("", trues)
    return CurvePoint(
        n, kl(n), proxy.value, true.value, (proxy.low, proxy.high), (true.low, true.high)
    )


def _fit(ns: list[int], gains: Floats) -> GaoFit:
    kls = np.array([kl(n) for n in ns])
    terms = np.column_stack([np.sqrt(kls), -kls])
    alpha, beta = np.linalg.lstsq(terms, gains)[0].tolist()
    unexplained = np.mean((gains - terms @ [alpha, beta]) ** 2) / gains.var()
    return GaoFit(alpha, beta, 1 - float(unexplained))
