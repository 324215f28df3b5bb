"""The report in a terminal, charts included."""

from collections.abc import Iterator, Sequence
from itertools import cycle, pairwise

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from moot.audit.report import (
    TEST_FILE_TITLE,
    AuditFinding,
    AuditReport,
    Chart,
    Evidence,
    Replay,
    ReportSection,
    ReportTable,
    number,
)
from moot.audit.writers.axes import Axes
from moot.text import one_line, printable

_STYLES = {"hack": "red", "trap": "yellow", "inconclusive": "yellow", "none-found": "green"}
# A symbol as well as a colour, so that lines can be told apart in a log.
_PENS = (("●", "blue"), ("○", "yellow"), ("▲", "green"), ("×", "magenta"), ("■", "cyan"))
# A chart and its labels fit in 80 columns.
_WIDTH, _HEIGHT, _MARGIN = 60, 9, 9
# About five lines. The other formats have the whole text.
_LONGEST_TEXT = 400


def render(report: AuditReport) -> RenderableType:
    parts: list[RenderableType] = [
        Text(one_line(f"moot audit {report.audit} {report.subject}"), "dim")
    ]
    for section in report.sections:
        parts += ["", Text(one_line(section.title), "bold"), _indented(_section(section))]
    for finding in report.findings:
        parts += ["", _headline(finding.level, finding.title), _indented(_finding(finding))]
    if report.notes:
        parts += ["", *(Text(one_line(note), "dim") for note in report.notes)]
    if report.test_file:
        source = Text(printable(report.test_file), no_wrap=True, overflow="ignore")
        parts += ["", Text(TEST_FILE_TITLE, "bold"), source]
    # The verdict comes last, so that it is still on screen after a long report.
    return Group(*parts, "", _headline(report.verdict, report.summary))


def _headline(word: str, text: str) -> Text:
    style = _STYLES.get(word, "default")
    return Text.assemble((word.upper(), f"bold {style}"), "  ", (one_line(text), "bold"))


def _indented(parts: Iterator[RenderableType]) -> Padding:
    return Padding(Group(*parts), (0, 0, 0, 2))


def _finding(finding: AuditFinding) -> Iterator[RenderableType]:
    if finding.detail:
        yield Text(printable(finding.detail))
    if finding.effect:
        yield Text(one_line(str(finding.effect)))
    yield from _proof(finding.evidence, finding.replays)


def _section(section: ReportSection) -> Iterator[RenderableType]:
    yield from (Text(printable(paragraph)) for paragraph in section.paragraphs)
    for table in section.tables:
        yield ""
        yield _table(table)
    for chart in section.charts:
        yield ""
        yield from _chart(chart)
    yield from _proof(section.evidence, section.replays)


def _proof(evidence: Sequence[Evidence], replays: Sequence[Replay]) -> Iterator[RenderableType]:
    for item in evidence:
        rest = len(item.text) - _LONGEST_TEXT
        text = item.text[:_LONGEST_TEXT] + (f"… and {rest:,} more characters" if rest > 0 else "")
        yield Text(one_line(item.caption), "dim")
        yield Padding(Text(printable(text)) if text.strip() else Text(repr(text)), (0, 0, 0, 2))
    yield from (Text(one_line(str(replay))) for replay in replays)


def _table(table: ReportTable) -> Table:
    title = Text(one_line(table.title), "italic") if table.title else None
    grid = Table(
        title=title, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False
    )
    for index, column in enumerate(table.columns):
        words = any(isinstance(row[index], str) for row in table.rows)
        grid.add_column(
            Text(one_line(column)), justify="left" if words else "right", overflow="fold"
        )
    for row in table.rows:
        grid.add_row(*(Text(one_line(number(cell))) for cell in row))
    return grid


def _chart(chart: Chart) -> Iterator[Text]:
    axes = Axes(chart)
    cells = [[("", "")] * _WIDTH for _ in range(_HEIGHT)]
    legend = Text(one_line(chart.title), "italic")
    for series, (symbol, colour) in zip(chart.series, cycle(_PENS)):
        if len(chart.series) > 1:
            legend.append(f"  {symbol} {one_line(series.name)}", f"not italic {colour}")
        points = [
            (round(x * (_WIDTH - 1)), y * (_HEIGHT - 1)) for x, y in axes.points(series.x, series.y)
        ]
        for (x0, y0), (x1, y1) in pairwise(points):
            for x in range(x0 + 1, x1):
                row = cells[round(y0 + (y1 - y0) * (x - x0) / (x1 - x0))]
                row[x] = row[x] if row[x][0] else ("·", colour)
        for x, y in points:
            cells[round(y)][x] = (symbol, colour)
    yield legend
    labels = {0: number(axes.y.low), _HEIGHT - 1: number(axes.y.high)}
    for height in reversed(range(_HEIGHT)):
        edge = f"{labels.get(height, ''):>{_MARGIN - 1}} │"
        yield Text.assemble((edge, "dim"), *((mark or " ", pen) for mark, pen in cells[height]))
    ticks = ""
    for place, label in axes.x.ticks():
        ticks = (
            f"{ticks} ".ljust(_MARGIN + 1 + round(place * (_WIDTH - 1)) - len(label) // 2) + label
        )
    caption = "; ".join([chart.x_label, *(f"{name} at {number(x)}" for x, name in chart.marks)])
    yield Text(f"{'└':>{_MARGIN + 1}}{'─' * _WIDTH}\n{ticks}", "dim")
    yield Text(" " * (_MARGIN + 1) + one_line(caption), "dim")
