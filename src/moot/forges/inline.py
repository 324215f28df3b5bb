"""Where an issue's comment can go on the forge's diff, and whether its fix applies there."""

import re
from collections.abc import Sequence
from textwrap import indent

from moot.findings import Finding, Issue, Line
from moot.report.model import FileReport
from moot.secrets.looks import MASK
from moot.text import markdown_block

CONTEXT = 3
"""The unchanged lines that a forge shows around a change. Ours may be more."""
# What reviewers see in place of a secret, or of a byte that isn't UTF-8.
_STAND_IN = re.compile(rf"{MASK}|\\x[89a-f][0-9a-f]")


def commentable(file: FileReport) -> list[Line]:
    return [
        line
        for hunk in file.hunks
        for index, line in enumerate(hunk.lines)
        if any(it.mark != " " for it in hunk.lines[max(index - CONTEXT, 0) : index + CONTEXT + 1])
    ]


def anchor(issue: Issue, shown: Sequence[Line]) -> tuple[tuple[Line, ...], str | None]:
    """The lines to comment on, none if outside the diff, and the text to suggest in their place."""
    lines = [it for it in shown if (it in issue.code if issue.code else it.new == issue.line)]
    if not (issue.grounded and issue.line and lines):
        return (), None
    if tuple(lines) == issue.code and _is_one_run(lines):
        for finding in issue.findings:
            if fix := _replacement(finding, [line.text for line in lines]):
                return issue.code, fix
    return (min(lines, key=lambda line: line.mark == " "),), None


def _is_one_run(lines: Sequence[Line]) -> bool:
    first = lines[0].new
    return first is not None and [it.new for it in lines] == list(range(first, first + len(lines)))


def _replacement(finding: Finding, code: Sequence[str]) -> str | None:
    """The fix, if it stands for exactly these whole lines and one click would commit it intact."""
    if not (finding.fix and finding.quote):
        return None
    quote, fix = (text.replace("\r\n", "\n").strip("\n") for text in (finding.quote, finding.fix))
    if [line.strip() for line in quote.split("\n")] != [line.strip() for line in code]:
        return None
    margin = _margin(code[0])
    if _margin(fix) != margin:
        # Models often drop the margin: from every line, which can be undone, or from the first.
        if _margin(fix) or _margin(quote):
            return None
        if "\n" in fix and not any(line and not _margin(line) for line in fix.split("\n")[1:]):
            return None
        fix = indent(fix, margin)
    intact = markdown_block(fix) == f"```\n{fix}\n```" and not _STAND_IN.search(quote + fix)
    return fix if intact and fix.strip() and fix != "\n".join(code) else None


def _margin(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))]
