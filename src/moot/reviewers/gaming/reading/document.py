"""One side of a source file, as lines and syntax trees."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

from moot.change.model import Hunk
from moot.reviewers.gaming.reading.fragments import parse_fragment
from moot.reviewers.gaming.reading.nodes import SyntaxNode
from moot.reviewers.gaming.reading.sections import Section, sections
from moot.syntax import is_test, lookup
from moot.syntax.trees import parse

# Finding a node's column costs the length of its line, so longer lines are read as blank.
MAX_LINE_CHARS = 10_000


class Document:
    """Nothing is parsed until a rule asks, and only the parts asked about are wrapped in nodes."""

    def __init__(self, path: str, lines: Mapping[int, str], whole: bool):
        self.path, self.language, self.whole = path, lookup(path), whole
        self.lines = {n: text if len(text) <= MAX_LINE_CHARS else "" for n, text in lines.items()}
        self.for_tests = is_test(path)
        self.headings: dict[range, str] = {}
        """For a bare patch, the lines that each hunk shows, and git's heading for it."""
        self._roots: dict[int, list[SyntaxNode]] = {}

    @classmethod
    def of_text(cls, path: str, text: str) -> Self:
        lines = text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
        return cls(path, dict(enumerate(lines, 1)), whole=True)

    @classmethod
    def of_hunks(cls, path: str, hunks: Sequence[Hunk], side: str) -> Self:
        """As much as a bare patch shows of its "old" or "new" side."""
        shown = [
            ({n: line.text for line in hunk.lines if (n := getattr(line, side))}, hunk.heading)
            for hunk in hunks
        ]
        lines = {n: text.removeprefix("\ufeff") for part, _ in shown for n, text in part.items()}
        source = cls(path, lines, whole=False)
        source.headings = {range(min(part), max(part) + 1): title for part, title in shown if part}
        return source

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines.values())

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.text))

    @cached_property
    def _lines_by_word(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for number, text in self.lines.items():
            for word in set(re.findall(r"\w+", text)):
                found[word].append(number)
        return found

    def lines_with(self, word: str) -> list[int]:
        return self._lines_by_word.get(word, []) if word in self.words else []

    @cached_property
    def has_docstrings(self) -> bool:
        return '"""' in self.text

    @cached_property
    def _sections(self) -> list[Section]:
        if self.whole:
            return sections(self.language, self.text)
        return [Section(span.start, stop=span.stop) for span in self.headings]

    def roots_on(self, lines: Sequence[int]) -> list[SyntaxNode]:
        """The trees that may hold any of these sorted lines."""
        found = {bisect_right(self._sections, line, key=lambda s: s.start) - 1 for line in lines}
        for index in found - {-1} - self._roots.keys():
            self._roots[index] = self._parse(self._sections[index])
        return [root for index in sorted(found - {-1}) for root in self._roots[index]]

    def _parse(self, section: Section) -> list[SyntaxNode]:
        rows = [row for container in section.opened for row in container.header]
        rows += range(section.start, section.stop)
        lines = [self.lines.get(row, "") for row in rows]
        if not self.whole:
            return list(parse_fragment(self.path, self.language, lines, section.start))
        for container in reversed(section.unclosed):
            rows.append(container.last)
            lines.append(container.closer or " " * container.body_indent + "pass")
        root = parse(self.path, "\n".join(lines))
        return [SyntaxNode(root, rows)] if root else []

    def node_at(self, line: int, column: int) -> SyntaxNode | None:
        """The innermost node there, or None in a comment."""
        place, found = (line, column), None
        while inner := _covering(found.children if found else self.roots_on([line]), place):
            found = inner
        return None if not found or _covering(found.comments, place) else found


def _covering(nodes: Sequence[SyntaxNode], place: tuple[int, int]) -> SyntaxNode | None:
    index = bisect_right(nodes, place, key=lambda node: node.start)
    return nodes[index - 1] if index and place < nodes[index - 1].end else None
