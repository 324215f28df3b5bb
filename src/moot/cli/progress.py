"""What the seats are doing while the user waits, on standard error."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from moot.cli.output import tell
from moot.text import one_line

if TYPE_CHECKING:
    from moot.council.first_round import Progress

# Importing rich would hold up the first request, and a quicker review needs no display.
_QUIET_SECONDS = 0.25


@contextmanager
def showing_progress() -> "Iterator[Progress]":
    """A live row for each seat on a terminal; in a log, a line as each one finishes."""
    if not sys.stderr.isatty():
        yield _log
        return

    early: list[tuple[str, str, bool]] = []
    draw: Progress | None = None

    def begin() -> None:
        nonlocal draw
        draw = cleanup.enter_context(_live_rows())
        for event in early:
            draw(*event)

    def show(name: str, state: str, working: bool) -> None:
        if draw:
            return draw(name, state, working)
        if not early:
            asyncio.get_running_loop().call_later(_QUIET_SECONDS, begin)
        return early.append((name, state, working))

    with ExitStack() as cleanup:
        yield show


@contextmanager
def _live_rows() -> "Iterator[Progress]":
    from rich import progress
    from rich.console import Console

    rows: dict[str, progress.TaskID] = {}
    display = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TextColumn("{task.fields[state]}", style="dim", markup=False),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    )

    def show(name: str, state: str, working: bool) -> None:
        if name not in rows:
            rows[name] = display.add_task(one_line(name), total=1, state=state)
        elif working:
            display.reset(rows[name], state=state)
        display.update(rows[name], state=state, completed=not working)

    with display:
        yield show


def _log(name: str, state: str, working: bool) -> None:
    if not working:
        tell(f"{name}: {state}")
