"""What earlier runs reported, kept out of sight in the summary comment, and what became of it."""

import base64
import json
import zlib
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from moot.findings import Issue, Line
from moot.report import words
from moot.report.model import Report

MAX_SIZE = 15_000
MAX_LINES = 20


class State(StrEnum):
    OPEN = "open"
    DISMISSED = "dismissed"
    FIXED = "fixed"
    UNCHANGED = "unchanged"
    """Not reported again, though its code is as it was."""
    UNCHECKED = "unchecked"
    """Not reported again, by a run that couldn't have."""


class Entry(msgspec.Struct, frozen=True, array_like=True):
    id: str
    """The issue's id when it was first reported, which its inline comment carries."""
    state: State
    path: str | None
    title: str
    reviewers: tuple[str, ...]
    file: str
    """A digest of its file's changes, or with no file of the whole change."""
    quoted: tuple[str, ...]
    """A digest of each line that a model quoted."""
    vicinity: str
    """The digests of its lines and of their neighbours, run together."""


class _Diff(NamedTuple):
    digest: str
    """Of the changed lines alone, since the width of hunks varies between runs."""
    lines: str
    """Every line's digest, run together."""


def update(earlier: Sequence[Entry], report: Report) -> list[Entry]:
    """An entry for each of the report's issues in turn, then for each earlier one that it lacks."""
    diffs = _diffs(report)
    known, reported = {entry.id for entry in earlier}, {issue.id for issue in report.issues}
    absent = [entry for entry in earlier if entry.id not in reported]
    entries = []
    for issue in report.issues:
        entry = _entry(issue, report, diffs)
        same = [it for it in absent if _is_requoted(it, entry, diffs[entry.path])]
        if same and entry.id not in known:
            absent.remove(same[0])
            entry = replace(entry, id=same[0].id)
        entries.append(entry)
    standing = [entry for entry in absent if entry.state is not State.DISMISSED]
    return entries + [replace(it, state=_fate(it, report, diffs.get(it.path))) for it in standing]


def _entry(issue: Issue, report: Report, diffs: dict[str | None, _Diff]) -> Entry:
    path = issue.path if issue.path in diffs else None
    quoted = () if issue.findings[0].rule else issue.code[:MAX_LINES]
    return Entry(
        id=issue.id,
        state=State.DISMISSED if issue.dismissed else State.OPEN,
        path=path,
        title=issue.title[:120],
        reviewers=issue.reviewers,
        file=diffs[path].digest,
        quoted=tuple(_digests([line]) for line in quoted if any(map(str.isalnum, line.text))),
        vicinity=_digests(words.excerpt(issue, report, context=3)[:MAX_LINES]),
    )


def _is_requoted(old: Entry, new: Entry, diff: _Diff) -> bool:
    """An id follows the quote, and a model may quote more or less of the code than last time."""
    overlap = old.path == new.path and not set(old.quoted).isdisjoint(new.quoted)
    return overlap and all(line in diff.lines for line in old.quoted)


def _fate(entry: Entry, report: Report, diff: _Diff | None) -> State:
    """Silence alone fixes nothing: a reviewer may fail, or miss today what it saw yesterday."""
    unchanged = diff and (
        diff.digest == entry.file or (entry.vicinity and entry.vicinity in diff.lines)
    )
    if entry.state is State.FIXED and not unchanged:
        return State.FIXED
    files = [it for it in report.files if entry.path in (None, it.path, it.old_path)]
    skipped = entry.path and any(file.skipped for file in files)
    reread = any(it.status == "ok" and it.name in entry.reviewers for it in report.reviewers)
    if skipped or not report.complete or (files and not reread):
        return State.UNCHECKED
    return State.UNCHANGED if unchanged else State.FIXED


def _diffs(report: Report) -> dict[str | None, _Diff]:
    """Each file's, and under None the whole change's."""
    diffs: dict[str | None, _Diff] = {}
    for file in report.files:
        lines = [line for hunk in file.hunks for line in hunk.lines]
        changed = _digests(line for line in lines if line.mark != " ")
        diffs[file.path] = _Diff(_digest(changed), _digests(lines))
    return diffs | {None: _Diff(_digest("".join(it.digest for it in diffs.values())), "")}


def _digests(lines: Iterable[Line]) -> str:
    return "".join(_digest(line.mark + line.text) for line in lines)


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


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
