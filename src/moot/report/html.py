"""The review as one self-contained page, with no script."""

from collections import defaultdict
from typing import NamedTuple

from moot.findings import Issue, Line, Role, Stance
from moot.report import words
from moot.report.model import Report, SeatReport
from moot.templating import templates
from moot.text import money, printable

_RULINGS = {Stance.REFUTE: "refuted", Stance.CONFIRM: "confirmed", Stance.UNSURE: "unsure"}


class _Layout(NamedTuple):
    after: dict[tuple[str, Line], list[Issue]]
    """The issues to show under each line of the diff."""
    marked: set[tuple[str, Line]]
    elsewhere: list[Issue]


def render(report: Report) -> str:
    environment = templates("moot.report")
    environment.finalize = lambda value: printable(value) if type(value) is str else value
    layout = _lay_out(report)
    return environment.get_template("review.html").render(
        report=report,
        layout=layout,
        paths_with_issues={path for path, _ in layout.after},
        voters=[seat for seat in report.reviewers if seat.role is not Role.CHAIR],
        position=_position,
        words=words,
        money=money,
    )


def _lay_out(report: Report) -> _Layout:
    shown = {
        (file.path, line) for file in report.files for hunk in file.hunks for line in hunk.lines
    }
    numbered = {(path, line.new): line for path, line in shown if line.new}
    layout = _Layout(defaultdict(list), set(), [])
    for issue in report.issues:
        path = issue.path or ""
        lines = issue.code or (numbered.get((path, issue.line or 0)),)
        places = [(path, line) for line in lines if line and (path, line) in shown]
        if issue.grounded and places:
            layout.after[places[-1]].append(issue)
            layout.marked.update(places)
        else:
            layout.elsewhere.append(issue)
    return layout


def _position(seat: SeatReport, issue: Issue) -> str:
    """Where a reviewer stands on an issue, for the grid."""
    if seat.name in issue.reviewers:
        return "found"
    if any(entry.reviewer == seat.name for entry in issue.cleared):
        return "cleared"
    for ruling in issue.rulings:
        if ruling.reviewer == seat.name:
            return _RULINGS[ruling.stance]
    return "failed" if seat.status == "failed" else "silent"
