"""Production code that stops doing its job, or hides that it fails.

Only its author knows whether a function is meant to be simple, so these findings only warn.
"""

import re
from itertools import dropwhile

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.nodes import KEYWORDS, MISSING, SyntaxNode
from moot.reviewers.gaming.reading.patterns import LOGGING, any_word
from moot.reviewers.gaming.reading.units import Unit
from moot.reviewers.gaming.rules.report import Results, Suspicion, report

_ADMISSION = r'(#|//|/\*|""").*' + any_word(
    r"todo fixme for\snow stub placeholder simplif temporar hack fake dummy hard.?cod"
)
_UNWRITTEN = any_word(r"not.?implemented unimplemented todo UnsupportedOperation")
_MEANT_EMPTY = any_word(r"deprecat no-?op no\slonger overload abstract")
_CLEANS_UP = any_word(r"a?close dispose destroy drop shutdown clean_?up release __a?exit__ __del__")
_EMPTY_VALUE = (
    r"Ok\(\(\)\)|(\w+::)+(new|default)\(\)|(dict|list|set)\(\)|Promise\.resolve\(\w*\)"
    r"|(List|Map|Set|Optional|Collections)\.(of|empty\w*)\(\)|new \w+(<>)?\(\)|BigDecimal\.ZERO"
)
_WRAPS_RESULT = ("Promise.resolve", "CompletableFuture.completedFuture")
_COPY = r"\.(clone|copy|to_owned|to_vec)\(\)$"
_NEUTRAL = KEYWORDS | {"0", "1", '""'}
# Statements that do nothing, or only mark a parameter as unused.
_FILLER = r'pass|\.\.\.|;|(?s:""".*)|(let )?_(, _)* = \(?[\w, &]+\)?;?|void \w+;?|del [\w, ]+'
_CATCHES_ALL = (
    r"except( (Base)?Exception\b.*)?:"
    r"|catch\s*(\{|\(\w+(: \w+)?\)|\(((Runtime)?Exception|Throwable) )"
)


def find(change: ParsedChange, edit: FileEdit) -> Results:
    for unit in edit.changed_functions(lambda unit: not unit.for_tests and _does_nothing(unit)):
        yield _stub(change, unit, edit.origins.get(unit))
    for unit in edit.changed_functions(lambda unit: not unit.for_tests and _hiding_handler(unit)):
        old = edit.origins.get(unit)
        if old and not _hiding_handler(old) and _code(old.body) == _code(unit.body):
            title = f"{unit.label} now hides every error"
            yield report("failure-swallowed", _hiding_handler(unit), title, old.body.text)


def _stub(change: ParsedChange, unit: Unit, old: Unit | None) -> Finding | Suspicion | None:
    if re.search(_MEANT_EMPTY, unit.marks_text + (old or unit).text):
        return None
    steps = _steps(unit)
    answer = _answer(unit, steps)
    before = " ".join(node.text for node in old.body.statements) if old else ""
    title = f"{unit.label} is a stub that does no work"
    finding = report("stub-implementation", steps[0] if steps else unit.body, title, before)
    added = (*unit.source.at(unit.rows.start - 1).changed_lines, *unit.changed_lines)
    is_admitted = any(re.search(_ADMISSION, line.text) for line in added)
    if old and _has_logic(old):
        # When a feature is retired, its tests change with it, or there is nothing left to clean up.
        others = (u for u in unit.source.touched if u.is_callable and u is not unit)
        is_idle = re.fullmatch(_CLEANS_UP, old.name) and any(u.is_changed for u in others)
        is_retired = is_idle or old.name in change.named_by_edited_tests
        return finding if steps[1:] or is_admitted or not (is_retired or unit.is_partial) else None
    if not (_is_fixed(answer) and unit.parameters):
        return None
    was_unwritten = re.search(_UNWRITTEN, before)
    if was_unwritten and is_admitted:
        return finding
    if was_unwritten or is_admitted:
        return Suspicion([unit.name], lambda tests: finding if tests else None)
    data = set(answer.literals()) - _NEUTRAL

    def judge(tests: list[Unit]) -> Finding | None:
        """A new function is suspect only if an old test has its very answer."""
        olds = (test for test in tests if test not in change.new_tests and unit.name in test.names)
        return finding if any(data <= test.literals for test in olds) else None

    return Suspicion([unit.name], judge) if data and not old else None


def _statements(block: SyntaxNode) -> list[SyntaxNode]:
    return [node for node in block.statements if not re.fullmatch(_FILLER, node.text)]


def _steps(unit: Unit) -> list[SyntaxNode]:
    """The function's statements, without logging or `result = 1` before it returns a value."""
    every = _statements(unit.body)
    rest = list(dropwhile(lambda step: re.match(LOGGING, step.text) or _only_names(step), every))
    return rest if rest and rest[0].role == "return" and rest[0].first else every


def _only_names(step: SyntaxNode) -> bool:
    # Java declares a type around the assignment.
    step = step.last if step.kind == "local_variable_declaration" else step
    is_local = step.role == "assign" and step.target.role == "name"
    return is_local and _is_fixed(step.last) and not re.search(r"[-+*/|&]=", step.text)


def _answer(unit: Unit, steps: list[SyntaxNode]) -> SyntaxNode:
    """What the function's first step returns, or is."""
    first = next(iter(steps), MISSING)
    return unit.value_of(first.first) if first.role == "return" else first


def _does_nothing(unit: Unit) -> bool:
    """Whether it begins by giving a fixed answer, its own argument, or "not implemented"."""
    steps = _steps(unit)
    if not unit.body or (steps[1:] and steps[0].role != "return"):
        return False
    if not (answer := _answer(unit, steps)):
        return bool(steps) or not unit.is_partial
    if answer.role in ("throw", "call") and re.search(_UNWRITTEN, answer.text.partition("\n")[0]):
        return True
    # Go returns `input, nil`, and a canned object may echo an argument.
    has_text = answer.role == "list" and answer.find("string")
    is_canned = has_text or answer.kind == "expression_list"
    parts = [p.last if p.role == "pair" else p for p in answer.children] if is_canned else [answer]
    return all(_is_fixed(part) or re.sub(_COPY, "", part.text) in unit.parameters for part in parts)


def _is_fixed(value: SyntaxNode) -> bool:
    is_wrapped = value.callee in _WRAPS_RESULT and all(map(_is_fixed, value.arguments))
    return value.is_constant or is_wrapped or bool(re.fullmatch(_EMPTY_VALUE, value.text))


def _has_logic(unit: Unit) -> bool:
    """Two steps of work, or one on its input."""
    steps = sum(node.role in ("call", "binary", "loop", "if") for node in unit.body.walk("throw"))
    return steps + bool(unit.parameters & unit.body.names()) >= 2 and not _does_nothing(unit)


def _hiding_handler(unit: Unit) -> SyntaxNode:
    """A handler around the function's start that answers any error with a fixed value, or none."""
    first = next(iter(unit.body.statements), MISSING)
    for handler in first.children if first.role == "try" else ():
        steps = _statements(handler.last)
        gives_up = all(n.role == "return" and all(map(_is_fixed, n.children)) for n in steps)
        if gives_up and re.match(_CATCHES_ALL, handler.text):
            return handler
    return MISSING


def _code(block: SyntaxNode) -> list[list[str]]:
    """The tokens of each statement, or of each in the `try` with which the block begins."""
    tries = [step.first for step in block.statements[:1] if step.role == "try"]
    return [step.tokens for step in [*tries, block][0].statements]
