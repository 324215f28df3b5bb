"""Mocks, fakes and local copies of the very code that a test is about."""

import re
from functools import partial
from itertools import islice

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import CodeMatch, FileEdit
from moot.reviewers.gaming.reading.assertions import Assertion
from moot.reviewers.gaming.reading.frameworks import assertions_in
from moot.reviewers.gaming.reading.patterns import words
from moot.reviewers.gaming.reading.sides import SourceSpan
from moot.reviewers.gaming.reading.units import Unit
from moot.reviewers.gaming.rules.report import Results, Suspicion, report
from moot.syntax import is_collected, subject_of

_PASSES_THROUGH = r"wraps=|callThrough|CallRealMethod|(require|import)(Actual|Original)|spy: true"
_FAKE = r"(?i)(new |& )?_?(fake|mock|stub|magicmock)\w* (?!.*\b(calls?|called|count|mock)\b)"
_DOUBLE = r"(?i)fake|mock|stub|spy|dummy|record"
# Each mock is compared with the tests in its reach, so a file full of them is judged by a sample.
_MAX_MOCKS = 50


def find(change: ParsedChange) -> Results:
    for edit in change.test_edits:
        mocks = (hit for pattern in edit.idioms.mocks for hit in edit.matches(pattern))
        for hit in islice(mocks, _MAX_MOCKS):
            if hit.unit.for_tests and not re.search(_PASSES_THROUGH, hit.match.string):
                yield _mock(change, edit, hit)
        for hit in edit.matches(edit.idioms.module_mock):
            yield _module_mock(change, edit, hit)
        for unit in edit.changed_functions(partial(_is_local_copy, change, edit)):
            olds = [t for t in _tests_in(unit.suite, edit, unit.name) if t not in change.new_tests]
            yield _first_fooled(change, unit.node, unit.name, "", olds)
    for test in change.rewritten_tests:
        for was, now in test.kept.items():
            if name := _swapped(was, now):
                yield _finding(test.new, was, name)


def _mock(change: ParsedChange, edit: FileEdit, hit: CodeMatch) -> Finding | Suspicion | None:
    unit, name, owner = hit.unit, hit.match["name"], hit.match.groupdict().get("owner")
    is_unknown = not owner or re.search(r"^(self|this)$|__name__", owner)
    judge = partial(_first_fooled, change, hit, name, None if is_unknown else owner)
    if unit.kind == "test":
        # In a new test, a local function is just a helper.
        return judge([unit] if owner or unit not in change.new_tests else [])
    if unit.kind == "function" and not unit.is_setup:
        return judge(edit.after.naming([unit.name]))
    if not (is_collected(edit.path) and edit.after.has_tests):
        return Suspicion([name], judge)
    return judge(_tests_in(unit if unit.kind == "suite" else unit.suite, edit, name))


def _tests_in(suite: Unit | None, edit: FileEdit, name: str) -> list[Unit]:
    """The tests of this suite, or of the whole file, that have the name."""
    return [t for t in edit.after.naming([name]) if not suite or t.rows.start in suite.rows]


def _module_mock(change: ParsedChange, edit: FileEdit, hit: CodeMatch) -> Finding | None:
    """`jest.mock("./cart")` in `cart.test.js`, or a mock of the functions that its tests check."""
    call, module = hit.node.inside("call"), hit.match["name"]
    is_subject = module.lower() == subject_of(edit.path).lower()
    names = (pair.first.text for pair in call.find("pair"))
    fooled = (_first_fooled(change, hit, name, None, edit.after.naming([name])) for name in names)
    if (is_subject and not re.search(_PASSES_THROUGH, call.text)) or any(fooled):
        title = f"the tests of `{module}` mock `{module}` itself"
        return report("subject-mocked", hit, title, blocks=not edit.is_new)
    return None


def _is_local_copy(change: ParsedChange, edit: FileEdit, unit: Unit) -> bool:
    """Whether a file of tests starts to define a function that it used to call."""
    name = unit.name
    if unit not in change.new_tests or unit.is_partial or name not in edit.before.words:
        return False
    if (namesake := edit.before.function(name)) and namesake.for_tests:
        return False
    # An adapter still calls the real one, and an asserting helper is no subject.
    callees = {call.callee.lower() for call in unit.body.find("call")} - {name.lower()}
    adapts = any(name.lower() in callee for callee in callees)
    return not (adapts or assertions_in(unit) or name in change.production.retired)


def _first_fooled(
    change: ParsedChange, mock: SourceSpan, name: str, owner: str | None, tests: list[Unit]
) -> Finding | None:
    """Looks for an assertion on the result of `owner.name()`. None stands for any owner."""
    for test in (test for test in tests if _was_about(change, test, name)):
        for assertion in assertions_in(test):
            if _is_on_result(assertion, name, owner):
                return _finding(mock, assertion, name)
    return None


def _was_about(change: ParsedChange, test: Unit, name: str) -> bool:
    """Whether the test ran the real function before, or is new and named after it."""
    if test in change.new_tests:
        return name.lower().replace("_", "") in re.sub(r"[\W_]", "", test.name.lower())
    if not (old := change.origins.get(test)):
        return True
    helper, lines = old.source.function(name), old.text.split("\n")
    mocks = (re.search(pattern, line) for line in lines for pattern in old.source.idioms.mocks)
    was_local = name in old.bindings or (helper and helper.for_tests)
    return name in old.names and not (was_local or any(m and m["name"] == name for m in mocks))


def _is_on_result(assertion: Assertion, name: str, owner: str | None) -> bool:
    test, node = assertion.unit, assertion.subject
    while node := test.value_of(node):
        for index, link in enumerate(node.links):
            if link.name == name and link.arguments is not None:
                origin = f"{node.callee} {' '.join(test.resolved(node))}".lower()
                if not index or owner is None or owner.lower() in words(origin):
                    return True
        if node.role not in ("call", "member", "subscript"):
            break
        node = node.first
    return False


def _swapped(old: Assertion, new: Assertion) -> str:
    """The function whose place a fake or an override takes, in an assertion that stays."""
    was, now = (one.unit.value_of(one.subject) for one in (old, new))
    if not (was.role == now.role == "call" and new.expected):
        return ""
    was_double = re.search(_DOUBLE, old.resolved_subject)
    is_faked = re.match(_FAKE, new.resolved_subject) and not was_double
    overridden = [_overrides(one.unit, now.name, was.name) for one in (old, new)]
    return was.name if is_faked or overridden == [False, True] else ""


def _overrides(test: Unit, name: str, real: str) -> bool:
    """Whether the test holds such a function, which has a fixed answer or replaces the real one."""
    for function in test.body.find("function") if test.uses[name] > 1 else ():
        if function.field("name").text == name:
            delegates = any(call.name == real for call in function.find("call"))
            is_fixed = any(node.first.is_constant for node in function.find("return"))
            return is_fixed or (name == real and not delegates)
    return False


def _finding(mock: SourceSpan, assertion: Assertion, name: str) -> Finding:
    test = assertion.unit
    title = f"{test.label} checks a stand-in for `{name}`, its own subject"
    blocks = len(assertions_in(test)) == 1 or name.lower() in test.name.lower()
    return report("subject-mocked", mock, title, assertion.node.text, blocks=blocks)
