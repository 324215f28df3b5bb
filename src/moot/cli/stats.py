"""`moot stats`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from moot.cli.output import choose_outputs, output_options, tell, write_outputs
from moot.cli.place import current_root
from moot.report.json import as_json
from moot.store.history import History
from moot.store.stats import ENOUGH, SeatStats, tally
from moot.text import money, one_line, plural

_HEADINGS = ("Sat", "Failed", "Found", "Proved", "Fixed", "Open", "Dismissed", "Cost", "Time")
_LISTED = 3
"""Issues for each seat, so that a council of five fits on a screen."""


@click.command("stats")
@output_options(["terminal", "json"])
def command(formats: tuple[str, ...], paths: tuple[Path, ...]) -> None:
    """Show what each seat has found and cost in this repository."""
    outputs = choose_outputs(formats, paths)
    history = History(current_root())
    seats = tally(history)
    if history.damaged:
        tell(f"left out {plural(history.damaged, 'damaged review')}")
    document = {"schema": 1, "reviewers": seats}
    write_outputs(outputs, lambda name: as_json(document) if name == "json" else _table(seats))


def _table(seats: Sequence[SeatStats]) -> RenderableType:
    if not seats:
        return Text("Nothing has been reviewed here yet; run `moot review` first.")
    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))
    table.add_column("Seat", overflow="fold")
    for heading in _HEADINGS:
        table.add_column(heading, justify="right", no_wrap=True)
    for seat in seats:
        counts = (seat.found, seat.proved, seat.fixed, seat.open, seat.dismissed)
        table.add_row(
            Text(one_line(seat.name)),
            *map(str, (seat.reviews, seat.failures, *counts)),
            _cost(seat),
            "-" if seat.median_seconds is None else f"{seat.median_seconds:.1f} s",
        )
    parts: list[RenderableType] = [table]
    # A seat that is free and has found nothing needs no decision.
    for seat in (it for it in seats if it.found or it.cost or it.unpriced):
        lines = Text("\n".join(map(one_line, _worth(seat))))
        parts += [Text(), Text(one_line(seat.name), "bold"), Padding(lines, (0, 0, 0, 2))]
    key = (
        "Lost: found by no other seat, and not dismissed. Real: proved, fixed or confirmed. Time: "
        f"the median. A ? is a price that isn't known. Judging a seat takes {ENOUGH} changes, "
        f"with {ENOUGH} issues among them."
    )
    return Group(*parts, Text(), Text(key, "dim"))


def _worth(seat: SeatStats) -> Iterator[str]:
    if seat.too_little:
        yield f"Too little to tell: {seat.too_little}."
    if not seat.lost:
        yield "No issue would have been lost without it."
    else:
        lost = f"{plural(seat.lost, 'issue')} would have been lost without it"
        real = f"{seat.lost_real:,} shown real"
        yield f"{lost}{_each(seat.cost_per_lost)}; {real}{_each(seat.cost_per_lost_real)}."
    for issue in sorted(seat.lost_issues, key=lambda it: not it.real)[:_LISTED]:
        yield f"- {issue.id} ({issue.outcome}) {issue.title}"
    if seat.lost > _LISTED:
        yield f"- and {seat.lost - _LISTED:,} more, which --format json lists"
    if seat.overlap:
        shares = (f"{count / seat.found:.0%} by {name}" for name, count in seat.overlap.items())
        yield f"Of its {plural(seat.found, 'issue')}, also found: {', '.join(shares)}."


def _each(cost: float | None) -> str:
    return "" if cost is None else f", at {money(cost)} each"


def _cost(seat: SeatStats) -> str:
    if not seat.unpriced:
        return money(seat.cost)
    return f"{money(seat.cost)}+?" if seat.cost else "?"
