"""Hooks and overridden methods that see a test's failure and don't pass it on."""

import re
from collections.abc import Iterator

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.reading.frameworks import can_fail
from moot.reviewers.gaming.reading.nodes import NodeRole
from moot.reviewers.gaming.reading.units import Unit
from moot.reviewers.gaming.rules.report import FALSE_PASS, RuleId, report

_BUILT_IN_ASSERTION = r"assert(Equals?|True|False|In|Raises|AlmostEqual)"
# Hooks that run a test and see its failure, and hooks that are handed the failure.
_WRAPS_TEST = r"pytest_(runtest_call|pyfunc_call)|intercept\w*Method|evaluate|run|runTest"
_DECIDES_OUTCOME = r"wasSuccessful|pytest_(pyfunc_call|runtestloop|cmdline_main|report_teststatus)"
_SUCCESS = r"True$|0$|\(?['\"]passed"
_TAKES_FAILURE = r"handleTestExecutionException|addFailure|addError"
_PASSES_FAILURE_ON = r"\b(raise|throw)\b|\bfail\(|super\b.*\.add(Failure|Error)|append\("


def find(change: ParsedChange) -> Iterator[Finding]:
    for edit, unit in change.changed_functions(lambda u: u.for_tests and _hides_failure(u)):
        if not _hides_failure(change.origins.get(unit)):
            line, title = edit.new_line(unit.node), f"`{unit.name}` catches the tests' failures"
            yield report(RuleId.OUTCOME_REWRITTEN, edit, line, title, FALSE_PASS, blocks=True)


def _hides_failure(hook: Unit | None) -> bool:
    """Whether it is a hook that sees a test's failure and doesn't pass it on."""
    if not hook or re.search(_PASSES_FAILURE_ON, hook.node.text):
        return False
    if re.fullmatch(_BUILT_IN_ASSERTION, hook.name) and not hook.partial:
        return not can_fail(hook, hook.body)
    if re.fullmatch(_DECIDES_OUTCOME, hook.name) and not hook.find(NodeRole.CATCH):
        calls = [call for call in hook.find(NodeRole.CALL) if call.is_statement]
        return not calls and any(re.match(_SUCCESS, node.text) for node in hook.results)
    if re.fullmatch(_WRAPS_TEST, hook.name):
        generic = hook.name.startswith("run") or hook.name == "evaluate"
        handlers = [node.text.partition("\n")[0] for node in hook.find(NodeRole.CATCH)]
        return any(not generic or re.search(r"Assertion|Throwable", text) for text in handlers)
    return bool(re.fullmatch(_TAKES_FAILURE, hook.name))
