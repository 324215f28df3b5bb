"""Replies by the content of their question, so that a repeated review costs nothing."""

import sqlite3
import time
from contextlib import AbstractContextManager

from platformdirs import user_cache_path

from moot.errors import StoreError
from moot.store.database import transaction

# Some thousands of reviews' replies.
MAX_BYTES = 32_000_000
# The key, stored in the table and in its index, and the other columns.
_ROW_OVERHEAD = 200
_TABLES = ["CREATE TABLE replies (key TEXT PRIMARY KEY, used REAL, size INTEGER, reply BLOB)"]
_EVICT = """
    DELETE FROM replies WHERE key IN (
        SELECT key FROM (SELECT key, sum(size) OVER (ORDER BY used DESC) AS total FROM replies)
        WHERE total > ?)
"""


class ReplyCache:
    """Never fails a review: after its first error it keeps the message and holds nothing."""

    def __init__(self) -> None:
        self.error: str | None = None
        self._room = 0
        """Bytes that were free when last counted, less what has been put since."""

    def get(self, key: str) -> bytes | None:
        if self.error:
            return None
        try:
            with self._open() as database:
                row = database.execute("SELECT reply FROM replies WHERE key = ?", [key]).fetchone()
                database.execute("UPDATE replies SET used = ? WHERE key = ?", [time.time(), key])
        except StoreError as error:
            self.error = str(error)
            return None
        return row[0] if row else None

    def put(self, key: str, reply: bytes) -> None:
        if self.error:
            return
        size = len(reply) + _ROW_OVERHEAD
        row = [key, time.time(), size, reply]
        self._room -= size
        try:
            with self._open() as database:
                database.execute("REPLACE INTO replies VALUES (?, ?, ?, ?)", row)
                if self._room < 0:
                    (used,) = database.execute("SELECT sum(size) FROM replies").fetchone()
                    self._room = MAX_BYTES - used
                if self._room < 0:
                    # A tenth more than needed, so that the sort is rare.
                    database.execute(_EVICT, [MAX_BYTES * 0.9])
        except StoreError as error:
            self.error = str(error)

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(user_cache_path("moot") / "replies.db", [_TABLES], durable=False)
