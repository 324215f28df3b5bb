"""Tells comments from code without a parser."""

import re

from moot.syntax.languages import Language, lookup

# Interpreter lines, PHP's attributes and Haskell's pragmas start as comments do.
_NOT_COMMENTS = ("#!", "#[", "{-#")


def is_comment(path: str, line: str) -> bool:
    """Whether the line, seen alone, holds nothing but a comment. False in an unknown language."""
    language, text = lookup(path), line.removeprefix("\ufeff").strip()
    if text[:1].isalnum() or text.startswith(_NOT_COMMENTS):
        return False
    opening, _, closing = language.block_comment.partition(" ")
    continues = opening == "/*" and (text == "*" or text.startswith("* "))
    if opening and (continues or text.startswith((opening, closing))):
        return not text.partition(closing)[2]
    return text.startswith(tuple(language.comments.split()))


def comment_pattern(language: Language) -> str:
    """A regular expression for a whole comment. It can't tell whether it is inside a string."""
    opening, _, closing = map(re.escape, language.block_comment.partition(" "))
    # One that is never closed runs to the end, so that no text is scanned twice.
    block = opening and rf"{opening}[\s\S]*?(?:{closing}|\Z)"
    lines = (f"{re.escape(start)}.*" for start in language.comments.split())
    return "|".join(filter(None, (block, *lines)))
