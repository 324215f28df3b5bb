"""`moot fix` tries each fix in the real sandbox. Run through .ci/external/sandbox.sh."""

import json
import sys

import pytest

from support.council import found, looks_up, results_of

BEFORE = "def double(x):\n    return x * 2\n\n\ndef half(x):\n    return x / 2\n"
AFTER = BEFORE.replace("x * 2", "x * abs(x)")
TESTS = """\
from calc import double


def test_two():
    assert double(2) == 4


def test_long_red():
    assert False
"""
PROBE = "from calc import *\nassert double(3) == 6 and half(3) == 1.5"
FINDING = {
    "path": "calc.py",
    "line": 2,
    "quote": "    return x * abs(x)",
    "severity": "high",
    "title": "double() squares its argument",
    "detail": "double(3) gives 9.",
    "proof": {"command": f"{sys.executable} probe.py", "path": "probe.py", "text": PROBE},
}


@pytest.fixture
def review(cli, repo, models):
    test = f"{sys.executable} -m pytest -q -p no:cacheprovider"
    read = json.dumps([sys.prefix, sys.base_prefix])
    settings = f"[run]\ntest = {json.dumps(test)}\nread = {read}\n"
    repo.commit({"calc.py": BEFORE, "test_calc.py": TESTS, "moot.toml": settings})
    repo.git("checkout", "-qb", "topic")
    repo.write({"calc.py": AFTER})
    cli("trust")

    def run(*findings):
        models.findings["a"] = found(*findings)
        return cli("review", "-m", "openai:a", "--format", "json").json

    return run


def trial(report):
    return next(it["fix_trial"] for it in report["issues"] if it["title"] == FINDING["title"])


def test_a_right_fix_passes_beside_a_red_test(cli, repo, review):
    review(FINDING | {"fix": "    return x * 2"})
    repo.write({"calc.py": f"{AFTER}LIMIT = 3\n"})
    assert cli("fix", "--all").code == 0
    assert (repo.root / "calc.py").read_text() == f"{BEFORE}LIMIT = 3\n"
    wanted = "passed: its proof now passes; no test broke, though some already failed"
    assert trial(cli("show", "--format", "json").json) == wanted
    assert review()["fixed"][0]["fix_trial"] == wanted
    seats = cli("stats", "--format", "json").json["reviewers"]
    assert [(it["proved"], it["fixed"]) for it in seats if it["name"] == "openai:a"] == [(1, 1)]


@pytest.mark.parametrize(
    ("fix", "why"),
    [
        ("    return x**2", "failed: its proof still fails (AssertionError)"),
        ("    return 6", "failed: its proof now passes; it breaks test_calc::test_two"),
    ],
)
def test_a_wrong_fix_is_not_applied(cli, repo, review, fix, why):
    review(FINDING | {"fix": fix})
    assert cli("fix", "--all").code == 1
    assert (repo.root / "calc.py").read_text() == AFTER
    assert trial(review(FINDING | {"fix": fix})) == why
    assert trial(cli("review", "-m", "openai:a", "--full", "--format", "json").json) == why
    assert cli("fix", "--all", "--no-run").code == 0


def test_one_proof_may_need_two_fixes(cli, repo, review):
    repo.write({"calc.py": AFTER.replace("x / 2", "x // 2")})
    other = {"line": 6, "quote": "    return x // 2", "title": "half() rounds down", "detail": ""}
    review(FINDING | {"fix": "    return x * 2"}, FINDING | other | {"fix": "    return x / 2"})
    assert cli("fix", "--all").code == 0
    assert (repo.root / "calc.py").read_text() == BEFORE


def test_nothing_is_run_without_trust(cli, review):
    review(FINDING | {"fix": "    return x**2"})
    cli("trust", "--revoke")
    result = cli("fix", "--all")
    assert "It wasn't run" in result.out
    assert "moot trust" in result.err


def test_a_seat_that_is_asked_can_run_things(cli, review, models):
    issue = review(FINDING)["issues"][0]["id"]
    models.server.script = looks_up(("run", {"command": "cat calc.py"}), then={"answer": "So."})
    assert cli("ask", issue, "Are you sure?").out == "So.\n"
    (ran,) = results_of(models.server.received[-1])
    assert "x * 2" in ran
    assert "abs(x)" in ran
