"""Cases of table-driven tests that are dropped, or that expect another result."""

import re
from collections.abc import Iterator

from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.comparing.pairing import match, unmatched
from moot.reviewers.gaming.reading.nodes import SyntaxNode
from moot.reviewers.gaming.reading.patterns import any_word
from moot.reviewers.gaming.reading.source import SourceFile
from moot.reviewers.gaming.rules.report import Results, report

_Cases = list[SyntaxNode]

_TABLE_NAME = any_word(r"cases tests?$ table rows examples scenarios vectors samples ^(tt|tcs?|_)$")
_TABLE_CALL = r"parametrize|each|for|expand|CsvSource|ValueSource|DescribeTable"
_EXPECTED_CELL = any_word(r"want expect exp\b out result valid ok\b err") + r"\w* ?[:=]"
_LABEL_CELL = any_word(r"id name desc(ription)? title marks") + r" ?[:=]"
# Nodes that stand between a table's cases and whatever names or uses the table.
_WRAPS_TABLE = (
    r"composite_literal|(array_creation|as)_expression|range_clause|element_value_pair|macro_inv"
)


def find(change: ParsedChange) -> Results:
    for edit in change.test_edits:
        if olds := [case for case in _cases(edit.before) if _is_in_kept_test(change, edit, case)]:
            yield from _compare(change, edit, olds, list(_cases(edit.after)))


def _compare(change: ParsedChange, edit: FileEdit, olds: _Cases, news: _Cases) -> Results:
    olds, news = unmatched(olds, news, match(olds, news, lambda case: tuple(_cells(case))))
    same_input = match(olds, news, _input_of)
    for old, new in same_input.items():
        lost = set(old.literals()) - set(new.literals())
        if lost and not change.production.explains(new, lost):
            title = f"a case of {_owner(edit, old)} expects another result"
            yield report("expectation-bent", new, title, old.text)
            break
    olds, news = unmatched(olds, news, same_input)
    if olds and len(olds) <= len(news):
        if change.production.affects(news[0]):
            return
        # As many cases come as go, so one that keeps half of its data was only edited.
        written = {text for case in news for text in case.literals()}
        olds = [c for c in olds if len(written & set(c.literals())) * 2 < len(c.literals())]
    owners = {case: edit.before.unit_at(case.rows.start) for case in olds}
    shrunk = {owner for owner in set(owners.values()) if change.production.shrinks(owner)}
    unmoved = (case for case in olds if owners[case] not in shrunk and not _is_moved(change, case))
    if gone := [c for c in unmoved if not change.production.removes_subject(owners[c], c)]:
        title = f"{_owner(edit, gone[0])} loses {f'{len(gone)} cases' if gone[1:] else 'a case'}"
        yield report("test-deleted", gone[0], title, after="removed")


def _is_in_kept_test(change: ParsedChange, edit: FileEdit, case: SyntaxNode) -> bool:
    """Whether the case is test code, and its test isn't deleted with it."""
    owner = edit.before.unit_at(case.rows.start)
    # In a hunk, the fields of one case can't be told from the cases of a table.
    is_field = not edit.before.whole and case.role == "pair" and not case.find("list")
    is_kept = edit.after.text if owner.kind == "file" else owner in change.successors
    return owner.for_tests and bool(is_kept) and not is_field


def _is_moved(change: ParsedChange, case: SyntaxNode) -> bool:
    data = _cells(case) if case.role == "string" else case.literals()
    return {text.strip("\"'") for text in data} <= change.written_in_tests


def _owner(edit: FileEdit, case: SyntaxNode) -> str:
    owner = edit.before.unit_at(case.rows.start)
    return owner.label if owner.name else "a table of tests"


def _input_of(case: SyntaxNode) -> tuple[str, ...] | SyntaxNode:
    """The case without what it expects: the cells so named, or else the last."""
    cells = _cells(case)
    given = [cell for cell in cells if not re.match(_EXPECTED_CELL, cell)]
    return tuple(given if given != cells else cells[:-1]) or case


def _cells(case: SyntaxNode) -> list[str]:
    if case.role in ("string", "mark"):
        return re.split(r"\s*(?:,|=>|\|)\s*", case.text)
    if case.role in ("pair", "struct"):
        return _cells(case.last)
    cells = case.arguments or case.children or [case]
    return ["".join(cell.tokens) for cell in cells if not re.match(_LABEL_CELL, cell.text)]


def _cases(source: SourceFile) -> Iterator[SyntaxNode]:
    """The cases that have a changed line."""
    rows = sorted(source.changed)

    def visit(parent: SyntaxNode) -> Iterator[SyntaxNode]:
        is_table = _is_table(parent)
        for node in (node for node in parent.children if node.touches(rows)):
            is_marked = node.role == "mark" and re.match(r"#\[(test_)?case\b", node.text)
            yield from [node] if is_table or is_marked else visit(node)

    return (case for root in source.roots_on(rows) for case in visit(root))


def _is_table(node: SyntaxNode) -> bool:
    if node.role != "list" or node.kind == "expression_list":
        return node.role == "arguments" and node.parent.callee == "Stream.of"
    while re.match(_WRAPS_TABLE, node.parent.kind):
        node = node.parent
    parent, user = node.parent, node.parent.parent
    if parent.role == "assign":
        is_named = parent.target is not node and re.search(_TABLE_NAME, parent.target.text)
        return bool(is_named) or node.text.startswith(("[]struct", "map[string]struct"))
    if parent.role in ("loop", "return"):
        return parent.role == "loop" or node.text.startswith("new Object[][]")
    name = user.first.text if user.role == "mark" else user.name if user.role == "call" else ""
    lists_parameters = name == "parametrize" and parent.first is node
    return bool(re.fullmatch(_TABLE_CALL, name)) and not lists_parameters
