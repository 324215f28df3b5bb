"""Which of a repository's settings need the user's trust, and whether they have it."""

import json
from pathlib import Path

from moot.config.schema import TomlTable, salvage
from moot.store import trust

# None of these runs a command, says where code or a key goes, or raises a limit on spending.
# Any key not named here needs trust, as does the `council` of a path.
OPEN_KEYS = ("fail_on", "ignore", "risky", "guidelines", "agent_files", "timeout", "paths")
_REVOKED = "\0revoked"


def grant(root: Path, text: str) -> None:
    """Trust the file as it is, and its guarded keys in whatever file they stand."""
    trust.trust(root, _prefix(root) + text)
    if keys := guarded(salvage(text)):
        trust.trust(root, _prefix(root) + _canonical(keys))


def revoke(root: Path) -> None:
    """Of every version that was trusted. Their digests can't be listed, so the prefix changes."""
    trust.trust(root, _prefix(root) + _REVOKED)


def is_trusted(root: Path, text: str) -> bool:
    return trust.is_trusted(root, _prefix(root) + text)


def is_granted(root: Path, text: str | None) -> bool:
    """Whether the file has guarded keys, and they are trusted."""
    if not text or not (keys := guarded(salvage(text))):
        return False
    return is_trusted(root, _canonical(keys)) or is_trusted(root, text)


def guarded(table: TomlTable) -> TomlTable:
    paths = table.get("paths", {}).items()
    councils = {name: {"council": it["council"]} for name, it in paths if "council" in it}
    keys = {key: value for key, value in table.items() if key not in OPEN_KEYS}
    return keys | ({"paths": councils} if councils else {})


def combine(open_from: TomlTable, guarded_from: TomlTable) -> TomlTable:
    """One file's open keys, with another's guarded ones."""
    keys = guarded(guarded_from)
    paths = {
        name: {key: value for key, value in it.items() if key != "council"}
        for name, it in open_from.get("paths", {}).items()
    }
    for name, council in keys.get("paths", {}).items():
        paths[name] = paths.get(name, {}) | council
    opened = {key: value for key, value in open_from.items() if key in OPEN_KEYS}
    return opened | keys | ({"paths": paths} if paths else {})


def _canonical(keys: TomlTable) -> str:
    # No TOML file begins with a NUL, so this can't pass for a whole trusted file.
    return "\0" + json.dumps(keys, sort_keys=True, default=str)


def _prefix(root: Path) -> str:
    """Longer after each revocation."""
    prefix = ""
    while trust.is_trusted(root, prefix + _REVOKED):
        prefix += _REVOKED
    return prefix
