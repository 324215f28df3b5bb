"""`moot show`."""

import sys
from functools import partial
from pathlib import Path

import click
from msgspec.structs import replace

from moot.cli.output import Output, choose_outputs, output_options, tell, write_outputs
from moot.cli.place import current_root
from moot.errors import UsageError
from moot.findings import Issue
from moot.report import terminal
from moot.report.layout import Page
from moot.report.model import Report
from moot.report.writers import FORMATS, render
from moot.store.history import History
from moot.text import printable


@click.command("show")
@click.argument("issue_id", metavar="[ID]", required=False)
@click.option("--script", is_flag=True, help="Give only the script of the issue's proof.")
@output_options(list(FORMATS))
def command(
    *, issue_id: str | None, script: bool, formats: tuple[str, ...], paths: tuple[Path, ...]
) -> None:
    """Reopen the last review, or one issue, in each reviewer's words."""
    if script and (issue_id is None or formats or paths[1:]):
        raise UsageError("--script takes an ID, no --format, and one --output at most")
    outputs = choose_outputs(formats, paths)
    history = History(current_root())
    report, issue = history.find(issue_id) if issue_id is not None else (history.last(), None)
    if issue and script:
        _write_script(issue, outputs[0])
    else:
        write_outputs(outputs, partial(_content, report, issue))


def _content(report: Report, issue: Issue | None, name: str) -> str | Page:
    if name == "terminal":
        return (
            terminal.render_issue(issue, report) if issue else terminal.render(report, whole=True)
        )
    if issue:
        fixed = issue in report.fixed
        report = replace(report, issues=() if fixed else (issue,), fixed=(issue,) if fixed else ())
    return render(report, name)


def _write_script(issue: Issue, output: Output) -> None:
    """Exactly as it ran, except that no control character goes to a screen."""
    script = issue.proof or next((it.proof for it in issue.findings if it.proof), None)
    if script is None:
        raise UsageError(
            f"issue {issue.id} has no script; `moot show {issue.id}` gives its reasons"
        )
    text = (script.text or "") if script.path else f"{script.command}\n"
    to_screen = output.path is None and sys.stdout.isatty()
    write_outputs([output], lambda _: printable(text) if to_screen else text)
    if not issue.proof:
        tell("this script has not been run")
    elif script.path:
        tell(f"it was run as {script.path}, with: {script.command}")
    tell("read it before you run it outside the sandbox")
