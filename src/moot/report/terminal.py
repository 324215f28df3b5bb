"""The review in a terminal. Untrusted text only ever goes into a Text, never into markup."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from textwrap import dedent

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from moot.findings import Finding, Issue, Line, Role, Severity, Verdict
from moot.report import words
from moot.report.model import Report
from moot.syntax.trees import language_of
from moot.text import money, one_line, plural, printable, unbroken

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
_MARK_STYLES = {"+": "green", "-": "red", " ": "dim"}
# In the list. `moot show ID` prints an issue whole.
_MOST_CHARACTERS = 600
_MOST_LINES = 8


def render(report: Report) -> RenderableType:
    return _review(report, _issue)


def render_in_full(report: Report) -> RenderableType:
    return _review(report, render_issue)


def render_issue(issue: Issue, report: Report) -> RenderableType:
    """One issue whole, with every reviewer's own words."""
    code = _Code(words.excerpt(issue, report, context=3), issue)
    body = Group(code, *map(_own_words, issue.findings), *_debate(issue, str))
    return Group(_headline(issue), _indented(body))


def _review(report: Report, draw: Callable[[Issue, Report], RenderableType]) -> RenderableType:
    blocks: list[RenderableType] = [_subject(report)]
    for heading, issues in words.sections(report):
        blocks.append(Text(heading, "bold underline"))
        blocks += [draw(issue, report) for issue in issues]
    if skipped := [(file.path, file.skipped) for file in report.files if file.skipped]:
        lines = (one_line(f"Skipped {path}: {why}") for path, why in skipped)
        blocks.append(Text("\n".join(lines), "dim"))
    if report.files or report.issues:
        blocks.append(_seats(report))
    if notes := [*report.notes, *words.how_to_dismiss(report.issues)]:
        blocks.append(Text("\n".join(map(unbroken, notes))))
    verdict = Text(report.verdict.upper(), _VERDICT_STYLES[report.verdict])
    summary = Group(Text(unbroken(report.summary)), Text(words.totals(report), "dim"))
    return _spaced([*blocks, _hanging(verdict, summary)])


def _subject(report: Report) -> Text:
    added = sum(last - first + 1 for file in report.files for first, last in file.added)
    size = f": {plural(len(report.files), 'file')}, {plural(added, 'line')} added"
    return Text(one_line(f"Review of {report.subject}{size if report.files else ''}"), "bold")


def _issue(issue: Issue, report: Report) -> RenderableType:
    body: list[RenderableType] = []
    if not issue.dismissed:
        lead = issue.findings[0]
        body.append(_Code(words.excerpt(issue, report)[:_MOST_LINES], issue, clip=True))
        body += [Text(_clipped(lead.detail))] if lead.detail else []
        body += [_fix(_clipped(lead.fix))] if lead.fix else []
    return Group(_headline(issue, _clipped), _indented(Group(*body, *_debate(issue, _clipped))))


def _headline(issue: Issue, shorten: Callable[[str], str] = str) -> RenderableType:
    style = "dim" if issue.dismissed else _SEVERITY_STYLES[issue.severity]
    title = _hanging(
        Text(issue.severity.upper(), style), Text(shorten(one_line(issue.title)), "bold")
    )
    tags = [f"id {issue.id}", issue.findings[0].rule, "blocks" if issue.blocking else None]
    where = one_line(issue.place or "no place given")
    place = Text.assemble(
        (where, "cyan"), " ", (one_line(f"({', '.join(filter(None, tags))})"), "dim")
    )
    return Group(title, _indented(Group(place, Text(one_line(words.votes(issue)), "dim"))))


def _debate(issue: Issue, shorten: Callable[[str], str]) -> Iterator[Text]:
    if spread := words.severity_spread(issue):
        yield Text(one_line(spread), "yellow")
    for remark in words.remarks(issue):
        who = one_line(f"{remark.reviewer} {remark.verb}:")
        style = "magenta" if remark.against else "bold"
        yield Text.assemble((who, style), " ", shorten(one_line(remark.reason)))
    if issue.dismissal and (waiver := words.waiver(issue)):
        yield Text(unbroken(waiver), "dim")


def _own_words(finding: Finding) -> RenderableType:
    said = [Text(printable(text)) for text in (finding.title, finding.detail) if text]
    said += [Text(f"Quote: {printable(finding.quote)}", "dim")] if finding.quote else []
    fix = [_fix(printable(finding.fix))] if finding.fix else []
    who = Text(one_line(f"{finding.reviewer} ({finding.severity})"), "bold")
    return Group(who, _indented(Group(*said, *fix)))


def _fix(code: str) -> RenderableType:
    return _hanging(Text("Fix:", "green"), Text(dedent(code).strip("\n")))


def _seats(report: Report) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    table.add_column(overflow="fold", max_width=36)
    table.add_column(overflow="fold")
    for seat in report.reviewers:
        outcome = Text(one_line(words.seat_outcome(seat, report)), "red" if seat.error else "")
        if seat.calls and not seat.error:
            price = "" if seat.role is Role.COMMAND else f", {money(seat.cost)}"
            outcome.append(f"  ({seat.seconds:.1f} s{price})", "dim")
        table.add_row(Text(one_line(seat.name)), outcome)
    return table


@dataclass(frozen=True)
class _Code:
    lines: Sequence[Line]
    issue: Issue
    clip: bool = False

    def __rich_console__(self, console: Console, _: ConsoleOptions) -> Iterator[RenderableType]:
        if not self.lines:
            return
        code = dedent("\n".join(printable(line.text[:2000]).expandtabs(4) for line in self.lines))
        table = Table.grid(padding=(0, 1))
        table.add_column(no_wrap=True)
        table.add_column(no_wrap=True)
        table.add_column(overflow="fold")
        digits = max(len(str(line.new or "")) for line in self.lines)
        texts = self._coloured(code, console).split("\n", allow_blank=True)
        for line, text in zip(self.lines, texts, strict=False):
            at_fault = line in self.issue.code
            text.stylize("bold" if at_fault else "dim")
            if self.clip:
                text.truncate(200, overflow="ellipsis")
            gutter = Text(f"{line.new or '':>{digits}} {line.mark}", _MARK_STYLES[line.mark])
            table.add_row(Text(">" if at_fault else " ", "bold"), gutter, text)
        yield table

    def _coloured(self, code: str, console: Console) -> Text:
        language = language_of(self.issue.path or "")
        if not language or not console.color_system or console.no_color:
            return Text(code)
        from rich.syntax import Syntax

        return Syntax(code, language, theme="ansi_dark").highlight(code)


def _clipped(text: str) -> str:
    text = printable(text)
    shown = "\n".join(text[:_MOST_CHARACTERS].split("\n")[:_MOST_LINES])
    return text if shown == text.rstrip("\n") else f"{shown} […]"


def _hanging(label: Text, content: RenderableType) -> RenderableType:
    table = Table.grid(padding=(0, 1))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    table.add_row(label, content)
    return table


def _indented(content: RenderableType) -> RenderableType:
    return Padding(content, (0, 0, 0, 2), expand=False)


def _spaced(blocks: Sequence[RenderableType]) -> RenderableType:
    return Group(*[item for block in blocks for item in (Text(), block)][1:])
