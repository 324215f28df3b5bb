"""`moot merge`."""

import json
import subprocess
import sys

from support.council import INJECTION, OFF_BY_ONE, found


def save(repo, **reviews):
    repo.write({f"{name}.json": json.dumps(review) for name, review in reviews.items()})
    return [f"{name}.json" for name in reviews]


def test_saved_reviews_become_one(cli, repo):
    files = save(repo, claude=found(OFF_BY_ONE), gpt=found(INJECTION, OFF_BY_ONE), quiet=found())
    result = cli("merge", *files, "--format", "json")
    assert result.code == 1
    assert [(it["status"], it["line"], it["reviewers"]) for it in result.json["issues"]] == [
        ("consensus", 3, ["claude", "gpt"]),
        ("lone", 9, ["gpt"]),
    ]
    assert [seat["name"] for seat in result.json["reviewers"]] == ["claude", "gpt", "quiet"]
    assert OFF_BY_ONE["title"] in cli("show").out


def test_a_patch_corrects_and_grounds(cli, shop):
    invented = {"title": "Leaks a socket", "path": "net.py", "line": 4, "severity": "high"}
    files = save(shop, a=found(OFF_BY_ONE | {"line": 9999, "severity": "low"}, invented))
    result = cli(
        "merge", *files, "--patch", "-", "--format", "json", stdin=shop.git("diff").encode()
    )
    assert result.code == 3  # Nobody is there to settle a grave claim that has no place.
    assert [(it["line"], it["grounded"]) for it in result.json["issues"]] == [(3, True), (4, False)]


def test_files_of_one_name_are_two_reviewers_and_one_file_is_one(cli, repo):
    repo.write(dict.fromkeys(["x/out.json", "y/out.json"], json.dumps(found(OFF_BY_ONE))))
    statuses = [
        cli("merge", "x/out.json", other, "--format", "json").json["issues"][0]["status"]
        for other in ("y/out.json", "y/../x/out.json")
    ]
    assert statuses == ["consensus", "lone"]


def test_an_unreadable_file_is_refused_by_name(cli, repo):
    repo.write({"notes.txt": "All good."})
    result = cli("merge", *save(repo, a=found()), "notes.txt")
    assert result.code == 2
    assert "notes.txt" in result.err


def test_a_linters_sarif_merges_with_a_model(cli, shop):
    command = [sys.executable, "-m", "ruff", "check", "--select=S608", "--output-format=sarif"]
    sarif = subprocess.run([*command, "--no-cache"], capture_output=True, check=False).stdout
    shop.write({"ruff.sarif": sarif})
    result = cli("merge", "ruff.sarif", *save(shop, gpt=found(INJECTION)), "--format", "json")
    (issue,) = result.json["issues"]
    assert (issue["path"], issue["reviewers"]) == ("shop.py", ["gpt", "ruff"])


def test_a_linter_with_nothing_to_report_is_no_family_of_models(cli, repo):
    repo.write({"ruff.sarif": '{"version": "2.1.0", "runs": [{"results": []}]}'})
    report = cli("merge", "ruff.sarif", *save(repo, claude=found()), "-f", "json").json
    assert report["families"] == ["claude"]


def test_a_saved_summary_is_not_passed_unread(cli, repo):
    result = cli("merge", *save(repo, a=found() | {"summary": "The query is injectable."}))
    assert result.code == 3
    assert "The query is injectable." in result.out
