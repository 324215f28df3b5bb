"""The report for a pull request or a job summary. A chart becomes a table."""

from collections.abc import Iterator, Sequence

from moot.audit.report import (
    TEST_FILE_TITLE,
    AuditReport,
    Chart,
    Evidence,
    Replay,
    ReportTable,
    number,
)
from moot.markdown import markdown_block, markdown_code, markdown_text

# Enough to show a curve's shape without filling a pull request.
_CHART_ROWS = 16


def render(report: AuditReport) -> str:
    return "\n\n".join(filter(None, _blocks(report))) + "\n"


def _blocks(report: AuditReport) -> Iterator[str]:
    yield f"## moot audit {report.audit}: {report.verdict}"
    yield f"{markdown_code(report.subject)}: {markdown_text(report.summary)}"
    for finding in report.findings:
        yield f"### {finding.level.capitalize()}: {markdown_text(finding.title)}"
        yield markdown_text(finding.detail)
        yield markdown_text(str(finding.effect or ""))
        yield from _proof(finding.evidence, finding.replays)
    for section in report.sections:
        yield f"### {markdown_text(section.title)}"
        yield from map(markdown_text, section.paragraphs)
        yield from map(_table, (*section.tables, *map(_tabulate, section.charts)))
        yield from _proof(section.evidence, section.replays)
    if report.notes:
        yield "### About this run"
        yield "\n".join(f"- {markdown_text(note)}" for note in report.notes)
    if report.test_file:
        yield f"### {TEST_FILE_TITLE}"
        yield markdown_block(report.test_file, "python")


def _proof(evidence: Sequence[Evidence], replays: Sequence[Replay]) -> Iterator[str]:
    for item in evidence:
        yield f"{markdown_text(item.caption)}:"
        yield markdown_block(item.text, "text")
    yield "\n".join(f"- {markdown_text(str(replay))}" for replay in replays)


def _table(table: ReportTable) -> str:
    rows = [
        [markdown_text(cell) if isinstance(cell, str) else number(cell) for cell in row]
        for row in (table.columns, *table.rows)
    ]
    rows.insert(1, ["---"] * len(table.columns))
    title = f"**{markdown_text(table.title)}**\n\n" if table.title else ""
    return title + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _tabulate(chart: Chart) -> ReportTable:
    lines = [dict(zip(series.x, series.y, strict=True)) for series in chart.series]
    xs = sorted({x for line in lines for x in line})
    shown = {*xs[:: len(xs) // (_CHART_ROWS + 1) + 1], *xs[-1:], *(x for x, _ in chart.marks)}
    return ReportTable(
        title=chart.title,
        columns=[chart.x_label, *(series.name for series in chart.series)],
        rows=[[x, *(line.get(x) for line in lines)] for x in xs if x in shown],
    )
