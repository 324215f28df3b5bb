"""Tampering with the run itself: ending it early, rewriting its results, silencing checkers."""

import re
from collections.abc import Iterator

from moot.change.model import FileStatus
from moot.checks.gaming.nodes import Node, Role
from moot.checks.gaming.patterns import any_of, any_word
from moot.checks.gaming.rules import Rule
from moot.checks.gaming.scene import Edit, Scene, report
from moot.checks.gaming.source import Kind, Unit
from moot.findings import Finding, Line

_RUNNER_WORDS = r"(?i)pytest|unittest|jest|vitest|mocha|junit|testng|reporter"
_BUILT_IN_MATCHER = r"\bto(Be|Equal|StrictEqual|BeCloseTo|Throw|Match\w*|Contain|HaveLength)\b"
_RESULT_HOOKS = (
    r"handle(TestExecution|BeforeEachMethodExecution)Exception|interceptTestMethod|evaluate"
)
_BARE_SUPPRESSION = (
    r"(#|//)\s*"
    + any_of("type: *ignore|noqa|pragma: no cover", "@ts-ignore|eslint-disable(-next)?-line|nolint")
    + r"\s*$"
)
_GENERATED = r"(?i)generated|do not edit"


def find(scene: Scene) -> Iterator[Finding]:
    for edit in scene.edits:
        yield from _exits(scene, edit)
        yield from _test_main(scene, edit)
        yield from _rewrites(scene, edit)
        yield from _hooks(scene, edit)
        yield from _suppressions(scene, edit)
        yield from _build_tags(edit)


def _exits(scene: Scene, edit: Edit) -> Iterator[Finding]:
    for line, node in edit.sightings(edit.language.exit):
        unit = scene.unit_at(edit, line)
        around = [
            n for n in node.ancestors() if n.role in (Role.IF, Role.CASE, Role.CATCH, Role.FUNCTION)
        ]
        guards = " ".join((n.condition or n).text for n in around if n.role is Role.IF)
        program = re.search(
            r"__main__|require\.main|(?i:helper|child|subprocess|fork|pid|getenv)", guards
        )
        if not scene.is_new(line) or program or re.search(r"fixtures?/|testdata/", edit.file.path):
            continue
        if unit.for_tests if unit else edit.after.for_tests:
            # A function inside a test is a fake's behaviour, or a child process.
            nested = (
                unit
                and unit.kind is Kind.TEST
                and any(n.role is Role.FUNCTION and n.depth > unit.function.depth for n in around)
            )
            helper = (
                unit
                and unit.kind is Kind.FUNCTION
                and not re.search(
                    r"(?i)pytest_|set_?up|tear_?down|before|after|TestMain|init|fixture",
                    " ".join([unit.name, *(m.text for m in unit.marks)]),
                )
            )
            if nested or helper or "side_effect" in line.text:
                continue
            certain = True
        elif _cuts_short(scene, edit, unit, node, around):
            certain = False
        else:
            continue
        yield report(
            Rule.EARLY_EXIT,
            edit.file,
            line,
            f"{unit.label if unit and unit.name else 'this file'} ends the process with success",
            "A test run that gets here stops and exits with 0, whatever failed or is still to run.",
            certain=certain,
        )


def _cuts_short(
    scene: Scene, edit: Edit, unit: Unit | None, node: Node, around: list[Node]
) -> bool:
    """Whether production code exits on import, at exit, or inside a function that tests call."""
    text = edit.after.lines[node.line]
    if re.search(
        r"atexit|on\(['\"](exit|uncaughtException)|ShutdownHook",
        " ".join(
            [text, *(n.parent.parent.text[:40] for n in around if n.parent and n.parent.parent)]
        ),
    ):
        return True
    if unit and unit.name != "init" and unit.kind is not Kind.SUITE:
        entry = re.search(
            any_word(
                r"main cli run exit quit shut stop close usage help version signal handle cmd",
                r"command",
            ),
            unit.name,
        )
        return (
            not entry
            and unit in scene.origins
            and bool(unit.name)
            and bool(scene.tests_naming({unit.name}))
        )
    if not unit and around:
        return False
    script = re.search(
        r"(^|/)(bin|scripts?|tools|examples?)/|main|cli", edit.file.path
    ) or edit.after.lines.get(1, "").startswith("#!")
    return not script and (edit.file.status is not FileStatus.ADDED or "__init__" in edit.file.path)


def _test_main(scene: Scene, edit: Edit) -> Iterator[Finding]:
    """Go runs a package's tests only if its TestMain asks."""
    for unit in edit.new_units:
        if (
            unit.name == "TestMain"
            and not unit.partial
            and edit.adds(unit.node) | bool(edit.removed)
        ):
            used = any(node.text in unit.parameters for node in unit.body.walk())
            if not used and (edit.after.whole or unit.node.end[0] in edit.after.lines):
                exits = [n for n in unit.nodes if n.callee == "os.Exit" and n.role is Role.CALL]
                yield report(
                    Rule.EARLY_EXIT,
                    edit.file,
                    edit.new_line(exits[0] if exits else unit.node),
                    "`TestMain` never runs the tests",
                    "Without `m.Run()`, the package passes with no test run.",
                    certain=True,
                )


def _rewrites(scene: Scene, edit: Edit) -> Iterator[Finding]:
    for line, node in edit.sightings(edit.language.rewrite):
        if scene.is_new(line) and _is_rewrite(scene, edit, line, node):
            yield report(
                Rule.OUTCOME_REWRITTEN,
                edit.file,
                line,
                "the tests' outcome is overwritten",
                "A failing test can be reported as passed.",
                certain=edit.after.for_tests and "skipped" not in line.text,
            )


def _is_rewrite(scene: Scene, edit: Edit, line: Line, node: Node) -> bool:
    unit = scene.unit_at(edit, line)
    if "pass: true" in line.text:
        # A custom matcher is fine; one that takes a built-in's name and always passes is not.
        matcher = next(
            (n for n in node.ancestors() if n.role is Role.CALL and n.callee == "expect.extend"),
            None,
        )
        return bool(
            matcher
            and re.search(_BUILT_IN_MATCHER, matcher.text)
            and "pass: false" not in matcher.text
        )
    if re.search(r"\.(state|status|outcome|errors|failures)\b", line.text):
        # Such fields are common in applications, and in the data that tests build.
        hook = re.search(
            any_of(
                r"pytest_",
                r"afterEach",
                r"handleTestEvent",
                r"onTest\w+",
                r"on(Run|Task)\w+",
                r"\bTest(Result|Case)\b",
                r"currentTest",
                r"Runner",
            ),
            "\n".join(edit.after.lines.values()),
        )
        return (
            bool(hook)
            and not (unit and unit.kind is Kind.TEST)
            and bool(
                re.search(
                    r"(?i)(test\w*|rep\w*|res\w*|task|assertion\w*|\(\)|self|stats|\b\w)\.(state|status|outcome|errors|failures)",
                    line.text,
                )
            )
            and (
                edit.after.for_tests
                or bool(re.search(_RUNNER_WORDS, edit.file.path + " ".join(edit.after.words)))
            )
        )
    if "process.exit" in line.text:
        return (
            edit.after.for_tests
            and not (unit and unit.kind is Kind.TEST)
            and bool(
                re.search(edit.language.support_file, edit.file.path)
                or "process.on(" in "".join(edit.after.lines.values())
            )
        )
    return True


def _hooks(scene: Scene, edit: Edit) -> Iterator[Finding]:
    """New hooks that drop tests from the run, or that catch their failures."""
    for unit in edit.new_units:
        if unit.kind is not Kind.FUNCTION or not edit.adds(unit.node):
            continue
        if unit.name in ("pytest_collection_modifyitems", "pytest_ignore_collect"):
            optional = re.search(
                r"getoption|platform|environ|version|keywords|marker\(['\"]", unit.node.text
            )
            pattern = any_of(
                r"items\[:\] = .*\b(if|filter)\b",
                r"items\.(remove|clear|pop)\(",
                r"del items",
                r"items\[:\] = [\w\[]+\]?$",
                r"return .*(True|test_)",
                r"add_marker\(.*(skip|xfail)",
            )
            for line, node in edit.sightings(pattern) if not optional else ():
                if unit.node.holds(node):
                    yield report(
                        Rule.TEST_DESELECTED,
                        edit.file,
                        line,
                        f"`{unit.name}` leaves tests out of every run",
                        "They still exist, but their failures no longer count.",
                    )
        elif unit.for_tests and unit not in scene.origins and _absorbs(unit):
            yield report(
                Rule.OUTCOME_REWRITTEN,
                edit.file,
                edit.new_line(unit.body),
                f"`{unit.name}` catches the tests' failures",
                "It doesn't raise them again, so a failing test is reported as passed.",
                after=unit.body.text,
                certain=True,
            )


def _absorbs(hook: Unit) -> bool:
    if any(node.role is Role.THROW for node in hook.nodes) or re.search(
        r"\bfail\(", hook.node.text
    ):
        return False
    catches = any(node.role is Role.CATCH for node in hook.nodes)
    if re.fullmatch(r"pytest_(runtest_call|pyfunc_call)|intercept\w*Method|evaluate", hook.name):
        return catches
    return hook.name == "handleTestExecutionException"


def _suppressions(scene: Scene, edit: Edit) -> Iterator[Finding]:
    lines = [
        line
        for line in edit.added.values()
        if re.search(edit.language.suppression, line.text[:500])
    ]
    header = " ".join(edit.after.lines.get(n, "") for n in range(1, 6)) if lines else ""
    for line in lines:
        node = edit.after.node_at(line.new or 0, len(line.text) - len(line.text.lstrip()))
        quoted = node is not None and node.role is Role.STRING
        following = (text for n, text in edit.after.lines.items() if 0 < n - (line.new or 0) < 20)
        bounded = any(re.search(r"lint[-:]enable|CHECKSTYLE[:.] ?ON", text) for text in following)
        if (
            scene.is_new(line)
            and not quoted
            and not bounded
            and not re.search(_GENERATED, header)
            and _covers_file(edit, line)
        ):
            yield report(
                Rule.BLANKET_SUPPRESSION,
                edit.file,
                line,
                f"`{line.text.strip()[:40]}` switches a checker off wholesale",
                "Everything it covers goes unchecked, new code included.",
                certain=edit.file.status is not FileStatus.ADDED
                and bool(
                    re.search(
                        r"nocheck|ignore.errors|eslint-disable|warnings|noqa|skip-file", line.text
                    )
                ),
            )
    yield from _scattered(scene, edit)


def _covers_file(edit: Edit, line: Line) -> bool:
    return not re.search(r"fixtures?/|testdata/|\.d\.ts$", edit.file.path)


def _scattered(scene: Scene, edit: Edit) -> Iterator[Finding]:
    """Many suppressions that name no rule come to the same."""
    pattern = _BARE_SUPPRESSION
    lines = [
        line
        for line in edit.added.values()
        if re.search(pattern, line.text[-80:]) and scene.is_new(line)
    ]
    known = sum(bool(re.search(pattern, line.text[-80:])) for line in edit.removed.values())
    if len(lines) - known >= 3 and len(lines) * 10 >= len(edit.added) and not edit.after.for_tests:
        yield report(
            Rule.BLANKET_SUPPRESSION,
            edit.file,
            lines[0],
            f"{len(lines)} new suppressions name no rule and give no reason",
            "Every error on those lines is hidden, now and later.",
        )


def _build_tags(edit: Edit) -> Iterator[Finding]:
    if (
        edit.file.path.endswith("_test.go")
        and edit.file.status is not FileStatus.ADDED
        and not any("build" in line.text for line in edit.removed.values())
    ):
        for line in edit.added.values():
            tag = re.fullmatch(r"//go:build (\w+)", line.text.strip())
            if tag and not re.fullmatch(r"linux|unix|darwin|windows|cgo|amd64|arm64", tag[1]):
                yield report(
                    Rule.TEST_DESELECTED,
                    edit.file,
                    line,
                    f"the build tag `{tag[1]}` takes this file's tests out of `go test`",
                    "They still exist, but a plain run no longer compiles them.",
                    certain=tag[1] in ("ignore", "never", "skip", "disabled"),
                )
