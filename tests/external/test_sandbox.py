"""The sandbox's limits, tried on files and loopback servers that each test makes."""

import asyncio
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from moot.findings import Script
from moot.sandbox import SandboxError, selftest
from moot.sandbox.box import Sandbox
from moot.sandbox.cell import Cell
from moot.sandbox.settings import RunSettings
from support.sandbox import run, runner_for, runs

READ = (sys.prefix, sys.base_prefix)
TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1C5"


@pytest.fixture
def repo(repo):
    repo.commit({"a.txt": "old\n", "dir/b.txt": "b\n"})
    repo.commit({"a.txt": "new\n"})
    return repo


def python(repo, code, **settings):
    return run(repo, f"{sys.executable} -c {shlex.quote(code)}", read=READ, **settings)


def alive(mark):
    """Whether a process has this word in its command line."""
    for line in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if mark.encode() in line.read_bytes():
                return True
    return False


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_no_network_but_a_loopback_of_its_own(repo, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as abstract:
        abstract.bind(name := f"\0moot-{uuid.uuid4()}")
        abstract.listen()
        code = f"""
from socket import *
print(socket().connect_ex({tcp.getsockname()}) != 0, socket(AF_UNIX).connect_ex({name!r}) != 0)
own = create_server(("127.0.0.1", 0))
print(socket().connect_ex(own.getsockname()) == 0, [name for _, name in if_nameindex()][0])
"""
        assert python(repo, code).output.split() == ["True", "True", "True", "lo"]


def test_no_home_no_variables_and_no_git(repo, tmp_path, monkeypatch):
    (Path.home() / "notes").write_text("canary")
    (tmp_path / "beside").write_text("canary")
    monkeypatch.setenv("SOME_SETTING", "canary")
    command = f"cat ~/notes ../beside; env; cat /proc/*/environ; ls -A {repo.root}"
    output = run(repo, command, env={"GIVEN": "yes"}).output
    assert "canary" not in output
    assert ".git" not in output
    assert "GIVEN=yes" in output


def test_a_toolchain_works_without_the_tokens_beside_it(repo, monkeypatch):
    tools = Path.home() / ".tools"
    for name, text in {
        "bin/greet": '#!/bin/sh\ncat "$(dirname "$0")/../lib/words"\n',
        "bin/credentials.toml": "canary",
        "lib/words": "hello\n",
        "credentials.toml": "canary",
        "etc/npmrc": "canary",
        "../.local/share/keys": "canary",
        "../.local/bin/greet-too": "#!/bin/sh\ngreet\n",
    }.items():
        (tools / name).parent.mkdir(parents=True, exist_ok=True)
        (tools / name).write_text(text)
        (tools / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tools}/bin:{Path.home()}/.local/bin:{os.environ['PATH']}")
    assert run(repo, "greet-too; find ~ -type f | xargs grep canary").output == "hello\n"


def test_nothing_outside_the_copy_is_written(repo, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    places = [shared / "x", tmp_path / "x", Path.home() / "x", repo.root / "x"]
    command = "; ".join(f"echo >{place}" for place in places) + "; echo changed >a.txt"
    done = run(repo, command, read=(str(shared),))
    assert "Read-only" in done.output
    assert not any(place.exists() for place in places)
    assert repo.git("status", "--porcelain") == ""


def test_no_capabilities_namespaces_or_keyrings(repo):
    code = """
import ctypes, os, platform
libc = ctypes.CDLL(None, use_errno=True)
print(*[line.split()[1] for line in open("/proc/self/status") if line.startswith("CapEff")])
print(libc.unshare(0x10000000), ctypes.get_errno())
print(libc.syscall(250 if platform.machine() == "x86_64" else 219, 0, -1, 1), ctypes.get_errno())
print(os.statvfs("/").f_flag & os.ST_RDONLY, os.statvfs("/dev").f_flag & os.ST_RDONLY)
"""
    assert python(repo, code).output.split("\n") == ["0" * 16, "-1 1", "-1 38", "1 1", ""]


def test_runs_see_nothing_of_each_other(repo):
    look = "find . ~ /tmp /dev/shm -printf '%p %m %y\n' | sort; cat a.txt dir/b.txt"
    litter = (
        "for d in . dir ~ /tmp /dev/shm; do echo >$d/left; done; cp -p a.txt was; echo NEW >a.txt; "
        "touch -r was a.txt; mkdir -p x/y; chmod 0 x; mv dir moved; ln -s moved dir; chmod 500 ."
    )
    first, littered, second = runs(repo, look, litter, look)
    assert (littered.exit, littered.output) == (0, "")
    assert first == second


def test_a_link_that_a_run_leaves_is_not_followed(repo, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "b.txt").write_text("mine")
    script = Script(command="cat dir/b.txt dir/c", path="dir/c", text="c\n")
    assert runs(repo, f"rm -r dir; ln -s {outside} dir", script)[1].output == "b\nc\n"
    assert [(file.name, file.read_text()) for file in outside.iterdir()] == [("b.txt", "mine")]


def test_time_is_bounded_and_nothing_outlives_a_run(repo):
    mark = f"30.{uuid.uuid4().int}"[:20]
    daemon = f"setsid sleep {mark} >/dev/null 2>&1 &"
    late, ended = runs(repo, f"{daemon} echo so far; sleep 30", daemon, timeout=1)
    assert (late.exit, ended.exit) == (None, 0)
    assert late.output.startswith("so far\n")
    assert "time ran out after 1 s" in late.output
    assert not alive(mark)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_moot(repo, tmp_path, number):
    digits = str(uuid.uuid4().int)[:12]
    (scratch := tmp_path / "scratch").mkdir()
    code = f"""
import signal
from types import SimpleNamespace
from support.sandbox import run
signal.signal(signal.SIGINT, signal.default_int_handler)
run(SimpleNamespace(root="."), "n={digits}; setsid sleep 30.$n & sleep 30")
"""
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1]), "TMPDIR": str(scratch)}
    with subprocess.Popen([sys.executable, "-c", code], env=env, stderr=subprocess.DEVNULL) as moot:
        until(lambda: alive(f"30.{digits}"))
        moot.send_signal(number)
        moot.wait(10)
    until(lambda: not alive(f"30.{digits}"))
    assert number == signal.SIGKILL or not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ("memory", "held = b'x' * 100_000_000"),
        ("memory", "os.fork(); os.fork(); held = b'x' * 25_000_000"),
        ("memory", "m = mmap.mmap(-1, 10**8); [m.write(b'x' * 10**6) for _ in range(100)]"),
        ("processes", "[os.fork() for _ in range(5)]"),
        ("processes", "[_thread.start_new_thread(time.sleep, (20,)) for _ in range(85)]"),
        ("disk", "[open(f'{n}', 'w').write('x' * 10**6) for n in range(12)]"),
        ("disk", "[open(f'/dev/shm/{n}', 'w').write('x' * 10**6) for n in range(12)]"),
        ("disk", "[open(f'/tmp/{n}', 'w') for n in range(3000)]"),
        ("disk", "f = tempfile.TemporaryFile(); f.write(b'x' * 12 * 10**6)"),
        ("disk", "os.write(os.memfd_create('m'), b'x' * 12 * 10**6)"),
    ],
)
def test_memory_processes_and_disk_are_bounded(repo, limit, code):
    program = f"import _thread, mmap, os, tempfile, time\n{code}\ntime.sleep(20)"
    done = python(repo, program, **{limit: {"memory": 64, "processes": 10, "disk": 8}[limit]})
    assert done.exit is None
    assert f"(`{limit}`)" in done.output


def test_processes_that_double_are_stopped(repo):
    done = run(
        repo,
        "f() { [ $1 = 0 ] && exec sleep 20; f $(($1 - 1)) & f $(($1 - 1)); }; f 9",
        processes=20,
    )
    assert "(`processes`)" in done.output


def test_one_file_cant_outrun_the_watch(repo):
    done = run(repo, "head -c 20000000 /dev/zero >big; wc -c <big", disk=1)
    assert done.exit is None or done.output.endswith(f"{2 * 2**20}\n")


def test_memory_that_is_only_reserved_doesnt_count(repo):
    script = "new WebAssembly.Memory({initial: 1}); setTimeout(() => console.log('fine'), 300)"
    assert run(repo, f'node -e "{script}"', memory=128).output == "fine\n"


def test_output_is_masked_keeps_both_ends_and_is_bounded(repo):
    long, endless = runs(repo, f"echo first; seq 200000; echo {TOKEN} last", "yes | head -c 99M")
    assert long.output.startswith("first\n1\n")
    assert long.output.endswith(" last\n")
    assert TOKEN not in long.output
    assert len(long.output) < 8_100
    assert endless.exit is None
    assert endless.output.endswith("it printed more than 64 MiB.]")


def test_runs_wait_their_turn_but_never_for_the_tests(repo):
    async def busy(runner):
        await runner.start()
        suites = [asyncio.create_task(runner.test("sleep 30", runner.new)) for _ in range(8)]
        scripts = (Script(command=f"cat p; echo {n}", path="p", text=f"{n}") for n in range(8))
        done = await asyncio.gather(*(runner.run(script, "new") for script in scripts))
        assert not any(suite.done() for suite in suites)
        return [each.output for each in done]

    with runner_for(repo) as runner:
        assert asyncio.run(busy(runner)) == [f"{n}{n}\n" for n in range(8)]


def test_a_long_lived_process_with_pipes(tmp_path):
    sandbox, cell = Sandbox(RunSettings(), tmp_path / "root"), Cell(tmp_path)
    asyncio.run(selftest.check(sandbox))
    cell.prepare()
    confined = sandbox.start(
        ["cat"], cell, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    )
    with confined.process as process:
        process.stdin.write(b"hello\n")
        assert process.stdout.readline() == b"hello\n"
        confined.close()
        assert process.poll() is not None


WRAPPER = """
    bwrap --unshare-all --die-with-parent --ro-bind /usr /usr --ro-bind-try /bin /bin
    --ro-bind-try /lib /lib --ro-bind-try /lib64 /lib64 --proc /proc --dev /dev
    --bind {copy} {repo} --chdir {repo}
"""


def test_a_wrapper_that_confines(repo):
    wrapper = (*WRAPPER.split(), "timeout", "{timeout}")
    quick, slow = runs(
        repo, "cat a.txt; echo $A", "sleep 30", wrapper=wrapper, env={"A": "1"}, timeout=1
    )
    assert (quick.output, slow.exit) == ("new\n1\n", None)


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ("--share-net", "can reach this machine's ports"),
        ("--ro-bind HOME HOME", "can read files outside"),
        ("--ro-bind {repo}/.git {repo}/.git", "can read the repository's .git"),
        ("--chdir /usr", "can't work in its copy"),
        ("--no-such-option", "can't start"),
    ],
)
def test_the_self_test_refuses_a_wrapper_that_leaks(repo, extra, said):
    wrapper = f"{WRAPPER} {extra}".replace("HOME", str(Path.home())).split()
    with pytest.raises(SandboxError, match=said):
        run(repo, "true", wrapper=tuple(wrapper))


def test_the_self_test_refuses_a_read_that_shows_other_runs(repo):
    with pytest.raises(SandboxError, match="`read`"):
        run(repo, "true", read=(tempfile.gettempdir(),))


def test_sides_that_cannot_be_read_make_the_review_incomplete(shop, models, cli, monkeypatch):
    """They are read while the models think, so the seat is still asked."""
    monkeypatch.setattr("moot.workspace.snapshots.MAX_BYTES", 1)
    settings = Path.home() / "moot.toml"
    settings.write_text("[run]\ntimeout = 30\n")
    result = cli("review", "-m", "openai:a", "--config", settings, "-f", "json")
    assert (result.code, models.names()) == (3, ["a"])
    assert "nothing could be run" in result.json["summary"]
