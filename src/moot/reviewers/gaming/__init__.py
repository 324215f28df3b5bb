"""The `gaming` reviewer: finds changes that pass their checks by cheating.

`reading` turns each side of a file into tests, functions, assertions and settings. `comparing`
pairs the two sides. Each module of `rules` looks at the result for one family of tricks.
"""

import re

from moot.change.model import Change, FileChange
from moot.change.skips import is_lock
from moot.findings import Finding
from moot.reviewers.base import Review
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.reading.paths import is_settings, is_snapshot
from moot.reviewers.gaming.rules.report import Results, Suspicion
from moot.reviewers.gaming.unread import unread_notes
from moot.syntax import is_test

_THIRD_PARTY = r"(^|/)(node_modules|vendor|third_party)/"


def review(change: Change) -> Review:
    notes = unread_notes(_handwritten(change))
    return Review(tuple(find_gaming(change)), notes=tuple(notes))


def find_gaming(change: Change) -> list[Finding]:
    """At most one finding a line, the most severe, in the order of the files."""
    parsed = ParsedChange(change, _handwritten(change))
    results = list(_apply_rules(parsed))
    suspicions = [result for result in results if isinstance(result, Suspicion)]
    tests = parsed.tests_using({name for suspicion in suspicions for name in suspicion.names})
    findings = (one.check(tests) if isinstance(one, Suspicion) else one for one in results)
    found: dict[tuple[str, int, bool], Finding] = {}
    for finding in sorted(filter(None, findings), key=lambda finding: -finding.severity.rank):
        found.setdefault((finding.path or "", finding.line or 0, finding.removed), finding)
    return [found[place] for place in sorted(found)]


def _apply_rules(change: ParsedChange) -> Results:
    """Each group is imported only for a change that it applies to, since a hook waits for it."""
    paths = {path for file in change.files for path in (file.source, file.path)}
    if change.test_edits or any(is_test(path) or is_snapshot(path) for path in paths):
        from moot.reviewers.gaming.rules import testing

        yield from (result for rule in testing.RULES for result in rule.find(change))
    for edit in change.edits():
        from moot.reviewers.gaming.rules import code

        yield from (result for rule in code.RULES for result in rule.find(change, edit))
    if files := [file for file in change.files if is_settings(file.path)]:
        from moot.reviewers.gaming.reading.settings import SettingsEdit
        from moot.reviewers.gaming.rules import settings

        edits = [SettingsEdit(file) for file in files]
        yield from (result for rule in settings.RULES for result in rule.find(change, edits))


def _handwritten(change: Change) -> list[FileChange]:
    """Snapshots are generated too, but they are what the tests expect."""
    texts = (file for file in change.files if not file.binary and not is_lock(file.path))
    own = (file for file in texts if not re.search(_THIRD_PARTY, file.path))
    return [file for file in own if not file.generated or is_snapshot(file.path)]
