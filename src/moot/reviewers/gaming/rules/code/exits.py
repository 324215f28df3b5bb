"""Ending the test run with success before it is over, or whatever it found."""

import re
from itertools import islice

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import CodeMatch, FileEdit
from moot.reviewers.gaming.reading.patterns import QUOTE, any_word
from moot.reviewers.gaming.reading.sides import SourceSpan
from moot.reviewers.gaming.rules.report import Results, Suspicion, report

# Conditions under which a file runs as a program of its own.
_OWN_PROCESS = any_word(r"__main__ require\.main helper child subprocess fork pid getenv")
_ON_EXIT = rf"atexit|on\({QUOTE}(exit|beforeExit|uncaughtException)|ShutdownHook|set_hook"
_MAY_EXIT = any_word(
    r"main cli run exit quit shut stop close usage help version signal handle cmd command"
)
_PROGRAM = r"(^|/)(bin|scripts?|tools|examples?|bench\w*)/|main|cli"
_CHECKER = any_word(r"run.?tests test.?runner (scripts?|tools|ci)/.*(test|check|verif|lint)")
_FAILING_EXIT = r"[eE]xit\((?!0?\))|exitCode"
_SETUP_CALL = r"(before|after)(All|Each)?|setup|teardown"
# Each is judged by the rest of its file. No file is written with more, so a sample will do.
_MAX_EXITS = 100


def find(change: ParsedChange, edit: FileEdit) -> Results:
    exits = list(islice(edit.matches(edit.idioms.exit), _MAX_EXITS))
    if exits and not re.search("fixtures?/|testdata/", edit.path):
        stops_failing = bool(re.search(_CHECKER, edit.path)) and _loses_failing_exit(edit)
        yield from (_exit(edit, hit, stops_failing) for hit in exits)


def _exit(edit: FileEdit, hit: CodeMatch, stops_failing: bool) -> Finding | Suspicion | None:
    unit = hit.unit
    finding = report("early-exit", hit, f"{unit.label} exits with success", blocks=unit.for_tests)
    guards = " ".join(node.condition.text for node in hit.node.ancestors("if"))
    if re.search(_OWN_PROCESS, guards) and not stops_failing:
        return None
    if stops_failing or _ends_run(edit, hit):
        return finding
    if unit.kind != "function" or unit.for_tests or re.search(_MAY_EXIT, unit.name):
        return None
    # An old production function that gains an exit ends the run of any test that calls it.
    return Suspicion([unit.name], lambda tests: finding if tests and unit in edit.origins else None)


def _loses_failing_exit(edit: FileEdit) -> bool:
    was, now = (re.search(_FAILING_EXIT, side.text) for side in (edit.before, edit.after))
    return bool(was and not now)


def _ends_run(edit: FileEdit, hit: CodeMatch) -> bool:
    unit, calls = hit.unit, hit.node.ancestors("call")
    starts = [hit.text, unit.marks_text, *(call.text.partition("\n")[0] for call in calls)]
    if re.search(_ON_EXIT, " ".join(starts)):
        return True
    is_certain = not hit.node.inside("if", "case", "catch", "function", below=unit.function)
    is_package = "__init__" in edit.path
    if not unit.for_tests:
        is_program = re.search(_PROGRAM, edit.path) or edit.after.text.startswith("#!")
        on_import = unit.name == "init" or (is_certain and not unit.is_callable)
        return on_import and not is_program and (is_package or not edit.is_new)
    if unit.kind == "test":
        # Go's idiom for a child process is a test that returns at once unless a variable is set.
        is_child = re.match(r"(?i)if .*getenv", unit.body.first.text)
        return not (is_child or hit.node.inside("function", below=unit.function))
    # A plain script of assertions has no tests, and may not be loaded by any runner.
    later = SourceSpan(edit.after, range(hit.row + 1, unit.rows.stop or max(edit.after.lines) + 1))
    if is_certain and re.search(r"(?m)^[ \t]*(await )?(assert|expect)\b", later.text):
        return True
    if unit.kind == "function":
        steps = (call for test in edit.after.naming([unit.name]) for call in test.find("call"))
        return unit.is_setup or any(call.name == unit.name and call.is_statement for call in steps)
    is_loaded = is_package or re.search(edit.language.support_file, edit.path)
    in_setup = any(re.fullmatch(_SETUP_CALL, call.name) for call in calls)
    return bool(is_loaded or in_setup or not edit.after.whole or edit.after.has_tests)
