"""`moot.toml`, and how much of it is trusted."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct
from platformdirs import user_config_path as _user_config_folder

from moot.change.model import Change
from moot.errors import UsageError, suggest
from moot.files import read_optional
from moot.findings import Severity
from moot.models.settings import SeatSettings
from moot.sandbox.settings import RunSettings
from moot.store.rules import base_text
from moot.store.trust import is_trusted

FILE_NAME = "moot.toml"

# What a repository may set without trust. None of it runs a command, says where code or a key
# goes, or raises a limit on spending. Any key not named here needs trust.
OPEN_KEYS = ("fail_on", "ignore", "risky", "guidelines", "timeout")


class Config(Struct, frozen=True, kw_only=True):
    fail_on: Severity = Severity.HIGH
    ignore: tuple[str, ...] = ()
    risky: tuple[str, ...] = ()
    guidelines: str = ""
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 300.0
    max_cost: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    max_tokens: Annotated[int, Meta(gt=0)] = 1_000_000
    context_tokens: Annotated[int, Meta(ge=0)] = 12_000
    chair: str | None = None
    run: RunSettings | None = None
    seats: dict[str, SeatSettings] = {}
    councils: dict[str, list[str]] = {}


class Loaded(NamedTuple):
    config: Config
    notes: list[str]
    """What of the repository's file was left out, and how to let it in."""


def user_config_path() -> Path:
    return _user_config_folder("moot") / FILE_NAME


def load_config(
    root: Path,
    change: Change | None = None,
    explicit: Path | None = None,
    wanted: Iterable[str] = (),
) -> Loaded:
    """The user's settings, overlaid with the named file or else with the repository's.

    `wanted` are seats and councils that the user asked for, which mustn't silently be left out.
    """
    user = parse(read_optional(user_config_path()), str(user_config_path()))
    if explicit is None:
        overlay, notes = _repository_table(root, change)
    elif (text := read_optional(explicit)) is None:
        raise UsageError(f"there is no file {explicit}; check the path given to --config")
    else:
        overlay, notes = parse(text, str(explicit)), []
    named = {key: user.get(key, {}) | overlay.get(key, {}) for key in ("seats", "councils")}
    if notes:
        withheld = _names(parse(read_optional(root / FILE_NAME), FILE_NAME)) - _names(named)
        if missed := withheld.intersection(wanted):
            raise UsageError(
                f"{min(missed)!r} is defined in {FILE_NAME}, which isn't trusted as it is now; "
                "read it, then run `moot trust`"
            )
    return Loaded(msgspec.convert(user | overlay | named, Config), notes)


def _names(table: Mapping[str, Any]) -> set[str]:
    return {*table.get("seats", ()), *table.get("councils", ())}


def _repository_table(root: Path, change: Change | None) -> tuple[dict[str, Any], list[str]]:
    current = read_optional(root / FILE_NAME)
    table = parse(current, FILE_NAME)
    if current is not None and is_trusted(root, current):
        return table, []

    notes = []
    base = base_text(root, change, FILE_NAME) if change else current
    base_table = parse(base, f"{FILE_NAME} on the base side (to pass it by, use --config)")
    if base_table != table:
        notes.append(
            f"{FILE_NAME} differs from the base side, whose settings apply: a change can't "
            "write its own rules. To use the edited file, run `moot trust`."
        )
    if base is not None and is_trusted(root, base):
        return base_table, notes
    if withheld := [key for key in base_table if key not in OPEN_KEYS]:
        notes.append(
            f"Not used, because {FILE_NAME} isn't trusted: {', '.join(withheld)}. "
            "Read it, then run `moot trust`."
        )
    return {key: value for key, value in base_table.items() if key in OPEN_KEYS}, notes


def parse(text: str | None, source: str) -> dict[str, Any]:
    """The keys that a file sets, checked."""
    try:
        table = tomllib.loads(text or "")
        _check_keys(table, Config.__struct_fields__, "")
        seats = table.get("seats")
        for name, seat in seats.items() if isinstance(seats, dict) else ():
            if isinstance(seat, dict):
                _check_keys(seat, SeatSettings.__struct_fields__, f" in [seats.{name}]")
        if table.get("fail_on", "high") not in list(Severity):
            raise ValueError(f"fail_on can't be {table['fail_on']!r}; {suggest('', Severity)}")
        msgspec.convert(table, Config)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise UsageError(f"{source}: {error}; mend it (see docs/configuration.md)") from error
    except ValueError as error:
        raise UsageError(f"{source}: {error}") from error
    return table


def _check_keys(table: Mapping[str, Any], known: Iterable[str], where: str) -> None:
    for key in table:
        if key not in known:
            raise ValueError(f"unknown key {key!r}{where}; {suggest(key, known)}")
