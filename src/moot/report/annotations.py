"""Workflow commands, which GitHub Actions shows as annotations on the diff."""

from moot.report.diagnostics import diagnostics, fixed_and_looked_up
from moot.report.model import Report
from moot.text import printable

_DATA = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    # The verdict comes first, since GitHub shows only ten annotations of each level.
    level = "error" if report.verdict.exit_code else "notice"
    lines = [report.summary, *(() if report.complete else report.notes)]
    text = "\n".join([*lines, *fixed_and_looked_up(report)])
    commands = [_command(level, text, title=f"moot: {report.verdict}")]
    for issue, _, level, text, path, line in diagnostics(report):
        place = {"file": path, "line": str(line)} if path and issue.path else {}
        title = f"moot: {issue.severity}, {'proved' if issue.proved else issue.status}"
        commands.append(_command(level.replace("note", "notice"), text, **place, title=title))
    return "".join(commands)


def _command(name: str, text: str, **properties: str) -> str:
    pairs = (f"{key}={printable(value).translate(_PROPERTY)}" for key, value in properties.items())
    return f"::{name} {','.join(pairs)}::{printable(text).translate(_DATA)}\n"
