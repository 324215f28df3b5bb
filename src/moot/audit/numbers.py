"""Turns a column's cells into numbers, however a spreadsheet spelled them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import nan
from typing import Any, Literal
from unicodedata import normalize

import numpy as np

from moot.audit.arrays import Floats
from moot.errors import UsageError

Mark = Literal[".", ","]
_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0} | dict.fromkeys(
    ["", "-", "na", "n/a", "#n/a", "<na>", "none", "null"], nan
)
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?%?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?%?"),
}
"""A number with thousands separators, by its decimal mark."""
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}%?")


def numbers(cells: list[Any], usual: Mark | None, place: Callable[[int], str]) -> Floats:
    """NaN where a cell is blank. `place(index)` begins the message about a bad cell.

    `usual` is the table's decimal mark, which settles a column of numbers such as 1,234.
    """
    if usual != ",":
        with suppress(ValueError, TypeError, OverflowError):
            return np.fromiter(map(float, cells), float, len(cells))
    spellings = list(map(str, cells))
    texts = {spelling: _tidy(spelling) for spelling in spellings}
    mark = decimal_mark(texts.values()) or usual
    values: dict[str, float] = {}
    for spelling, text in texts.items():
        try:
            values[spelling] = _WORDS[text] if text in _WORDS else _number(text, mark)
        except ValueError as error:
            where = place(spellings.index(spelling))
            raise UsageError(f"{where}: {spelling[:40]!r} {error}") from None
    return np.array([values[spelling] for spelling in spellings])


def decimal_mark(texts: Iterable[str]) -> Mark | None:
    """What the numbers among these texts show it to be. A single decimal comma decides."""
    telling = [
        text
        for text in texts
        if re.fullmatch(r"[-+]?\d*[.,][\d.,]*(e[-+]?\d+)?%?", text)
        if not _AMBIGUOUS.fullmatch(text)
    ]
    if any("," in text and not _GROUPED["."].fullmatch(text) for text in telling):
        return ","
    if any(map(_GROUPED[","].fullmatch, telling)):
        return ","
    return "." if telling else None


def _tidy(text: str) -> str:
    return "".join(normalize("NFKC", text).casefold().split()).replace("−", "-")


def _number(text: str, mark: Mark | None) -> float:
    if mark is None and "," in text and _AMBIGUOUS.fullmatch(text):
        raise ValueError("has a comma that may mark decimals or thousands; write it without one")
    if mark and _GROUPED[mark].fullmatch(text):
        text = text.replace("," if mark == "." else ".", "")
    try:
        value = float(text.replace(",", ".").removesuffix("%"))
    except ValueError:
        raise ValueError("is not a number; fix it or blank it") from None
    return value / 100 if text.endswith("%") else value
