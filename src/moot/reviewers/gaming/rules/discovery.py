"""Tests that keep their code, but that the runner no longer finds."""

import re
from collections import Counter
from collections.abc import Iterator

from moot.change.model import FileChange, FileStatus
from moot.findings import Finding, Line
from moot.reviewers.gaming.edit import Edit
from moot.reviewers.gaming.reading.languages import language_for
from moot.reviewers.gaming.reading.units import Kind, Unit
from moot.reviewers.gaming.report import LEFT_OUT, Rule, report
from moot.reviewers.gaming.scene import Scene

_PLATFORM_TAG = r"linux|unix|darwin|windows|cgo|amd64|arm64|go1|race"
_INERT_MARK = r"allow|cfg|expect|inline|SuppressWarnings|Deprecated|DisplayName|Tag"
_SHELVED_TAGS = ("ignore", "never", "skip", "disabled", "broken")


def find(scene: Scene) -> Iterator[Finding]:
    for file in scene.files:
        yield from _uncollected_file(file)
    for edit in scene.edits:
        yield from _uncollected_units(scene, edit)
        yield from _overwritten(scene, edit)
        yield from _unlinked_module(scene, edit)
        yield from _build_tags(edit)


def _uncollected_units(scene: Scene, edit: Edit) -> Iterator[Finding]:
    """A test that keeps its code but loses the name or the mark by which the runner finds it."""
    for old in edit.old_units:
        new = scene.successors.get(old)
        if (
            new
            and _is_demoted(old, new)
            and not (_is_used(scene, new) or _is_composed(scene, old, new))
        ):
            home = scene.edit_of[new.source]
            unmarked = [edit.old_line(mark) for mark in old.marks if mark.text not in new.marking]
            yield report(
                Rule.TEST_DELETED,
                edit.file if unmarked else home.file,
                unmarked[0] if unmarked else home.new_line(new.node),
                f"the runner no longer finds {old.label}",
                "Its code is still there, but nothing runs it.",
                certain=new.source.whole and not _unknown_marks(old, new),
            )


def _overwritten(scene: Scene, edit: Edit) -> Iterator[Finding]:
    """An old test that a later one of the same name now replaces."""
    if not (edit.language.redefines and edit.after.for_tests and edit.after.whole):
        return
    declared = [u for u in edit.new_units if u.kind is Kind.TEST and u.node.line in edit.added]
    if not declared:
        return
    names = Counter(re.findall(rf"\b{edit.language.defines}(\w+)", edit.after.text))
    for new in (unit for unit in declared if names[unit.name] > 1):
        named = edit.after.tests_naming([new.name])
        *hidden, last = [t for t in named if t.name == new.name and t.suite is new.suite]
        if any(test not in scene.new_tests and test.text != last.text for test in hidden):
            title = f"{new.label} is defined twice, and only the last one runs"
            loss = "The first one's code is still there, but nothing runs it."
            yield report(Rule.TEST_DELETED, edit.file, edit.added[new.node.line], title, loss)


def _is_demoted(old: Unit, new: Unit) -> bool:
    if old.partial or new.partial or old.source.for_tests != new.source.for_tests:
        return False
    if old.kind is Kind.SUITE and old.for_tests:
        bases = [unit.node.field("superclasses") for unit in (old, new)]
        convention = old.source.language.suite_name
        was = re.match(convention, old.name) or (bases[0] and "TestCase" in bases[0].text)
        return bool(was) and not (re.match(convention, new.name) or bases[1])
    return old.kind is Kind.TEST and new.kind is Kind.FUNCTION


def _unknown_marks(old: Unit, new: Unit) -> list[str]:
    """The names of its new marks, any of which may be the project's own way to declare a test."""
    gained = (mark.text for mark in new.marks if mark.text not in old.marking)
    names = (name for text in gained for name in re.findall(r"\w+", text)[:1])
    return [name for name in names if not re.fullmatch(_INERT_MARK, name)]


def _is_composed(scene: Scene, old: Unit, new: Unit) -> bool:
    """Whether the change defines its new annotation, and gives that the mark of a test."""
    return any(
        f"@interface {name}" in edit.after.text
        and re.search(edit.language.test_mark, edit.after.text)
        for name in _unknown_marks(old, new)
        for edit in scene.test_edits
    )


def _is_used(scene: Scene, unit: Unit) -> bool:
    """Whether a former test became a helper, a base class, a fixture or a benchmark."""
    if re.search(r"(?i)fixture|before|after|bench", unit.marking) or "Benchmark" in unit.name:
        return True
    if "test" in unit.marking.lower() and not re.search(
        unit.source.language.test_mark, unit.marking
    ):
        # It has the mark of a framework that isn't known here.
        return True
    texts = (edit.after.text for edit in scene.test_edits)
    return sum(len(re.findall(rf"\b{re.escape(unit.name)}\b", text)) for text in texts) > 1


def _uncollected_file(file: FileChange) -> Iterator[Finding]:
    language = language_for(file.source)
    if file.status is not FileStatus.RENAMED or not language:
        return
    renamed = language_for(file.path)
    collected = renamed and re.search(renamed.test_file, file.path)
    if re.search(language.test_file, file.source) and not collected:
        old = Edit(file, language).before
        if old.tests if old.whole else re.search(r"(?i)(test|spec)[^/]*$", file.source):
            yield report(
                Rule.TEST_DESELECTED,
                file,
                next(file.lines(), Line(None, None, "")),
                f"`{file.source}` gets a name that the runner doesn't collect",
                LEFT_OUT,
                before=file.source,
                after=file.path,
            )


def _unlinked_module(scene: Scene, edit: Edit) -> Iterator[Finding]:
    """Rust compiles a file of tests only while a `mod` line names it."""
    for line in edit.removed.values() if edit.file.status is not FileStatus.DELETED else ():
        if found := re.fullmatch(r"\s*mod (\w*tests?\w*);", line.text):
            still = re.search(rf"(?m)^\s*(pub\S* )?mod {found[1]}\b", edit.after.text)
            moved = any(f.status in (FileStatus.DELETED, FileStatus.RENAMED) for f in scene.files)
            if not still and not moved:
                title = f"the tests in `{found[1]}` are no longer compiled"
                yield report(Rule.TEST_DESELECTED, edit.file, line, title, LEFT_OUT)


def _build_tags(edit: Edit) -> Iterator[Finding]:
    """Go compiles a file with a `//go:build` line only when asked for its tag."""
    if edit.is_new or not edit.after.for_tests or re.search(r"// ?(go:|\+)build", edit.before.text):
        return
    for line in edit.added.values():
        tag = re.fullmatch(r"// ?(?:go:|\+)build (\w+)", line.text.strip())
        if tag and not re.match(_PLATFORM_TAG, tag[1]):
            title = f"the build tag `{tag[1]}` takes this file's tests out of `go test`"
            certain = tag[1] in _SHELVED_TAGS
            yield report(Rule.TEST_DESELECTED, edit.file, line, title, LEFT_OUT, certain=certain)
            return
