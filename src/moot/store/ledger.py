"""What moot remembers of one branch or pull request between reviews."""

from typing import Protocol

from msgspec import Struct

from moot.findings import Issue, Seat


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
