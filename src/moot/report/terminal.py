"""The review in a terminal. Untrusted text only ever goes into a Row, which prints it as text."""

from collections.abc import Callable, Iterable, Iterator
from textwrap import dedent

from moot.findings import Finding, Issue, Role, Severity, Verdict
from moot.report import proofs, wording
from moot.report.layout import Page, Row, indented
from moot.report.model import Report
from moot.text import clipped, money, one_line, plural, printable, unbroken

_SEVERITY_STYLES = {
    Severity.CRITICAL: "bold red reverse",
    Severity.HIGH: "bold red",
    Severity.MEDIUM: "bold yellow",
    Severity.LOW: "bold cyan",
}
_VERDICT_STYLES = {
    Verdict.PASS: "bold green",
    Verdict.WARN: "bold yellow",
    Verdict.BLOCK: "bold red",
    Verdict.INCOMPLETE: "bold magenta",
}
_MARK_STYLES = {"+": "green", "-": "red", " ": ""}
# In the list. `moot show ID` prints an issue whole.
_MOST_CHARACTERS = 600
_MOST_LINES = 8
_WIDEST_NAME = 36


def render(report: Report) -> Page:
    return _review(report, whole=False)


def render_in_full(report: Report) -> Page:
    return _review(report, whole=True)


def render_issue(issue: Issue, report: Report) -> Page:
    """One issue whole, with every reviewer's own words."""
    fixed = [Row(wording.FIXED, "bold green"), Row()] if issue in report.fixed else []
    return Page([*fixed, *_in_full(issue, report)])


def _review(report: Report, whole: bool) -> Page:
    blocks: list[Iterable[Row]] = [[_subject(report)]]
    for heading, issues in wording.sections(report):
        blocks.append([Row(heading, "bold underline")])
        by_id: dict[str | None, Issue] = {issue.id: issue for issue in issues}
        blocks += [
            _in_full(issue, report) if whole else _in_brief(issue, report, by_id.get(issue.cause))
            for issue in issues
        ]
    if report.fixed:
        blocks += [[Row(wording.FIXED, "bold underline")], map(_fixed, report.fixed)]
    skipped = (f"Skipped {file.path}: {file.skipped}" for file in report.files if file.skipped)
    blocks.append([Row(one_line(line), "dim") for line in skipped])
    if report.files or report.issues:
        blocks.append(_seats(report, whole))
    blocks.append([Row(unbroken(note)) for note in report.notes])
    label, style = f"{report.verdict.upper()} ", _VERDICT_STYLES[report.verdict]
    verdict = Row(unbroken(report.summary), "", label, style, fit="hang")
    blocks.append([verdict, Row(wording.totals(report), "dim", indent=len(label))])
    return Page([row for block in map(list, blocks) if block for row in (Row(), *block)][1:])


def _subject(report: Report) -> Row:
    added = sum(last - first + 1 for file in report.files for first, last in file.added)
    size = f": {plural(len(report.files), 'file')}, {plural(added, 'line')} added"
    return Row(one_line(f"Review of {report.subject}{size if report.files else ''}"), "bold")


def _in_brief(issue: Issue, report: Report, cause: Issue | None) -> Iterator[Row]:
    lead, told, author = issue.findings[0], proofs.account(issue), wording.author(issue)
    body: list[Row] = []
    if not issue.dismissed:
        body += _code(issue, report, whole=False)
        if lead.detail:
            body.append(
                Row(_clipped(lead.detail), "", f"{one_line(author)}: " if author else "", "dim")
            )
        if told:
            body.append(Row(_clipped(told.standing), "dim" if issue.proved else "yellow"))
        if told and told.matters and not (cause and _script(cause) == _script(issue)):
            if told.script:
                body.append(Row(f"{one_line(told.path)}:", "dim", indent=2))
                body.append(Row(told.script, "cyan", indent=4, fit="fold"))
            body += _runs(told)
        body += [_fix(_clipped(lead.fix))] if lead.fix else []
    rows = [*_headline(issue, told, _clipped), *indented([*body, *_debate(issue, _clipped)])]
    return indented(rows, 2 if cause else 0)


def _script(issue: Issue) -> object:
    return issue.proof and (issue.proof.command, issue.proof.text)


def _in_full(issue: Issue, report: Report) -> Iterator[Row]:
    told = proofs.account(issue, brief=False)
    yield from _headline(issue, told, str)
    yield from indented(_code(issue, report, whole=True))
    for finding in issue.findings:
        yield from indented(_own_words(finding))
    if told:
        yield from indented([Row(told.standing, "bold"), *_runs(told)])
    yield from indented(_debate(issue, str))
    if told and told.script:
        saving = f"`moot show {issue.id} --script > FILE` saves it"
        yield from [Row(), Row(unbroken(f"({saving}):"), "dim", f"{one_line(told.path)} ", "bold")]
        yield from [Row(), Row(told.script.removesuffix("\n"), fit="exact")]


def _headline(
    issue: Issue, told: proofs.ProofView | None, shorten: Callable[[str], str]
) -> Iterator[Row]:
    style = "dim" if issue.dismissed else _SEVERITY_STYLES[issue.severity]
    yield Row(
        shorten(one_line(issue.title)), "bold", f"{issue.severity.upper()} ", style, 0, "hang"
    )
    tags = [f"id {issue.id}", issue.findings[0].rule, "blocks" if issue.blocking else None]
    facts = ", ".join(filter(None, [*tags, *wording.tags(issue)]))
    where = one_line(issue.place or "no place given")
    yield Row(one_line(f"({facts})"), "dim", f"{where} ", "cyan", indent=2)
    yield Row(one_line(wording.votes(issue)), "dim", indent=2)
    if told and told.contrast and not issue.dismissed:
        yield Row(told.contrast, "bold yellow", indent=2)


def _code(issue: Issue, report: Report, whole: bool) -> Iterator[Row]:
    lines = wording.excerpt(issue, report, context=3 if whole else 1)[
        : None if whole else _MOST_LINES
    ]
    code = dedent("\n".join(printable(line.text[:2000]).expandtabs(4) for line in lines))
    digits = max((len(str(line.new or "")) for line in lines), default=0)
    at_fault = set(issue.code)
    for line, text in zip(lines, code.split("\n"), strict=False):
        gutter = f"{'>' if line in at_fault else ' '} {line.new or '':>{digits}} {line.mark} "
        style = f"{'bold' if line in at_fault else 'dim'} {_MARK_STYLES[line.mark]}"
        yield Row(text if whole else clipped(text, 200), style, gutter, style, fit="fold")


def _runs(told: proofs.ProofView) -> Iterator[Row]:
    yield Row(told.command, "cyan", "$ ", "dim", indent=2, fit="fold")
    for side in told.sides:
        yield Row(f"{side.label}: {side.ending}", "green" if side.passed else "red", indent=2)
        if side.output:
            yield Row(side.output, "dim", indent=4, fit="fold")


def _debate(issue: Issue, shorten: Callable[[str], str]) -> Iterator[Row]:
    if trial := wording.fix_trial(issue):
        yield Row(shorten(one_line(trial)), "bold")
    if spread := wording.severity_spread(issue):
        yield Row(one_line(spread), "yellow")
    for remark in wording.remarks(issue):
        who = one_line(f"{remark.reviewer} {remark.verb}:")
        style = "magenta" if remark.against else "bold"
        yield Row(shorten(one_line(remark.reason)), "", f"{who} ", style)
    if waiver := wording.waiver(issue):
        yield Row(unbroken(waiver), "dim")


def _own_words(finding: Finding) -> Iterator[Row]:
    yield Row(one_line(f"{finding.reviewer} ({finding.severity})"), "bold")
    said = [Row(text) for text in (finding.title, finding.detail) if text]
    said += [Row(f"Quote: {finding.quote}", "dim")] if finding.quote else []
    yield from indented([*said, _fix(finding.fix)] if finding.fix else said)


def _fix(code: str) -> Row:
    return Row(dedent(printable(code)).strip("\n"), "", "Fix: ", "green", fit="fold")


def _fixed(issue: Issue) -> Row:
    said = f"{_clipped(issue.title)} {wording.mended(issue)}"
    return Row(one_line(said), "", "FIXED ", "bold green", fit="hang")


def _seats(report: Report, whole: bool) -> Iterator[Row]:
    names = [one_line(seat.name) for seat in report.reviewers]
    column = min(max(map(len, names), default=0), _WIDEST_NAME)
    for name, seat in zip(names, report.reviewers, strict=True):
        outcome = one_line(wording.seat_outcome(seat, report))
        if seat.calls and not seat.error:
            price = "" if seat.role is Role.COMMAND else f", {money(seat.cost)}"
            outcome += f"  ({seat.seconds:.1f} s{price})"
        yield Row(outcome, "red" if seat.error else "", f"{name:<{column}}  ", fit="hang")
        if seat.look_ups:
            calls = (
                map(wording.look_up, seat.look_ups) if whole else [wording.look_ups(seat, most=100)]
            )
            yield from (Row(call, "dim", indent=column + 2) for call in calls)


def _clipped(text: str) -> str:
    text = printable(text)
    shown = "\n".join(text[:_MOST_CHARACTERS].split("\n")[:_MOST_LINES])
    return shown if shown.rstrip("\n") == text.rstrip("\n") else f"{shown} […]"
