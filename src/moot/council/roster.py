"""Who sits for a change: everyone who was named, or else as many as its risk is worth."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from moot.change.model import Change
from moot.change.risk import Risk, RiskLevel, assess
from moot.config import Config
from moot.council.paths import PathRules
from moot.errors import UsageError, suggest
from moot.findings import Role, Seat

SMALL_COUNCIL = 2


class Roster(NamedTuple):
    names: Sequence[str] = ()
    reserves: Sequence[str] = ()
    """Idle models, each of which takes the place of one that fails."""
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
    if named := [*(_members(council, config) if council else ()), *seats]:
        return Roster(list(dict.fromkeys(named)), risk=assess(change, config.risky))
    rules = PathRules(config)
    by_path = {file.path: rules.council(file.path) for file in change.files if not file.skipped}
    special = list(dict.fromkeys(filter(None, by_path.values())))
    if config.councils and "default" not in config.councils and not special:
        note = "No council is named `default`, so none sat; choose one with --council."
        return Roster(notes=[note])
    if not (config.default_council or special) or not change.files:
        return Roster()

    risk = assess(change, config.risky)
    roster = Roster(risk=risk)
    if not special or None in by_path.values():
        roster = _convene([*map(identify, config.default_council)], risk, config, identify)
    for name in special:
        files = tuple(file for file in change.files if by_path.get(file.path) == name)
        due = assess(replace(change, files=files), config.risky).level is not RiskLevel.TRIVIAL
        members = [it for it in _members(name, config) if due or identify(it).role is Role.COMMAND]
        notes = [*roster.notes, *[f"The council `{name}` sits for the paths that name it."] * due]
        roster = roster._replace(names=[*roster.names, *members], notes=notes)
    if risk.level is RiskLevel.TRIVIAL:
        why = f"it is trivial ({risk.reason}); seats given with -m always sit"
        roster = roster._replace(why_no_model=why)
    names = list(dict.fromkeys(roster.names))
    return roster._replace(names=names, reserves=[it for it in roster.reserves if it not in names])


def is_due_a_council(change: Change, config: Config, risky: Sequence[str]) -> bool:
    """Whether these settings would seat anyone for the change."""
    rules = PathRules(config)
    named = config.default_council or any(rules.council(file.path) for file in change.files)
    return bool(named) and assess(change, risky).level is not RiskLevel.TRIVIAL


def _members(council: str, config: Config) -> list[str]:
    if council not in config.councils:
        raise UsageError(f"no council named {council!r}; {suggest(council, config.councils)}")
    return config.councils[council]


def _convene(
    full: Sequence[Seat], risk: Risk, config: Config, identify: Callable[[str], Seat]
) -> Roster:
    """Commands cost nothing and always sit. Models sit by risk."""
    commands = [seat.name for seat in full if seat.role is not Role.MODEL]
    models = [seat for seat in full if seat.role is Role.MODEL]
    if not models or risk.level is RiskLevel.TRIVIAL:
        return Roster(commands, risk=risk)
    chosen, idle = [seat.name for seat in models], []
    if risk.level is RiskLevel.ORDINARY:
        chosen = [*config.councils.get("small", ())]
        first = [seat for seat in map(identify, chosen) if seat.role is Role.MODEL]
        idle = [name for name in _most_varied([*first, *models]) if name not in chosen]
        missing = max(SMALL_COUNCIL - len({*first}), 0)
        chosen, idle = [*chosen, *idle[:missing]], idle[missing:]
    who = "a small" if idle else "the full"
    note = f"The change is {risk.level} ({risk.reason}), so {who} council sits."
    return Roster([*chosen, *commands], idle, risk, [note])


def _most_varied(seats: Sequence[Seat]) -> list[str]:
    """In the user's order, but with each family's first seat before any family's second."""
    firsts: dict[str, str] = {}
    for seat in seats:
        firsts.setdefault(seat.family, seat.name)
    return list(dict.fromkeys([*firsts.values(), *(seat.name for seat in seats)]))
