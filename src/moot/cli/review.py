"""`moot review`."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from moot.cli.output import choose_outputs, output_options, tell
from moot.cli.parameters import Number, fail_on_option
from moot.errors import UsageError
from moot.report.writers import FORMATS

if TYPE_CHECKING:
    from moot.change.git import Repository
    from moot.forges import ForgeLedger, PullRequest
    from moot.report.model import Report

_NOT_A_FILE = "check the path, or name a branch with --base or a commit with --commit"


@click.command("review")
@click.argument("patch", required=False)
@click.option("--staged", is_flag=True, help="Review the index.")
@click.option("--commit", metavar="REV", help="Review one commit.")
@click.option("--base", metavar="REF", help="Review all your work since the merge base with REF.")
@click.option("--head", metavar="REF", help="With --base, review up to this commit instead.")
@click.option(
    "--path",
    "only",
    type=click.Path(path_type=Path),
    multiple=True,
    help="Review only this file or folder of the change. Repeat for several.",
)
@click.option("--pr", type=click.IntRange(1), metavar="N", help="Review a pull or merge request.")
@click.option("--post", is_flag=True, help="Comment on the pull or merge request.")
@click.option(
    "-m",
    "--seat",
    "seats",
    multiple=True,
    metavar="SEAT",
    help="Seat provider:model, an agent, or a seat from moot.toml. Repeat for a council.",
)
@click.option("--council", metavar="NAME", help="Seat the whole of a council from moot.toml.")
@click.option("--chair", metavar="SEAT", help="Let a model join duplicates that share no words.")
@click.option("--intent", metavar="TEXT", help="The change's goal, given as a claim to test.")
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Trust and use this file in place of the repository's moot.toml.",
)
@output_options(list(FORMATS))
@fail_on_option
@click.option("--accept-waivers", is_flag=True, help="Accept the dismissals that the change adds.")
@click.option(
    "--timeout",
    type=Number(0, min_open=True),
    metavar="SECONDS",
    help="Each call's deadline, retries included [default: 600].",
)
@click.option("--max-cost", type=Number(0), metavar="USD", help="Never spend more than this.")
@click.option(
    "--max-tokens",
    type=click.IntRange(1),
    metavar="N",
    help="Refuse a review that would send more, over all seats [default: 1000000].",
)
@click.option("--full", is_flag=True, help="Read the whole change, not only what is new.")
@click.option("--no-cache", is_flag=True, help="Neither use nor keep cached replies; as --full.")
@click.option("--no-tools", is_flag=True, help="Send the brief alone; seats look nothing up.")
@click.option("--no-run", is_flag=True, help="Ignore [run]: run no tests and no proofs.")
@click.option("--dry-run", is_flag=True, help="Show seats, calls, tokens and price; send nothing.")
@click.option("--show-brief", is_flag=True, help="Print the exact brief; send nothing.")
def command(
    *,
    patch: str | None,
    staged: bool,
    commit: str | None,
    base: str | None,
    head: str | None,
    pr: int | None,
    post: bool,
    formats: tuple[str, ...],
    paths: tuple[Path, ...],
    no_cache: bool,
    no_tools: bool,
    no_run: bool,
    dry_run: bool,
    show_brief: bool,
    **options: Any,
) -> int:
    """Review a change with a council of isolated reviewers.

    PATCH is a diff, or - for standard input. With nothing chosen, moot takes all that is not yet on
    the main branch, committed or not; if there is none, the last commit.

    Exit codes: 0 pass or warn, 1 block, 2 bad usage or input, 3 incomplete.
    """
    from moot.change.git import Repository
    from moot.change.load import load_change
    from moot.cli.loading import read_input, while_importing
    from moot.cli.place import root_of

    outputs = choose_outputs(formats, paths)
    repository = Repository.find(Path.cwd())
    chosen = staged or any(value is not None for value in (patch, commit, base, head))
    if chosen and (pr or post):
        raise UsageError("--pr and --post review the pull request; drop the other choice of change")
    pull = None if chosen else _pull_request(repository, pr, post)
    root, store = root_of(repository), None
    if repository and pull:
        from moot.forges import ForgeLedger, change_of

        change = change_of(repository, pull)
        store = ForgeLedger(pull, change, root, os.environ)
        options |= {"fork": pull.fork, "ledger": store, "dismissals": store.dismissals}
    else:
        load = partial(
            load_change,
            repository,
            patch=None if patch is None else read_input(patch, _NOT_A_FILE),
            patch_name="standard input" if patch in (None, "-") else str(patch),
            staged=staged,
            commit=commit,
            base=base,
            head=head,
            reports=paths,
        )
        change = while_importing(load)

    from moot.cli.reviewing import print_report, sit
    from moot.council.options import Options
    from moot.council.plan import make_plan

    sending = not (dry_run or show_brief)
    options |= {"cache": not no_cache, "tools": not no_tools, "run": not no_run}
    plan = make_plan(change, root, Options(**options), sending)
    if store:
        plan = replace(plan, notes=[*plan.notes, *store.notes], gaps=[*plan.gaps, *store.gaps])
    if not sending:
        from moot.cli.dry_run import print_plan

        return print_plan(plan, outputs, show_brief)
    report = sit(plan, outputs)
    try:
        return print_report(report, outputs)
    finally:
        if store and post:
            _post(report, store)


def _pull_request(
    repository: "Repository | None", number: int | None, post: bool
) -> "PullRequest | None":
    if not (number or post or os.environ.get("CI")):
        return None
    from moot.forges import find_pull_request

    if repository is None:
        raise UsageError("not in a git repository; run moot in a clone, or give it a patch")
    pull = find_pull_request(repository, number, os.environ)
    if post and pull is None:
        raise UsageError("--post found no pull request in the environment; name it with --pr N")
    return pull


def _post(report: "Report", store: "ForgeLedger") -> None:
    from moot.forges import ForgeError, post

    try:
        tell(post(report, store, os.environ))
    except ForgeError as error:
        tell(f"the review was not posted: {error}")
