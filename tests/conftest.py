"""Every test gets an empty home, no keys, and no git settings but an author."""

import io
import json
import os
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

from moot.cli import run
from support.repo import Repo
from support.server import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

pytest_plugins = ["support.council"]

KEPT_VARIABLES = ("PATH", "TMPDIR", "SYSTEMROOT", "OPENBLAS_", "PYTEST_", "MOOT_TEST_")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if not name.startswith(KEPT_VARIABLES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test Author")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "author@example.com")
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """An empty repository, which is also the current folder."""
    made = Repo(tmp_path / "repo")
    monkeypatch.chdir(made.root)
    return made


@pytest.fixture
def serve():
    """`serve(script)` starts a loopback server for the length of the test."""
    servers = []

    def start(script):
        servers.append(Server(script))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    """`cli("review", "--staged")` runs the command line in this process."""

    def invoke(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin), encoding="utf-8"))
        code = run([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return invoke
