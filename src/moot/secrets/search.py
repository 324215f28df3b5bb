"""Searches texts that are mostly alike, and reads what they share only once.

A file is searched on both sides, and again after each round of masking.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from moot.secrets.looks import Look, look
from moot.secrets.spans import Hidden, Style, find

# A blank line, or in JSON the end of an object.
_PARAGRAPH_END = r"\n(?:\n|(?<=\},\n))"
# Farther than a telling name reaches past either.
_MARGIN = 400


class Search:
    def __init__(self) -> None:
        # Paragraphs in which nothing was found, each after the one that came before it.
        self._clean: dict[Style, set[tuple[str, str]]] = defaultdict(set)

    def find(self, text: str, style: Style) -> list[Hidden]:
        starts = [0, *(found.end() for found in re.finditer(_PARAGRAPH_END, text)), len(text)]
        paragraphs = (text[start:end] for start, end in pairwise(starts))
        keys, clean = list(pairwise(["", *paragraphs])), self._clean[style]
        spans = [
            (first + start, first + end, strong)
            for first, last in _around(starts, (n for n, it in enumerate(keys) if it not in clean))
            for start, end, strong in find(text[first:last], style)
        ]
        if style is Style.CODE:
            spans = _without_variables(text, spans)
        clean.update(keys)
        clean.difference_update(keys[bisect_right(starts, start) - 1] for start, _, _ in spans)
        return spans


def _around(starts: Sequence[int], numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The stretches of whole paragraphs that hold these ones and a margin on each side."""
    runs: list[tuple[int, int]] = []
    for number in numbers:
        first = starts[max(bisect_right(starts, starts[number] - _MARGIN) - 1, 0)]
        last = starts[min(bisect_left(starts, starts[number + 1] + _MARGIN), len(starts) - 1)]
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
    declared = {*re.findall(r"\n[ \t]*+(?:\w++ ){0,3}(\w++) :?= ", f"\n{text}")} if bare else set()
    return [span for span in spans if bare.get(span) not in declared]
