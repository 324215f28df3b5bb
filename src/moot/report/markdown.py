"""The review as Markdown that is safe to post on GitHub or GitLab.

It is built as a list of blocks, each whole in itself, so that a comment can leave some out.
"""

import re
from collections.abc import Iterable, Mapping

from moot.findings import Finding, Issue
from moot.report import words
from moot.report.model import Report
from moot.text import markdown_block, markdown_code, markdown_text, money, plural

_FENCED = re.compile(r"^ *```[\w+#-]*\n((?:(?! *```).*\n)*) *``` *$", re.MULTILINE)


def render(report: Report) -> str:
    body = sections(report, {issue.id: in_full(issue, report) for issue in report.issues})
    return "\n\n".join([*opening(report), *body, *closing(report)]) + "\n"


def opening(report: Report) -> list[str]:
    subject = [f"Reviewed: {markdown_text(report.subject)}"] if report.subject else []
    notes = [f"> {markdown_text(note)}" for note in report.notes]
    return [f"## moot: {report.verdict}", markdown_text(report.summary), *subject, *notes]


def sections(report: Report, texts: Mapping[str, list[str]]) -> list[str]:
    """The blocks given for each issue's id, under their headings."""
    blocks = []
    for title, issues in words.sections(report):
        blocks.append(f"### {title}")
        blocks += [block for issue in issues for block in texts[issue.id]]
    return blocks


def closing(report: Report) -> list[str]:
    rows = [
        f"| {markdown_code(seat.name)} | {markdown_text(words.seat_outcome(seat, report))} "
        f"| {markdown_text(money(seat.cost))} | {seat.seconds:.1f} s |"
        for seat in report.reviewers
    ]
    table = "\n".join(["| Reviewer | Result | Cost | Time |", "| --- | --- | --: | --: |", *rows])
    blocks = ["### Reviewers", table] if rows else []
    blocks.append(markdown_text(words.totals(report)))
    skipped = [
        f"- {markdown_code(file.path)}: {markdown_text(file.skipped)}"
        for file in report.files
        if file.skipped
    ]
    if skipped:
        blocks.append(folded(f"{plural(len(skipped), 'file')} skipped", ["\n".join(skipped)]))
    return blocks


def in_full(issue: Issue, report: Report) -> list[str]:
    code = "\n".join(line.mark + line.text for line in words.excerpt(issue, report))
    return [
        heading(issue),
        facts(issue),
        *([markdown_block(code, "diff")] if code else []),
        *argument(issue, proposed_fix(issue.findings[0])),
    ]


def heading(issue: Issue) -> str:
    return f"#### {markdown_text(issue.title)}"


def facts(issue: Issue) -> str:
    """One line: how bad, where, and who says so."""
    weight = f"**{issue.severity}{', blocks' if issue.blocking else ''}**"
    place = markdown_code(issue.place) if issue.place else None
    return " · ".join(filter(None, [weight, place, markdown_text(words.votes(issue))]))


def argument(issue: Issue, fix: list[str]) -> list[str]:
    """The reason, the given blocks of a fix, the dissent, and the other reviewers' own words."""
    shown, *others = issue.findings
    blocks = [*_prose(shown.detail), *fix]
    blocks += [
        f"> {markdown_code(remark.reviewer)} **{remark.verb}**: {markdown_text(remark.reason)}"
        for remark in words.remarks(issue)
    ]
    blocks += map(markdown_text, filter(None, [words.severity_spread(issue), words.waiver(issue)]))
    if others:
        said = (block for finding in others for block in _own_words(finding))
        blocks.append(folded(f"{plural(len(others), 'more finding')} of this issue", said))
    return blocks


def proposed_fix(finding: Finding) -> list[str]:
    return [f"Proposed fix:\n\n{markdown_block(finding.fix.rstrip())}"] if finding.fix else []


def folded(label: str, blocks: Iterable[str]) -> str:
    """The label goes in as HTML, so it must be our own words."""
    return "\n\n".join([f"<details><summary>{label}</summary>", *blocks, "</details>"])


def _own_words(finding: Finding) -> list[str]:
    claim = f"{markdown_code(finding.reviewer)}, {finding.severity}: {markdown_text(finding.title)}"
    return [claim, *_prose(finding.detail), *proposed_fix(finding)]


def _prose(text: str) -> list[str]:
    """A reviewer's text, keeping its paragraphs, line breaks and fenced code."""
    blocks = []
    for index, piece in enumerate(_FENCED.split(text.replace("\r\n", "\n"))):
        if index % 2:
            blocks.append(markdown_block(piece.removesuffix("\n")))
        else:
            paragraphs = (map(markdown_text, part.split("\n")) for part in piece.split("\n\n"))
            blocks += ["  \n".join(filter(None, lines)) for lines in paragraphs]
    return list(filter(None, blocks))
