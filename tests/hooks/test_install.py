import os
import sys
from pathlib import Path

import pytest

from support.hooks import attempt


def test_install_and_uninstall_can_be_repeated(repo, cli):
    hook = repo.root / ".git/hooks/pre-push"
    assert [cli("hook", "install", "pre-push").code for _ in range(2)] == [0, 0]
    assert os.access(hook, os.X_OK)
    assert f"Removed {hook}" in cli("hook", "uninstall").out
    assert not hook.exists()
    assert "There is no pre-push hook" in cli("hook", "uninstall", "pre-push").out


@pytest.mark.parametrize("setting", ["tools/git hooks", "~/hooks"])
def test_core_hookspath_is_respected_from_a_subfolder(repo, cli, monkeypatch, setting):
    repo.git("config", "--global", "core.hooksPath", "overridden")
    repo.git("config", "core.hooksPath", setting)
    repo.write({"sub/a.py": ""})
    monkeypatch.chdir("sub")
    cli("hook", "install", "pre-commit")
    assert Path(repo.root, Path(setting).expanduser(), "pre-commit").exists()


def test_a_worktree_installs_where_git_looks(pushed, cli, monkeypatch):
    pushed.git("worktree", "add", "-q", "../second")
    monkeypatch.chdir("../second")
    cli("hook", "install", "pre-commit")
    assert (pushed.root / ".git/hooks/pre-commit").exists()


@pytest.mark.parametrize("kind", ["foreign", "edited", "broken link"])
def test_someones_hook_is_never_touched(repo, cli, kind):
    hook = repo.root / ".git/hooks/pre-commit"
    if kind == "broken link":
        hook.symlink_to("missing")
    else:
        cli("hook", "install", "pre-commit")
        ours = hook.read_bytes() if kind == "edited" else b"\xff"
        hook.write_bytes(ours + b"make lint\n")
    before = hook.lstat()

    refused = cli("hook", "install", "pre-commit")
    assert refused.code == 2
    assert "moot hook run pre-commit" in refused.err
    assert "alone" in cli("hook", "uninstall").out
    assert (hook.lstat().st_mtime_ns, hook.lstat().st_size) == (before.st_mtime_ns, before.st_size)


@pytest.mark.parametrize("setting", [os.devnull, ""])
def test_hooks_that_are_turned_off_give_the_cause(repo, cli, setting):
    repo.git("config", "core.hooksPath", setting)
    result = cli("hook", "install", "pre-commit")
    assert (result.code, "core.hooksPath" in result.err) == (2, True)


def test_a_hook_whose_python_is_gone_finds_moot_on_the_path(repo, cli, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", "/no such/python's")
    cli("hook", "install", "pre-commit")
    (tmp_path / "moot").write_text('#!/bin/sh\necho "other moot: $*"; exit 1\n')
    (tmp_path / "moot").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert attempt("commit", "--allow-empty", "-m", "x") == (1, "other moot: hook run pre-commit\n")


def test_under_husky_the_advice_names_the_script_that_it_runs(repo, cli):
    repo.write({".husky/_/h": "exit\n"})
    repo.git("config", "core.hooksPath", ".husky/_")
    result = cli("hook", "install", "pre-push")
    assert (result.code, ".husky/pre-push: moot hook run pre-push" in result.err) == (2, True)
