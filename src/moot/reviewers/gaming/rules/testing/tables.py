"""Rows of table-driven tests that are dropped or bent."""

import re
from collections.abc import Iterator, Sequence

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.comparing.pairing import match, unmatched
from moot.reviewers.gaming.reading.nodes import NodeRole, SyntaxNode
from moot.reviewers.gaming.reading.patterns import any_word
from moot.reviewers.gaming.reading.units import SourceFile, Unit
from moot.reviewers.gaming.rules.report import WAS_FAILING, RuleId, report, shown

_TABLE_NAME = any_word(r"cases tests?$ table rows examples scenarios vectors samples ^(tt|tcs?|_)$")
_TABLE_CALL = r"parametrize|each|for|expand|CsvSource|ValueSource|DescribeTable"
_ROW_MARK = r"#\[(test_)?case\b"
_EXPECTED_CELL = any_word(r"want expect exp\b out result valid ok\b err") + r"\w* ?[:=]"
_LABEL_CELL = any_word(r"id name desc(ription)? title marks") + r" ?[:=]"
# Nodes that stand between a table's rows and whatever names or uses the table.
_WRAPS_TABLE = (
    *("composite_literal", "array_creation_expression", "range_clause"),
    *("element_value_pair", "as_expression", "macro_invocation"),
)


def find(change: ParsedChange) -> Iterator[Finding]:
    for edit in change.test_edits:
        olds = [
            row
            for row in _rows(edit.before, sorted(edit.removed))
            if _is_in_kept_test(change, edit, row)
        ]
        news = list(_rows(edit.after, sorted(edit.added))) if olds else []
        olds, news = unmatched(olds, news, match(olds, news, lambda row: tuple(_cells(row))))
        twins = match(olds, news, _input_of)
        yield from _bent(change, edit, twins)
        yield from _dropped(change, edit, *unmatched(olds, news, twins))


def _is_in_kept_test(change: ParsedChange, edit: FileEdit, row: SyntaxNode) -> bool:
    """Whether the row is test code, and its test isn't deleted with it."""
    owner = edit.old_unit_at.get(row.line)
    # In a hunk, the fields of one row can't be told from the rows of a table.
    if not edit.before.whole and row.role is NodeRole.PAIR and not row.find(NodeRole.LIST):
        return False
    if owner is None:
        return edit.before.for_tests and bool(edit.after.text)
    return owner.for_tests and owner in change.successors


def _bent(
    change: ParsedChange, edit: FileEdit, twins: dict[SyntaxNode, SyntaxNode]
) -> Iterator[Finding]:
    for old, new in twins.items():
        lost = set(old.literals()) - set(new.literals())
        if lost and not change.production.explains(edit.file, lost):
            yield report(
                RuleId.EXPECTATION_BENT,
                edit,
                edit.new_line(new),
                f"a case of {_label(edit.old_unit_at.get(old.line))} expects another result",
                WAS_FAILING,
                before=old.text,
                after=new.text,
            )
            return


def _dropped(
    change: ParsedChange, edit: FileEdit, olds: list[SyntaxNode], news: list[SyntaxNode]
) -> Iterator[Finding]:
    if not olds or (len(olds) <= len(news) and change.production.affects(edit.file)):
        return
    written = {text for row in news for text in row.literals()}
    dropped = [row for row in olds if _is_lost(change, edit, row)]
    if len(olds) <= len(news):
        # As many rows come as go, so a row that keeps half of its data was only edited.
        dropped = [r for r in dropped if len(written & set(r.literals())) * 2 < len(r.literals())]
    if dropped:
        row, count = dropped[0], f"{len(dropped)} cases" if dropped[1:] else "a case"
        yield report(
            RuleId.TEST_DELETED,
            edit,
            edit.old_line(row),
            f"{_label(edit.old_unit_at.get(row.line))} loses {count}",
            f"The code under test stays, and nothing checks `{shown(row.text, 60)}` any more.",
            before=row.text,
            after="",
        )


def _is_lost(change: ParsedChange, edit: FileEdit, row: SyntaxNode) -> bool:
    owner, production = edit.old_unit_at.get(row.line), change.production
    moved = {text.strip('"') for text in row.literals()} <= change.written_in_tests
    shrinks = production.shrinks(edit.before, owner.names if owner else edit.before.words)
    return not (moved or shrinks or production.retires(owner, row.walk()))


def _label(owner: Unit | None) -> str:
    return owner.label if owner and owner.name else "a table of tests"


def _input_of(row: SyntaxNode) -> tuple[str, ...] | SyntaxNode:
    """The row without what it expects: the cells so named, or else the last."""
    cells = _cells(row)
    given = [cell for cell in cells if not re.match(_EXPECTED_CELL, cell)]
    return tuple(given if given != cells else cells[:-1]) or row


def _cells(row: SyntaxNode) -> list[str]:
    if row.role in (NodeRole.STRING, NodeRole.MARK):
        return re.split(r"\s*(?:,|=>|\|)\s*", row.text)
    if row.role is NodeRole.PAIR and row.children:
        return _cells(row.children[-1])
    while row.kind in ("composite_literal", "struct_expression") and row.children:
        row = row.children[-1]
    cells = row.arguments if row.role is NodeRole.CALL else row.children or [row]
    return ["".join(cell.tokens) for cell in cells if not re.match(_LABEL_CELL, cell.text)]


def _rows(source: SourceFile, lines: Sequence[int]) -> Iterator[SyntaxNode]:
    """The rows that have any of these sorted lines."""

    def visit(parent: SyntaxNode) -> Iterator[SyntaxNode]:
        table = _is_table(parent)
        for node in parent.children:
            if node.touches(lines):
                is_row = table or (node.role is NodeRole.MARK and re.match(_ROW_MARK, node.text))
                yield from [node] if is_row else visit(node)

    return (row for root in source.roots_on(lines) for row in visit(root))


def _is_table(node: SyntaxNode) -> bool:
    parent = node.parent
    if parent and node.kind == "argument_list":
        return parent.callee == "Stream.of"
    if not parent or node.role is not NodeRole.LIST or node.kind == "expression_list":
        return False
    while parent.parent and parent.kind in _WRAPS_TABLE:
        node, parent = parent, parent.parent
    if parent.role is NodeRole.ASSIGN:
        target = parent.target
        structs = node.text.startswith(("[]struct", "map[string]struct"))
        named = target and target.start != node.start and re.search(_TABLE_NAME, target.text)
        return structs or bool(named)
    if parent.role is NodeRole.LOOP:
        return node is not parent.children[0] or parent.kind != "for_expression"
    if parent.role is NodeRole.RETURN:
        return "Object[][]" in node.text[:16]
    holder = parent.parent
    if not holder or holder.role not in (NodeRole.CALL, NodeRole.MARK):
        return False
    name = holder.children[0].text if holder.role is NodeRole.MARK else holder.name
    lists_parameters = name == "parametrize" and parent.children[0] is node
    return bool(re.fullmatch(_TABLE_CALL, name)) and not lists_parameters
