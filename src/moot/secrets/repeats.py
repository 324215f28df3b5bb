"""Finds a secret again, where nothing around it would give it away."""

import re
from collections.abc import Iterable, Iterator

from moot.secrets.literals import Literals
from moot.secrets.looks import MASK, Look, look

_OPENING = 6
"""Characters by which values are indexed. No shorter one is worth looking for."""


class Repeats:
    """Searches for any number of values in one pass."""

    def __init__(self, secrets: Iterable[tuple[str, bool]]) -> None:
        """Each value comes with whether it is strong. Everyday words, like `postgres`, are left."""
        self._strong = {
            value: strong
            for value, strong in secrets
            if look(value) >= (Look.PLAIN if len(value) >= 12 else Look.MIXED)
            and len(value) >= _OPENING
        }
        self._lengths: dict[str, set[int]] = {}
        for value in self._strong:
            self._lengths.setdefault(value[:_OPENING], set()).add(len(value))
        self._openings = Literals(self._lengths)

    def find(self, text: str, least: Look = Look.PLAIN) -> Iterator[tuple[int, int, bool]]:
        done = 0
        for start, opening in self._openings.find(text):
            lengths = self._lengths[opening] if start >= done else ()
            for end in sorted((start + length for length in lengths), reverse=True):
                value = text[start:end]
                if value in self._strong and look(value) >= least and _is_data(text, start, end):
                    yield start, end, self._strong[value]
                    done = end
                    break


def _is_data(text: str, start: int, end: int) -> bool:
    """A password that is spelled like a name must not hide the code that uses the name."""
    around = text[max(start - 22, 0) : end + 13]
    if MASK in around and re.fullmatch(r"[0-9a-f]{6,8}|[A-Z_]+", text[start:end]):
        return False  # Part of a mask.
    seen, before, after = look(text[start:end]), text[start - 1 : start], text[end : end + 2]
    if seen is Look.RANDOM:
        return True
    within = seen < Look.CHOSEN and (re.match(r"[\w.]", before) or re.match(r"\w", after))
    return not within and not re.match(r"[(\[]|\.\w", after)
