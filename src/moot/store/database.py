"""A versioned SQLite file that is safe under concurrent runs and a kill."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from moot.errors import StoreError

# A write takes milliseconds, so whoever holds the lock this long is stuck.
_LOCK_WAIT_SECONDS = 5


@contextmanager
def transaction(
    path: Path, formats: Sequence[Sequence[str]], *, durable: bool = True
) -> Iterator[sqlite3.Connection]:
    """All of the block's writes happen, or none.

    `formats` has, for each version of the file, the statements that make it from the one before.
    Unless `durable`, nothing waits for the disk, so a power cut may damage the file.
    """
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS)) as database, database:
            # Or one damaged value would fail the reading of every row.
            database.text_factory = lambda data: data.decode(errors="replace")
            if not durable:
                database.execute("PRAGMA synchronous = OFF")
            # Locked from the start: SQLite doesn't wait when a reader turns writer.
            database.execute("BEGIN IMMEDIATE")
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > len(formats):
                raise StoreError(f"{path} was written by a newer moot; upgrade to use it")
            for version, statements in enumerate(formats[found:], found + 1):
                for statement in statements:
                    database.execute(statement)
                database.execute(f"PRAGMA user_version = {version}")
            yield database
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise StoreError(f"{path} is damaged; {_set_aside(path)}") from error
        raise StoreError(f"{path}: {error}") from error
    except OSError as error:
        raise StoreError(f"{path}: {error.strerror}") from error


def _set_aside(path: Path) -> str:
    """Keep a damaged file for rescue, and let the next run start afresh."""
    try:
        kept = path.rename(path.with_suffix(f".damaged-{time.time_ns()}"))
    except OSError as error:
        return f"move it away ({error.strerror})"
    return f"it is kept as {kept.name}, and a new one will be started"
