"""Searches texts that are mostly alike, and reads what they share only once.

A file is searched on both sides, and again after each round of masking.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from moot.secrets.looks import Look, look
from moot.secrets.spans import Hidden, Style, find

# Farther than a telling name reaches across a blank line.
_MARGIN = 400


class Search:
    def __init__(self) -> None:
        # Paragraphs in which nothing was found, each after the one that came before it.
        self._clean: dict[Style, set[tuple[str, str]]] = defaultdict(set)

    def find(self, text: str, style: Style) -> list[Hidden]:
        paragraphs, clean = text.split("\n\n"), self._clean[style]
        starts = [0, *accumulate(len(paragraph) + 2 for paragraph in paragraphs)]
        keys = list(pairwise(["", *paragraphs]))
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
