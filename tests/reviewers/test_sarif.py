import json
from pathlib import Path

import pytest

from moot.models.base import SeatError
from moot.reviewers.sarif import read_report
from support.models import REVIEW

ROOT = Path("/home/me/my project")


def log(*results, **run):
    results = [{"message": {"text": "Bad."}, **result} for result in results]
    return json.dumps({"version": "2.1.0", "runs": [{"results": results, **run}]})


def read(text, root=ROOT):
    return read_report(text.encode(), "r", root).findings


def at(**address):
    place = {"artifactLocation": address, "region": {"startLine": 3, "snippet": {"text": "x"}}}
    return {"locations": [{"physicalLocation": place}]}


def test_a_result_becomes_a_finding():
    result = {"ruleId": "R1", "level": "error", "message": {"text": "Bad.\nVery."}}
    (it,) = read(log(result | at(uri="a.py")))
    assert (it.rule, it.severity, it.title, it.detail) == ("R1", "high", "Bad.", "Very.")
    assert (it.reviewer, it.path, it.line, it.quote) == ("r", "a.py", 3, "x")


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ({"uri": "./src/a%20b.py"}, "src/a b.py"),
        ({"uri": "src\\a.py"}, "src/a.py"),
        ({"uri": "tests/../src/a.h"}, "src/a.h"),
        ({"uri": "../lib/a.h", "uriBaseId": "SRC"}, "lib/a.h"),
        ({"uri": "file:///home/me/my%20project/src/a.py"}, "src/a.py"),
        ({"uri": "file:/home/me/my%20project/a.py"}, "a.py"),
        ({"uri": "/home/me/my project/a.py"}, "a.py"),
        ({"uri": "file:///home/me/my%20project2/a.py"}, "/home/me/my project2/a.py"),
        ({"uri": "a.py", "uriBaseId": "%SRCROOT%"}, "a.py"),
        ({"uri": "a.py", "uriBaseId": "SRC"}, "src/a.py"),
        ({"uri": "a.py", "uriBaseId": "CI_SRC"}, "src/a.py"),
        ({"index": 0}, "listed.py"),
        ({"index": 7}, None),
    ],
)
def test_paths(address, path):
    bases = {
        "ROOT": {"uri": "file:///home/me/my%20project/"},
        "SRC": {"uri": "src/", "uriBaseId": "ROOT"},
        "CI": {"uri": "file:///builds/1/"},
        "CI_SRC": {"uri": "src/", "uriBaseId": "CI"},
    }
    artifacts = [{"location": {"uri": "listed.py"}}]
    assert read(log(at(**address), originalUriBaseIds=bases, artifacts=artifacts))[0].path == path


def test_bases_that_loop_end():
    bases = {"A": {"uriBaseId": "B"}, "B": {"uriBaseId": "A"}}
    assert read(log(at(uri="a.py", uriBaseId="A"), originalUriBaseIds=bases))[0].path == "a.py"


@pytest.mark.parametrize(
    ("result", "severity"),
    [
        ({}, "medium"),
        ({"level": "note"}, "low"),
        ({"ruleIndex": 0}, "high"),
        ({"ruleId": "strict", "kind": "review"}, "low"),
        ({"rule": {"id": "injection"}, "level": "note"}, "critical"),
        ({"level": "error", "properties": {"security-severity": "n/a"}}, "high"),
    ],
)
def test_severities(result, severity):
    strict = {"id": "strict", "defaultConfiguration": {"level": "error"}}
    injection = {"id": "injection", "properties": {"security-severity": "9.8"}}
    tool = {"driver": {"rules": [strict]}, "extensions": [{"rules": [injection]}]}
    assert read(log(result, tool=tool))[0].severity == severity


def test_a_message_may_come_from_its_rule():
    rule = {"id": "R", "messageStrings": {"m": {"text": "{0} is not in {{{1}}}."}}}
    result = {"ruleId": "R", "message": {"id": "m", "arguments": ["x", "y"]}}
    assert read(log(result, tool={"driver": {"rules": [rule]}}))[0].title == "x is not in {y}."


@pytest.mark.parametrize(
    ("result", "live"),
    [
        ({"suppressions": []}, True),
        ({"suppressions": [{"kind": "inSource"}]}, False),
        ({"suppressions": [{"kind": "external", "status": "underReview"}]}, True),
        ({"kind": "pass"}, False),
        ({"baselineState": "absent"}, False),
    ],
)
def test_only_live_results_count(result, live):
    assert bool(read(log(result))) is live


@pytest.mark.parametrize(
    "text",
    [
        '{"version": "2.1.0", "runs": []}',
        '{"version": "2.1.0", "runs": [{}]}',
        '{"version": "1.0.0", "runs": [{"results": []}]}',
        log(invocations=[{"executionSuccessful": False}]),
        log(invocations=[{"toolExecutionNotifications": [{"level": "error"}]}]),
        log({})[:-3],
        log({"level": "dire"}),
        log({"locations": "here"}),
    ],
)
def test_a_run_that_failed_is_not_clean(text):
    with pytest.raises(SeatError):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", [log({}), json.dumps(REVIEW | {"runs": 1})], ids=["sarif", "reply"]
)
def test_either_format_as_people_save_it(text, encoding):
    assert len(read_report(f"{text}\r\n".encode(encoding), "r", None).findings) == 1
