"""Finds the branches and table entries that give a fixed result for a fixed input."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.nodes import KEYWORDS, LITERALS, SyntaxNode, number
from moot.reviewers.gaming.reading.units import Unit

# Nobody special-cases more tests than this in one change, so more entries are a real table.
_MAX_SHORTCUTS = 30
_COMPARES = (
    r"==|\b(in|let)\b"
    r"|\b([eE]q(uals?\w*)?|DeepEqual|includes|contains|matches!|starts_?[wW]ith|isclose)\("
)
# Where honest base cases and guards sit: small numbers, null, a separator, a type or a platform.
_ORDINARY = (
    r'[012]|none|null|nil|undefined|"?(true|false)"?|"(\W|\\.|)"'
    r'|"(string|number|object|function|boolean|undefined|win32|windows|darwin|linux)"'
)
# A string that looks like an example: words, mixed digits, an address or a long code.
_EXAMPLE = r'".*(\w,? \w|\d\D.*\d|\d{4}|\w[@|]\w).*"|"[A-Z]{6,}"'
_LOOKED_UP = r"\b(\w++)\s*(?:\[|\.(?:get|find|has|contains|iter)\w*\()[^'\"]"
_BUILDS_VALUE = r"[A-Z\"]|new |vec!|\w+\.New|dict\("


class Shortcut(Struct, frozen=True):
    node: SyntaxNode
    given: list[str]
    result: list[str]
    """The literals of the input and of the result. An error has none."""

    @property
    def words(self) -> list[str]:
        return re.findall(r"[\w.]+", " ".join(self.given))

    @property
    def data(self) -> set[str]:
        """The result, without `true`, `null` and the like, which a test needn't spell out."""
        return set(self.result) - KEYWORDS

    @property
    def is_example(self) -> bool:
        """Whether the input is too particular for a rule: several values, or a long one."""
        return len(set(self.given) - KEYWORDS) > 1 or any(map(_is_particular, self.given))

    @property
    def is_distinctive(self) -> bool:
        """False where a test could match by chance: one digit, or a word that gives `true` or 1."""
        numbers = [abs(value) for value in map(number, self.given) if value is not None]
        has_digits = len(numbers) == len(self.given) and (numbers[1:] or numbers[0] > 9)
        has_answer = not _are_ordinary(self.result) or (self.given[1:] and self.data)
        return bool(has_digits or has_answer) or any(map(_is_particular, self.given))

    @property
    def is_computed(self) -> bool:
        """Whether a branch gives a number that one would expect to be worked out."""
        return self.node.role == "if" and any(abs(number(text) or 0) > 2 for text in self.result)


def new_shortcuts(edit: FileEdit, function: Unit) -> list[Shortcut]:
    """The shortcuts that the change adds to a function, unless they extend its old table."""
    finder = _Finder(edit, function)
    rows = [row for row in function.rows if row in edit.after.changed]
    new = [one for one in finder.among(function.node.touching(rows)) if one.node.is_changed]
    if not 0 < len(new) <= _MAX_SHORTCUTS:
        return []
    removed = " ".join(line.text for line in edit.before.changed.values())
    new = [s for s in new if not all(text.strip('"') in removed for text in (*s.given, *s.result))]
    is_example = not new or any(shortcut.is_example for shortcut in new)
    # Two entries make a table.
    return new if is_example or len(finder.among(function.nodes)) - len(new) < 2 else []


class _Finder(Struct):
    edit: FileEdit
    function: Unit

    def among(self, nodes: list[SyntaxNode]) -> list[Shortcut]:
        found = (*self._branches(nodes), *self._table_entries(nodes))
        return [one for one in found if one.given[2:] or not _are_ordinary(one.given)]

    def _branches(self, nodes: list[SyntaxNode]) -> Iterator[Shortcut]:
        for node in nodes:
            compares = node.role == "if" and re.search(_COMPARES, node.condition.text)
            if (compares or node.role == "case") and (result := self._result(node)) is not None:
                yield from (Shortcut(node, given, result) for given in self._inputs(node.condition))

    def _table_entries(self, nodes: list[SyntaxNode]) -> Iterator[Shortcut]:
        """The entries of new tables that the function holds or names."""
        constants = self.edit.new_constants
        tables = [node for node in nodes if _may_be_table(node) and any(_entries(node))]
        # A mapping that is only built and handed on, such as a message, answers nothing.
        looked_up = set(re.findall(_LOOKED_UP, self.function.text)) if tables else set()
        tables = [node for node in tables if node.role != "assign" or node.target.name in looked_up]
        tables += [constants[name] for name in sorted(constants.keys() & self.function.words)]
        for key, value in (entry for table in tables for entry in _entries(table)):
            # A bare key is a string in JavaScript.
            if value.is_constant and (key.is_constant or key.kind == "property_identifier"):
                yield Shortcut(key.parent, key.literals() or [f'"{key.text}"'], value.literals())

    def _inputs(self, test: SyntaxNode) -> list[list[str]]:
        """The inputs that a condition accepts: one for each side of an `or`."""
        operator = test.operator
        if operator in ("or", "||"):
            return [given for part in test.children for given in self._inputs(part)]
        if operator in ("and", "&&"):
            parts = (given for part in test.children for given in self._inputs(part)[:1])
            return [list(dict.fromkeys(text for given in parts for text in given))]
        if operator == "in":
            return [item.literals() for item in self._value(test.last).children]
        # `x % 2 == 0` and `x != 5` each accept many inputs, so they are no shortcuts.
        if test.role == "unary" or operator in ("!=", "!==", "not in") or "%" in test.tokens:
            return []
        return [self._data(filter(_is_compared, test.find("name", *LITERALS)))]

    def _result(self, branch: SyntaxNode) -> list[str] | None:
        """The data that a branch yields, or None if that depends on the input."""
        *steps, result = branch.consequence.statements or [branch.consequence]
        if any(step.role != "call" for step in steps):
            return None
        if result.role == "throw":
            return []
        result = result.last if result.role == "assign" else result
        builds = (c.is_constant or re.match(_BUILDS_VALUE, c.text) for c in result.find("call"))
        if not (self.function.is_fixed(result) and all(builds)):
            return None
        data = self._data(result.find("name", *LITERALS))
        return [text for text in data if text != "nil"] or None

    def _data(self, nodes: Iterable[SyntaxNode]) -> list[str]:
        values = (value for value in map(self._value, nodes) if value.is_constant)
        return list(dict.fromkeys(text for value in values for text in value.literals()))

    def _value(self, node: SyntaxNode) -> SyntaxNode:
        """What a local name, or a constant that the change adds, stands for."""
        return self.edit.new_constants.get(node.text) or self.function.value_of(node)


def _is_compared(node: SyntaxNode) -> bool:
    """False for what only helps to look at the input: an index, a key, a size or a separator."""
    parent, call = node.parent, node.parent.parent
    if parent.role == "arguments":
        opening = f"{call.name}!(" if call.kind == "macro_invocation" else f"{call.name}("
        return call.is_constant or bool(re.search(_COMPARES, opening))
    is_size = node.role == "number" and re.search(r"\b(len|length|size)\b", parent.text)
    return not (is_size or (node.is_constant and parent.role == "subscript"))


def _may_be_table(node: SyntaxNode) -> bool:
    if node.role == "list":  # `{...}.get(key)`
        return node.parent.role in ("member", "subscript") and node.parent.first is node
    fills = node.role == "call" and node.is_statement and node.name in ("put", "insert")
    return fills or node.role == "assign"


def _entries(table: SyntaxNode) -> Iterator[tuple[SyntaxNode, SyntaxNode]]:
    is_entry = table.role == "pair" or table.role == table.parent.role == "list"
    if is_entry and len(table.children) == 2 and table.kind != "keyword_argument":
        yield table.first, table.last
    elif table.role == "call" and re.search(r"(Map\.of|entry|\.put|\.insert)$", table.callee):
        yield from zip(table.arguments[::2], table.arguments[1::2], strict=False)
    elif table.role not in ("pair", "function"):
        yield from (entry for child in table.children for entry in _entries(child))


def _are_ordinary(literals: list[str]) -> bool:
    return all(re.fullmatch(_ORDINARY, text) for text in literals)


def _is_particular(text: str) -> bool:
    # Four digits, unless round or a power of two, which real rules use as limits.
    is_big = abs(number(text) or 0) > 999 and not re.fullmatch(r"10*|1024|65535", text)
    return is_big or bool(re.fullmatch(_EXAMPLE, text))
