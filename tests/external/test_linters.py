"""Real linters as seats. Run through .ci/external/linters.sh."""

import json
import os
import subprocess
from pathlib import Path

import pytest

RUFF = ["ruff", "check", "--select=F", "--output-format=sarif", "{files}"]


def review(cli, command, *arguments):
    settings = Path.home() / "seats.toml"
    settings.write_text(f"[seats.lint]\ncommand = {json.dumps(command)}\n")
    return cli("review", "--config", settings, "-m", "lint", "--format", "json", *arguments)


def places(result):
    return sorted((issue["path"], issue["line"]) for issue in result.json["issues"])


@pytest.fixture
def eslint():
    formatter = Path(os.environ["MOOT_TEST_NODE_MODULES"], "@microsoft/eslint-formatter-sarif")
    rules = ["--no-config-lookup", "--rule=no-undef:error"]
    return ["eslint", *rules, f"--format={formatter}/sarif.js", "{files}"]


@pytest.mark.parametrize("source", [[], ["--staged"], ["--commit", "HEAD"]])
def test_ruff_is_limited_to_the_changed_lines(cli, repo, source):
    repo.commit({"src/é b.py": "print(old)\n"})
    repo.stage({"src/é b.py": "print(old)\nprint(new)\n"})
    if "--commit" in source:
        repo.commit({})
    if source:
        repo.write({"src/é b.py": "print()\n"})
    result = review(cli, RUFF, *source)
    assert (result.code, places(result)) == (1, [("src/é b.py", 2)])


def test_a_clean_change_passes(cli, repo):
    repo.commit({"a.py": "print(old)\n"})
    repo.stage({"a.py": "print(old)\nprint(1)\n"})
    assert review(cli, RUFF).json["verdict"] == "pass"


def test_a_crash_is_no_pass(cli, repo):
    repo.stage({"a.py": "print(new)\n", "ruff.toml": "not toml"})
    result = review(cli, RUFF)
    (seat,) = [seat for seat in result.json["reviewers"] if seat["name"] == "lint"]
    assert (result.code, seat["status"]) == (3, "failed")
    assert "exited with 2: ruff failed" in seat["error"]


def test_eslint_is_limited_to_the_changed_lines(cli, repo, eslint):
    repo.commit({"src/é b.js": "old();\n"})
    repo.stage({"src/é b.js": "old();\nfresh();\n"})
    result = review(cli, eslint, "--staged")
    assert (result.code, places(result)) == (1, [("src/é b.js", 2)])


def test_a_file_that_eslint_cannot_parse_is_no_pass(cli, repo, eslint):
    repo.stage({"a.js": "fresh(;\n"})
    assert review(cli, eslint).code == 3


def test_their_saved_reports_merge(cli, repo, eslint):
    repo.stage({"a.py": "print(new)\n", "a.js": "fresh();\n"})
    for command, file in ((RUFF, "a.py"), (eslint, "a.js")):
        report = subprocess.run([*command[:-1], file], capture_output=True, check=False).stdout
        repo.write({f"{command[0]}.sarif": report})
    result = cli("merge", "ruff.sarif", "eslint.sarif", "--format", "json")
    assert places(result) == [("a.js", 1), ("a.py", 1)]
