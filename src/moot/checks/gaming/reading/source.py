"""One side of a source file: its trees, and the tests, suites and functions in them."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from moot.change.model import Hunk
from moot.change.syntax import parse
from moot.checks.gaming.patterns import NEVER
from moot.checks.gaming.reading.fragments import parse_fragment, sections
from moot.checks.gaming.reading.languages import FRAME, Language, is_test_code
from moot.checks.gaming.reading.nodes import Node, Role

# Caps the growth of an expression as names are replaced by their values.
_MAX_RESOLVED_TOKENS = 400
# Finding a node's column costs the length of its line, so longer lines are read as blank.
_MAX_LINE_CHARS = 10_000
# Around the call that declares a test: `(windows ? it.skip : it)`, and `it.each.concurrent`.
_CHOICE, _MODIFIERS = r"(.*\?.*: *)?", r"(\.(?!before|after|step)\w+)*"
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


class Source:
    """Nothing is parsed until a rule asks, and only the parts asked about are wrapped in nodes."""

    def __init__(self, path: str, language: Language, lines: Mapping[int, str], whole: bool):
        self.path, self.language, self.lines, self.whole = path, language, lines, whole
        self.for_tests = is_test_code(path)
        self.headings: dict[range, str] = {}
        """For a bare patch, the lines that each hunk shows, and git's heading for it."""
        self._roots: dict[range, list[Node]] = {}
        self._units: dict[Node, Unit | None] = {}

    @classmethod
    def of_text(cls, path: str, language: Language, text: str) -> "Source":
        lines = text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
        return cls(path, language, dict(enumerate(lines, 1)), whole=True)

    @classmethod
    def of_hunks(cls, path: str, language: Language, hunks: Sequence[Hunk], side: str) -> "Source":
        """As much as a bare patch shows of its "old" or "new" side."""
        lines: dict[int, str] = {}
        source = cls(path, language, lines, whole=False)
        for hunk in hunks:
            if shown := {
                n: line.text.removeprefix("\ufeff")
                for line in hunk.lines
                if (n := getattr(line, side))
            }:
                lines |= shown
                source.headings[range(min(shown), max(shown) + 1)] = hunk.heading
        return source

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines.values())

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.text))

    @cached_property
    def has_docstrings(self) -> bool:
        return '"""' in self.text

    @cached_property
    def _spans(self) -> list[range]:
        """The runs of lines that are each parsed alone."""
        return sections(self.language, self.text) if self.whole else list(self.headings)

    def roots_on(self, lines: Sequence[int]) -> list[Node]:
        """The trees that may hold any of these sorted lines."""
        found = []
        for span in self._spans if lines else ():
            index = bisect_left(lines, span.start)
            if index < len(lines) and lines[index] in span:
                if span not in self._roots:
                    self._roots[span] = self._parse(span)
                found += self._roots[span]
        return found

    @property
    def roots(self) -> list[Node]:
        return self.roots_on([span.start for span in self._spans])

    def _parse(self, span: range) -> list[Node]:
        texts = (self.lines.get(line, "") for line in span)
        lines = [text if len(text) <= _MAX_LINE_CHARS else "" for text in texts]
        if not self.whole:
            return list(parse_fragment(self.path, self.language, lines, span.start))
        root = parse(self.path, "\n".join(lines))
        return [Node(root, span.start - 1)] if root else []

    @cached_property
    def units(self) -> list[Unit]:
        return self.units_on(list(self.lines))

    @cached_property
    def tests(self) -> list[Unit]:
        return [unit for unit in self.units if unit.kind is Kind.TEST]

    @cached_property
    def _definitions(self) -> dict[str, int]:
        search = re.compile(rf"\b{self.language.defines}(?P<name>\w+)").search
        return {found["name"]: n for n, text in self.lines.items() if (found := search(text))}

    def function(self, name: str) -> Unit | None:
        """The function of this name, if the file defines one."""
        units = self.units_on([self._definitions[name]] if name in self._definitions else [])
        return next((u for u in units if u.kind is Kind.FUNCTION and u.name == name), None)

    def units_on(self, lines: Sequence[int]) -> list[Unit]:
        """The units that hold any of these sorted lines, each before those inside it."""
        roots = self.roots_on(lines)
        return [unit for root in roots for unit in self._units_in(root, None, lines)]

    def units_naming(self, names: Iterable[str]) -> list[Unit]:
        """The tests and functions that have any of these words, in order."""
        present = [name for name in names if name and name in self.text]
        found = {unit for name in present for unit in self._units_by_word.get(name, ())}
        return sorted(found, key=lambda unit: unit.node.start)

    @cached_property
    def _units_by_word(self) -> dict[str, list[Unit]]:
        found: dict[str, list[Unit]] = {}
        for unit in self.units:
            for word in unit.words if unit.kind is not Kind.SUITE else ():
                found.setdefault(word, []).append(unit)
        return found

    def tests_naming(self, names: Iterable[str]) -> list[Unit]:
        return [unit for unit in self.units_naming(names) if unit.kind is Kind.TEST]

    def node_at(self, line: int, column: int) -> Node | None:
        """The innermost node there, or None in a comment."""
        place, found = (line, column), None
        while inner := _covering(found.children if found else self.roots_on([line]), place):
            found = inner
        return None if not found or _covering(found.comments, place) else found

    def _units_in(self, parent: Node, suite: Unit | None, lines: Sequence[int]) -> Iterator[Unit]:
        marks: list[Node] = []
        for node in parent.children:
            if node.role is Role.MARK:
                marks.append(node)
                continue
            if node.touches(lines) or any(mark.touches(lines) for mark in marks):
                if node not in self._units:
                    self._units[node] = self._unit(node, suite, marks)
                if unit := self._units[node]:
                    yield unit
                if not unit or unit.kind is Kind.SUITE:
                    yield from self._units_in(node, unit or suite, lines)
            marks = []

    def _unit(self, node: Node, suite: Unit | None, marks: list[Node]) -> Unit | None:
        if node.role is Role.CALL:
            return self._declared(node, suite)
        if node.role not in (Role.FUNCTION, Role.CLASS) or not (name := _name_of(node)):
            return None
        if name == FRAME:
            return self._cut(node)
        modifiers = next((n for n in node.children[:1] if n.kind == "modifiers"), None)
        if modifiers:
            marks = [mark for mark in modifiers.children if mark.role is Role.MARK]
        if node.role is Role.CLASS:
            return Unit(self, Kind.SUITE, name, node, suite, marks)
        if (receiver := node.field("receiver")) and len(receiver.tokens) > 1:
            suite = Unit(self, Kind.SUITE, receiver.tokens[-2], receiver)
        hidden = modifiers and re.search(self.language.hidden_test, modifiers.operator)
        is_test = not hidden and self._is_test(name, suite, marks)
        return Unit(self, Kind.TEST if is_test else Kind.FUNCTION, name, node, suite, marks)

    def _cut(self, frame: Node) -> Unit:
        """The function that a hunk starts in, of which only git's heading tells."""
        heading = next((text for span, text in self.headings.items() if frame.line + 1 in span), "")
        named = re.search(r"\b(?:def|func|fn|function) (?:\(.*?\) )?(\w+)", heading)
        name, convention = named[1] if named else "", self.language.test_name
        among_tests = self.for_tests or re.search(r"\bmod tests?\b", heading)
        helper = name and convention != NEVER and not re.match(convention, name)
        kind = Kind.TEST if among_tests and not helper else Kind.FUNCTION
        return Unit(self, kind, name, frame, partial=True)

    def _is_test(self, name: str, suite: Unit | None, marks: list[Node]) -> bool:
        if any(re.match(self.language.test_mark, mark.text) for mark in marks):
            return True
        # Where marks make tests, a name does only in a subclass, as in JUnit 3.
        by_name = self.language.test_mark == NEVER or (suite and suite.node.field("superclass"))
        fixture = any("fixture(" in mark.text or mark.text.endswith("fixture") for mark in marks)
        named = re.match(self.language.test_name, name)
        return bool(self.for_tests and by_name and named and not fixture)

    def _declared(self, call: Node, suite: Unit | None) -> Unit | None:
        """The test or suite that a call such as `it("name", ...)` declares."""
        if not any(node.role is Role.FUNCTION for node in call.arguments[1:]):
            return None
        title, language = call.arguments[0], self.language
        if self.for_tests or call.kind == "macro_invocation":
            kinds = {Kind.SUITE: language.suite_call, Kind.TEST: language.test_call}
            for kind, pattern in kinds.items():
                if re.fullmatch(rf"{_CHOICE}({pattern}){_MODIFIERS}", call.callee):
                    return Unit(self, kind, title.text.strip("'\"`"), call, suite)
        return None


def is_comment(line: str) -> bool:
    return bool(re.match(r"\s*(//|/\*|\*( |/|$)|#(?!!?\[))", line))


def _covering(nodes: Sequence[Node], place: tuple[int, int]) -> Node | None:
    index = bisect_right(nodes, place, key=lambda node: node.start)
    return nodes[index - 1] if index and place < nodes[index - 1].end else None


def _name_of(node: Node) -> str:
    named = node.field("type" if node.kind == "impl_item" else "name")
    if not named and node.parent and node.parent.role in (Role.ASSIGN, Role.PAIR):
        named = node.parent.field("name", "left", "key")
    return named.name if named else ""
