"""Keeps untrusted text as text in Markdown, where it could link, mention or run a command."""

import re

from moot.text import CODE_SPAN, one_line, printable

_FENCED = re.compile(r"^ *```[\w+#-]*\n((?:(?! *```).*\n)*) *``` *$", re.MULTILINE)
_MARKDOWN_PUNCTUATION = re.compile(r"[\\`*_\[\]<>|~&$!{}#]|^[-+=:]")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")
# Forges find mentions, references, emoji and bare links after they unescape, so a backslash
# doesn't stop them. A word joiner does, and can't be seen.
_JOINED = "\\g<0>\u2060"
_FORGE_TRIGGER = re.compile(
    r'@(?=\S)|[#!%&~$^](?=[\w"])|:(?=//|[\w+-]+:)|(?<!\S)/(?=\w)|www(?=\.)|gh-(?=\d)', re.IGNORECASE
)
# Bots read a comment's source, so "@bot merge" and a line's "/approve" are live even in code.
_BOT_TRIGGER = re.compile(r"(?<!\w)@(?=\w)|^[^\S\n]*/(?=\w)", re.MULTILINE)


def split_fenced(text: str) -> list[str]:
    """A reviewer's prose and its fenced code, by turns."""
    return _FENCED.split(text.replace("\r\n", "\n"))


def markdown_text(text: str) -> str:
    """One line of Markdown that shows the text, and can't link, mention or run a command.

    Simple `code spans` survive, since reviewers write names that way.
    """
    pieces = CODE_SPAN.split(one_line(text))
    pieces[::2] = map(_escape, pieces[::2])
    pieces[1::2] = map(markdown_code, pieces[1::2])
    return "".join(pieces)


def markdown_code(text: str) -> str:
    """The text as inline code, in a paragraph or a table's cell."""
    line = one_line(text)
    if "|" in line:  # It would end a cell, and with it the span.
        return f"<code>{_escape(line)}</code>"
    fence = _backticks(line, at_least=1)
    padding = " " if "`" in line or not line else ""
    return _BOT_TRIGGER.sub(_JOINED, f"{fence}{padding}{line}{padding}{fence}")


def markdown_block(text: str, language: str = "") -> str:
    """The text as a fenced block that it can't close."""
    fence = _backticks(text, at_least=3)
    return f"{fence}{language}\n{_BOT_TRIGGER.sub(_JOINED, printable(text))}\n{fence}"


def _escape(prose: str) -> str:
    escaped = _MARKDOWN_PUNCTUATION.sub(r"\\\g<0>", _FORGE_TRIGGER.sub(_JOINED, prose))
    return _LIST_NUMBER.sub(r"\g<0>\\", escaped)


def _backticks(text: str, at_least: int) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(at_least, longest + 1)
