"""Intervals over prompts or seeds. Answers to one prompt aren't independent, so they count once."""

from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from moot.audit.report import Effect


def mean_effect(label: str, per_prompt: ArrayLike, confidence: float = 0.95) -> Effect:
    """The mean, with Student's interval."""
    values = np.asarray(per_prompt, dtype=float)
    return _effect(label, float(values.mean()), values, confidence)


def ratio_effect(
    label: str, tops: ArrayLike, bottoms: ArrayLike, confidence: float = 0.95
) -> Effect:
    """The ratio of two sums over prompts, with the delta method's interval."""
    top, bottom = np.asarray(tops, dtype=float), np.asarray(bottoms, dtype=float)
    ratio = float(top.sum() / bottom.sum())
    return _effect(label, ratio, (top - ratio * bottom) / bottom.mean(), confidence)


def _effect(label: str, value: float, spread: np.ndarray, confidence: float) -> Effect:
    count = len(spread)
    if count < 2:
        return Effect(label, value, -np.inf, np.inf)
    if not np.ptp(spread):
        return Effect(label, value, value, value)
    # SciPy takes a fifth of a second to load, and an audit's workers have no use for it.
    from scipy.special import stdtrit

    margin = float(stdtrit(count - 1, (1 + confidence) / 2) * spread.std(ddof=1) / sqrt(count))
    return Effect(label, value, value - margin, value + margin)
