"""Sees through what can stand between a secret's characters: colours, escapes and UTF-16."""

import re
from array import array
from bisect import bisect_right
from io import StringIO

from moot.secrets.formats import TOKENS
from moot.secrets.words import long_words

_COLOUR = r"(?:\[[0-9;:?]{0,40}+[A-Za-z]|\(B)"
# Each choice begins with a plain character, which lets `re` skip all others quickly.
_DISGUISE = (
    rf"\x1b{_COLOUR}|\\\\?(?:u001[bB]|x1[bB]|033|e){_COLOUR}|\0\0*+"
    r"|\\\\?(?:u00|x)(?P<code>[0-7][0-9a-fA-F])|\\(?P<slash>/)|&(?P<quote>quot|#34|#39|#x27);"
)


class Unescaped:
    """A text as a terminal or a parser would show it, and the way back to its positions."""

    def __init__(self, text: str) -> None:
        self._starts, self._shifts = array("q", [0]), array("q", [0])
        shown, done = StringIO(), 0
        hinted = any(mark in text for mark in "\\\0\x1b&")
        for found in re.finditer(_DISGUISE, text) if hinted else ():
            letter = chr(int(found["code"], 16)) if found["code"] else found["slash"] or ""
            letter = '"' if found["quote"] else letter.strip("\0")
            shown.write(text[done : found.start()] + letter)
            done = found.end()
            self._starts.append(shown.tell())
            self._shifts.append(done - shown.tell())
        self.text = shown.getvalue() + text[done:] if done else text
        self.words = long_words(self.text)

    def source(self, start: int, end: int) -> tuple[int, int]:
        """Where a span was, without the colours at its edges."""
        return self._position(start), self._position(end - 1) + 1

    def _position(self, index: int) -> int:
        return index + self._shifts[bisect_right(self._starts, index) - 1]


def strings(data: bytes) -> str:
    """The text that can be made out in a binary file, UTF-16 and UTF-32 included."""
    narrow = re.sub(
        rb"(?:[\t\n\r -~]\0{1,3}+){4,}+", lambda wide: wide[0].replace(b"\0", b""), data
    )
    text = b"\n".join(re.findall(rb"[\t\n\r\x1b -~]{8,}+", narrow)).decode()
    # Databases and compiled files put no space between one string and the next.
    prefixes = (it for _, row, _ in TOKENS for it in row.split() if len(it) > 3 and it[-1] in "_-")
    return re.sub(f"(?<=[A-Za-z0-9])(?={'|'.join(map(re.escape, prefixes))})", " ", text)
