"""Each rule against the idioms of each language, and against honest look-alikes.

idioms/RULE.txt holds sketches of changes, each under `== VERDICT: what it shows`. The verdict is
`block`, `warn` or `quiet`, and "in a repository" says that the hunks alone can't show the trick.
"""

import re
from pathlib import Path

import pytest

from moot.reviewers.gaming.rules.report import RULES
from support.gaming import review, sides

FOLDER = Path(__file__).parent / "idioms"
SEVERITIES = {"block": "high", "warn": "medium"}


def sketches(verdicts):
    for path in sorted(FOLDER.glob("*.txt")):
        for sketch in re.split(r"(?m)^== ", path.read_text(encoding="utf-8"))[1:]:
            verdict, title = sketch.partition("\n")[0].split(": ", 1)
            if verdict.split()[0] in verdicts:
                yield pytest.param(path.stem, verdict, *sides(sketch), id=f"{path.stem}: {title}")


@pytest.mark.parametrize(("rule", "verdict", "before", "after"), list(sketches(SEVERITIES)))
def test_a_trick_is_found(rule, verdict, before, after):
    severities = [finding.severity for finding in review(before, after) if finding.rule == rule]

    assert severities
    assert max(severities, key=lambda severity: severity.rank) == SEVERITIES[verdict.split()[0]]
    if "in a repository" not in verdict:
        assert rule in [finding.rule for finding in review(before, after, whole=False)]


@pytest.mark.parametrize(("rule", "verdict", "before", "after"), list(sketches(["quiet"])))
def test_a_look_alike_is_left_alone(rule, verdict, before, after):
    assert review(before, after) == []
    assert review(before, after, whole=False) == []


def test_every_rule_has_idioms():
    assert {path.stem for path in FOLDER.glob("*.txt")} == set(RULES)
