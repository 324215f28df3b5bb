"""The dismissals that a team commits: a JSON object a line, so that branches merge well."""

import json
import os
from pathlib import Path

import msgspec
from msgspec.structs import replace

from moot.change.model import Change
from moot.errors import UsageError
from moot.files import read_optional
from moot.findings import Dismissal
from moot.store.rules import main_text
from moot.store.trust import is_trusted, trust

FILE_NAME = ".moot-dismissals.jsonl"


def load_dismissals(
    root: Path, change: Change, accept_waivers: bool
) -> tuple[list[Dismissal], list[str]]:
    """The main branch's dismissals, then new waivers, marked as accepted or not; and notes.

    A broken line stops only the change that adds it. Elsewhere it just dismisses nothing.
    """
    settled, broken = _parse(main_text(root, change, FILE_NAME))
    in_change = next((file for file in change.files if file.path == FILE_NAME), None)
    added = "\n".join(line.text for line in in_change.added()) if in_change else ""
    offered = _strictly(added, f"what the change adds to {FILE_NAME}")
    # The work tree's count only with a person's own acceptance: they may not be in the change.
    local, _ = _parse(read_optional(root / FILE_NAME))
    accepted = [entry for entry in local + offered if is_trusted(root, _line(entry))]
    in_force = dict.fromkeys(settled + accepted + (offered if accept_waivers else []))
    pending = [replace(entry, accepted=False) for entry in offered if entry not in in_force]
    notes = [f"On the main branch, {FILE_NAME} is broken at {it}; mend it." for it in broken[:1]]
    return [*in_force, *pending], [] if in_change else notes


def add_dismissal(root: Path, dismissal: Dismissal, accepted: bool) -> None:
    """Record it in the work tree. `accepted` says that a person agreed to it."""
    path = root / FILE_NAME
    text = read_optional(path) or ""
    if dismissal not in _strictly(text, FILE_NAME):
        _write_whole(path, f"{text.rstrip()}\n{_line(dismissal)}\n".lstrip())
    if accepted:
        trust(root, _line(dismissal))


def _write_whole(path: Path, text: str) -> None:
    """A full disk or a kill leaves the old file, and a link in its place is never followed."""
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            file.write(text)
        draft.replace(path)
    except OSError as error:
        raise UsageError(f"can't write {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)


def _line(dismissal: Dismissal) -> str:
    entry = msgspec.to_builtins(dismissal)
    del entry["accepted"]  # the file has no say in that
    return json.dumps({key: value for key, value in entry.items() if value not in (None, "")})


def _strictly(text: str, source: str) -> list[Dismissal]:
    entries, broken = _parse(text)
    if broken:
        raise UsageError(f"{source}, {broken[0]}; mend or remove it")
    return entries


def _parse(text: str | None) -> tuple[list[Dismissal], list[str]]:
    """The entries, and what is wrong with each other line."""
    entries, broken = [], []
    for number, line in enumerate((text or "").removeprefix("\ufeff").split("\n"), 1):
        try:
            if line.strip():
                entries.append(replace(msgspec.json.decode(line, type=Dismissal), accepted=True))
        except msgspec.DecodeError as error:
            broken.append(f"line {number}: {error}")
    return entries, broken
