"""Past reviews of one repository, and what people made of their issues."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from platformdirs import user_state_path

from moot.errors import StoreError, UsageError
from moot.findings import Issue
from moot.report.model import Report
from moot.store.database import transaction
from moot.store.ledger import Ledger, Tracked, joined
from moot.store.worktrees import home_of

Value = TypeVar("Value")

_FORMAT_1 = [
    "CREATE TABLE reviews (number INTEGER PRIMARY KEY, root BLOB, at REAL, report BLOB)",
    "CREATE INDEX reviews_by_root ON reviews (root, number)",
    # Only the last review keeps its diff, so history grows with the findings alone.
    "CREATE TABLE last_reviews (root BLOB PRIMARY KEY, report BLOB)",
    "CREATE TABLE labels (root BLOB, issue TEXT, label TEXT, PRIMARY KEY (root, issue))",
]
_FORMAT_2 = [
    "CREATE TABLE ledgers (home BLOB, branch TEXT, ledger BLOB, PRIMARY KEY (home, branch))",
    "CREATE TABLE origins (number INTEGER PRIMARY KEY, origin BLOB)",
    "CREATE TABLE last_texts (root BLOB PRIMARY KEY, number INTEGER, texts BLOB)",
]
# A page at a time, so that a long reading keeps no review waiting.
_PAGE = """
    SELECT number, report, origin FROM reviews LEFT JOIN origins USING (number)
    WHERE root = ?1 AND number < ?2 AND (length(?3) = 0 OR instr(report, ?3))
    ORDER BY number DESC LIMIT 200
"""
_END = 2**63 - 1


class Label(StrEnum):
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


class Origin(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a review read and under which options, so that a later command can go back to it."""

    branch: str | None = None
    base: str | None = None
    """Git's id for the old side. None for a patch."""
    head: str | None = None
    """The same for the new side, if it was a commit."""
    staged: bool = False
    digest: str = ""
    """Of the change, to tell whether uncommitted work is still the same."""
    config: bytes | None = None
    """The path given to --config."""
    config_digest: str = ""
    tools: bool = True
    run: bool = True
    max_cost: float | None = None
    max_tokens: int | None = None
    keys: dict[str, str] = {}
    """By its id, the first id of each issue that has had another."""


class Past(NamedTuple):
    """One review in the history."""

    number: int
    report: Report
    origin: Origin | None
    """None for `moot merge`, and in format 1."""


class History:
    """Every method may raise StoreError."""

    def __init__(self, root: Path) -> None:
        self._path, self._root = root, bytes(root)
        self.damaged = 0
        """How many rows the last reading of the reviews passed over."""

    def record(
        self, report: Report, origin: Origin | None = None, texts: Mapping[str, str] = {}
    ) -> None:
        """`texts` are masked files of the new side, which are kept until the next review."""
        encode = msgspec.json.encode
        with _open() as database:
            number = database.execute(
                "INSERT INTO reviews (root, at, report) VALUES (?, ?, ?)",
                [self._root, time.time(), encode(replace(report, files=()))],
            ).lastrowid
            database.execute("REPLACE INTO origins VALUES (?, ?)", [number, encode(origin)])
            database.execute(
                "REPLACE INTO last_reviews VALUES (?, ?)", [self._root, encode(report)]
            )
            row = [self._root, number, encode(texts)]
            database.execute("REPLACE INTO last_texts VALUES (?, ?, ?)", row)

    def last(self) -> Report:
        return self.latest().report

    def latest(self) -> Past:
        with _open() as database:
            row = database.execute(_PAGE, [self._root, _END, b""]).fetchone()
            whole = _one(database, "SELECT report FROM last_reviews WHERE root = ?", self._root)
        if not row:
            raise UsageError("nothing has been reviewed here yet; run `moot review` first")
        number, short, origin = row
        if report := _decode(whole, Report) or _decode(short, Report):
            return Past(number, report, _decode(origin, Origin))
        # An earlier review's verdict mustn't pass for this one's.
        raise StoreError("the last review is damaged in the history; run `moot review` again")

    def read(
        self, shape: type[Value], holding: str = ""
    ) -> Iterator[tuple[int, Value, Origin | None]]:
        """As much of each report as `shape` names, newest first, if its JSON holds this text."""
        self.damaged, number = 0, _END
        while rows := self._select(_PAGE, number, holding.encode(errors="replace")):
            for number, stored, origin in rows:
                if (report := _decode(stored, shape)) is None:
                    self.damaged += 1
                else:
                    yield number, report, _decode(origin, Origin)

    def find(self, prefix: str) -> tuple[Report, Issue]:
        past, issue = self.sighting(prefix)
        return past.report, issue

    def sighting(self, prefix: str) -> tuple[Past, Issue]:
        """The latest review with the issue whose id is, or begins with, the prefix."""
        latest = []
        with suppress(StoreError):  # An earlier review may have it too.
            latest.append(self.latest())
        for past in chain(latest, map(Past._make, self.read(Report, holding=prefix))):
            issues = (*past.report.issues, *past.report.fixed)
            matches = [issue for issue in issues if prefix and issue.id.startswith(prefix)]
            matches = [issue for issue in matches if issue.id == prefix][:1] or matches
            if len(matches) == 1:
                return past, matches[0]
            if matches:
                ids = ", ".join(issue.id for issue in matches)
                raise UsageError(f"{prefix!r} begins several ids ({ids}); give more of it")
        raise UsageError(f"no review here has an issue {prefix!r}; `moot show` lists the last ids")

    def texts(self, past: Past) -> dict[str, str]:
        """Empty unless it is the last review."""
        query = "SELECT texts FROM last_texts WHERE root = ? AND number = ?"
        with _open() as database:
            return _decode(_one(database, query, self._root, past.number), dict[str, str]) or {}

    def amend(self, past: Past, change: Callable[[Report], Report]) -> None:
        """Rewrite a stored review, both copies of it if it is still the last."""
        with _open() as database:
            newest = _one(database, "SELECT max(number) FROM reviews WHERE root = ?", self._root)
            places: list[tuple[str, str, object]] = [("reviews", "number", past.number)]
            places += [("last_reviews", "root", self._root)] * (newest == past.number)
            for table, column, key in places:
                stored = _one(database, f"SELECT report FROM {table} WHERE {column} = ?", key)
                if report := _decode(stored, Report):
                    row = [msgspec.json.encode(change(report)), key]
                    database.execute(f"UPDATE {table} SET report = ? WHERE {column} = ?", row)

    def record_trial(self, past: Past, issue: Issue, trial: str) -> None:
        """In its review, and in its branch's ledger for the reviews to come."""

        def tried(it: Issue) -> Issue:
            same = (it.id, it.title) == (issue.id, issue.title)
            return replace(it, fix_trial=trial) if same else it

        self.amend(past, lambda report: replace(report, issues=tuple(map(tried, report.issues))))
        if past.origin and past.origin.branch:
            BranchLedger(self._path, past.origin.branch).amend(tried)

    def label(self, issue: Issue, label: Label) -> None:
        with _open() as database:
            database.execute("REPLACE INTO labels VALUES (?, ?, ?)", [self._root, issue.id, label])

    def labels(self) -> dict[str, Label]:
        """Oldest first."""
        rows = self._select("SELECT issue, label FROM labels WHERE root = ? ORDER BY rowid")
        return {issue: Label(label) for issue, label in rows if label in list(Label)}

    def _select(self, query: str, *values: object) -> list[Any]:
        with _open() as database:
            return database.execute(query, [self._root, *values]).fetchall()


class BranchLedger:
    """A branch's ledger, which all of the repository's worktrees share."""

    def __init__(self, root: Path, branch: str) -> None:
        self._key = [bytes(home_of(root)), branch.encode(errors="backslashreplace").decode()]
        self._seen: set[Tracked] = set()

    def load(self) -> Ledger:
        with _open() as database:
            if not (ledger := self._stored(database)):
                raise StoreError("the history of this branch is damaged")
        self._seen.update(ledger.issues)
        return ledger

    def save(self, ledger: Ledger) -> None:
        """What another review has stored since this one began is kept."""
        with _open() as database:
            stored = self._stored(database) or Ledger()
            unseen = (entry for entry in stored.issues if entry not in self._seen)
            self._store(database, joined(ledger, unseen))
        self._seen.update(ledger.issues)

    def amend(self, change: Callable[[Issue], Issue]) -> None:
        with _open() as database:
            if ledger := self._stored(database):
                issues = tuple(replace(entry, issue=change(entry.issue)) for entry in ledger.issues)
                self._store(database, replace(ledger, issues=issues))

    def _stored(self, database: sqlite3.Connection) -> Ledger | None:
        """None if it is damaged."""
        query = "SELECT ledger FROM ledgers WHERE home = ? AND branch = ?"
        row = database.execute(query, self._key).fetchone()
        return _decode(row[0], Ledger) if row else Ledger()

    def _store(self, database: sqlite3.Connection, ledger: Ledger) -> None:
        row = [*self._key, msgspec.json.encode(ledger)]
        database.execute("REPLACE INTO ledgers VALUES (?, ?, ?)", row)


def _open() -> AbstractContextManager[sqlite3.Connection]:
    return transaction(user_state_path("moot") / "history.db", [_FORMAT_1, _FORMAT_2])


def _one(database: sqlite3.Connection, query: str, *values: object) -> Any:
    return (database.execute(query, values).fetchone() or [None])[0]


def _decode(stored: Any, shape: type[Value]) -> Value | None:
    """None if it is missing or damaged."""
    try:
        return msgspec.json.decode(stored, type=shape)
    except (ValueError, TypeError, RecursionError):
        return None
