"""What commit 43c0069 stored opens whole.

That commit wrote all of format1/, in a repository at /shop: trust, review, confirm one issue,
dismiss the other at a terminal, review again, then `show` and `stats` as JSON.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from platformdirs import user_cache_path, user_state_path

from moot.store import trust
from moot.store.cache import ReplyCache
from moot.store.dismissals import FILE_NAME
from support.council import AFTER, BEFORE, INJECTION, found

STORED = Path(__file__).with_name("format1")


def sql(statement, *values, file=None):
    with closing(sqlite3.connect(file or user_state_path("moot") / "history.db")) as db, db:
        return db.execute(statement, values).fetchall()


@pytest.fixture(autouse=True)
def upgraded(repo, monkeypatch):
    repo.commit({"shop.py": BEFORE, "moot.toml": (STORED / "moot.toml").read_text()})
    repo.write({"shop.py": AFTER, FILE_NAME: (STORED / "dismissals.jsonl").read_text()})
    shutil.copytree(STORED / "trusted", user_state_path("moot") / "trusted")
    shutil.copy(STORED / "history.db", user_state_path("moot"))
    shutil.copy(STORED / "replies.db", user_cache_path("moot", ensure_exists=True))
    # Rows and markers are keyed by the repository's path.
    for table in ("reviews", "last_reviews", "labels"):
        sql(f"UPDATE {table} SET root = ?", bytes(repo.root))
    monkeypatch.setattr(trust, "home_of", lambda _: Path("/shop"))


def as_far_as(old, new):
    """`new` without the fields that `old` lacks."""
    if isinstance(old, dict):
        return {key: as_far_as(old[key], new[key]) for key in old}
    if isinstance(old, list):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.mark.parametrize("command", ["show", "stats"])
def test_it_prints_what_it_did_then(cli, command):
    then = json.loads((STORED / f"{command}.json").read_text())
    assert sql("PRAGMA user_version") == [(1,)]
    assert as_far_as(then, cli(command, "--format", "json").json) == then
    assert sql("PRAGMA user_version") == [(2,)]


def test_trust_dismissals_and_cached_replies_outlast_a_review(cli, models):
    models.findings["a"] = found(INJECTION)
    replies = sql("SELECT key, reply FROM replies", file=user_cache_path("moot") / "replies.db")
    report = cli("review", "--format", "json").json
    assert models.names() == ["a", "b"]
    assert (report["verdict"], report["issues"][0]["dismissal"]["accepted"]) == ("pass", True)
    assert len(replies) > 1
    assert all(ReplyCache().get(key) == reply for key, reply in replies)
    assert sql("SELECT count(*) FROM reviews") == [(3,)]


def test_an_old_reviews_fix_applies(cli, repo):
    assert cli("fix", "--all").code == 0
    assert "range(len(items)):" in (repo.root / "shop.py").read_text()


@pytest.mark.parametrize("junk", ["NULL", "7", "'{}'", "CAST(x'ff7b' AS TEXT)", "x'5b5b'"])
def test_a_damaged_row_breaks_nothing(cli, models, junk):
    sql(f"UPDATE reviews SET report = {junk} WHERE number = 1")
    sql(f"UPDATE last_reviews SET report = {junk}")
    sql(f"UPDATE labels SET label = {junk} WHERE label = 'confirmed'")
    assert cli("show", "--format", "json").json["verdict"] == "block"
    stats = cli("stats")
    assert (stats.code, stats.err) == (0, "moot: left out 1 damaged review\n")

    models.findings["a"] = found(INJECTION)
    assert cli("review").code == 0
    for table, column in [("origins", "origin"), ("ledgers", "ledger"), ("last_texts", "texts")]:
        sql(f"UPDATE {table} SET {column} = {junk}")
    assert [cli(command).code for command in ("show", "stats", "review")] == [0, 0, 0]
