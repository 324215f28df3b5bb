"""Builds long regular expressions from short ones.

Patterns stay text until they are used, so a review compiles only those that its change needs.
"""

import re

QUOTE = r"['\"`]"
# No string starts at an escaped quote, or a line full of them would take quadratic time.
STRING = r""""(?<!\\")(?:\\.|[^"\\\n])*+"|'(?<!\\')(?:\\.|[^'\\\n])*+'(?!\w)"""
LOGGING = r"\s*(console|log|logger|logging|LOG|LOGGER)\.\w+\(.*\);?$"


def any_of(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def any_word(*lists: str) -> str:
    """Any of these space-separated patterns, in either case."""
    return f"(?i:{'|'.join(' '.join(lists).split())})"


def words(*texts: str) -> set[str]:
    return set(re.findall(r"\w+", " ".join(texts)))
