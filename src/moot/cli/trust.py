"""`moot trust`."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from moot.cli.place import current_root
from moot.config import FILE_NAME, Config, consent, parse
from moot.errors import UsageError
from moot.files import read_optional
from moot.models.registry import make_model
from moot.text import one_line


@click.command("trust")
@click.option("--revoke", is_flag=True, help="Take the trust back.")
def command(revoke: bool) -> None:
    """Trust this repository's moot.toml as it is now, in all its worktrees.

    Its seats may then run commands, and send code and keys where it says. An edit to a key that
    needs trust ends it.
    """
    root = current_root()
    if revoke:
        consent.revoke(root)
        click.echo(f"{FILE_NAME} is no longer trusted, in any version.")
        return
    text = read_optional(root / FILE_NAME)
    if text is None:
        raise UsageError(f"there is no {FILE_NAME} in {root}; write one, or run `moot init`")
    powers = list(_powers(msgspec.convert(parse(text, FILE_NAME), Config), root))
    consent.grant(root, text)
    click.echo(f"Trusted {FILE_NAME} as it is now. To take that back, run `moot trust --revoke`.")
    for power in powers:
        click.echo(f"  {one_line(power)}")


def _powers(config: Config, root: Path) -> Iterator[str]:
    for name in config.seat_names:
        try:
            model = make_model(name, config.seats, os.environ, need_key=False, folder=root)
        except UsageError as error:  # perhaps one of the user's own seats; `moot doctor` tells
            yield f"{name}: {error}"
            continue
        settings = model.settings
        act = f"sends code to {model.destination}"
        act = f"runs {shlex.join(settings.command)}" if settings.command else act
        secrets = ", ".join(filter(None, [settings.api_key_env, *settings.env]))
        yield f"{name} {act}" + (f", with {secrets}" if secrets else "")
    if config.run:
        how = f"`{shlex.join(config.run.wrapper)}`" if config.run.wrapper else "a sandbox"
        yield f"[run] runs the change's code and seats' scripts in {how}"
        yield from (f"[run] tests with {it}" for it in filter(None, [config.run.test]))
        yield from (f"[run] lets them read {path}" for path in config.run.read)
