"""What moot remembers of one branch or pull request between reviews."""

from collections.abc import Iterable
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from moot.findings import Issue, Seat
from moot.synthesis.identity import same_defect


class Tracked(Struct, frozen=True, kw_only=True):
    """One issue, from its first report until it is merged."""

    key: str
    """Its id when it was first reported. Ids follow the quote, which a model may vary."""
    issue: Issue
    seats: tuple[Seat, ...]
    """Who found it."""
    files: tuple[str, ...]
    """The changed files concerned: its own, or all of them if it lies outside the change."""
    code: str = ""
    """A digest of the whole change's code when it was last judged; empty after a partial view."""
    own_code: str = ""
    """A digest of the new text of `files` at that time."""
    base: str = ""
    """The commit that the whole change started from at that time."""
    rewritten: str = ""
    """If the lines that it cites are gone, that digest as it was when it was last reported."""
    fixed: bool = False


class Ledger(Struct, frozen=True, kw_only=True):
    issues: tuple[Tracked, ...] = ()
    basis: str = ""
    """A digest of the council and the settings of the last complete review."""
    read: dict[str, str] = {}
    """By path, the digests of the pieces of the diff that it covered, separated by spaces."""


class LedgerStore(Protocol):
    """The history, or a comment on a forge. Either method may raise StoreError."""

    def load(self) -> Ledger: ...

    def save(self, ledger: Ledger) -> None: ...


def joined(ledger: Ledger, others: Iterable[Tracked]) -> Ledger:
    """With what another review found. Of two entries for one issue, the weightier stays."""
    entries, added = {entry.key: entry for entry in ledger.issues}, []
    for other in others:
        known = entries.get(other.key)
        # Two reviews give one key to different defects on the same lines.
        if not (known and known.issue.title == other.issue.title):
            known = next((it for it in ledger.issues if same_defect(it.issue, other.issue)), None)
        if known is None:
            added.append(other)
        elif _weight(other) > _weight(known):
            entries[known.key] = replace(other, key=known.key)
    return replace(ledger, issues=(*entries.values(), *with_distinct_ids(added, entries.values())))


def _weight(entry: Tracked) -> tuple[bool, bool]:
    return entry.issue.blocking, not entry.fixed


def with_distinct_ids(entries: Iterable[Tracked], others: Iterable[Tracked]) -> list[Tracked]:
    """Two defects on the same lines, found by different reviews, come with one id and one key."""
    ids: set[str] = set()
    keys = {entry.key for entry in others}

    def unused(name: str, taken: set[str]) -> str:
        stem, number = name.partition("-")[0], 1
        while name in taken:
            number += 1
            name = f"{stem}-{number}"
        taken.add(name)
        return name

    return [
        replace(it, key=unused(it.key, keys), issue=replace(it.issue, id=unused(it.issue.id, ids)))
        for it in entries
    ]
