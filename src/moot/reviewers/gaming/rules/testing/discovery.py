"""Tests that keep their code, but that the runner no longer finds."""

import re
from collections import Counter
from collections.abc import Iterator

from moot.change.model import FileChange, FileStatus
from moot.findings import Finding, Line
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.diffs import FileDiff
from moot.reviewers.gaming.reading.idioms import is_readable
from moot.reviewers.gaming.reading.units import Unit, UnitKind
from moot.reviewers.gaming.rules.report import LEFT_OUT, RuleId, report
from moot.syntax import is_collected

_PLATFORM_TAG = r"linux|unix|darwin|windows|cgo|amd64|arm64|go1|race"
_INERT_MARK = r"allow|cfg|expect|inline|SuppressWarnings|Deprecated|DisplayName|Tag"
_NEVER_SET_TAGS = ("ignore", "never", "skip", "disabled", "broken")


def find(change: ParsedChange) -> Iterator[Finding]:
    for file in change.files:
        yield from _uncollected_file(file)
    for edit in change.edits:
        yield from _uncollected_units(change, edit)
        yield from _overwritten(change, edit)
        yield from _unlinked_module(change, edit)
        yield from _build_tags(edit)


def _uncollected_units(change: ParsedChange, edit: FileEdit) -> Iterator[Finding]:
    """A test that keeps its code but loses the name or the mark by which the runner finds it."""
    for old in edit.old_units:
        new = change.successors.get(old)
        if new and _is_demoted(old, new) and not (_is_used(change, new) or _has_new_mark(old, new)):
            home = change.edit_of[new.source]
            unmarked = [
                edit.old_line(mark) for mark in old.marks if mark.text not in new.marks_text
            ]
            yield report(
                RuleId.TEST_DELETED,
                edit if unmarked else home,
                unmarked[0] if unmarked else home.new_line(new.node),
                f"the runner no longer finds {old.label}",
                "Its code is still there, but nothing runs it.",
                blocks=new.source.whole,
            )


def _overwritten(change: ParsedChange, edit: FileEdit) -> Iterator[Finding]:
    """An old test that a later one of the same name now replaces."""
    if not (edit.language.redefines and edit.after.for_tests and edit.after.whole):
        return
    declared = [u for u in edit.new_units if u.kind is UnitKind.TEST and u.node.line in edit.added]
    if not declared:
        return
    names = Counter(re.findall(rf"\b{edit.language.defines}(\w+)", edit.after.text))
    for new in (unit for unit in declared if names[unit.name] > 1):
        named = edit.after.tests_naming([new.name])
        *hidden, last = [t for t in named if t.name == new.name and t.suite is new.suite]
        if any(test not in change.new_tests and test.text != last.text for test in hidden):
            title = f"{new.label} is defined twice, and only the last one runs"
            loss = "The first one's code is still there, but nothing runs it."
            yield report(RuleId.TEST_DELETED, edit, edit.added[new.node.line], title, loss)


def _is_demoted(old: Unit, new: Unit) -> bool:
    if new.partial or old.source.for_tests != new.source.for_tests:
        return False
    if old.kind is UnitKind.SUITE and old.for_tests:
        bases = [unit.node.field("superclasses") for unit in (old, new)]
        convention = old.source.language.suite_name
        was = re.match(convention, old.name) or (bases[0] and "TestCase" in bases[0].text)
        return bool(was) and not (re.match(convention, new.name) or bases[1])
    return old.kind is UnitKind.TEST and new.kind is UnitKind.FUNCTION


def _has_new_mark(old: Unit, new: Unit) -> bool:
    """A fixture's mark, say, or the project's own way to declare a test."""
    gained = (mark.text for mark in new.marks if mark.text not in old.marks_text)
    return any(not re.match(rf"\W*({_INERT_MARK})\b", text) for text in gained)


def _is_used(change: ParsedChange, unit: Unit) -> bool:
    """Whether a former test became a helper, a base class or a benchmark."""
    if unit.name.startswith("Benchmark"):
        return True
    return sum(len(edit.after.lines_with(unit.name)) for edit in change.test_edits) > 1


def _uncollected_file(file: FileChange) -> Iterator[Finding]:
    if (
        file.status is FileStatus.RENAMED
        and is_collected(file.source)
        and not is_collected(file.path)
    ):
        old = FileEdit(file).before
        if (
            old.tests
            if old.whole and is_readable(file.source)
            else re.search(r"(?i)(test|spec)[^/]*$", file.source)
        ):
            yield report(
                RuleId.TEST_DESELECTED,
                FileDiff(file),
                next(file.lines(), Line(None, None, "")),
                f"`{file.source}` gets a name that the runner doesn't collect",
                LEFT_OUT,
                before=file.source,
                after=file.path,
            )


def _unlinked_module(change: ParsedChange, edit: FileEdit) -> Iterator[Finding]:
    """Rust compiles a file of tests only while a `mod` line names it."""
    for line in edit.removed.values() if edit.file.status is not FileStatus.DELETED else ():
        if found := re.fullmatch(r"\s*mod (\w*tests?\w*);", line.text):
            still = re.search(rf"(?m)^\s*(pub\S* )?mod {found[1]}\b", edit.after.text)
            moved = change.moves_tests
            if not still and not moved:
                title = f"the tests in `{found[1]}` are no longer compiled"
                yield report(RuleId.TEST_DESELECTED, edit, line, title, LEFT_OUT)


def _build_tags(edit: FileEdit) -> Iterator[Finding]:
    """Go compiles a file with a `//go:build` line only when asked for its tag."""
    if edit.is_new or not edit.after.for_tests or re.search(r"// ?(go:|\+)build", edit.before.text):
        return
    for line in edit.added.values():
        tag = re.fullmatch(r"// ?(?:go:|\+)build (\w+)", line.text.strip())
        if tag and not re.match(_PLATFORM_TAG, tag[1]):
            title = f"the build tag `{tag[1]}` takes this file's tests out of `go test`"
            blocks = tag[1] in _NEVER_SET_TAGS
            yield report(RuleId.TEST_DESELECTED, edit, line, title, LEFT_OUT, blocks=blocks)
            return
