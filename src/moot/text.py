"""Keeps untrusted text as text, in a terminal, and words counts and costs."""

import re

# Stands for a space until the text is drawn. rich would wrap at a no-break space.
UNBROKEN_SPACE = "\ue000"
# Controls (escape included), line separators, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
CODE_SPAN = re.compile(r"(?<![`\\])`([^`\n|]+)`(?!`)")


def well_formed(text: str) -> str:
    """With "?" for each lone surrogate. JSON and file names can spell one, and UTF-8 can't."""
    return text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """The text with every control character but newline and tab spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """Printable text with each run of white space folded to one space."""
    return printable(" ".join(text.split()))


def unbroken(text: str) -> str:
    """One line whose `commands` survive wrapping whole, so that they can be copied."""
    return CODE_SPAN.sub(lambda span: span[0].replace(" ", UNBROKEN_SPACE), one_line(text))


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]} […]"


def plural(count: int, noun: str, many: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def money(cost: float | None) -> str:
    if cost is None:
        return "price unknown"
    return f"${cost:,.2f}" if cost >= 0.1 or cost == 0 else f"${max(cost, 0.0001):.4f}"
