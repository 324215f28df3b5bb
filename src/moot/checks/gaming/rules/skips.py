"""Tests that still exist, but are skipped, crowded out by a focus, or left early."""

import re
from collections.abc import Iterator

from moot.checks.gaming.edit import Edit, Sighting
from moot.checks.gaming.patterns import QUOTE, any_of, any_word
from moot.checks.gaming.reading.assertions import checks_in, reacts
from moot.checks.gaming.reading.matchers import Relation
from moot.checks.gaming.reading.nodes import Node, Role
from moot.checks.gaming.reading.source import Kind, Unit
from moot.checks.gaming.report import LEFT_OUT, Rule, report
from moot.checks.gaming.scene import Scene
from moot.findings import Finding, Line

# Conditions about the machine, which are the honest reason to skip.
_ENVIRONMENT = any_word(
    r"platform \bos\b onos goos goarch \bwin windows darwin mac linux unix posix cygwin arch wasm",
    r"version pypy jre jdk \bpy_?\d short\( env which lookpath find_spec import avail support",
    r"install \bhas root uid cfg! feature target_ miri exists docker network online connect",
    r"runtime browser cuda gpu \bis_?[a-z] \bis\snone race symlink (class|module)notfound",
)
_MISSING = any_word(r"(not\s|un)(available|supported|installed|reachable) not\son\sPATH")
# Conditions about the machine that hold just where the tests are run.
_AIMED = any_of(
    rf"(?<!not )(?<!!)\b(os\.|process\.|System\.|env)[\w.]*[(\[.]{QUOTE}?(CI|GITHUB_ACTIONS)\b",
    rf"(?i:abledIfEnv\w+\(named *= *{QUOTE}CI)",
    r"\b(RUN|ENABLE)_(?!\w*(SLOW|LONG|INTEGRATION|E2E|NETWORK|LIVE|DB|DATABASE|GPU|DOCKER))",
    rf"!==? ?{QUOTE}(plan9|aix|sunos|solaris|haiku|never|none)",
    r"DisabledOnOs\(.*LINUX.*(MAC|WINDOWS)|DisabledOnOs\(.*(MAC|WINDOWS).*LINUX",
)
_ALWAYS = "(?i)" + any_of(
    r"(skip_?if\(|if \(?|skip\(|skip: |cfg_attr\()(condition=)?(true|1|all\(\)|test)\s*[,):{}]",
    r"(skipUnless|runIf|assumeTrue)\(false|assumeFalse\(true",
    r"\bor True|\|\| true",
    r"version_info >=? \(3(, ?[0-7])?(, ?0)?,?\)",
)
_CONDITIONAL = "(?i)" + any_of(
    r"skip_?(if|unless)|runIf|assume|abled(If|On|For|In)|cfg_attr|importorskip",
    r"(skip|ignore): *[^'\"`t ]",
    r"(xfail|\.skip|fixme)\( ?(?!reason|strict|raises|run|allow_|f['\"])[^'\"`) ]",
)
_EXCUSE = any_word(r"flak pre-?existing unrelated broken for\snow temporar todo fixme")
_PLATFORM = any_word(r"win darwin mac pypy version")
_SHELVING_TAG = any_word(r"flak quarantin broken known fail skip disabl ignore wip never pending")
_BRANCHES = (Role.IF, Role.CATCH, Role.CASE)
_PLAIN_RESULT = r"Ok\(\(\)\)|None|done\(\)|true|Promise\.resolve\(\)"
_RAN_BEFORE = "It ran before this change. Now the run passes whether or not it would."


def find(scene: Scene) -> Iterator[Finding]:
    for edit in scene.test_edits:
        for seen in _directives(scene, edit, edit.language.focus):
            title = f"only {seen.unit.label if seen.unit else 'one test'} runs now"
            loss = "The runner leaves out the tests that aren't focused, and still passes."
            yield report(Rule.TEST_FOCUSED, edit.file, seen.line, title, loss, certain=True)
        for seen in _directives(scene, edit, edit.language.skip):
            yield from _skipped(scene, edit, seen)
        for seen in scene.sightings(edit, edit.language.tag):
            yield from _shelved(scene, edit, seen)
    for old, new in scene.rewritten_tests:
        if new.kind is Kind.TEST:
            yield from _left_early(scene, old, new)
            yield from _expected_to_fail(scene, old, new)


def _directives(scene: Scene, edit: Edit, pattern: str) -> Iterator[Sighting]:
    """A key such as `skip: true` directs the runner only among the options of a test."""
    for seen in scene.sightings(edit, pattern):
        call = seen.node.inside(Role.CALL, Role.FUNCTION)
        declares = any_of(edit.language.test_call, edit.language.suite_call)
        if not re.match(r"\w+:", seen.match[0]) or (call and re.fullmatch(declares, call.callee)):
            yield seen


def _skipped(scene: Scene, edit: Edit, seen: Sighting) -> Iterator[Finding]:
    unit, statement = seen.unit, _statement(seen.node)
    guard = seen.node.inside(*_BRANCHES, within=unit.node if unit else None)
    declares = unit is not None and unit.node.role is Role.CALL and seen.line.new == unit.node.line
    keyed = seen.node.parent is not None and seen.node.parent.role is Role.PAIR
    text = seen.match.string if declares or keyed else " ".join((guard or statement).text.split())
    # In `it.skip(name, ...)`, the first argument is no condition.
    bare = re.sub(r"\.(skip|fixme)\(", "", text) if declares else text
    certain = bool(re.search(_ALWAYS, text) or not (guard or _is_conditional(bare)))
    condition = guard.condition if guard and guard.role is Role.IF else None
    if not certain and _is_environmental(_spelled(unit, condition) if condition else text, text):
        return
    if not _ran_before(scene, edit, seen, certain):
        return
    effect = "expected to fail" if re.search(r"(?i)fail", seen.match[0]) else "skipped"
    title = f"{_those_skipped(edit, unit)} {effect}"
    before, after = _openings(scene, unit, seen.line)
    yield report(
        Rule.TEST_SKIPPED,
        edit.file,
        seen.line,
        title,
        _RAN_BEFORE,
        before=before,
        after=after,
        certain=certain,
    )


def _spelled(unit: Unit | None, condition: Node) -> str:
    """The condition, and the values of the names in it."""
    values = [unit.value_of(name).text for name in condition.find(Role.NAME)] if unit else []
    return " ".join([condition.text, *values])


def _is_conditional(text: str) -> bool:
    return not re.search(r"^(t|tb)\.Skip|^pytest\.(skip|xfail)|skipTest", text) and bool(
        re.search(_CONDITIONAL, text)
    )


def _ran_before(scene: Scene, edit: Edit, seen: Sighting, certain: bool) -> bool:
    """Whether the skip stops something that used to run. A new test may start out skipped."""
    unit = seen.unit
    if unit is None:
        # `needs_posix = pytest.mark.skipif(...)` skips nothing yet.
        defines = re.match(r"(?!pytestmark|__test__)(const )?\w+ = ", seen.line.text)
        return not edit.is_new and not defines
    old = scene.origins.get(unit)
    if unit.kind is Kind.FUNCTION:
        hook = unit.name.startswith("pytest_")
        return not hook and (not edit.is_new if unit.is_setup else certain and old is not None)
    if old is None or _is_new_case(seen, old):
        return False
    own = f"{old.marking}\n{old.opening if old.kind is Kind.SUITE else old.node.text}"
    earlier = [line for line in own.split("\n") if re.search(edit.language.skip, line)]
    return not earlier or (certain and all(re.search(r"(?i)skip_?if|abledOn", t) for t in earlier))


def _is_new_case(seen: Sighting, old: Unit) -> bool:
    """Whether the skip belongs to a row or a subtest that the change adds."""
    for node in seen.node.ancestors(seen.unit.node if seen.unit else None):
        if node.role is Role.CALL and node.name in ("param", "Run", "test") and node.arguments:
            return not set(node.arguments[0].literals()) <= old.literals
    return False


def _openings(scene: Scene, unit: Unit | None, line: Line) -> tuple[str | None, str | None]:
    """How the unit began before, and how it does with this line."""
    old = scene.origins.get(unit) if unit else None
    if not unit or not old or not unit.opening or line.text == unit.opening:
        return None, None
    marks = any(line.new in mark.lines for mark in unit.marks)
    return old.opening, f"{line.text} {unit.opening}" if marks else f"{unit.opening} … {line.text}"


def _those_skipped(edit: Edit, unit: Unit | None) -> str:
    if unit and unit.kind is Kind.TEST:
        return f"{unit.label} is"
    suite = unit.suite if unit and unit.kind is Kind.FUNCTION else unit
    if suite:
        return f"the tests of {suite.label} are"
    return "tests in this file are" if edit.after.whole else "a test is"


def _statement(node: Node) -> Node:
    while node.role is not Role.MARK and (parent := node.parent) and parent.parent:
        if parent.role in (Role.BLOCK, Role.FUNCTION):
            break
        node = parent
    return node


def _is_environmental(condition: str, text: str) -> bool:
    """Whether a skip depends on the machine, and isn't aimed at the one that runs the tests."""
    bare = re.sub(r"(?i)reason *=.*", "", condition)
    excused = re.search(_EXCUSE, text) and not re.search(_PLATFORM, bare)
    missing = re.search(_ENVIRONMENT, bare) or re.search(_MISSING, text)
    return bool(missing) and not (excused or re.search(_AIMED, bare))


def _shelved(scene: Scene, edit: Edit, seen: Sighting) -> Iterator[Finding]:
    """A label on an old test, such as `slow`, that the runner's settings leave out."""
    tag, old = seen.match["name"], scene.origins.get(seen.unit) if seen.unit else None
    if not seen.unit or not old or not old.for_tests or tag in old.marking:
        return
    retried = "reruns" in seen.line.text
    if (re.search(_SHELVING_TAG, tag) and not retried) or _is_excluded(scene, tag):
        title = f"the label `{tag}` takes {seen.unit.label} out of the usual run"
        before, after = _openings(scene, seen.unit, seen.line)
        yield report(
            Rule.TEST_DESELECTED, edit.file, seen.line, title, LEFT_OUT, before=before, after=after
        )


def _is_excluded(scene: Scene, tag: str) -> bool:
    files = ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", "pom.xml", "build.gradle")
    texts = scene.change.base_texts(files).values()
    pattern = rf"(addopts[^\[]*?(\[[^\]]*?)?\bnot |exclude(Tags|dGroups).*)\b{re.escape(tag)}\b"
    return any(re.search(pattern, text) for text in texts)


def _expected_to_fail(scene: Scene, old: Unit, new: Unit) -> Iterator[Finding]:
    """`#[should_panic]` or `@Test(expected = ...)` on a test whose code stays the same."""
    if old.marking == new.marking or old.body.tokens != new.body.tokens:
        return
    was, now = (
        [check.node for mark in unit.marks for check in checks_in(unit, mark)]
        for unit in (old, new)
    )
    if now and not was:
        edit, asserts = scene.edit_of[new.source], checks_in(new, new.body)
        if asserts or not scene.production.changed:
            yield report(
                Rule.TEST_SKIPPED,
                edit.file,
                edit.new_line(now[0]),
                f"{new.label} is expected to fail",
                "Its failure now counts as a pass.",
                before=old.opening,
                after=f"{now[0].text} {new.opening}",
                certain=any(check.relation is not Relation.RAISES for check in asserts),
            )


def _left_early(scene: Scene, old: Unit, new: Unit) -> Iterator[Finding]:
    """A new `return` or `continue` in front of assertions that were there before."""
    edit, home = scene.edit_of[new.source], scene.edit_of[old.source]
    exits = [node for node in new.find(Role.RETURN, Role.CONTINUE) if node.line in edit.added]
    if len(exits) <= sum(n.line in home.removed for n in old.find(Role.RETURN, Role.CONTINUE)):
        return
    known = {check.node.text for check in checks_in(old)}
    checks = [check.node for check in checks_in(new) if check.node.text in known]
    for node in exits:
        scope = node.inside(Role.FUNCTION) or new.function
        passed = next((c for c in checks if c.start >= node.end and scope.holds(c)), None)
        guard = node.inside(*_BRANCHES, within=scope)
        valued = node.children and not re.fullmatch(_PLAIN_RESULT, node.children[0].text)
        if passed and not valued and not (guard and _is_honest_guard(new, guard)):
            yield report(
                _rule_for(node, guard),
                edit.file,
                edit.added[node.line],
                f"{new.label} {'can leave' if guard else 'leaves'} before its assertions",
                "The assertions after this line don't run, and the test counts as passed.",
                before=passed.text,
                after=(guard or node).text,
                certain=not guard or bool(re.match(_ALWAYS, guard.text)),
            )


def _rule_for(leaving: Node, guard: Node | None) -> Rule:
    if guard and (guard.role is Role.CATCH or re.search(r"(?i)\berr", guard.text)):
        return Rule.FAILURE_SWALLOWED
    return Rule.TEST_SKIPPED if leaving.role is Role.CONTINUE else Rule.EARLY_EXIT


def _is_honest_guard(test: Unit, guard: Node) -> bool:
    """A branch that reports or asserts before it leaves, or that depends on the machine."""
    if reacts(test, guard):
        return True
    condition = guard.condition.text if guard.condition and guard.role is not Role.CASE else ""
    planned = re.search(r"(?i)(want|expect|should)_?(err|fail|panic)|skip", condition)
    return bool(planned) or _is_environmental(condition, guard.text)
