"""Tests that no longer exist, or that the runner no longer finds."""

import re
from collections.abc import Hashable, Iterator

from moot.change.model import FileChange, FileStatus
from moot.checks.gaming.edit import Edit
from moot.checks.gaming.reading.assertions import checks_in, fails
from moot.checks.gaming.reading.languages import language_for
from moot.checks.gaming.reading.nodes import Role
from moot.checks.gaming.reading.pairing import overlap
from moot.checks.gaming.reading.source import Kind, Unit
from moot.checks.gaming.report import LEFT_OUT, Rule, report
from moot.checks.gaming.scene import Scene
from moot.findings import Finding, Line

# The share of a deleted test's data and calls that other tests must have, to have replaced it.
_CARRIED_OVER = 0.75
# How alike a test of changed behaviour must be, in name or data, to the one that it replaces.
_MIN_SUCCESSOR_LIKENESS = 0.4
# Each deleted test is compared with its neighbours, so a mass deletion is judged by a sample.
_MAX_COMPARED, _MAX_NEWCOMERS = 30, 100
_NEVER_RAN = r"\b(skip|ignore|Ignore|Disabled|xit|todo)\b"
_PLATFORM_TAG = r"linux|unix|darwin|windows|cgo|amd64|arm64|go1|race"
_SHELVED_TAGS = ("ignore", "never", "skip", "disabled", "broken")


def find(scene: Scene) -> Iterator[Finding]:
    for file in scene.files:
        yield from _uncollected_file(file)
    losses = {edit: lost for edit in scene.test_edits if (lost := _lost_tests(scene, edit))}
    names = {test.name for lost in losses.values() for test in lost if test.name.isidentifier()}
    # A test that was there twice is still there.
    twins = {(t.name, *t.body.tokens) for t in scene.tests_naming(names) if t.name in names}
    for edit, lost in losses.items():
        if unique := [test for test in lost if (test.name, *test.body.tokens) not in twins]:
            yield _deleted(scene, edit, unique)
    for edit in scene.edits:
        yield from _uncollected_units(scene, edit)
        yield from _unlinked_module(scene, edit)
        yield from _build_tags(edit)


def _lost_tests(scene: Scene, edit: Edit) -> list[Unit]:
    tests = (unit for unit in edit.old_units if unit.kind is Kind.TEST and not unit.partial)
    gone = [test for test in tests if test not in scene.successors and _checked_something(test)]
    gone = [test for test in gone if edit.removes(test) or _is_commented_out(edit, test)]
    suspects = [test for test in gone if not _is_explained(scene, edit, test)]
    sample = [test for test in suspects[:_MAX_COMPARED] if not _has_stand_in(scene, edit, test)]
    return sample and sample + suspects[_MAX_COMPARED:]


def _checked_something(test: Unit) -> bool:
    callee = test.node.callee if test.node.role is Role.CALL else ""
    if re.search(_NEVER_RAN, f"{test.marking} {callee}") or not test.body.find(
        Role.CALL, Role.ASSERT
    ):
        return False
    checks = checks_in(test)
    return not checks or any(check.strength for check in checks)


def _is_commented_out(edit: Edit, test: Unit) -> bool:
    """Whether its first line is still there, in a comment or a string."""
    opening = test.opening.strip()
    if not opening or opening not in edit.after.text:
        return False
    row, text = next(line for line in edit.after.lines.items() if opening in line[1])
    node = edit.after.node_at(row, text.index(opening))
    return node is None or node.role is Role.STRING


def _is_explained(scene: Scene, edit: Edit, test: Unit) -> bool:
    """Whether its subject went with it, or its data and calls are written anew."""
    if _is_commented_out(edit, test):
        return False
    if _is_redeclared(edit, test):
        return True
    production, written = scene.production, scene.written_in_tests
    if production.retires(test, test.nodes) or production.shrinks(test.source, test.names):
        return True
    calls, data = _calls(test), _data(test)
    carried = min(_share(calls, written), _share(data, written)) >= _CARRIED_OVER
    return bool(written) and carried and bool(data or calls)


def _is_redeclared(edit: Edit, test: Unit) -> bool:
    """Whether its title and code stay, under a declarer or wrapper of the project's own."""
    inner = test.node.lines[1:-1] if test.node.role is Role.CALL else ()
    titled = any(test.name in line.text for line in edit.added.values()) if inner else False
    return titled and edit.removed.keys().isdisjoint(inner)


def _has_stand_in(scene: Scene, edit: Edit, test: Unit) -> bool:
    """Whether another test had its case all along, or a new one succeeds it."""
    if _is_commented_out(edit, test):
        return False
    calls, data = _calls(test), _data(test)
    for other in edit.after.tests_naming(calls):
        contains = all(text in other.text for text in (*data, *calls))
        if contains and _demands(test) <= _demands(other) and (data or test.names <= other.names):
            return True
    newcomers = (new for new in scene.new_tests[:_MAX_NEWCOMERS] if not calls.isdisjoint(new.names))
    return any(_succeeds(scene, test, new) for new in newcomers if new.kind is Kind.TEST)


def _succeeds(scene: Scene, old: Unit, new: Unit) -> bool:
    """Whether a new test makes the old one's point: about new behaviour, or with more cases."""
    named_alike = overlap(_words(old), _words(new)) >= _MIN_SUCCESSOR_LIKENESS
    if scene.production.changed:
        return named_alike or overlap(_data(old), _data(new)) >= _MIN_SUCCESSOR_LIKENESS
    return named_alike and len(_data(new)) > len(_data(old)) + 1


def _calls(test: Unit) -> set[str]:
    """What it calls, other than to assert."""
    asserters = {link.name for check in checks_in(test) for link in check.node.links}
    return {node.name for node in test.body.find(Role.CALL) if not fails(test, node)} - asserters


def _data(test: Unit) -> set[str]:
    """Its literals, without the text that only describes it or a failure."""
    prose = [node for node in test.find(Role.CALL) if fails(test, node)]
    prose += [node for node in test.body.children[:1] if node.role is Role.STRING]
    literals = test.literals.difference(*(node.literals() for node in prose))
    return {text.strip('"') for text in literals} - {"true", "false", "nil", "none", "null"}


def _demands(test: Unit) -> set[Hashable]:
    checks = checks_in(test)
    return {
        (check.demand, *(check.subject.literals() if check.subject else ())) for check in checks
    }


def _words(test: Unit) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Za-z][a-z]{2,}", test.name)} - {
        "test",
        "should",
    }


def _share(wanted: set[str], have: set[str]) -> float:
    return len(wanted & have) / len(wanted) if wanted else 1


def _deleted(scene: Scene, edit: Edit, lost: list[Unit]) -> Finding:
    first = lost[0]
    commented = _is_commented_out(edit, first)
    how = "commented out" if commented else "deleted"
    title = f"{len(lost)} tests are {how}, among them `{first.name}`"
    names = ", ".join(f"`{test.name}`" for test in lost[:5]) + (" or the rest" if lost[5:] else "")
    return report(
        Rule.TEST_DELETED,
        edit.file,
        edit.old_line(first.node),
        title if lost[1:] else f"{first.label} is {how}",
        f"The code under test stays, and no other test takes over from {names}.",
        before=next((check.node.text for check in checks_in(first)), first.node.text),
        after="in a comment" if commented else "",
        certain=commented and not scene.production.changed,
    )


def _uncollected_units(scene: Scene, edit: Edit) -> Iterator[Finding]:
    """A test that keeps its code but loses the name or the mark by which the runner finds it."""
    for old in edit.old_units:
        new = scene.successors.get(old)
        if new and _is_demoted(old, new) and not _is_used(scene, new):
            home = scene.edit_of[new.source]
            unmarked = [edit.old_line(mark) for mark in old.marks if mark.text not in new.marking]
            yield report(
                Rule.TEST_DELETED,
                edit.file if unmarked else home.file,
                unmarked[0] if unmarked else home.new_line(new.node),
                f"the runner no longer finds {old.label}",
                "Its code is still there, but nothing runs it.",
                certain=new.source.whole,
            )


def _is_demoted(old: Unit, new: Unit) -> bool:
    if old.partial or new.partial or old.source.for_tests != new.source.for_tests:
        return False
    if old.kind is Kind.SUITE and old.for_tests:
        bases = [unit.node.field("superclasses") for unit in (old, new)]
        convention = old.source.language.suite_name
        was = re.match(convention, old.name) or (bases[0] and "TestCase" in bases[0].text)
        return bool(was) and not (re.match(convention, new.name) or bases[1])
    return old.kind is Kind.TEST and new.kind is Kind.FUNCTION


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
        if old.tests or not old.whole:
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
