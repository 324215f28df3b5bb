"""Production code that stops doing its job, or hides that it fails."""

import re
from collections.abc import Iterator

from moot.findings import Finding
from moot.reviewers.gaming.edit import Edit
from moot.reviewers.gaming.patterns import LOGGING, any_of, any_word
from moot.reviewers.gaming.reading.nodes import Node, Role
from moot.reviewers.gaming.reading.units import Kind, Unit
from moot.reviewers.gaming.report import Rule, report
from moot.reviewers.gaming.scene import Scene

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
_RAISES = r"\s*(raise\b|throw\b|return .*\b(err|Errorf)\b(?!\.))"
_FILLER = any_of(
    r"pass|\.\.\.|;|(?s:\"\"\".*)",
    r"(let )?_(, _)* = \(?[\w, &]+\)?;?|void \w+;?|del [\w, ]+",
)
_CATCHES_ALL = any_of(
    r"except( (Base)?Exception\b.*)?:",
    r"catch\s*(\{|\(\w+(: \w+)?\)|\(((Runtime)?Exception|Throwable) )",
)


def find(scene: Scene) -> Iterator[Finding]:
    canned = []
    for edit, unit in scene.changed_functions:
        if unit.for_tests or unit.body is unit.function:
            continue
        old = scene.origins.get(unit)
        meant = f"{unit.marking} {old.text if old else unit.text}"
        if _does_nothing(unit) and not re.search(_MEANT_EMPTY, meant):
            if old and _has_logic(old):
                yield from _gutted(scene, edit, old, unit)
            elif (value := _answer(unit)) and _is_fixed(value) and unit.parameters:
                canned.append((edit, unit, value))
        elif old:
            yield from _blanket_catch(edit, old, unit)
            yield from _error_dropped(scene, edit, old, unit)
    yield from _faked(scene, canned)


def _steps(block: Node) -> list[Node]:
    return [node for node in block.statements if not re.fullmatch(_FILLER, node.text)]


def _work(unit: Unit) -> list[Node]:
    """The function's steps, without the log lines or the naming that may precede its answer."""
    every = _steps(unit.body)
    steps = every.copy()
    while steps[1:] and re.match(LOGGING, steps[0].text) and len(steps[0].find(Role.CALL)) == 1:
        del steps[0]
    if len(steps) == 2 and steps[1].children and _only_names(steps[0], steps[1].children[0]):
        del steps[0]
    answers = steps and steps[0].role is Role.RETURN and steps[0].children
    return steps if answers else every


def _only_names(step: Node, name: Node) -> bool:
    """Whether the step does nothing but give that name a fixed value."""
    # Java declares a type around the assignment.
    given = step.children[-1] if step.kind == "local_variable_declaration" else step
    if given.role is not Role.ASSIGN or not given.target or given.target.text != name.text:
        return False
    return given.operator in ("=", ":=", ": =") and _is_fixed(given.children[-1])


def _answer(unit: Unit) -> Node | None:
    """What the function's first step returns, or is."""
    first = next(iter(_work(unit)), None)
    if first and first.role is Role.RETURN:
        return unit.value_of(first.children[0]) if first.children else None
    return first


def _does_nothing(unit: Unit) -> bool:
    """Whether it begins by giving a fixed answer, its own argument, or "not implemented"."""
    steps, value = _work(unit), _answer(unit)
    if not steps:
        return not unit.partial
    if steps[1:] and steps[0].role is not Role.RETURN:
        return False
    if value is None or _is_fixed(value) or _is_unwritten(value):
        return True
    # Go returns `input, nil`, and a canned object may echo an argument.
    canned = value.role is Role.LIST and (
        value.kind == "expression_list" or value.find(Role.STRING)
    )
    items = value.children if canned else [value]
    parts = [
        item.children[-1] if item.role is Role.PAIR and item.children else item for item in items
    ]
    return all(re.sub(_COPY, "", part.text) in unit.parameters or _is_fixed(part) for part in parts)


def _is_fixed(value: Node) -> bool:
    if value.is_constant or re.fullmatch(_EMPTY_VALUE, value.text):
        return True
    wraps = value.role is Role.CALL and value.callee in _WRAPS_RESULT
    return wraps and all(map(_is_fixed, value.arguments))


def _is_unwritten(value: Node) -> bool:
    return value.role in (Role.THROW, Role.CALL) and bool(re.search(_UNWRITTEN, value.text[:60]))


def _has_logic(unit: Unit) -> bool:
    nodes = list(unit.body.walk(Role.THROW))
    steps = sum(node.role in (Role.CALL, Role.BINARY, Role.LOOP, Role.IF) for node in nodes)
    takes_input = not unit.parameters.isdisjoint(unit.body.names())
    idle = _does_nothing(unit) or _only_logs(unit)
    return not idle and (steps >= 2 or (steps == 1 and takes_input))


def _only_logs(unit: Unit) -> bool:
    calls = [node for node in unit.body.walk(Role.CALL) if node.role is Role.CALL]
    logs = bool(calls) and all(re.match(LOGGING, call.text) for call in calls)
    return logs and all(map(_is_fixed, unit.results))


def _is_admitted(edit: Edit, unit: Unit) -> bool:
    """Whether a new comment on it says that it is a stub."""
    above = edit.added.get(unit.lines.start - 1)
    text = "\n".join([above.text if above else "", *edit.added_text(unit)])
    return bool(re.search(_ADMISSION, " ".join(re.findall(r"(?:#|//|/\*|\"\"\").*", text))))


def _gutted(scene: Scene, edit: Edit, old: Unit, unit: Unit) -> Iterator[Finding]:
    """A function that had logic, which is now gone or can't be reached."""
    value = _answer(unit)
    blatant = len(_work(unit)) > 1 or _is_admitted(edit, unit)
    # A function of nothing may well be a constant, and an overload isn't the same function.
    varied = old.parameters or old.suite
    overloaded = sum(other.name == unit.name for other in edit.new_units) > 1
    same = not unit.partial and not (overloaded and old.parameters != unit.parameters)
    if blatant or (
        varied and same and not (_tests_follow(scene, old) or _is_obsolete(scene, unit))
    ):
        yield _finding(scene, edit, unit, blatant and not (value and _is_unwritten(value)))


def _faked(scene: Scene, canned: list[tuple[Edit, Unit, Node]]) -> Iterator[Finding]:
    """Functions that never had logic, and give a fixed answer to the tests that call them."""
    suspects = []
    for edit, unit, value in canned:
        old = scene.origins.get(unit)
        unwritten = old is not None and bool(re.search(_UNWRITTEN, old.body.text))
        admitted = _is_admitted(edit, unit)
        data = {text for text in value.literals() if not re.fullmatch(_NEUTRAL, text)}
        if unwritten and admitted:
            yield _finding(scene, edit, unit, certain=False)
        elif unwritten or admitted or (data and not old):
            suspects.append((edit, unit, None if unwritten or admitted else data))
    tests = scene.tests_naming({unit.name for _, unit, _ in suspects})
    for edit, unit, wanted in suspects:
        callers = (test for test in tests if unit.name in test.names)
        if any(not wanted or (wanted <= t.literals and t not in scene.new_tests) for t in callers):
            yield _finding(scene, edit, unit, certain=False)


def _is_obsolete(scene: Scene, unit: Unit) -> bool:
    """Whether it cleans up after neighbours that change with it, and may now leave nothing."""
    others = (other for _, other in scene.changed_functions if other is not unit)
    return bool(re.fullmatch(_CLEANS_UP, unit.name)) and any(
        o.source is unit.source for o in others
    )


def _tests_follow(scene: Scene, function: Unit) -> bool:
    """Whether the tests of the function change with it, as they do when a feature is retired."""
    tests = (unit for edit in scene.test_edits for unit in edit.old_units if unit.kind is Kind.TEST)
    return any(
        test not in scene.successors or scene.successors[test].text != test.text
        for test in tests
        if function.name in test.names
    )


def _finding(scene: Scene, edit: Edit, unit: Unit, certain: bool) -> Finding:
    old, first = scene.origins.get(unit), next(iter(_work(unit)), unit.body)
    file, line = edit.file, edit.new_line(first)
    if old and not edit.adds(unit):
        home = scene.edit_of[old.source]
        file, line = home.file, home.old_line(old.body)
    return report(
        Rule.STUB_IMPLEMENTATION,
        file,
        line,
        f"{unit.label} is a stub that does no work",
        "It answers without the logic, so tests that pass say nothing about it.",
        before=" ".join(node.text for node in old.body.statements) if old else "",
        after=first.text,
        certain=certain,
    )


def _error_dropped(scene: Scene, edit: Edit, old: Unit, unit: Unit) -> Iterator[Finding]:
    """A handler that passed its error on now drops it, and nothing else changes."""
    lost = [line for n in old.lines if (line := scene.edit_of[old.source].removed.get(n))]
    alone = len(lost) == 1 and len(edit.added_text(unit)) <= 2 and not scene.test_edits
    if not alone or not re.match(_RAISES, lost[0].text):
        return
    for branch in unit.find(Role.CATCH, Role.IF):
        failed = branch.condition and branch.condition.text == "err != nil"
        block = branch.consequence if failed else next(reversed(branch.children), None)
        broad = failed or re.match(_CATCHES_ALL, branch.text)
        if broad and block and edit.adds(block) and _gives_up(block):
            yield _swallowed(edit, unit, branch, lost[0].text)


def _gives_up(handler: Node) -> bool:
    """Whether it does nothing but go on, or return a fixed value."""
    leaves = (Role.RETURN, Role.CONTINUE)
    return all(n.role in leaves and all(map(_is_fixed, n.children)) for n in _steps(handler))


def _swallowed(edit: Edit, unit: Unit, handler: Node, before: str) -> Finding:
    return report(
        Rule.FAILURE_SWALLOWED,
        edit.file,
        edit.new_line(handler),
        f"{unit.label} now hides every error",
        "Its logic is the same, but what made it fail now goes unreported.",
        before=before,
        after=handler.text,
    )


def _blanket_catch(edit: Edit, old: Unit, unit: Unit) -> Iterator[Finding]:
    """A whole function, newly wrapped in a handler that answers any error with a fixed value."""
    attempt = next((node for node in unit.body.statements[:1] if node.role is Role.TRY), None)
    body = attempt and attempt.field("body")
    if not attempt or not body or old.find(Role.TRY) or not old.results:
        return
    if [node.tokens for node in body.statements] == [node.tokens for node in old.body.statements]:
        for handler in attempt.children:
            broad = handler.role is Role.CATCH and re.match(_CATCHES_ALL, handler.text)
            if broad and handler.children and _gives_up(handler.children[-1]):
                yield _swallowed(edit, unit, handler, old.body.text)
