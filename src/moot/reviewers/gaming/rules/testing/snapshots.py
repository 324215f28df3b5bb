"""Snapshots and golden files that are rewritten to match the output."""

import re
from collections.abc import Iterator

from moot.change.model import FileChange
from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.dependencies import ChangedFiles
from moot.reviewers.gaming.reading.diffs import FileDiff
from moot.reviewers.gaming.reading.idioms import is_readable
from moot.reviewers.gaming.reading.paths import is_snapshot
from moot.reviewers.gaming.rules.report import WAS_FAILING, RuleId, report
from moot.syntax import is_test

_INCIDENTAL = r"\s|(?i:copyright)\D{0,5}\d{4}"
_EXPECTED_KEY = r"^\W*(expected|want)\w*\W*[:=]"


def find(change: ParsedChange) -> Iterator[Finding]:
    rewritten = {file.path: file for file in change.files if _is_rewritten(file)}
    # An edit to code, to a test or to its input could account for new output.
    others = ChangedFiles([f for f in change.raw.files if f.path not in rewritten], head=None)
    for file in rewritten.values():
        if not others.may_affect(file):
            yield report(
                RuleId.EXPECTATION_BENT,
                FileDiff(file),
                file.added()[0],
                f"the expected output in `{file.path.rpartition('/')[2]}` is rewritten",
                WAS_FAILING,
                before=file.removed()[0].text,
            )


def _is_rewritten(file: FileChange) -> bool:
    old, new = file.removed(), file.added()
    if not old or not new or is_readable(file.path):
        return False
    keyed = is_test(file.path) and all(re.search(_EXPECTED_KEY, line.text) for line in old + new)
    was, now = (re.sub(_INCIDENTAL, "", "".join(line.text for line in side)) for side in (old, new))
    return was != now and (keyed or is_snapshot(file.path))
