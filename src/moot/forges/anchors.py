"""Where an issue's comment can go on the forge's diff, and whether its fix applies there."""

import re
from collections.abc import Sequence
from contextlib import suppress

from moot.findings import Issue, Line
from moot.markdown import markdown_block
from moot.report.model import FileReport
from moot.synthesis.fixes import NoFix, replacement

CONTEXT = 3
"""The unchanged lines that a forge shows around a change. Ours may be more."""


def commentable(file: FileReport) -> list[Line]:
    return [
        line
        for hunk in file.hunks
        for index, line in enumerate(hunk.lines)
        if any(it.mark != " " for it in hunk.lines[max(index - CONTEXT, 0) : index + CONTEXT + 1])
    ]


def anchor(issue: Issue, shown: Sequence[Line]) -> tuple[tuple[Line, ...], str | None]:
    """The lines to comment on, none if outside the diff, and the text to suggest in their place."""
    code = set(issue.code)
    lines = [it for it in shown if (it in code if code else it.new == issue.line)]
    if not (issue.grounded and issue.line and lines):
        return (), None
    if tuple(lines) == issue.code:
        for finding in issue.findings:
            with suppress(NoFix):
                if _is_intact(fix := replacement(issue, finding)):
                    return issue.code, fix
    return (min(lines, key=lambda line: line.mark == " "),), None


def _is_intact(fix: str) -> bool:
    """Whether one click would commit it as it is meant."""
    # Reviewers see a byte that isn't UTF-8 spelled out, as \xe9.
    spelled_byte = re.search(r"\\x[89a-f][0-9a-f]", fix)
    return markdown_block(fix) == f"```\n{fix}\n```" and not spelled_byte
