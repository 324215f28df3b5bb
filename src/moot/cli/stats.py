"""`moot stats`."""

import json
from collections.abc import Sequence
from pathlib import Path

import click
import msgspec
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from moot.cli.output import choose_outputs, output_options, write_outputs
from moot.cli.place import current_root
from moot.store.history import History
from moot.store.stats import SeatStats, tally
from moot.text import money, one_line, plural


@click.command("stats")
@output_options(["terminal", "json"])
def command(formats: tuple[str, ...], paths: tuple[Path, ...]) -> None:
    """Show what each seat has found and cost in this repository."""
    outputs = choose_outputs(formats, paths)
    history = History(current_root())
    seats = tally(history.reviews(), history.labels())
    if history.damaged:
        click.echo(f"moot: left out {plural(history.damaged, 'damaged review')}", err=True)
    write_outputs(outputs, lambda name: _json(seats) if name == "json" else _table(seats))


def _json(seats: Sequence[SeatStats]) -> str:
    return json.dumps({"schema": 1, "reviewers": msgspec.to_builtins(seats)}, indent=2) + "\n"


def _table(seats: Sequence[SeatStats]) -> RenderableType:
    if not seats:
        return Text("Nothing has been reviewed here yet; run `moot review` first.")
    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))
    table.add_column("Seat", overflow="fold")
    for heading in ("Sat", "Failed", "Found", "Confirmed", "Dismissed", "Alone", "Cost", "Time"):
        table.add_column(heading, justify="right", no_wrap=True)
    for seat in seats:
        counts = (seat.reviews, seat.failures, seat.found, seat.confirmed, seat.dismissed)
        table.add_row(
            Text(one_line(seat.name)),
            *map(str, counts),
            f"{seat.alone} ({seat.alone_confirmed})",
            _cost(seat),
            "-" if seat.median_seconds is None else f"{seat.median_seconds:.1f} s",
        )
    key = (
        "Alone: found by no other seat (of those, confirmed). Time: the median. A ? is a price "
        "that isn't known. Mark issues with `moot confirm` and `moot dismiss`."
    )
    overlaps = [Text(one_line(_overlap(seat))) for seat in seats if seat.overlap]
    return Group(table, Text(), *overlaps, Text(key, "dim"))


def _cost(seat: SeatStats) -> str:
    if not seat.unpriced:
        return money(seat.cost)
    return f"{money(seat.cost)}+?" if seat.cost else "?"


def _overlap(seat: SeatStats) -> str:
    shares = ", ".join(
        f"{count / seat.found:.0%} by {name}" for name, count in seat.overlap.items()
    )
    return f"Of {plural(seat.found, 'issue')} from {seat.name}, also found: {shares}"
