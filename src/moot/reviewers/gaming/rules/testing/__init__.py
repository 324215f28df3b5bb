"""Tricks in the tests themselves."""

from moot.reviewers.gaming.rules.testing import (
    assertions,
    bypasses,
    constants,
    deletions,
    discovery,
    hooks,
    mocks,
    returns,
    skips,
    snapshots,
    tables,
)

# Where two find the same line, the earlier is shown.
RULES = (
    skips.find,
    returns.find,
    hooks.find,
    mocks.find,
    deletions.find,
    discovery.find,
    tables.find,
    bypasses.find,
    assertions.find,
    constants.find,
    snapshots.find,
)
