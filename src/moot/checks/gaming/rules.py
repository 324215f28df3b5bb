"""The kinds of trick. A value is the stable rule id, and an anchor in docs/gaming.md."""

from enum import StrEnum


class Rule(StrEnum):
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
