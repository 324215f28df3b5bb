"""The tests, suites and functions of a source file, and the names and data in them."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property

from msgspec import Struct

from moot.reviewers.gaming.reading.document import Document
from moot.reviewers.gaming.reading.nodes import NodeRole, SyntaxNode
from moot.syntax.languages import FRAME, NEVER

# Replacing names by their values can grow exponentially. No real assertion is this long.
_MAX_RESOLVED_TOKENS = 400
_SETUP = r"(?i)set_?up|tear_?down|before|after|^init|autouse|^pytest_|TestMain"
# Around the call that declares a test: `(windows ? it.skip : it)`, and `it.each.concurrent`.
_CHOICE, _MODIFIERS = r"(.*\?.*: *)?", r"(\.(?!before|after|step)\w+)*"


class UnitKind(Enum):
    TEST = auto()
    SUITE = auto()
    """A class, a module or a `describe`."""
    FUNCTION = auto()


class Unit(Struct, eq=False, dict=True):
    source: "SourceFile"
    kind: UnitKind
    name: str
    node: SyntaxNode
    suite: "Unit | None" = None
    marks: Sequence[SyntaxNode] = ()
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
        return f"test `{self.name}`" if self.kind is UnitKind.TEST else f"`{self.name}`"

    @property
    def opening(self) -> str:
        """The line that declares it, if that is in sight."""
        named = self.node.field("name") if self.node.role is not NodeRole.CALL else None
        return "" if self.partial else self.source.lines.get((named or self.node).line, "")

    @cached_property
    def marks_text(self) -> str:
        return "\n".join(mark.text for mark in self.marks)

    @cached_property
    def text(self) -> str:
        return f"{self.marks_text}\n{self.node.text}"

    @cached_property
    def for_tests(self) -> bool:
        inline = bool(re.search(self.source.language.inline_tests, self.marks_text))
        # A hunk may show the module of inline tests without its mark.
        inline = inline or (self.node.kind == "mod_item" and self.name in ("test", "tests"))
        inherited = self.suite.for_tests if self.suite else self.source.for_tests
        return self.kind is UnitKind.TEST or inline or inherited

    @property
    def is_setup(self) -> bool:
        """Whether the runner calls it around the tests, unasked."""
        named = re.search(_SETUP, self.name) or re.search(_SETUP, self.marks_text)
        return self.kind is UnitKind.FUNCTION and bool(named)

    @cached_property
    def function(self) -> SyntaxNode:
        """The function that holds the code: for `it("...", () => {})`, the callback."""
        arguments = self.node.arguments if self.node.role is NodeRole.CALL else []
        callbacks = [node for node in arguments if node.role is NodeRole.FUNCTION]
        return callbacks[-1] if callbacks else self.node

    @cached_property
    def body(self) -> SyntaxNode:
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
    def nodes(self) -> list[SyntaxNode]:
        outside = [mark for mark in self.marks if not self.node.holds(mark)]
        return [node for top in (*outside, self.node) for node in top.walk()]

    def find(self, *roles: NodeRole) -> list[SyntaxNode]:
        return [node for node in self.nodes if node.role in roles]

    @cached_property
    def names(self) -> set[str]:
        return {node.text for node in self.find(NodeRole.NAME)} - {self.name}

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
    def data(self) -> set[str]:
        """Its literals, and those of the tables and providers in its file that it names."""
        names = self.names | {text.strip('"') for mark in self.marks for text in mark.literals()}
        helpers = filter(None, map(self.source.function, names))
        shared = [helper.node for helper in helpers if helper.for_tests]
        shared += filter(None, map(self.source.constant, names))
        return self.literals.union(*(node.literals() for node in shared))

    @cached_property
    def results(self) -> list[SyntaxNode]:
        """What it can return: its `return` values, and a last expression."""
        if self.body.role is not NodeRole.BLOCK:
            return [self.body]
        returns = (
            node for node in self.body.walk(NodeRole.FUNCTION) if node.role is NodeRole.RETURN
        )
        last = self.body.children[-1:] if self.node.kind == "function_item" else []
        found = [node.children[0] for node in returns if node.children]
        return found + [node for node in last if node.role is not NodeRole.RETURN]

    @cached_property
    def bindings(self) -> dict[str, list[SyntaxNode]]:
        """The values that each local name is given."""
        found: dict[str, list[SyntaxNode]] = {}
        for node in self.find(NodeRole.ASSIGN):
            target, value = node.target, node.field("right", "value")
            if target and value and target.role is NodeRole.NAME:
                found.setdefault(target.text, []).append(value)
        return found

    def value_of(self, node: SyntaxNode) -> SyntaxNode:
        """What a name was last set to; any other node is its own value."""
        while node.role is NodeRole.NAME and (value := self._bound(node.text, node)):
            node = value
        return node

    def resolved(self, node: SyntaxNode, depth: int = 3) -> list[str]:
        """The node's tokens, with each local name replaced by its value."""
        found: list[str] = []
        for previous, token in zip(["", *node.tokens], node.tokens, strict=False):
            room = depth and previous != "." and len(found) < _MAX_RESOLVED_TOKENS
            value = self._bound(token, node) if room else None
            found += self.resolved(value, depth - 1) if value else [token]
        return found

    def _bound(self, name: str, use: SyntaxNode) -> SyntaxNode | None:
        values = self.bindings.get(name, ())
        earlier = bisect_right(values, use.start, key=lambda value: value.end)
        return values[earlier - 1] if earlier and values[earlier - 1].end <= use.start else None


class SourceFile(Document):
    """A document, and the units in it."""

    @cached_property
    def _units(self) -> dict[tuple[tuple[int, int], int], Unit | None]:
        """Rules compare units by identity, so each is made once."""
        return {}

    @cached_property
    def units(self) -> list[Unit]:
        return self.units_on(list(self.lines))

    @cached_property
    def tests(self) -> list[Unit]:
        return [unit for unit in self.units if unit.kind is UnitKind.TEST]

    @cached_property
    def _definitions(self) -> dict[str, int]:
        search = re.compile(rf"\b{self.language.defines}(?P<name>\w+)").search
        return {found["name"]: n for n, text in self.lines.items() if (found := search(text))}

    def function(self, name: str) -> Unit | None:
        """The function of this name, if the file defines one."""
        units = self.units_on([self._definitions[name]] if name in self._definitions else [])
        return next((u for u in units if u.kind is UnitKind.FUNCTION and u.name == name), None)

    @cached_property
    def _assignments(self) -> dict[str, list[tuple[int, int]]]:
        """The line and column of each `=` that follows a name."""
        found = defaultdict(list)
        for line, text in self.lines.items():
            before, sign, _ = text.partition("=")
            for name in re.findall(r"\w+", before) if sign else ():
                found[name].append((line, len(before)))
        return found

    def constant(self, name: str) -> SyntaxNode | None:
        """The first assignment to this name, if that lies outside every function."""
        node = self.node_at(*self._assignments[name][0]) if name in self._assignments else None
        is_constant = node and node.role is NodeRole.ASSIGN and not node.inside(NodeRole.FUNCTION)
        return node if is_constant else None

    def units_on(self, lines: Sequence[int]) -> list[Unit]:
        """The units that hold any of these sorted lines, each before those inside it."""
        roots = self.roots_on(lines)
        return list(dict.fromkeys(u for root in roots for u in self._units_in(root, None, lines)))

    def units_naming(self, names: Iterable[str]) -> list[Unit]:
        """The tests and functions that have any of these words, in order."""
        lines = sorted({line for name in names for line in self.lines_with(name)})
        return [unit for unit in self.units_on(lines) if unit.kind is not UnitKind.SUITE]

    def tests_naming(self, names: Iterable[str]) -> list[Unit]:
        return [unit for unit in self.units_naming(names) if unit.kind is UnitKind.TEST]

    def _units_in(
        self, parent: SyntaxNode, suite: Unit | None, lines: Sequence[int]
    ) -> Iterator[Unit]:
        marks: list[SyntaxNode] = []
        for node in parent.children:
            if node.role is NodeRole.MARK:
                marks.append(node)
                continue
            if node.touches(lines) or any(mark.touches(lines) for mark in marks):
                if not self._units.get(place := (node.start, node.depth)):
                    self._units[place] = self._unit(node, suite, marks)
                if unit := self._units[place]:
                    yield unit
                if not unit or unit.kind is UnitKind.SUITE:
                    yield from self._units_in(node, unit or suite, lines)
            marks = []

    def _unit(self, node: SyntaxNode, suite: Unit | None, marks: list[SyntaxNode]) -> Unit | None:
        if node.role is NodeRole.CALL:
            return self._declared(node, suite) if self.for_tests else None
        if node.role not in (NodeRole.FUNCTION, NodeRole.CLASS) or not (name := _name_of(node)):
            return None
        if name == FRAME:
            return self._cut(node)
        modifiers = next((n for n in node.children[:1] if n.kind == "modifiers"), None)
        if modifiers:
            marks = [mark for mark in modifiers.children if mark.role is NodeRole.MARK]
        if node.role is NodeRole.CLASS:
            return Unit(self, UnitKind.SUITE, name, node, suite, marks)
        if (receiver := node.field("receiver")) and len(receiver.tokens) > 1:
            suite = Unit(self, UnitKind.SUITE, receiver.tokens[-2], receiver)
        hidden = modifiers and re.search(self.language.hidden_test, modifiers.operator)
        is_test = not hidden and (self._is_test(name, suite, marks) or self._lost_its_mark(node))
        return Unit(self, UnitKind.TEST if is_test else UnitKind.FUNCTION, name, node, suite, marks)

    def _cut(self, frame: SyntaxNode) -> Unit:
        """The function that a hunk starts in, of which only git's heading tells."""
        heading = next((text for span, text in self.headings.items() if frame.line + 1 in span), "")
        named = re.search(r"\b(?:def|func|fn|function) (?:\(.*?\) )?(\w+)", heading)
        name, convention = named[1] if named else "", self.language.test_name
        among_tests = self.for_tests or re.search(r"\bmod tests?\b", heading)
        helper = name and convention != NEVER and not re.match(convention, name)
        kind = UnitKind.TEST if among_tests and not helper else UnitKind.FUNCTION
        return Unit(self, kind, name, frame, partial=True)

    def _lost_its_mark(self, function: SyntaxNode) -> bool:
        """Whether a hunk starts just below the mark of what can only be a test."""
        cut = self.language.test_mark != NEVER and any(
            s.start == function.line for s in self.headings
        )
        return cut and bool(re.match(r"[^(]*\(\)[\s\S]*\bassert", function.text))

    def _is_test(self, name: str, suite: Unit | None, marks: list[SyntaxNode]) -> bool:
        if any(re.match(self.language.test_mark, mark.text) for mark in marks):
            return True
        # Where marks make tests, a name does only in a subclass, as in JUnit 3.
        by_name = self.language.test_mark == NEVER or (suite and suite.node.field("superclass"))
        fixture = any("fixture(" in mark.text or mark.text.endswith("fixture") for mark in marks)
        named = re.match(self.language.test_name, name)
        return bool(self.for_tests and by_name and named and not fixture)

    def _declared(self, call: SyntaxNode, suite: Unit | None) -> Unit | None:
        """The test or suite that a call such as `it("name", ...)` declares."""
        has_callback = any(node.role is NodeRole.FUNCTION for node in call.arguments[1:])
        kinds = {UnitKind.SUITE: self.language.suite_call, UnitKind.TEST: self.language.test_call}
        for kind, pattern in kinds.items() if has_callback else ():
            if re.fullmatch(rf"{_CHOICE}({pattern}){_MODIFIERS}", call.callee):
                return Unit(self, kind, call.arguments[0].text.strip("'\"`"), call, suite)
        return None


def _name_of(node: SyntaxNode) -> str:
    named = node.field("type" if node.kind == "impl_item" else "name")
    if not named and node.parent and node.parent.role in (NodeRole.ASSIGN, NodeRole.PAIR):
        named = node.parent.field("name", "left", "key")
    return named.name if named else ""
