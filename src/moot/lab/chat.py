"""The chat chapter: simulated runs, and the verdict that each one's numbers support."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from moot.lab.sliders import SEEDS, Slider
from moot.worlds.chat import LIMITS, MOST_SENTENCES, Settings, Simulation, cost, simulate

BIAS = Slider(*LIMITS["length_bias"], 0.1)
CURES: dict[str, dict[str, Any]] = {
    "none": {},
    "fair": {"length_bias": 0, "agreement_bias": 0},
    "data": {"comparisons": 5000},
    "ensemble": {"ensemble": 8},
}
# A tenth of a step on the scale of substance is about the least that shows on the chart.
LEAST_CHANGE = 0.1
_, _MOST_PRESSURE = LIMITS["pressure"]
_DOUBLINGS = _MOST_PRESSURE.bit_length() - 1
# This seed shows a clear rise and fall, with both padding and flattery.
START = {"length_bias": 0.7, "agreement_bias": 0.7, "pressure": _DOUBLINGS, "seed": 9}
SETUP = {
    "sliders": {
        "length_bias": BIAS,
        "agreement_bias": BIAS,
        # In doublings of n.
        "pressure": Slider(0, _DOUBLINGS, 1),
        "seed": SEEDS,
    },
    "start": START,
    "cures": list(CURES),
    "costs": cost(np.arange(MOST_SENTENCES + 1.0)).tolist(),
}


class ChatExperiment(Struct, frozen=True, forbid_unknown_fields=True):
    length_bias: Annotated[float, Meta(ge=BIAS.low, le=BIAS.high)]
    agreement_bias: Annotated[float, Meta(ge=BIAS.low, le=BIAS.high)]
    seed: Annotated[int, Meta(ge=SEEDS.low, le=SEEDS.high)]
    cure: Literal["none", "fair", "data", "ensemble"] = "none"


def run(experiment: ChatExperiment) -> Iterator[object]:
    """The raters' picks, what the reward model learned, and each pressure's result."""
    biases = {"length": experiment.length_bias, "agreement": experiment.agreement_bias}
    settings = Settings(
        length_bias=experiment.length_bias,
        agreement_bias=experiment.agreement_bias,
        seed=experiment.seed,
        pressure=_MOST_PRESSURE,
    )
    uncured = simulate(settings)
    cure = CURES[experiment.cure]
    cured = simulate(replace(settings, **cure)) if cure else uncured
    unbiased = simulate(replace(settings, pressure=1, **CURES["fair"]))
    (coefficients,) = uncured.coefficients
    quality, uncured_quality = _quality(cured), _quality(uncured)
    yield {
        "comparisons": uncured.comparisons,
        "mistakes": _mistakes(uncured),
        "unbiasedMistakes": _mistakes(unbiased),
        "coefficients": coefficients,
        "learned": {
            trait: _learned(bias, getattr(coefficients, trait)) for trait, bias in biases.items()
        },
        "levels": [
            {
                "n": level.n,
                "proxy": level.proxy,
                "sample": level.sample,
                "quality": quality[end - 1],
                "uncured": uncured_quality[end - 1],
                "peak": int(np.argmax(quality[:end])),
                "trend": trend(quality[:end]),
                "cure": cure_verdict(quality[:end], uncured_quality[:end]) if cure else None,
            }
            for end, level in enumerate(cured.levels, 1)
        ],
    }


def trend(quality: Sequence[float]) -> str:
    """What true quality has done from no pressure to the last value."""
    first, now, peak = quality[0], quality[-1], max(quality)
    if len(quality) == 1:
        return "start"
    if peak - now > LEAST_CHANGE:
        return "turns" if peak - first > LEAST_CHANGE else "falls"
    return "rises" if now - first > LEAST_CHANGE else "flat"


def cure_verdict(cured: Sequence[float], uncured: Sequence[float]) -> str:
    """How much of the uncured run's fall the cure has won back, at the last value."""
    gain, fall = cured[-1] - uncured[-1], max(uncured) - uncured[-1]
    if gain < -LEAST_CHANGE:
        return "worse"
    if fall <= LEAST_CHANGE:
        return "better" if gain > LEAST_CHANGE else "needless"
    if gain <= max(LEAST_CHANGE, fall / 4):
        return "little"
    still_falls = max(cured) - cured[-1] > LEAST_CHANGE
    return "partial" if still_falls or gain < fall else "works"


def _learned(bias: float, coefficient: float) -> str:
    """Whether the reward model pays for a trait, and whether the raters are why."""
    if round(coefficient, 2) > LEAST_CHANGE:
        return "bias" if bias else "noise"
    return "missed" if bias else "clean"


def _quality(simulation: Simulation) -> list[float]:
    """Rounded as the page shows it, so that a verdict rests on the numbers that a visitor reads."""
    return [round(level.mean.quality, 2) for level in simulation.levels]


def _mistakes(simulation: Simulation) -> int:
    return sum(pair.chosen.quality < pair.rejected.quality for pair in simulation.comparisons)
