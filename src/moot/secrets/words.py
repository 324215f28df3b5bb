"""Tokens and keys are long words, and most text has few of those to search."""

import re
from collections.abc import Iterable, Iterator
from string import ascii_letters, digits

Span = tuple[int, int]

_SHORTEST = 20
# "?" also stands for every character beyond ASCII.
_IN_A_WORD = f"{ascii_letters}{digits}_./+=\\-?".encode()
_MARKS = bytes(byte in _IN_A_WORD for byte in range(256))


def long_words(text: str) -> list[Span]:
    marks = text.encode("ascii", "replace").translate(_MARKS) + b"\0"
    words, end = [], 0
    while (start := marks.find(b"\1" * _SHORTEST, end)) >= 0:
        end = marks.find(0, start)
        words.append((start, end))
    return words


def matches(pattern: str, text: str, words: Iterable[Span], least: int) -> Iterator[re.Match[str]]:
    """Those within a word of at least this length and the character on each side of it."""
    for start, end in words:
        if end - start >= least:
            yield from re.compile(pattern).finditer(text, start - 1, end + 1)
