"""Sequential requests, CPU time and peak memory of a review that talks to a forge or a remote.

    python benchmarks/round_trips.py [--size N]

The forges are the tests' loopback stand-ins; on a real network, each request is one more wait.
The remote is a folder behind a stand-in for ssh that takes a second to connect, so the hook's
wall time gives its sequential connections.
"""

import argparse
import os
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from growth import MOOT, REVIEW, Model, git, module, modules, write
from measuring import measured

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.forges import GitHub, GitLab
from support.repo import Repo
from support.server import Server

SLOW_SSH = """sh -c 'sleep 1; shift $(($# - 1)); exec sh -c "$1"' -"""


def row(label, counts, command):
    """`counts` gives its words once the command has run."""
    usage = measured(command)
    if usage.code not in (0, 1) or "Traceback" in usage.output:
        sys.exit(f"{label} failed:\n{usage.output}")
    print(f"{label:44} {counts(usage):42} {usage.cpu_seconds:5.2f} s {usage.megabytes:4.0f} MB")


def posting(kind, size, folder):
    repo, model, servers = Repo(folder), Model(), []
    os.chdir(folder)
    repo.commit({"a.py": module(size)})
    repo.git("switch", "-qc", "feature")
    repo.commit({"a.py": module(size, "-")})
    repo.git("remote", "add", "origin", ".")
    forge = kind(repo, lambda script: servers.append(Server(script)) or servers[0])
    lines = forge.diff_lines("a.py")
    forge.diff_lines = lambda path: lines

    def counts(usage):
        calls = [(it.method, it.path) for it in forge.server.received]
        forge.server.received.clear()
        writes = sum(method != "GET" for method, _ in calls)
        return f"{len(calls):3} requests, {writes:3} not GET"

    with closing(Server(model)) as seat, closing(forge.server):
        for label, sign in (("first post", "-"), ("rerun", "-"), ("all fixed", "+")):
            model.finds = sign == "-"
            repo.commit({"a.py": module(size, sign)})
            os.environ.update(forge.ci(Path.home()), OPENAI_BASE_URL=f"{seat.url}/v1")
            row(f"{kind.__name__}, {size:,} issues, {label}", counts, [*REVIEW, "--post"])


def pushing(size, folder):
    """To a remote that has `size` other branches, which this clone has never fetched."""
    remote, trace = folder / "remote.git", Path.home() / "trace"
    git("init", "-qb", "main", folder / "clone")
    os.chdir(folder / "clone")
    write(modules(1))
    git("commit", "-qm", "Start")
    git("clone", "-q", "--bare", ".", remote)
    git("remote", "add", "origin", remote)
    git("fetch", "-q")
    os.environ.update(GIT_SSH_COMMAND=SLOW_SSH, GIT_SSH_VARIANT="ssh")

    def counts(usage):
        started = [it for it in trace.read_text().splitlines() if "built-in: git" in it]
        trace.unlink()
        asked = sum("git upload-pack" in it for it in started)
        return f"{asked:3} connections in {usage.seconds:.1f} s, {len(started)} runs of git"

    for label, branches in (("nothing new there", []), ("others have pushed", range(size))):
        for name in [*(f"theirs{n}" for n in branches), *(["main"] if branches else [])]:
            _commit_on(remote, name)
        write({"a.py": module(3) + f"# {label}\n"})
        git("commit", "-qm", "Change")
        refs = f"HEAD $(git rev-parse HEAD) refs/heads/topic {'0' * 40}"
        hook = f"echo {refs} | GIT_TRACE={trace} {MOOT} hook run pre-push origin host:{remote}"
        row(f"pre-push, {len(branches):,} branches, {label}", counts, ["sh", "-c", hook])


def _commit_on(remote, branch):
    commit = f"$(git commit-tree main^{{tree}} -p main -m {branch})"
    measured(["sh", "-c", f"git update-ref refs/heads/{branch} {commit}"], remote)


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--size", type=int, default=5, help="of the smallest case")
    size = parser.parse_args().size
    person = {"NAME": "Benchmark", "EMAIL": "benchmark@example.com"}
    clean = {f"GIT_{who}_{key}": person[key] for who in ("AUTHOR", "COMMITTER") for key in person}
    clean |= {name: os.environ[name] for name in os.environ.keys() & {"PATH", "PYTHONPATH"}}
    for case in (partial(posting, GitHub), partial(posting, GitLab), pushing):
        for times in (1, 10, 100):
            with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as folder:
                os.environ.clear()
                os.environ.update(clean, HOME=home, OPENAI_API_KEY="fake")
                case(size * times, Path(folder))


if __name__ == "__main__":
    main()
