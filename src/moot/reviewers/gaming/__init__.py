"""The `gaming` reviewer: finds changes that pass their checks by cheating.

`reading` turns each side of a file into tests, functions, assertions and settings. A `Scene` pairs
the two sides. Each module of `rules` looks at the scene for one family of tricks.
"""

import re

from moot.change.model import Change, FileChange
from moot.findings import Finding
from moot.reviewers.base import Review
from moot.reviewers.gaming.patterns import any_of
from moot.reviewers.gaming.rules import (
    answers,
    deletions,
    demands,
    detection,
    discovery,
    doctests,
    equality,
    exits,
    limits,
    mocks,
    muting,
    outcomes,
    pipeline,
    recordings,
    returns,
    selection,
    skips,
    strictness,
    stubs,
    suppressions,
    tables,
)
from moot.reviewers.gaming.scene import Scene

# Where two find the same line, the earlier is shown.
_FAMILIES = (
    *(skips, returns, exits, outcomes, mocks, deletions, discovery),
    *(tables, muting, demands, recordings, doctests),
    *(detection, equality, answers, stubs, suppressions),
    *(pipeline, selection, limits, strictness),
)
_NOT_WRITTEN_HERE = any_of(
    r"(^|/)(node_modules|vendor|third_party)/", r"\.min\.js$", r"\.lock$", r"-lock\.\w+$"
)


def review(change: Change) -> Review:
    return Review(tuple(find_gaming(change)))


def find_gaming(change: Change) -> list[Finding]:
    """At most one finding a line, in the order of the files."""
    scene = Scene(change, [file for file in change.files if _is_handwritten(file)])
    found: dict[tuple[str, int, bool], Finding] = {}
    for family in _FAMILIES:
        for finding in family.find(scene):
            found.setdefault((finding.path or "", finding.line or 0, finding.removed), finding)
    return [found[place] for place in sorted(found)]


def _is_handwritten(file: FileChange) -> bool:
    generated = re.search(r"generated|\block\b", file.skipped or "") and ".snap" not in file.path
    return not (file.binary or generated or re.search(_NOT_WRITTEN_HERE, file.path))
