"""Follows telling names through texts that are mostly alike, reading what they share only once.

A file is searched on both sides, and again after each round of masking.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from moot.secrets import names
from moot.secrets.looks import Look
from moot.secrets.names import Cue
from moot.secrets.words import Span

# More than the search by names reads before a name or a reach, after a name, and after a reach.
_BEFORE, _AFTER_NAME, _AFTER_REACH = 40, 1_500, 110
# A paragraph's cues can take forty times its own memory.
_LONGEST_KEPT = 100_000


class NameSearch:
    def __init__(self) -> None:
        self._cues: dict[str, Iterable[Cue]] = {}
        self._assigned = lru_cache(4096)(names.assigned)
        self._fruitless: dict[tuple[str, int, int, Look], int] = {}

    def cues(self, text: str) -> Iterator[Cue]:
        at = 0
        for paragraph in text.split("\n\n"):
            if (found := self._cues.get(paragraph)) is None:
                found = names.cues(paragraph)
                if len(paragraph) <= _LONGEST_KEPT:
                    found = self._cues[paragraph] = tuple(found)
            for cue in found:
                yield _moved(cue, at)
            at += len(paragraph) + 2

    def assigned(self, text: str, cue: Cue, *, literal: bool) -> Span | None:
        at = max(cue.end - len(cue.name) - _BEFORE, 0)
        span = self._assigned(text[at : cue.end + _AFTER_NAME], _moved(cue, -at), literal=literal)
        return span and (at + span[0], at + span[1])

    def near(self, text: str, reaches: Iterable[tuple[int, int, Look]]) -> Iterator[Span]:
        done = {Look.CHOSEN: 0, Look.RANDOM: 0}
        for first, end, least in reaches:
            start = max(first, done[least], done[Look.CHOSEN])
            at = max(start - _BEFORE, 0)
            key = (text[at : end + _AFTER_REACH], start - at, end - at, least)
            if key in self._fruitless:
                done[least] = at + self._fruitless[key]
                continue
            spans, done[least] = names.near(text, start, end, least)
            yield from spans
            # A word that runs on past the key may be another one next time.
            if not spans and done[least] + 2 <= end + _AFTER_REACH:
                self._fruitless[key] = done[least] - at


def _moved(cue: Cue, by: int) -> Cue:
    return Cue(cue.start + by, cue.end + by, cue.sort, cue.name, cue.last)
