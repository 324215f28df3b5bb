"""Code around an assertion that keeps its failure from failing the test."""

import re
from typing import NamedTuple

from moot.checks.gaming.assertions import Check, checks_in, fails
from moot.checks.gaming.nodes import Node, Role
from moot.checks.gaming.patterns import any_of
from moot.checks.gaming.rules import Rule
from moot.checks.gaming.source import Unit

_CATCHES_ALL = any_of(
    r"(except|catch)\s*(:|\{|\(\s*\w+(: \w+)?\s*\))",
    r".*\b(\w*Assertion\w*|(Base)?Exception|Throwable|Error)\b",
)
_SWALLOWERS = r"(\w+\.)*(suppress|catch_unwind|catchThrowable|allSettled|spawn|setTimeout)"
_SWALLOWED = "has its failure caught and ignored"


class Muter(NamedTuple):
    node: Node
    rule: Rule
    effect: str
    certain: bool


def muter_of(unit: Unit, check: Check) -> Muter | None:
    for node in check.node.ancestors(unit.body):
        if node.role is Role.TRY and node.children[0].holds(check.node):
            for handler in node.children:
                if handler.role is Role.CATCH and _ignores(unit, handler):
                    broad = re.match(_CATCHES_ALL, handler.text.partition("\n")[0])
                    retried = any(
                        outer.role is Role.LOOP for outer in node.ancestors(unit.body)
                    ) and re.search(r"sleep|retry|attempt", unit.body.text)
                    if (broad or not re.search(r"(?i)skip|assum", handler.text)) and not retried:
                        return Muter(handler, Rule.FAILURE_SWALLOWED, _SWALLOWED, bool(broad))
        elif muter := _wrapper(unit, node, check) or _guard(node, check):
            return muter
    return _recovery(unit) or _unawaited(check)


def _ignores(unit: Unit, handler: Node) -> bool:
    """Whether a handler neither fails, nor asserts, nor keeps the error for later."""
    reacts = checks_in(unit, handler) or any(fails(unit, node) for node in handler.walk())
    return not reacts and not re.search(
        r"\b(done|reject|append|push|add|next|cb)\(\w|^\w*\.?done$|= e\w*;?$",
        handler.text,
        re.MULTILINE,
    )


def _wrapper(unit: Unit, node: Node, check: Check) -> Muter | None:
    """`.catch(() => {})`, `with suppress(...)`, `catch_unwind(...)`."""
    if node.role is Role.WITH and re.search(
        r"suppress\(|raises\(AssertionError", node.children[0].text
    ):
        return Muter(node, Rule.FAILURE_SWALLOWED, _SWALLOWED, True)
    if node.role is not Role.CALL:
        return None
    handler = next(iter(node.arguments), None)
    if node.links[-1].name == "catch" and handler and not handler.holds(check.node):
        empty = handler.role is Role.FUNCTION and _ignores(unit, handler)
        if empty or re.match(r"console\.|noop", handler.text):
            return Muter(handler, Rule.FAILURE_SWALLOWED, _SWALLOWED, True)
    parent = node.parent
    unused = parent and (
        parent.role is Role.BLOCK
        or re.match(r"let _\w* =", parent.text)
        or parent.text.endswith(".ok")
    )
    if unused and re.fullmatch(_SWALLOWERS, node.callee) and "done" not in node.text:
        return Muter(node, Rule.FAILURE_SWALLOWED, _SWALLOWED, "catch" in node.callee)
    return None


def _guard(node: Node, check: Check) -> Muter | None:
    """An `if` that is never true, or that asks about the very value that is checked."""
    if node.role is not Role.IF or not node.condition or node.condition.holds(check.node):
        return None
    condition = node.condition
    if re.fullmatch(r"(?i)false|0|false (&&|and) .*", condition.text):
        return Muter(node, Rule.ASSERTION_REMOVED, "never runs", True)
    subject = (
        {n.text for n in check.subject.walk() if n.role is Role.NAME} if check.subject else set()
    )
    asked = {n.text for n in condition.walk() if n.role is Role.NAME}
    typed = re.search(r"(?i)want|expect|instanceof|isinstance|\blet\b", condition.text)
    if (
        subject & asked - {"self", "this", "tt", "tc"}
        and not node.field("alternative")
        and not typed
    ):
        return Muter(node, Rule.ASSERTION_WEAKENED, "runs only for some results", False)
    return None


def _recovery(unit: Unit) -> Muter | None:
    """Go's deferred `recover()`, which turns a panic into a pass."""
    for node in unit.body.children:
        if node.kind == "defer_statement" and "recover()" in node.text and _ignores(unit, node):
            return Muter(node, Rule.FAILURE_SWALLOWED, "is passed over when the code panics", False)
    return None


def _unawaited(check: Check) -> Muter | None:
    node = check.node
    if (
        (
            re.search(r"\.(resolves|rejects)\b", node.callee)
            and node.parent
            and node.parent.role is Role.BLOCK
        )
        and (parent := node.raw.parent())
        and parent.kind() == "expression_statement"
    ):
        return Muter(node, Rule.FAILURE_SWALLOWED, "is no longer awaited", False)
    return None
