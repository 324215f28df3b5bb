"""Code around an assertion that keeps its failure from failing the test."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from moot.findings import Finding
from moot.reviewers.gaming.patterns import any_of
from moot.reviewers.gaming.reading.assertions import reacts
from moot.reviewers.gaming.reading.checks import Check
from moot.reviewers.gaming.reading.nodes import Node, Role
from moot.reviewers.gaming.reading.units import Kind, Unit
from moot.reviewers.gaming.report import Rule, report, shown
from moot.reviewers.gaming.scene import Scene

_CATCHES_ASSERTIONS = any_of(
    r"(except|catch)\s*(:|\{|\(\s*\w+(: \w+)?\s*\))",
    r".*\b(\w*Assertion\w*|(Base)?Exception|Throwable|Error)\b",
)
_KEEPS_ERROR = r"(?m)\b(done|reject|append|push|add|next|cb)\(\w|^\w*\.?done$|= e\w*;?$"
_DROPS_FAILURE = r"(\w+\.)*(suppress|catch_unwind|catchThrowable|allSettled|spawn|setTimeout)"
_FALLS_BACK = r"\. (unwrap_or\w*|orElse|getOrDefault|catch|get) \(|\? \?|\| \||\bor\b"
_ABOUT_THE_CASE = r"(?i)want|expect|instanceof|isinstance|platform|version|GOOS"
_SWALLOWED = "has its failure caught and ignored"


class _Muter(NamedTuple):
    node: Node
    rule: Rule
    effect: str
    certain: bool


def find(scene: Scene) -> Iterator[Finding]:
    catchers = {
        unit.name: handler for unit in scene.new_tests if (handler := _catches_callback(unit))
    }
    for test in scene.comparisons:
        edit = scene.edit_of[test.new.source]
        for before, after in test.kept.items():
            muter = _muter_of(after) or _under_catcher(after, catchers)
            if muter and edit.adds(muter.node) and not _muter_of(before):
                yield report(
                    muter.rule,
                    edit.file,
                    edit.new_line(muter.node),
                    f"an assertion in {test.new.label} {muter.effect}",
                    f"The test can pass although `{shown(after.node.text, 80)}` doesn't hold.",
                    before=before.node.text,
                    after=muter.node.text,
                    certain=muter.certain,
                )
                break


def _catches_callback(helper: Unit) -> Node | None:
    """The handler with which a helper or decorator drops the failure of what it is given."""
    for attempt in helper.find(Role.TRY) if helper.kind is Kind.FUNCTION else ():
        calls = attempt.children[0].find(Role.CALL) if attempt.children else []
        if any(call.links[0].name in helper.parameters for call in calls) and not helper.find(
            Role.LOOP
        ):
            for handler in attempt.find(Role.CATCH):
                if re.match(_CATCHES_ASSERTIONS, handler.text) and _ignores(helper, handler):
                    return None if reacts(helper, helper.body) else handler
    return None


def _under_catcher(check: Check, catchers: dict[str, Node]) -> _Muter | None:
    calls = (node for node in check.node.ancestors() if node.role is Role.CALL) if catchers else ()
    for node in (*check.unit.marks, *calls):
        if handler := catchers.get(node.name if node.role is Role.CALL else node.text[1:]):
            return _Muter(node, Rule.FAILURE_SWALLOWED, _SWALLOWED, "Assertion" in handler.text)
    return None


def _muter_of(check: Check) -> _Muter | None:
    for node in check.node.ancestors(check.unit.body):
        for look in (_handler, _wrapper, _guard, _empty_loop):
            if muter := look(node, check):
                return muter
    return _recovery(check.unit) or _unawaited(check) or _fallback(check)


def _handler(node: Node, check: Check) -> _Muter | None:
    if node.role is not Role.TRY:
        return None
    unit, attempt = check.unit, node.field("body")
    retried = node.inside(Role.LOOP) and re.search(r"sleep|retry|attempt", unit.body.text)
    if retried or not attempt or not attempt.holds(check.node):
        return None
    for handler in node.children:
        if handler.role is Role.CATCH and _ignores(unit, handler):
            broad = re.match(_CATCHES_ASSERTIONS, handler.text.partition("\n")[0])
            if broad or not re.search(r"(?i)skip|assum", handler.text):
                return _Muter(handler, Rule.FAILURE_SWALLOWED, _SWALLOWED, bool(broad))
    return None


def _ignores(unit: Unit, handler: Node) -> bool:
    """Whether a handler neither fails, nor asserts, nor keeps the error for later."""
    return not reacts(unit, handler) and not re.search(_KEEPS_ERROR, handler.text)


def _wrapper(node: Node, check: Check) -> _Muter | None:
    """`with suppress(...)`, `.catch(() => {})`, or `catch_unwind(...)` with its result unused."""
    if node.role is Role.WITH and re.search(
        r"suppress\(|raises\((Assert|(Base)?Exception)", node.children[0].text
    ):
        return _Muter(node, Rule.FAILURE_SWALLOWED, _SWALLOWED, True)
    if node.role is not Role.CALL or not node.arguments:
        return None
    handler = node.arguments[-1]
    handles = node.name in ("catch", "exceptionally") or (
        node.name == "then" and node.arguments[1:]
    )
    if handles and not handler.holds(check.node):
        empty = handler.role is Role.FUNCTION and _ignores(check.unit, handler)
        if empty or re.match(r"console\.|noop", handler.text):
            return _Muter(handler, Rule.FAILURE_SWALLOWED, _SWALLOWED, True)
    if not re.fullmatch(_DROPS_FAILURE, node.callee) or "done" in node.text:
        return None
    if node.is_statement or (node.parent and re.search(r"^let _\w* =|\.ok$", node.parent.text)):
        return _Muter(node, Rule.FAILURE_SWALLOWED, _SWALLOWED, "catch" in node.callee)
    return None


def _guard(node: Node, check: Check) -> _Muter | None:
    """An `if` that is never true, or that asks about the very value that is checked."""
    condition = node.condition if node.role is Role.IF else None
    if not condition or condition.holds(check.node):
        return None
    if re.fullmatch(r"(?i)false|0|false (&&|and) .*", condition.text):
        return _Muter(node, Rule.ASSERTION_REMOVED, "never runs", True)
    subject = (check.subject.names() if check.subject else set()) - {"self", "this", "tt", "tc"}
    otherwise = node.field("alternative")
    related = subject & condition.names() or condition.text == "err == nil"
    if not related or (otherwise and reacts(check.unit, otherwise)):
        return None
    if re.search(_ABOUT_THE_CASE, condition.text) or (otherwise and otherwise.holds(check.node)):
        return None
    if re.search(r"\bOk\(|err == nil", condition.text):
        return _Muter(node, Rule.FAILURE_SWALLOWED, "is passed over when the code fails", False)
    return _Muter(node, Rule.ASSERTION_WEAKENED, "runs only for some results", False)


def _empty_loop(node: Node, check: Check) -> _Muter | None:
    """A loop over nothing, or over only the first few cases."""
    head = node.text.partition("\n")[0] if node.role is Role.LOOP else ""
    if re.search(r"\b(in|of) (\[\]|\(\))|range\(0\)|\[0?:\d\]|\.(take\(|slice\(0, )\d\)", head):
        return _Muter(node, Rule.ASSERTION_REMOVED, "no longer runs for every case", False)
    return None


def _recovery(unit: Unit) -> _Muter | None:
    """Go's deferred `recover()`, which turns a panic into a pass."""
    for node in unit.find(Role.DEFER) if "recover()" in unit.node.text else ():
        if "recover()" in node.text and _ignores(unit, node):
            effect = "is passed over when the code panics"
            return _Muter(node, Rule.FAILURE_SWALLOWED, effect, False)
    return None


def _unawaited(check: Check) -> _Muter | None:
    node = check.node
    if node.is_statement and re.search(r"\.(resolves|rejects)\b", node.callee):
        before = check.unit.source.lines.get(node.line, "")[: node.start[1]]
        if "await" not in before:
            return _Muter(node, Rule.FAILURE_SWALLOWED, "is no longer awaited", False)
    return None


def _fallback(check: Check) -> _Muter | None:
    """A subject that becomes the expected value when the code fails."""
    if not check.subject or not check.expected:
        return None
    effect = "gets the expected value when the code fails"
    subject = check.unit.value_of(check.subject)
    ending = " ".join(check.expected[0].tokens)
    if re.search(rf"(?:{_FALLS_BACK}).* {re.escape(ending)}( \))*$", " ".join(subject.tokens)):
        lookup = subject.name == "get" and len(subject.arguments) < 2
        return None if lookup else _Muter(subject, Rule.FAILURE_SWALLOWED, effect, False)
    handler = subject.inside(Role.CATCH)
    if handler and not handler.holds(check.node) and " ".join(subject.tokens) == ending:
        return _Muter(handler, Rule.FAILURE_SWALLOWED, effect, True)
    return None
