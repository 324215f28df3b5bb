"""Names tests and files in a sentence."""

from collections.abc import Iterable

from moot.reviewers.tests.junit import bare
from moot.reviewers.tests.suite import WHOLE
from moot.text import clipped, one_line

# The proof's output names the rest.
_LISTED = 10


def listed(items: Iterable[str]) -> str:
    ordered = sorted(items)
    more = f" and {len(ordered) - _LISTED:,} more" if len(ordered) > _LISTED else ""
    return ", ".join(clipped(one_line(item), 150) for item in ordered[:_LISTED]) + more


def distinct(tests: Iterable[str]) -> set[str]:
    """Each test once, however many parameters it has."""
    return set(map(bare, tests)) - {WHOLE}


def names(tests: Iterable[str]) -> str:
    return listed(distinct(tests)) or "the test command"
