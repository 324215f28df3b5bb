"""Who sits for a change: everyone who was named, or else as many as its risk is worth."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from moot.change.model import Change
from moot.change.risk import Level, Risk, assess
from moot.config import Config
from moot.errors import UsageError, suggest
from moot.findings import Role, Seat

SMALL_COUNCIL = 2


class Roster(NamedTuple):
    names: list[str]
    risk: Risk | None = None
    """Not assessed when there is no one to seat."""
    notes: Sequence[str] = ()
    why_no_model: str = "seat one with -m provider:model, or run `moot init`"


def choose_seats(
    change: Change,
    seats: Sequence[str],
    council: str | None,
    config: Config,
    identify: Callable[[str], Seat],
) -> Roster:
    if council and council not in config.councils:
        raise UsageError(f"no council named {council!r}; {suggest(council, config.councils)}")
    if named := [*(config.councils[council] if council else ()), *seats]:
        return Roster(named, assess(change, config.risky))
    standing = config.councils.get("default")
    if standing is None and config.councils:
        note = "No council is named `default`, so none sat; choose one with --council."
        return Roster([], notes=[note])
    if standing is None:
        standing = [name for name in config.seats if name != config.chair]
    if not standing or not change.files:
        return Roster([])
    return _convene([*map(identify, standing)], assess(change, config.risky), config)


def _convene(full: Sequence[Seat], risk: Risk, config: Config) -> Roster:
    """Commands cost nothing and always sit. Models sit by risk."""
    commands = [seat.name for seat in full if seat.role is not Role.MODEL]
    models = [seat for seat in full if seat.role is Role.MODEL]
    if not models:
        return Roster(commands, risk)
    if risk.level is Level.TRIVIAL:
        why = f"it is trivial ({risk.reason}); seats given with -m always sit"
        return Roster(commands, risk, why_no_model=why)
    chosen = [seat.name for seat in models]
    if risk.level is Level.ORDINARY:
        chosen = config.councils.get("small") or _most_varied(models)[:SMALL_COUNCIL]
    who = "the full" if {seat.name for seat in models} <= set(chosen) else "a small"
    note = f"The change is {risk.level} ({risk.reason}), so {who} council sits."
    return Roster([*chosen, *commands], risk, [note])


def _most_varied(seats: Sequence[Seat]) -> list[str]:
    """In the user's order, but with each family's first seat before any family's second."""
    firsts: dict[str, str] = {}
    for seat in seats:
        firsts.setdefault(seat.family, seat.name)
    return list(dict.fromkeys([*firsts.values(), *(seat.name for seat in seats)]))
