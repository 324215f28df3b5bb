"""`moot doctor`."""

import os
import shutil
import textwrap
from pathlib import Path

import click

from moot.cli.parameters import Number
from moot.text import one_line


@click.command("doctor")
@click.option("--model", "-m", "names", metavar="SEAT", multiple=True, help="Check only this seat.")
@click.option(
    "--config",
    "config_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Use this file in place of the repository's moot.toml.",
)
@click.option(
    "--timeout",
    type=Number(0, min_open=True),
    default=90,
    show_default=True,
    metavar="SECONDS",
    help="How long each seat may take.",
)
def command(*, names: tuple[str, ...], config_path: Path | None, timeout: float) -> int:
    """Check every seat, and say how to mend each one that fails.

    Each model is asked one short question, which holds none of your code. Exits 1 if any fails.
    """
    import asyncio

    from moot.change.git import Repository
    from moot.cli.place import root_of
    from moot.config import load_config
    from moot.council.doctor import examine
    from moot.secrets import mask

    repository = Repository.find(Path.cwd())
    config, notes, _ = load_config(root_of(repository), explicit=config_path)
    everyone = names or config.seat_names
    for note in notes:
        click.echo(textwrap.fill(one_line(note), 80) + "\n")
    has_git = bool(shutil.which("git"))
    if not has_git:
        _row(False, "git", "it is not on PATH, so only patch files can be reviewed; install it")
    if not everyone:
        click.echo("No seat is set up, so only the built-in checks review. Run `moot init`.")

    async def check_all() -> bool:
        checks = [
            asyncio.create_task(examine(name, config.seats, os.environ, repository, timeout))
            for name in dict.fromkeys(everyone)
        ]
        for check in checks:
            diagnosis = await check
            _row(diagnosis.ok, diagnosis.name, mask(diagnosis.detail))
        return all(check.result().ok for check in checks)

    return 0 if asyncio.run(check_all()) and has_git else 1


def _row(ok: bool, name: str, detail: str) -> None:
    mark = click.style("ok    " if ok else "FAILED", fg="green" if ok else "red")
    click.echo(f"{mark}  {one_line(name)}", color=False if os.environ.get("NO_COLOR") else None)
    lines = textwrap.wrap(one_line(detail), 72, break_long_words=False, break_on_hyphens=False)
    click.echo(textwrap.indent("\n".join(lines), " " * 8))
