"""`moot init`."""

import os
import sys
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

from moot.errors import UsageError
from moot.text import one_line

if TYPE_CHECKING:
    from moot.models.base import Model

_NOTHING = (
    "found no key, agent or local server; export a key such as ANTHROPIC_API_KEY, OPENAI_API_KEY "
    "or GEMINI_API_KEY, install Claude Code or Codex, or start Ollama, then run this again"
)


@click.command("init")
@click.option(
    "--model", "-m", "names", metavar="SEAT", multiple=True, help="Seat this one. Repeat for more."
)
@click.option("--repo", is_flag=True, help="Write this repository's moot.toml, and trust it.")
@click.option("--yes", "-y", is_flag=True, help="Don't ask.")
@click.option("--force", is_flag=True, help="Replace an existing file, and keep it as a backup.")
def command(*, names: tuple[str, ...], repo: bool, yes: bool, force: bool) -> None:
    """Set up a council from your keys, agents and local servers.

    It proposes models of different families, says where code will go, and writes your own
    moot.toml once you agree. In a Python, Node, Go or Rust project it also proposes a [run]
    table, and tries it in the sandbox.
    """
    import asyncio

    from moot.change.git import Repository
    from moot.cli import run_table
    from moot.cli.place import root_of
    from moot.config import FILE_NAME, user_config_path
    from moot.config.consent import grant
    from moot.models.discovery import discover, propose, to_toml
    from moot.models.registry import make_model

    repository = Repository.find(Path.cwd())
    path = root_of(repository) / FILE_NAME if repo else user_config_path()
    named = [make_model(name, {}, os.environ, need_key=False) for name in dict.fromkeys(names)]
    found = named or asyncio.run(discover(os.environ))
    if not found:
        raise UsageError(_NOTHING)
    council = named or propose(found)
    _show("This council would review your changes, and your code would go to:", council)
    _show("Also found (choose with -m):", [other for other in found if other not in council])
    if len({model.seat.family for model in council}) == 1:
        click.echo("That is one family of models. A second would catch what it misses.\n")

    text = to_toml(council)
    if table := run_table.propose(repository):
        click.echo(f"With this, reviews would run your tests and prove their claims:\n{table}")
    question = "Try that table, and write" if table else "Write"
    if os.path.lexists(path) and not force:
        if table and yes:
            run_table.offer(table)
        click.echo(text)
        raise UsageError(f"{path} exists; add the lines above to it, or replace it with --force")
    if not (yes or _agrees(f"{question} {one_line(str(path))}?")):
        click.echo("Nothing was written.")
        return
    if table and repo:
        text += run_table.tried(table)
    _write(path, text)
    if repo:
        grant(path.parent, text)
    click.echo(f"Wrote {one_line(str(path))}.")
    if table and not repo:
        run_table.offer(table)
    click.echo("Next: `moot doctor`, then `moot review`.")


def _show(heading: str, models: "list[Model]") -> None:
    if not models:
        return
    click.echo(heading)
    names = [one_line(model.seat.name) for model in models]
    for name, model in zip(names, models, strict=True):
        key = f", with {model.settings.api_key_env}" if model.settings.api_key_env else ""
        click.echo(f"  {name:{max(map(len, names))}}  {one_line(model.destination)}{key}")
    click.echo()


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        raise UsageError("no one answered, so nothing was written; agree with --yes") from None


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Moved aside, and never written through: a clone's moot.toml could be a link to anything.
        if os.path.lexists(path):
            backups = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
            backup = path.rename(next(name for name in backups if not os.path.lexists(name)))
            click.echo(f"Kept the old file as {one_line(backup.name)}.")
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"can't write {path}: {error.strerror}") from error
