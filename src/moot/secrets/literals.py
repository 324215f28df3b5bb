"""Finds any of many short strings in one pass, several times as fast as `re` can."""

from collections.abc import Iterable, Iterator
from operator import itemgetter

from ahocorasick_rs import AhoCorasick

from moot.text import well_formed

# The library gives all matches at once, and those of a whole text could fill the memory.
_CHUNK_CHARS = 50_000


class Literals:
    def __init__(self, words: Iterable[str]) -> None:
        self._words = [*words]
        # The library refuses a lone surrogate.
        self._automaton = AhoCorasick(map(well_formed, self._words))
        self._longest = max(map(len, self._words), default=0)

    def find(self, text: str) -> Iterator[tuple[int, str]]:
        """Each start and word, in the text's order. They may overlap."""
        for at in range(0, len(text) if self._words else 0, _CHUNK_CHARS):
            chunk = well_formed(text[at : at + _CHUNK_CHARS + self._longest])
            found = self._automaton.find_matches_as_indexes(chunk, overlapping=True)
            for index, start, _ in sorted(found, key=itemgetter(1)):
                if start < _CHUNK_CHARS:
                    yield at + start, self._words[index]
