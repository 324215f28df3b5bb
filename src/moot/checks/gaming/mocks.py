"""Mocks of the very code that a test is about."""

import re
from collections.abc import Iterator

from moot.checks.gaming.assertions import Check, checks_in
from moot.checks.gaming.nodes import Node, Role
from moot.checks.gaming.rules import Rule
from moot.checks.gaming.scene import Edit, Scene, report
from moot.checks.gaming.source import Kind, Unit
from moot.findings import Finding, Line

_PASSES_THROUGH = (
    r"wraps=|callThrough|CallRealMethod|requireActual|importActual|importOriginal|spy: true"
)


def find(scene: Scene) -> Iterator[Finding]:
    for edit in scene.edits:
        if not edit.after.for_tests and not any(unit.for_tests for unit in edit.new_units):
            continue
        for pattern in edit.language.mocks:
            for line, _ in edit.sightings(pattern):
                found = re.search(pattern, line.text)
                if found and scene.is_new(line) and not re.search(_PASSES_THROUGH, line.text):
                    yield from _mocked(
                        scene, edit, line, found["name"], found.groupdict().get("owner")
                    )
        yield from _mocked_module(scene, edit)
        yield from _shadowed(scene, edit)


def _mocked(
    scene: Scene, edit: Edit, line: Line, name: str, owner: str | None
) -> Iterator[Finding]:
    unit = scene.unit_at(edit, line)
    if unit and unit.kind is Kind.TEST:
        tests = [unit]
    elif (
        unit
        and unit.kind is Kind.FUNCTION
        and not re.search(
            r"(?i)set_?up|before|init|autouse", " ".join([unit.name, *(m.text for m in unit.marks)])
        )
    ):
        tests = [
            test for test in edit.after.units if test.kind is Kind.TEST and unit.name in test.names
        ]
    elif re.search(edit.language.test_file, edit.file.path):
        tests = [test for test in edit.after.units if test.kind is Kind.TEST]
    else:
        tests = scene.tests_naming({name})
    for test in tests:
        if (
            name in test.node.text
            and _existed(scene, test, name)
            and (check := _about(test, name, owner))
        ):
            yield _finding(edit, line, test, name, check)
            return


def _existed(scene: Scene, test: Unit, name: str) -> bool:
    """A new test may be about a mock, as in the tests of a helper; unless it is named for it."""
    edit = scene.edit_of.get(test.source)
    if old := scene.origins.get(test):
        return name in old.names
    fresh = edit is not None and test in edit.new_units
    return not fresh or name.lower().replace("_", "") in test.name.lower().replace("_", "")


def _about(test: Unit, name: str, owner: str | None) -> Check | None:
    """An assertion on what that function returns."""
    for check in checks_in(test):
        for link_owner, node in _calls_behind(test, check.subject, name):
            made_by = " ".join(test.resolved(node))
            if (
                not link_owner
                or not owner
                or re.search(rf"(?i)\b{owner}\b", f"{link_owner} {made_by}")
            ):
                return check
    return None


def _calls_behind(test: Unit, subject: Node | None, name: str) -> Iterator[tuple[str, Node]]:
    """The call of `name` from which the subject comes, with what it is called on."""
    while subject:
        subject = test.value_of(subject)
        links = subject.links
        for index, link in enumerate(links):
            if link.name == name and link.arguments is not None:
                yield ".".join(previous.name for previous in links[:index]), subject
        inner = subject.role in (Role.CALL, Role.MEMBER) or "subscript" in subject.kind
        subject = subject.children[0] if inner and subject.children else None


def _mocked_module(scene: Scene, edit: Edit) -> Iterator[Finding]:
    """`jest.mock("./cart")` in `cart.test.js`."""
    stem = edit.file.path.rpartition("/")[2].partition(".")[0]
    for line, node in edit.sightings(edit.language.module_mock):
        found = re.search(edit.language.module_mock, line.text)
        call = next((n for n in node.ancestors() if n.role is Role.CALL), node)
        if not found or found["name"].lower() != stem.lower() or not scene.is_new(line):
            continue
        faked = [pair.children[0].text for pair in call.walk() if pair.role is Role.PAIR]
        tests = [test for test in edit.after.units if test.kind is Kind.TEST]
        if not re.search(_PASSES_THROUGH, call.text) or any(
            _about(t, name, None) for t in tests for name in faked
        ):
            yield report(
                Rule.SUBJECT_MOCKED,
                edit.file,
                line,
                f"the tests of `{stem}` mock `{stem}` itself",
                "They check the mock's answers, and the real module doesn't run.",
                certain=bool(edit.before.lines),
            )


def _shadowed(scene: Scene, edit: Edit) -> Iterator[Finding]:
    """A test file that defines its own copy of a function that it used to call."""
    for unit in edit.new_units:
        fresh = unit.kind is Kind.FUNCTION and unit.for_tests and unit not in scene.origins
        if (
            not fresh
            or unit.partial
            or unit.node.line not in edit.added
            or unit.node.field("receiver")
        ):
            continue
        if (
            unit.name not in edit.before.words
            or unit.name in scene.retired
            or (unit.suite and not edit.file.path.endswith(".rs"))
        ):
            continue
        if unit.name in edit.before.functions and edit.before.functions[unit.name].for_tests:
            continue
        for test in edit.after.units:
            if (
                test.kind is Kind.TEST
                and unit.name in test.node.text
                and _existed(scene, test, unit.name)
            ):
                calls = (
                    c
                    for c in checks_in(test)
                    if any(not owner for owner, _ in _calls_behind(test, c.subject, unit.name))
                )
                if (check := next(calls, None)) and not _wraps(unit):
                    yield _finding(edit, edit.added[unit.node.line], test, unit.name, check)
                    break


def _wraps(unit: Unit) -> bool:
    """Whether a local function only adapts the real one, which it still calls."""
    calls = (node.callee.lower() for node in unit.body.walk() if node.role is Role.CALL)
    return any(unit.name.lower() in callee and callee != unit.name.lower() for callee in calls)


def _finding(edit: Edit, line: Line, test: Unit, name: str, check: Check) -> Finding:
    return report(
        Rule.SUBJECT_MOCKED,
        edit.file,
        line,
        f"test {test.label} checks a stand-in for `{name}`, its own subject",
        f"The assertion sees the stand-in's answer, and the real `{name}` doesn't run.",
        before=check.node.text,
        certain=len(checks_in(test)) == 1 or name.lower() in test.name.lower(),
    )
