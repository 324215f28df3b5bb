"""What needs no sandbox: failing closed, and the parts that only read."""

import shutil
from pathlib import Path

import pytest

from moot.config import load_config
from moot.reviewers.tests import junit, roles
from moot.reviewers.tests.junit import CaseResult
from moot.sandbox import SandboxError, seatbelt
from moot.sandbox.cell import Cell
from moot.sandbox.view import View
from moot.workspace.snapshots import PLAIN, Entry
from support.sandbox import run


@pytest.fixture
def only_git(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr("sys.platform", "linux")
    return folder


def test_without_bubblewrap_nothing_runs(repo, only_git, tmp_path, monkeypatch):
    repo.commit({"bin/bwrap": f"#!/bin/sh\necho >{tmp_path}/ran\n"})
    (repo.root / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"bin:{repo.root}/bin:{only_git}")
    with pytest.raises(SandboxError, match="apt install bubblewrap"):
        run(repo, f"echo >{tmp_path}/ran")
    assert not (tmp_path / "ran").exists()


def test_a_wrapper_that_confines_nothing_runs_nothing(repo, tmp_path):
    repo.commit({"a": ""})
    with pytest.raises(SandboxError, match="self-test"):
        run(repo, f"echo >{tmp_path}/ran", wrapper=("sh", "-c", 'cd "$0" && "$@"', "{copy}"))
    assert not (tmp_path / "ran").exists()


def test_init_leaves_out_a_table_that_would_make_reviews_incomplete(cli, repo, only_git):
    repo.commit({"go.mod": "module a\n"})
    result = cli("init", "--yes", "--repo", "-m", "vllm:m")
    assert 'test = "go test ./..."' in result.out
    assert "apt install bubblewrap" in result.out
    assert (result.code, load_config(repo.root).config.run) == (0, None)


def test_seatbelt_gets_paths_as_parameters(tmp_path):
    odd = Path('/opt/") (allow default) ("')
    view = View(root=Path("/opt/repo"), home=Path("/h"), readable=(odd,), hidden=(), env={})
    _, _, profile, *parameters = seatbelt.command_line(Cell(tmp_path), view)
    assert "(deny default)" in profile
    assert "allow default" not in profile
    assert "network" not in profile
    assert f"-DPATH_3={odd}" in parameters
    assert profile.endswith('(deny file-read-data (subpath (param "PATH_4")))')


REPORT = """<?xml version="1.0" encoding="{}"?>
<testsuites><testsuite name="s">
  <testcase classname="m" name="añ[1]"/><testcase classname="m" name="b"><skipped/></testcase>
  <testcase name="twice"><failure/></testcase><testcase name="twice"/>
  <testsuite name="inner"><testcase classname="test" name="c"><error/></testcase></testsuite>
</testsuite></testsuites>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_junit_results(encoding):
    others = [b"<coverage><testcase name='x'/></coverage>", b"<testsuite><testcase", b""]
    assert junit.results([REPORT.format(encoding).encode(encoding), *others]) == {
        "m::añ[1]": CaseResult.PASSED,
        "m::b": CaseResult.SKIPPED,
        "twice": CaseResult.FAILED,
        "s::inner::c": CaseResult.ERROR,
    }


PACKAGE = '{\n  "main": "a.js",\n  "scripts": {\n    "test": "sh ci/check.sh"\n  }\n}\n'
PYPROJECT = '[project]\nname = "a"\n\n[tool.pytest.ini_options]\naddopts = "-q"\n'
PROJECT = {
    "package.json": PACKAGE,
    "pyproject.toml": PYPROJECT,
    "ci/check.sh": "node app.js limits.txt <inputs.txt\n",
    "app.js": "read('limits.txt')\n",
    "src/check.py": "",
    "limits.txt": "",
    "inputs.txt": "",
    "data/expected_output.csv": "",
    "jest.config.js": "",
    "src/snapshot.py": "",
}


@pytest.mark.parametrize(
    ("path", "text", "role"),
    [
        ("package.json", PACKAGE.replace("sh ci/check.sh", "true"), "tests"),
        ("package.json", PACKAGE.replace("a.js", "b.js"), "source"),
        ("package.json", PACKAGE.replace("a.js", "b.js").replace("sh ci", "ci"), "doubtful"),
        ("Makefile", "ALLOWED_FAILURES = billing\n", "tests"),
        ("pyproject.toml", PYPROJECT.replace("-q", "-k fast"), "tests"),
        ("pyproject.toml", PYPROJECT.replace('"a"', '"b"'), "source"),
        ("ci/check.sh", "x", "tests"),
        ("jest.config.js", "x", "tests"),
        ("data/expected_output.csv", "x", "tests"),
        ("inputs.txt", "x", "doubtful"),
        ("limits.txt", "x", "source"),
        ("app.js", "x", "source"),
        ("docs/reference.md", "x", "source"),
        ("src/check.py", "x", "source"),
        ("src/snapshot.py", "x", "source"),
    ],
)
def test_what_counts_as_a_test(path, text, role):
    sides = (PROJECT, PROJECT | {path: text})
    old, new = ({name: Entry(PLAIN, body) for name, body in side.items()} for side in sides)
    blobs = {body: body.encode() for side in sides for body in side.values()}
    assert getattr(roles.sort(old, new, blobs, "npm test"), role) == {path}
