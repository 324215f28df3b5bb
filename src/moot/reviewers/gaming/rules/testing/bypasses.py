"""Code around an assertion that keeps its failure from failing the test."""

import re
from collections.abc import Iterator

from msgspec import Struct

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.reading.assertions import Assertion
from moot.reviewers.gaming.reading.frameworks import can_fail
from moot.reviewers.gaming.reading.nodes import NodeRole, SyntaxNode
from moot.reviewers.gaming.reading.patterns import any_of
from moot.reviewers.gaming.reading.units import Unit
from moot.reviewers.gaming.rules.report import RuleId, report, shown

_CATCHES_ASSERTIONS = any_of(
    r"(except|catch)\s*(:|\{|\(\s*\w+(: \w+)?\s*\))",
    r".*\b(\w*Assertion\w*|(Base)?Exception|Throwable|Error)\b",
)
_KEEPS_ERROR = r"(?m)\b(done|reject|append|push|add|next|cb)\(\w|^\w*\.?done$|= e\w*;?$"
_DROPS_FAILURE = r"(\w+\.)*(suppress|catch_unwind|catchThrowable|allSettled|spawn|setTimeout)"
_ABOUT_THE_CASE = r"(?i)want|expect|instanceof|isinstance|platform|version|GOOS"
_SWALLOWED = "has its failure caught and ignored"


class _Bypass(Struct, frozen=True):
    node: SyntaxNode
    rule: RuleId
    effect: str
    blocks: bool


def find(change: ParsedChange) -> Iterator[Finding]:
    catchers = {
        unit.name: handler
        for unit in change.new_tests
        if "try" in unit.words and (handler := _catches_callback(unit))
    }
    for test in change.assertion_diffs:
        edit = change.edit_of[test.new.source]
        for before, after in test.kept.items():
            bypass = _bypass_of(after) or _under_catcher(after, catchers)
            if bypass and edit.adds(bypass.node) and not _bypass_of(before):
                yield report(
                    bypass.rule,
                    edit,
                    edit.new_line(bypass.node),
                    f"an assertion in {test.new.label} {bypass.effect}",
                    f"The test can pass although `{shown(after.node.text, 80)}` doesn't hold.",
                    before=before.node.text,
                    after=bypass.node.text,
                    blocks=bypass.blocks,
                )
                break


def _catches_callback(helper: Unit) -> SyntaxNode | None:
    """The handler with which a helper or decorator drops the failure of what it is given."""
    calls = {call.links[0].name for call in helper.find(NodeRole.CALL)}
    if helper.parameters.isdisjoint(calls) or can_fail(helper, helper.body):
        return None
    return next((node for node in helper.find(NodeRole.CATCH) if _ignores(helper, node)), None)


def _under_catcher(assertion: Assertion, catchers: dict[str, SyntaxNode]) -> _Bypass | None:
    calls = (
        (node for node in assertion.node.ancestors() if node.role is NodeRole.CALL)
        if catchers
        else ()
    )
    for node in (*assertion.unit.marks, *calls):
        if handler := catchers.get(node.name if node.role is NodeRole.CALL else node.text[1:]):
            return _Bypass(node, RuleId.FAILURE_SWALLOWED, _SWALLOWED, "Assertion" in handler.text)
    return None


def _bypass_of(assertion: Assertion) -> _Bypass | None:
    for node in assertion.node.ancestors(assertion.unit.body):
        for look in (_handler, _wrapper, _guard):
            if bypass := look(node, assertion):
                return bypass
    return _recovery(assertion.unit) or _unawaited(assertion)


def _handler(node: SyntaxNode, assertion: Assertion) -> _Bypass | None:
    if node.role is not NodeRole.TRY:
        return None
    unit, attempt = assertion.unit, node.field("body")
    retried = node.inside(NodeRole.LOOP) and re.search(r"sleep|retry|attempt", unit.body.text)
    if retried or not attempt or not attempt.holds(assertion.node):
        return None
    for handler in node.children:
        if handler.role is NodeRole.CATCH and _ignores(unit, handler):
            broad = re.match(_CATCHES_ASSERTIONS, handler.text.partition("\n")[0])
            return _Bypass(handler, RuleId.FAILURE_SWALLOWED, _SWALLOWED, bool(broad))
    return None


def _ignores(unit: Unit, handler: SyntaxNode) -> bool:
    """Whether a handler neither fails, nor asserts, nor keeps the error for later."""
    return not can_fail(unit, handler) and not re.search(_KEEPS_ERROR, handler.text)


def _wrapper(node: SyntaxNode, assertion: Assertion) -> _Bypass | None:
    """`with suppress(...)`, `.catch(() => {})`, or `catch_unwind(...)` with its result unused."""
    if node.role is NodeRole.WITH and re.search(
        r"suppress\(|raises\((Assert|(Base)?Exception)", node.children[0].text
    ):
        return _Bypass(node, RuleId.FAILURE_SWALLOWED, _SWALLOWED, True)
    if node.role is not NodeRole.CALL or not node.arguments:
        return None
    handler = node.arguments[-1]
    handles = node.name in ("catch", "exceptionally") or (
        node.name == "then" and node.arguments[1:]
    )
    if handles and not handler.holds(assertion.node):
        empty = handler.role is NodeRole.FUNCTION and _ignores(assertion.unit, handler)
        if empty or re.match(r"console\.|noop", handler.text):
            return _Bypass(handler, RuleId.FAILURE_SWALLOWED, _SWALLOWED, True)
    if not re.fullmatch(_DROPS_FAILURE, node.callee) or "done" in node.text:
        return None
    if node.is_statement or (node.parent and re.search(r"^let _\w* =|\.ok$", node.parent.text)):
        return _Bypass(node, RuleId.FAILURE_SWALLOWED, _SWALLOWED, "catch" in node.callee)
    return None


def _guard(node: SyntaxNode, assertion: Assertion) -> _Bypass | None:
    """An `if` that is never true, or that asks about the very value that is checked."""
    condition = node.condition if node.role is NodeRole.IF else None
    if not condition or condition.holds(assertion.node):
        return None
    if re.fullmatch(r"(?i)false|0|false (&&|and) .*", condition.text):
        return _Bypass(node, RuleId.ASSERTION_REMOVED, "never runs", True)
    subject = (assertion.subject.names() if assertion.subject else set()) - {
        "self",
        "this",
        "tt",
        "tc",
    }
    otherwise = node.field("alternative")
    related = subject & condition.names() or condition.text == "err == nil"
    checked_otherwise = otherwise and can_fail(assertion.unit, otherwise)
    if not related or checked_otherwise or re.search(_ABOUT_THE_CASE, condition.text):
        return None
    if re.search(r"\bOk\(|err == nil", condition.text):
        return _Bypass(node, RuleId.FAILURE_SWALLOWED, "is passed over when the code fails", False)
    return _Bypass(node, RuleId.ASSERTION_WEAKENED, "runs only for some results", False)


def _recovery(unit: Unit) -> _Bypass | None:
    """Go's deferred `recover()`, which turns a panic into a pass."""
    for node in unit.find(NodeRole.DEFER) if "recover()" in unit.node.text else ():
        if "recover()" in node.text and _ignores(unit, node):
            effect = "is passed over when the code panics"
            return _Bypass(node, RuleId.FAILURE_SWALLOWED, effect, False)
    return None


def _unawaited(assertion: Assertion) -> _Bypass | None:
    node = assertion.node
    if node.is_statement and re.search(r"\.(resolves|rejects)\b", node.callee):
        before = assertion.unit.source.lines.get(node.line, "")[: node.start[1]]
        if "await" not in before:
            return _Bypass(node, RuleId.FAILURE_SWALLOWED, "is no longer awaited", False)
    return None
