"""Builds long regular expressions from short ones. They stay text, and compile on first use."""

NEVER = r"(?!)"


def any_of(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def any_word(*lists: str) -> str:
    """Any of these space-separated patterns, in either case."""
    return f"(?i:{'|'.join(' '.join(lists).split())})"
