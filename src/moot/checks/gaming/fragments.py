"""Makes one side of a hunk parse, for a patch that came without its files."""

import re
from collections.abc import Iterator

from moot.change.syntax import parse
from moot.checks.gaming.languages import PYTHON, Language
from moot.checks.gaming.nodes import Node

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_STRINGS = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n]){0,200}'(?!\w)|`[^`]*`|[()\[\]{}]"""


def parse_fragment(path: str, language: Language, lines: list[str], first: int) -> Iterator[Node]:
    """The hunk's trees. Lines whose function starts out of sight get a frame around them."""
    lines = _without_cut_comment(lines, language)
    cut = next((n for n, line in enumerate(lines) if re.match(language.opens, line)), len(lines))
    head, tail = "\n".join(lines[:cut]), "\n".join(lines[cut:])
    if head.strip():
        inside = head.lstrip("\n")[0].isspace()
        opener, closer = language.function_frame if inside else ("", "")
        body = _balanced(head, language)
        if root := parse(path, f"{opener}\n{body}\n{closer}"):
            yield Node(root, first - 2)
    if tail and (root := parse(path, _balanced(tail, language))):
        yield Node(root, first + cut - 1)


def _without_cut_comment(lines: list[str], language: Language) -> list[str]:
    """Blank the end of a docstring or block comment whose start is out of sight."""
    if language is PYTHON:
        marks = [n for n, line in enumerate(lines) if line.count('"""') == 1]
        opened = not marks or (marks[0] and lines[marks[0] - 1].endswith(":"))
        end = -1 if opened or not lines[marks[0]].endswith('"""') else marks[0]
    else:
        end = next((n for n, line in enumerate(lines) if not re.match(r"\s*\*[ /]?", line)), 0) - 1
    return [""] * (end + 1) + lines[end + 1 :]


def _balanced(text: str, language: Language) -> str:
    """The text without brackets that were opened out of sight, and with those left open closed."""
    comment = r"#.*|\"\"\"[\s\S]*?\"\"\"" if language is PYTHON else r"//.*"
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

    text = re.sub(f"{comment}|{_STRINGS}", repair, text)
    if listing:
        text = re.sub(r"\S", lambda found: opener + found[0], text, count=1)
    return f"{text}\n{''.join(reversed(waiting))}"
