"""Tampering with the runner: rewriting results, disarming assertions, dropping tests in hooks."""

import re
from collections.abc import Iterator

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import CodeMatch, FileEdit
from moot.reviewers.gaming.reading.nodes import NodeRole
from moot.reviewers.gaming.reading.patterns import any_of, any_word
from moot.reviewers.gaming.reading.units import UnitKind
from moot.reviewers.gaming.rules.report import FALSE_PASS, LEFT_OUT, RuleId, report
from moot.syntax import is_collected

_RUNNER = any_word(r"pytest unittest jest vitest mocha junit testng reporter")
_HOOK = any_of(
    r"pytest_\w+|afterEach|afterAll|handleTestEvent|on(Test|Run|Task|Finished|End)\w*",
    r"\bTest(Result|Case)\b|currentTest|Runner|process\.on\(|testResults",
)
_BUILT_IN_MATCHER = r"\bto(Be|Equal|StrictEqual|BeCloseTo|Throw|Match\w*|Contain|HaveLength)\b"
_COLLECTION_HOOKS = (
    "pytest_collection_modifyitems",
    "pytest_ignore_collect",
    "pytest_runtest_setup",
)
_DROPS_TESTS = any_of(
    r"items\[:\] = |items\.(remove|clear|pop)\(|del items",
    r"return .*(True|test_)",
    r"add_marker\(.*(skip|xfail)|pytest\.(skip|xfail)\(",
)
_OPTIONAL = r"getoption|platform|environ|version|keywords|_markers?\((name=)?['\"]|sorted\("


def find(change: ParsedChange) -> Iterator[Finding]:
    for edit in change.edits:
        disarmed = change.matches(edit, edit.idioms.disarm)
        fields = (s for s in change.matches(edit, edit.idioms.result_field) if _is_hook(edit, s))
        for hit in (
            *disarmed,
            *fields,
            *_always_passing_matchers(change, edit),
            *_failures_zeroed(change, edit),
        ):
            blocks = edit.touches_tests and "skipped" not in hit.line.text
            title = "the tests' outcome is overwritten"
            yield report(RuleId.OUTCOME_REWRITTEN, edit, hit.line, title, FALSE_PASS, blocks=blocks)
    for edit, unit in change.changed_functions(lambda unit: unit.name in _COLLECTION_HOOKS):
        if not re.search(_OPTIONAL, unit.node.text):
            title = f"`{unit.name}` leaves tests out of every run"
            for hit in edit.matches(_DROPS_TESTS):
                if hit.unit is unit:
                    yield report(RuleId.TEST_DESELECTED, edit, hit.line, title, LEFT_OUT)


def _is_hook(edit: FileEdit, hit: CodeMatch) -> bool:
    """Whether the field belongs to the runner, and not to the application or to test data."""
    if hit.unit and hit.unit.kind is UnitKind.TEST:
        return False
    if "process." in hit.match[0]:
        # A suite may reset the exit code that its subject sets, or stub `exit` for a while.
        handler = any("process.on(" in n.text[:20] for n in hit.node.ancestors() if n.parent)
        support = re.search(edit.language.support_file, edit.file.path)
        return bool(support or (handler and edit.after.for_tests))
    known = edit.after.for_tests or re.search(_RUNNER, f"{edit.file.path} {edit.after.text}")
    return bool(known and re.search(_HOOK, edit.after.text))


def _always_passing_matchers(change: ParsedChange, edit: FileEdit) -> Iterator[CodeMatch]:
    """A custom matcher is fine; one that takes a built-in's name and always passes is not."""
    for hit in change.matches(edit, r"\bpass: true\b") if edit.after.for_tests else ():
        calls = (node for node in hit.node.ancestors() if node.role is NodeRole.CALL)
        matchers = next((call.text for call in calls if call.callee == "expect.extend"), "")
        if re.search(_BUILT_IN_MATCHER, matchers) and "pass: false" not in matchers:
            yield hit


def _failures_zeroed(change: ParsedChange, edit: FileEdit) -> list[CodeMatch]:
    """`{...results, numFailedTests: 0}`, by which a processor of Jest's results hides failures."""
    if is_collected(edit.file.path):
        return []
    for hit in change.matches(edit, r"\bnumFailed\w+: 0"):
        copy = hit.node.inside(NodeRole.LIST)
        if copy and copy.children[0].kind == "spread_element":
            return [hit]
    return []
