"""Past reviews of one repository, and what people made of their issues."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace
from platformdirs import user_state_path

from moot.errors import StoreError, UsageError
from moot.findings import Issue
from moot.report.model import Report
from moot.store.database import transaction
from moot.store.ledger import Ledger
from moot.store.place import home_of

_FORMAT_1 = [
    "CREATE TABLE reviews (number INTEGER PRIMARY KEY, root BLOB, at REAL, report BLOB)",
    "CREATE INDEX reviews_by_root ON reviews (root, number)",
    # Only the last review keeps its diff, so history grows with the findings alone.
    "CREATE TABLE last_reviews (root BLOB PRIMARY KEY, report BLOB)",
    "CREATE TABLE labels (root BLOB, issue TEXT, label TEXT, PRIMARY KEY (root, issue))",
]
_FORMAT_2 = [
    "CREATE TABLE ledgers (home BLOB, branch TEXT, ledger BLOB, PRIMARY KEY (home, branch))"
]


class Label(StrEnum):
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


class History:
    """Every method may raise StoreError."""

    def __init__(self, root: Path) -> None:
        self.root = bytes(root)
        self.damaged = 0
        """How many rows the last reading of the reviews passed over."""

    def record(self, report: Report) -> None:
        without_diff = msgspec.json.encode(replace(report, files=()))
        with _open() as database:
            database.execute(
                "INSERT INTO reviews (root, at, report) VALUES (?, ?, ?)",
                [self.root, time.time(), without_diff],
            )
            database.execute(
                "REPLACE INTO last_reviews VALUES (?, ?)", [self.root, msgspec.json.encode(report)]
            )

    def last(self) -> Report:
        for (stored,) in self._select("SELECT report FROM last_reviews WHERE root = ?"):
            return _decode(stored)
        raise UsageError("nothing has been reviewed here yet; run `moot review` first")

    def reviews(self) -> Iterator[Report]:
        """Newest first, without their files, and without any that is damaged."""
        rows = self._select("SELECT report FROM reviews WHERE root = ? ORDER BY number DESC")
        self.damaged = 0
        for (stored,) in rows:
            try:
                yield _decode(stored)
            except StoreError:
                self.damaged += 1

    def find(self, prefix: str) -> tuple[Report, Issue]:
        """The latest sighting of the issue whose id is, or begins with, the prefix."""
        latest = []
        with suppress(StoreError):  # The same review is among the others, without its diff.
            latest.append(self.last())
        for report in chain(latest, self.reviews()):
            issues = (*report.issues, *report.fixed)
            matches = [issue for issue in issues if prefix and issue.id.startswith(prefix)]
            matches = [issue for issue in matches if issue.id == prefix] or matches
            if len(matches) == 1:
                return report, matches[0]
            if matches:
                ids = ", ".join(issue.id for issue in matches)
                raise UsageError(f"{prefix!r} begins several ids ({ids}); give more of it")
        raise UsageError(f"no review here has an issue {prefix!r}; `moot show` lists the last ids")

    def label(self, issue: Issue, label: Label) -> None:
        with _open() as database:
            database.execute("REPLACE INTO labels VALUES (?, ?, ?)", [self.root, issue.id, label])

    def labels(self) -> dict[str, Label]:
        rows = self._select("SELECT issue, label FROM labels WHERE root = ?")
        return {issue: Label(label) for issue, label in rows if label in list(Label)}

    def _select(self, query: str) -> list[Any]:
        with _open() as database:
            return database.execute(query, [self.root]).fetchall()


class BranchLedger:
    """A branch's ledger, which all of the repository's worktrees share."""

    def __init__(self, root: Path, branch: str) -> None:
        self._key = [bytes(home_of(root)), branch.encode(errors="backslashreplace").decode()]

    def load(self) -> Ledger:
        query = "SELECT ledger FROM ledgers WHERE home = ? AND branch = ?"
        with _open() as database:
            row = database.execute(query, self._key).fetchone()
        try:
            return msgspec.json.decode(row[0], type=Ledger) if row else Ledger()
        except (ValueError, TypeError) as error:
            raise StoreError(f"the history of this branch is damaged ({error})") from error

    def save(self, ledger: Ledger) -> None:
        with _open() as database:
            row = [*self._key, msgspec.json.encode(ledger)]
            database.execute("REPLACE INTO ledgers VALUES (?, ?, ?)", row)


def _open() -> AbstractContextManager[sqlite3.Connection]:
    return transaction(user_state_path("moot") / "history.db", [_FORMAT_1, _FORMAT_2])


def _decode(stored: bytes) -> Report:
    try:
        return msgspec.json.decode(stored, type=Report)
    except (ValueError, TypeError) as error:
        raise StoreError(f"a review in the history is damaged ({error})") from error
