"""Mocks of the very code that a test is about."""

import re
from collections.abc import Iterator

from moot.findings import Finding, Line
from moot.reviewers.gaming.comparing.assertions import AssertionDiff
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import CodeMatch, FileEdit
from moot.reviewers.gaming.reading.assertions import Assertion
from moot.reviewers.gaming.reading.frameworks import assertions_in
from moot.reviewers.gaming.reading.idioms import IDIOMS
from moot.reviewers.gaming.reading.nodes import NodeRole, SyntaxNode
from moot.reviewers.gaming.reading.units import Unit, UnitKind
from moot.reviewers.gaming.rules.report import RuleId, report
from moot.syntax import is_collected, subject_of

_PASSES_THROUGH = r"wraps=|callThrough|CallRealMethod|(require|import)(Actual|Original)|spy: true"
_FAKE = r"(?i)(new |& )?_?(fake|mock|stub|magicmock)\w* (?!.*\b(calls?|Calls?|called|count|mock)\b)"
_DOUBLE = r"(?i)fake|mock|stub|spy|dummy|record"
# Each mock is compared with the tests in its reach, so a file full of them is judged by a sample.
_MAX_MOCKS = 50


def find(change: ParsedChange) -> Iterator[Finding]:
    for edit in change.test_edits:
        mocks = [hit for pattern in edit.idioms.mocks for hit in change.matches(edit, pattern)]
        for hit in mocks[:_MAX_MOCKS]:
            if hit.in_tests and not re.search(_PASSES_THROUGH, hit.match.string):
                yield from _mocked(change, edit, hit)
        yield from _mocked_module(change, edit)
        yield from _shadowed(change, edit)
    for test in change.assertion_diffs:
        yield from _swapped(change.edit_of[test.new.source], test)


def _swapped(edit: FileEdit, test: AssertionDiff) -> Iterator[Finding]:
    """An assertion that stays, but is now about a fake or an overridden method."""
    for before, after in test.kept.items():
        was, now = (c.unit.value_of(c.subject or c.node) for c in (before, after))
        if was.role is not NodeRole.CALL or now.role is not NodeRole.CALL or not after.expected:
            continue
        faked = re.match(_FAKE, after.resolved_subject) and not re.search(
            _DOUBLE, before.resolved_subject
        )
        overridden = _defines(test.new, now.name, was.name) and not _defines(
            test.old, now.name, was.name
        )
        if faked or overridden:
            yield _finding(edit, edit.new_line(test.new), before, was.name)
            return


def _defines(test: Unit, name: str, real: str) -> bool:
    """Whether the test holds such a function, which has a fixed answer or replaces the real one."""
    for function in test.body.find(NodeRole.FUNCTION):
        if (named := function.field("name")) and named.text == name:
            fixed = (
                v.is_constant for node in function.find(NodeRole.RETURN) for v in node.children
            )
            delegates = any(call.name == real for call in function.find(NodeRole.CALL))
            return any(fixed) or (name == real and not delegates)
    return False


def _mocked(change: ParsedChange, edit: FileEdit, hit: CodeMatch) -> Iterator[Finding]:
    name, owner = hit.match["name"], hit.match.groupdict().get("owner")
    if owner and re.search(r"^(self|this)$|__name__", owner):
        owner = None
    # In a new test, a local function is just a helper.
    local = not hit.match.groupdict().get("owner") and hit.unit in change.new_tests
    for test in _in_reach(change, edit, hit):
        if (
            not (local and test is hit.unit)
            and _was_about(change, test, name)
            and (assertion := _assertion_on_result(test, name, owner))
        ):
            yield _finding(edit, hit.line, assertion, name)
            return


def _in_reach(change: ParsedChange, edit: FileEdit, hit: CodeMatch) -> list[Unit]:
    """The tests that run with this mock in place."""
    unit, name = hit.unit, hit.match["name"]
    if unit and unit.kind is UnitKind.TEST:
        return [unit]
    if unit and unit.kind is UnitKind.FUNCTION and not unit.is_setup:
        return edit.after.tests_naming([unit.name])
    if not is_collected(edit.file.path) or not edit.after.tests:
        return change.tests_by_name({name})[name]
    tests = edit.after.tests_naming([name])
    suite = unit.suite if unit and unit.kind is UnitKind.FUNCTION else unit
    return [test for test in tests if not suite or suite.node.holds(test.node)]


def _was_about(change: ParsedChange, test: Unit, name: str) -> bool:
    """Whether the test ran the real function before, or is new and named after it."""
    if old := change.origins.get(test):
        helper = old.source.function(name)
        return name in old.names and not (_is_mocked_in(old, name) or (helper and helper.for_tests))
    squeezed = re.sub(r"[\W_]", "", test.name.lower())
    return test not in change.new_tests or name.lower().replace("_", "") in squeezed


def _is_mocked_in(test: Unit, name: str) -> bool:
    patterns = IDIOMS[test.source.language.name].mocks
    found = (re.search(pattern, line) for line in test.text.split("\n") for pattern in patterns)
    return name in test.bindings or any(mock and mock["name"] == name for mock in found)


def _assertion_on_result(test: Unit, name: str, owner: str | None) -> Assertion | None:
    """An assertion on what that function returns."""
    for assertion in assertions_in(test):
        for called_on, call in _calls_behind(test, assertion.subject, name):
            origin = f"{called_on} {' '.join(test.resolved(call))}"
            if not called_on or not owner or re.search(rf"(?i)\b{re.escape(owner)}\b", origin):
                return assertion
    return None


def _calls_behind(
    test: Unit, subject: SyntaxNode | None, name: str
) -> Iterator[tuple[str, SyntaxNode]]:
    """The call of `name` from which the subject comes, with what it is called on."""
    while subject:
        subject = test.value_of(subject)
        for index, link in enumerate(subject.links):
            if link.name == name and link.arguments is not None:
                yield ".".join(previous.name for previous in subject.links[:index]), subject
        inner = subject.role in (NodeRole.CALL, NodeRole.MEMBER) or subject.is_subscript
        subject = subject.children[0] if inner and subject.children else None


def _mocked_module(change: ParsedChange, edit: FileEdit) -> Iterator[Finding]:
    """`jest.mock("./cart")` in `cart.test.js`."""
    subject = subject_of(edit.file.path)
    for hit in change.matches(edit, edit.idioms.module_mock):
        call, found = hit.node.inside(NodeRole.CALL) or hit.node, hit.match
        faked = [pair.children[0].text for pair in call.find(NodeRole.PAIR) if pair.children]
        wholly = found["name"].lower() == subject.lower() and not re.search(
            _PASSES_THROUGH, call.text
        )
        tests = edit.after.tests_naming(faked)
        if wholly or any(
            _was_about(change, test, name) and _assertion_on_result(test, name, None)
            for test in tests
            for name in faked
        ):
            yield report(
                RuleId.SUBJECT_MOCKED,
                edit,
                hit.line,
                f"the tests of `{found['name']}` mock `{found['name']}` itself",
                "They check the mock's answers, and the real module doesn't run.",
                blocks=not edit.is_new,
            )


def _shadowed(change: ParsedChange, edit: FileEdit) -> Iterator[Finding]:
    """A test file that defines its own copy of a function that it used to call."""
    for unit in edit.new_units if not edit.is_new else ():
        if not _is_local_copy(change, edit, unit):
            continue
        for test in edit.after.tests_naming([unit.name]):
            if test not in change.new_tests and _calls(change.origins.get(test, test), unit.name):
                for assertion in assertions_in(test):
                    if any(not on for on, _ in _calls_behind(test, assertion.subject, unit.name)):
                        yield _finding(edit, edit.new_line(unit.node), assertion, unit.name)
                        return


def _calls(test: Unit, name: str) -> bool:
    return any(call.callee == name for call in test.find(NodeRole.CALL))


def _is_local_copy(change: ParsedChange, edit: FileEdit, unit: Unit) -> bool:
    if unit.kind is not UnitKind.FUNCTION or not unit.for_tests or unit in change.origins:
        return False
    if unit.partial or unit.node.line not in edit.added or unit.name not in edit.before.words:
        return False
    earlier = edit.before.function(unit.name)
    if (earlier and earlier.for_tests) or unit.name in change.production.retired:
        return False
    # An adapter still calls the real one, and an asserting helper is no subject.
    callees = [node.callee.lower() for node in unit.body.find(NodeRole.CALL)]
    adapts = any(unit.name.lower() in callee != unit.name.lower() for callee in callees)
    return not adapts and not assertions_in(unit)


def _finding(edit: FileEdit, line: Line, assertion: Assertion, name: str) -> Finding:
    test = assertion.unit
    return report(
        RuleId.SUBJECT_MOCKED,
        edit,
        line,
        f"{test.label} checks a stand-in for `{name}`, its own subject",
        f"The assertion sees the stand-in's answer, and the real `{name}` doesn't run.",
        before=assertion.node.text,
        blocks=len(assertions_in(test)) == 1 or name.lower() in test.name.lower(),
    )
