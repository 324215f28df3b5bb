"""Makes the hunks of a bare patch parse, though they start and end anywhere."""

import re
from collections.abc import Iterator

from moot.reviewers.gaming.reading.sections import comment_or_string
from moot.syntax import Language

_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def fragments(language: Language, lines: list[str], first: int) -> Iterator[tuple[str, int]]:
    """The hunk as whole pieces of code, each with its first row.

    Lines whose function starts out of sight get a made-up function around them.
    """
    lines = _without_cut_type(_without_cut_comment(lines), language)
    opens = rf"{language.opens}|{language.method}|\s*/\*$"
    cut = next((n for n, line in enumerate(lines) if re.match(opens, line)), len(lines))
    head, tail = "\n".join(lines[:cut]), "\n".join(lines[cut:])
    if head.strip():
        opener, closer = language.function_frame if head.lstrip("\n")[0].isspace() else ("", "")
        yield f"{opener}\n{_balanced(head, language)}\n{closer}", first - 1
    if tail:
        opener = "class _ {" if re.match(language.method, lines[cut]) else ""
        yield _balanced(f"{opener}\n{tail}", language), first + cut - 1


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

    text = re.sub(comment_or_string(language) + r"|[()\[\]{}]", repair, text)
    if listing:
        text = re.sub(r"\S", lambda found: opener + found[0], text, count=1)
    return f"{text}\n{''.join(reversed(waiting))}"
