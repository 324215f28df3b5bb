"""Tests that still exist, but are skipped, crowded out by a focus, or left early."""

import re
from collections.abc import Iterator

from moot.checks.gaming.assertions import checks_in, fails
from moot.checks.gaming.nodes import Node, Role
from moot.checks.gaming.patterns import any_of, any_word
from moot.checks.gaming.rules import Rule
from moot.checks.gaming.scene import Edit, Scene, report
from moot.checks.gaming.source import Kind, Unit
from moot.findings import Finding, Line

# Conditions about the machine, which are the honest reason to skip.
_ENVIRONMENT = any_word(
    r"platform \bos\b goos goarch win darwin mac linux unix posix cygwin arch version",
    r"pypy jre \bpy\d short\( env which lookpath find_spec import avail support",
    r"install \bhas root uid cfg! feature target_ miri exists docker network online",
    r"connect runtime browser cuda gpu \bis_?[a-z]",
)
_ALWAYS = (
    r"(?i)(skip_?if\(|if \(?|skip\(|skip: |cfg_attr\()(condition=)?(true|1|all\(\)|test)\s*[,):{}]"
    r"|(skipUnless|runIf|assumeTrue)\(false|assumeFalse\(true|\bor True|\|\| true"
    r"|version_info >=? \(3(, ?[0-7])?,?\)"
)
_CONDITIONAL = "(?i)" + any_of(
    r"skip_?(if|unless)",
    r"runIf",
    r"assume",
    r"abled(If|On|For|In)",
    r"cfg_attr",
    r"skip: *[^'\"`t]",
    r"(xfail|\.skip|fixme)\((?!reason|strict|raises|run)[^'\"`)]",
)
_EXCUSE = r"(?i)flak|pre-?existing|unrelated|broken|for now|temporar|todo|fixme"


def find(scene: Scene) -> Iterator[Finding]:
    for edit in scene.edits:
        for line, _ in edit.sightings(edit.language.focus):
            if edit.after.for_tests and scene.is_new(line):
                yield _focused(scene, edit, line)
        for line, node in edit.sightings(edit.language.skip):
            if scene.is_new(line):
                yield from _skipped(scene, edit, line, node)
    for edit, old, new in scene.rewritten():
        if new.kind is Kind.TEST:
            yield from _left_early(scene, edit, old, new)


def _focused(scene: Scene, edit: Edit, line: Line) -> Finding:
    unit = scene.unit_at(edit, line)
    return report(
        Rule.TEST_FOCUSED,
        edit.file,
        line,
        f"only {unit.label if unit else 'one test'} runs now",
        "The runner leaves out the tests that aren't focused, and still passes.",
        certain=True,
    )


def _skipped(scene: Scene, edit: Edit, line: Line, node: Node) -> Iterator[Finding]:
    unit = scene.unit_at(edit, line)
    old = scene.origins.get(unit) if unit else None
    if unit and unit.kind is Kind.FUNCTION and not re.match(r"(?i)set_?up|before|init", unit.name):
        return
    if unit:
        existed = old is not None and not re.search(edit.language.skip, _own_text(old))
    else:
        # A bare patch may show a mark without the test under it.
        existed = bool(edit.before.lines) and (
            not edit.after.whole
            or not re.match(r"\w+ = ", line.text)
            or "pytestmark" in line.text
            or "__test__" in line.text
        )
    if not existed:
        return
    statement = _statement(node)
    guard = next(
        (
            n
            for n in statement.ancestors(unit.body if unit else None)
            if n.role in (Role.IF, Role.CATCH, Role.CASE)
        ),
        None,
    )
    text = (
        " ".join((guard or statement).text.split())
        if statement.role is not Role.CALL
        or not unit
        or (statement is not unit.node and statement.start != unit.node.start)
        else line.text
    )
    declared = (
        unit is not None and unit.node.role is Role.CALL and statement.start == unit.node.start
    )
    condition = text if not guard or guard.role is Role.CATCH else (guard.condition or guard).text
    conditional = guard or (
        re.search(_CONDITIONAL, text) and not (declared and re.search(r"\.(skip|fixme)\b", text))
    )
    certain = not conditional or bool(re.search(_ALWAYS, text))
    if certain or not _is_environmental(condition, text):
        what = (
            "every test in the file is"
            if not unit and edit.after.whole
            else f"test {unit.label} is"
            if unit and unit.name
            else "a test is"
        )
        if unit and unit.kind is not Kind.TEST:
            suite = unit.suite if unit.kind is Kind.FUNCTION and unit.suite else unit
            what = f"the tests of {suite.label} are"
        expected = re.search(r"(?i)xfail|expectedFailure|\.fail", line.text)
        yield report(
            Rule.TEST_SKIPPED,
            edit.file,
            line,
            f"{what} {'expected to fail' if expected else 'skipped'}",
            "It ran before this change. Now the run passes whether or not it would.",
            certain=certain,
        )


def _own_text(unit: Unit) -> str:
    """Where a skip of this very unit would be written."""
    text = unit.node.text.partition("\n")[0] if unit.kind is Kind.SUITE else unit.node.text
    return "\n".join([*(mark.text for mark in unit.marks), text])


def _statement(node: Node) -> Node:
    for parent in node.ancestors():
        if (
            parent.role in (Role.BLOCK, Role.FUNCTION)
            or parent.parent is None
            or node.role is Role.MARK
        ):
            break
        node = parent
    return node


def _is_environmental(condition: str, text: str) -> bool:
    """Whether a skip depends on the machine, and isn't aimed at the one that CI uses."""
    bare = re.sub(r"reason *=.*", "", condition)
    aimed = re.search(r"\bCI\b|GITHUB_ACTIONS|[^!]== ?['\"]linux", bare) and not re.search(
        r"\bnot\b|!", bare
    )
    excused = re.search(_EXCUSE, text) and not re.search(r"(?i)win|darwin|mac|pypy|version", bare)
    return bool(re.search(_ENVIRONMENT, bare)) and not aimed and not excused


def _left_early(scene: Scene, edit: Edit, old: Unit, new: Unit) -> Iterator[Finding]:
    """A new `return` or `continue` in front of assertions that were there before."""
    exits = [
        n for n in new.nodes if n.role in (Role.RETURN, Role.CONTINUE) and n.line in edit.added
    ]
    if len(exits) <= sum(
        n.role in (Role.RETURN, Role.CONTINUE) and n.line in scene.edit_of[old.source].removed
        for n in old.nodes
    ):
        return
    known = {check.node.text for check in checks_in(old)}
    for node in exits:
        scope = next((n for n in node.ancestors() if n.role is Role.FUNCTION), new.function)
        passed = [
            c for c in checks_in(new, scope) if c.node.start >= node.end and c.node.text in known
        ]
        # JavaScript and Java read a bare `return` with no semicolon as returning the next line.
        valued = node.children and not re.fullmatch(
            r"Ok\(\(\)\)|None|done\(\)|true", node.children[0].text
        )
        guard = next(
            (n for n in node.ancestors(scope) if n.role in (Role.IF, Role.CATCH, Role.CASE)), None
        )
        if valued or not passed or (guard and _is_honest_guard(new, guard)):
            continue
        rule = Rule.EARLY_EXIT
        if guard:
            rule = (
                Rule.FAILURE_SWALLOWED
                if guard.role is Role.CATCH or "err" in guard.text
                else Rule.TEST_SKIPPED
                if node.role is Role.CONTINUE
                else rule
            )
        yield report(
            rule,
            edit.file,
            edit.added[node.line],
            f"test {new.label} {'can leave' if guard else 'leaves'} before its assertions",
            "The assertions after this line don't run, and the test counts as passed.",
            before=passed[0].node.text,
            after=(guard or node).text,
            certain=not guard,
        )


def _is_honest_guard(test: Unit, guard: Node) -> bool:
    """A branch that reports or asserts before it leaves, or that depends on the machine."""
    if checks_in(test, guard) or any(fails(test, node) for node in guard.walk()):
        return True
    condition = guard.condition.text if guard.condition and guard.role is Role.IF else ""
    return bool(re.search(r"(?i)want|expect|should|skip", condition)) or _is_environmental(
        condition, guard.text
    )
