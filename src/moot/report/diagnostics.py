"""Issues as the formats for tools want them: a rule, a level, plain text and one place."""

from collections.abc import Iterator
from textwrap import indent
from typing import Literal, NamedTuple

from moot.findings import Issue
from moot.report import proofs, wording
from moot.report.model import Report
from moot.text import one_line, printable

MODEL_RULE = "review"


class Diagnostic(NamedTuple):
    issue: Issue
    rule: str
    level: Literal["error", "warning", "note"]
    text: str
    path: str | None
    line: int


def diagnostics(report: Report) -> list[Diagnostic]:
    """Without dismissed issues: GitHub ignores SARIF's suppressions, and would open alerts."""
    return [
        Diagnostic(
            issue,
            next((finding.rule for finding in issue.findings if finding.rule), MODEL_RULE),
            "error" if issue.blocking else "warning" if issue.recommended else "note",
            printable("\n".join(filter(None, _paragraphs(issue)))),
            issue.path or first_path(report),
            max(issue.line or 1, 1),
        )
        for issue in report.issues
        if not issue.dismissed
    ]


def first_path(report: Report) -> str | None:
    """Where to put what has no place, since GitHub and GitLab refuse a result without one."""
    return report.files[0].path if report.files else None


def _paragraphs(issue: Issue) -> Iterator[str]:
    proof, author, detail = proofs.view(issue), wording.author(issue), issue.findings[0].detail
    yield one_line(issue.title)
    yield proof.contrast if proof else ""
    yield f"{author}: {detail}" if author and detail else detail
    yield proof.meaning if proof else ""
    if proof and proof.matters:
        yield proof.script and f"{proof.path}:\n{indent(proof.script, '    ')}"
        yield f"$ {proof.command}"
        for side in proof.sides:
            yield f"{side.label}: {side.ending}"
            yield indent(side.output, "    ")
    yield "; ".join([wording.votes(issue), *wording.tags(issue)])
    yield from (remark.label + remark.text for remark in wording.remarks(issue))


def fixed_and_looked_up(report: Report) -> Iterator[str]:
    """For formats in which only an open issue is a result."""
    yield from (f"Fixed: {wording.fixed(issue)}" for issue in report.fixed)
    for seat in report.reviewers:
        if seat.look_ups:
            yield f"{seat.name} made {wording.look_ups(seat, most_characters=300)}"
