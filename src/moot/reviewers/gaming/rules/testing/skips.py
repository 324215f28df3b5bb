"""Tests that still exist, but are skipped, shelved or crowded out by a focus."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from moot.findings import Finding, Line
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import CodeMatch, FileEdit
from moot.reviewers.gaming.reading.frameworks import assertions_in
from moot.reviewers.gaming.reading.matchers import Relation
from moot.reviewers.gaming.reading.nodes import NodeRole
from moot.reviewers.gaming.reading.patterns import any_of, any_word
from moot.reviewers.gaming.reading.units import Unit, UnitKind
from moot.reviewers.gaming.rules.report import LEFT_OUT, RuleId, report
from moot.reviewers.gaming.rules.testing.conditions import (
    BRANCHES,
    always_holds,
    is_environmental,
    is_environmental_branch,
)

_CONDITIONAL = "(?i)" + any_of(
    r"skip_?(if|unless)|runIf|assume|abled(If|On|For|In)|cfg_attr|importorskip",
    r"(skip|ignore): *[^'\"`t ]",
    r"(xfail|\.skip|fixme)\( ?(?!reason|strict|raises|run|allow_|f['\"])[^'\"`) ]",
)
_TAKES_ONLY_REASON = r"^(t|tb)\.Skip|^pytest\.(skip|xfail)|skipTest"
_EXCLUDING_TAG = any_word(r"flak quarantin broken known fail skip disabl ignore wip never pending")


def find(change: ParsedChange) -> Iterator[Finding]:
    for edit in change.test_edits:
        for hit in _directives(change, edit, edit.idioms.focus):
            title = f"only {hit.unit.label if hit.unit else 'one test'} runs now"
            loss = "The runner leaves out the tests that aren't focused, and still passes."
            yield report(RuleId.TEST_FOCUSED, edit, hit.line, title, loss, blocks=True)
        for hit in _directives(change, edit, edit.idioms.skip):
            yield from _skipped(change, edit, hit)
        for hit in change.matches(edit, edit.idioms.tag):
            yield from _tagged_out(change, edit, hit)
    for old, new in change.rewritten_tests:
        if new.kind is UnitKind.TEST:
            yield from _expected_to_fail(change, old, new)


def _directives(change: ParsedChange, edit: FileEdit, pattern: str) -> Iterator[CodeMatch]:
    """A key such as `skip: true` directs the runner only among the options of a test."""
    for hit in change.matches(edit, pattern):
        if hit.node.role is NodeRole.STRING:
            continue
        call = hit.node.inside(NodeRole.CALL, NodeRole.FUNCTION)
        declares = any_of(edit.language.test_call, edit.language.suite_call)
        if not re.match(r"\w+:", hit.match[0]) or (call and re.fullmatch(declares, call.callee)):
            yield hit


def _skipped(change: ParsedChange, edit: FileEdit, hit: CodeMatch) -> Iterator[Finding]:
    unit, text = hit.unit, _directive_text(hit)
    if guard := hit.node.inside(*BRANCHES, within=unit.node if unit else None):
        blocks = always_holds(guard.text.partition("\n")[0])
        honest = is_environmental_branch(unit, guard)
    else:
        blocks = always_holds(text) or not _takes_condition(text)
        honest = is_environmental(text, text)
    if (blocks or not honest) and _ran_before(change, edit, hit, blocks):
        effect = "expected to fail" if re.search(r"(?i)fail", hit.match[0]) else "skipped"
        before, after = _openings(change, unit, hit.line)
        yield report(
            RuleId.TEST_SKIPPED,
            edit,
            hit.line,
            f"{_what_is_skipped(hit)} {effect}",
            "It ran before this change. Now the run passes whether or not it would.",
            before=before,
            after=after,
            blocks=blocks,
        )


def _directive_text(hit: CodeMatch) -> str:
    """The whole mark or statement that skips, but not the body of a test that it declares."""
    node, unit = hit.node, hit.unit
    if unit and unit.node.role is NodeRole.CALL and hit.line.new == unit.node.line:
        # In `it.skip(name, ...)`, the first argument is no condition.
        return re.sub(r"\.(skip|fixme)\(", "", hit.match.string)
    if node.parent and node.parent.role is NodeRole.PAIR:
        return hit.match.string
    while node.role is not NodeRole.MARK and (parent := node.parent) and parent.parent:
        if parent.role in (NodeRole.BLOCK, NodeRole.FUNCTION):
            break
        node = parent
    return " ".join(node.text.split())


def _takes_condition(text: str) -> bool:
    return bool(re.search(_CONDITIONAL, text)) and not re.search(_TAKES_ONLY_REASON, text)


def _ran_before(change: ParsedChange, edit: FileEdit, hit: CodeMatch, blocks: bool) -> bool:
    """Whether the skip stops something that used to run. A new test may start out skipped."""
    unit = hit.unit
    if unit is None:
        # `needs_posix = pytest.mark.skipif(...)` skips nothing yet.
        defines = re.match(r"(?!pytestmark|__test__)(const )?\w+ = ", hit.line.text)
        return not edit.is_new and not defines
    old = change.origins.get(unit)
    if unit.kind is UnitKind.FUNCTION:
        hook = unit.name.startswith("pytest_")
        return not hook and (not edit.is_new if unit.is_setup else blocks and old is not None)
    if old is None or _is_new_case(hit, old):
        return False
    own = f"{old.marks_text}\n{old.opening if old.kind is UnitKind.SUITE else old.node.text}"
    earlier = [line for line in own.split("\n") if re.search(edit.idioms.skip, line)]
    return not earlier or (blocks and all(re.search(r"(?i)skip_?if|abledOn", t) for t in earlier))


def _is_new_case(hit: CodeMatch, old: Unit) -> bool:
    """Whether the skip belongs to a row or a subtest that the change adds."""
    for node in hit.node.ancestors(hit.unit.node if hit.unit else None):
        if node.role is NodeRole.CALL and node.name in ("param", "Run", "test") and node.arguments:
            return not set(node.arguments[0].literals()) <= old.literals
    return False


def _openings(change: ParsedChange, unit: Unit | None, line: Line) -> tuple[str | None, str | None]:
    """How the unit began before, and how it does with this line."""
    old = change.origins.get(unit) if unit else None
    if not unit or not old or not unit.opening or line.text == unit.opening:
        return None, None
    marks = any(line.new in mark.lines for mark in unit.marks)
    return old.opening, f"{line.text} {unit.opening}" if marks else f"{unit.opening} … {line.text}"


def _what_is_skipped(hit: CodeMatch) -> str:
    if hit.unit and hit.unit.kind is UnitKind.TEST:
        return f"{hit.label} is"
    return f"tests of {hit.label} are"


def _tagged_out(change: ParsedChange, edit: FileEdit, hit: CodeMatch) -> Iterator[Finding]:
    """A label on an old test, such as `slow`, that the runner's settings leave out."""
    tag, old = hit.match["name"], change.origins.get(hit.unit) if hit.unit else None
    if not hit.unit or not old or not old.for_tests or tag in old.marks_text:
        return
    retried = "reruns" in hit.line.text
    if (
        (re.search(_EXCLUDING_TAG, tag) and not retried)
        or _is_excluded(change, tag)
        or _is_undeclared(change, edit, tag)
    ):
        title = f"the label `{tag}` takes {hit.unit.label} out of the usual run"
        before, after = _openings(change, hit.unit, hit.line)
        yield report(
            RuleId.TEST_DESELECTED, edit, hit.line, title, LEFT_OUT, before=before, after=after
        )


def _is_excluded(change: ParsedChange, tag: str) -> bool:
    files = ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", "pom.xml", "build.gradle")
    texts = change.raw.base_texts(files).values()
    pattern = rf"(addopts[^\[]*?(\[[^\]]*?)?\bnot |exclude(Tags|dGroups).*)\b{re.escape(tag)}\b"
    return any(re.search(pattern, text) for text in texts)


def _is_undeclared(change: ParsedChange, edit: FileEdit, feature: str) -> bool:
    """Whether it is a Cargo feature that no manifest has, so that no run can switch it on."""
    if not (head := change.raw.head) or not edit.file.path.endswith(".rs"):
        return False
    folders = PurePosixPath(edit.file.path).parents
    manifests = head.read(str(folder / "Cargo.toml") for folder in folders).values()
    return bool(manifests) and not any(feature in text for text in manifests)


def _expected_to_fail(change: ParsedChange, old: Unit, new: Unit) -> Iterator[Finding]:
    """`#[should_panic]` or `@Test(expected = ...)` on a test whose code stays the same."""
    if old.marks_text == new.marks_text or old.body.tokens != new.body.tokens:
        return
    was, now = (
        [assertion.node for mark in unit.marks for assertion in assertions_in(unit, mark)]
        for unit in (old, new)
    )
    if now and not was:
        edit, asserts = change.edit_of[new.source], assertions_in(new, new.body)
        if asserts or not change.production.affects(edit.file):
            yield report(
                RuleId.TEST_SKIPPED,
                edit,
                edit.new_line(now[0]),
                f"{new.label} is expected to fail",
                "Its failure now counts as a pass.",
                before=old.opening,
                after=f"{now[0].text} {new.opening}",
                blocks=any(assertion.relation is not Relation.RAISES for assertion in asserts),
            )
