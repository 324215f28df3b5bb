"""The review as Markdown that is safe to post on GitHub or GitLab.

It is built as a list of blocks, each whole in itself, so that a comment can leave some out.
"""

from collections.abc import Iterable, Mapping

from moot.findings import Finding, Issue
from moot.report import proofs, wording
from moot.report.model import Report, SeatReport
from moot.text import markdown_block, markdown_code, markdown_text, money, plural, split_fenced

_MOST_LOOK_UPS = 30


def render(report: Report) -> str:
    body = sections(report, {issue.id: in_full(issue, report) for issue in report.issues})
    return "\n\n".join([*opening(report), *body, *fixed(report), *closing(report)]) + "\n"


def opening(report: Report) -> list[str]:
    subject = [f"Reviewed: {markdown_text(report.subject)}"] if report.subject else []
    notes = [f"> {markdown_text(note)}" for note in report.notes]
    return [f"## moot: {report.verdict}", markdown_text(report.summary), *subject, *notes]


def sections(report: Report, texts: Mapping[str, list[str]]) -> list[str]:
    """The blocks given for each issue's id, under their headings."""
    blocks = []
    for title, issues in wording.sections(report):
        blocks.append(f"### {title}")
        blocks += [block for issue in issues for block in texts[issue.id]]
    return blocks


def fixed(report: Report) -> list[str]:
    lines = [f"- {markdown_text(f'{it.title} {wording.mended(it)}')}" for it in report.fixed]
    return [f"### {wording.FIXED}", "\n".join(lines)] if lines else []


def closing(report: Report) -> list[str]:
    rows = [
        f"| {markdown_code(seat.name)} | {markdown_text(wording.seat_outcome(seat, report))} "
        f"| {markdown_text(money(seat.cost))} | {seat.seconds:.1f} s |"
        for seat in report.reviewers
    ]
    table = "\n".join(["| Reviewer | Result | Cost | Time |", "| --- | --- | --: | --: |", *rows])
    blocks = ["### Reviewers", table] if rows else []
    blocks.append(markdown_text(wording.totals(report)))
    if looked := [block for seat in report.reviewers for block in _look_ups(seat)]:
        count = sum(len(seat.look_ups) for seat in report.reviewers)
        blocks.append(folded(plural(count, "look-up"), looked))
    skipped = [
        f"- {markdown_code(file.path)}: {markdown_text(file.skipped)}"
        for file in report.files
        if file.skipped
    ]
    if skipped:
        blocks.append(folded(f"{plural(len(skipped), 'file')} skipped", ["\n".join(skipped)]))
    return blocks


def in_full(issue: Issue, report: Report, hint: str = wording.HINT) -> list[str]:
    code = "\n".join(line.mark + line.text for line in wording.excerpt(issue, report))
    return [
        heading(issue),
        facts(issue),
        *_contrast(issue),
        *([markdown_block(code, "diff")] if code else []),
        *_case(issue, proposed_fix(issue.findings[0]), hint),
    ]


def heading(issue: Issue) -> str:
    return f"#### {markdown_text(issue.title)}"


def facts(issue: Issue) -> str:
    """One line: how bad, where, and who says so."""
    weight = f"**{issue.severity}{', blocks' if issue.blocking else ''}**"
    place = markdown_code(issue.place) if issue.place else None
    more = map(markdown_text, [*wording.tags(issue), wording.votes(issue), f"id {issue.id}"])
    return " · ".join(filter(None, [weight, place, *more]))


def argument(issue: Issue, fix: list[str], hint: str = wording.HINT) -> list[str]:
    """All that follows the facts, for a comment that stands beside the code."""
    return [*_contrast(issue), *_case(issue, fix, hint)]


def claim(issue: Issue) -> list[str]:
    """The blocks of an argument that stay the same when its proof is run again."""
    return [*_reason(issue), *_debate(issue), *_other_findings(issue)]


def _case(issue: Issue, fix: list[str], hint: str) -> list[str]:
    trial, waiver = _line(wording.fix_trial(issue)), _line(wording.waiver(issue, hint))
    return [
        *_reason(issue),
        *_proof(issue),
        *fix,
        *trial,
        *_debate(issue),
        *waiver,
        *_other_findings(issue),
    ]


def _contrast(issue: Issue) -> list[str]:
    told = proofs.account(issue)
    return [f"> {markdown_text(told.contrast)}"] if told and told.contrast else []


def _reason(issue: Issue) -> list[str]:
    said, author = _prose(issue.findings[0].detail), wording.author(issue)
    return [f"In the words of {markdown_code(author)}:", *said] if said and author else said


def _proof(issue: Issue) -> list[str]:
    if not (told := proofs.account(issue)):
        return []
    runs = [markdown_block(f"$ {told.command}")]
    if told.script:
        runs = [f"{markdown_code(told.path)}:", markdown_block(told.script), *runs]
    for side in told.sides:
        runs.append(f"**{side.label}:** {side.ending}")
        runs += [markdown_block(side.output)] if side.output else []
    is_open = told.matters and (issue.proved or issue.blocking) and not issue.cause
    return [markdown_text(told.standing), *(runs if is_open else [folded("The runs", runs)])]


def _debate(issue: Issue) -> list[str]:
    blocks = [
        f"> {markdown_code(remark.reviewer)} **{remark.verb}**: {markdown_text(remark.reason)}"
        for remark in wording.remarks(issue)
    ]
    return [*blocks, *_line(wording.severity_spread(issue))]


def _line(text: str | None) -> list[str]:
    return [markdown_text(text)] if text else []


def _other_findings(issue: Issue) -> list[str]:
    others = issue.findings[1:]
    said = (block for finding in others for block in _own_words(finding))
    return [folded(f"{plural(len(others), 'more finding')} of this issue", said)] if others else []


def _look_ups(seat: SeatReport) -> list[str]:
    calls = [f"- {markdown_code(wording.look_up(it))}" for it in seat.look_ups[:_MOST_LOOK_UPS]]
    if more := len(seat.look_ups) - len(calls):
        calls.append(f"- and {more:,} more")
    return [f"{markdown_code(seat.name)}:", "\n".join(calls)] if calls else []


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
    for index, piece in enumerate(split_fenced(text)):
        if index % 2:
            blocks.append(markdown_block(piece.removesuffix("\n")))
        else:
            paragraphs = (map(markdown_text, part.split("\n")) for part in piece.split("\n\n"))
            blocks += ["  \n".join(filter(None, lines)) for lines in paragraphs]
    return list(filter(None, blocks))
