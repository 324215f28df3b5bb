"""Styled text that is wrapped once the width is known. Importing rich would slow every hook."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple
from unicodedata import east_asian_width

from moot.text import UNBROKEN_SPACE, printable

_CODES = {"bold": 1, "dim": 2, "underline": 4, "reverse": 7}
_CODES |= {"red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36}
# Follows a wide character while its line is measured.
_SECOND_CELL = "\0"
_LEAST_ROOM = 20
"""In columns. Narrower text would have a word or two to a line."""


class Row(NamedTuple):
    """A label and the text after it. Both may be untrusted."""

    text: str = ""
    style: str = ""
    label: str = ""
    label_style: str = ""
    indent: int = 0
    fit: Literal["flow", "hang", "fold", "exact"] = "flow"
    """How long text wraps. flow: at spaces, going on under the label. hang: at spaces, beside the
    label. fold: anywhere, beside the label. exact: not at all, so that it can be copied."""


class Page:
    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = list(rows)

    def draw(self, width: int, colour: bool) -> str:
        codes = _CODES if colour else {}
        return "".join(f"{line}\n" for row in self.rows for line in _draw(row, width, codes))


def indented(rows: Iterable[Row], by: int = 2) -> Iterator[Row]:
    return (row._replace(indent=row.indent + by) for row in rows)


def _draw(row: Row, width: int, codes: dict[str, int]) -> Iterator[str]:
    if row.fit == "exact":
        yield from printable(row.text).split("\n")
        return
    label, text = _in_cells(row.label), _in_cells(row.text)
    room = max(width - row.indent, _LEAST_ROOM)
    if row.fit == "flow" or room - len(label) < _LEAST_ROOM:
        lines = _wrap(label + text, room, row.fit == "fold")
    else:
        first, *rest = _wrap(text, room - len(label), row.fit == "fold")
        lines = [label + first, *(" " * len(label) + line for line in rest)]
    left = len(label)
    for line in lines:
        styled = _styled(line[:left], row.label_style, codes)
        styled += _styled(line[left:], row.style, codes)
        left = max(left - len(line) - 1, 0)
        plain = styled.replace(_SECOND_CELL, "").replace(UNBROKEN_SPACE, " ")
        yield (" " * row.indent + plain).rstrip(" ")


def _in_cells(text: str) -> str:
    """The text with one character for each column that it takes."""
    text = printable(text).expandtabs(4)
    if text.isascii():
        return text
    return "".join(it + _SECOND_CELL * (east_asian_width(it) in "WF") for it in text)


def _wrap(text: str, room: int, anywhere: bool) -> list[str]:
    cut = f".{{1,{room}}}(?!{_SECOND_CELL})"
    piece = cut if anywhere else f".{{1,{room}}}(?: +|$)|{cut}"
    lines = (re.findall(piece, it) if len(it) > room else [it] for it in text.split("\n"))
    return [part.rstrip(" ") for parts in lines for part in parts]


def _styled(text: str, style: str, codes: dict[str, int]) -> str:
    numbers = ";".join(str(codes[name]) for name in style.split() if name in codes)
    shown = text.rstrip(" ")
    return f"\x1b[{numbers}m{shown}\x1b[0m{text[len(shown) :]}" if numbers and shown else text
