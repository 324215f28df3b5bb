"""Issues as the formats for tools want them: a rule, a level, plain text and one place."""

from collections.abc import Iterator
from textwrap import indent
from typing import Literal, NamedTuple

from moot.findings import Issue
from moot.report import proofs, wording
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
    told, author, detail = proofs.account(issue), wording.author(issue), issue.findings[0].detail
    paragraphs = [
        one_line(issue.title),
        told.contrast if told else None,
        f"{author}: {detail}" if author and detail else detail,
        *(_proof(told) if told else ()),
        "; ".join([wording.votes(issue), *wording.tags(issue)]),
        wording.fix_trial(issue),
        wording.severity_spread(issue),
        *(f"{it.reviewer} {it.verb}: {it.reason}" for it in wording.remarks(issue)),
        wording.waiver(issue),
    ]
    return printable("\n".join(filter(None, paragraphs)))


def _proof(told: proofs.ProofView) -> Iterator[str]:
    yield told.standing
    if told.matters:
        if told.script:
            yield f"{told.path}:\n{indent(told.script, '    ')}"
        yield f"$ {told.command}"
        for side in told.sides:
            yield f"{side.label}: {side.ending}"
            yield indent(side.output, "    ")


def asides(report: Report) -> Iterator[str]:
    """What was fixed and looked up, for formats in which only an open issue is a result."""
    for issue in report.fixed:
        yield one_line(f"Fixed: {issue.title} {wording.mended(issue)}")
    for seat in report.reviewers:
        if seat.look_ups:
            yield f"{seat.name} made {wording.look_ups(seat, most=300)}"
