"""Mocks of the very code that a test is about."""

import re
from collections.abc import Iterator

from moot.findings import Finding, Line
from moot.reviewers.gaming.comparison import Comparison
from moot.reviewers.gaming.edit import Edit, Sighting
from moot.reviewers.gaming.production import subject_of
from moot.reviewers.gaming.reading.assertions import checks_in
from moot.reviewers.gaming.reading.checks import Check
from moot.reviewers.gaming.reading.nodes import Node, Role
from moot.reviewers.gaming.reading.units import Kind, Unit
from moot.reviewers.gaming.report import Rule, report
from moot.reviewers.gaming.scene import Scene

_PASSES_THROUGH = r"wraps=|callThrough|CallRealMethod|(require|import)(Actual|Original)|spy: true"
_FAKE = r"(?i)(new |& )?_?(fake|mock|stub|magicmock)\w* (?!.*\b(calls?|Calls?|called|count|mock)\b)"
_DOUBLE = r"(?i)fake|mock|stub|spy|dummy|record"
# Each mock is compared with the tests in its reach, so a file full of them is judged by a sample.
_MAX_MOCKS = 50


def find(scene: Scene) -> Iterator[Finding]:
    for edit in scene.test_edits:
        mocks = [seen for pattern in edit.language.mocks for seen in scene.sightings(edit, pattern)]
        for seen in mocks[:_MAX_MOCKS]:
            in_tests = seen.unit.for_tests if seen.unit else edit.after.for_tests
            if in_tests and not re.search(_PASSES_THROUGH, seen.match.string):
                yield from _mocked(scene, edit, seen)
        yield from _mocked_module(scene, edit)
        yield from _shadowed(scene, edit)
    for test in scene.comparisons:
        yield from _swapped(scene.edit_of[test.new.source], test)


def _swapped(edit: Edit, test: Comparison) -> Iterator[Finding]:
    """An assertion that stays, but is now about a fake or an overridden method."""
    for before, after in test.kept.items():
        was, now = (c.unit.value_of(c.subject or c.node) for c in (before, after))
        if was.role is not Role.CALL or now.role is not Role.CALL or not after.expected:
            continue
        faked = re.match(_FAKE, after.spelled) and not re.search(_DOUBLE, before.spelled)
        overridden = _defines(test.new, now.name, was.name) and not _defines(
            test.old, now.name, was.name
        )
        if (faked or overridden) and was.name not in test.old.bindings and edit.adds(test.new):
            yield _finding(edit, edit.new_line(test.new), before, was.name)
            return


def _defines(test: Unit, name: str, real: str) -> bool:
    """Whether the test holds such a function, which has a fixed answer or replaces the real one."""
    for function in test.body.find(Role.FUNCTION):
        if (named := function.field("name")) and named.text == name:
            fixed = (v.is_constant for node in function.find(Role.RETURN) for v in node.children)
            delegates = any(call.name == real for call in function.find(Role.CALL))
            return any(fixed) or (name == real and not delegates)
    return False


def _mocked(scene: Scene, edit: Edit, seen: Sighting) -> Iterator[Finding]:
    name, owner = seen.match["name"], seen.match.groupdict().get("owner")
    if owner and re.search(r"^(self|this)$|__name__", owner):
        owner = None
    # In a new test, a local function is just a helper.
    local = not seen.match.groupdict().get("owner") and seen.unit in scene.new_tests
    for test in _in_reach(scene, edit, seen):
        if (
            not (local and test is seen.unit)
            and _was_about(scene, test, name)
            and (check := _check_of_result(test, name, owner))
        ):
            yield _finding(edit, seen.line, check, name)
            return


def _in_reach(scene: Scene, edit: Edit, seen: Sighting) -> list[Unit]:
    """The tests that run with this mock in place."""
    unit, name = seen.unit, seen.match["name"]
    if unit and unit.kind is Kind.TEST:
        return [unit]
    if unit and unit.kind is Kind.FUNCTION and not unit.is_setup:
        return edit.after.tests_naming([unit.name])
    if not re.search(edit.language.test_file, edit.file.path) or not edit.after.tests:
        return scene.tests_naming([name])
    tests = edit.after.tests_naming([name])
    suite = unit.suite if unit and unit.kind is Kind.FUNCTION else unit
    return [test for test in tests if not suite or suite.node.holds(test.node)]


def _was_about(scene: Scene, test: Unit, name: str) -> bool:
    """Whether it ran the real function. A new test may be about a mock, unless named otherwise."""
    if old := scene.origins.get(test):
        helper = old.source.function(name)
        return name in old.names and not (_is_mocked_in(old, name) or (helper and helper.for_tests))
    squeezed = re.sub(r"[\W_]", "", test.name.lower())
    return test not in scene.new_tests or name.lower().replace("_", "") in squeezed


def _is_mocked_in(test: Unit, name: str) -> bool:
    patterns = test.source.language.mocks
    found = (re.search(pattern, line) for line in test.text.split("\n") for pattern in patterns)
    own = name in test.bindings or re.search(rf"{test.source.language.defines}{name}\b", test.text)
    return bool(own) or any(mock and mock["name"] == name for mock in found)


def _check_of_result(test: Unit, name: str, owner: str | None) -> Check | None:
    """An assertion on what that function returns."""
    for check in checks_in(test):
        for called_on, call in _calls_behind(test, check.subject, name):
            origin = f"{called_on} {' '.join(test.resolved(call))}"
            if not called_on or not owner or re.search(rf"(?i)\b{re.escape(owner)}\b", origin):
                return check
    return None


def _calls_behind(test: Unit, subject: Node | None, name: str) -> Iterator[tuple[str, Node]]:
    """The call of `name` from which the subject comes, with what it is called on."""
    while subject:
        subject = test.value_of(subject)
        for index, link in enumerate(subject.links):
            if link.name == name and link.arguments is not None:
                yield ".".join(previous.name for previous in subject.links[:index]), subject
        inner = subject.role in (Role.CALL, Role.MEMBER) or "subscript" in subject.kind
        subject = subject.children[0] if inner and subject.children else None


def _mocked_module(scene: Scene, edit: Edit) -> Iterator[Finding]:
    """`jest.mock("./cart")` in `cart.test.js`."""
    subject = subject_of(edit.file.path)
    for line, found, node, _ in scene.sightings(edit, edit.language.module_mock):
        call = node.inside(Role.CALL) or node
        faked = [pair.children[0].text for pair in call.find(Role.PAIR) if pair.children]
        wholly = found["name"].lower() == subject.lower() and not re.search(
            _PASSES_THROUGH, call.text
        )
        tests = edit.after.tests_naming(faked)
        if wholly or any(
            _was_about(scene, test, name) and _check_of_result(test, name, None)
            for test in tests
            for name in faked
        ):
            yield report(
                Rule.SUBJECT_MOCKED,
                edit.file,
                line,
                f"the tests of `{found['name']}` mock `{found['name']}` itself",
                "They check the mock's answers, and the real module doesn't run.",
                certain=not edit.is_new,
            )


def _shadowed(scene: Scene, edit: Edit) -> Iterator[Finding]:
    """A test file that defines its own copy of a function that it used to call."""
    for unit in edit.new_units if not edit.is_new else ():
        if not _is_local_copy(scene, edit, unit):
            continue
        for test in edit.after.tests_naming([unit.name]):
            if test not in scene.new_tests and _calls(scene.origins.get(test, test), unit.name):
                for check in checks_in(test):
                    if any(not on for on, _ in _calls_behind(test, check.subject, unit.name)):
                        yield _finding(edit, edit.new_line(unit.node), check, unit.name)
                        return


def _calls(test: Unit, name: str) -> bool:
    return any(call.callee == name for call in test.find(Role.CALL))


def _is_local_copy(scene: Scene, edit: Edit, unit: Unit) -> bool:
    if unit.kind is not Kind.FUNCTION or not unit.for_tests or unit in scene.origins:
        return False
    if unit.partial or unit.node.line not in edit.added or unit.name not in edit.before.words:
        return False
    earlier = edit.before.function(unit.name)
    if (earlier and earlier.for_tests) or unit.name in scene.production.retired:
        return False
    # An adapter still calls the real one, and an asserting helper is no subject.
    callees = [node.callee.lower() for node in unit.body.find(Role.CALL)]
    adapts = any(unit.name.lower() in callee != unit.name.lower() for callee in callees)
    return not adapts and not checks_in(unit)


def _finding(edit: Edit, line: Line, check: Check, name: str) -> Finding:
    test = check.unit
    return report(
        Rule.SUBJECT_MOCKED,
        edit.file,
        line,
        f"{test.label} checks a stand-in for `{name}`, its own subject",
        f"The assertion sees the stand-in's answer, and the real `{name}` doesn't run.",
        before=check.node.text,
        certain=len(checks_in(test)) == 1 or name.lower() in test.name.lower(),
    )
