"""No accident may end in a false pass or a damaged store."""

import os
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from platformdirs import user_cache_path, user_state_path

from moot.report.model import Report
from moot.store.cache import ReplyCache
from moot.store.history import History
from support.council import OFF_BY_ONE, found

MOOT = [sys.executable, "-m", "moot"]
REVIEW = ("review", "-m", "openai:a")


def stores():
    return user_state_path("moot") / "history.db", user_cache_path("moot") / "replies.db"


def verdicts(repo):
    return [report.verdict for _, report, _ in History(repo.root).read(Report)]


@pytest.fixture(autouse=True)
def blocking(shop, models):
    models.findings["a"] = found(OFF_BY_ONE)


def test_damaged_stores_are_set_aside_and_stop_nothing(cli):
    for path in stores():
        path.parent.mkdir(parents=True)
        path.write_bytes(b"not a database, but perhaps worth keeping")
    result = cli(*REVIEW, "--format", "json")
    assert result.code == 1
    assert sum("is damaged" in note for note in result.json["notes"]) == 2
    assert b"worth keeping" in next(stores()[0].parent.glob("*.damaged-*")).read_bytes()
    assert "damaged" not in cli(*REVIEW).out
    assert cli("show").code == 0


def test_a_home_that_cannot_be_written_stops_nothing(cli, shop, monkeypatch):
    monkeypatch.setenv("HOME", str(shop.root / "shop.py"))
    result = cli(*REVIEW)
    assert result.code == 1
    assert "Not saved to the history" in result.out


def test_a_newer_format_is_left_untouched(cli):
    cli(*REVIEW)
    history = stores()[0]
    with closing(sqlite3.connect(history)) as database:
        database.execute("PRAGMA user_version = 99")
    before = history.read_bytes()
    assert cli(*REVIEW).code == 1
    assert "newer moot" in cli("show").err
    assert history.read_bytes() == before


def test_reviews_at_once_are_all_kept(shop):
    runs = [subprocess.Popen([*MOOT, *REVIEW], stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [run.wait() for run in runs] == [1, 1, 1]
    assert len(verdicts(shop)) == 3


def test_a_kill_in_the_middle_of_a_write_loses_only_that_write(cli, shop):
    cli(*REVIEW)
    script = """
import os
from moot.store.history import _open
with _open() as database:
    database.execute("DELETE FROM reviews")
    database.execute("INSERT INTO reviews (report) VALUES (zeroblob(9000000))")
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -9
    assert verdicts(shop) == ["block"]


def test_a_full_disk_keeps_the_verdict_and_the_history(cli, shop):
    cli(*REVIEW)

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))

    patch = shop.git("diff").encode()
    # Without -B, Python would leave cut-off bytecode behind for other tests to trip on.
    command = [sys.executable, "-B", "-m", "moot", *REVIEW, "-"]
    done = subprocess.run(
        command, input=patch, capture_output=True, preexec_fn=no_room, check=False
    )
    assert done.returncode == 1
    assert b"Not saved to the history" in done.stdout
    assert len(verdicts(shop)) == 1


@pytest.mark.parametrize("format_name", ["terminal", "json"])
def test_a_closed_pipe_is_no_verdict(format_name):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*MOOT, "review", "--format", format_name]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_cache_drops_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setattr("moot.store.cache.MAX_BYTES", 4_000)
    cache = ReplyCache()
    for key in "abc":
        cache.put(key, b"x" * 1_000)
    cache.get("a")
    cache.put("d", b"x" * 1_000)
    assert [key for key in "abcd" if cache.get(key)] == ["a", "c", "d"]
