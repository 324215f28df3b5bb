"""One side of a source file: its trees, and the tests, suites and functions in them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from moot.change.model import Hunk
from moot.reviewers.gaming.patterns import NEVER
from moot.reviewers.gaming.reading.fragments import parse_fragment, sections
from moot.reviewers.gaming.reading.languages import FRAME, Language, is_test_code
from moot.reviewers.gaming.reading.nodes import Node, Role
from moot.reviewers.gaming.reading.units import Kind, Unit
from moot.syntax.trees import parse

# Finding a node's column costs the length of its line, so longer lines are read as blank.
_MAX_LINE_CHARS = 10_000
# Around the call that declares a test: `(windows ? it.skip : it)`, and `it.each.concurrent`.
_CHOICE, _MODIFIERS = r"(.*\?.*: *)?", r"(\.(?!before|after|step)\w+)*"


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
        is_test = not hidden and (self._is_test(name, suite, marks) or self._lost_its_mark(node))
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

    def _lost_its_mark(self, function: Node) -> bool:
        """Whether a hunk starts just below the mark of what can only be a test."""
        cut = self.language.test_mark != NEVER and any(
            s.start == function.line for s in self.headings
        )
        return cut and bool(re.match(r"[^(]*\(\)[\s\S]*\bassert", function.text))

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
