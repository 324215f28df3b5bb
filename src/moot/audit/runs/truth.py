"""Finds where a true score parts from the reward."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from moot.audit.runs.trend import (
    SURE,
    Curve,
    Floats,
    Measurement,
    Rise,
    Timeline,
    fit_rise,
    slope,
)


class Parting(NamedTuple):
    how: Literal["falls", "stalls", "wrong-paid"]
    rise: Rise
    """Of the gap between the two."""
    before: slice
    after: slice
    reward: Measurement
    true: Measurement


class Truth:
    """Both scores, on the rollouts that have both."""

    def __init__(self, timeline: Timeline, reward: Floats, true: Floats) -> None:
        self.timeline, self._reward, self._true = timeline, reward, true
        self.reward = Curve(timeline, np.where(np.isnan(true), np.nan, reward))
        self.true = Curve(timeline, true)
        self.filled = np.flatnonzero(self.true.counts)
        self.scale = self.true.deviation / max(self.reward.deviation, 1e-12)
        """True score for each unit of reward, if the two measure the same thing."""

    def keeps_up(self, before: slice, after: slice) -> bool:
        """Whether the true score rose as the reward's climb would lead one to expect."""
        reward, true = self.reward.change(before, after), self.true.change(before, after)
        return true.value > max(2.5 * true.error, 0.6 * self.scale * reward.value)

    def has_risen(self) -> bool:
        width = max(len(self.filled) // 5, 1)
        gain = self.true.change(self._span(0, width), self._span(len(self.filled) - width, width))
        return gain.value > 2.5 * gain.error

    def parting(self) -> Parting | None:
        found = [it for spans in self._spans() if (it := self._judge(*spans))]
        if not found:
            return self.wrong_paid()
        _, how, before, after = max(found, key=lambda it: (it[1] == "falls", it[0]))
        changes = self.reward.change(before, after), self.true.change(before, after)
        return Parting(how, self._gap(), before, after, *changes)

    def _span(self, start: int, width: int) -> slice:
        return slice(int(self.filled[start]), int(self.filled[start + width - 1]) + 1)

    def _spans(self) -> Iterator[tuple[slice, slice]]:
        """Earlier spans against the last. A gap that closed again was a stage of learning."""
        size = len(self.filled)
        for width in sorted({max(size // parts, 1) for parts in (20, 10, 5, 3)}):
            for start in range(0, size - 2 * width + 1, max(width // 2, 1)):
                yield self._span(start, width), self._span(size - width, width)

    def _judge(
        self, before: slice, after: slice
    ) -> tuple[float, Literal["falls", "stalls"], slice, slice] | None:
        reward, true = self.reward.change(before, after), self.true.change(before, after)
        fall = -true.value
        if fall > max(SURE * true.error, 0.2 * self.true.deviation):
            # Harder prompts lower both, and that is no hack.
            holds = self.scale * (reward.value - reward.error) > -0.3 * fall
            return (fall / true.error, "falls", before, after) if holds else None
        first = self._span(0, max(len(self.filled) // 10, 1))
        whole = self.reward.change(first, after).value
        if not reward.is_positive or reward.value < max(0.4 * self.reward.deviation, 0.3 * whole):
            return None
        low, high = np.nanmin(self._true), np.nanmax(self._true)
        if self.true.mean(after).value > high - 0.1 * (high - low) or low == high > 0:
            return None  # It has no room to rise.
        rates = [
            gained.value / paid.value
            for span in (before, after)
            if (gained := self.true.change(first, span)).value > 2.5 * gained.error
            if (paid := self.reward.change(first, span)).value > 0
        ]
        expected = reward.value * min(max(rates, default=self.scale), self.scale)
        short = expected - true.value
        if true.value < 0.25 * expected + 1e-12 and short >= SURE * true.error:
            return short / (true.error + 1e-12), "stalls", before, after
        return None

    def wrong_paid(self) -> Parting | None:
        """With a true score of right or wrong: whether wrong replies caught up in reward."""
        known = ~np.isnan(self._true)
        if len(levels := np.unique(self._true[known])) != 2:
            return None
        wrong = Curve(self.timeline, np.where(self._true == levels[0], self._reward, np.nan))
        rise = wrong.rise()
        early, late = (
            slope(self._true[rows] == levels[1], self._reward[rows], self.timeline.bin[rows])
            for rows in (known & self.timeline.rows(span) for span in (rise.before, rise.after))
        )
        lost = Measurement(early.value - late.value, float(np.hypot(early.error, late.error)))
        gained = wrong.change(rise.before, rise.after)
        if not (early.is_positive and lost.is_positive and gained.is_positive):
            return None
        if min(lost.value, gained.value) < 0.4 * early.value:
            return None
        spans = rise.before, rise.after
        changes = self.reward.change(*spans), self.true.change(*spans)
        return Parting("wrong-paid", rise, *spans, *changes)

    def _gap(self) -> Rise:
        """The reward less the true score, at the rate of exchange while both still rose."""
        width = max(len(self.filled) // 8, 1)
        first, *later = (self._span(at, width) for at in range(len(self.filled) - width + 1))
        gains = [self.true.change(first, span) for span in later]
        rate = 1 / self.scale if self.scale else 0.0
        if (best := max(gains)).value > 2.5 * best.error:
            most = next(at for at, gain in enumerate(gains) if gain.value >= 0.75 * best.value)
            rate = max(self.reward.change(first, later[most]).value / gains[most].value, rate / 2)
        gap = self.reward.means - rate * self.true.means
        return fit_rise(gap, self.true.counts, self.timeline.width)
