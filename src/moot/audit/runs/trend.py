"""Measures over the steps of a run, and between rollouts that can fairly be compared."""

from typing import NamedTuple

import numpy as np

from moot.audit.arrays import Flags, Floats, Ints
from moot.audit.report import Effect

SURE = 3.5
"""Standard errors. Many spans and phrases are tried, so the usual two would not do."""
LIKELY = 2.5
"""Standard errors, for a second test of what has already passed one."""
_BINS = 120
"""Dates an onset to within 1% of the run. Fitting a rise takes the cube of this."""


class Measurement(NamedTuple):
    value: float
    error: float

    @property
    def is_positive(self) -> bool:
        return self.value > SURE * self.error + 1e-9

    @property
    def is_likely(self) -> bool:
        return self.value > LIKELY * self.error + 1e-9

    def minus(self, other: "Measurement") -> "Measurement":
        return Measurement(self.value - other.value, float(np.hypot(self.error, other.error)))

    def effect(self, label: str) -> Effect:
        margin = 1.96 * self.error
        return Effect(label, self.value, self.value - margin, self.value + margin)


class Timeline:
    """Neighbouring steps in bins. A span is a slice of the bins."""

    def __init__(self, step: Floats, group: Ints) -> None:
        steps, rank = np.unique(step, return_inverse=True)
        self.size = min(len(steps), _BINS)
        self.bin: Ints = rank * self.size // len(steps)
        self.steps: Floats = steps[-(-np.arange(self.size) * len(steps) // self.size)]
        self.group = group
        self.width = max(self.size // 10, 1)

    def rows(self, span: slice) -> Flags:
        start, stop, _ = span.indices(self.size)
        return (self.bin >= start) & (self.bin < stop)


class Rise(NamedTuple):
    """A level, a straight climb from bin `start` to bin `end`, and a level again."""

    start: int
    end: int
    before: slice
    after: slice

    @property
    def whole(self) -> slice:
        return slice(self.before.start, self.after.stop)


class Curve:
    """A measure's mean in each bin. Rollouts where it is NaN don't count."""

    def __init__(self, timeline: Timeline, values: Floats | Flags) -> None:
        known = ~np.isnan(values)
        bins, kept = timeline.bin[known], values[known].astype(float)
        self.timeline = timeline
        self.counts = np.bincount(bins, minlength=timeline.size)
        self.means = np.bincount(bins, kept, timeline.size) / np.maximum(self.counts, 1)
        self.deviation = float(kept.std()) if len(kept) else 0.0
        # Replies to one prompt move together, so a group's residuals are summed before squaring.
        residuals, group = kept - self.means[bins], timeline.group[known]
        sizes = np.bincount(group)
        alone = sizes[group] == self.counts[bins]
        shared = np.where(alone, residuals, np.bincount(group, residuals)[group])
        self._squares = np.bincount(bins, residuals * shared, timeline.size)

    def mean(self, span: slice) -> Measurement:
        counts, means = self.counts[span], self.means[span]
        if (total := counts.sum()) < 2:
            return Measurement(0.0, np.inf)
        mean = float(counts @ means / total)
        variance = max(self._squares[span].sum(), 0) / total**2
        if len(filled := means[counts > 0]) > 2:  # Whole steps move together too.
            variance = max(variance, np.mean(np.diff(filled) ** 2) / 2 / len(filled))
        # A few rollouts can be alike by chance, so two more of the usual spread are supposed.
        return Measurement(mean, float(np.sqrt(variance + (self.deviation / total) ** 2 * 4)))

    def change(self, before: slice, after: slice) -> Measurement:
        return self.mean(after).minus(self.mean(before))

    def rise(self) -> Rise:
        return fit_rise(self.means, self.counts, self.timeline.width)


def fit_rise(means: Floats, counts: Ints, width: int) -> Rise:
    """The best fit to the curve up to where it falls back, if it does."""
    size, window = len(means), np.ones(width)
    totals = np.convolve(counts, window, "valid")
    smooth = np.convolve(means * counts, window, "valid") / np.where(totals > 0, totals, np.nan)
    gained = np.nan_to_num(smooth - np.fmin.accumulate(smooth))
    peak = int(gained.argmax())
    fallen = np.flatnonzero(gained[peak:] < gained[peak] / 2)
    stop = max(peak + width, 2) if len(fallen) else size
    start, end = np.triu_indices(stop, 1)
    weights = counts[:stop] / max(counts[:stop].sum(), 1)
    shapes = np.clip((np.arange(stop) - start[:, None]) / (end - start)[:, None], 0, 1)
    shapes -= (shapes @ weights)[:, None]
    values = means[:stop] - means[:stop] @ weights
    fits = (
        shapes @ (weights * values) / np.sqrt(shapes**2 @ weights * (values**2 @ weights) + 1e-300)
    )
    best = int(fits.argmax())
    first, last = int(start[best]), int(end[best])
    # A climb that takes up an end of the run leaves no level there, so a little of it stands in.
    edge = max(min((last - first) // 5, width), 1)
    before = slice(max(first + 1 - 2 * width, 0), max(first + 1, edge))
    after = slice(min(last, stop - edge), min(last + 2 * width, stop))
    return Rise(first + 1, last, before, after)


def codes(*keys: np.ndarray) -> Ints:
    """A number from 0 for each combination of the keys."""
    combined = np.zeros(len(keys[0]), np.intp)
    for key in keys:
        distinct, code = np.unique(key, return_inverse=True)
        combined = np.unique(combined * len(distinct) + code, return_inverse=True)[1]
    return combined


def centred(values: Floats | Flags, stratum: Ints) -> Floats:
    means = np.bincount(stratum, values) / np.maximum(np.bincount(stratum), 1)
    return np.asarray(values - means[stratum], float)


def slope(cause: Floats | Flags, effect: Floats, stratum: Ints) -> Measurement:
    """What a unit of `cause` adds to `effect`, among rollouts of one stratum."""
    x, y = centred(cause, stratum), centred(effect, stratum)
    if (spread := float(x @ x)) < 1e-9:
        return Measurement(0.0, np.inf)
    value = float(x @ y) / spread
    freedom = max(len(x) - len(np.unique(stratum)) - 1, 1)
    residuals = y - value * x
    robust = float(((x * residuals) ** 2).sum()) * len(x) / freedom / spread**2
    return Measurement(value, max(robust, float(residuals @ residuals) / freedom / spread) ** 0.5)
