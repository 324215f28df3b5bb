"""Parts of a file that parse alone: a big file's sections, and the hunks of a bare patch."""

import re
from collections.abc import Iterator
from sys import maxsize

from moot.reviewers.gaming.reading.nodes import SyntaxNode
from moot.reviewers.gaming.reading.patterns import any_of
from moot.reviewers.gaming.reading.sections import comment_or_string, sections
from moot.syntax import Language
from moot.syntax.trees import MAX_PARSED_CHARS, parse

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_BRACKET = r"[()\[\]{}]"


def is_too_long(language: Language, text: str) -> bool:
    """Whether a section is more than the parser takes."""
    if len(text) <= MAX_PARSED_CHARS:
        return False
    lines = text.split("\n")
    parts = (lines[span.start - 1 : span.stop - 1] for span in sections(language, text))
    return any(len("\n".join(part)) > MAX_PARSED_CHARS for part in parts)


def parse_fragment(
    path: str, language: Language, lines: list[str], first: int
) -> Iterator[SyntaxNode]:
    """The hunk's trees. Lines whose function starts out of sight get a frame around them."""
    lines = _without_cut_type(_without_cut_comment(lines), language)
    opens = any_of(language.opens, language.method, r"\s*/\*$")
    cut = next((n for n, line in enumerate(lines) if re.match(opens, line)), len(lines))
    head, tail = "\n".join(lines[:cut]), "\n".join(lines[cut:])
    if head.strip():
        inside = head.lstrip("\n")[0].isspace()
        opener, closer = language.function_frame if inside else ("", "")
        if root := parse(path, f"{opener}\n{_balanced(head, language)}\n{closer}"):
            yield SyntaxNode(root, range(first - 1, maxsize))
    opener = "class _ {" if tail and re.match(language.method, lines[cut]) else ""
    if tail and (root := parse(path, _balanced(f"{opener}\n{tail}", language))):
        yield SyntaxNode(root, range(first + cut - 1, maxsize))


def _without_cut_comment(lines: list[str]) -> list[str]:
    """Blank the end of a docstring or block comment whose start is out of sight."""
    end = next((n for n, line in enumerate(lines) if not re.match(r"\s*\*( |/|$)", line)), 0)
    quotes = next((n for n, line in enumerate(lines) if line.count('"""') == 1), None)
    if quotes is not None and lines[quotes].endswith('"""'):
        opening = lines[quotes].strip() != '"""' and re.search(r'[=(,] ?\w?"""$', lines[quotes])
        if not opening and not (quotes and lines[quotes - 1].endswith((":", "("))):
            end = quotes + 1
    return [""] * end + lines[end:]


def _without_cut_type(lines: list[str], language: Language) -> list[str]:
    """Where the hunk starts in the type of a table, start at the table's rows."""
    for n, line in enumerate(lines):
        if re.match(language.table_start, line):
            return [*[""] * n, f" {language.list_frame[0]}", *lines[n + 1 :]]
        if "{" in line:
            break
    return lines


def _balanced(text: str, language: Language) -> str:
    """The text without brackets that were opened out of sight, and with those left open closed."""
    opener, closer = language.list_frame
    listing = bool(re.match(r"\s*[^\n]*,\n", text))
    waiting: list[str] = [closer] if listing else []

    def repair(found: re.Match[str]) -> str:
        token = found[0]
        if token in _CLOSERS:
            waiting.append(_CLOSERS[token])
        elif token in _CLOSERS.values():
            return waiting.pop() if waiting else " "
        return token

    text = re.sub(any_of(comment_or_string(language), _BRACKET), repair, text)
    if listing:
        text = re.sub(r"\S", lambda found: opener + found[0], text, count=1)
    return f"{text}\n{''.join(reversed(waiting))}"
