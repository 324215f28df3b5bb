"""Turns a column's cells into numbers, however a spreadsheet spelled them."""

import re
from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from moot.audit.scores.bestofn import Floats
from moot.errors import UsageError

_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0} | dict.fromkeys(
    ["", "-", "na", "n/a", "#n/a", "<na>", "none", "null"], nan
)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?%?")
_POINT_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?%?")


def numbers(cells: list[Any], delimiter: str | None, place: Callable[[int], str]) -> Floats:
    """NaN where a cell is blank. `place(index)` begins the message about a bad cell."""
    try:
        return np.fromiter(map(float, cells), float, len(cells))
    except (ValueError, TypeError, OverflowError):
        texts = ["".join(str(cell).casefold().split()).replace("−", "-") for cell in cells]
    decimal_comma = _has_decimal_comma(texts, delimiter, place)
    values: dict[str, float] = {}
    for text in dict.fromkeys(texts):
        try:
            values[text] = _WORDS[text] if text in _WORDS else _number(text, decimal_comma)
        except ValueError:
            index = texts.index(text)
            raise UsageError(
                f"{place(index)}: {str(cells[index])[:40]!r} is not a number; fix it or blank it"
            ) from None
    return np.array([values[text] for text in texts])


def _has_decimal_comma(
    texts: list[str], delimiter: str | None, place: Callable[[int], str]
) -> bool:
    commas = [text for text in texts if "," in text]
    if not all(map(_THOUSANDS.fullmatch, commas)):
        return True
    if not commas or any("." in text or text.count(",") > 1 for text in texts):
        return False
    if delimiter == ";":
        return True
    raise UsageError(
        f"{place(texts.index(commas[0]))}: the comma in {commas[0]!r} may mark decimals or "
        "thousands; write the column without commas"
    )


def _number(text: str, decimal_comma: bool) -> float:
    if decimal_comma and _POINT_THOUSANDS.fullmatch(text):
        text = text.replace(".", "")
    text = text.replace(",", "." if decimal_comma else "")
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)
