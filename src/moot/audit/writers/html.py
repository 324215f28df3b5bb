"""The report as one page that needs nothing else: styles, charts and replays are all in it."""

from moot.audit.report import TEST_FILE_TITLE, AuditReport, number
from moot.audit.writers.axes import Axes
from moot.templating import templates
from moot.text import printable


def render(report: AuditReport) -> str:
    page = templates(__package__).get_template("audit.html")
    return printable(
        page.render(report=report, number=number, Axes=Axes, test_title=TEST_FILE_TITLE)
    )
