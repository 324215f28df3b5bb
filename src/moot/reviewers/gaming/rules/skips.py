"""Tests that still exist, but are skipped, shelved or crowded out by a focus."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from moot.findings import Finding, Line
from moot.reviewers.gaming.edit import Edit, Sighting
from moot.reviewers.gaming.patterns import any_of, any_word
from moot.reviewers.gaming.reading.assertions import checks_in
from moot.reviewers.gaming.reading.conditions import (
    BRANCHES,
    always_holds,
    is_environmental,
    is_environmental_branch,
)
from moot.reviewers.gaming.reading.matchers import Relation
from moot.reviewers.gaming.reading.nodes import Role
from moot.reviewers.gaming.reading.units import Kind, Unit
from moot.reviewers.gaming.report import LEFT_OUT, Rule, report
from moot.reviewers.gaming.scene import Scene

_CONDITIONAL = "(?i)" + any_of(
    r"skip_?(if|unless)|runIf|assume|abled(If|On|For|In)|cfg_attr|importorskip",
    r"(skip|ignore): *[^'\"`t ]",
    r"(xfail|\.skip|fixme)\( ?(?!reason|strict|raises|run|allow_|f['\"])[^'\"`) ]",
)
_TAKES_ONLY_REASON = r"^(t|tb)\.Skip|^pytest\.(skip|xfail)|skipTest"
_SHELVING_TAG = any_word(r"flak quarantin broken known fail skip disabl ignore wip never pending")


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
            yield from _expected_to_fail(scene, old, new)


def _directives(scene: Scene, edit: Edit, pattern: str) -> Iterator[Sighting]:
    """A key such as `skip: true` directs the runner only among the options of a test."""
    for seen in scene.sightings(edit, pattern):
        if seen.node.role is Role.STRING:
            continue
        call = seen.node.inside(Role.CALL, Role.FUNCTION)
        declares = any_of(edit.language.test_call, edit.language.suite_call)
        if not re.match(r"\w+:", seen.match[0]) or (call and re.fullmatch(declares, call.callee)):
            yield seen


def _skipped(scene: Scene, edit: Edit, seen: Sighting) -> Iterator[Finding]:
    unit, text = seen.unit, _directive_text(seen)
    if guard := seen.node.inside(*BRANCHES, within=unit.node if unit else None):
        certain = always_holds(guard.text.partition("\n")[0])
        honest = is_environmental_branch(unit, guard)
    else:
        certain = always_holds(text) or not _takes_condition(text)
        honest = is_environmental(text, text)
    if (certain or not honest) and _ran_before(scene, edit, seen, certain):
        effect = "expected to fail" if re.search(r"(?i)fail", seen.match[0]) else "skipped"
        before, after = _openings(scene, unit, seen.line)
        yield report(
            Rule.TEST_SKIPPED,
            edit.file,
            seen.line,
            f"{_those_skipped(edit, unit)} {effect}",
            "It ran before this change. Now the run passes whether or not it would.",
            before=before,
            after=after,
            certain=certain,
        )


def _directive_text(seen: Sighting) -> str:
    """The whole mark or statement that skips, but not the body of a test that it declares."""
    node, unit = seen.node, seen.unit
    if unit and unit.node.role is Role.CALL and seen.line.new == unit.node.line:
        # In `it.skip(name, ...)`, the first argument is no condition.
        return re.sub(r"\.(skip|fixme)\(", "", seen.match.string)
    if node.parent and node.parent.role is Role.PAIR:
        return seen.match.string
    while node.role is not Role.MARK and (parent := node.parent) and parent.parent:
        if parent.role in (Role.BLOCK, Role.FUNCTION):
            break
        node = parent
    return " ".join(node.text.split())


def _takes_condition(text: str) -> bool:
    return bool(re.search(_CONDITIONAL, text)) and not re.search(_TAKES_ONLY_REASON, text)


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


def _shelved(scene: Scene, edit: Edit, seen: Sighting) -> Iterator[Finding]:
    """A label on an old test, such as `slow`, that the runner's settings leave out."""
    tag, old = seen.match["name"], scene.origins.get(seen.unit) if seen.unit else None
    if not seen.unit or not old or not old.for_tests or tag in old.marking:
        return
    retried = "reruns" in seen.line.text
    if (
        (re.search(_SHELVING_TAG, tag) and not retried)
        or _is_excluded(scene, tag)
        or _is_undeclared(scene, edit, tag)
    ):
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


def _is_undeclared(scene: Scene, edit: Edit, feature: str) -> bool:
    """Whether it is a Cargo feature that no manifest has, so that no run can switch it on."""
    if not (head := scene.change.head) or not edit.file.path.endswith(".rs"):
        return False
    folders = PurePosixPath(edit.file.path).parents
    manifests = head.read(str(folder / "Cargo.toml") for folder in folders).values()
    return bool(manifests) and not any(feature in text for text in manifests)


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
