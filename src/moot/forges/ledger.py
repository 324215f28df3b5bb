"""What earlier runs reported, kept out of sight in the summary comment, and what became of it."""

import base64
import json
import zlib
from collections.abc import Sequence
from enum import StrEnum
from hashlib import sha256

import msgspec
from msgspec.structs import replace

from moot.findings import Issue
from moot.report.model import Report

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
    """The issue's id when it was first reported, which its inline comment carries."""
    state: State
    path: str | None
    title: str
    reviewers: tuple[str, ...]
    code: tuple[str, ...]
    """A digest of each line that a model quoted."""
    digest: str
    """Of its file's changes, when it was last reported."""


def update(earlier: Sequence[Entry], report: Report) -> list[Entry]:
    """An entry for each of the report's issues in turn, then for each earlier one that it lacks."""
    digests = _digests(report)
    known, reported = {entry.id for entry in earlier}, {issue.id for issue in report.issues}
    absent = [entry for entry in earlier if entry.id not in reported]
    entries = []
    for issue in report.issues:
        entry = _entry(issue, digests)
        # An id follows the quote, and a model may quote more or less of the code than last time.
        same = [it for it in absent if it.path == entry.path and {*it.code} & {*entry.code}]
        if same and entry.id not in known:
            absent.remove(same[0])
            entry = replace(entry, id=same[0].id)
        entries.append(entry)
    standing = [entry for entry in absent if entry.state is not State.DISMISSED]
    return entries + [replace(it, state=_fate(it, report, digests)) for it in standing]


def _entry(issue: Issue, digests: dict[str | None, str]) -> Entry:
    path = issue.path if issue.path in digests else None
    quoted = () if issue.findings[0].rule else issue.code[:20]
    return Entry(
        id=issue.id,
        state=State.DISMISSED if issue.dismissed else State.OPEN,
        path=path,
        title=issue.title[:120],
        reviewers=issue.reviewers,
        code=tuple(_digest([it.text.strip()]) for it in quoted if any(map(str.isalnum, it.text))),
        digest=digests[path],
    )


def _fate(entry: Entry, report: Report, digests: dict[str | None, str]) -> State:
    """Silence alone fixes nothing: a reviewer may fail, or miss today what it saw yesterday."""
    changed = digests.get(entry.path) != entry.digest
    if changed and entry.state is State.FIXED:
        return State.FIXED
    files = [it for it in report.files if entry.path in (None, it.path, it.old_path)]
    skipped = entry.path and any(file.skipped for file in files)
    reread = any(it.status == "ok" and it.name in entry.reviewers for it in report.reviewers)
    if skipped or not report.complete or (files and not reread):
        return State.UNCHECKED
    return State.FIXED if changed else State.UNCHANGED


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
    """Past the limit, the last entries are forgotten."""
    # Not msgspec's encoder, which refuses a file's name that isn't UTF-8.
    text = json.dumps(msgspec.to_builtins(entries))
    packed = base64.b64encode(zlib.compress(text.encode())).decode()
    return packed if len(packed) <= MAX_SIZE else pack(entries[: len(entries) * 3 // 4])


def unpack(packed: str) -> list[Entry]:
    try:
        return msgspec.convert(json.loads(zlib.decompress(base64.b64decode(packed))), list[Entry])
    except (ValueError, zlib.error):  # Someone edited it; the next summary starts a new one.
        return []
