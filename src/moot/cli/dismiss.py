"""`moot dismiss`."""

import sys

import click
from msgspec.structs import replace

from moot.cli.output import display
from moot.cli.place import current_root
from moot.errors import UsageError
from moot.findings import Issue
from moot.report.model import Report
from moot.report.summary import with_issues
from moot.report.terminal import render_issue
from moot.secrets import mask
from moot.store.dismissals import FILE_NAME, add_dismissal
from moot.store.history import History, Label
from moot.synthesis.evidence import ranked
from moot.synthesis.identity import dismissal_for
from moot.text import one_line


@click.command("dismiss")
@click.argument("issue_id", metavar="ID")
@click.option("--why", metavar="TEXT", help="The reason, which the team will read.")
def command(issue_id: str, why: str | None) -> None:
    """Waive an intended or false issue until its code changes.

    In a terminal, moot shows the issue and asks you to accept the waiver. Anywhere else it is only
    proposed, and unblocks nothing: a change can't excuse itself.
    """
    root = current_root()
    history = History(root)
    past, issue = history.sighting(issue_id)
    if why and why.strip():
        dismissal = dismissal_for(issue, one_line(mask(why)))
    elif issue.dismissal:
        dismissal = replace(issue.dismissal, accepted=True)
    else:
        raise UsageError('a dismissal needs a reason; give it with --why "..."')

    person = sys.stdin.isatty()
    if person:
        display(render_issue(issue, past.report))
        if not click.confirm(one_line(f'Dismiss this, because "{dismissal.why}"?')):
            click.echo("Nothing was recorded.")
            return
    add_dismissal(root, dismissal, accepted=person)
    history.label(issue, Label.DISMISSED)
    if person or not issue.dismissed:
        waived = replace(issue, dismissal=replace(dismissal, accepted=person))
        history.amend(past, lambda report: _with_waiver(report, waived))
    if person:
        click.echo(f"Dismissed {issue.id}. Commit {FILE_NAME} to share it.")
    else:
        click.echo(
            f"Proposed a waiver for {issue.id} in {FILE_NAME}. It unblocks nothing until a person "
            f"runs `moot dismiss {issue.id}` in a terminal, or reviews with --accept-waivers."
        )


def _with_waiver(report: Report, waived: Issue) -> Report:
    if waived.dismissed:
        waived = replace(waived, blocking=False, recommended=False)
    issues = ranked(waived if issue.id == waived.id else issue for issue in report.issues)
    return with_issues(report, issues)
