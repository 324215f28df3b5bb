"""Searches texts that are mostly alike, and reads what they share only once.

A file is searched on both sides, and again after each round of masking.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from moot.secrets.looks import Look, look
from moot.secrets.spans import Hidden, Style, find

# A blank line, or in JSON the end of an object.
_PARAGRAPH_END = r"\n(?:\n|(?<=\},\n))"
# Farther than a telling name, or a secret, reaches past either.
_MARGIN = 300


class Search:
    def __init__(self) -> None:
        # Hashes of the paragraphs in which nothing was found, each with its margins.
        self._clean: dict[Style, set[int]] = defaultdict(set)

    def find(self, text: str, style: Style) -> list[Hidden]:
        starts = [0, *(found.end() for found in re.finditer(_PARAGRAPH_END, text)), len(text)]
        keys = [hash(text[max(a - _MARGIN, 0) : b + _MARGIN]) for a, b in pairwise(starts)]
        clean = self._clean[style]
        unknown = (number for number, key in enumerate(keys) if key not in clean)
        spans = [*dict.fromkeys(_search(text, style, starts, _around(starts, unknown)))]
        if style is Style.CODE:
            spans = _without_variables(text, spans)
        clean.update(keys)
        clean.difference_update(keys[bisect_right(starts, start) - 1] for start, _, _ in spans)
        return spans


def _search(
    text: str, style: Style, starts: Sequence[int], stretches: Iterable[tuple[int, int]]
) -> Iterator[Hidden]:
    done = 0
    for first, last in stretches:
        spans, stop = [], last
        while stop > done:
            spans, done = find(text[first:stop], style), stop
            # A list of secrets may run on, since each one extends the reach.
            if any(first + end + _MARGIN > stop for _, end, _ in spans):
                stop = _next_start(starts, 2 * stop - first)
        yield from ((first + start, first + end, strong) for start, end, strong in spans)


def _next_start(starts: Sequence[int], position: int) -> int:
    return starts[min(bisect_left(starts, position), len(starts) - 1)]


def _around(starts: Sequence[int], numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The stretches of whole paragraphs that hold these ones and a margin on each side."""
    runs: list[tuple[int, int]] = []
    for number in numbers:
        first = starts[max(bisect_right(starts, starts[number] - _MARGIN) - 1, 0)]
        last = _next_start(starts, starts[number + 1] + _MARGIN)
        runs.append((runs.pop()[0] if runs and first <= runs[-1][1] else first, last))
    return runs


def _without_variables(text: str, spans: list[Hidden]) -> list[Hidden]:
    """`error429` looks like a password, but a bare word that the text declares is a name."""
    bare = {
        span: word
        for span in spans
        if (word := text[span[0] : span[1]]).isidentifier()
        and text[span[0] - 1 : span[0]] in " \t\n(["
        and look(word) < Look.RANDOM
    }
    declared = {*re.findall(r"\n[ \t]*+(?:\w++ ){0,2}(\w++) :?= ", f"\n{text}")} if bare else set()
    return [span for span in spans if bare.get(span) not in declared]
