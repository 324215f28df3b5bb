"""Tricks that any source file may hold."""

from moot.reviewers.gaming.rules.code import (
    answers,
    detection,
    doctests,
    equality,
    exits,
    outcomes,
    stubs,
    suppressions,
)

# Where two find the same line, the earlier is shown.
RULES = (exits, outcomes, doctests, detection, equality, answers, stubs, suppressions)
