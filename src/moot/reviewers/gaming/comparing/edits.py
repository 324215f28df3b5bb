"""A changed source file: both of its sides, and what the change touches on each."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from msgspec import Struct

from moot.change.model import FileStatus
from moot.findings import Line
from moot.reviewers.gaming.reading.diffs import FileDiff
from moot.reviewers.gaming.reading.idioms import IDIOMS, Idioms
from moot.reviewers.gaming.reading.nodes import NodeRole, SyntaxNode
from moot.reviewers.gaming.reading.units import SourceFile, Unit, UnitKind
from moot.syntax import Language, lookup
from moot.syntax.languages import NEVER

MAX_SEARCHED_CHARS = 400
"""How much of a line the patterns see: four usual lines' worth, which bounds backtracking."""


class CodeMatch(Struct, frozen=True):
    """A match of a pattern in added code."""

    line: Line
    match: re.Match[str]
    node: SyntaxNode
    unit: Unit | None
    in_tests: bool

    @property
    def label(self) -> str:
        """How a message names the place."""
        return self.unit.label if self.unit else "this file"


class FileEdit(FileDiff):
    @cached_property
    def language(self) -> Language:
        return lookup(self.file.path)

    @property
    def idioms(self) -> Idioms:
        return IDIOMS[self.language.name]

    @cached_property
    def before(self) -> SourceFile:
        return self._side(self.file.source, self.file.before, "old")

    @cached_property
    def after(self) -> SourceFile:
        return self._side(self.file.path, self.file.after, "new")

    @cached_property
    def added(self) -> dict[int, Line]:
        return {line.new: line for line in self.file.added() if line.new}

    @cached_property
    def removed(self) -> dict[int, Line]:
        return {line.old: line for line in self.file.removed() if line.old}

    @cached_property
    def old_units(self) -> list[Unit]:
        """The units that the change touches, as they were."""
        copied = self.file.status is FileStatus.COPIED
        return [] if copied else self.before.units_on(self._touched("old"))

    @cached_property
    def new_units(self) -> list[Unit]:
        return self.after.units_on(self._touched("new"))

    @cached_property
    def old_unit_at(self) -> Mapping[int, Unit]:
        """The innermost unit around each touched line."""
        return {line: unit for unit in self.old_units for line in unit.lines}

    @cached_property
    def new_unit_at(self) -> Mapping[int, Unit]:
        return {line: unit for unit in self.new_units for line in unit.lines}

    @cached_property
    def touches_tests(self) -> bool:
        if self.before.for_tests or self.after.for_tests:
            return True
        inline = self.language.inline_tests != NEVER
        return inline and any(unit.for_tests for unit in (*self.old_units, *self.new_units))

    @cached_property
    def new_constants(self) -> dict[str, SyntaxNode]:
        """The assignments outside functions that the change adds or edits, by name."""
        rows = [n for n, line in self.added.items() if "=" in line.text]
        units = ((row, self.new_unit_at.get(row)) for row in rows)
        outside = (row for row, unit in units if not unit or unit.kind is UnitKind.SUITE)
        signs = (self.after.node_at(row, self.added[row].text.index("=")) for row in outside)
        found = (node for node in signs if node and node.role is NodeRole.ASSIGN)
        return {node.target.text: node for node in found if node.target}

    def new_line(self, part: SyntaxNode | Unit) -> Line:
        """The first of its lines that the change adds, or else its first line."""
        first = part.lines.start
        unchanged = Line(first, first, self.after.lines.get(first, ""))
        return next((self.added[n] for n in part.lines if n in self.added), unchanged)

    def old_line(self, node: SyntaxNode) -> Line:
        unchanged = Line(node.line, None, self.before.lines.get(node.line, ""))
        return next((self.removed[n] for n in node.lines if n in self.removed), unchanged)

    def adds(self, part: SyntaxNode | Unit) -> bool:
        return not self.added.keys().isdisjoint(part.lines)

    def removes(self, part: SyntaxNode | Unit) -> bool:
        return not self.removed.keys().isdisjoint(part.lines)

    def added_text(self, part: SyntaxNode | Unit) -> list[str]:
        return [self.added[n].text for n in part.lines if n in self.added]

    def matches(self, pattern: str) -> Iterator[CodeMatch]:
        """Matches that start on an added line, in code and not in a comment or within a string.

        A line is joined to the next where a formatter has broken a call there.
        """
        search = re.compile(pattern).search
        for row, text in self._statements.items():
            found = search(text)
            if not found or found.start() >= len(self.added[row].text):
                continue
            column = found.start() + len(found[0]) - len(found[0].lstrip())
            node = self.after.node_at(row, column)
            if node and (node.role is not NodeRole.STRING or (row, column - 1) <= node.start):
                unit = self.new_unit_at.get(row)
                in_tests = (unit or self.after).for_tests
                yield CodeMatch(self.added[row], found, node, unit, in_tests)

    @cached_property
    def _statements(self) -> dict[int, str]:
        joined = {}
        for row in self.added:
            text, following = (
                self.after.lines.get(row, ""),
                self.after.lines.get(row + 1, "").strip(),
            )
            if text.endswith("(") or following.startswith("."):
                text += following + self.after.lines.get(row + 2, "").strip()
            joined[row] = text[:MAX_SEARCHED_CHARS]
        return joined

    def _side(self, path: str, text: str | None, side: str) -> SourceFile:
        if text is None and self.file.status in (FileStatus.ADDED, FileStatus.DELETED):
            text = "\n".join(line.text for line in self.file.lines() if getattr(line, side))
        if text is None:
            return SourceFile.of_hunks(path, self.file.hunks, side)
        return SourceFile.of_text(path, text)

    def _touched(self, side: str) -> list[int]:
        """The changed lines and their neighbours, which both sides have, so they see one unit."""
        found: set[int] = set()
        for hunk in self.file.hunks:
            line = (hunk.old_range if side == "old" else hunk.new_range).start
            for shown in hunk.lines:
                if shown.mark != " ":
                    found.update((line - 1, line, line + bool(getattr(shown, side))))
                line += bool(getattr(shown, side))
        return sorted(found)
