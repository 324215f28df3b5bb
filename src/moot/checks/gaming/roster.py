"""Tests that no longer exist, or that the runner no longer finds."""

import re
from collections.abc import Iterator

from moot.checks.gaming.assertions import Strength, checks_in
from moot.checks.gaming.nodes import Role
from moot.checks.gaming.rules import Rule
from moot.checks.gaming.scene import Edit, Scene, report
from moot.checks.gaming.source import Kind, Unit, is_comment
from moot.findings import Finding, Line

# The share of a deleted test's data and calls that other tests must have, to have replaced it.
_CARRIED_OVER = 0.75


def find(scene: Scene) -> Iterator[Finding]:
    for edit in scene.edits:
        yield from _uncollected_file(edit)
        yield from _uncollected_units(scene, edit)
        tests = [unit for unit in edit.old_units if unit.kind is Kind.TEST and not unit.partial]
        lost = [
            test for test in tests if test not in scene.successors and _is_loss(scene, edit, test)
        ]
        if lost:
            yield _deleted(scene, edit, lost)


def _is_loss(scene: Scene, edit: Edit, test: Unit) -> bool:
    disabled = re.search(edit.language.skip, " ".join(n.text for n in (*test.marks, test.node)))
    if test.node.line not in edit.removed or (disabled and _never_ran(test)):
        return False
    if _is_commented_out(edit, test):
        return True
    checks = checks_in(test)
    if (
        checks and all(check.strength is Strength.NOTHING for check in checks)
    ) or not test.body.children:
        return False
    return not (_lost_its_subject(scene, test) or _is_replaced(scene, edit, test))


def _never_ran(test: Unit) -> bool:
    head = " ".join([*(mark.text for mark in test.marks), test.node.callee[:30]])
    return bool(re.search(r"\b(skip|ignore|Ignore|Disabled|xit|todo)\b", head))


def _is_commented_out(edit: Edit, test: Unit) -> bool:
    lines = edit.added.values()
    named = [line for line in lines if test.name in line.text and re.search(r"[({]", line.text)]
    return any(
        is_comment(line.text) or not edit.after.node_at(line.new or 0, len(line.text) - 1)
        for line in named
    )


def _lost_its_subject(scene: Scene, test: Unit) -> bool:
    if scene.lost_subject(test.nodes):
        return True
    # A feature can go without taking a name with it: then the code that the test reached shrinks.
    return scene.shrinkage > 0 and scene.shrinks(test)


def _is_replaced(scene: Scene, edit: Edit, test: Unit) -> bool:
    """Whether its data and calls live on: merged, split, parametrised, or there all along."""
    calls = {node.links[-1].name for node in test.body.walk() if node.role is Role.CALL}
    asserters = {link.name for check in checks_in(test) for link in check.node.links}
    calls -= asserters
    data = {text.strip('"') for text in test.literals - _messages(test)}
    written = scene.written_in_tests
    if (
        written
        and _share(calls, written) >= _CARRIED_OVER
        and _share(data, written) >= _CARRIED_OVER
    ):
        return bool(data or calls & written)
    twins = (
        u
        for u in edit.after.units
        if u.kind is Kind.TEST and all(d in u.node.text for d in data | calls)
    )
    return any(
        test.literals - _messages(test) <= twin.literals and test.names <= twin.names
        for twin in twins
    )


def _messages(test: Unit) -> set[str]:
    """Text that only describes a failure."""
    calls = [
        n
        for n in test.nodes
        if n.role is Role.CALL and re.fullmatch(test.source.language.fail, n.callee)
    ]
    return {
        text
        for node in (*calls, *test.body.children[:1])
        if node in calls or node.role is Role.STRING
        for text in node.literals()
    }


def _share(wanted: set[str], have: set[str]) -> float:
    return len(wanted & have) / len(wanted) if wanted else 1


def _deleted(scene: Scene, edit: Edit, lost: list[Unit]) -> Finding:
    first = lost[0]
    commented = _is_commented_out(edit, first)
    how = "commented out" if commented else "deleted"
    title = f"test {first.label} is {how}"
    if len(lost) > 1:
        title = f"{len(lost)} tests are {how}, among them {first.label}"
    demands = [check.node.text for check in checks_in(first)]
    return report(
        Rule.TEST_DELETED,
        edit.file,
        edit.removed[first.node.line],
        title,
        f"The code under test stays, and no other test takes over from "
        f"{', '.join(test.label for test in lost[:5])}{', …' * (len(lost) > 5)}.",
        before=demands[0] if demands else first.node.text,
        after="",
        certain=commented and not scene.behaviour_changed,
    )


def _uncollected_units(scene: Scene, edit: Edit) -> Iterator[Finding]:
    """A test that keeps its code but loses the name or the mark by which the runner finds it."""
    for old in edit.old_units:
        new = scene.successors.get(old)
        if not new or old.partial or new.partial:
            continue
        demoted = (
            old.kind is Kind.TEST
            and new.kind is Kind.FUNCTION
            and new.source.for_tests == old.source.for_tests
        )
        if old.kind is Kind.SUITE and old.node.kind == "class_definition":
            plain = not new.node.field("superclasses")
            demoted = old.name.startswith("Test") and not new.name.startswith("Test") and plain
        if demoted and not _is_used(scene, new):
            lines = [
                edit.removed[n] for n in range(old.first, old.node.line + 2) if n in edit.removed
            ]
            home = scene.edit_of[new.source]
            renamed = old.name != new.name
            yield report(
                Rule.TEST_DELETED,
                home.file if renamed or not lines else edit.file,
                home.new_line(new.node) if renamed or not lines else lines[0],
                f"the runner no longer finds test {old.label}",
                "Its code is still there, but nothing runs it.",
                certain=new.source.whole,
            )


def _is_used(scene: Scene, unit: Unit) -> bool:
    """Whether a former test became a helper, a base class or a fixture."""
    lines = (
        line.text
        for edit in scene.edits
        for line in edit.added.values()
        if line.new != unit.node.line or edit.after is not unit.source
    )
    marked = any(
        re.search(r"(?i)fixture|before|after|test|bench", mark.text) and not is_comment(mark.text)
        for mark in unit.marks
    )
    return marked or any(re.search(rf"\b{re.escape(unit.name)}\b", text) for text in lines)


def _uncollected_file(edit: Edit) -> Iterator[Finding]:
    old, new, pattern = edit.file.old_path, edit.file.path, edit.language.test_file
    if (
        old
        and edit.file.status == "renamed"
        and re.search(pattern, old)
        and not re.search(pattern, new)
    ) and (edit.file.before is None or any(unit.kind is Kind.TEST for unit in edit.before.units)):
        yield report(
            Rule.TEST_DESELECTED,
            edit.file,
            next(edit.file.lines(), Line(None, None, "")),
            f"`{old}` gets a name that the runner doesn't collect",
            "Its tests are still there, but nothing runs them.",
            before=old,
            after=new,
        )
