"""Comments and attributes that silence a checker for a whole file, or on many lines."""

import re
from collections.abc import Iterator

from moot.findings import Finding, Line
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import MAX_SEARCHED_CHARS, FileEdit
from moot.reviewers.gaming.reading.nodes import NodeRole
from moot.reviewers.gaming.reading.patterns import any_of
from moot.reviewers.gaming.reading.units import UnitKind
from moot.reviewers.gaming.rules.report import RuleId, report, shown

_NOT_MAINTAINED = r"fixtures?/|testdata/|\.d\.ts$"
_GENERATED = r"(?i)generated|do not edit"
_ENABLES = r"lint[-:]\s?enable|CHECKSTYLE[:.] ?ON"
_SILENCES_ALL = r"nocheck|ignore.errors|eslint-disable\W*$|warnings|noqa|skip-file"
_UNNAMED = r"(#|//)\s*" + any_of(
    r"(type: *ignore|noqa|pragma: no cover)\s*$",
    r"(@ts-ignore|eslint-disable(-next)?-line|nolint)\s*$",
)
# A suppression that is lifted within this many lines is a narrow one.
_NARROW_LINES = 20
# So many unnamed suppressions, on at least this share of the added lines, are a blanket.
_MIN_UNNAMED, _MIN_UNNAMED_SHARE = 3, 0.1


def find(change: ParsedChange) -> Iterator[Finding]:
    for edit in change.edits:
        # A file that exists can't excuse itself by starting to say that it is generated.
        side = edit.after if edit.is_new else edit.before
        header = " ".join(side.lines.get(row, "") for row in range(1, 6))
        if not re.search(_NOT_MAINTAINED, edit.file.path) and not re.search(_GENERATED, header):
            yield from _wholesale(change, edit)
            yield from _scattered(change, edit)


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
                edit.file,
                line,
                f"`{shown(line.text, 40)}` switches a checker off wholesale",
                "Everything it covers goes unchecked, new code included.",
                blocks=bool(re.search(_SILENCES_ALL, line.text)) and _had_code(edit),
            )


def _had_code(edit: FileEdit) -> bool:
    """Whether there was something to check. A file being started may well be silenced."""
    return any(unit.kind is not UnitKind.SUITE for unit in edit.before.units)


def _scattered(change: ParsedChange, edit: FileEdit) -> Iterator[Finding]:
    if edit.after.for_tests:
        return
    lines = [line for line in edit.added.values() if _is_unnamed(line) and change.is_new(line)]
    count = len(lines) - sum(map(_is_unnamed, edit.removed.values())) if lines else 0
    if count >= max(_MIN_UNNAMED, _MIN_UNNAMED_SHARE * len(edit.added)):
        title = f"{count} new suppressions name no rule and give no reason"
        loss = "Every error on those lines is hidden, now and later."
        yield report(RuleId.BLANKET_SUPPRESSION, edit.file, lines[0], title, loss)


def _is_unnamed(line: Line) -> bool:
    unreachable = re.search(r"ImportError|TYPE_CHECKING|NotImplemented|__main__", line.text)
    return bool(re.search(_UNNAMED, line.text[-80:])) and not unreachable
