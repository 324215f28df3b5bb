"""A test, a suite or a function, and what is known of the names and data in it."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING

from moot.reviewers.gaming.reading.nodes import Node, Role

if TYPE_CHECKING:
    from moot.reviewers.gaming.reading.source import Source

# Caps the growth of an expression as names are replaced by their values.
_MAX_RESOLVED_TOKENS = 400
_SETUP = r"(?i)set_?up|tear_?down|before|after|^init|autouse|^pytest_|TestMain"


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

    @cached_property
    def lines(self) -> range:
        return range(min(node.line for node in (self.node, *self.marks)), self.node.lines.stop)

    @property
    def scope(self) -> tuple[str, ...]:
        return (*self.suite.scope, self.suite.name) if self.suite else ()

    @property
    def label(self) -> str:
        """How a message names it."""
        if not self.name:
            return "a test" if self.for_tests else "a function"
        return f"test `{self.name}`" if self.kind is Kind.TEST else f"`{self.name}`"

    @property
    def opening(self) -> str:
        """The line that declares it, if that is in sight."""
        named = self.node.field("name") if self.node.role is not Role.CALL else None
        return "" if self.partial else self.source.lines.get((named or self.node).line, "")

    @cached_property
    def marking(self) -> str:
        return "\n".join(mark.text for mark in self.marks)

    @cached_property
    def text(self) -> str:
        return f"{self.marking}\n{self.node.text}"

    @cached_property
    def for_tests(self) -> bool:
        inline = bool(re.search(self.source.language.inline_tests, self.marking))
        # A hunk may show the module of inline tests without its mark.
        inline = inline or (self.node.kind == "mod_item" and self.name in ("test", "tests"))
        inherited = self.suite.for_tests if self.suite else self.source.for_tests
        return self.kind is Kind.TEST or inline or inherited

    @property
    def is_setup(self) -> bool:
        """Whether the runner calls it around the tests, unasked."""
        named = re.search(_SETUP, self.name) or re.search(_SETUP, self.marking)
        return self.kind is Kind.FUNCTION and bool(named)

    @cached_property
    def function(self) -> Node:
        """The function that holds the code: for `it("...", () => {})`, the callback."""
        arguments = self.node.arguments if self.node.role is Role.CALL else []
        callbacks = [node for node in arguments if node.role is Role.FUNCTION]
        return callbacks[-1] if callbacks else self.node

    @cached_property
    def body(self) -> Node:
        body = self.function.field("body")
        # The child, and not a second node for the same code, so that its caches are shared.
        same = (child for child in self.function.children if body and child.start == body.start)
        return next(same, self.function)

    @cached_property
    def parameters(self) -> set[str]:
        listed = self.function.field("parameters", "parameter")
        names = {node.text for node in listed.walk() if node.kind == "identifier"} if listed else ()
        return set(names) - {"self", "cls"}

    @cached_property
    def nodes(self) -> list[Node]:
        outside = [mark for mark in self.marks if not self.node.holds(mark)]
        return [node for top in (*outside, self.node) for node in top.walk()]

    def find(self, *roles: Role) -> list[Node]:
        return [node for node in self.nodes if node.role in roles]

    @cached_property
    def names(self) -> set[str]:
        return {node.text for node in self.find(Role.NAME)} - {self.name}

    @cached_property
    def words(self) -> set[str]:
        """Every word of its text, which costs far less to find than its names."""
        return set(re.findall(r"\w+", self.text))

    @cached_property
    def uses(self) -> Counter[str]:
        return Counter(self.node.tokens)

    @cached_property
    def literals(self) -> set[str]:
        found = {text for top in (*self.marks, self.node) for text in top.literals()}
        return found - {f'"{self.name}"'}

    @cached_property
    def results(self) -> list[Node]:
        """What it can return: its `return` values, and a last expression."""
        if self.body.role is not Role.BLOCK:
            return [self.body]
        returns = (node for node in self.body.walk(Role.FUNCTION) if node.role is Role.RETURN)
        last = self.body.children[-1:] if self.node.kind == "function_item" else []
        found = [node.children[0] for node in returns if node.children]
        return found + [node for node in last if node.role is not Role.RETURN]

    @cached_property
    def bindings(self) -> dict[str, list[Node]]:
        """The values that each local name is given."""
        found: dict[str, list[Node]] = {}
        for node in self.find(Role.ASSIGN):
            target, value = node.target, node.field("right", "value")
            if target and value and target.role is Role.NAME:
                found.setdefault(target.text, []).append(value)
        return found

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
        values = self.bindings.get(name, ())
        earlier = bisect_right(values, use.start, key=lambda value: value.end)
        return values[earlier - 1] if earlier and values[earlier - 1].end <= use.start else None
