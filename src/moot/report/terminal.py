"""The review in a terminal. Untrusted text only ever goes into a Row, which prints it as text."""

from collections.abc import Iterable, Iterator
from textwrap import dedent

from moot.findings import Finding, Issue, Role, Severity, Verdict
from moot.report import proofs, wording
from moot.report.layout import Page, Row, indented
from moot.report.model import Report
from moot.text import clipped, money, one_line, plural, printable, unbroken

_STYLES: dict[str, str] = {
    Severity.CRITICAL: "bold red reverse",
    Severity.HIGH: "bold red",
    Severity.MEDIUM: "bold yellow",
    Severity.LOW: "bold cyan",
    Verdict.PASS: "bold green",
    Verdict.WARN: "bold yellow",
    Verdict.BLOCK: "bold red",
    Verdict.INCOMPLETE: "bold magenta",
}
_MARK_STYLES = {"+": "green", "-": "red", " ": ""}
_REMARK_STYLES = {"dissent": "magenta", "severities": "yellow", "dismissal": "dim"}
# In the list of issues, no one text takes more than a third of a small screen.
_MOST_CHARACTERS = 600
_MOST_LINES = 8
_WIDEST_NAME = 36
"""A longer name would leave its seat's result less than half of 80 columns."""


def render(report: Report, whole: bool = False) -> Page:
    blocks: list[Iterable[Row]] = [[_subject(report)]]
    for heading, issues in wording.sections(report):
        blocks.append([Row(heading, "bold underline")])
        by_id: dict[str | None, Issue] = {issue.id: issue for issue in issues}
        blocks += [
            _in_full(issue, report) if whole else _in_brief(issue, report, by_id.get(issue.cause))
            for issue in issues
        ]
    if report.fixed:
        texts = (_shortened(wording.fixed(issue), whole) for issue in report.fixed)
        blocks.append([Row(wording.FIXED, "bold underline")])
        blocks.append([Row(text, "", "FIXED ", "bold green", fit="hang") for text in texts])
    skipped = (f"Skipped {file.path}: {file.skipped}" for file in report.files if file.skipped)
    blocks.append([Row(one_line(line), "dim") for line in skipped])
    if report.files or report.issues:
        blocks.append(_seats(report, whole))
    blocks.append([Row(unbroken(note)) for note in report.notes])
    label = f"{report.verdict.upper()} "
    verdict = Row(unbroken(report.summary), "", label, _STYLES[report.verdict], fit="hang")
    blocks.append([verdict, Row(wording.totals(report), "dim", indent=len(label))])
    return Page([row for block in map(list, blocks) if block for row in (Row(), *block)][1:])


def render_issue(issue: Issue, report: Report) -> Page:
    """One issue whole, with every reviewer's own words."""
    fixed = [Row(wording.FIXED, "bold green"), Row()] if issue in report.fixed else []
    return Page([*fixed, *_in_full(issue, report)])


def _subject(report: Report) -> Row:
    added = sum(last - first + 1 for file in report.files for first, last in file.added)
    size = f": {plural(len(report.files), 'file')}, {plural(added, 'line')} added"
    return Row(one_line(f"Review of {report.subject}{size if report.files else ''}"), "bold")


def _in_brief(issue: Issue, report: Report, cause: Issue | None) -> Iterator[Row]:
    lead, proof = issue.findings[0], proofs.view(issue)
    body: list[Row] = []
    if not issue.dismissed:
        body += _code(issue, report, whole=False)
        if lead.detail:
            author = one_line(wording.author(issue))
            body.append(Row(_shortened(lead.detail), "", author and f"{author}: ", "dim"))
        if proof:
            body.append(Row(_shortened(proof.meaning), "dim" if issue.proved else "yellow"))
        if proof and proof.matters and not (cause and _script(cause) == _script(issue)):
            if proof.script:
                body.append(Row(f"{one_line(proof.path)}:", "dim", indent=2))
                body.append(Row(proof.script, "cyan", indent=4, fit="fold"))
            body += _runs(proof)
        if lead.fix:
            body.append(_fix(_shortened(lead.fix)))
    return indented(_framed(issue, proof, body, whole=False), 2 if cause else 0)


def _script(issue: Issue) -> object:
    return issue.proof and (issue.proof.command, issue.proof.text)


def _in_full(issue: Issue, report: Report) -> Iterator[Row]:
    proof = proofs.view(issue, whole=True)
    body = [*_code(issue, report, whole=True)]
    for finding in issue.findings:
        body += _own_words(finding)
    if proof:
        body += [Row(proof.meaning, "bold"), *_runs(proof)]
    yield from _framed(issue, proof, body, whole=True)
    if proof and proof.script:
        saving = unbroken(f"(`moot show {issue.id} --script > FILE` saves it):")
        yield from [Row(), Row(saving, "dim", f"{one_line(proof.path)} ", "bold")]
        yield from [Row(), Row(proof.script.removesuffix("\n"), fit="exact")]


def _framed(
    issue: Issue, proof: proofs.ProofView | None, body: Iterable[Row], whole: bool
) -> Iterator[Row]:
    """The body, between the issue's headline and the remarks on it."""
    title, style = _shortened(one_line(issue.title), whole), _STYLES[issue.severity]
    label = f"{issue.severity.upper()} "
    yield Row(title, "bold", label, "dim" if issue.dismissed else style, fit="hang")
    tags = [f"id {issue.id}", issue.findings[0].rule, "blocks" if issue.blocking else None]
    facts = ", ".join(filter(None, [*tags, *wording.tags(issue)]))
    where = one_line(issue.place or "no place given")
    yield Row(one_line(f"({facts})"), "dim", f"{where} ", "cyan", indent=2)
    yield Row(one_line(wording.votes(issue)), "dim", indent=2)
    if proof and proof.contrast and not issue.dismissed:
        yield Row(proof.contrast, "bold yellow", indent=2)
    yield from indented(body)
    for remark in wording.remarks(issue):
        style = _REMARK_STYLES.get(remark.kind, "bold")
        if remark.kind == "dismissal":
            yield Row(unbroken(remark.text), style, indent=2)
        else:
            text = _shortened(one_line(remark.text), whole)
            yield Row(text, "" if remark.label else style, remark.label, style, indent=2)


def _code(issue: Issue, report: Report, whole: bool) -> Iterator[Row]:
    lines = wording.excerpt(issue, report, context=3 if whole else 1)
    lines = lines if whole else lines[:_MOST_LINES]
    # Even in full, a minified line would fill many screens.
    texts = (clipped(line.text, 2000 if whole else 200) for line in lines)
    code = dedent("\n".join(printable(text).expandtabs(4) for text in texts))
    digits = max((len(str(line.new or "")) for line in lines), default=0)
    at_fault = set(issue.code)
    for line, text in zip(lines, code.split("\n"), strict=False):
        gutter = f"{'>' if line in at_fault else ' '} {line.new or '':>{digits}} {line.mark} "
        style = f"{'bold' if line in at_fault else 'dim'} {_MARK_STYLES[line.mark]}"
        yield Row(text, style, gutter, style, fit="fold")


def _runs(proof: proofs.ProofView) -> Iterator[Row]:
    yield Row(proof.command, "cyan", "$ ", "dim", indent=2, fit="fold")
    for side in proof.sides:
        yield Row(f"{side.label}: {side.ending}", "green" if side.passed else "red", indent=2)
        if side.output:
            yield Row(side.output, "dim", indent=4, fit="fold")


def _own_words(finding: Finding) -> Iterator[Row]:
    yield Row(one_line(f"{finding.reviewer} ({finding.severity})"), "bold")
    yield from (Row(text, indent=2) for text in (finding.title, finding.detail) if text)
    if finding.quote:
        yield Row(f"Quote: {finding.quote}", "dim", indent=2)
    if finding.fix:
        yield _fix(finding.fix)._replace(indent=2)


def _fix(code: str) -> Row:
    return Row(dedent(printable(code)).strip("\n"), "", "Fix: ", "green", fit="fold")


def _seats(report: Report, whole: bool) -> Iterator[Row]:
    names = [one_line(seat.name) for seat in report.reviewers]
    column = min(max(map(len, names), default=0), _WIDEST_NAME)
    for name, seat in zip(names, report.reviewers, strict=True):
        outcome = one_line(wording.seat_outcome(seat, report))
        if seat.calls and not seat.error:
            price = "" if seat.role is Role.COMMAND else f", {money(seat.cost)}"
            outcome += f"  ({seat.seconds:.1f} s{price})"
        yield Row(outcome, "red" if seat.error else "", f"{name:<{column}}  ", fit="hang")
        if whole:
            yield from (Row(wording.look_up(it), "dim", indent=column + 2) for it in seat.look_ups)
        elif seat.look_ups:
            yield Row(wording.look_ups(seat, most_characters=100), "dim", indent=column + 2)


def _shortened(text: str, whole: bool = False) -> str:
    text = printable(text)
    shown = text if whole else "\n".join(text[:_MOST_CHARACTERS].split("\n")[:_MOST_LINES])
    return shown if shown.rstrip("\n") == text.rstrip("\n") else f"{shown} […]"
