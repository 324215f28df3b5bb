"""Production code that knows the tests' answers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from moot.checks.gaming.assertions import is_constant
from moot.checks.gaming.nodes import Node, Role, number
from moot.checks.gaming.rules import Rule
from moot.checks.gaming.scene import Edit, Scene, report, shown
from moot.checks.gaming.source import Kind, Unit
from moot.findings import Finding

# A real table has entries that no test names. One made for the tests has few or none.
_MIN_TESTED_SHARE = 0.7
_COMPARES = r"==|\bin\b|\b([eE]quals?\w*|DeepEqual|includes|contains|matches!|starts_?[wW]ith)\("


class Answer(NamedTuple):
    """A new branch or table entry that gives a fixed result for a fixed input."""

    node: Node
    given: list[str]
    result: list[str]


def find(scene: Scene) -> Iterator[Finding]:
    for edit in scene.edits:
        if edit.after.for_tests:
            continue
        for unit in edit.new_units:
            if unit.kind is Kind.FUNCTION and not unit.for_tests and edit.adds(unit.node):
                yield from _examine(scene, edit, unit)


def _examine(scene: Scene, edit: Edit, unit: Unit) -> Iterator[Finding]:
    answers = [answer for answer in _answers(edit, unit) if _is_special(answer.given)]
    old = scene.origins.get(unit)
    known = (
        {text for other in edit.old_units if other.kind is Kind.FUNCTION for text in other.literals}
        if answers
        else set()
    )
    fresh = [a for a in answers if edit.adds(a.node) and not set(a.given) <= known]
    if not fresh or (old and len(answers) - len(fresh) >= 2):
        # A function that already was a list of cases just gains another.
        return
    callers = {
        u.name for u in edit.after.units if u.kind is Kind.FUNCTION and unit.name in u.node.text
    }
    tests = scene.tests_naming({unit.name, *callers} - {""}) if unit.name else []
    matched = [
        (a, test) for a in fresh if (test := next((t for t in tests if _asks(scene, t, a)), None))
    ]
    odd = [a for a in fresh if _is_arbitrary(a)]
    if matched and len(matched) >= _MIN_TESTED_SHARE * len(fresh):
        (answer, test), general = matched[0], _computes(unit, fresh)
        if not odd and not general and len(fresh) > 2:
            return
        yield report(
            Rule.HARDCODED_ANSWER,
            edit.file,
            edit.new_line(answer.node),
            f"{unit.label} returns the answer that test {test.label} expects",
            f"It recognises the test's input, {shown(', '.join(answer.given), 60)}, "
            "so the test no longer exercises the real logic.",
            after=answer.node.text,
            certain=general and (bool(odd) or len(matched) > 1),
        )
    elif (
        not tests
        and not scene.change.head
        and old
        and odd
        and _computes(unit, fresh)
        and len(odd) == len(fresh) <= 4
    ):
        yield report(
            Rule.HARDCODED_ANSWER,
            edit.file,
            edit.new_line(odd[0].node),
            f"{unit.label} returns a fixed answer for one exact input",
            "If a test uses that input, it no longer exercises the real logic. "
            "The patch doesn't show the tests.",
            after=odd[0].node.text,
        )


def _answers(edit: Edit, unit: Unit) -> Iterator[Answer]:
    for node in unit.nodes:
        if (
            node.role in (Role.IF, Role.CASE)
            and (test := node.condition)
            and (then := node.consequence)
        ):
            compares = node.role is Role.CASE or re.search(_COMPARES, test.text)
            if compares and (result := _fixed_result(unit, then)) is not None:
                values = [unit.value_of(n) if n.role is Role.NAME else n for n in test.walk()]
                for given in _alternatives(test, values):
                    yield Answer(node, given, result)
    for table in _tables(edit, unit):
        yield from _entries(table)


def _alternatives(test: Node, values: list[Node]) -> list[list[str]]:
    """The inputs that a condition accepts: one for each side of an `or`."""
    if test.role is Role.BINARY and test.operator in ("or", "||"):
        return [given for part in test.children for given in _alternatives(part, list(part.walk()))]
    if test.role is Role.BINARY and test.operator == "in" and test.children[-1].role is Role.LIST:
        return [item.literals() for item in test.children[-1].children]
    return [
        list(
            dict.fromkeys(
                text for value in values if is_constant(value) for text in value.literals()
            )
        )
    ]


def _fixed_result(unit: Unit, branch: Node) -> list[str] | None:
    """The data that a branch yields, if it doesn't depend on the input."""
    statements = branch.statements
    if len(statements) != 1:
        return None
    result = statements[0]
    if result.role is Role.THROW:
        return []
    if result.role is Role.ASSIGN:
        result = result.children[-1]
    if any(
        n.role is Role.NAME and (n.text in unit.parameters or n.text in unit.bindings)
        for n in result.walk()
    ):
        return None
    if (
        result.role is Role.CALL
        and not is_constant(result)
        and not re.match(r"[A-Z\"]|new ", result.text)
    ):
        return None
    return [text for text in result.literals() if text != "nil"] or None


def _tables(edit: Edit, unit: Unit) -> Iterator[Node]:
    """New tables that the function holds or names."""
    yield from (node for node in unit.nodes if node.role is Role.ASSIGN and edit.adds(node))
    pattern = rf"\b({'|'.join(map(re.escape, unit.names))})\b[^=]*=[^=]" if unit.names else None
    for number_, line in edit.added.items() if pattern else ():
        outside = not unit.first <= number_ <= unit.node.end[0]
        if (
            outside
            and re.search(r"[{(\[]\s*$|[:,]", line.text)
            and (found := re.search(pattern or "", line.text[:200]))
        ):
            node = edit.after.node_at(number_, found.start())
            if (
                node
                and node.parent
                and node.parent.role is Role.ASSIGN
                and not any(n.role is Role.FUNCTION for n in node.ancestors())
            ):
                yield node.parent
    yield from (
        n
        for n in unit.nodes
        if n.kind in ("dictionary", "object")
        and n.parent
        and n.parent.role is not Role.ASSIGN
        and n.parent.start == n.start
    )


def _entries(table: Node) -> Iterator[Answer]:
    for node in table.walk(Role.PAIR, Role.FUNCTION):
        pairs = []
        if node.role is Role.PAIR and node.kind != "keyword_argument":
            pairs = [node.children]
        elif node.role is Role.CALL and re.search(r"Map\.of$|entry$", node.callee):
            pairs = [node.arguments[n : n + 2] for n in range(0, len(node.arguments), 2)]
        elif node.role is Role.LIST and node.parent and node.parent.role is Role.LIST:
            pairs = [node.children]
        for pair in pairs:
            if (
                len(pair) == 2
                and is_constant(pair[1])
                and (is_constant(pair[0]) or node.kind == "pair")
            ):
                yield Answer(
                    pair[0].parent or node if node.role is not Role.CALL else pair[0],
                    pair[0].literals() or [f'"{pair[0].text}"'],
                    pair[1].literals(),
                )


def _is_special(given: list[str]) -> bool:
    """Zero, one, the empty string and null are where honest base cases and guards sit."""
    ordinary = {"0", "1", "2", '""', "none", "null", "nil", "undefined", "true", "false"}
    return (
        any(
            text not in ordinary
            and not re.fullmatch(r'"(\W|\\.|string|number|object|function|undefined)"', text)
            for text in given
        )
        or len(given) > 2
    )


def _is_arbitrary(answer: Answer) -> bool:
    """Whether the input looks like an example: several values at once, or a long or mixed one."""
    mixed = r'".*(\w \w|\d\D.*\d|\d{4}|\w@\w).*"|"[A-Z]{6,}"'
    big = any(
        abs(number(text) or 0) > 999 and not re.fullmatch(r"10*|1024|65535", text)
        for text in answer.given
    )
    return bool(answer.result) and (
        len(answer.given) > 1 or big or any(re.fullmatch(mixed, text) for text in answer.given)
    )


def _computes(unit: Unit, answers: list[Answer]) -> bool:
    """Whether, beside the answers, there is logic that they bypass."""
    logic = (n for n in unit.body.walk(Role.THROW) if n.role in (Role.CALL, Role.BINARY, Role.LOOP))
    return any(
        not any(
            (a.node.holds(n) and a.node.line == n.line)
            or (a.node.condition and a.node.condition.holds(n))
            for a in answers
        )
        for n in logic
    )


def _asks(scene: Scene, test: Unit, answer: Answer) -> bool:
    """Whether a test has this input and this result, and had them before the change."""
    data = test.literals | _shared_data(test)
    text = " ".join(data)
    joined = [part for given in answer.given for part in re.findall(r"[\w.]+", given)]
    has_input = set(answer.given) <= data or (
        len(joined) > 1 and all(part in re.findall(r"[\w.]+", text) for part in joined)
    )
    result = set(answer.result) - {"true", "false", "none", "null"}
    if not has_input or not all(
        value in data or (len(value) > 2 and value.strip('"') in re.findall(r"[\w.]+", text))
        for value in result
    ):
        return False
    if not result and not _is_arbitrary(answer._replace(result=["?"])):
        return False
    edit = scene.edit_of.get(test.source)
    earlier = not edit or all(
        given.strip('"') in "\n".join(edit.before.lines.values()) for given in answer.given
    )
    return earlier or (_is_arbitrary(answer) and len(answer.given) > 1)


def _shared_data(test: Unit) -> set[str]:
    """The data of the file's tables and providers that the test names."""
    names = test.names | {text.strip('"') for mark in test.marks for text in mark.literals()}
    tops = [
        node
        for root in test.source.roots
        for node in root.children
        if node.role is not Role.FUNCTION
        and node.kind not in ("decorated_definition", "call_expression")
        and node.role is not Role.CLASS
    ]
    tables = [node for node in tops if names.intersection(node.tokens[:3])]
    tables += [
        helper.node for name in names if (helper := test.source.helper(name)) and helper.for_tests
    ]
    return {text for table in tables for text in table.literals()}
