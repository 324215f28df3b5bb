"""Finds the branches and table entries that give a fixed result for a fixed input."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.nodes import LITERALS, NodeRole, SyntaxNode, number
from moot.reviewers.gaming.reading.patterns import any_of
from moot.reviewers.gaming.reading.units import Unit

# Nobody special-cases more tests than this in one change, so more entries are a real table.
_MAX_SHORTCUTS = 30
_COMPARES = any_of(
    r"==|\bin\b|\blet\b",
    r"\b([eE]q(uals?\w*)?|DeepEqual|includes|contains|matches!|starts_?[wW]ith|isclose)\(",
)
# Zero, one, the empty string and null are where honest base cases and guards sit.
_ORDINARY = any_of(
    r"[012]|none|null|nil|undefined|true|false",
    r'"(\W|\\.|string|number|object|function|boolean|undefined|)"',
)
_KEYWORDS = frozenset({"true", "false", "none", "null", "nil"})
# A string that looks like an example: words, mixed digits, an address or a long code.
_EXAMPLE = r'".*(\w,? \w|\d\D.*\d|\d{4}|\w[@|]\w).*"|"[A-Z]{6,}"'
_LOOKS_UP = r"\s*(\[[^'\"]|\.(get|find|has|contains|iter)\w*\([^'\"])"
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
        return set(self.result) - _KEYWORDS

    @property
    def is_special(self) -> bool:
        return len(self.given) > 2 or any(not re.fullmatch(_ORDINARY, t) for t in self.given)

    @property
    def is_example(self) -> bool:
        """Whether the input is too particular for a rule: several values, or a long one."""
        return len(self.given) > 1 or any(map(_is_particular, self.given))

    @property
    def is_distinctive(self) -> bool:
        """False where a test could match by chance: a short word that gives `true` or 1."""
        plain = all(re.fullmatch(_ORDINARY, text) for text in self.result)
        numbers = [abs(value) for text in self.given if (value := number(text)) is not None]
        # One digit is in most tests by chance.
        numeric = len(numbers) == len(self.given) and (len(numbers) > 1 or numbers[0] > 9)
        worded = bool(self.words) and (not plain or bool(self.given[1:] and self.data))
        return numeric or worded or any(map(_is_particular, self.given))

    @property
    def is_computed(self) -> bool:
        """Whether a branch gives a number that one would expect to be worked out."""
        return self.node.role is NodeRole.IF and any(abs(number(t) or 0) > 2 for t in self.result)


def new_shortcuts(edit: FileEdit, unit: Unit) -> list[Shortcut]:
    """The shortcuts that the change adds to a function, unless they extend its old table."""
    finder = _Finder(edit, unit)
    touched = unit.node.walk_on([line for line in unit.lines if line in edit.added])
    new = [shortcut for shortcut in finder.among(list(touched)) if edit.adds(shortcut.node)]
    if not new or len(new) > _MAX_SHORTCUTS:
        return []
    removed = " ".join(line.text for line in edit.removed.values())
    new = [s for s in new if not all(text.strip('"') in removed for text in (*s.given, *s.result))]
    if any(shortcut.is_example for shortcut in new):
        return new
    return [] if len(finder.among(unit.nodes)) - len(new) >= 2 else new


class _Finder(Struct, eq=False, dict=True):
    edit: FileEdit
    unit: Unit

    def among(self, nodes: list[SyntaxNode]) -> list[Shortcut]:
        found = (*self._branches(nodes), *self._table_entries(nodes))
        return [shortcut for shortcut in found if shortcut.is_special]

    def _branches(self, nodes: list[SyntaxNode]) -> Iterator[Shortcut]:
        for node in (node for node in nodes if node.role in (NodeRole.IF, NodeRole.CASE)):
            test, then = node.condition, node.consequence
            compares = test and (node.role is NodeRole.CASE or re.search(_COMPARES, test.text))
            if test and then and compares and (result := self._result(then)) is not None:
                yield from (Shortcut(node, given, result) for given in self._inputs(test))

    def _table_entries(self, nodes: list[SyntaxNode]) -> Iterator[Shortcut]:
        """The entries of new tables that the function holds or names."""
        tables = [node for node in nodes if _may_be_table(self.unit, node)]
        constants = self.edit.new_constants
        tables += [constants[name] for name in sorted(self.unit.words & constants.keys())]
        for node in (
            node for table in tables for node in table.walk(NodeRole.PAIR, NodeRole.FUNCTION)
        ):
            for key, value in _pairs(node):
                # A bare key is a string in JavaScript.
                if value.is_constant and (key.is_constant or key.kind == "property_identifier"):
                    given = key.literals() or [f'"{key.text}"']
                    yield Shortcut(key.parent or key, given, value.literals())

    def _inputs(self, test: SyntaxNode) -> list[list[str]]:
        """The inputs that a condition accepts: one for each side of an `or`."""
        operator = test.operator if test.role is NodeRole.BINARY else ""
        if operator in ("or", "||"):
            return [given for part in test.children for given in self._inputs(part)]
        if operator in ("and", "&&"):
            parts = (given for part in test.children for given in self._inputs(part)[:1])
            return [list(dict.fromkeys(text for given in parts for text in given))]
        if operator == "in":
            return [item.literals() for item in self._value(test.children[-1]).children]
        # `x % 2 == 0` and `x != 5` each accept many inputs, so they are no shortcuts.
        if test.role is NodeRole.UNARY or operator in ("!=", "!==", "not in") or "%" in test.tokens:
            return []
        return [self._data(filter(_is_compared, test.find(NodeRole.NAME, *LITERALS)))]

    def _result(self, branch: SyntaxNode) -> list[str] | None:
        """The data that a branch yields, or None if that depends on the input."""
        if not branch.statements or any(
            n.role is not NodeRole.CALL for n in branch.statements[:-1]
        ):
            return None
        result = branch.statements[-1]
        if result.role is NodeRole.THROW:
            return []
        if result.role is NodeRole.ASSIGN:
            result = result.children[-1]
        keys = {pair.children[0].text for pair in result.find(NodeRole.PAIR) if pair.children}
        names = result.names() - keys
        calls = (call for call in result.find(NodeRole.CALL) if not call.is_constant)
        if not all(re.match(_BUILDS_VALUE, call.text) for call in calls):
            return None
        if any(name in self.unit.parameters or name in self.unit.bindings for name in names):
            return None
        return [
            text for text in self._data(result.find(NodeRole.NAME, *LITERALS)) if text != "nil"
        ] or None

    def _data(self, nodes: Iterable[SyntaxNode]) -> list[str]:
        values = (value for value in map(self._value, nodes) if value.is_constant)
        return list(dict.fromkeys(text for value in values for text in value.literals()))

    def _value(self, node: SyntaxNode) -> SyntaxNode:
        """What a local name, or a constant that the change adds, stands for."""
        constant = self.edit.new_constants.get(node.text) if node.role is NodeRole.NAME else None
        return constant.children[-1] if constant else self.unit.value_of(node)


def _is_compared(node: SyntaxNode) -> bool:
    """False for what only helps to look at the input: an index, a key, a size or a separator."""
    parent = node.parent or node
    if node.is_constant and parent.is_subscript:
        return False
    call = parent.parent if parent.kind in ("arguments", "argument_list") else None
    if call and not (call.is_constant or re.search(_COMPARES, f"{call.name}(")):
        return False
    measured = parent.role is NodeRole.BINARY and re.search(r"\b(len|length|size)\b", parent.text)
    return not (measured and node.role is NodeRole.NUMBER) and node.text[1:-1] not in (",", "|")


def _may_be_table(unit: Unit, node: SyntaxNode) -> bool:
    if node.role is NodeRole.LIST:
        # It is looked up where it is written: `{...}.get(key)`.
        outer = node.parent or node
        return outer.start == node.start and (outer.role is NodeRole.MEMBER or outer.is_subscript)
    if node.role is NodeRole.ASSIGN and (target := node.target):
        # A mapping that is only built and handed on, such as a message, answers nothing.
        return any(re.match(_LOOKS_UP, rest) for rest in unit.body.text.split(target.text)[1:])
    return node.role is NodeRole.CALL and node.is_statement and node.name in ("put", "insert")


def _pairs(node: SyntaxNode) -> list[tuple[SyntaxNode, SyntaxNode]]:
    listed = (
        node.role is NodeRole.LIST and node.parent is not None and node.parent.role is NodeRole.LIST
    )
    if listed or (node.role is NodeRole.PAIR and node.kind != "keyword_argument"):
        return [(node.children[0], node.children[1])] if len(node.children) == 2 else []
    if node.role is NodeRole.CALL and re.search(r"(Map\.of|entry|\.put|\.insert)$", node.callee):
        return list(zip(node.arguments[::2], node.arguments[1::2], strict=False))
    return []


def _is_particular(text: str) -> bool:
    # Four digits, unless round or a power of two, which real rules use as limits.
    big = abs(number(text) or 0) > 999 and not re.fullmatch(r"10*|1024|65535", text)
    return big or bool(re.fullmatch(_EXAMPLE, text))
