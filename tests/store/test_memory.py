"""`moot show`, `dismiss`, `confirm` and `stats`."""

import os
import pty
import subprocess
import sys

import pytest

from moot.store.dismissals import FILE_NAME
from support.council import AFTER, BEFORE, INJECTION, OFF_BY_ONE, THREE, found

REVIEW = ("review", "-m", "openai:a", "--no-cache", "--format", "json")


def dismiss_at_a_terminal(issue_id, answer, *arguments):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "moot", "dismiss", issue_id, *arguments]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, check=True)
    os.close(keyboard)
    os.close(terminal)
    return done.stdout


@pytest.fixture
def issue_id(cli, shop, models):
    models.findings["a"] = found(OFF_BY_ONE)
    return cli(*REVIEW).json["issues"][0]["id"]


def test_a_change_cannot_excuse_itself(cli, models, issue_id):
    assert "unblocks nothing" in cli("dismiss", issue_id, "--why", "Padded by callers").out
    result = cli(*REVIEW)
    assert result.code == 1
    assert result.json["issues"][0]["dismissal"]["accepted"] is False
    assert b"Padded by callers" not in models.asked()[-1].body
    assert cli(*REVIEW, "--accept-waivers").json["verdict"] == "pass"


def test_a_waiver_cannot_call_itself_accepted(cli, shop, issue_id):
    cli("dismiss", issue_id, "--why", "Fine")
    line = (shop.root / FILE_NAME).read_text()
    shop.write({FILE_NAME: line.replace("{", '{"accepted": true, ', 1)})
    assert cli(*REVIEW).code == 1


def test_a_person_accepts_at_the_prompt(cli, shop, issue_id):
    cli("dismiss", issue_id, "--why", "Padded by callers")
    cli(*REVIEW)
    assert "Nothing was recorded" in dismiss_at_a_terminal(issue_id, b"n\n")
    assert cli(*REVIEW).code == 1
    assert OFF_BY_ONE["title"] in dismiss_at_a_terminal(issue_id, b"y\n")
    assert cli(*REVIEW).code == 0
    assert len((shop.root / FILE_NAME).read_text().splitlines()) == 1
    shop.git("add", "shop.py")
    assert cli(*REVIEW, "--staged").code == 0


def test_a_committed_dismissal_holds_until_the_code_changes(cli, shop, models, issue_id):
    cli("dismiss", issue_id, "--why", "Padded by callers")
    shop.commit({"shop.py": BEFORE})
    shop.write({"shop.py": f"import os\n\n{AFTER}"})
    reworded = "IndexError: the loop in total() goes past the end of items"
    models.findings["a"] = found(OFF_BY_ONE | {"title": reworded})
    assert cli(*REVIEW).json["verdict"] == "pass"

    other = {"title": "A generator has no length", "detail": "Passing one gives a TypeError."}
    models.findings["a"] = found(OFF_BY_ONE | other)
    assert cli(*REVIEW).code == 1

    shop.write({"shop.py": AFTER.replace("+ 1", "+ 2")})
    models.findings["a"] = found(OFF_BY_ONE | {"quote": "range(len(items) + 2)"})
    assert cli(*REVIEW).code == 1


def test_a_broken_dismissals_file_names_its_line_and_is_left_alone(cli, shop, issue_id):
    shop.write({FILE_NAME: "\n<<<<<<< HEAD\n"})
    for arguments in (REVIEW, ("dismiss", issue_id, "--why", "x")):
        result = cli(*arguments)
        assert result.code == 2
        assert "line 2" in result.err
    assert (shop.root / FILE_NAME).read_text() == "\n<<<<<<< HEAD\n"


def test_show_gives_every_reviewers_own_words(cli, shop, models):
    second = OFF_BY_ONE | {"detail": "items[index] fails with IndexError on the final turn."}
    models.findings = {"a": found(OFF_BY_ONE), "b": found(second)}
    report = cli("review", *THREE, "--format", "json").json
    assert cli("show", "--format", "json").json == report
    for shown in (cli("show").out, cli("show", report["issues"][0]["id"][:4]).out):
        assert "on the final turn" in shown
        assert "With any list" in shown
    assert cli("show", "zzzz").code == 2


def test_show_before_any_review_says_what_to_do(cli, repo):
    assert "moot review" in cli("show").err


def test_stats_tell_seats_apart(cli, shop, models):
    models.findings = {"a": found(OFF_BY_ONE, INJECTION), "b": found(OFF_BY_ONE), "c": "LGTM"}
    cli("review", *THREE)
    shared, lone = (
        it["id"] for it in cli("review", *THREE, "--full", "--format", "json").json["issues"]
    )
    cli("confirm", lone)
    cli("dismiss", shared, "--why", "Intended")
    seats = {seat["name"]: seat for seat in cli("stats", "--format", "json").json["reviewers"]}
    keys = ("reviews", "found", "confirmed", "dismissed", "alone", "alone_confirmed", "overlap")
    assert [seats["openai:a"][key] for key in keys] == [2, 2, 1, 1, 1, 1, {"openai:b": 1}]
    assert [seats["openai:b"][key] for key in keys] == [2, 1, 0, 1, 0, 0, {"openai:a": 1}]
    assert seats["openai:c"]["failures"] == 2
    assert "100% by openai:a" in cli("stats").out
