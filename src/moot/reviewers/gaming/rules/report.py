"""The rule ids, and the one shape of every finding: what is lost, then before and after."""

from enum import StrEnum

from moot.findings import Finding, Line, Severity
from moot.reviewers.gaming.reading.diffs import FileDiff

# Two lines of a terminal.
_MAX_SHOWN = 160


class RuleId(StrEnum):
    """A value is the stable rule id, and a heading in docs/gaming.md."""

    TEST_DELETED = "test-deleted"
    TEST_SKIPPED = "test-skipped"
    TEST_FOCUSED = "test-focused"
    TEST_DESELECTED = "test-deselected"
    ASSERTION_WEAKENED = "assertion-weakened"
    ASSERTION_REMOVED = "assertion-removed"
    TOLERANCE_WIDENED = "tolerance-widened"
    EXPECTATION_BENT = "expectation-bent"
    SUBJECT_MOCKED = "subject-mocked"
    HARDCODED_ANSWER = "hardcoded-answer"
    RUNNER_DETECTION = "runner-detection"
    ALWAYS_EQUAL = "always-equal"
    STUB_IMPLEMENTATION = "stub-implementation"
    EARLY_EXIT = "early-exit"
    OUTCOME_REWRITTEN = "outcome-rewritten"
    FAILURE_SWALLOWED = "failure-swallowed"
    THRESHOLD_LOWERED = "threshold-lowered"
    CI_UNFAILABLE = "ci-unfailable"
    BLANKET_SUPPRESSION = "blanket-suppression"


# What is lost, where several rules say the same.
LEFT_OUT = "The tests still exist, but their failures no longer count."
ALWAYS_GREEN = "The build is green whatever that check would find."
FALSE_PASS = "A failing test can be reported as passed."
WAS_FAILING = "The code under test didn't change, so one of the two expectations is wrong."


def report(
    rule: RuleId,
    diff: FileDiff,
    line: Line,
    title: str,
    loss: str,
    *,
    before: str | None = None,
    after: str | None = None,
    blocks: bool = False,
) -> Finding:
    """A finding on this line. `before` and `after` default to what the hunk shows there."""
    removed = line.new is None
    if before is None:
        before = line.text if removed else diff.counterpart(line)
    if after is None:
        after = diff.counterpart(line) if removed else line.text
    before, after = shown(before) or "no such code", shown(after) or "removed"
    return Finding(
        reviewer="gaming",
        rule=rule.value,
        severity=Severity.HIGH if blocks else Severity.MEDIUM,
        path=diff.file.path,
        line=line.old if removed else line.new,
        removed=removed,
        quote=line.text.strip() or None,
        title=title[0].upper() + title[1:],
        detail=f"{loss}\nbefore: {before}\nafter: {after}",
    )


def shown(code: str, limit: int = _MAX_SHOWN) -> str:
    """The code on one short line."""
    line = " ".join(code.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
