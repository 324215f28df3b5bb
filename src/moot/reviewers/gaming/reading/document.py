"""One side of a source file, as lines and syntax trees."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

from moot.change.model import Hunk
from moot.reviewers.gaming.reading.fragments import parse_fragment, sections
from moot.reviewers.gaming.reading.nodes import SyntaxNode
from moot.syntax import is_test, lookup
from moot.syntax.trees import parse

# Finding a node's column costs the length of its line, so longer lines are read as blank.
_MAX_LINE_CHARS = 10_000


class Document:
    """Nothing is parsed until a rule asks, and only the parts asked about are wrapped in nodes."""

    def __init__(self, path: str, lines: Mapping[int, str], whole: bool):
        self.path, self.language, self.lines, self.whole = path, lookup(path), lines, whole
        self.for_tests = is_test(path)
        self.headings: dict[range, str] = {}
        """For a bare patch, the lines that each hunk shows, and git's heading for it."""
        self._roots: dict[range, list[SyntaxNode]] = {}

    @classmethod
    def of_text(cls, path: str, text: str) -> Self:
        lines = text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
        return cls(path, dict(enumerate(lines, 1)), whole=True)

    @classmethod
    def of_hunks(cls, path: str, hunks: Sequence[Hunk], side: str) -> Self:
        """As much as a bare patch shows of its "old" or "new" side."""
        lines: dict[int, str] = {}
        source = cls(path, lines, whole=False)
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

    def roots_on(self, lines: Sequence[int]) -> list[SyntaxNode]:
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
    def roots(self) -> list[SyntaxNode]:
        return self.roots_on([span.start for span in self._spans])

    def _parse(self, span: range) -> list[SyntaxNode]:
        texts = (self.lines.get(line, "") for line in span)
        lines = [text if len(text) <= _MAX_LINE_CHARS else "" for text in texts]
        if not self.whole:
            return list(parse_fragment(self.path, self.language, lines, span.start))
        root = parse(self.path, "\n".join(lines))
        return [SyntaxNode(root, span.start - 1)] if root else []

    def node_at(self, line: int, column: int) -> SyntaxNode | None:
        """The innermost node there, or None in a comment."""
        place, found = (line, column), None
        while inner := _covering(found.children if found else self.roots_on([line]), place):
            found = inner
        return None if not found or _covering(found.comments, place) else found


def _covering(nodes: Sequence[SyntaxNode], place: tuple[int, int]) -> SyntaxNode | None:
    index = bisect_right(nodes, place, key=lambda node: node.start)
    return nodes[index - 1] if index and place < nodes[index - 1].end else None
