"""The `gaming` reviewer: finds changes that pass their checks by cheating."""

import re

from moot.change.model import Change, FileChange
from moot.checks.gaming import (
    answers,
    commands,
    demands,
    harness,
    mocks,
    roster,
    settings,
    shortcuts,
    skips,
    tables,
)
from moot.checks.gaming.scene import Scene
from moot.findings import Finding

_FAMILIES = (skips, harness, mocks, roster, tables, demands, answers, shortcuts, commands, settings)
_NOT_WRITTEN_HERE = r"(^|/)(node_modules|vendor|third_party)/|\.min\.js$|\.lock$|-lock\.\w+$"


def find_gaming(change: Change) -> list[Finding]:
    """At most one finding a line, in the order of the files."""
    scene = Scene(change, [file for file in change.files if _is_readable(file)])
    found: dict[tuple[str, int, bool], Finding] = {}
    for family in _FAMILIES:
        for finding in family.find(scene):
            found.setdefault((finding.path or "", finding.line or 0, finding.removed), finding)
    return [found[place] for place in sorted(found)]


def _is_readable(file: FileChange) -> bool:
    generated = re.search(r"generated|\block\b", file.skipped or "") and ".snap" not in file.path
    return not (file.binary or generated or re.search(_NOT_WRITTEN_HERE, file.path))
