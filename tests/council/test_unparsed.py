"""What a seat says outside the format, or without a place, never ends as a silent pass."""

import json

import pytest

from support.council import CLEAN, INJECTION, THREE, found, ruled, text_of
from support.server import chat_completion

BUG = "name is joined into the query."
NIT = INJECTION | {"severity": "low", "title": "A nit"}
SAYINGS = {
    "a summary": CLEAN | {"summary": BUG},
    "another key": CLEAN | {"problems": [{"text": BUG}]},
    "prose": BUG,
    "prose beside a list": f"{BUG}\n{json.dumps(found(NIT))}",
    "an unknown severity": found(INJECTION | {"severity": "showstopper", "detail": BUG}),
    "a cut-off reply": lambda _: chat_completion(f'{{"findings": [{{"title": "{BUG}', "length"),
    "no place": found({"title": BUG, "path": "net.py", "line": 70, "severity": "high"}),
}


@pytest.mark.parametrize("said", SAYINGS.values(), ids=SAYINGS)
def test_other_seats_decide(cli, shop, models, said):
    models.findings["a"] = said
    codes = []
    for stance in ("unsure", "refute", "confirm"):
        shop.git("checkout", "-qb", stance)
        models.rulings = dict.fromkeys("bc", ruled(stance))
        result = cli("review", *THREE, "--no-cache", "-f", "json")
        codes.append(result.code)
        assert BUG in result.out
        assert BUG in text_of(models.asked("rulings")[-1])
    assert codes == [3, 0, 1]
    assert "a" not in models.names("rulings")


def test_a_confirmed_remark_that_is_rated_low_only_warns(cli, shop, models):
    models.findings["a"] = SAYINGS["a summary"]
    models.rulings = dict.fromkeys("bc", ruled("confirm", severity="low"))
    assert cli("review", *THREE, "-f", "json").json["verdict"] == "warn"


def test_honest_seats_that_say_what_they_checked_pass(cli, shop, models):
    models.findings = {name: f"I checked {name}'s callers.\n{json.dumps(CLEAN)}" for name in "abc"}
    models.rulings = dict.fromkeys("abc", ruled("refute"))
    report = cli("review", *THREE, "-f", "json").json
    assert report["verdict"] == "pass"
    assert {seat["status"] for seat in report["reviewers"]} == {"ok"}


@pytest.mark.parametrize(("stance", "code"), [("refute", 0), ("confirm", 3), ("unsure", 3)])
def test_a_lone_seat_can_say_that_it_reported_nothing_but_cannot_confirm(
    cli, shop, models, stance, code
):
    models.findings["a"], models.rulings["a"] = SAYINGS["a summary"], ruled(stance)
    assert cli("review", "-m", "openai:a").code == code


def test_a_lone_seats_grave_finding_with_no_place_is_incomplete(cli, shop, models):
    models.findings["a"] = SAYINGS["no place"]
    assert cli("review", "-m", "openai:a").code == 3
