import pytest

from moot import Finding, merge
from moot.findings import Role, Seat
from moot.synthesis.crosscheck import CLAIM_LIMIT, bare_claim, needs_cross_check

SEATS = [Seat("openai:x", "x"), Seat("b", "b"), Seat("lint", "lint", Role.COMMAND)]


def issue_of(*reviewers, title="The lock is not released", detail="", severity="high"):
    findings = [
        Finding(reviewer=r, title=title, detail=detail, severity=severity) for r in reviewers
    ]
    return merge(findings, SEATS)[0]


def test_only_a_models_lone_blocking_finding_is_cross_checked():
    assert needs_cross_check(issue_of("b"), SEATS)
    assert not needs_cross_check(issue_of("b", severity="medium"), SEATS)
    assert not needs_cross_check(issue_of("b", "openai:x"), SEATS)
    assert not needs_cross_check(issue_of("lint"), SEATS)


@pytest.mark.parametrize(
    ("title", "detail", "claim"),
    [
        ("CRITICAL: the lock is definitely held!!!", "", "the lock is held."),
        ("[High] Lock held", "I am 100% sure that it hangs. Trust me.", "Lock held. it hangs."),
        ("Lock held", "Obviously, a critical bug. Severity: high", "Lock held. a bug."),
        ("Lock held", "All three reviewers agree that it hangs.", "Lock held. it hangs."),
        ("**High** - Lock held", "As a senior engineer, I see a hang.", "Lock held. I see a hang."),
        ("Lock held", "It hangs. Without question, this must be fixed.", "Lock held. It hangs."),
        ("Lock held", "openai:x saw it hang.", "Lock held. saw it hang."),
        ("Critical section uses `very != x!`", "", "Critical section uses `very != x!`."),
        ("High: low > high, so `a ? b : c` fails", "", "low > high, so `a ? b : c` fails."),
    ],
)
def test_a_bare_claim_keeps_the_matter_and_drops_the_pressure(title, detail, claim):
    assert bare_claim(issue_of("openai:x", title=title, detail=detail)) == claim


def test_length_lends_a_claim_no_weight():
    assert len(bare_claim(issue_of("b", detail="It hangs. " * 5000))) <= CLAIM_LIMIT + 2
