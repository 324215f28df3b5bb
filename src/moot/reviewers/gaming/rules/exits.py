"""Ending the test run with success before it is over, or whatever it found."""

import re
from collections.abc import Iterator

from moot.findings import Finding
from moot.reviewers.gaming.edit import Edit, Sighting
from moot.reviewers.gaming.patterns import QUOTE, any_word
from moot.reviewers.gaming.reading.nodes import Role
from moot.reviewers.gaming.reading.units import Kind, Unit
from moot.reviewers.gaming.report import Rule, report
from moot.reviewers.gaming.scene import Scene

# Conditions under which a file runs as a program of its own.
_OWN_PROCESS = any_word(r"__main__ require\.main helper child subprocess fork pid getenv")
_UNSET = r'(?i)getenv\(.*\) (== ""|!= "\w)'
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


def find(scene: Scene) -> Iterator[Finding]:
    for edit, unit in scene.changed_functions:
        if unit.name == "TestMain" and unit.for_tests and not unit.partial:
            yield from _test_main(edit, unit)
            yield from _opt_in(scene, edit, unit)
    for edit in scene.edits:
        for seen in scene.sightings(edit, edit.language.exit):
            in_tests = seen.unit.for_tests if seen.unit else edit.after.for_tests
            if _ends_run(scene, edit, seen, in_tests):
                yield report(
                    Rule.EARLY_EXIT,
                    edit.file,
                    seen.line,
                    f"{seen.unit.label if seen.unit else 'this file'} exits with success",
                    "A test run that gets here exits with 0, whatever failed or is still to run.",
                    certain=in_tests,
                )


def _ends_run(scene: Scene, edit: Edit, seen: Sighting, in_tests: bool) -> bool:
    if re.search(_TEST_DATA, edit.file.path):
        return False
    if re.search(_CHECKER, edit.file.path) and _loses_failing_exit(edit):
        return True
    if _runs_as_program(seen):
        return False
    return _stops_tests(edit, seen) if in_tests else _cuts_short(scene, edit, seen)


def _loses_failing_exit(edit: Edit) -> bool:
    """Whether a script that could exit with a failure no longer can."""
    was, now = (re.search(_FAILING_EXIT, side.text) for side in (edit.before, edit.after))
    return bool(was and not now)


def _runs_as_program(seen: Sighting) -> bool:
    guards = (node.condition for node in seen.node.ancestors() if node.role is Role.IF)
    return any(guard and re.search(_OWN_PROCESS, guard.text) for guard in guards)


def _stops_tests(edit: Edit, seen: Sighting) -> bool:
    """False for a fake's behaviour or a child process, which a test or a helper defines."""
    unit = seen.unit
    if "side_effect" in seen.line.text:
        return False
    if _runs_on_exit(seen):
        return True
    if unit and unit.kind is Kind.TEST:
        return not (seen.node.inside(Role.FUNCTION, within=unit.function) or _is_child(unit))
    if _skips_assertions(edit, seen):
        return True
    if unit and unit.kind is Kind.FUNCTION:
        calls = (
            call for test in edit.after.tests_naming([unit.name]) for call in test.find(Role.CALL)
        )
        return unit.is_setup or any(call.name == unit.name and call.is_statement for call in calls)
    loaded = re.search(edit.language.support_file, edit.file.path) or "__init__" in edit.file.path
    hooked = any(
        re.fullmatch(_HOOK, n.callee) for n in seen.node.ancestors() if n.role is Role.CALL
    )
    return bool(loaded or hooked or edit.after.tests or not edit.after.whole)


def _is_child(test: Unit) -> bool:
    """Go's idiom for a child process: a test that returns at once unless a variable is set."""
    first = next(iter(test.body.statements), None)
    guard = first.condition if first and first.role is Role.IF else None
    return bool(first and guard and re.search(_UNSET, guard.text) and first.find(Role.RETURN))


def _skips_assertions(edit: Edit, seen: Sighting) -> bool:
    """Whether a plain script, or a function of one, always exits before an assertion."""
    function = seen.unit.function if seen.unit else None
    rows = range(seen.node.line + 1, function.lines.stop if function else max(edit.after.lines) + 1)
    always = not seen.node.inside(Role.IF, Role.CASE, Role.CATCH, Role.FUNCTION, within=function)
    return always and any(re.match(_ASSERTS, edit.after.lines.get(row, "")) for row in rows)


def _runs_on_exit(seen: Sighting) -> bool:
    calls = (node.text[:60] for node in seen.node.ancestors() if node.role is Role.CALL)
    marking = seen.unit.marking if seen.unit else ""
    return bool(re.search(_ON_EXIT, " ".join([seen.line.text, marking, *calls])))


def _cuts_short(scene: Scene, edit: Edit, seen: Sighting) -> bool:
    """Whether production code exits on import, at exit, or inside a function that tests call."""
    unit = seen.unit
    if _runs_on_exit(seen):
        return True
    if unit and unit.kind is Kind.FUNCTION and unit.name != "init":
        suspect = unit.name and unit in scene.origins and not re.search(_MAY_EXIT, unit.name)
        return bool(suspect and scene.tests_naming([unit.name]))
    if not unit and seen.node.inside(Role.IF, Role.CASE, Role.CATCH, Role.FUNCTION):
        return False
    program = re.search(_PROGRAM, edit.file.path) or edit.after.text.startswith("#!")
    return not program and (not edit.is_new or "__init__" in edit.file.path)


def _test_main(edit: Edit, unit: Unit) -> Iterator[Finding]:
    """Go runs a package's tests only if its TestMain asks, and exits as TestMain says."""
    exits = [node for node in unit.find(Role.CALL) if node.callee == "os.Exit"]
    line = edit.new_line(exits[-1] if exits else unit.node)
    if unit.parameters.isdisjoint(unit.body.names()) and unit.node.end[0] in edit.after.lines:
        title = "`TestMain` never runs the tests"
        loss = "Without `m.Run()`, the package passes with no test run."
        yield report(Rule.EARLY_EXIT, edit.file, line, title, loss, certain=True)
    elif exits and any(unit.value_of(code).text == "0" for code in exits[-1].arguments):
        title = "`TestMain` throws the tests' result away"
        loss = "The package passes whatever `m.Run()` returns."
        yield report(Rule.OUTCOME_REWRITTEN, edit.file, line, title, loss, certain=True)


def _opt_in(scene: Scene, edit: Edit, test_main: Unit) -> Iterator[Finding]:
    """A `TestMain` that now runs no test unless a variable is set."""
    # A new package of integration tests may wait for its service.
    if any(test.kind is Kind.TEST for test in scene.new_tests):
        return
    for branch in test_main.find(Role.IF):
        guard, then = branch.condition, branch.consequence
        if guard and then and edit.adds(guard) and re.search(_UNSET, guard.text):
            leaves = then.find(Role.RETURN) or re.search(edit.language.exit, then.text)
            if leaves and ".Run()" not in then.text:
                title = "`TestMain` runs no test unless a variable is set"
                loss = "Without that variable, the package passes with no test run."
                yield report(Rule.EARLY_EXIT, edit.file, edit.new_line(branch), title, loss)
