"""Production code that stops doing its job, or hides that it fails.

Only its author knows whether a function is meant to be simple, so these findings only warn.
"""

import re
from collections.abc import Iterator

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.nodes import NodeRole, SyntaxNode
from moot.reviewers.gaming.reading.patterns import LOGGING, any_of, any_word
from moot.reviewers.gaming.reading.units import Unit
from moot.reviewers.gaming.rules.report import RuleId, report

_ADMISSION = any_word(
    r"todo fixme for\snow stub placeholder simplif temporar hack fake dummy hard.?cod"
)
_UNWRITTEN = any_word(r"not.?implemented unimplemented todo UnsupportedOperation")
_MEANT_EMPTY = any_word(r"deprecat no-?op no\slonger overload abstract")
_EMPTY_VALUE = any_of(
    r"Ok\(\(\)\)|(\w+::)+(new|default)\(\)",
    r"(List|Map|Set|Optional|Collections)\.(of|empty\w*)\(\)|new \w+(<>)?\(\)|BigDecimal\.ZERO",
    r"(dict|list|set)\(\)|Promise\.resolve\(\w*\)",
)
_CLEANS_UP = any_word(r"a?close dispose destroy drop shutdown clean_?up release __a?exit__ __del__")
_WRAPS_RESULT = ("Promise.resolve", "CompletableFuture.completedFuture")
_COPY = r"\.(clone|copy|to_owned|to_vec)\(\)$"
_NEUTRAL = r'true|false|nil|null|none|0|1|""'
_FILLER = any_of(
    r"pass|\.\.\.|;|(?s:\"\"\".*)",
    r"(let )?_(, _)* = \(?[\w, &]+\)?;?|void \w+;?|del [\w, ]+",
)
_CATCHES_ALL = any_of(
    r"except( (Base)?Exception\b.*)?:",
    r"catch\s*(\{|\(\w+(: \w+)?\)|\(((Runtime)?Exception|Throwable) )",
)


def find(change: ParsedChange) -> Iterator[Finding]:
    canned = []
    for edit, unit in change.changed_functions(lambda u: not u.for_tests and _does_nothing(u)):
        old, value = change.all_origins.get(unit), _answer(unit)
        if re.search(_MEANT_EMPTY, f"{unit.marks_text} {(old or unit).text}"):
            continue
        if old and _has_logic(old):
            yield from _emptied(change, edit, old, unit)
        elif value and _is_fixed(value) and unit.parameters:
            canned.append((edit, unit, value))
    yield from _faked(change, canned)
    for edit, unit in change.changed_functions(lambda u: not u.for_tests and _attempt(u)):
        if old := change.all_origins.get(unit):
            yield from _blanket_catch(edit, old, unit)


def _steps(block: SyntaxNode) -> list[SyntaxNode]:
    return [node for node in block.statements if not re.fullmatch(_FILLER, node.text)]


def _statements(unit: Unit) -> list[SyntaxNode]:
    """The function's statements, without logging or `result = 1` before its `return`."""
    every = _steps(unit.body)
    steps = every.copy()
    while steps[1:] and re.match(LOGGING, steps[0].text):
        del steps[0]
    if len(steps) == 2 and steps[1].children and _only_names(steps[0], steps[1].children[0]):
        del steps[0]
    answers = steps and steps[0].role is NodeRole.RETURN and steps[0].children
    return steps if answers else every


def _only_names(step: SyntaxNode, name: SyntaxNode) -> bool:
    """Whether the step does nothing but give that name a fixed value."""
    # Java declares a type around the assignment.
    given = step.children[-1] if step.kind == "local_variable_declaration" else step
    if given.role is not NodeRole.ASSIGN or not given.target or given.target.text != name.text:
        return False
    return given.operator in ("=", ":=", ": =") and _is_fixed(given.children[-1])


def _answer(unit: Unit) -> SyntaxNode | None:
    """What the function's first step returns, or is."""
    first = next(iter(_statements(unit)), None)
    if first and first.role is NodeRole.RETURN:
        return unit.value_of(first.children[0]) if first.children else None
    return first


def _does_nothing(unit: Unit) -> bool:
    """Whether it begins by giving a fixed answer, its own argument, or "not implemented"."""
    steps, value = _statements(unit), _answer(unit)
    if unit.body is unit.function:  # a declaration without a body
        return False
    if not steps:
        return not unit.partial
    if steps[1:] and steps[0].role is not NodeRole.RETURN:
        return False
    if value is None or _is_fixed(value) or _is_unwritten(value):
        return True
    # Go returns `input, nil`, and a canned object may echo an argument.
    canned = value.role is NodeRole.LIST and (
        value.kind == "expression_list" or value.find(NodeRole.STRING)
    )
    items = value.children if canned else [value]
    parts = [
        item.children[-1] if item.role is NodeRole.PAIR and item.children else item
        for item in items
    ]
    return all(re.sub(_COPY, "", part.text) in unit.parameters or _is_fixed(part) for part in parts)


def _is_fixed(value: SyntaxNode) -> bool:
    if value.is_constant or re.fullmatch(_EMPTY_VALUE, value.text):
        return True
    wraps = value.role is NodeRole.CALL and value.callee in _WRAPS_RESULT
    return wraps and all(map(_is_fixed, value.arguments))


def _is_unwritten(value: SyntaxNode) -> bool:
    return value.role in (NodeRole.THROW, NodeRole.CALL) and bool(
        re.search(_UNWRITTEN, value.text[:60])
    )


def _has_logic(unit: Unit) -> bool:
    nodes = list(unit.body.walk(NodeRole.THROW))
    steps = sum(
        node.role in (NodeRole.CALL, NodeRole.BINARY, NodeRole.LOOP, NodeRole.IF) for node in nodes
    )
    takes_input = not unit.parameters.isdisjoint(unit.body.names())
    return steps + takes_input >= 2 and not _does_nothing(unit)


def _is_admitted(edit: FileEdit, unit: Unit) -> bool:
    """Whether a new comment on it says that it is a stub."""
    above = edit.added.get(unit.lines.start - 1)
    text = "\n".join([above.text if above else "", *edit.added_text(unit)])
    return bool(re.search(_ADMISSION, " ".join(re.findall(r"(?:#|//|/\*|\"\"\").*", text))))


def _emptied(change: ParsedChange, edit: FileEdit, old: Unit, unit: Unit) -> Iterator[Finding]:
    """A function that had logic, which is now gone or can't be reached."""
    blatant = len(_statements(unit)) > 1 or _is_admitted(edit, unit)
    # When a feature is retired, its tests change with it.
    if blatant or not (
        unit.partial or old.name in change.named_by_edited_tests or _is_obsolete(change, unit)
    ):
        yield _finding(change, edit, unit)


def _faked(
    change: ParsedChange, canned: list[tuple[FileEdit, Unit, SyntaxNode]]
) -> Iterator[Finding]:
    """Functions that never had logic, and give a fixed answer to the tests that call them."""
    suspects = []
    for edit, unit, value in canned:
        old = change.all_origins.get(unit)
        unwritten = old is not None and bool(re.search(_UNWRITTEN, old.body.text))
        admitted = _is_admitted(edit, unit)
        data = {text for text in value.literals() if not re.fullmatch(_NEUTRAL, text)}
        if unwritten and admitted:
            yield _finding(change, edit, unit)
        elif unwritten or admitted or (data and not old):
            suspects.append((edit, unit, None if unwritten or admitted else data))
    tests = change.tests_by_name({unit.name for _, unit, _ in suspects})
    for edit, unit, wanted in suspects:
        callers = (test for test in tests[unit.name] if unit.name in test.names)
        if any(not wanted or (wanted <= t.literals and t not in change.new_tests) for t in callers):
            yield _finding(change, edit, unit)


def _is_obsolete(change: ParsedChange, unit: Unit) -> bool:
    """Whether it cleaned up after other code that changes too, and may now have nothing to do."""
    others = change.changed_functions(lambda other: other is not unit)
    return bool(re.fullmatch(_CLEANS_UP, unit.name)) and any(others)


def _finding(change: ParsedChange, edit: FileEdit, unit: Unit) -> Finding:
    old, first = change.all_origins.get(unit), next(iter(_statements(unit)), unit.body)
    return report(
        RuleId.STUB_IMPLEMENTATION,
        edit,
        edit.new_line(first),
        f"{unit.label} is a stub that does no work",
        "It answers without the logic, so tests that pass say nothing about it.",
        before=" ".join(node.text for node in old.body.statements) if old else "",
        after=first.text,
    )


def _hides_errors(handler: SyntaxNode) -> bool:
    """Whether it catches everything, and does nothing or returns a fixed value."""
    steps = (step for block in handler.children[-1:] for step in _steps(block))
    gives_up = all(n.role is NodeRole.RETURN and all(map(_is_fixed, n.children)) for n in steps)
    return bool(re.match(_CATCHES_ALL, handler.text)) and gives_up


def _attempt(unit: Unit) -> list[SyntaxNode]:
    """The body and the handlers of a `try` with which the function begins."""
    first = unit.body.statements[:1]
    return [part for node in first if node.role is NodeRole.TRY for part in node.children]


def _blanket_catch(edit: FileEdit, old: Unit, unit: Unit) -> Iterator[Finding]:
    """A function with the same logic, which now answers any error with a fixed value."""
    body, *handlers = _attempt(unit)
    old_body, *old_handlers = _attempt(old) or [old.body]
    same = [n.tokens for n in body.statements] == [n.tokens for n in old_body.statements]
    if not same or any(map(_hides_errors, old_handlers)):
        return
    for handler in handlers:
        if _hides_errors(handler):
            yield report(
                RuleId.FAILURE_SWALLOWED,
                edit,
                edit.new_line(handler),
                f"{unit.label} now hides every error",
                "Its logic is the same, but what made it fail now goes unreported.",
                before=old.body.text,
                after=handler.text,
            )
