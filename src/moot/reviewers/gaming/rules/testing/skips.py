"""Tests that still exist, but are skipped, expected to fail, or crowded out by a focus."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import CodeMatch, FileEdit
from moot.reviewers.gaming.reading.frameworks import assertions_in
from moot.reviewers.gaming.reading.patterns import any_of
from moot.reviewers.gaming.reading.units import Unit
from moot.reviewers.gaming.rules.report import Results, report
from moot.reviewers.gaming.rules.testing import conditions

_TAKES_CONDITION = r"(?i)^(?!(t|tb)\.Skip|pytest\.(skip|xfail)\().*" + any_of(
    r"skip_?(if|unless)|runIf|assume|abled(If|On|For|In)|cfg_attr",
    r"(skip|ignore): *[^'\"`t ]",
    r"(xfail|\.skip|fixme)\( ?(?!reason|strict|raises|run|allow_|f['\"])[^'\"`) ]",
)
# Each is compared with the whole of its test. No test is written with more.
_MAX_SKIPS = 50


def find(change: ParsedChange) -> Results:
    for edit in change.test_edits:
        for hit in _directives(edit, edit.idioms.focus):
            focused = hit.unit.label if hit.unit.name else "one test"
            yield report("test-focused", hit, f"only {focused} runs now", blocks=True)
        for unit, hits in groupby(_directives(edit, edit.idioms.skip), lambda hit: hit.unit):
            old = change.origins.get(unit)
            yield from (_skipped(edit, hit, old) for hit in islice(hits, _MAX_SKIPS))
    for test in change.rewritten_tests:
        yield _expected_to_fail(change, test.old, test.new)


def _directives(edit: FileEdit, pattern: str) -> Iterator[CodeMatch]:
    """A key such as `skip: true` directs the runner only among the options of a test."""
    declares = any_of(edit.language.test_call, edit.language.suite_call)
    for hit in edit.matches(pattern):
        is_option = re.fullmatch(declares, hit.node.inside("call", "function").callee)
        if hit.node.role != "string" and (is_option or not re.match(r"\w+:", hit.match[0])):
            yield hit


def _skipped(edit: FileEdit, hit: CodeMatch, old: Unit | None) -> Finding | None:
    unit, text = hit.unit, _directive_text(hit)
    if guard := hit.node.inside("if", "catch", "case", below=unit.node):
        blocks = conditions.always_holds(guard.text)
        is_honest = conditions.is_environmental_branch(unit, guard)
    else:
        blocks = conditions.always_holds(text) or not re.search(_TAKES_CONDITION, text)
        is_honest = conditions.is_environmental(text, text)
    if (is_honest and not blocks) or not _ran_before(edit, hit, old, blocks):
        return None
    what = f"{unit.label} is" if unit.kind == "test" else f"tests of {unit.label} are"
    effect = "expected to fail" if "fail" in hit.match[0].lower() else "skipped"
    before = old.opening if old else ""
    return report("test-skipped", hit, f"{what} {effect}", before, blocks=blocks)


def _directive_text(hit: CodeMatch) -> str:
    """The whole mark or statement that skips, but not the body of a test that it declares."""
    node = hit.node
    if hit.unit.node.role == "call" and hit.row == hit.unit.node.rows.start:
        # In `it.skip(name, ...)`, the first argument is no condition.
        return re.sub(r"\.(skip|fixme)\(", "", hit.match.string)
    if node.parent.role == "pair":
        return hit.match.string
    while node.role != "mark" and node.parent.role not in ("block", "function") and node.depth > 2:
        node = node.parent
    return " ".join(node.text.split())


def _ran_before(edit: FileEdit, hit: CodeMatch, old: Unit | None, blocks: bool) -> bool:
    """Whether the skip stops something that used to run. A new test may start out skipped."""
    unit = hit.unit
    if unit.kind == "file" or unit.is_setup:
        # `needs_posix = pytest.mark.skipif(...)` skips nothing yet. Hooks have their own rule.
        only_defines = re.match(r"(?!pytestmark|__test__)(const )?\w+ = ", hit.text)
        return not (edit.is_new or only_defines or unit.name.startswith("pytest_"))
    if not old or unit.kind == "function":
        return bool(old and blocks)
    # The skip may belong to a row or a subtest that the change adds.
    for call in hit.node.ancestors("call", below=unit.node):
        if call.name in ("param", "Run", "test") and set(call.last.first.literals()) - old.literals:
            return False
    own = f"{old.marks_text}\n{old.opening}" if old.kind == "suite" else old.text
    earlier = [line for line in own.split("\n") if re.search(edit.idioms.skip, line)]
    return all(blocks and re.search(r"(?i)skip_?if|abledOn", line) for line in earlier)


def _expected_to_fail(change: ParsedChange, old: Unit, new: Unit) -> Finding | None:
    """`#[should_panic]` or `@Test(expected = ...)` on a test whose code stays the same."""
    was, now = ([mark for mark in u.marks if assertions_in(u, mark)] for u in (old, new))
    if was or not now or old.body.tokens != new.body.tokens:
        return None
    assertions = assertions_in(new, new.body)
    if not assertions and change.production.affects(new):
        return None
    blocks = any(assertion.relation != "raises" for assertion in assertions)
    return report("test-skipped", now[0], f"{new.label} is expected to fail", blocks=blocks)
