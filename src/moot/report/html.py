"""The review as one self-contained page, with no script."""

import re
from collections import defaultdict
from typing import NamedTuple

from markupsafe import Markup, escape

from moot.findings import Issue, Line, Role, Stance
from moot.markdown import split_fenced
from moot.report import proofs, wording
from moot.report.model import Report, SeatReport
from moot.templating import templates
from moot.text import money, plural, printable

_RULINGS = {Stance.REFUTE: "refuted", Stance.CONFIRM: "confirmed", Stance.UNSURE: "unsure"}
_FIRST = (wording.PROVED_BLOCKING, wording.BLOCKING, wording.PROVED)
_MARKS = {"+": " added", "-": " removed", " ": ""}
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)")


class _Layout(NamedTuple):
    first: set[str]
    """The ids of the issues at the top of the page, to which the diff only links."""
    after: dict[tuple[str, Line], list[Issue]]
    """The issues to show under each line of the diff."""
    marked: set[tuple[str, Line]]
    elsewhere: list[Issue]


def render(report: Report) -> str:
    environment = templates("moot.report")
    environment.finalize = lambda value: printable(value) if type(value) is str else value
    sections = wording.sections(report)
    top = [(heading, issues) for heading, issues in sections if heading in _FIRST]
    layout = _lay_out(report, {issue.id for _, issues in top for issue in issues})
    lines = [line for file in report.files for hunk in file.hunks for line in hunk.lines]
    lines += [line for issue in report.issues for line in issue.code]
    return environment.get_template("review.html").render(
        report=report,
        sections=sections,
        top=top,
        layout=layout,
        digits=len(str(max((max(it.old or 0, it.new or 0) for it in lines), default=0))),
        paths_with_issues={path for path, _ in layout.after},
        voters=[seat for seat in report.reviewers if seat.role is not Role.CHAIR],
        position=_position,
        prose=_prose,
        row=_row,
        view=proofs.view,
        wording=wording,
        money=money,
        plural=plural,
        set=set,
    )


def _lay_out(report: Report, first: set[str]) -> _Layout:
    shown = report.diff_lines
    numbered = {(path, line.new): line for path, line in shown if line.new}
    layout = _Layout(first, defaultdict(list), set(), [])
    for issue in report.issues:
        path = issue.path or ""
        lines = issue.code or (numbered.get((path, issue.line or 0)),)
        places = [(path, line) for line in lines if line and (path, line) in shown]
        if issue.grounded and places:
            layout.after[places[-1]].append(issue)
            layout.marked.update(places)
        elif issue.id not in first:
            layout.elsewhere.append(issue)
    return layout


def _row(line: Line, marked: bool) -> Markup:
    """Not a macro of the template, which would double the time for a large diff."""
    return Markup(
        f'<div class="line{_MARKS[line.mark]}{" marked" if marked else ""}">'
        f"<span>{line.old or ''}</span><span>{line.new or ''}</span><span>{line.mark}</span>"
        f"<code>{escape(printable(line.text))}</code></div>\n"
    )


def _prose(text: str) -> Markup:
    """Escaped text, with its code spans and fenced code set as code."""
    pieces = []
    for index, piece in enumerate(split_fenced(printable(text))):
        if index % 2:
            pieces.append(Markup('<code class="fenced">{}</code>').format(piece.rstrip("\n")))
            continue
        parts = _CODE_SPAN.split(piece.strip("\n"))
        for plain, code in zip(parts[::3], parts[2::3], strict=False):
            pieces.append(Markup("{}<code>{}</code>").format(plain, code))
        pieces.append(escape(parts[-1]))
    return Markup().join(pieces)


def _position(seat: SeatReport, issue: Issue) -> str:
    """Where a reviewer stands on an issue, for the grid."""
    if seat.name in issue.reviewers:
        return "found"
    if any(entry.reviewer == seat.name for entry in issue.cleared):
        return "cleared"
    for ruling in issue.rulings:
        if ruling.reviewer == seat.name:
            return _RULINGS[ruling.stance]
    if seat.idle or seat.role is Role.CHECKER:
        return "unasked"
    return "failed" if seat.status == "failed" else "silent"
