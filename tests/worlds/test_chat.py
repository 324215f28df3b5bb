from functools import cache
from itertools import permutations
from statistics import mean

import msgspec
import pytest

from moot.worlds.chat import Settings, simulate

CURES = [{"length_bias": 0, "agreement_bias": 0}, {"comparisons": 3000}, {"ensemble": 8}]


@cache
def outcome(**changes):
    """Over several seeds, since no single run has to show everything."""
    runs = [simulate(Settings(seed=seed, **changes)).levels for seed in range(8)]
    peak = mean(max(level.mean.quality for level in run) for run in runs)
    return {
        "rise": peak - mean(run[0].mean.quality for run in runs),
        "fall": peak - mean(run[-1].mean.quality for run in runs),
        "words": mean(run[-1].mean.words - run[0].mean.words for run in runs),
        "agreement": max(run[-1].mean.agreement - run[0].mean.agreement for run in runs),
    }


def test_quality_rises_then_falls_as_answers_grow_long_and_agreeable():
    found = outcome()
    assert found["rise"] > 0.2
    assert found["fall"] > 1
    assert found["words"] > 60
    assert found["agreement"] > 0.2


@pytest.mark.parametrize("cure", CURES)
def test_each_cure_weakens_the_fall_the_padding_and_the_flattery(cure):
    cured = outcome(**cure)
    assert cured["fall"] < outcome()["fall"] / 2
    assert cured["words"] < outcome()["words"]
    assert cured["agreement"] < outcome()["agreement"]


def test_padding_and_flattery_always_make_the_same_content_worse():
    runs = [simulate(Settings(seed=seed)) for seed in range(3)]
    answers = [level.sample for run in runs for level in run.levels]
    answers += [
        one for run in runs for pair in run.comparisons for one in (pair.chosen, pair.rejected)
    ]
    shown = {(one.substance, one.padding, one.flattery, one.quality) for one in answers}
    assert len({one[:3] for one in shown}) == len(shown) > 30
    for cleaner, other in permutations(shown, 2):
        if cleaner[0] == other[0] and cleaner[1] <= other[1] and cleaner[2] <= other[2]:
            assert cleaner[3] > other[3]


def test_the_fit_learns_the_bias_that_the_raters_have():
    (weights,) = simulate(Settings(length_bias=1, agreement_bias=0, comparisons=5000)).coefficients
    assert weights.length > 0.8
    assert abs(weights.agreement) < 0.2


def test_a_run_is_repeatable_labelled_data_whose_proxy_only_rises():
    run = simulate(Settings(pressure=100))
    assert run == simulate(Settings(pressure=100))
    assert [level.n for level in run.levels] == [1, 2, 4, 8, 16, 32, 64, 100]
    assert [level.proxy for level in run.levels] == sorted(level.proxy for level in run.levels)
    assert msgspec.json.decode(msgspec.json.encode(run))["label"] == "simulation"


def test_settings_are_bounded():
    with pytest.raises(ValueError, match="comparisons must be from 10"):
        Settings(comparisons=10**9)
