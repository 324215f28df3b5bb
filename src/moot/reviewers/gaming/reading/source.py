"""One side of a source file: its syntax trees, and the tests and functions in them."""

import re
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Literal

from moot.change.model import FileChange
from moot.reviewers.gaming.reading.fragments import fragments
from moot.reviewers.gaming.reading.idioms import IDIOMS
from moot.reviewers.gaming.reading.nodes import MISSING, Nothing, SyntaxNode
from moot.reviewers.gaming.reading.patterns import words
from moot.reviewers.gaming.reading.sections import Section, sections
from moot.reviewers.gaming.reading.sides import FileSide
from moot.reviewers.gaming.reading.units import Unit, UnitKind
from moot.syntax import is_test, lookup
from moot.syntax.languages import FRAME, NEVER
from moot.syntax.trees import parse

# Around the call that declares a test: `(windows ? it.skip : it)`, and `it.each.concurrent`.
_CHOICE, _MODIFIERS = r"(.*\?.*: *)?", r"(\.(?!before|after|step)\w+)*"
_start = attrgetter("start")


class SourceFile(FileSide):
    """A section is parsed when a rule first asks about one of its rows."""

    def __init__(self, file: FileChange, side: Literal["old", "new"]) -> None:
        super().__init__(file, side)
        self.language = lookup(file.path)
        self.idioms, self.for_tests = IDIOMS[self.language.name], is_test(self.path)
        self._file_unit = Unit("file", "", Nothing(self), None)
        self._roots: dict[int, list[SyntaxNode]] = {}
        # By place, since rules compare units by identity, and a suite is in many sections.
        self._units: dict[tuple[int, int], Unit] = {}

    @cached_property
    def _sections(self) -> list[Section]:
        if self.whole:
            return sections(self.language, self.text)
        return [Section(rows.start, stop=rows.stop) for rows in self.parts]

    def roots_on(self, rows: Iterable[int]) -> Iterator[SyntaxNode]:
        """The trees that may hold any of these rows."""
        found = {bisect_right(self._sections, row, key=lambda s: s.start) - 1 for row in rows}
        for index in sorted(found - {-1}):
            if index not in self._roots:
                self._roots[index] = self._parse(self._sections[index])
            yield from self._roots[index]

    def _parse(self, section: Section) -> list[SyntaxNode]:
        rows = [row for container in section.opened for row in container.header]
        rows += range(section.start, section.stop)
        lines = [self.lines[row] for row in rows]
        for container in reversed(section.unclosed):
            rows.append(container.last)
            lines.append(container.closer or " " * container.body_indent + "pass")
        pieces: list[tuple[str, Sequence[int]]] = [("\n".join(lines), rows or [1])]
        if not self.whole:
            repaired = fragments(self.language, lines, section.start)
            pieces = [(text, range(first, sys.maxsize)) for text, first in repaired]
        trees = ((parse(self.file.path, text), rows) for text, rows in pieces)
        return [SyntaxNode(root, self._file_unit.node, rows) for root, rows in trees if root]

    def node_at(self, row: int, column: int | None = None) -> SyntaxNode:
        """The innermost node there, by default at the line's first character."""
        text = self.lines[row]
        place = (row, len(text) - len(text.lstrip()) if column is None else column)
        found, nodes = MISSING, list(self.roots_on([row]))
        while (at := bisect_right(nodes, place, key=_start)) and place < nodes[at - 1].end:
            found, nodes = nodes[at - 1], nodes[at - 1].parts
        return found

    def rows_with(self, word: str) -> list[int]:
        return self._rows_by_word.get(word, []) if word in self.words else []

    @cached_property
    def _rows_by_word(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for row, text in self.lines.items():
            for word in words(text):
                found[word].append(row)
        return found

    @cached_property
    def touched(self) -> list[Unit]:
        """The units that the change touches, each before those inside it."""
        return list(dict.fromkeys(self.units_on(self.touched_rows)))

    @cached_property
    def _touched_by_row(self) -> dict[int, Unit]:
        return {row: unit for unit in self.touched for row in unit.rows}

    def unit_at(self, row: int) -> Unit:
        """The innermost unit around a touched row."""
        return self._touched_by_row.get(row, self._file_unit)

    @cached_property
    def has_tests(self) -> bool:
        return any(unit.kind == "test" for unit in self.units_on(list(self.lines)))

    def naming(self, names: Iterable[str], kind: UnitKind = "test") -> list[Unit]:
        """The units of this kind that have any of these words."""
        rows = sorted({row for name in names for row in self.rows_with(name)})
        return [unit for unit in self.units_on(rows) if unit.kind == kind]

    @cached_property
    def definitions(self) -> dict[str, list[int]]:
        """The rows on which each function is declared."""
        search = re.compile(rf"\b{self.language.defines}(?P<name>\w+)").search
        found = defaultdict(list)
        for row, text in self.lines.items():
            if declared := search(text):
                found[declared["name"]].append(row)
        return found

    def function(self, name: str) -> Unit | None:
        units = self.units_on(self.definitions[name][-1:])
        return next((unit for unit in units if (unit.kind, unit.name) == ("function", name)), None)

    def constant(self, name: str) -> SyntaxNode:
        """The value that a name is first given, if that happens outside every function."""
        lines = ((row, *self.lines[row].partition("=")) for row in self.rows_with(name))
        signs = ((row, len(left)) for row, left, sign, _ in lines if sign and name in words(left))
        node = next((self.node_at(row, column) for row, column in signs), MISSING)
        return node.last if node.role == "assign" and not node.inside("function") else MISSING

    def units_on(self, rows: Sequence[int]) -> Iterator[Unit]:
        """The units that hold any of these sorted rows. A suite may come more than once."""
        return (unit for root in self.roots_on(rows) for unit in self._units_in(root, None, rows))

    def _units_in(self, top: SyntaxNode, suite: Unit | None, rows: Sequence[int]) -> Iterator[Unit]:
        marks: list[SyntaxNode] = []
        for node in top.children:
            if node.role == "mark":
                marks.append(node)
                continue
            if any(part.touches(rows) for part in (node, *marks)):
                if unit := self._unit(node, suite, marks):
                    yield (unit := self._units.setdefault(node.start, unit))
                if not unit or unit.kind == "suite":
                    yield from self._units_in(node, unit or suite, rows)
            marks = []

    def _unit(self, node: SyntaxNode, suite: Unit | None, marks: list[SyntaxNode]) -> Unit | None:
        if node.role == "call" and self.for_tests:
            return self._declared_by_call(node, suite)
        if node.role not in ("function", "class") or not (name := _name_of(node)):
            return None
        if name == FRAME:
            return self._partial(node)
        modifiers = node.first if node.first.kind == "modifiers" else MISSING
        marks = modifiers.find("mark") or marks
        if node.role == "class":
            return Unit("suite", name, node, suite, *marks)
        if (receiver := node.field("receiver")).tokens[1:]:
            suite = Unit("suite", receiver.tokens[-2], receiver, None)
        hidden = modifiers and re.search(self.language.hidden_test, modifiers.keywords)
        is_test = not hidden and self._is_test(name, node, suite, [mark.text for mark in marks])
        return Unit("test" if is_test else "function", name, node, suite, *marks)

    def _is_test(self, name: str, node: SyntaxNode, suite: Unit | None, marks: list[str]) -> bool:
        if any(re.match(self.language.test_mark, mark) for mark in marks):
            return True
        # Where marks make tests, a name does only in a subclass, as in JUnit 3.
        if self.language.test_mark != NEVER and not (suite and suite.node.field("superclass")):
            # A hunk may start just below the mark.
            cut = not self.whole and any(rows.start == node.rows.start for rows in self.parts)
            return cut and bool(re.match(r"[^(]*\(\)[\s\S]*\bassert", node.text))
        is_fixture = any(re.search(r"fixture(\(|$)", mark) for mark in marks)
        return bool(self.for_tests and re.match(self.language.test_name, name) and not is_fixture)

    def _declared_by_call(self, call: SyntaxNode, suite: Unit | None) -> Unit | None:
        """The test or suite that a call such as `it("name", ...)` declares."""
        has_body = any(node.role == "function" for node in call.arguments[1:])
        if not (has_body or (call.name == "todo" and call.arguments)):
            return None
        name = call.arguments[0].text.strip("'\"`")
        if re.fullmatch(rf"{_CHOICE}({self.language.suite_call}){_MODIFIERS}", call.callee):
            return Unit("suite", name, call, suite)
        declares = re.fullmatch(rf"{_CHOICE}({self.language.test_call}){_MODIFIERS}", call.callee)
        return Unit("test", name, call, suite) if declares else None

    def _partial(self, frame: SyntaxNode) -> Unit:
        """The function that a hunk starts in, of which only git's heading tells."""
        heading = "".join(text for rows, text in self.parts.items() if frame.start[0] + 1 in rows)
        named = re.search(r"\b(?:def|func|fn|function) (?:\(.*?\) )?(\w+)", heading)
        name, convention = named[1] if named else "", self.language.test_name
        among_tests = self.for_tests or re.search(r"\bmod tests?\b", heading)
        is_helper = name and convention != NEVER and not re.match(convention, name)
        unit = Unit("test" if among_tests and not is_helper else "function", name, frame, None)
        unit.is_partial = True
        return unit


def _name_of(node: SyntaxNode) -> str:
    named = node.field("type" if node.kind == "impl_item" else "name")
    is_assigned = node.parent.role in ("assign", "pair")
    return (named or (node.parent.field("name", "left", "key") if is_assigned else MISSING)).name
