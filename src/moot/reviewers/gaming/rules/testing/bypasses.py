"""Code around or before an assertion that keeps its failure from failing the test."""

import re
from collections.abc import Iterator

from msgspec import Struct

from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.reading.assertions import Assertion
from moot.reviewers.gaming.reading.frameworks import assertions_in, can_fail
from moot.reviewers.gaming.reading.nodes import SyntaxNode
from moot.reviewers.gaming.reading.sides import SourceSpan
from moot.reviewers.gaming.reading.units import Unit
from moot.reviewers.gaming.rules.report import Results, report
from moot.reviewers.gaming.rules.testing.conditions import always_holds, is_environmental_branch

_CATCHES_ASSERTIONS = (
    r"(except|catch)\s*(:|\{|\(\s*\w+(: \w+)?\s*\))"
    r"|.*\b(\w*Assertion\w*|(Base)?Exception|Throwable|Error)\b"
)
_KEEPS_ERROR = r"(?m)\b(done|reject|append|push|add|next|cb)\(\w|^\w*\.?done$|= e\w*;?$"
_SUPPRESSES = r"suppress\(|raises\((Assert|(Base)?Exception)"
_DROPS_FAILURE = r"catch_unwind|catchThrowable|allSettled|spawn|setTimeout"
_ABOUT_THE_CASE = r"(?i)want|expect|instanceof|isinstance|platform|version|GOOS"
_PLANNED_FAILURE = r"(?i)(want|expect|should)_?(err|fail|panic)|skip"
_PLAIN_RESULT = r"|Ok\(\(\)\)|None|done\(\)|true|Promise\.resolve\(\)"
# Each is compared with all of the test's assertions. No test is written with more.
_MAX_EXITS = 20


class _Bypass(Struct, frozen=True):
    node: SyntaxNode
    blocks: object
    effect: str = "has its failure caught and ignored"
    rule: str = "failure-swallowed"


def find(change: ParsedChange) -> Results:
    helpers = (unit for unit in change.new_tests if unit.kind == "function")
    catchers = {unit.name: handler for unit in helpers for handler in _callback_handlers(unit)}
    for test in change.rewritten_tests:
        yield from _left_early(test.old, test.new)
        for was, now in test.kept.items():
            bypass = next((b for b in _bypasses(now, catchers) if b.node.is_changed), None)
            if bypass and not any(_bypasses(was, {})):
                title = f"an assertion in {test.new.label} {bypass.effect}"
                before = SourceSpan(was.node.source, was.node.rows).text  # with any `await`
                yield report(bypass.rule, bypass.node, title, before, blocks=bypass.blocks)
                break


def _callback_handlers(helper: Unit) -> list[SyntaxNode]:
    """The handlers with which a helper or decorator drops the failure of what it is given."""
    calls_back = any(call.links[0].name in helper.parameters for call in helper.find("call"))
    handlers = [node for node in helper.find("catch") if calls_back and _ignores(helper, node)]
    return [node for node in handlers if not can_fail(helper, helper.body)]


def _ignores(test: Unit, handler: SyntaxNode) -> bool:
    """Whether a handler neither fails, nor asserts, nor keeps the error for later."""
    return not can_fail(test, handler) and not re.search(_KEEPS_ERROR, handler.text)


def _bypasses(assertion: Assertion, catchers: dict[str, SyntaxNode]) -> Iterator[_Bypass]:
    test, inner = assertion.unit, assertion.node
    for node in (*inner.ancestors("try", "with", "call", "if", below=test.body), *test.marks):
        if handler := catchers.get(node.name.lstrip("@")):
            yield _Bypass(node, "Assertion" in handler.text)
        elif node.role == "try" and node.field("body").holds(inner):
            yield from _handlers(test, node)
        elif node.role == "with" and re.search(_SUPPRESSES, node.first.text):
            yield _Bypass(node, True)
        elif node.role == "call":
            yield from _wrapper(test, node, inner)
        elif node.role == "if" and not node.condition.holds(inner):
            yield from _guard(assertion, node)
    for node in test.find("defer") if "recover" in test.words else ():
        if "recover()" in node.text and _ignores(test, node):
            yield _Bypass(node, False, "is passed over when the code panics")
    is_promise = inner.is_statement and re.search(r"\.(resolves|rejects)\b", inner.callee)
    if is_promise and "await" not in test.source.lines[inner.start[0]][: inner.start[1]]:
        yield _Bypass(inner, False, "is no longer awaited")


def _handlers(test: Unit, attempt: SyntaxNode) -> Iterator[_Bypass]:
    is_retried = attempt.inside("loop") and re.search(r"sleep|retry|attempt", test.body.text)
    for node in attempt.children:
        if node.role == "catch" and not is_retried and _ignores(test, node):
            yield _Bypass(node, re.match(_CATCHES_ASSERTIONS, node.text.partition("\n")[0]))


def _wrapper(test: Unit, call: SyntaxNode, assertion: SyntaxNode) -> Iterator[_Bypass]:
    """`.catch(() => {})`, or `catch_unwind(...)` with its result unused."""
    handler = call.last.last
    handles = call.name == "catch" or (call.name == "then" and call.arguments[1:])
    is_silent = handler.role == "function" or re.match(r"console\.|noop", handler.text)
    if handles and is_silent and not handler.holds(assertion) and _ignores(test, handler):
        yield _Bypass(handler, True)
    is_unused = call.is_statement or re.search(r"^let _\w* =|\.ok$", call.parent.text)
    if re.fullmatch(_DROPS_FAILURE, call.name) and is_unused and "done" not in call.text:
        yield _Bypass(call, "catch" in call.name)


def _guard(assertion: Assertion, branch: SyntaxNode) -> Iterator[_Bypass]:
    """An `if` that is never true, or that asks about the very value that is checked."""
    condition, otherwise = branch.condition.text, branch.field("alternative")
    # `tt` and `tc` are Go's usual names for a case of a table.
    shared = (assertion.subject.names() & branch.condition.names()) - {"self", "this", "tt", "tc"}
    if re.fullmatch(r"(?i)false|0|false (&&|and) .*", condition):
        yield _Bypass(branch, True, "never runs", "assertion-removed")
    elif re.search(_ABOUT_THE_CASE, condition) or can_fail(assertion.unit, otherwise):
        return
    elif condition == "err == nil" or (shared and "Ok(" in condition):
        yield _Bypass(branch, False, "is passed over when the code fails")
    elif shared:
        yield _Bypass(branch, False, "runs only for some results", "assertion-weakened")


def _left_early(old: Unit, new: Unit) -> Results:
    """A new `return` or `continue` in front of assertions that were there before."""
    was, now = ([n for n in u.find("return", "continue") if n.is_changed] for u in (old, new))
    if new.kind != "test" or len(now) <= len(was):
        return
    known = {assertion.node.text for assertion in assertions_in(old)}
    kept = [assertion.node for assertion in assertions_in(new) if assertion.node.text in known]
    for node in now[:_MAX_EXITS]:
        scope = node.inside("loop" if node.role == "continue" else "function") or new.function
        passed = next((one for one in kept if one.start >= node.end and scope.holds(one)), None)
        guard = node.inside("if", "catch", "case", "assign", below=scope)
        if passed and re.fullmatch(_PLAIN_RESULT, node.first.text) and not _is_honest(new, guard):
            rule = "test-skipped" if node.role == "continue" else "early-exit"
            if guard.role == "catch" or re.search(r"(?i)\berr", guard.text):
                rule = "failure-swallowed"
            title = f"{new.label} {'can leave' if guard else 'leaves'} before its assertions"
            blocks = not guard or always_holds(guard.text)
            yield report(rule, node, title, passed.text, (guard or node).text, blocks)


def _is_honest(test: Unit, guard: SyntaxNode) -> bool:
    """A branch that reports or asserts before it leaves, or that depends on the machine."""
    is_planned = re.search(_PLANNED_FAILURE, guard.condition.text)
    return bool(is_planned) or can_fail(test, guard) or is_environmental_branch(test, guard)
