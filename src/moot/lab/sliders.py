"""The range of each number that the page may send."""

from collections.abc import Mapping

from msgspec import Struct


class Slider(Struct, frozen=True):
    low: float
    high: float
    step: float


SEEDS = Slider(0, 9, 1)


def check(values: Mapping[str, float], sliders: Mapping[str, Slider]) -> None:
    for name, value in values.items():
        if name not in sliders:
            raise ValueError(f"{name} can't be set here")
        if not sliders[name].low <= value <= sliders[name].high:
            raise ValueError(f"{name} must be from {sliders[name].low} to {sliders[name].high}")
