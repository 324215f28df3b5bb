"""One side of a source file: its trees, and the tests, suites and functions in them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from moot.change.model import Hunk
from moot.change.syntax import parse
from moot.checks.gaming.fragments import parse_fragment
from moot.checks.gaming.languages import FRAME, GO, JAVA, NEVER, RUST, Language, is_test_code
from moot.checks.gaming.nodes import Node, Role, tokenize

# Caps the growth of an expression as names are replaced by their values.
_MAX_RESOLVED_TOKENS = 400


class Kind(Enum):
    TEST = auto()
    SUITE = auto()
    """A class, a module or a `describe`."""
    FUNCTION = auto()


@dataclass(eq=False)
class Unit:
    source: "Source"
    kind: Kind
    name: str
    node: Node
    suite: "Unit | None" = None
    marks: Sequence[Node] = ()
    partial: bool = False
    """Whether its start lies outside the hunk."""

    @property
    def first(self) -> int:
        return min(node.line for node in (self.node, *self.marks))

    @property
    def scope(self) -> tuple[str, ...]:
        return (*self.suite.scope, self.suite.name) if self.suite else ()

    @property
    def label(self) -> str:
        return f"`{self.name}`" if self.name else "a test" if self.for_tests else "a function"

    @property
    def for_tests(self) -> bool:
        inline = any("cfg(test)" in mark.text for mark in self.marks)
        inherited = self.suite.for_tests if self.suite else self.source.for_tests
        return self.kind is Kind.TEST or inline or inherited

    @cached_property
    def function(self) -> Node:
        """The function that holds the code: for `it("...", () => {})`, the callback."""
        callbacks = [node for node in self.node.arguments if node.role is Role.FUNCTION]
        return callbacks[-1] if callbacks else self.node

    @cached_property
    def body(self) -> Node:
        return self.function.field("body") or self.function

    @cached_property
    def parameters(self) -> set[str]:
        listed = self.function.field("parameters", "parameter")
        names = {node.text for node in listed.walk() if node.kind == "identifier"} if listed else ()
        return set(names) - {"self", "cls"}

    @cached_property
    def nodes(self) -> list[Node]:
        outside = [mark for mark in self.marks if not self.node.holds(mark)]
        return [node for top in (*outside, self.node) for node in top.walk()]

    @cached_property
    def names(self) -> set[str]:
        return {node.text for node in self.nodes if node.role is Role.NAME} - {self.name}

    @cached_property
    def literals(self) -> set[str]:
        found = {text for top in (*self.marks, self.node) for text in top.literals()}
        return found - {f'"{self.name}"'}

    @cached_property
    def bindings(self) -> dict[str, list[Node]]:
        return bindings_in(self.nodes)

    def value_of(self, node: Node) -> Node:
        """What a name was last set to; any other node is its own value."""
        while node.role is Role.NAME and (value := self._bound(node.text, node)):
            node = value
        return node

    def resolved(self, node: Node, depth: int = 3) -> list[str]:
        """The node's tokens, with each local name replaced by its value."""
        found: list[str] = []
        for previous, token in zip(["", *node.tokens], node.tokens, strict=False):
            room = depth and previous != "." and len(found) < _MAX_RESOLVED_TOKENS
            value = self._bound(token, node) if room else None
            found += self.resolved(value, depth - 1) if value else [token]
        return found

    def _bound(self, name: str, use: Node) -> Node | None:
        values = reversed(self.bindings.get(name, ()))
        return next((value for value in values if value.end <= use.start), None)


def bindings_in(nodes: Sequence[Node]) -> dict[str, list[Node]]:
    """The values that each name is given."""
    found: dict[str, list[Node]] = {}
    for node in nodes:
        if node.role is Role.ASSIGN and (value := node.field("right", "value")):
            target = node.field("left", "name", "pattern")
            # Of several results, as in Go's `got, err := f()`, the first is the value.
            if target and target.kind == "expression_list":
                target = target.children[0]
            if target and target.role is Role.NAME:
                found.setdefault(target.text, []).append(value)
    return found


class Source:
    def __init__(self, path: str, language: Language, lines: Mapping[int, str]) -> None:
        self.path, self.language, self.lines = path, language, lines
        self.for_tests = is_test_code(path)
        self.roots: list[Node] = []
        self.headings: dict[int, str] = {}
        """Git's heading for each function frame written around a hunk's first lines."""
        self.whole = False

    @classmethod
    def of_text(cls, path: str, language: Language, text: str) -> "Source":
        lines = (line.removesuffix("\r") for line in text.split("\n"))
        source = cls(path, language, dict(enumerate(lines, 1)))
        root = parse(path, text)
        source.roots, source.whole = [Node(root)] if root else [], True
        return source

    @classmethod
    def of_hunks(cls, path: str, language: Language, hunks: Sequence[Hunk], side: str) -> "Source":
        """As much as a bare patch shows of its "old" or "new" side."""
        lines: dict[int, str] = {}
        source = cls(path, language, lines)
        for hunk in hunks:
            shown = {n: line.text for line in hunk.lines if (n := getattr(line, side))}
            if shown:
                lines |= shown
                source.headings[min(shown) - 1] = hunk.heading
                source.roots += parse_fragment(path, language, list(shown.values()), min(shown))
        return source

    @cached_property
    def units(self) -> list[Unit]:
        return self.units_on(None)

    @cached_property
    def functions(self) -> dict[str, Unit]:
        return {unit.name: unit for unit in self.units if unit.kind is Kind.FUNCTION}

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", "\n".join(self.lines.values())))

    def units_on(self, lines: Sequence[int] | None) -> list[Unit]:
        """The units that hold any of these sorted lines, each before those inside it."""
        return [unit for root in self.roots for unit in self._units(root, None, lines)]

    def helper(self, name: str) -> Unit | None:
        """The function of this name, if the file defines one."""
        return self.functions.get(name)

    def unit_at(self, line: int) -> Unit | None:
        return next(reversed(self.units_on([line])), None)

    def node_at(self, line: int, column: int) -> Node | None:
        """The innermost node there, or None in a comment."""
        place, nodes, found = (line, column), self.roots, None
        while inner := next((node for node in nodes if node.start <= place < node.end), None):
            found, nodes = inner, inner.children
        if found is None or any(
            raw.role is Role.COMMENT and raw.start <= place < raw.end for raw in _comments(found)
        ):
            return None
        return found

    def tokens_on(self, lines: Sequence[int]) -> list[str]:
        """The code on these lines, without the lines that are comments."""
        texts = (self.lines.get(line, "") for line in lines)
        return tokenize("\n".join(text for text in texts if not is_comment(text)))

    def _units(
        self, parent: Node, suite: Unit | None, lines: Sequence[int] | None
    ) -> Iterator[Unit]:
        marks: list[Node] = []
        for node in parent.children:
            if node.role is Role.MARK:
                marks.append(node)
                continue
            if _overlaps((marks or [node])[0].line, node, lines):
                unit = self._unit(node, suite, marks)
                if unit:
                    yield unit
                if not unit or unit.kind is Kind.SUITE:
                    yield from self._units(node, unit or suite, lines)
            marks = []

    def _unit(self, node: Node, suite: Unit | None, marks: list[Node]) -> Unit | None:
        if node.role is Role.CALL:
            return self._declared(node, suite)
        if node.role not in (Role.FUNCTION, Role.CLASS) or not (name := _name_of(node)):
            return None
        if name == FRAME:
            return self._cut(node)
        if node.children and node.children[0].kind == "modifiers":
            marks = [mark for mark in node.children[0].children if mark.role is Role.MARK]
        if node.role is Role.CLASS:
            return Unit(self, Kind.SUITE, name, node, suite, marks)
        if receiver := node.field("receiver"):
            suite = Unit(self, Kind.SUITE, receiver.tokens[-2], receiver)
        kind = Kind.TEST if self._is_test(name, suite, marks) else Kind.FUNCTION
        return Unit(self, kind, name, node, suite, marks)

    def _cut(self, frame: Node) -> Unit:
        """The function that a hunk starts in, of which only git's heading tells."""
        heading = self.headings.get(frame.line, "")
        named = re.search(r"\b(?:def|func|fn|function) (?:\(.*?\) )?(\w+)", heading)
        name = named[1] if named else ""
        tests = self.for_tests or bool(re.search(r"\bmod tests?\b", heading))
        helper = name and self.language.test_name != NEVER
        tests = tests and not (helper and not re.match(self.language.test_name, name))
        return Unit(self, Kind.TEST if tests else Kind.FUNCTION, name, frame, partial=True)

    def _is_test(self, name: str, suite: Unit | None, marks: list[Node]) -> bool:
        language = self.language
        if any(re.match(language.test_mark, mark.text) for mark in marks):
            return True
        if language is JAVA and not (suite and suite.node.field("superclass")):
            # Only JUnit 3, whose tests extend TestCase, goes by name.
            return False
        fixture = any("fixture" in mark.text for mark in marks)
        return self.for_tests and not fixture and bool(re.match(language.test_name, name))

    def _declared(self, call: Node, suite: Unit | None) -> Unit | None:
        """The test or suite that a call such as `it("name", ...)` declares."""
        if not call.arguments or not (self.for_tests or self.language is not GO):
            return None
        title, *rest = call.arguments
        named = title.role is Role.STRING or self.language is RUST or self.for_tests
        if not named or not any(node.role is Role.FUNCTION for node in rest):
            return None
        language, name = self.language, title.text.strip("'\"`")
        for kind, pattern in ((Kind.SUITE, language.suite_call), (Kind.TEST, language.test_call)):
            if re.fullmatch(rf"({pattern})(\.(?!before|after|step)\w+)*", call.callee):
                return Unit(self, kind, name, call, suite)
        return None


def is_comment(line: str) -> bool:
    return bool(re.match(r"\s*(//|/\*|\*( |/|$)|#(?!!?\[))", line))


def _comments(node: Node) -> Iterator[Node]:
    for raw in node.raw.named_children():
        inner = raw.named_children() if raw.kind() == "statement_list" else [raw]
        yield from (Node(child, node.shift) for child in inner if "comment" in child.kind())


def _overlaps(first: int, node: Node, lines: Sequence[int] | None) -> bool:
    if lines is None:
        return True
    index = bisect_left(lines, first)
    return index < len(lines) and lines[index] <= node.end[0]


def _name_of(node: Node) -> str:
    named = node.field("name")
    if node.kind == "impl_item":
        named = node.field("type")
    elif not named and node.parent and node.parent.role in (Role.ASSIGN, Role.PAIR):
        named = node.parent.field("name", "left", "key")
    return named.links[-1].name if named else ""
