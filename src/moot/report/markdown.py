"""The review as Markdown that is safe to post on GitHub or GitLab.

It is built as a list of blocks, each whole in itself, so that a comment can leave some out.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from moot.findings import Finding, Issue, Line
from moot.markdown import markdown_block, markdown_code, markdown_text, split_fenced
from moot.report import proofs, wording
from moot.report.model import Report, SeatReport
from moot.text import money, plural

_MOST_LOOK_UPS = 30
"""For each seat, so that the list doesn't take the issues' room in a comment."""


def render(report: Report) -> str:
    texts = {issue.id: in_full(issue, wording.excerpt(issue, report)) for issue in report.issues}
    blocks = [*opening(report), *sections(report, texts), *fixed(report.fixed), *closing(report)]
    return "\n\n".join(blocks) + "\n"


def opening(report: Report) -> list[str]:
    subject = [f"Reviewed: {markdown_text(report.subject)}"] if report.subject else []
    notes = [f"> {markdown_text(note)}" for note in report.notes]
    return [f"## moot: {report.verdict}", markdown_text(report.summary), *subject, *notes]


def sections(report: Report, texts: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """The blocks given for each issue's id, under their headings."""
    for title, issues in wording.sections(report):
        yield f"### {title}"
        yield from (block for issue in issues for block in texts[issue.id])


def fixed(issues: Iterable[Issue]) -> list[str]:
    lines = [f"- {markdown_text(wording.fixed(issue))}" for issue in issues]
    return [f"### {wording.FIXED}", "\n".join(lines)] if lines else []


def closing(report: Report) -> Iterator[str]:
    rows = [
        f"| {markdown_code(seat.name)} | {markdown_text(wording.seat_outcome(seat, report))} "
        f"| {markdown_text(money(seat.cost))} | {seat.seconds:.1f} s |"
        for seat in report.reviewers
    ]
    if rows:
        yield "### Reviewers"
        yield "\n".join(["| Reviewer | Result | Cost | Time |", "| --- | --- | --: | --: |", *rows])
    yield markdown_text(wording.totals(report))
    if count := sum(len(seat.look_ups) for seat in report.reviewers):
        yield _folded(plural(count, "look-up"), map(_look_ups, report.reviewers))
    skipped = [
        f"- {markdown_code(file.path)}: {markdown_text(file.skipped)}"
        for file in report.files
        if file.skipped
    ]
    if skipped:
        yield _folded(f"{plural(len(skipped), 'file')} skipped", ["\n".join(skipped)])


def in_full(
    issue: Issue,
    code: Sequence[Line] = (),
    how_to_dismiss: str = wording.HOW_TO_DISMISS,
    suggestion: str | None = None,
) -> list[str]:
    """`suggestion` is a block to give in place of the proposed fix."""
    proof = proofs.view(issue)
    diff = "\n".join(line.mark + line.text for line in code)
    blocks = [
        _heading(issue),
        facts(issue),
        proof and proof.contrast and f"> {markdown_text(proof.contrast)}",
        diff and markdown_block(diff, "diff"),
        *_reason(issue),
        *(_proof(issue, proof) if proof else ()),
        suggestion or _proposed_fix(issue.findings[0]),
        *map(_remark, wording.remarks(issue, how_to_dismiss)),
        _other_findings(issue),
    ]
    return [block for block in blocks if block]


def claim(issue: Issue) -> list[str]:
    """The blocks of `in_full` that hold the reviewers' words, which running again doesn't alter."""
    said = (it for it in wording.remarks(issue) if it.kind not in ("fix-trial", "dismissal"))
    return [_heading(issue), *_reason(issue), *map(_remark, said), _other_findings(issue)]


def facts(issue: Issue) -> str:
    """One line: how bad, where, and who says so."""
    weight = f"**{issue.severity}{', blocks' if issue.blocking else ''}**"
    more = map(markdown_text, [*wording.tags(issue), wording.votes(issue), f"id {issue.id}"])
    return " · ".join(filter(None, [weight, issue.place and markdown_code(issue.place), *more]))


def _heading(issue: Issue) -> str:
    return f"#### {markdown_text(issue.title)}"


def _reason(issue: Issue) -> list[str]:
    said, author = _prose(issue.findings[0].detail), wording.author(issue)
    return [f"In the words of {markdown_code(author)}:", *said] if said and author else said


def _proof(issue: Issue, proof: proofs.ProofView) -> list[str]:
    runs = [f"{markdown_code(proof.path)}:", markdown_block(proof.script)] if proof.script else []
    runs.append(markdown_block(f"$ {proof.command}"))
    for side in proof.sides:
        runs += [f"**{side.label}:** {side.ending}", side.output and markdown_block(side.output)]
    is_open = proof.matters and (issue.proved or issue.blocking) and not issue.cause
    return [markdown_text(proof.meaning), *(runs if is_open else [_folded("The runs", runs)])]


def _remark(remark: wording.Remark) -> str:
    text = markdown_text(remark.text)
    return f"> {markdown_code(remark.reviewer)} **{remark.verb}**: {text}" if remark.verb else text


def _proposed_fix(finding: Finding) -> str:
    return f"Proposed fix:\n\n{markdown_block(finding.fix.rstrip())}" if finding.fix else ""


def _other_findings(issue: Issue) -> str:
    others, blocks = issue.findings[1:], []
    for it in others:
        title = f"{markdown_code(it.reviewer)}, {it.severity}: {markdown_text(it.title)}"
        blocks += [title, *_prose(it.detail), _proposed_fix(it)]
    return _folded(f"{plural(len(others), 'more finding')} of this issue", blocks) if others else ""


def _look_ups(seat: SeatReport) -> str:
    calls = [f"- {markdown_code(wording.look_up(it))}" for it in seat.look_ups[:_MOST_LOOK_UPS]]
    if more := len(seat.look_ups) - len(calls):
        calls.append(f"- and {more:,} more")
    return "\n".join([f"{markdown_code(seat.name)}:\n", *calls]) if calls else ""


def _folded(label: str, blocks: Iterable[str]) -> str:
    """The label goes in as HTML, so it must be our own words."""
    opening = f"<details><summary>{label}</summary>"
    return "\n\n".join([opening, *filter(None, blocks), "</details>"])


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
