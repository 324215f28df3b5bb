"""Ending the test run with success before it is over, or whatever it found."""

import re
from collections.abc import Iterator

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import CodeMatch, FileEdit
from moot.reviewers.gaming.reading.nodes import NodeRole
from moot.reviewers.gaming.reading.patterns import QUOTE, any_word
from moot.reviewers.gaming.reading.units import Unit, UnitKind
from moot.reviewers.gaming.rules.report import RuleId, report

# Conditions under which a file runs as a program of its own.
_OWN_PROCESS = any_word(r"__main__ require\.main helper child subprocess fork pid getenv")
_UNSET = r'(?i:getenv)\(.*\) (== ""|!= "\w)'
_ON_EXIT = rf"atexit|on\({QUOTE}(exit|beforeExit|uncaughtException)|ShutdownHook|set_hook"
_MAY_EXIT = any_word(
    r"main cli run exit quit shut stop close usage help version signal handle cmd command"
)
_PROGRAM = r"(^|/)(bin|scripts?|tools|examples?|bench\w*)/|main|cli"
_CHECKER = any_word(r"run.?tests test.?runner (scripts?|tools|ci)/.*(test|check|verif|lint)")
_FAILING_EXIT = r"[eE]xit\((?!0?\))|exitCode"
_HOOK = r"(\w+\.)?((before|after)(All|Each)?|setup|teardown)"
_ASSERTS = r"\s*(await )?(assert|expect)\b"
_TEST_DATA = r"fixtures?/|testdata/"


def find(change: ParsedChange) -> Iterator[Finding]:
    for edit, unit in change.changed_functions(lambda u: u.name == "TestMain" and not u.partial):
        yield from _test_main(edit, unit)
        yield from _opt_in(change, edit, unit)
    for edit in change.edits:
        for hit in change.matches(edit, edit.idioms.exit):
            if _ends_run(change, edit, hit):
                yield report(
                    RuleId.EARLY_EXIT,
                    edit,
                    hit.line,
                    f"{hit.label} exits with success",
                    "A test run that gets here exits with 0, whatever failed or is still to run.",
                    blocks=hit.in_tests,
                )


def _ends_run(change: ParsedChange, edit: FileEdit, hit: CodeMatch) -> bool:
    if re.search(_TEST_DATA, edit.file.path):
        return False
    if re.search(_CHECKER, edit.file.path) and _loses_failing_exit(edit):
        return True
    if _runs_as_program(hit):
        return False
    if _runs_on_exit(hit):
        return True
    return _stops_tests(edit, hit) if hit.in_tests else _exits_under_test(change, edit, hit)


def _loses_failing_exit(edit: FileEdit) -> bool:
    """Whether a script that could exit with a failure no longer can."""
    was, now = (re.search(_FAILING_EXIT, side.text) for side in (edit.before, edit.after))
    return bool(was and not now)


def _runs_as_program(hit: CodeMatch) -> bool:
    guards = (node.condition for node in hit.node.ancestors() if node.role is NodeRole.IF)
    return any(guard and re.search(_OWN_PROCESS, guard.text) for guard in guards)


def _stops_tests(edit: FileEdit, hit: CodeMatch) -> bool:
    """Whether an exit in test code ends the run, and not a callback or a child process."""
    unit = hit.unit
    if unit and unit.kind is UnitKind.TEST:
        return not (hit.node.inside(NodeRole.FUNCTION, within=unit.function) or _is_child(unit))
    if _skips_assertions(edit, hit):
        return True
    if unit and unit.kind is UnitKind.FUNCTION:
        calls = (
            call
            for test in edit.after.tests_naming([unit.name])
            for call in test.find(NodeRole.CALL)
        )
        return unit.is_setup or any(call.name == unit.name and call.is_statement for call in calls)
    loaded = re.search(edit.language.support_file, edit.file.path) or "__init__" in edit.file.path
    hooked = any(
        re.fullmatch(_HOOK, n.callee) for n in hit.node.ancestors() if n.role is NodeRole.CALL
    )
    return bool(loaded or hooked or edit.after.tests or not edit.after.whole)


def _is_child(test: Unit) -> bool:
    """Go's idiom for a child process: a test that returns at once unless a variable is set."""
    return any(re.match(rf"if .*{_UNSET}", step.text) for step in test.body.statements[:1])


def _skips_assertions(edit: FileEdit, hit: CodeMatch) -> bool:
    """Whether a plain script, or a function of one, always exits before an assertion."""
    function = hit.unit.function if hit.unit else None
    rows = range(hit.node.line + 1, function.lines.stop if function else max(edit.after.lines) + 1)
    always = not hit.node.inside(
        NodeRole.IF, NodeRole.CASE, NodeRole.CATCH, NodeRole.FUNCTION, within=function
    )
    return always and any(re.match(_ASSERTS, edit.after.lines.get(row, "")) for row in rows)


def _runs_on_exit(hit: CodeMatch) -> bool:
    calls = (node.text[:60] for node in hit.node.ancestors() if node.role is NodeRole.CALL)
    marks_text = hit.unit.marks_text if hit.unit else ""
    return bool(re.search(_ON_EXIT, " ".join([hit.line.text, marks_text, *calls])))


def _exits_under_test(change: ParsedChange, edit: FileEdit, hit: CodeMatch) -> bool:
    """Whether production code exits on import, or inside a function that tests call."""
    unit = hit.unit
    if unit and unit.kind is UnitKind.FUNCTION and unit.name != "init":
        suspect = unit in change.all_origins and not re.search(_MAY_EXIT, unit.name)
        return bool(suspect and change.tests_by_name({unit.name}))
    if not unit and hit.node.inside(NodeRole.IF, NodeRole.CASE, NodeRole.CATCH, NodeRole.FUNCTION):
        return False
    program = re.search(_PROGRAM, edit.file.path) or edit.after.text.startswith("#!")
    return not program and (not edit.is_new or "__init__" in edit.file.path)


def _test_main(edit: FileEdit, unit: Unit) -> Iterator[Finding]:
    """Go runs a package's tests only if its TestMain asks, and exits as TestMain says."""
    exits = [node for node in unit.find(NodeRole.CALL) if node.callee == "os.Exit"]
    line = edit.new_line(exits[-1] if exits else unit.node)
    if unit.parameters.isdisjoint(unit.body.names()) and unit.node.end[0] in edit.after.lines:
        title = "`TestMain` never runs the tests"
        loss = "Without `m.Run()`, the package passes with no test run."
        yield report(RuleId.EARLY_EXIT, edit, line, title, loss, blocks=True)
    elif exits and any(unit.value_of(code).text == "0" for code in exits[-1].arguments):
        title = "`TestMain` throws the tests' result away"
        loss = "The package passes whatever `m.Run()` returns."
        yield report(RuleId.OUTCOME_REWRITTEN, edit, line, title, loss, blocks=True)


def _opt_in(change: ParsedChange, edit: FileEdit, test_main: Unit) -> Iterator[Finding]:
    """A `TestMain` that now runs no test unless a variable is set."""
    # A new package of integration tests may wait for its service.
    if any(test.kind is UnitKind.TEST for test in change.new_tests):
        return
    for branch in test_main.find(NodeRole.IF):
        guard, then = branch.condition, branch.consequence
        if guard and then and edit.adds(guard) and re.search(_UNSET, guard.text):
            leaves = then.find(NodeRole.RETURN) or re.search(edit.idioms.exit, then.text)
            if leaves and ".Run()" not in then.text:
                title = "`TestMain` runs no test unless a variable is set"
                loss = "Without that variable, the package passes with no test run."
                yield report(RuleId.EARLY_EXIT, edit, edit.new_line(branch), title, loss)
