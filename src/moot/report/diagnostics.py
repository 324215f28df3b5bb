"""Issues as the formats for tools want them: a rule, a level, plain text and one place."""

from typing import Literal, NamedTuple

from moot.findings import Issue
from moot.report import words
from moot.report.model import Report
from moot.text import one_line, printable

MODEL_RULE = "review"

Level = Literal["error", "warning", "note"]


class Diagnostic(NamedTuple):
    issue: Issue
    rule: str
    level: Level
    text: str
    path: str | None
    line: int


def diagnose(report: Report) -> list[Diagnostic]:
    return [
        Diagnostic(
            issue,
            next((finding.rule for finding in issue.findings if finding.rule), MODEL_RULE),
            _level(issue),
            _text(issue),
            issue.path or first_path(report),
            max(issue.line or 1, 1),
        )
        for issue in report.issues
    ]


def first_path(report: Report) -> str | None:
    """Where to put what has no place, since GitHub and GitLab refuse a result without one."""
    return report.files[0].path if report.files else None


def _level(issue: Issue) -> Level:
    if issue.blocking:
        return "error"
    return "warning" if issue.recommended and not issue.dismissed else "note"


def _text(issue: Issue) -> str:
    paragraphs = [
        one_line(issue.title),
        issue.findings[0].detail,
        None if issue.grounded else f"{words.UNPLACED}.",
        words.votes(issue),
        words.severity_spread(issue),
        *(f"{it.reviewer} {it.verb}: {it.reason}" for it in words.remarks(issue)),
        words.waiver(issue),
    ]
    return printable("\n".join(filter(None, paragraphs)))
