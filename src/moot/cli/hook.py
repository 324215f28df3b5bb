"""`moot hook`: review before each commit or push."""

import os
import sys
from collections.abc import Iterator

import click

from moot.change.git import Repository
from moot.change.model import Change
from moot.cli.output import tell
from moot.errors import UsageError
from moot.findings import Verdict
from moot.hooks import install as scripts
from moot.text import printable

HOOKS = ("pre-commit", "pre-push")
_NO_REFS = (
    "no refs came on standard input, so nothing was reviewed. Unless there is nothing to push, "
    "the hook withheld them: let no command read them before moot does, and "
    f"{scripts.LEFTHOOK_CURE}"
)
_FIRST_REF = (
    "the pre-commit program names only the first ref of a push, so any other ref is not reviewed. "
    "To review them all, run `moot hook install pre-push`, which works beside it"
)


@click.group("hook")
def command() -> None:
    """Review before each commit or push."""


@command.command()
@click.argument("hook", type=click.Choice(HOOKS))
def install(hook: str) -> None:
    """Install a git hook, unless someone else's is there."""
    click.echo(printable(f"Installed {scripts.install(_repository(), hook)}."))


@command.command()
@click.argument("hook", type=click.Choice(HOOKS), required=False)
def uninstall(hook: str | None) -> None:
    """Remove one of moot's hooks, or both."""
    repository = _repository()
    for name in [hook] if hook else HOOKS:
        click.echo(printable(scripts.uninstall(repository, name)))


@command.command()
@click.argument("hook", type=click.Choice(HOOKS))
@click.argument("remote", required=False)
@click.argument("url", required=False)
def run(hook: str, remote: str | None, url: str | None) -> int:
    """Do what the hook does. For a hook script of your own."""
    repository = _repository()
    action = hook.removeprefix("pre-")
    bypass = f"`git {action} --no-verify` goes on without a review"
    codes = []
    try:
        for change in _changes(repository, hook, remote, url):
            from moot.cli.reviewing import review_and_print

            codes.append(review_and_print(change, repository))
    except UsageError as error:
        if not codes:
            raise UsageError(f"{error} ({bypass})") from error
        # An earlier ref has been sent for review, and may have blocked.
        tell(str(error))
        codes.append(Verdict.INCOMPLETE.exit_code)
    if Verdict.BLOCK.exit_code in codes:
        click.echo(f"moot stopped this {action}. Mend or dismiss what blocks it.", err=True)
        return Verdict.BLOCK.exit_code
    if Verdict.INCOMPLETE.exit_code in codes:
        click.echo(
            f"moot stopped this {action}, because the review is incomplete for the reason above.\n"
            "Try again, and only what went unanswered is asked anew; `moot doctor` checks the "
            f"seats.\nOr {bypass}.",
            err=True,
        )
    return max(codes, default=0)


def _changes(
    repository: Repository, hook: str, remote: str | None, url: str | None
) -> Iterator[Change]:
    if hook == "pre-commit":
        from moot.change.load import load_change
        from moot.cli.loading import while_importing

        yield while_importing(lambda: load_change(repository, staged=True))
        return
    from moot.hooks import push

    given = (
        push.from_git(remote, url or remote, _refs())
        if remote
        else push.from_pre_commit(os.environ)
    )
    if given is None:
        raise UsageError(
            'no push is under way, or the hook did not pass "$@" on to moot; '
            "to review a branch, run `moot review`"
        )
    change = None
    for change in push.changes(repository, given, tell):
        yield change

    # Moot's own script hears of every ref. Through another, moot can't be sure.
    if not (remote and given.updates) and not scripts.is_ours(scripts.hook_path(repository, hook)):
        tell(_NO_REFS if remote else _FIRST_REF)
    elif change is None:
        tell("this push sends no new commit, so there is nothing to review")


def _refs() -> list[str]:
    # In place of git's input, lefthook gives a terminal on which nobody types.
    return [] if sys.stdin.isatty() else os.fsdecode(sys.stdin.buffer.read()).split("\n")


def _repository() -> Repository:
    if repository := Repository.find("."):
        return repository
    raise UsageError("this is not a git repository; run `moot hook` in one")
