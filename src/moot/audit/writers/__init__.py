"""Writers of an audit's report, one module for each format."""

from importlib import import_module
from typing import TYPE_CHECKING

from msgspec import structs

from moot.audit.report import AuditReport, ReportSection

if TYPE_CHECKING:
    from rich.console import RenderableType

FORMATS = ("terminal", "json", "markdown", "sarif", "html")


def render(report: AuditReport, format: str) -> "RenderableType":
    """A string, except for the terminal."""
    sections = [shown for section in report.sections if (shown := _without_blanks(section))]
    writer = import_module(f"{__name__}.{format}")
    content: RenderableType = writer.render(structs.replace(report, sections=sections))
    return content


def _without_blanks(section: ReportSection) -> ReportSection | None:
    """Drops tables with no rows, charts with no line, and then the section if nothing is left."""
    tables = [table for table in section.tables if table.rows]
    charts = [chart for chart in section.charts if any(len(line.x) > 1 for line in chart.series)]
    if not (section.paragraphs or tables or charts or section.evidence or section.replays):
        return None
    return structs.replace(section, tables=tables, charts=charts)
