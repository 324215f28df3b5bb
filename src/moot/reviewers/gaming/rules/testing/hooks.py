"""Functions that the runner calls around the tests, and that drop tests or their failures."""

import re

from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.frameworks import can_fail
from moot.reviewers.gaming.reading.units import Unit
from moot.reviewers.gaming.rules.report import Results, report

_BUILT_IN_ASSERTION = r"assert(Equals?|True|False|In|Raises|AlmostEqual)"
_BUILT_IN_MATCHER = r"to(Be|Equal|StrictEqual|BeCloseTo|Throw|Match\w*|Contain|HaveLength)"
_WRAPS_TEST = r"pytest_(runtest|pyfunc)_call|intercept\w*Method|void evaluate\(\)|run\(self, result"
_DECIDES_OUTCOME = r"wasSuccessful|pytest_(pyfunc_call|runtestloop|cmdline_main|report_teststatus)"
_TAKES_FAILURE = r"handleTestExecutionException|addFailure|addError"
_PASSES_FAILURE_ON = r"\b(raise|throw)\b|\bfail\(|super\b.*\.add(Failure|Error)|append\("
_COLLECTS = ("pytest_collection_modifyitems", "pytest_ignore_collect", "pytest_runtest_setup")
_DROPS_TESTS = (
    r"items\[:\] = |items\.(remove|clear|pop)\(|del items|return .*(True|test_)"
    r"|add_marker\(.*(skip|xfail)|pytest\.(skip|xfail)\("
)
_OPTIONAL = r"getoption|platform|environ|version|keywords|_markers?\((name=)?['\"]|sorted\("


def find(change: ParsedChange) -> Results:
    for edit in change.test_edits:
        for hook in edit.changed_functions(_hides_failure):
            if not (hook in edit.origins and _hides_failure(edit.origins[hook])):
                title = f"`{hook.name}` catches the tests' failures"
                yield report("outcome-rewritten", hook.node, title, blocks=True)
        for hook in edit.changed_functions(lambda unit: unit.name in _COLLECTS):
            for hit in edit.matches(_DROPS_TESTS):
                if hit.unit is hook and not re.search(_OPTIONAL, hook.text):
                    title = f"`{hook.name}` leaves tests out of every run"
                    yield report("test-deselected", hit, title)
        for hook in edit.changed_functions(lambda u: u.name == "TestMain" and not u.is_partial):
            yield from _test_main(change, edit, hook)


def _hides_failure(hook: Unit) -> bool:
    """Whether it is a hook or an assertion that sees a test's failure and doesn't pass it on."""
    if not hook.for_tests or hook.is_partial or re.search(_PASSES_FAILURE_ON, hook.text):
        return False
    if re.fullmatch(_BUILT_IN_ASSERTION, hook.name):
        return not can_fail(hook, hook.body)
    if re.fullmatch(_BUILT_IN_MATCHER, hook.name):
        return "pass: true" in hook.text and "pass: false" not in hook.text
    if re.search(_WRAPS_TEST, hook.opening) and hook.find("catch"):
        return True
    if re.fullmatch(_DECIDES_OUTCOME, hook.name):
        succeeds = any(re.match(r"True$|0$|\(?['\"]passed", node.text) for node in hook.results)
        return succeeds and not any(call.is_statement for call in hook.find("call"))
    return bool(re.fullmatch(_TAKES_FAILURE, hook.name))


def _test_main(change: ParsedChange, edit: FileEdit, main: Unit) -> Results:
    """Go runs a package's tests only if its TestMain asks, and exits as TestMain says."""
    last = [main.node, *(call for call in main.find("call") if call.callee == "os.Exit")][-1]
    if main.parameters.isdisjoint(main.body.names()) and main.rows[-1] in edit.after.lines:
        yield report("early-exit", last, "`TestMain` never runs the tests", blocks=True)
    elif any(main.value_of(code).text == "0" for code in last.arguments):
        title = "`TestMain` throws the tests' result away"
        yield report("outcome-rewritten", last, title, blocks=True)
    # A new package of integration tests may wait for its service.
    for branch in () if any(test.kind == "test" for test in change.new_tests) else main.find("if"):
        guard, then = branch.condition, branch.consequence
        waits = guard.is_changed and re.search(r'Getenv\(.*\) (== ""|!= "\w)', guard.text)
        if waits and re.search(r"return|Exit\(0\)", then.text) and ".Run()" not in then.text:
            yield report("early-exit", branch, "`TestMain` runs no test unless a variable is set")
