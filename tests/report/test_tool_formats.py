"""SARIF, GitHub's annotations and GitLab's Code Quality."""

import json
import re
from urllib.parse import unquote

from moot.findings import Verdict
from moot.report import annotations, code_quality, sarif
from support.reports import CLAUDE, hostile, ordinary

INCOMPLETE = ordinary(verdict=Verdict.INCOMPLETE, complete=False, issues=())


def sarif_run(report):
    return json.loads(sarif.render(report))["runs"][0]


def test_sarif_has_every_standing_issue_with_what_github_reads():
    run = sarif_run(ordinary())
    results = run["results"]
    assert [it["level"] for it in results] == ["error", "warning", "note"]
    standing = [issue.id for issue in ordinary().issues if not issue.dismissed]
    for name in ("moot/v1", "primaryLocationLineHash"):
        assert [it["partialFingerprints"][name] for it in results] == standing
    lines = [it["locations"][0]["physicalLocation"]["region"]["startLine"] for it in results]
    assert lines == [11, 11, 1]
    rules = run["tool"]["driver"]["rules"]
    assert {rule["id"] for rule in rules} == {it["ruleId"] for it in results}
    for part in ("shortDescription", "fullDescription", "help"):
        assert all(rule[part]["text"] for rule in rules)
    assert "cleared this: Checkout rejects it." in results[1]["message"]["text"]


def test_sarif_text_makes_no_link_and_a_path_no_url():
    result = sarif_run(hostile("https://a.test/é [x](y) {0}"))["results"][0]
    assert "](" not in result["message"]["text"]
    assert "{{0}}" in result["message"]["text"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert uri.startswith("https%3A//a.test/%C3%A9%20")


def test_annotations_give_the_verdict_then_each_standing_issue():
    heads = [line.split("::")[1] for line in annotations.render(ordinary()).splitlines()]
    assert heads == [
        "error title=moot%3A block",
        "error file=shop/refunds.py,line=11,title=moot%3A high%2C consensus",
        "warning file=shop/refunds.py,line=11,title=moot%3A medium%2C disputed",
        "notice title=moot%3A low%2C lone",
    ]


def test_hostile_text_starts_no_workflow_command():
    assert len(annotations.render(hostile()).splitlines()) == 3
    text = "a,line=9::b%0A\n::add-mask::c"
    line = annotations.render(hostile(text)).splitlines()[1]
    path = re.fullmatch("::warning file=([^:,]*),line=1,title=[^:,]*::.*", line)[1]
    assert unquote(path) == text


def test_code_quality_has_the_fields_that_gitlab_requires():
    entries = json.loads(code_quality.render(ordinary()))
    assert [it["severity"] for it in entries] == ["critical", "major", "minor"]
    assert len({it["fingerprint"] for it in entries}) == 3
    assert entries[0]["location"] == {"path": "shop/refunds.py", "lines": {"begin": 11}}
    assert entries[0]["description"].startswith(
        f"A refund can now exceed what was paid · {CLAUDE}: With"
    )


def test_an_incomplete_review_never_looks_clean():
    [invocation] = sarif_run(INCOMPLETE)["invocations"]
    assert invocation["executionSuccessful"] is False
    assert "no reply in 300 s" in invocation["toolExecutionNotifications"][0]["message"]["text"]
    assert annotations.render(INCOMPLETE).startswith("::error title=moot%3A incomplete::")
    assert [it["severity"] for it in json.loads(code_quality.render(INCOMPLETE))] == ["blocker"]
