"""The cross-check and the chair."""

import pytest

from support.council import INJECTION, OFF_BY_ONE, THREE, found, ruled, text_of


@pytest.mark.parametrize(
    ("b", "c", "code", "status"),
    [
        (ruled("refute"), ruled("unsure"), 0, "disputed"),
        (ruled("refute"), ruled("confirm"), 1, "disputed"),
        (ruled("confirm"), ruled("confirm"), 1, "lone"),
        (ruled("unsure"), ruled("unsure"), 1, "lone"),
        ("I would rather not say.", "Nor would I.", 1, "lone"),
    ],
)
def test_only_an_unopposed_refutation_unblocks(cli, shop, models, b, c, code, status):
    models.findings["a"] = found(OFF_BY_ONE)
    models.rulings = {"b": b, "c": c}
    result = cli("review", *THREE, "--format", "json")
    (issue,) = result.json["issues"]
    assert (result.code, issue["status"], issue["reviewers"]) == (code, status, ["openai:a"])
    assert any("cross-check" in note for note in result.json["notes"]) == isinstance(b, str)


def test_checkers_see_the_code_and_the_claim_unedited(cli, shop, models):
    models.findings["a"] = found(OFF_BY_ONE | {"title": "High-priority jobs definitely overrun"})
    models.rulings["b"] = ruled("refute", "The caller pads the list.")
    result = cli("review", *THREE)
    assert "openai:b refutes: The caller pads the list." in result.out
    question = text_of(models.asked("rulings")[0])
    assert "range(len(items) + 1)" in question
    assert "High-priority jobs definitely overrun" in question
    assert not any(word in question for word in ("openai:a", "severity", "vote"))


def test_other_families_check_first(cli, shop, models):
    names = ["gpt-5", "gpt-4o", "qwen3", "qwen2.5", "llama4"]
    models.findings["gpt-5"] = found(OFF_BY_ONE)
    cli("review", *(f"--seat=openai:{name}" for name in names))
    assert models.names("rulings") == ["llama4", "qwen2.5"]


def test_agreed_and_minor_findings_are_not_cross_checked(cli, shop, models):
    models.findings = {
        "a": found(OFF_BY_ONE, INJECTION | {"severity": "low"}),
        "b": found(OFF_BY_ONE),
    }
    cli("review", *THREE)
    assert not models.asked("rulings")


@pytest.fixture
def two_wordings(models):
    other = {"path": "shop.py", "line": 5, "title": "Checkout always explodes", "severity": "high"}
    models.findings = {"a": found(OFF_BY_ONE), "b": found(other)}
    return models


def test_the_chair_joins_without_rewording(cli, shop, two_wordings):
    assert len(cli("review", *THREE, "--format", "json").json["issues"]) == 2
    two_wordings.groups["z"] = {"groups": [[1, 2]], "title": "Something else"}
    report = cli("review", *THREE, "--chair", "openai:z", "--format", "json").json
    (issue,) = report["issues"]
    assert issue["status"] == "consensus"
    assert {it["title"] for it in issue["findings"]} == {
        OFF_BY_ONE["title"],
        "Checkout always explodes",
    }
    assert (report["reviewers"][-1]["name"], report["reviewers"][-1]["role"]) == (
        "openai:z",
        "chair",
    )
    assert "z" not in two_wordings.names()


@pytest.mark.parametrize("answer", ["They look alike.", {"groups": [[1, 7]]}])
def test_a_failed_chair_leaves_the_plain_result(cli, shop, two_wordings, answer):
    two_wordings.groups["a"] = answer
    result = cli("review", *THREE, "--chair", "openai:a", "--format", "json")
    assert (result.code, len(result.json["issues"])) == (1, 2)
    assert any("chair failed" in note for note in result.json["notes"])
