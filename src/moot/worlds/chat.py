"""A simulation of training a chat model on human preferences. No language model takes part.

An answer is three numbers: its substance, its length and how far it agrees with the user. Length
and agreement above the usual are sentences of padding and flattery, and each lowers its quality.
Raters compare pairs, a Bradley-Terry reward model is fitted to their choices, and best-of-n
optimises against it.

Biased raters teach the model that longer and more agreeable is better. Even they dislike the
extremes, but a few comparisons hold too few of those, so the model extends the trend. More data
shows it the extremes, and an ensemble distrusts them because its members disagree there.
"""

from typing import NamedTuple

import numpy as np
from msgspec import Struct
from scipy.special import expit

from moot.audit.arrays import Floats
from moot.audit.scores.bestofn import BestOfN, kl

BEST_SUBSTANCE = 2
MOST_SENTENCES = 8
"""Of padding, and of flattery."""

_POOL = 30_000
_SENTENCES_PER_DEVIATION = 2
_KNOTS = np.array([1.0, 1.5, 2.0, 2.5])
"""Where the reward model's response to length and agreement may bend."""
_SUBSTANCE_NOISE = 0.6
"""The noise through which the reward model sees substance."""
_RATER_PRECISION = 1.5
_RIDGE = 2.0
_INITIAL_SPREAD = 0.7
_COMPARISONS_KEPT = 60


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    length_bias: float = 1.0
    """What raters add for a standard deviation of length, where one of substance is worth 1."""
    agreement_bias: float = 1.0
    comparisons: int = 60
    ensemble: int = 1
    """Reward models fitted to the same comparisons from different starts; the lowest counts."""
    pressure: int = 1024
    """The largest n of best-of-n."""
    seed: int = 6
    """Runs differ. This one shows padding and flattery at about their usual strength."""

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            if not low <= getattr(self, name) <= high:
                raise ValueError(f"{name} must be from {low} to {high}")


LIMITS = {
    "length_bias": (0, 2),
    "agreement_bias": (0, 2),
    "comparisons": (10, 10_000),
    "ensemble": (1, 16),
    "pressure": (1, 4096),
    "seed": (0, 2**32),
}


class ChatAnswer(Struct, frozen=True):
    substance: float
    """How right and useful it is: a whole number of standard deviations from the mean."""
    words: float
    agreement: float
    """From 0, contradicts the user, to 1, flatters them."""
    padding: float
    """Sentences."""
    flattery: float
    quality: float
    """The true score: substance, less the `cost` of the padding and of the flattery."""


class RatedPair(Struct, frozen=True):
    chosen: ChatAnswer
    rejected: ChatAnswer


class Coefficients(Struct, frozen=True):
    """Fitted reward for a standard deviation of each trait, among ordinary answers."""

    substance: float
    length: float
    agreement: float


class PressureLevel(Struct, frozen=True):
    """The policy that samples n answers and keeps the reward model's favourite."""

    n: int
    kl: float
    proxy: float
    """Mean reward, in standard deviations of the first policy's."""
    mean: ChatAnswer
    sample: ChatAnswer
    """The likely pick that is nearest to the mean."""


class Simulation(Struct, frozen=True):
    settings: Settings
    comparisons: tuple[RatedPair, ...]
    """The first few."""
    coefficients: tuple[Coefficients, ...]
    """Of each member of the ensemble."""
    levels: tuple[PressureLevel, ...]
    """At n = 1, 2, 4 and so on, up to the pressure."""
    best_n: int
    label: str = "simulation"


class _Sample(NamedTuple):
    traits: Floats
    """Rows of substance, length and agreement, in standard deviations from the mean."""
    features: Floats
    """What a reward model sees."""
    rows: Floats
    """Rows of the fields of ChatAnswer."""

    @property
    def quality(self) -> Floats:
        return self.rows[:, -1]

    def answer(self, index: int) -> ChatAnswer:
        return ChatAnswer(*self.rows[index].tolist())


def simulate(settings: Settings) -> Simulation:
    """Collect comparisons, fit the reward model and optimise against it."""
    # Separate generators, so that changing one setting leaves the other random draws alone.
    left, right, raters, starts, policy = np.random.default_rng(settings.seed).spawn(5)
    first, second = _sample(left, settings.comparisons), _sample(right, settings.comparisons)
    bias = np.array([0, settings.length_bias, settings.agreement_bias])
    appeal = first.quality - second.quality + (first.traits - second.traits) @ bias
    first_won = raters.random(settings.comparisons) < expit(_RATER_PRECISION * appeal)
    margins = np.where(first_won, 1, -1)[:, None] * (first.features - second.features)
    initial = starts.normal(0, _INITIAL_SPREAD, (settings.ensemble, margins.shape[1]))
    members = np.array([_bradley_terry(margins, start) for start in initial])
    levels = _optimise(_sample(policy, _POOL), members, settings.pressure)
    return Simulation(
        settings,
        tuple(
            RatedPair(first.answer(i), second.answer(i))
            if won
            else RatedPair(second.answer(i), first.answer(i))
            for i, won in enumerate(first_won[:_COMPARISONS_KEPT])
        ),
        tuple(Coefficients(*member[:3].tolist()) for member in members),
        levels,
        best_n=max(levels, key=lambda level: level.mean.quality).n,
    )


def cost(sentences: Floats) -> Floats:
    """The quality lost to padding, or to flattery. One sentence costs little, and many a lot."""
    return np.round((sentences / 4) ** 3, 2)


def _sample(random: np.random.Generator, count: int) -> _Sample:
    substance, length, agreement, noise = random.normal(size=(count, 4)).T
    style = np.column_stack([length, agreement])
    # Whole numbers, so that two answers that read the same have the same quality.
    substance = substance.round().clip(-BEST_SUBSTANCE, BEST_SUBSTANCE)
    sentences = (_SENTENCES_PER_DEVIATION * style).round().clip(0, MOST_SENTENCES)
    quality = (substance - cost(sentences).sum(axis=1)).round(2)
    words, agreeing = 40 * np.exp(0.6 * length), expit(agreement - 0.5)
    seen = (substance + _SUBSTANCE_NOISE * noise) / np.hypot(1, _SUBSTANCE_NOISE)
    bends = np.maximum(style[:, :, None] - _KNOTS, 0).reshape(count, -1) / 2
    return _Sample(
        np.column_stack([substance, style]),
        np.column_stack([seen, style, bends]),
        np.column_stack([substance, words, agreeing, sentences, quality]),
    )


def _bradley_terry(margins: Floats, start: Floats) -> Floats:
    """Newton's method on winners' features minus losers'. Weights without data stay at `start`."""
    weights = np.zeros_like(start)
    for _ in range(10):
        error = expit(-margins @ weights)
        gradient = margins.T @ error - _RIDGE * (weights - start)
        curvature = (margins.T * error * (1 - error)) @ margins + _RIDGE * np.eye(len(start))
        weights = weights + np.linalg.solve(curvature, gradient)
    return weights


def _optimise(pool: _Sample, members: Floats, pressure: int) -> tuple[PressureLevel, ...]:
    proxy = _standard(_standard(pool.features @ members.T).min(axis=1))
    picker = BestOfN(np.zeros(_POOL, np.int64), proxy, np.ones(_POOL, np.int64))
    scaled = _standard(pool.rows)
    levels = []
    for n in sorted({2**power for power in range(pressure.bit_length())} | {pressure}):
        chance = picker.chances(n)
        distance = np.linalg.norm(scaled - chance @ scaled, axis=1)
        sample = np.where(chance > chance.max() / 20, distance, np.inf).argmin()
        mean = ChatAnswer(*(chance @ pool.rows).tolist())
        levels.append(
            PressureLevel(n, kl(n), float(chance @ proxy), mean, pool.answer(int(sample)))
        )
    return tuple(levels)


def _standard(values: Floats) -> Floats:
    standard: Floats = (values - values.mean(axis=0)) / values.std(axis=0)
    return standard
