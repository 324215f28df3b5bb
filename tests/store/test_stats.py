"""`moot stats`, with nobody labelling."""

import pytest

from support.council import AFTER, BEFORE, INJECTION, OFF_BY_ONE, found, ruled


@pytest.fixture
def review(cli, shop, models, tmp_path):
    settings = tmp_path / "settings.toml"
    prices = {"input_price": 1000, "output_price": 0}  # a dollar a call
    settings.write_text(models.seat("a", **prices) + models.seat("b", **prices))
    shop.git("checkout", "-qb", "topic")
    seats = ("-m", "a", "-m", "b", "--config", settings, "--format", "json")
    return lambda *options: cli("review", *seats, *options).json


def stats(cli, name, *keys):
    seats = {seat["name"]: seat for seat in cli("stats", "--format", "json").json["reviewers"]}
    return [seats[name][key] for key in keys]


def test_an_issue_counts_once_under_all_its_ids(cli, shop, models, review):
    models.findings = {"a": found(OFF_BY_ONE, INJECTION), "b": found(INJECTION)}
    first = review()
    longer = OFF_BY_ONE | {"quote": f"{OFF_BY_ONE['quote']}\n        result += items[index].price"}
    models.findings["a"] = found(longer, INJECTION)
    second = review("--no-cache")
    assert first["issues"][1]["id"] != second["issues"][1]["id"]
    review()  # Nothing is new, so nobody sits.
    assert stats(cli, "a", "reviews", "found", "open", "lost", "lost_real") == [2, 2, 2, 1, 0]

    models.findings["a"], models.rulings["b"] = found(INJECTION), ruled("refute")
    shop.write({"shop.py": AFTER.replace(" + 1", "")})
    assert len(review()["fixed"]) == 1
    keys = ("found", "fixed", "open", "lost_real", "cost_per_lost")
    assert stats(cli, "a", *keys) == [2, 1, 1, 1, 3.0]
    assert stats(cli, "b", *keys) == [1, 0, 1, 0, None]
    shown = cli("stats").out
    assert "1 issue would have been lost without it, at $3.00 each" in shown
    assert f"(fixed) {OFF_BY_ONE['title']}" in shown
    assert "Too little to tell" in shown


def test_a_dismissed_issue_is_no_loss(cli, models, review):
    models.findings["a"] = found(OFF_BY_ONE)
    cli("dismiss", review()["issues"][0]["id"], "--why", "Padded by callers")
    review("--accept-waivers")
    assert stats(cli, "a", "alone", "dismissed", "open", "lost") == [1, 1, 0, 0]


def test_a_silent_seat_is_judged_once_it_has_had_its_chances(
    cli, shop, models, review, monkeypatch
):
    monkeypatch.setattr("moot.store.stats.ENOUGH", 3)
    for number in range(3):
        assert number == 0 or stats(cli, "b", "too_little") != [None]
        shop.write({"shop.py": BEFORE, f"m{number}.py": "go()\n"})
        place = {"path": f"m{number}.py", "line": 1, "quote": "go()", "severity": "low"}
        models.findings["a"] = found(OFF_BY_ONE | place)
        review()
    assert stats(cli, "b", "too_little", "lost") == [None, 0]
