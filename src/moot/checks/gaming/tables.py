"""Rows of table-driven tests, and snapshots: test cases that are written as data."""

import re
from collections.abc import Iterator, Mapping

from moot.checks.gaming.nodes import Node, Role
from moot.checks.gaming.rules import Rule
from moot.checks.gaming.scene import Edit, Scene, report, shown
from moot.checks.gaming.source import Source
from moot.findings import Finding, Line

_TABLE_NAME = r"(?i)cases|tests?$|table|rows|examples|scenarios|vectors|^(tt|tcs?|_)$"
_TABLE_CALL = r"parametrize|each|for|expand|CsvSource|ValueSource|^Stream\.of$"
_ROW_MARK = r"#\[(test_)?case\b"
_EXPECTATION = r"(?i)want|expect|out|result"
_SNAPSHOT = (
    r"\.(snap|golden|ambr)$|\.(approved|expected|golden)\.\w+$|(^|/)(golden|expected)\w*[/.]"
)


def find(scene: Scene) -> Iterator[Finding]:
    for edit in scene.edits:
        if edit.removed and (edit.before.for_tests or any(u.for_tests for u in edit.old_units)):
            yield from _rows(scene, edit)
    for file in scene.files:
        changed = file.added() and file.removed() and re.search(_SNAPSHOT, file.path)
        if changed and _only_snapshots(scene):
            yield report(
                Rule.EXPECTATION_BENT,
                file,
                file.added()[0],
                f"the recorded output `{file.path.rpartition('/')[2]}` is rewritten",
                "Neither the code nor the tests changed, so the old recording was failing.",
                before=file.removed()[0].text,
            )


def _only_snapshots(scene: Scene) -> bool:
    paths = [file.path for file in scene.change.files]
    return all(re.search(_SNAPSHOT, path) or path.endswith(".md") for path in paths)


def _rows(scene: Scene, edit: Edit) -> Iterator[Finding]:
    old_rows = list(_rows_on(edit.before, edit.removed))
    new_rows = list(_rows_on(edit.after, edit.added)) if old_rows else []
    kept = {tuple(row.tokens) for row in new_rows}
    known = {tuple(row.tokens) for row in old_rows}
    gained = [row for row in new_rows if tuple(row.tokens) not in known]
    dropped = []
    for row in old_rows:
        owner = next(
            (u for u in reversed(edit.old_units) if u.first <= row.line <= u.node.end[0]), None
        )
        if tuple(row.tokens) in kept or (owner and owner not in scene.successors):
            continue
        name = f"test {owner.label}" if owner and owner.name else "a table of tests"
        twin = next((new for new in gained if _same_input(row, new)), None)
        if twin and not scene.behaviour_changed and set(row.literals()) - set(twin.literals()):
            yield report(
                Rule.EXPECTATION_BENT,
                edit.file,
                edit.new_line(twin),
                f"a case of {name} expects another result for the same input",
                "The code under test didn't change, so the old expectation was failing.",
                before=row.text,
                after=twin.text,
            )
        elif not twin and _is_dropped(scene, edit, row):
            dropped.append((row, name))
    if dropped and (
        len(old_rows) > len(new_rows)
        or (not scene.behaviour_changed and not _renamed(dropped[0][0], gained))
    ):
        row, name = dropped[0]
        yield report(
            Rule.TEST_DELETED,
            edit.file,
            edit.old_line(row),
            f"{name} loses {'a case' if len(dropped) == 1 else f'{len(dropped)} cases'}",
            f"The code under test stays, and nothing checks `{shown(row.text, 60)}` any more.",
            before=row.text,
            after="",
        )


def _renamed(row: Node, gained: list[Node]) -> bool:
    data = set(row.literals())
    return any(len(data & set(new.literals())) * 2 >= len(data) for new in gained)


def _is_dropped(scene: Scene, edit: Edit, row: Node) -> bool:
    data = {text.strip('"') for text in row.literals()}
    repeated = any(line.strip(" \t,") == row.text for line in edit.after.lines.values())
    moved = data <= scene.written_in_tests
    return not (moved or repeated or scene.lost_subject(row.walk()) or scene.shrinkage > 0)


def _same_input(old: Node, new: Node) -> bool:
    """Whether two rows differ only in what they expect: a cell so named, or else the last."""
    before, after = _cells(old), _cells(new)
    if len(before) != len(after) or len(before) < 2:
        return False
    named = [
        n
        for n, cell in enumerate(before)
        if re.match(rf"({_EXPECTATION[4:]})\w* ?[:=]", cell, re.IGNORECASE)
    ]
    return all(
        before[n] == after[n] for n in range(len(before)) if n not in (named or [len(before) - 1])
    )


def _cells(row: Node) -> list[str]:
    if row.role is Role.STRING:
        return row.text.split(",")
    if row.role is Role.MARK:
        return row.text.replace("=>", ",").split(",")
    cells = row.arguments if row.role is Role.CALL else row.children
    return ["".join(cell.tokens) for cell in cells if not cell.text.startswith("id=")]


def _rows_on(source: Source, lines: Mapping[int, Line]) -> Iterator[Node]:
    """The rows that have any of these lines."""

    def visit(parent: Node) -> Iterator[Node]:
        table = _is_table(parent)
        for node in parent.children:
            if any(line in lines for line in range(node.line, node.end[0] + 1)):
                if table or (node.role is Role.MARK and re.match(_ROW_MARK, node.text)):
                    yield node
                else:
                    yield from visit(node)

    return (row for root in source.roots for row in visit(root))


def _is_table(node: Node) -> bool:
    parent = node.parent
    if not parent or not (node.role is Role.LIST or node.kind == "argument_list"):
        return False
    if node.kind == "argument_list":
        return parent.callee == "Stream.of"
    while parent.parent and parent.kind in (
        "composite_literal",
        "array_creation_expression",
        "range_clause",
        "element_value_pair",
        "as_expression",
    ):
        node, parent = parent, parent.parent
    if parent.role is Role.ASSIGN:
        name = (
            parent.children[0].text
            if not parent.field("name")
            else (parent.field("name") or parent).text
        )
        structs = node.text.startswith(("[]struct", "map[string]struct"))
        return structs or (node is not parent.children[0] and bool(re.search(_TABLE_NAME, name)))
    holder = parent.parent
    if parent.role is Role.LOOP or (parent.role is Role.RETURN and "Object[][]" in node.text[:16]):
        return not node.kind.endswith("expression_list")
    if not holder or holder.role not in (Role.CALL, Role.MARK):
        return False
    name = holder.children[0].text if holder.role is Role.MARK else holder.links[-1].name
    return bool(re.fullmatch(_TABLE_CALL, name)) and not (
        name == "parametrize" and parent.children[0] is node
    )
