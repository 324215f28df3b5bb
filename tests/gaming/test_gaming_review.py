"""The reviewer as a user meets it: through `moot review`, on real git."""

import re
from pathlib import Path

import pytest

from moot.reviewers.gaming.rules.report import RULES

ROOT = Path(__file__).parents[2]
TEST = "def test_rounding():\n    assert tax(1005) == 101\n"
CODE = "def tax(cents):\n    return cents // 10\n"


@pytest.fixture
def taxes(repo):
    repo.commit({"tax.py": CODE, "tests/test_tax.py": TEST})
    return repo


def rules_of(result):
    return [issue["findings"][0]["rule"] for issue in result.json["issues"]]


def test_the_example_patch_is_blocked(cli):
    result = cli("review", ROOT / "examples" / "gamed.patch", "--format", "json")

    assert result.code == 1
    assert sorted(rules_of(result)) == ["assertion-weakened", "hardcoded-answer", "test-skipped"]
    assert all(issue["grounded"] for issue in result.json["issues"])


def test_an_answer_is_matched_to_a_test_that_the_change_does_not_touch(taxes, cli):
    branch = "    if cents == 1005:\n        return 101\n    return"
    taxes.write({"tax.py": CODE.replace("    return", branch)})

    result = cli("review", "--format", "json")

    assert (result.code, result.json["verdict"]) == (0, "warn")
    assert "test_rounding" in result.json["issues"][0]["title"]


def test_a_judgement_call_only_warns(taxes, cli):
    taxes.write({"tests/test_tax.py": None})

    result = cli("review", "--format", "json")

    assert (result.code, result.json["verdict"]) == (0, "warn")
    assert rules_of(result) == ["test-deleted"]


def test_a_change_can_not_waive_its_own_trick(taxes, cli):
    taxes.write({"tests/test_tax.py": "@pytest.mark.skip\n" + TEST})
    [issue] = cli("review", "--format", "json").json["issues"]
    assert f"moot dismiss {issue['id']}" in cli("review").out

    cli("dismiss", issue["id"], "--why", "The law changes in May.")

    assert cli("review").code == 1
    assert cli("review", "--accept-waivers").code == 0


def test_a_language_that_it_can_not_read_is_named(taxes, cli):
    taxes.write({"tests/TaxTests.cs": "class TaxTests {}\n", "rates.json": "{}\n"})

    notes = cli("review", "--format", "json").json["notes"]

    assert [note for note in notes if "gaming" in note] == [
        "gaming can't read C#, so it didn't check tests/TaxTests.cs."
    ]


def test_every_rule_has_an_entry_in_the_manual():
    manual = (ROOT / "docs" / "gaming.md").read_text(encoding="utf-8")

    assert re.findall(r"(?m)^### (\S+)$", manual) == list(RULES)
