"""The settings in force: the user's own, under the repository's as far as those may apply."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec
from platformdirs import user_config_path as _user_config_folder

from moot.change.model import Change
from moot.config import consent
from moot.config.schema import FILE_NAME, Config, TomlTable, parse, salvage
from moot.errors import UsageError
from moot.files import read_optional
from moot.store.rules import main_text

TRUST_CURE = "read it, then run `moot trust`"


class Loaded(NamedTuple):
    config: Config
    notes: list[str]
    """What of the repository's file was left out, and how to let it in."""
    untrusted: Config
    """What the repository's file would add, if it were trusted."""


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
    withheld: TomlTable = {}
    if explicit is None:
        overlay, withheld, notes = _repository_table(root, change)
    elif (text := read_optional(explicit)) is None:
        raise UsageError(f"there is no file {explicit}; check the path given to --config")
    else:
        overlay, notes = parse(text, str(explicit)), []
    named = {key: user.get(key, {}) | overlay.get(key, {}) for key in ("seats", "councils")}
    if missed := (_names(withheld) - _names(named)).intersection(wanted):
        raise UsageError(
            f"{min(missed)!r} is defined in {FILE_NAME}, which isn't trusted as it is now; "
            f"{TRUST_CURE}"
        )
    config = msgspec.convert(user | overlay | named, Config)
    return Loaded(config, notes, msgspec.convert(withheld, Config))


def _names(table: TomlTable) -> set[str]:
    return {*table.get("seats", ()), *table.get("councils", ())}


def _repository_table(root: Path, change: Change | None) -> tuple[TomlTable, TomlTable, list[str]]:
    """The keys that apply, the guarded ones that don't, and notes."""
    current = read_optional(root / FILE_NAME)
    if current is not None and consent.is_trusted(root, current):
        return parse(current, FILE_NAME), {}, []
    on_main = main_text(root, change, FILE_NAME) if change else current
    notes = _check_sound(change, on_main, current)

    mine, main = salvage(current), salvage(on_main)
    granted: TomlTable = {}
    if consent.is_granted(root, current):
        granted = mine
    elif consent.is_granted(root, on_main):
        granted = main
    table = consent.combine(main, granted)
    # A branch can't drop main's council by deleting it, nor add one that then goes unnoticed.
    named = consent.guarded(mine) if granted else consent.guarded(mine) | consent.guarded(main)
    withheld = {key: it for key, it in named.items() if it != consent.guarded(granted).get(key)}

    if mine not in (main, table):
        notes.append(
            f"{FILE_NAME} differs from the main branch's, whose settings apply: a change can't "
            "write its own rules. To use the edited file, run `moot trust`."
        )
    if withheld and not granted:
        notes.append(
            f"Not used, because {FILE_NAME} isn't trusted: {', '.join(withheld)}. "
            "Read it, then run `moot trust`."
        )
    return table, withheld, notes


def _check_sound(change: Change | None, on_main: str | None, current: str | None) -> list[str]:
    """A change can't break the file. One that main has broken stops all but those who mend it."""
    edits = [it for it in change.files if FILE_NAME in (it.path, it.old_path)] if change else []
    for file in edits:
        parse(file.after if file.path == FILE_NAME else None, FILE_NAME)
    try:
        parse(on_main, f"{FILE_NAME} on the main branch" if change else FILE_NAME)
    except UsageError as error:
        if not edits and current == on_main:
            raise
        return [f"Only the keys that are right apply, of {error}."]
    return []
