"""`moot hook`: review before each commit or push."""

import os
import sys
from collections.abc import Iterable

import click

from moot.change.git import Repository
from moot.change.model import Change
from moot.errors import UsageError
from moot.findings import Verdict
from moot.hooks import install as scripts
from moot.text import printable

HOOKS = ("pre-commit", "pre-push")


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
    from moot.cli.reviewing import review_and_print

    repository = _repository()
    action = hook.removeprefix("pre-")
    bypass = f"`git {action} --no-verify` goes on without a review"
    try:
        codes = {review_and_print(it, repository) for it in _changes(repository, hook, remote, url)}
    except UsageError as error:
        raise UsageError(f"{error} ({bypass})") from error
    if not codes:
        click.echo("moot: this push sends no new commit, so there is nothing to review", err=True)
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
) -> Iterable[Change]:
    from moot.change.load import load_change
    from moot.hooks import push

    if hook == "pre-commit":
        return [load_change(repository, staged=True)]
    if remote is None:
        return push.changes(repository, push.from_pre_commit(os.environ))
    lines = os.fsdecode(sys.stdin.buffer.read()).split("\n")
    return push.changes(repository, push.from_git(remote, url or remote, lines))


def _repository() -> Repository:
    if repository := Repository.find("."):
        return repository
    raise UsageError("this is not a git repository; run `moot hook` in one")
