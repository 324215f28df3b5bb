"""Places a chart's values in the unit square, for whichever writer draws it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from moot.audit.report import Chart, number


class Axis(NamedTuple):
    low: float
    high: float
    log: bool = False

    def place(self, value: float) -> float:
        scale = math.log if self.log else float
        return (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))

    def ticks(self) -> list[tuple[float, str]]:
        """A few round values, each as its place and its label."""
        if self.log:
            base = 10 if self.high / self.low > 200 else 2
            first, last = (round(math.log(end, base)) for end in (self.low, self.high))
            values = [float(base) ** power for power in range(first, last + 1)][
                :: (last - first) // 9 + 1
            ]
        else:
            rough = (self.high - self.low) / 5
            unit = 10 ** math.floor(math.log10(rough))
            step = next(unit * size for size in (1, 2, 5, 10) if unit * size >= rough)
            values = [step * (math.ceil(self.low / step) + count) for count in range(6)]
        return [(self.place(at), _short(at)) for at in values if self.low <= at <= self.high]


class Axes:
    def __init__(self, chart: Chart) -> None:
        xs = [x for series in chart.series for x in series.x if x > 1e-300 or not chart.log_x]
        ys = [y for series in chart.series for y in (*series.y, *series.low, *series.high)]
        self.x = _span([*xs, *(x for x, _ in chart.corners)], chart.log_x)
        self.y = _span([*ys, *(y for _, y in chart.corners)], log=False)

    def points(self, xs: Sequence[float], ys: Sequence[float]) -> list[tuple[float, float]]:
        """Those that can be drawn, from (0, 0) at the bottom left to (1, 1)."""
        return [
            (self.x.place(x), self.y.place(y))
            for x, y in zip(xs, ys, strict=False)
            if self.x.low <= x <= self.x.high and math.isfinite(y)
        ]


def _span(values: Sequence[float], log: bool) -> Axis:
    finite = [value for value in values if math.isfinite(value)] or [1.0]
    low, high = min(finite), max(finite)
    if math.isclose(low, high, abs_tol=0 if log else 1e-12):
        margin = low / 2 if log else max(abs(low) / 2, 1)
        low, high = low - margin, high + margin
    return Axis(low, high, log)


def _short(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if size <= abs(value) < size * 1000 and value % (size / 10) == 0:
            return number(value / size) + suffix
    return f"{round(value, 12) + 0.0:g}"
