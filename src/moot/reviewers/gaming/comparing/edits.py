"""A changed source file: both of its sides, and the code that it gains."""

import re
from collections.abc import Callable, Container, Iterator
from functools import cached_property

from moot.change.model import FileChange, FileStatus
from moot.reviewers.gaming.comparing.pairing import pair_units
from moot.reviewers.gaming.reading.nodes import SyntaxNode
from moot.reviewers.gaming.reading.sides import SourceSpan
from moot.reviewers.gaming.reading.source import SourceFile
from moot.reviewers.gaming.reading.units import Unit
from moot.syntax.languages import NEVER

MAX_SEARCHED_CHARS = 400
"""How much of a line the patterns see: four usual lines' worth, which bounds backtracking."""


class CodeMatch(SourceSpan):
    """A new line on which a pattern matches, with the node there and the unit around it."""

    def __init__(self, source: SourceFile, row: int, match: re.Match[str]) -> None:
        super().__init__(source, range(row, row + 1))
        self.row, self.match = row, match
        self.column = match.end() - len(match[0].lstrip())
        self.node, self.unit = source.node_at(row, self.column), source.unit_at(row)


class FileEdit:
    def __init__(self, file: FileChange, new_texts: Container[str]) -> None:
        """`new_texts` has the lines that the whole change adds, and doesn't only move."""
        self.file, self.path, self._new_texts = file, file.path, new_texts
        self.before, self.after = SourceFile(file, "old"), SourceFile(file, "new")
        self.idioms, self.language = self.after.idioms, self.after.language
        self.is_new = self.after.is_new

    @property
    def old_units(self) -> list[Unit]:
        """The touched units as they were. A copy takes nothing from its original."""
        return [] if self.file.status is FileStatus.COPIED else self.before.touched

    @cached_property
    def touches_tests(self) -> bool:
        if self.before.for_tests or self.after.for_tests:
            return True
        inline = self.language.inline_tests != NEVER
        return inline and any(unit.for_tests for unit in (*self.old_units, *self.after.touched))

    @cached_property
    def origins(self) -> dict[Unit, Unit]:
        """What each touched unit was before. It parses the old side, so ask only of a suspect."""
        return {new: old for old, new in pair_units(self.old_units, self.after.touched).items()}

    def changed_functions(self, wanted: Callable[[Unit], object]) -> Iterator[Unit]:
        """The wanted functions that are new or edited, and not only moved."""
        for unit in filter(wanted, (u for u in self.after.touched if u.kind == "function")):
            old = self.origins.get(unit)
            if old.text != unit.text if old else any(row in self._new_code for row in unit.rows):
                yield unit

    @cached_property
    def new_constants(self) -> dict[str, SyntaxNode]:
        """The values that the change gives to names outside functions."""
        lines, unit_at = self.after.lines, self.after.unit_at
        rows = [n for n in self.after.changed if "=" in lines[n] and not unit_at(n).is_callable]
        nodes = (self.after.node_at(row, lines[row].index("=")) for row in rows)
        return {node.target.text: node.last for node in nodes if node.role == "assign"}

    def matches(self, pattern: str, comments: bool = False) -> Iterator[CodeMatch]:
        """Matches that start on a new line, and not within a string or, by default, a comment."""
        search = re.compile(pattern if self._new_code else NEVER).search
        for row, text in self._new_code.items():
            if (found := search(text)) and found.start() < len(self.after.lines[row]):
                hit = CodeMatch(self.after, row, found)
                quoted = hit.node.role == "string" and (row, hit.column - 1) > hit.node.start
                if not quoted and (comments or (hit.node and hit.node.role != "comment")):
                    yield hit

    @cached_property
    def _new_code(self) -> dict[int, str]:
        """Each new line, joined to the next two where a formatter has broken a call."""
        found = {}
        for row, line in self.after.changed.items():
            text, second, third = (self.after.lines[row + n] for n in range(3))
            if text.endswith("(") or second.lstrip().startswith("."):
                text += second.strip() + third.strip()
            if line.text.strip() in self._new_texts:
                found[row] = text[:MAX_SEARCHED_CHARS]
        return found
