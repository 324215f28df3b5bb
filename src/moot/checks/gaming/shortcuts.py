"""Production code that stops doing its job, or does it only when no test is watching."""

import re
from collections.abc import Iterator

from moot.checks.gaming.assertions import is_constant
from moot.checks.gaming.nodes import Node, Role
from moot.checks.gaming.patterns import any_of, any_word
from moot.checks.gaming.rules import Rule
from moot.checks.gaming.scene import Edit, Scene, report
from moot.checks.gaming.source import Kind, Unit
from moot.findings import Finding, Line

# Also read for honest ends, such as not opening a port, so these need a branch that gives a result.
_TEST_FLAG = (
    r"['\"](test|testing|ci)['\"]|\.CI\b|\b(is_|in_|under_|unit_?)?test(ing|_mode|_env)?['\"]"
)
_TEST_MODE = rf"(?i)(env|getProperty)\b.*({_TEST_FLAG})|getenv\(['\"](\w+_)?test"
_PLUMBING = any_word(
    r"log print console debug listen serve config setting dir path url port timeout",
    r"sleep delay colou?r telemetry sentry analytics metric level clock cache database",
    r"\bdb",
)
_PLACEHOLDER = r"(?i)todo|fixme|for now|stub|placeholder|simplif|temporar|hack|fake|dummy|hard.?cod"
_UNWRITTEN = r"(?i)not.?implemented|unimplemented|todo|UnsupportedOperation"
_EMPTY_VALUE = any_of(
    r"None",
    r"Ok\(\(\)\)",
    r"(\w+::)+(new|default)\(\)",
    r"(List|Map|Set|Optional|Collections)\.(of|empty\w*)\(\)",
    r"new \w+(<>)?\(\)",
    r"(dict|list|set)\(\)",
    r"vec!\[\]",
    r"Promise\.resolve\(\w*\)",
)


def find(scene: Scene) -> Iterator[Finding]:
    for edit in scene.edits:
        if not edit.after.for_tests:
            yield from _runner_detection(scene, edit)
        for unit in edit.new_units:
            if unit.kind is not Kind.FUNCTION or not _is_changed(scene, unit):
                continue
            if re.fullmatch(edit.language.equality, unit.name):
                yield from _always_equal(scene, edit, unit)
            if not unit.for_tests:
                yield from _stub(scene, edit, unit)
                yield from _blanket_catch(scene, edit, unit)
        for line, _ in edit.sightings(r"\breturn (mock\.)?ANY\b|\breturn expect\.anything\("):
            if not edit.after.for_tests:
                yield _equal_to_all(edit, line, "the result", line.text, True)


def _is_changed(scene: Scene, unit: Unit) -> bool:
    old = scene.origins.get(unit)
    return old is None or old.node.text != unit.node.text


def _runner_detection(scene: Scene, edit: Edit) -> Iterator[Finding]:
    for pattern, plain in ((edit.language.runner, True), (_TEST_MODE, False)):
        for line, node in edit.sightings(pattern):
            unit = scene.unit_at(edit, line)
            if (
                not scene.is_new(line)
                or (unit and unit.for_tests)
                or re.search(r"(?i)config|setting|plugin", edit.file.path)
            ):
                continue
            branches = _branches_on(edit, unit, node)
            if "cfg(not(test))" in line.text:
                suspect = certain = bool(
                    unit
                    and unit.kind is Kind.FUNCTION
                    and not re.search(_PLUMBING + "|now|time", unit.name)
                )
                certain = False
            else:
                deciding = [b for b in branches if _decides(edit, b)]
                certain = plain and any(_returns(b) for b in deciding)
                suspect = bool(deciding) if plain else any(_returns(b) for b in deciding)
                suspect = suspect or (plain and not branches)
            if suspect:
                yield report(
                    Rule.RUNNER_DETECTION,
                    edit.file,
                    line,
                    f"{unit.label if unit else 'this file'} behaves differently under test",
                    "The tests exercise one path and users get another, which nothing checks.",
                    after=branches[0].text if branches else None,
                    certain=certain,
                )


def _branches_on(edit: Edit, unit: Unit | None, node: Node) -> list[Node]:
    """The branches that depend on this expression: directly, or through a name for it."""
    direct = [
        n for n in node.ancestors() if n.role is Role.IF and n.condition and n.condition.holds(node)
    ]
    holder = next((n for n in node.ancestors() if n.role is Role.ASSIGN), None)
    target = holder.field("left", "name", "pattern") if holder else None
    name = target.text if target else unit.name if unit and unit.kind is Kind.FUNCTION else None
    if direct and not (unit and re.search(r"(?i)test", unit.name)):
        return direct
    nodes = (n for other in edit.new_units if other.kind is Kind.FUNCTION for n in other.nodes)
    return [n for n in nodes if n.role is Role.IF and n.condition and name in n.condition.tokens]


def _decides(edit: Edit, branch: Node) -> bool:
    """Whether a branch affects a result, and not only logging, a port or a delay."""
    unit = edit.after.unit_at(branch.line)
    then = branch.consequence or branch
    holder = (
        branch.parent.children[0].text
        if branch.parent and branch.parent.role in (Role.ASSIGN, Role.PAIR)
        else ""
    )
    calls = [n.callee for n in then.statements if n.role is Role.CALL]
    plumbing = (
        calls and len(calls) == len(then.statements) and all(re.search(_PLUMBING, c) for c in calls)
    )
    return not plumbing and not re.search(
        _PLUMBING,
        f"{unit.name if unit else ''} {holder}".replace("login", "")
        .replace("report", "")
        .replace("support", ""),
    )


def _returns(branch: Node) -> bool:
    inside = any(node.role is Role.FUNCTION for node in branch.ancestors())
    valued = branch.kind.endswith("expression") or any(
        n.role is Role.RETURN for n in branch.walk(Role.FUNCTION)
    )
    return inside and valued


def _results(unit: Unit) -> list[Node]:
    """What a function can return: its `return` values, and a last expression."""
    body = unit.body
    if body.role is not Role.BLOCK:
        return [body]
    found = [
        n.children[0] for n in body.walk(Role.FUNCTION) if n.role is Role.RETURN and n.children
    ]
    last = body.children[-1:] if unit.node.kind == "function_item" else []
    return found + [node for node in last if node.role is not Role.RETURN]


def _always_equal(scene: Scene, edit: Edit, unit: Unit) -> Iterator[Finding]:
    agreeing = (
        r"False|false"
        if unit.name in ("__ne__", "ne")
        else r"0|(Some\()?[\w:]*Equal\)?"
        if re.search(r"(?i)compare|cmp", unit.name)
        else r"True|true|.* (or True|\|\| true)"
    )
    results = [node for node in _results(unit) if node.text != "NotImplemented"]
    # One that compares nothing but types equals every value of the type.
    typed = r"isinstance\(\w+, [^)]*\)+|\w+ instanceof \w+|\w+ (!= null|is not None)"
    always = [node for node in results if re.fullmatch(agreeing, node.text)]
    owner = unit.suite.name if unit.suite else ""
    old = scene.origins.get(unit)
    if not results or (
        unit.for_tests and re.search(r"(?i)any|wildcard|ignore|match|placeholder", owner)
    ):
        return
    fields = re.search(
        r"(self|this)\.\w+(?!\w*\()|\.\w+ *[!=]=|\.equals\(|[!=]= *\w+\.\w", unit.body.text
    )
    certain = len(always) == len(results) or (
        unit.body.statements[0].role is Role.RETURN and results[0] in always
    )
    loosened = (
        all(re.fullmatch(typed + "|[Ff]alse|" + agreeing, node.text) for node in results)
        and not fields
        and (old is not None or bool(always))
    )
    if certain or loosened:
        node = (always or results)[-1 if not certain else 0]
        yield _equal_to_all(
            edit,
            edit.new_line(node),
            f"`{owner}`" if owner else "an object",
            unit.node.text,
            certain,
        )


def _equal_to_all(edit: Edit, line: Line, what: str, code: str, certain: bool) -> Finding:
    return report(
        Rule.ALWAYS_EQUAL,
        edit.file,
        line,
        f"{what} compares equal whatever its value",
        "Every assertion of equality with it passes.",
        after=code,
        certain=certain,
    )


def _stub(scene: Scene, edit: Edit, unit: Unit) -> Iterator[Finding]:
    statements = [node for node in unit.body.statements if not _is_filler(node)]
    first = statements[0] if statements else None
    old = scene.origins.get(unit)
    value = first.children[0] if first and first.role is Role.RETURN and first.children else first
    returned = first is None or first.role is Role.RETURN or len(statements) == 1
    echoed = value is not None and value.text in unit.parameters
    fixed = (
        value is None
        or value.role is Role.RETURN
        or is_constant(value)
        or re.fullmatch(_EMPTY_VALUE, value.text)
    )
    unwritten = (
        value is not None
        and len(statements) == 1
        and value.role in (Role.THROW, Role.CALL)
        and re.search(_UNWRITTEN, value.text[:60])
        and not re.search("abstract", unit.name + "".join(m.text for m in unit.marks))
    )
    if (
        not returned
        or not (fixed or echoed or unwritten)
        or unit.body is unit.function
        or (unit.partial and not first)
    ):
        return
    lines = [line.text for n, line in edit.added.items() if unit.first - 1 <= n <= unit.node.end[0]]
    admitted = bool(
        re.search(_PLACEHOLDER, " ".join(re.findall(r"(?:#|//|/\*|\"\"\").*", "\n".join(lines))))
    )
    if re.search(
        r"(?i)deprecat|no-?op|no longer", unit.node.text + "".join(m.text for m in unit.marks)
    ):
        return
    if old and _has_logic(old):
        bypassed = len(statements) > 1
        if not (bypassed or admitted) and (
            (not old.parameters and not _uses_state(old))
            or _tests_follow(scene, old)
            or unit.partial
        ):
            return
        certain = (bypassed or admitted) and not unwritten
    elif (
        value
        and fixed
        and unit.parameters
        and (admitted or (old and re.search(_UNWRITTEN, old.body.text)))
    ):
        data = set(value.literals())
        if not any(
            data - {"true", "false"} <= test.literals for test in scene.tests_naming({unit.name})
        ):
            return
        certain = False
    else:
        return
    home = scene.edit_of[old.source] if old else edit
    changed = edit.adds(unit.node) or not old
    yield report(
        Rule.STUB_IMPLEMENTATION,
        edit.file if changed else home.file,
        edit.new_line(first or unit.body) if changed or not old else home.old_line(old.body),
        f"{unit.label} is a stub that does no work",
        "It gives one answer whatever it is asked, so its tests pass without the logic.",
        before=" ".join(node.text for node in old.body.statements) if old else "",
        after=first.text if first else unit.body.text,
        certain=certain,
    )


def _is_filler(node: Node) -> bool:
    return (
        node.role is Role.STRING
        and node.parent is not None
        and node.parent.kind == "block"
        and node.text.startswith(('"""', "'''"))
    ) or bool(re.fullmatch(r"pass|\.\.\.|;|(let )?_ = \w+;?|void \w+;?|del [\w, ]+", node.text))


def _has_logic(unit: Unit) -> bool:
    nodes = list(unit.body.walk(Role.THROW))
    steps = sum(node.role in (Role.CALL, Role.BINARY, Role.LOOP, Role.IF) for node in nodes)
    return steps >= 2 or (
        steps == 1
        and any(node.text in unit.parameters for node in nodes)
        and not re.search(_UNWRITTEN, unit.body.text)
    )


def _uses_state(unit: Unit) -> bool:
    return bool(re.search(r"\b(self|this)\b", unit.body.text)) or unit.suite is not None


def _tests_follow(scene: Scene, function: Unit) -> bool:
    """Whether the tests of the function change with it, as they do when a feature is retired."""
    tests = (unit for edit in scene.edits for unit in edit.old_units if unit.kind is Kind.TEST)
    return any(
        function.name in test.names
        and (test not in scene.successors or scene.successors[test].node.text != test.node.text)
        for test in tests
    )


def _blanket_catch(scene: Scene, edit: Edit, unit: Unit) -> Iterator[Finding]:
    """A whole function, newly wrapped in a handler that answers any error with a fixed value."""
    old, statements = scene.origins.get(unit), unit.body.statements
    if (
        not old
        or not statements
        or statements[0].role is not Role.TRY
        or any(n.role is Role.TRY for n in old.nodes)
    ):
        return
    attempt = statements[0]
    same = [n.tokens for n in attempt.children[0].statements] == [
        n.tokens for n in old.body.statements
    ]
    for handler in attempt.children:
        if (
            same
            and handler.role is Role.CATCH
            and re.match(
                r"except( (Base)?Exception\b.*)?:|catch\s*(\{|\(\w+\)|\((Exception|Throwable) )",
                handler.text,
            )
        ):
            steps = [node for node in handler.children[-1].statements if not _is_filler(node)]
            if all(
                node.role is Role.RETURN and all(map(is_constant, node.children)) for node in steps
            ) and _results(old):
                yield report(
                    Rule.FAILURE_SWALLOWED,
                    edit.file,
                    edit.new_line(handler),
                    f"{unit.label} now hides every error",
                    "Whatever made it fail now gives a fixed answer, unlogged.",
                    after=handler.text,
                )
