"""Comments and attributes that silence a checker for a whole file."""

import re
from collections.abc import Iterator

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import MAX_SEARCHED_CHARS, FileEdit
from moot.reviewers.gaming.reading.nodes import NodeRole
from moot.reviewers.gaming.reading.units import UnitKind
from moot.reviewers.gaming.rules.report import RuleId, report, shown

_NOT_MAINTAINED = r"fixtures?/|testdata/|\.d\.ts$"
_GENERATED = r"(?i)generated|do not edit"
# A generator names itself in the first few lines.
_HEADER_CHARS = 400
_ENABLES = r"lint[-:]\s?enable"
_SILENCES_ALL = r"nocheck|ignore.errors|eslint-disable\W*$|warnings|noqa|skip-file"
# A suppression that ends within about one function's length is a narrow one.
_NARROW_LINES = 20


def find(change: ParsedChange) -> Iterator[Finding]:
    for edit in change.edits:
        is_new_output = edit.is_new and re.search(_GENERATED, edit.after.text[:_HEADER_CHARS])
        if not (is_new_output or re.search(_NOT_MAINTAINED, edit.file.path)):
            yield from _wholesale(change, edit)


def _wholesale(change: ParsedChange, edit: FileEdit) -> Iterator[Finding]:
    search = re.compile(edit.idioms.suppression).search
    for row, line in edit.added.items():
        if not search(edit.after.lines.get(row, "")[:MAX_SEARCHED_CHARS]) or not change.is_new(
            line
        ):
            continue
        node = edit.after.node_at(row, len(line.text) - len(line.text.lstrip()))
        following = (edit.after.lines.get(row + n, "") for n in range(_NARROW_LINES))
        if not (node and node.role is NodeRole.STRING) and not re.search(
            _ENABLES, " ".join(following)
        ):
            yield report(
                RuleId.BLANKET_SUPPRESSION,
                edit,
                line,
                f"`{shown(line.text, 40)}` switches a checker off wholesale",
                "Everything it covers goes unchecked, new code included.",
                blocks=bool(re.search(_SILENCES_ALL, line.text)) and _had_code(edit),
            )


def _had_code(edit: FileEdit) -> bool:
    """Whether the file had functions before. Silencing a new or empty file only warns."""
    return any(unit.kind is not UnitKind.SUITE for unit in edit.before.units)
