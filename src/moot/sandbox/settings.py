"""The `[run]` table of moot.toml."""

from typing import Annotated

from msgspec import Meta, Struct

# Each is passed to a program, so none can hold a NUL.
_Text = Annotated[str, Meta(pattern=r"^[^\x00]*$")]
_Filled = Annotated[str, Meta(pattern=r"^\s*[^\s\x00][^\x00]*$")]


class RunSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    test: _Filled | None = None
    """The project's test command, as a shell line. It seats the `tests` reviewer."""
    read: tuple[_Filled, ...] = ()
    """More paths that commands may read."""
    env: dict[Annotated[str, Meta(pattern=r"^[A-Za-z_][^=\x00]*$")], _Text] = {}
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 60.0
    """Seconds for one command."""
    memory: Annotated[int, Meta(gt=0, le=2**24)] = 4096
    """MiB for all of one command's processes."""
    disk: Annotated[int, Meta(gt=0, le=2**24)] = 2048
    """MiB that one command may write."""
    processes: Annotated[int, Meta(gt=0, le=2**16)] = 512
    undo_seconds: Annotated[float, Meta(ge=0, le=86_400)] = 30.0
    """How long the `tests` reviewer may look for hunks that no test notices."""
    wrapper: tuple[_Text, ...] = ()
    """A program and its arguments that confine a command, in place of moot's own sandbox."""
    raise_proved: bool = True
    """Whether a proved `medium` counts as `high`."""
