import asyncio
import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from moot.change.git import Repository
from moot.change.load import load_change
from moot.change.model import Change
from moot.errors import UsageError
from moot.findings import Role
from moot.models import process
from moot.models.base import SeatError, Seating
from moot.models.registry import make_model
from moot.models.settings import SeatSettings
from moot.reviewers.linter import Linter
from moot.workspace.files import Workspace
from support.models import REVIEW, ask, request, seat

# Reports each line that holds "bad", and each run of lines from "begin" to "end".
LINTER = """
results = []
for name in sys.argv[1:]:
    for number, line in enumerate(open(name), 1):
        start = number if "begin" in line or "bad" in line else locals().get("start")
        if "bad" in line or "end" in line:
            address = {"uri": "file://" + os.path.abspath(name)}
            place = {"artifactLocation": address, "region": {"startLine": start, "endLine": number}}
            results.append({"ruleId": "B1", "message": {"text": line.strip()},
                            "locations": [{"physicalLocation": place}]})
print(json.dumps({"version": "2.1.0", "runs": [{"results": results}]}))
sys.exit(bool(results))
"""


def linted(change, command, **settings):
    linter = Linter(
        Seating("lint", SeatSettings(command=command, **settings), os.environ),
        60,
        lambda: "The brief",
    )
    return asyncio.run(linter.review(change, Workspace(change))).findings


@pytest.fixture
def lint(repo, programs):
    programs("lint", LINTER)

    def run(*arguments, change=None, **settings):
        change = change or load_change(Repository.find(repo.root), staged=True)
        return [
            (it.path, it.line, it.rule)
            for it in linted(change, ("lint", *(arguments or ["{files}"])), **settings)
        ]

    return run


def test_it_lints_what_is_staged_and_only_the_changed_lines(repo, lint):
    repo.commit({"a.py": "bad old\n", "gone.py": "bad, and deleted\n"})
    repo.stage({"a.py": "bad old\nbad new\n", "gone.py": None, "-rf $(x).py": "bad\n"})
    repo.write({"a.py": "fine\n"})
    assert lint() == [("-rf $(x).py", 1, "B1"), ("a.py", 2, "B1")]


def test_scope_and_paths(repo, lint):
    repo.commit({"a.py": "bad old\n", "other.py": "bad\n"})
    repo.stage({"a.py": "bad old\nfine\n", "b.js": "bad\n"})
    everything = ("a.py", "other.py", "b.js")
    assert lint(*everything, paths=("*.py",)) == []
    assert lint(*everything, paths=("*.py",), scope="files") == [("a.py", 1, "B1")]
    assert len(lint(*everything, paths=("*.py",), scope="all")) == 3
    assert lint("it would crash on this", paths=("*.go",)) == []


def test_a_region_counts_if_the_change_is_inside_it(repo, lint):
    repo.commit({"a.py": "begin\n1\n2\nend\n", "b.py": "begin\n1\nend\n", "c.py": "1\nbad\n"})
    repo.stage({"a.py": "begin\n1\nnew\n2\nend\n", "b.py": "begin\nend\n", "c.py": "bad\n"})
    assert lint() == [("a.py", 3, "B1"), ("b.py", 2, "B1")]


def test_a_result_that_cannot_be_placed_is_kept(repo, lint, tmp_path):
    (outside := tmp_path / "a.py").write_text("bad\n")
    repo.stage({"a.py": "fine\n"})
    assert lint(str(outside)) == [(str(outside), 1, "B1")]


@pytest.mark.parametrize("arguments", [["{files}"], [os.devnull]])
def test_a_linter_cannot_pass_a_bare_patch(lint, arguments):
    patch = load_change(None, patch=b"--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x\n+bad\n")
    with pytest.raises(SeatError, match="no files to run on"):
        lint(*arguments, change=patch)


def test_a_program_that_reads_the_brief_needs_no_files(lint, programs):
    patch = load_change(None, patch=b"--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x\n+y\n")
    programs("lint", "sys.stdin.read(); print(json.dumps({'runs': [{'results': []}]}))")
    assert lint("--brief", change=patch) == []


def test_a_patch_that_is_not_applied_is_linted_in_a_copy(repo, lint):
    repo.commit({"a.py": "bad old\n"})
    repo.stage({"a.py": "bad old\nbad new\n", "new/b.py": "bad\n"})
    patch = repo.git("diff", "--staged").encode()
    repo.git("reset", "-q", "--hard")
    repository = Repository.find(".")
    found = lint(change=load_change(repository, patch=patch))
    assert found == [("a.py", 2, "B1"), ("new/b.py", 1, "B1")]
    assert repo.git("status", "--short") == ""
    patch += b"--- /dev/null\n+++ b/.git/config\n@@ -0,0 +1 @@\n+[core]\n"
    with pytest.raises(SeatError, match="no files to run on"):
        lint(change=load_change(repository, patch=patch))


def test_it_reads_the_brief_and_sees_only_the_secrets_that_it_is_passed(programs):
    programs("model", "print(json.dumps([sys.stdin.read(), dict(os.environ), os.listdir()]))")
    environ = {"OPENAI_API_KEY": "k", "GITHUB_TOKEN": "t", "ODD": "o", "MY_KEY": "long-secret"}
    reviewer = seat(environ, command=("model",), env=("MY_KEY",), family="mine")
    brief, seen, files = json.loads(ask(reviewer).text)
    assert (brief, files) == ("Find defects.\n\nthe change", [])
    assert {name: seen[name] for name in environ if name in seen} == {"MY_KEY": "***"}
    assert (reviewer.seat.role, reviewer.seat.family) == (Role.MODEL, "mine")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("raise KeyError('boom')", "exited with 1.*KeyError: 'boom'"),
        ("pass", "printed nothing"),
        ("print('{\"findings\": []}'); sys.exit(1)", "exited with 1"),
        (f"print({json.dumps(REVIEW)!r}); sys.exit(2)", "exited with 2"),
        ("while True: print('x' * 999)", "printed more than"),
    ],
)
def test_a_crash_is_a_failed_seat(programs, monkeypatch, source, message):
    monkeypatch.setattr(process, "MAX_REPLY_BYTES", 10_000)
    programs("tool", source)
    with pytest.raises(SeatError, match=message):
        linted(Change(files=()), ("tool",))
    with pytest.raises(SeatError, match=message):
        ask(seat(command=("tool",), family="mine"))


def test_a_relative_program_is_found_from_the_root(repo, programs, monkeypatch, tmp_path):
    repo.write({"sub/a.py": ""})
    programs("tool", f"print({json.dumps(REVIEW)!r}); sys.exit(1)").rename(repo.root / "tool")
    monkeypatch.chdir("sub")
    assert json.loads(ask(seat(command=("./tool",), family="f")).text) == REVIEW
    monkeypatch.chdir(tmp_path)
    elsewhere = make_model(
        "x", {"x": SeatSettings(command=("./tool",), family="f")}, {}, folder=repo.root
    )
    assert json.loads(ask(elsewhere).text) == REVIEW


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (("missing",), "not on PATH"),
        (("git status",), "no shell"),
        (("./missing",), "not a program"),
        (("git", "--files={files}"), "an argument of its own"),
    ],
)
def test_a_command_that_cannot_run(command, message):
    with pytest.raises(UsageError, match=message):
        seat(command=command)


def is_running(pid):
    state = subprocess.run(["/bin/ps", "-o", "stat=", "-p", pid], capture_output=True, check=False)
    return state.stdout.strip()[:1] not in (b"", b"Z")


@pytest.mark.parametrize("hangs", [True, False], ids=["cancelled", "finished"])
def test_its_children_end_with_it(programs, hangs):
    note = Path("child").absolute()
    programs(
        "tool",
        f"""
import signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if child := os.fork():
    print(child, file=open("{note}.new", "w"), end="", flush=True)
    os.rename("{note}.new", "{note}")
    print("{{}}")
time.sleep(60 if {hangs} or not child else 0)
""",
    )

    async def run():
        task = asyncio.create_task(seat(command=("tool",)).ask(request()))
        while not (note.exists() or task.done()):
            await asyncio.sleep(0.01)
        if hangs:
            task.cancel()
        await asyncio.wait([task], timeout=20)
        assert task.done()

    asyncio.run(run())
    deadline = time.monotonic() + 10
    while is_running(note.read_text()):
        assert time.monotonic() < deadline
