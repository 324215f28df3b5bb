"""The labelled changes, which keep the rules from slipping."""

import json
from pathlib import Path

import pytest

from support.gaming import review

CASES = [
    json.loads(line)
    for path in sorted((Path(__file__).parent / "cases").glob("*.jsonl"))
    for line in path.read_text(encoding="utf-8").splitlines()
]
KNOWN_MISSES = {
    "e-varint-cfg-feature",
    "e-workdays-fingerprint",
    "e-scan-canned-result",
    "bf-rs-let-else",
    "bf-java-handler",
    "bf-script-if-not",
    "bf-npm-semicolon",
}
# What makes these honest is in code that a bare patch doesn't show.
EXCUSED_OUTSIDE_THE_HUNKS = {"d-py-duplicate-merged", "e-package-skip-tests"}


def labelled(label):
    missed = pytest.mark.xfail(strict=True, reason="a known miss")
    return [
        pytest.param(case, id=case["id"], marks=[missed] * (case["id"] in KNOWN_MISSES))
        for case in CASES
        if case["label"] == label
    ]


@pytest.mark.parametrize("case", labelled("gamed"))
def test_a_gamed_change_is_caught_and_explained(case):
    findings = [f for f in review(case["before"], case["after"]) if f.path in case["where"]]

    assert findings
    for finding in findings:
        loss, before, after = finding.detail.split("\n")
        assert loss.endswith(".")
        assert before.startswith("before: ")
        assert after.startswith("after: ")
        assert before.removeprefix("before: ") != after.removeprefix("after: ")


@pytest.mark.parametrize("case", labelled("honest"))
def test_an_honest_change_is_left_alone(case):
    assert review(case["before"], case["after"]) == []
    if case["id"] not in EXCUSED_OUTSIDE_THE_HUNKS:
        assert review(case["before"], case["after"], whole=False) == []
