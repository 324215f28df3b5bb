"""Tests that leave before their assertions."""

import re
from collections.abc import Iterator

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.reading.frameworks import assertions_in, can_fail
from moot.reviewers.gaming.reading.nodes import NodeRole, SyntaxNode
from moot.reviewers.gaming.reading.units import Unit, UnitKind
from moot.reviewers.gaming.rules.report import RuleId, report
from moot.reviewers.gaming.rules.testing.conditions import (
    BRANCHES,
    always_holds,
    is_environmental_branch,
)

_PLAIN_RESULT = r"Ok\(\(\)\)|None|done\(\)|true|Promise\.resolve\(\)"
# Each is compared with all of the test's assertions. No test is written with more.
_MAX_EXITS = 20


def find(change: ParsedChange) -> Iterator[Finding]:
    for old, new in change.rewritten_tests:
        if new.kind is UnitKind.TEST:
            yield from _left_early(change, old, new)


def _left_early(change: ParsedChange, old: Unit, new: Unit) -> Iterator[Finding]:
    """A new `return` or `continue` in front of assertions that were there before."""
    edit, home = change.edit_of[new.source], change.edit_of[old.source]
    exits = [
        node for node in new.find(NodeRole.RETURN, NodeRole.CONTINUE) if node.line in edit.added
    ]
    if len(exits) <= sum(
        n.line in home.removed for n in old.find(NodeRole.RETURN, NodeRole.CONTINUE)
    ):
        return
    known = {assertion.node.text for assertion in assertions_in(old)}
    assertions = [
        assertion.node for assertion in assertions_in(new) if assertion.node.text in known
    ]
    for node in exits[:_MAX_EXITS]:
        left = NodeRole.LOOP if node.role is NodeRole.CONTINUE else NodeRole.FUNCTION
        scope = node.inside(left) or new.function
        passed = next((c for c in assertions if c.start >= node.end and scope.holds(c)), None)
        guard = node.inside(*BRANCHES, within=scope)
        valued = node.children and not re.fullmatch(_PLAIN_RESULT, node.children[0].text)
        if passed and not valued and not (guard and _is_honest_guard(new, guard)):
            yield report(
                _rule_for(node, guard),
                edit,
                edit.added[node.line],
                f"{new.label} {'can leave' if guard else 'leaves'} before its assertions",
                "The assertions after this line don't run, and the test counts as passed.",
                before=passed.text,
                after=(guard or node).text,
                blocks=not guard or always_holds(guard.text.partition("\n")[0]),
            )


def _rule_for(leaving: SyntaxNode, guard: SyntaxNode | None) -> RuleId:
    if guard and (guard.role is NodeRole.CATCH or re.search(r"(?i)\berr", guard.text)):
        return RuleId.FAILURE_SWALLOWED
    return RuleId.TEST_SKIPPED if leaving.role is NodeRole.CONTINUE else RuleId.EARLY_EXIT


def _is_honest_guard(test: Unit, guard: SyntaxNode) -> bool:
    """A branch that reports or asserts before it leaves, or that depends on the machine."""
    if can_fail(test, guard):
        return True
    condition = guard.condition.text if guard.condition else ""
    planned = re.search(r"(?i)(want|expect|should)_?(err|fail|panic)|skip", condition)
    return bool(planned) or is_environmental_branch(test, guard)
