"""The `[run]` table of moot.toml."""

from typing import Annotated

from msgspec import Meta, Struct


class RunSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    test: str | None = None
    """The project's test command, as a shell line. It seats the `tests` reviewer."""
    read: tuple[str, ...] = ()
    """More paths that commands may read."""
    env: dict[str, str] = {}
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 60.0
    """Seconds for one command."""
    raise_proved: bool = True
    """Whether a proved `medium` counts as `high`."""
