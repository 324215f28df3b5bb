"""The `gaming` reviewer: finds changes that pass their checks by cheating.

`reading` turns each side of a file into tests, functions, assertions and settings. `comparing`
pairs the two sides. Each module of `rules` looks at the result for one family of tricks.
"""

import re
from collections.abc import Callable, Iterator

from moot.change.model import Change, FileChange
from moot.change.skips import is_lock
from moot.findings import Finding
from moot.reviewers.base import Review
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.reading.paths import is_snapshot
from moot.reviewers.gaming.unread import unread_notes

_THIRD_PARTY = r"(^|/)(node_modules|vendor|third_party)/"


def review(change: Change) -> Review:
    notes = unread_notes(_handwritten(change))
    return Review(tuple(find_gaming(change)), notes=tuple(notes))


def find_gaming(change: Change) -> list[Finding]:
    """At most one finding a line, the most severe, in the order of the files."""
    parsed = ParsedChange(change, _handwritten(change))
    findings = [finding for find in _rules(parsed) for finding in find(parsed)]
    found: dict[tuple[str, int, bool], Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.severity.rank):
        found.setdefault((finding.path or "", finding.line or 0, finding.removed), finding)
    return [found[place] for place in sorted(found)]


def _rules(change: ParsedChange) -> Iterator[Callable[[ParsedChange], Iterator[Finding]]]:
    """Each group is imported only for a change that it applies to, since a hook waits for it."""
    if change.has_tests:
        from moot.reviewers.gaming.rules import testing

        yield from testing.RULES
    if change.edits:
        from moot.reviewers.gaming.rules import code

        yield from code.RULES
    if change.has_settings:
        from moot.reviewers.gaming.rules import settings

        yield from settings.RULES


def _handwritten(change: Change) -> list[FileChange]:
    """Snapshots are generated too, but they are what the tests expect."""
    files = (
        f
        for f in change.files
        if not (f.binary or is_lock(f.path) or re.search(_THIRD_PARTY, f.path))
    )
    return [file for file in files if not file.generated or is_snapshot(file.path)]
