"""`moot fix`."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

import click

from moot.cli.output import tell
from moot.cli.place import current_root
from moot.errors import StoreError, UsageError
from moot.findings import Issue
from moot.synthesis.weigh import is_refuted
from moot.text import one_line

if TYPE_CHECKING:
    from moot.council.fix.apply import Attempt


@click.command("fix")
@click.argument("issue_ids", metavar="[ID]...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Apply every fix of the last review.")
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Trust and use this file [default: as the review did].",
)
@click.option("--no-run", is_flag=True, help="Ignore [run]: apply fixes without trying them.")
def command(issue_ids: tuple[str, ...], every: bool, config: Path | None, no_run: bool) -> int:
    """Apply suggested fixes to the work tree.

    A fix is refused if its code has moved on. With [run], it is first tried in the sandbox, against
    its proof and the tests. Nothing is staged or committed.

    Exit codes: 0 all were applied, 1 one was not, 2 bad usage.
    """
    from moot.council.fix.apply import apply_fixes
    from moot.council.fix.file_edits import AlreadyApplied
    from moot.council.origin import config_of
    from moot.store.history import History

    if every == bool(issue_ids):
        raise UsageError("name the issues to fix, or give --all; `moot show` lists their ids")
    root = current_root()
    history = History(root)
    if every:
        past = history.latest()
        wanted = [(past, issue) for issue in past.report.issues if _is_worth_applying(issue)]
    else:
        wanted = [*{it[1].id: it for it in map(history.sighting, issue_ids)}.values()]
    if not wanted:
        click.echo("The last review has no open issue with a suggested fix.")
        return 0
    if not (config or no_run):
        config = config_of(max((past for past, _ in wanted), key=lambda it: it.number).origin)

    attempts = asyncio.run(apply_fixes(root, wanted, config, not no_run, tell))
    for attempt in attempts:
        click.echo(one_line(_outcome(attempt)))
    if any(attempt.applied for attempt in attempts):
        click.echo("Read the edits with `git diff`. An issue stays open until the next review.")
    try:
        for attempt in (attempt for attempt in attempts if attempt.trial):
            history.record_trial(attempt.past, attempt.issue, str(attempt.trial))
    except StoreError as error:
        tell(f"the trial was not saved: {error}")
    done = (it.applied or (every and isinstance(it.refusal, AlreadyApplied)) for it in attempts)
    return 0 if all(done) else 1


def _is_worth_applying(issue: Issue) -> bool:
    if issue.dismissed or not any(finding.fix for finding in issue.findings):
        return False
    if is_refuted(issue.rulings) and not issue.proved:
        tell(f"left {issue.id} out, as another seat refuted it; name it to apply its fix")
        return False
    return True


def _outcome(attempt: "Attempt") -> str:
    issue = attempt.issue
    where = f"{issue.id} ({issue.place})" if issue.place else issue.id
    if not attempt.applied:
        return f"{where}: not applied: {attempt.refusal}."
    trial = f"It was tried, and {attempt.trial}." if attempt.trial else "It wasn't run."
    return f"{where}: applied the fix by {attempt.applied.reviewer}. {trial}"
