"""The real pre-commit program installs moot from a git repository and runs both hooks."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.hooks import SECRET, add_remote, attempt, two_branches
from support.repo import Repo

ROOT = Path(__file__).parents[2]


def test_both_hooks_stop_a_secret_and_pass_clean_work(repo, tmp_path, monkeypatch):
    source = Repo(tmp_path / "moot")
    shutil.copytree(ROOT / "src", source.root / "src", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, source.root)
    hooks = [{"id": "moot"}, {"id": "moot-push"}]
    config = {"repos": [{"repo": str(source.root), "rev": source.commit({}), "hooks": hooks}]}
    repo.commit({".pre-commit-config.yaml": json.dumps(config)})
    add_remote(repo)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", os.environ["MOOT_TEST_WHEELS"])
    subprocess.run(["pre-commit", "install", "-t", "pre-commit", "-t", "pre-push"], check=True)

    repo.stage({"a.py": SECRET})
    code, said = attempt("commit", "-m", "x")
    assert (code, "a.py:1" in said) == (1, True), said
    repo.git("commit", "-q", "--no-verify", "-m", "x")
    repo.git("init", "-q", "--bare", "../empty.git")
    for target in (("origin", "main"), ("origin", "main:new"), ("../empty.git", "main")):
        code, said = attempt("push", *target)
        assert (code, "a.py:1" in said) == (1, True), said

    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.commit({"a.py": "KEY = None\n"})
    code, said = attempt("push")
    assert (code, "1 commit pushed to main" in said) == (0, True), said
    assert "only the first ref" in said


@pytest.mark.parametrize("moot_first", [False, True])
def test_moots_own_hook_beside_it_hears_every_ref(repo, cli, moot_first):
    repo.commit({".pre-commit-config.yaml": "repos: []\n"})
    two_branches(add_remote(repo))
    installs = [
        lambda: subprocess.run(["pre-commit", "install", "-t", "pre-push"], check=True),
        lambda: cli("hook", "install", "pre-push"),
    ]
    for install in installs[:: -1 if moot_first else 1]:
        install()
    code, said = attempt("push", "origin", "good", "bad")
    assert (code, "bad.py:1" in said) == (1, True), said
    assert attempt("push", "origin", "good")[0] == 0

    assert "Removed" in cli("hook", "uninstall", "pre-push").out
    assert "pre-commit.com" in Path(".git/hooks/pre-push").read_text()
    assert attempt("push", "origin", "bad")[0] == 0
