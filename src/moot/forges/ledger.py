"""What earlier runs reported, kept out of sight in the summary comment, and what became of it."""

import base64
import zlib
from collections.abc import Iterable
from enum import StrEnum
from hashlib import sha256

import msgspec
from msgspec.structs import replace

from moot.report.model import Report

MAX_ENTRIES = 300
MAX_SIZE = 15_000


class State(StrEnum):
    OPEN = "open"
    DISMISSED = "dismissed"
    FIXED = "fixed"
    UNCHANGED = "unchanged"
    """Not reported again, though its file is as it was."""
    UNCHECKED = "unchecked"
    """Not reported again, by a run that couldn't have."""


class Entry(msgspec.Struct, frozen=True, array_like=True):
    id: str
    state: State
    path: str | None
    title: str
    reviewers: tuple[str, ...]
    digest: str
    """Of its file's changes, when it was last reported."""


def update(earlier: Iterable[Entry], report: Report) -> list[Entry]:
    """An entry for each of the report's issues, then for each earlier one that it lacks."""
    digests = _digests(report)
    entries = {
        issue.id: Entry(
            issue.id,
            State.DISMISSED if issue.dismissed else State.OPEN,
            issue.path if issue.path in digests else None,
            issue.title[:120],
            issue.reviewers,
            digests.get(issue.path, digests[None]),
        )
        for issue in report.issues
    }
    for entry in earlier:
        if entry.id not in entries and entry.state is not State.DISMISSED:
            entries[entry.id] = replace(entry, state=_fate(entry, report, digests))
    return list(entries.values())


def _fate(entry: Entry, report: Report, digests: dict[str | None, str]) -> State:
    """Silence alone fixes nothing: a reviewer may fail, or miss today what it saw yesterday."""
    if digests.get(entry.path) == entry.digest:
        return State.UNCHANGED
    if entry.state is State.FIXED:
        return State.FIXED
    skipped = any(it.skipped for it in report.files if entry.path in (it.path, it.old_path))
    reread = any(it.status == "ok" and it.name in entry.reviewers for it in report.reviewers)
    withdrawn = entry.path not in digests
    checked = report.complete and not skipped and (reread or withdrawn)
    return State.FIXED if checked else State.UNCHECKED


def _digests(report: Report) -> dict[str | None, str]:
    """Of each file's changed lines, wherever they stand, and under None of them all."""
    digests: dict[str | None, str] = {}
    for file in report.files:
        changed = [it.mark + it.text for hunk in file.hunks for it in hunk.lines if it.mark != " "]
        digests[file.path] = _digest(changed)
    return digests | {None: _digest(list(digests.values()))}


def _digest(texts: list[str]) -> str:
    return sha256(ascii(texts).encode()).hexdigest()[:8]


def pack(entries: list[Entry]) -> str:
    """Past the limits, the last entries are forgotten."""
    entries = entries[:MAX_ENTRIES]
    while len(packed := base64.b64encode(zlib.compress(msgspec.json.encode(entries)))) > MAX_SIZE:
        entries = entries[: len(entries) * 3 // 4]
    return packed.decode()


def unpack(packed: str) -> list[Entry]:
    try:
        return msgspec.json.decode(zlib.decompress(base64.b64decode(packed)), type=list[Entry])
    except (ValueError, zlib.error):  # Someone edited it; the next summary starts a new one.
        return []
