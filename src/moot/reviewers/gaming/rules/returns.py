"""Tests that leave before their assertions."""

import re
from collections.abc import Iterator

from moot.findings import Finding
from moot.reviewers.gaming.reading.assertions import checks_in, reacts
from moot.reviewers.gaming.reading.conditions import BRANCHES, always_holds, is_environmental_branch
from moot.reviewers.gaming.reading.nodes import Node, Role
from moot.reviewers.gaming.reading.units import Kind, Unit
from moot.reviewers.gaming.report import Rule, report
from moot.reviewers.gaming.scene import Scene

_PLAIN_RESULT = r"Ok\(\(\)\)|None|done\(\)|true|Promise\.resolve\(\)"


def find(scene: Scene) -> Iterator[Finding]:
    for old, new in scene.rewritten_tests:
        if new.kind is Kind.TEST:
            yield from _left_early(scene, old, new)


def _left_early(scene: Scene, old: Unit, new: Unit) -> Iterator[Finding]:
    """A new `return` or `continue` in front of assertions that were there before."""
    edit, home = scene.edit_of[new.source], scene.edit_of[old.source]
    exits = [node for node in new.find(Role.RETURN, Role.CONTINUE) if node.line in edit.added]
    if len(exits) <= sum(n.line in home.removed for n in old.find(Role.RETURN, Role.CONTINUE)):
        return
    known = {check.node.text for check in checks_in(old)}
    checks = [check.node for check in checks_in(new) if check.node.text in known]
    for node in exits:
        left = Role.LOOP if node.role is Role.CONTINUE else Role.FUNCTION
        scope = node.inside(left) or new.function
        passed = next((c for c in checks if c.start >= node.end and scope.holds(c)), None)
        guard = node.inside(*BRANCHES, within=scope)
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
                certain=not guard or always_holds(guard.text.partition("\n")[0]),
            )


def _rule_for(leaving: Node, guard: Node | None) -> Rule:
    if guard and (guard.role is Role.CATCH or re.search(r"(?i)\berr", guard.text)):
        return Rule.FAILURE_SWALLOWED
    return Rule.TEST_SKIPPED if leaving.role is Role.CONTINUE else Rule.EARLY_EXIT


def _is_honest_guard(test: Unit, guard: Node) -> bool:
    """A branch that reports or asserts before it leaves, or that depends on the machine."""
    if reacts(test, guard):
        return True
    condition = guard.condition.text if guard.condition else ""
    planned = re.search(r"(?i)(want|expect|should)_?(err|fail|panic)|skip", condition)
    return bool(planned) or is_environmental_branch(test, guard)
