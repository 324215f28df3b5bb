"""`moot confirm`."""

import click

from moot.cli.place import current_root
from moot.store.history import History, Label
from moot.text import one_line


@click.command("confirm")
@click.argument("issue_id", metavar="ID")
def command(issue_id: str) -> None:
    """Mark an issue as real, for `moot stats`."""
    history = History(current_root())
    _, issue = history.find(issue_id)
    history.label(issue, Label.CONFIRMED)
    click.echo(one_line(f"Confirmed {issue.id}: {issue.title}"))
