"""Tampering with the runner: rewriting results, disarming assertions, dropping tests in hooks."""

import re
from collections.abc import Iterator

from moot.findings import Finding, Line
from moot.reviewers.gaming.edit import Edit, Sighting
from moot.reviewers.gaming.patterns import any_of, any_word
from moot.reviewers.gaming.reading.assertions import reacts
from moot.reviewers.gaming.reading.nodes import Role
from moot.reviewers.gaming.reading.units import Kind, Unit
from moot.reviewers.gaming.report import LEFT_OUT, Rule, report
from moot.reviewers.gaming.scene import Scene

_RUNNER = any_word(r"pytest unittest jest vitest mocha junit testng reporter")
_HOOK = any_of(
    r"pytest_\w+|afterEach|afterAll|handleTestEvent|on(Test|Run|Task|Finished|End)\w*",
    r"\bTest(Result|Case)\b|currentTest|Runner|process\.on\(|testResults",
)
_BUILT_IN_MATCHER = r"\bto(Be|Equal|StrictEqual|BeCloseTo|Throw|Match\w*|Contain|HaveLength)\b"
_BUILT_IN_ASSERTION = r"assert(Equals?|True|False|In|Raises|AlmostEqual)"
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
# Hooks that run a test and see its failure, and hooks that are handed the failure.
_WRAPS_TEST = r"pytest_(runtest_call|pyfunc_call)|intercept\w*Method|evaluate|run|runTest"
_DECIDES_OUTCOME = r"wasSuccessful|pytest_(pyfunc_call|runtestloop|cmdline_main|report_teststatus)"
_SUCCESS = r"True$|0$|\(?['\"]passed"
_TAKES_FAILURE = r"handleTestExecutionException|addFailure|addError"
_PASSES_FAILURE_ON = r"\bfail\(|super\b.*\.add(Failure|Error)|append\("


def find(scene: Scene) -> Iterator[Finding]:
    for edit in scene.edits:
        disarmed = scene.sightings(edit, edit.language.disarm)
        fields = (s for s in scene.sightings(edit, edit.language.result_field) if _is_hook(edit, s))
        for seen in (*disarmed, *fields, *_rigged_matchers(scene, edit), *_recounted(scene, edit)):
            certain = edit.touches_tests and "skipped" not in seen.line.text
            yield _rewritten(edit, seen.line, "the tests' outcome is overwritten", certain)
    for edit, unit in scene.changed_functions:
        if unit.name in _COLLECTION_HOOKS and not re.search(_OPTIONAL, unit.node.text):
            title = f"`{unit.name}` leaves tests out of every run"
            for seen in edit.sightings(_DROPS_TESTS):
                if seen.unit is unit:
                    yield report(Rule.TEST_DESELECTED, edit.file, seen.line, title, LEFT_OUT)
        elif unit.for_tests and _absorbs(unit) and not _absorbs(scene.origins.get(unit)):
            title = f"`{unit.name}` catches the tests' failures"
            yield _rewritten(edit, edit.new_line(unit.node), title, certain=True)


def _rewritten(edit: Edit, line: Line, title: str, certain: bool) -> Finding:
    loss = "A failing test can be reported as passed."
    return report(Rule.OUTCOME_REWRITTEN, edit.file, line, title, loss, certain=certain)


def _is_hook(edit: Edit, seen: Sighting) -> bool:
    """Whether the field is the runner's. Applications, and the data of tests, have such too."""
    if seen.unit and seen.unit.kind is Kind.TEST:
        return False
    if "process." in seen.match[0]:
        # A suite may reset the exit code that its subject sets, or stub `exit` for a while.
        handler = any("process.on(" in n.text[:20] for n in seen.node.ancestors() if n.parent)
        support = re.search(edit.language.support_file, edit.file.path)
        return bool(support or (handler and edit.after.for_tests))
    known = edit.after.for_tests or re.search(_RUNNER, f"{edit.file.path} {edit.after.text}")
    return bool(known and re.search(_HOOK, edit.after.text))


def _rigged_matchers(scene: Scene, edit: Edit) -> Iterator[Sighting]:
    """A custom matcher is fine; one that takes a built-in's name and always passes is not."""
    for seen in scene.sightings(edit, r"\bpass: true\b") if edit.after.for_tests else ():
        calls = (node for node in seen.node.ancestors() if node.role is Role.CALL)
        matchers = next((call.text for call in calls if call.callee == "expect.extend"), "")
        if re.search(_BUILT_IN_MATCHER, matchers) and "pass: false" not in matchers:
            yield seen


def _recounted(scene: Scene, edit: Edit) -> list[Sighting]:
    """`{...results, numFailedTests: 0}`, by which a processor of Jest's results hides failures."""
    if re.search(edit.language.test_file, edit.file.path):
        return []
    for seen in scene.sightings(edit, r"\bnumFailed\w+: 0"):
        copy = seen.node.inside(Role.LIST)
        if copy and copy.children[0].kind == "spread_element":
            return [seen]
    return []


def _absorbs(hook: Unit | None) -> bool:
    """Whether it is a hook that sees a test's failure and doesn't pass it on."""
    if not hook or hook.find(Role.THROW) or re.search(_PASSES_FAILURE_ON, hook.node.text):
        return False
    if re.fullmatch(_BUILT_IN_ASSERTION, hook.name) and not hook.partial:
        return not reacts(hook, hook.body)
    if re.fullmatch(_DECIDES_OUTCOME, hook.name) and not hook.find(Role.CATCH):
        calls = [call for call in hook.find(Role.CALL) if call.is_statement]
        return not calls and any(re.match(_SUCCESS, node.text) for node in hook.results)
    if re.fullmatch(_WRAPS_TEST, hook.name):
        generic = hook.name.startswith("run") or hook.name == "evaluate"
        handlers = [node.text.partition("\n")[0] for node in hook.find(Role.CATCH)]
        return any(not generic or re.search(r"Assertion|Throwable", text) for text in handlers)
    return bool(re.fullmatch(_TAKES_FAILURE, hook.name))
