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
RULES = (
    exits.find,
    outcomes.find,
    doctests.find,
    detection.find,
    equality.find,
    answers.find,
    stubs.find,
    suppressions.find,
)
