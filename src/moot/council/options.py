"""What the caller of a review asks for."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from moot.config import Config
from moot.findings import Dismissal, Severity
from moot.store.ledger import LedgerStore


class Options(Struct, frozen=True, kw_only=True):
    """None leaves it to the settings."""

    seats: Sequence[str] = ()
    council: str | None = None
    chair: str | None = None
    config: Path | None = None
    intent: str | None = None
    fail_on: Severity | None = None
    timeout: float | None = None
    max_cost: float | None = None
    max_tokens: int | None = None
    only: Sequence[Path] = ()
    """Narrows the review to these files and folders."""
    cache: bool = True
    full: bool = False
    tools: bool = True
    run: bool = True
    accept_waivers: bool = False
    fork: bool = False
    """A fork's pull request, which gets no keys and so may go without its council."""
    ledger: LedgerStore | None = None
    """In place of the local history."""
    dismissals: Sequence[Dismissal] = ()
    """Accepted elsewhere, as by a maintainer's reply."""


def overridden(config: Config, options: Options) -> Config:
    keys = ("chair", "fail_on", "max_cost", "max_tokens")
    given = {key: value for key in keys if (value := getattr(options, key)) is not None}
    paths = {name: replace(it, fail_on=None) for name, it in config.paths.items()}
    return replace(
        config,
        paths=paths if options.fail_on else config.paths,
        tools=config.tools and options.tools,
        run=config.run if options.run else None,
        **given,
    )
