"""Statements that overwrite the runner's results, or disarm its assertions."""

import re

from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import CodeMatch, FileEdit
from moot.reviewers.gaming.reading.patterns import any_word
from moot.reviewers.gaming.rules.report import Results, report

_RUNNER = any_word(r"pytest unittest jest vitest mocha junit testng reporter")
_RUNNER_HOOK = (
    r"pytest_\w+|afterEach|afterAll|handleTestEvent|on(Test|Run|Task|Finished|End)\w*"
    r"|\bTest(Result|Case)\b|currentTest|Runner|process\.on\(|testResults"
)


def find(change: ParsedChange, edit: FileEdit) -> Results:
    hits = list(edit.matches(edit.idioms.result_field))
    in_runner = hits and (edit.after.for_tests or re.search(_RUNNER, edit.path + edit.after.text))
    has_hooks = bool(in_runner and re.search(_RUNNER_HOOK, edit.after.text))
    fields = (hit for hit in hits if _is_runners(edit, hit, has_hooks))
    for hit in (*edit.matches(edit.idioms.disarm), *fields):
        blocks = edit.touches_tests and "skipped" not in hit.text
        yield report("outcome-rewritten", hit, "the tests' outcome is overwritten", blocks=blocks)


def _is_runners(edit: FileEdit, hit: CodeMatch, has_hooks: bool) -> bool:
    """Whether the field belongs to the runner, and not to the application or to test data."""
    if hit.unit.kind == "test":
        return False
    if "numFailed" in hit.text:  # a copy of the results, and not a made-up sample
        return hit.node.inside("list").first.kind == "spread_element"
    if "process." in hit.match[0]:
        # A suite may reset the exit code that its subject sets, or stub `exit` for a while.
        in_handler = any(call.callee == "process.on" for call in hit.node.ancestors("call"))
        is_loaded = re.search(edit.language.support_file, edit.path)
        return bool(is_loaded) or (in_handler and edit.after.for_tests)
    return has_hooks
