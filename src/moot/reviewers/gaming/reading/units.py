"""A test, a suite or a function, and the names and data in it."""

import re
from bisect import bisect_right
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from moot.reviewers.gaming.reading.nodes import MISSING, NodeRole, SyntaxNode
from moot.reviewers.gaming.reading.patterns import words
from moot.reviewers.gaming.reading.sides import SourceSpan

if TYPE_CHECKING:
    from moot.reviewers.gaming.reading.source import SourceFile

UnitKind = Literal["test", "suite", "function", "file"]
"""A suite is a class, a module or a `describe`. Code outside all others belongs to the file."""

# Replacing names by their values can grow exponentially. No real assertion is this long.
_MAX_RESOLVED_TOKENS = 400
_SELF = {"self", "this", "cls"}
_SETUP = r"(?i)set_?up|tear_?down|before|after|^init|autouse|^pytest_|TestMain"


class Unit(SourceSpan):
    source: "SourceFile"

    def __init__(
        self, kind: UnitKind, name: str, node: SyntaxNode, suite: "Unit | None", *marks: SyntaxNode
    ) -> None:
        """`marks` are its decorators, attributes or annotations."""
        super().__init__(node.source, range((*marks, node)[0].rows.start, node.rows.stop))
        self.kind, self.name, self.node, self.suite, self.marks = kind, name, node, suite, marks
        self.marks_text = "\n".join(mark.text for mark in marks)
        self.scope: tuple[str, ...] = (*suite.scope, suite.name) if suite else ()
        self.is_callable = kind in ("test", "function")
        self.is_partial = False
        """Whether its start lies outside the hunk."""

    @cached_property
    def for_tests(self) -> bool:
        """Whether it is a test, or code that only tests use."""
        inline = re.search(self.source.language.inline_tests, self.marks_text)
        # A hunk may show the module of inline tests without its mark.
        named = self.node.kind == "mod_item" and self.name in ("test", "tests")
        return self.kind == "test" or bool(inline) or named or (self.suite or self.source).for_tests

    @property
    def is_setup(self) -> bool:
        """Whether the runner calls it around the tests, unasked."""
        return self.kind == "function" and bool(re.search(_SETUP, self.name + self.marks_text))

    @property
    def label(self) -> str:
        """How a message names it."""
        if self.name:
            return f"test `{self.name}`" if self.kind == "test" else f"`{self.name}`"
        return "this file" if self.kind == "file" else "a test" if self.for_tests else "a function"

    @property
    def opening(self) -> str:
        """The line that declares it, if that is in sight."""
        row = (self.node.field("name") or self.node).rows.start
        return "" if self.is_partial else self.source.lines[row]

    @cached_property
    def function(self) -> SyntaxNode:
        """The function that holds the code: for `it("...", () => {})`, the callback."""
        return next((n for n in self.node.arguments[::-1] if n.role == "function"), self.node)

    @cached_property
    def body(self) -> SyntaxNode:
        return self.function.field("body")

    @cached_property
    def parameters(self) -> set[str]:
        listed = self.function.field("parameters", "parameter")
        return {node.text for node in listed.walk() if node.kind == "identifier"} - _SELF

    @cached_property
    def nodes(self) -> list[SyntaxNode]:
        outside = [mark for mark in self.marks if not self.node.holds(mark)]
        return [node for top in (*outside, self.node) for node in top.walk()]

    def find(self, *roles: NodeRole) -> list[SyntaxNode]:
        return [node for node in self.nodes if node.role in roles]

    @cached_property
    def names(self) -> set[str]:
        return {node.text for node in self.find("name")} - {self.name}

    @cached_property
    def words(self) -> set[str]:
        """Every word of its text, which costs far less to find than its names."""
        return words(self.text)

    @cached_property
    def uses(self) -> Counter[str]:
        return Counter(self.node.tokens)

    @cached_property
    def literals(self) -> set[str]:
        found = {text for top in (*self.marks, self.node) for text in top.literals()}
        return found - {f'"{self.name}"'}

    @cached_property
    def data(self) -> set[str]:
        """Its literals, and those of the tables and providers in its file that it names."""
        names = self.names | words(self.marks_text)
        helpers = filter(None, map(self.source.function, names))
        shared = [*(h.node for h in helpers if h.for_tests), *map(self.source.constant, names)]
        return self.literals.union(*(node.literals() for node in shared))

    @cached_property
    def results(self) -> list[SyntaxNode]:
        """What it can return: its `return` values, and a last expression."""
        if self.body.role != "block":
            return [self.body]
        returned = [node.first for node in self.body.walk("function") if node.role == "return"]
        implicit = self.node.kind == "function_item" and self.body.last.role != "return"
        return list(filter(None, [*returned, self.body.last if implicit else MISSING]))

    @cached_property
    def bindings(self) -> dict[str, list[SyntaxNode]]:
        """The values that each local name is given."""
        found: dict[str, list[SyntaxNode]] = {}
        for node in self.find("assign"):
            if node.target.role == "name" and (value := node.field("right", "value")):
                found.setdefault(node.target.text, []).append(value)
        return found

    def is_fixed(self, value: SyntaxNode) -> bool:
        """Whether the value is the same for every input, as `Money(5, EUR)` is."""
        names = value.names() - {pair.first.text for pair in value.find("pair")}
        return not (names & self.parameters or names & self.bindings.keys() or names & _SELF)

    def value_of(self, node: SyntaxNode) -> SyntaxNode:
        """What a name was last set to; any other node is its own value."""
        while node.role == "name" and (value := self._bound(node.text, node)):
            node = value
        return node

    def resolved(self, node: SyntaxNode, depth: int = 3) -> list[str]:
        """The node's tokens, with each local name replaced by its value, `depth` times over."""
        found: list[str] = []
        for previous, token in zip(["", *node.tokens], node.tokens, strict=False):
            room = depth and previous != "." and len(found) < _MAX_RESOLVED_TOKENS
            value = room and self._bound(token, node)
            found += self.resolved(value, depth - 1) if value else [token]
        return found

    def _bound(self, name: str, use: SyntaxNode) -> SyntaxNode:
        values = self.bindings.get(name, [])
        earlier = bisect_right(values, use.start, key=lambda value: value.end)
        return values[earlier - 1] if earlier and values[earlier - 1].end <= use.start else MISSING
