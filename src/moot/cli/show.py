"""`moot show`."""

from pathlib import Path

import click
from msgspec.structs import replace

from moot.cli.output import choose_outputs, output_options, write_outputs
from moot.cli.place import current_root
from moot.report.terminal import render_in_full, render_issue
from moot.report.writers import FORMATS, render
from moot.store.history import History


@click.command("show")
@click.argument("issue_id", metavar="[ID]", required=False)
@output_options(list(FORMATS))
def command(issue_id: str | None, formats: tuple[str, ...], paths: tuple[Path, ...]) -> None:
    """Reopen the last review, or one issue, in each reviewer's words."""
    outputs = choose_outputs(formats, paths)
    history = History(current_root())
    if issue_id is None:
        report = history.last()
        in_terminal = render_in_full(report)
    else:
        report, issue = history.find(issue_id)
        report = replace(report, issues=(issue,))
        in_terminal = render_issue(issue, report)
    write_outputs(outputs, lambda name: in_terminal if name == "terminal" else render(report, name))
