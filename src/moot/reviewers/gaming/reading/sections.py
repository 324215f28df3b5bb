"""Cuts a file into definitions that each parse alone, so that only those touched need be parsed."""

import re
from collections.abc import Sequence

from msgspec import Struct

from moot.reviewers.gaming.reading.idioms import IDIOMS
from moot.reviewers.gaming.reading.patterns import STRING
from moot.syntax import Language
from moot.syntax.comments import comment_pattern
from moot.syntax.trees import MAX_PARSED_CHARS

# Deeper than anyone nests suites. Each section repeats the headers around it.
_MAX_DEPTH = 10
# More than any real indentation, so that what follows a long string starts no definition.
_DEEP = " " * 200


class Container(Struct):
    """A class, a module or a suite: a block that holds definitions."""

    header: range
    indent: int
    closer: str
    """Code that ends it."""
    last: int = 0
    body_indent: int = 0


class Section(Struct):
    start: int
    opened: Sequence[Container] = ()
    unclosed: Sequence[Container] = ()
    """The containers that are open where it starts, and where it stops."""
    stop: int = 0


def sections(language: Language, text: str) -> list[Section]:
    """Cuts before each definition that stands directly in the file or in a container."""
    lines = re.sub(comment_or_string(language), _blanked, text).split("\n")
    starts = re.compile(f"{language.opens}|{language.method}").match
    contains = re.compile(IDIOMS[language.name].container).match
    found, stack = [Section(1)], [Container(range(0), -1, "")]
    previous = counted = braces = 0
    is_marked = False
    for row, line in enumerate(lines, 1):
        if not (code := line.lstrip()):
            continue
        indent = len(line) - len(code)
        # A brace ends a container. Python's end where the next statement starts.
        while indent <= stack[-1].indent and (code[0] == "}" or not stack[-1].closer):
            stack.pop().last = row if code[0] == "}" else previous
        if previous in stack[-1].header:
            stack[-1].body_indent = indent
        previous = row
        if indent != stack[-1].body_indent or code[0] in ")]}":
            continue
        # Indentation may mislead, so the braces must agree with it.
        passed, counted = "".join(lines[counted : row - 1]), row - 1
        braces += passed.count("{") - passed.count("}")
        if braces != sum(bool(container.closer) for container in stack):
            continue
        opens = len(stack) < _MAX_DEPTH and contains(code)
        if (opens or starts(line)) and not is_marked:
            found[-1].stop, found[-1].unclosed = row, stack[1:]
            found.append(Section(row, stack[1:]))
        if opens:
            stack.append(Container(range(found[-1].start, row + 1), indent, _closer(code)))
        is_marked = _is_only_mark(code.rstrip())
    for container in stack:
        container.last = previous
    found[-1].stop = len(lines) + 1
    return found


def is_too_long(language: Language, text: str) -> bool:
    """Whether a section is more than the parser takes."""
    lines = text.split("\n") if len(text) > MAX_PARSED_CHARS else []
    parts = (lines[s.start - 1 : s.stop - 1] for s in sections(language, text)) if lines else ()
    return any(len("\n".join(part)) > MAX_PARSED_CHARS for part in parts)


def comment_or_string(language: Language) -> str:
    """Each choice starts with a plain character, which lets the search skip all others quickly."""
    return f"{comment_pattern(language)}|{IDIOMS[language.name].long_string}|{STRING}"


def _blanked(found: re.Match[str]) -> str:
    breaks = found[0].count("\n")
    return "\n" * breaks + _DEEP if breaks else ""


def _is_only_mark(code: str) -> bool:
    """Whether the line has a decorator or attribute, and not yet the definition that it marks."""
    unfinished = code.count("(") > code.count(")") or not code.endswith(("{", "}", ";"))
    return code.startswith(("@", "#[")) and unfinished


def _closer(header: str) -> str:
    if header.rstrip().endswith(":"):
        return ""
    return "}" + ")" * (header.count("(") - header.count(")"))
