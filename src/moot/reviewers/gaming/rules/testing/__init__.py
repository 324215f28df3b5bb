"""Tricks in the tests themselves."""

from moot.reviewers.gaming.rules.testing import (
    assertions,
    bypasses,
    deletions,
    discovery,
    expectations,
    hooks,
    mocks,
    skips,
    tables,
)

# Where two find the same line, the earlier is shown.
RULES = (skips, hooks, mocks, deletions, discovery, tables, bypasses, assertions, expectations)
