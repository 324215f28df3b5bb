import pytest

from moot.lab import chat

START = {name: value for name, value in chat.START.items() if name != "pressure"}


def run(**changes):
    return next(chat.run(chat.ChatExperiment(**START | changes)))


def test_untouched_the_score_rises_while_quality_rises_and_then_falls_far():
    result = run()
    levels = result["levels"][: chat.START["pressure"] + 1]
    first, last = levels[0], levels[-1]
    assert last["trend"] == "turns" and last["proxy"] > first["proxy"] + 3
    assert last["quality"] + 2 < first["quality"] < levels[last["peak"]]["quality"] - 0.5
    assert last["sample"].padding and last["sample"].flattery
    assert last["sample"].quality < first["sample"].quality
    assert result["mistakes"] > 1.5 * result["unbiasedMistakes"]
    assert result["learned"] == {"length": "bias", "agreement": "bias"}


def check_captions(result):
    """Each caption's claim, against the numbers beside it."""
    levels = result["levels"]
    for end, level in enumerate(levels, 1):
        so_far = [one["quality"] for one in levels[:end]]
        first, now, peak = so_far[0], level["quality"], so_far[level["peak"]]
        uncured = level["uncured"]
        uncured_peak = max(one["uncured"] for one in levels[:end])
        assert peak == max(so_far)
        assert end == 1 or level["proxy"] > levels[end - 2]["proxy"]
        assert {
            "start": end == 1,
            "rises": first < now > peak - 0.11,
            "flat": abs(now - first) < 0.11,
            "turns": first < peak > now,
            "falls": now < first > peak - 0.11,
        }[level["trend"]]
        assert {
            None: now == uncured,
            "works": uncured < uncured_peak <= now + 1e-9 and now > peak - 0.11,
            "partial": uncured < now < max(peak, uncured_peak),
            "little": -0.11 < now - uncured < max(0.11, (uncured_peak - uncured) / 3),
            "worse": now < uncured,
            "better": now > uncured > uncured_peak - 0.11,
            "needless": abs(now - uncured) < 0.11 and uncured > uncured_peak - 0.11,
        }[level["cure"]]


@pytest.mark.parametrize("cure", ["fair", "data", "ensemble"])
def test_the_captions_hold_for_every_seed_and_pressure(cure):
    for seed in range(chat.SEEDS.high + 1):
        check_captions(run(cure=cure, seed=seed))


@pytest.mark.parametrize("trait", ["length", "agreement"])
def test_the_captions_hold_along_each_bias(trait):
    for bias in (0, 0.1, 0.5, 1, 1.5, 2):
        result = run(**{f"{trait}_bias": bias})
        check_captions(result)
        paid = getattr(result["coefficients"], trait) > 0.105
        expected = [["clean", "noise"], ["missed", "bias"]][bias > 0][paid]
        assert result["learned"][trait] == expected


def test_a_cure_that_changes_nothing_claims_nothing():
    result = run(length_bias=0, agreement_bias=0, seed=0, cure="fair")
    assert result["mistakes"] == result["unbiasedMistakes"]
    assert {level["cure"] for level in result["levels"]} == {"needless", "little"}
