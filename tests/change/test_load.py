import os
import subprocess
import sys
from pathlib import Path

import pytest

from moot.change import diff
from moot.change.git import Repository
from moot.change.load import load_between, load_change
from moot.errors import UsageError
from support.diffs import NEW, OLD
from support.repo import Repo


def load(folder=".", **options):
    return load_change(Repository.find(folder), **options)


def sides(change):
    return {file.path: (file.before, file.after) for file in change.files}


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def feature(repo):
    """A branch of two commits, while main has moved on."""
    repo.commit({"app.py": OLD})
    repo.git("branch", "feature")
    repo.commit({"later.py": "on main\n"})
    repo.git("switch", "-q", "feature")
    repo.commit({"app.py": NEW})
    repo.commit({"pkg/new.py": "x = 1\n"})
    return repo


BRANCH = {"app.py": (OLD, NEW), "pkg/new.py": ("", "x = 1\n")}


@pytest.fixture
def landed(feature):
    """The same branch, with its commits on main."""
    feature.git("branch", "-f", "main")
    return feature


class TestTheDefault:
    def test_commits_and_uncommitted_work_together_stay_untouched(self, feature):
        feature.stage({"app.py": "staged\n", ".gitignore": "*.log\n"})
        feature.write({"app.py": "edited\n", "pkg/[n]ew *.py": "y\n", "empty": "", "a.log": "z\n"})
        before = snapshot(feature.root)
        change = load("pkg")
        assert change.description == "feature and uncommitted work against its merge base with main"
        assert sides(change) == {
            ".gitignore": ("", "*.log\n"),
            "app.py": (OLD, "edited\n"),
            "pkg/new.py": ("", "x = 1\n"),
            "empty": ("", ""),
            "pkg/[n]ew *.py": ("", "y\n"),
        }
        assert snapshot(feature.root) == before

    def test_the_branch_alone(self, feature):
        os.utime("app.py", (1, 1))
        Repo(feature.root / "nested")
        change = load()
        assert change.description == "feature against its merge base with main"
        assert sides(change) == BRANCH

    def test_the_reviews_own_output_is_not_the_work(self, feature):
        feature.write({"redirected.json": "", "pkg/last.md": "The last review\n"})
        assert sides(load(reports=[Path("pkg/last.md")])) == BRANCH
        assert sides(load()).keys() == {"redirected.json", "pkg/last.md", *BRANCH}

    def test_then_the_last_commit(self, feature):
        feature.git("switch", "-q", "main")
        feature.git("branch", "master", "HEAD~1")
        change = load()
        assert change.description.startswith("the last commit, ")
        assert sides(change) == {"later.py": ("", "on main\n")}

    def test_a_clone_compares_with_the_remotes_own_main_branch(self, feature, tmp_path):
        feature.git("clone", "-q", ".", str(tmp_path / "clone"))
        clone = Repo(tmp_path / "clone")
        clone.commit({"one": "1\n"})
        clone.commit({"two": "2\n"})
        change = load(clone.root)
        assert change.description == "feature against its merge base with origin/feature"
        assert sides(change).keys() == {"one", "two"}

    def test_before_the_first_commit(self, repo):
        assert load().files == ()
        repo.stage({"a.py": "a\n"})
        repo.write({"b.py": "b\n"})
        assert sides(load()) == {"a.py": ("", "a\n"), "b.py": ("", "b\n")}
        assert sides(load(staged=True)) == {"a.py": ("", "a\n")}

    def test_a_plain_move_is_a_rename(self, landed):
        landed.write({"app.py": None, "moved.py": NEW})
        [file] = load().files
        assert (file.old_path, file.path, file.hunks, file.after) == ("app.py", "moved.py", (), NEW)

    def test_files_and_folders_trade_places(self, landed):
        landed.write({"app.py": None, "pkg/new.py": None})
        (landed.root / "pkg").rmdir()
        landed.write({"app.py/inner": "a\n", "pkg": "b\n"})
        assert sides(load()) == {
            "app.py": (NEW, ""),
            "app.py/inner": ("", "a\n"),
            "pkg": ("", "b\n"),
            "pkg/new.py": ("x = 1\n", ""),
        }

    def test_a_sparse_checkout_deletes_nothing(self, landed):
        landed.git("sparse-checkout", "set", "--cone", "--sparse-index", "other")
        landed.write({"fresh.py": "x\n"})
        change = load()
        assert sides(change) == {"fresh.py": ("", "x\n")}
        assert change.base_texts(["pkg/new.py"]) == {"pkg/new.py": "x = 1\n"}

    def test_a_nested_repository_is_listed(self, landed):
        Repo(landed.root / "nested").commit({"inner.py": "x\n"})
        landed.write({"app.py": OLD})
        skipped = {file.path: file.skipped for file in load().files}
        assert skipped == {"app.py": None, "nested": "a repository of its own"}

    def test_a_link_is_never_followed(self, landed, tmp_path):
        (tmp_path / "outside").write_text("private\n")
        (landed.root / "link.py").symlink_to(tmp_path / "outside")
        change = load()
        assert [line.text for line in change.files[0].lines()] == [str(tmp_path / "outside")]
        assert change.head.read(["link.py", "../outside"]) == {}

    def test_a_name_that_is_not_utf8(self, landed):
        landed.git("config", "core.ignoreStat", "true")
        try:
            landed.write({os.fsdecode(b"caf\xe9.py"): "x\n"})
        except OSError:
            pytest.skip("this file system takes only UTF-8")
        assert sides(load()) == {"caf\\xe9.py": ("", "x\n")}


def test_staged_is_the_index_alone(feature):
    feature.stage({"app.py": "staged\n"})
    feature.write({"app.py": "edited\n", "intended.py": "x\n"})
    feature.git("add", "--intent-to-add", "intended.py")
    change = load(staged=True)
    assert sides(change) == {"app.py": (NEW, "staged\n")}
    assert change.head.search(["staged"]) == ["app.py"]
    assert load().files[1].path == "intended.py"


def test_commits_and_ranges(feature):
    assert sides(load(base="main")) == sides(load(base="main", head="feature")) == BRANCH
    assert sides(load(commit="main~1")) == {"app.py": ("", OLD)}
    assert load(base="HEAD").files == ()
    exact = load_between(Repository.find("."), "main", "feature", "the push")
    assert sides(exact) == BRANCH | {"later.py": ("on main\n", "")}
    assert sides(load_between(Repository.find("."), None, "feature", "")).keys() == BRANCH.keys()
    assert sides(load(".git", base="main")) == BRANCH


def test_a_merge_is_what_it_brought_in(feature):
    feature.git("switch", "-q", "main")
    feature.git("merge", "-q", "--no-edit", "feature")
    feature.git("tag", "-a", "-m", "Release", "v1")
    change = load(commit="v1")
    assert sides(change) == BRANCH
    assert "first parent" in change.description


def test_a_conflict_in_progress(feature):
    feature.commit({"later.py": "on feature\n"})
    subprocess.run(["git", "merge", "main"], capture_output=True, check=False)
    assert "<<<<<<<" in sides(load())["later.py"][1]
    with pytest.raises(UsageError, match="conflict"):
        load(staged=True)


@pytest.mark.parametrize("options", [{"commit": "HEAD~1"}, {"staged": True}, {}])
def test_each_side_can_be_read_searched_and_put_on_disk(feature, options):
    feature.stage({"app.py": NEW + "more = 1\n"})
    head = load(**options).head
    text = NEW if "commit" in options else NEW + "more = 1\n"
    assert head.read(["app.py", "missing.py", "pkg", ""]) == {"app.py": text}
    assert head.search(["second", "secon", "-e"]) == ["app.py"]
    before = snapshot(feature.root)
    with head.on_disk() as folder:
        assert (folder / "app.py").read_text() == text
    assert snapshot(feature.root) == before


def test_base_text_is_never_the_changes_own(repo):
    repo.commit({"edited": "old\n", "kept": "\ufeffkept\r\n", "moved": OLD})
    repo.write({"edited": "new\n", "added": "new\n", "moved": None, "there": OLD})
    texts = load().base_texts(["edited", "kept", "added", "moved", "there", "missing"])
    assert texts == {"edited": "old\n", "kept": "kept\n", "moved": OLD}


def test_no_setting_changes_the_result_or_runs_a_program(feature, tmp_path, monkeypatch):
    feature.commit(
        {".gitattributes": "*.py diff=spy\n", "gaps.py": "a\n\nb\n", "nul.py": "\0" + OLD}
    )
    feature.write({"app.py": OLD, "gaps.py": "a\n\nc\n", "é.py": "x\n", "nul.py": "\0" + NEW})
    expected = load().files
    spy = feature.root / ".git/hooks/post-index-change"
    spy.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    spy.chmod(0o755)
    settings = f"""
        diff.external={spy} diff.spy.command={spy} diff.spy.textconv={spy} core.fsmonitor={spy}
        color.ui=always diff.noprefix=true diff.mnemonicPrefix=true diff.context=0
        diff.interHunkContext=50 diff.relative=true diff.renames=copies diff.orderFile=missing
        diff.suppressBlankEmpty=true diff.algorithm=patience core.quotePath=false core.abbrev=5
        core.bigFileThreshold=1 core.splitIndex=true status.showUntrackedFiles=no
        grep.lineNumber=true grep.patternType=perl diff.submodule=log
    """
    for setting in settings.split():
        feature.git("config", "--global", *setting.split("="))
    monkeypatch.setenv("GIT_EXTERNAL_DIFF", str(spy))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    before = snapshot(feature.root)
    change = load("pkg")
    assert change.files == expected
    assert change.head.search(["c"]) == ["gaps.py"]
    assert not (tmp_path / "ran").exists()
    assert snapshot(feature.root) == before


def test_autocrlf_shows_only_the_real_edit(landed):
    landed.git("config", "core.autocrlf", "true")
    landed.write({"app.py": (NEW + "last = 1\n").replace("\n", "\r\n")})
    [file] = load().files
    assert [line.text for line in file.added()] == ["last = 1"]
    assert file.after == NEW + "last = 1\n"


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize(("how", "paths"), [("-a", "app.py pkg/new.py"), ("app.py", "app.py")])
def test_a_hook_sees_what_is_being_committed(feature, tmp_path, how, paths, linked):
    script = (
        "from moot.change.load import *; "
        "print(*(f.path for f in load_change(Repository.find('.'), staged=True).files if f.after))"
    )
    hook = feature.root / ".git/hooks/pre-commit"
    hook.write_text(f'#!/bin/sh\ncd pkg && {sys.executable} -c "{script}" > {tmp_path}/seen\n')
    hook.chmod(0o755)
    if linked:
        feature.git("worktree", "add", "-q", str(tmp_path / "linked"))
        feature.root = tmp_path / "linked"
    feature.write({"app.py": OLD, "pkg/new.py": "x = 2\n"})
    feature.git("commit", "-m", "Edit", how)
    assert (tmp_path / "seen").read_text().strip() == paths


def test_sha256_repositories(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    Repo(tmp_path).write({"a.py": "a\n", "empty": ""})
    assert sides(load(tmp_path)) == {"a.py": ("", "a\n"), "empty": ("", "")}


def test_a_shallow_clone_works_or_says_how_to_deepen(feature, tmp_path):
    clone = tmp_path / "clone"
    feature.git("clone", "-q", "--depth=1", "--no-single-branch", feature.root.as_uri(), str(clone))
    for options in ({}, {"commit": "HEAD"}, {"base": "origin/main"}, {"base": "HEAD~1"}):
        with pytest.raises(UsageError, match=r"git fetch --(deepen|unshallow)"):
            load(clone, **options)
    feature.git("-C", str(clone), "fetch", "-q", "--deepen=1")
    assert sides(load(clone)) == {"pkg/new.py": ("", "x = 1\n")}
    (clone / "app.py").write_text(OLD)
    assert sides(load(clone)) == {"app.py": (NEW, OLD)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"base": "mian"}, "no commit 'mian'; did you mean 'main'"),
        ({"commit": "main..feature"}, "--base A --head B"),
        ({"commit": "--output=written"}, "no commit"),
        ({"commit": "HEAD\nHEAD"}, "no commit"),
        ({"commit": "HEAD:app.py"}, "no commit"),
        ({"commit": "x 12"}, "no commit"),
        ({"base": ""}, "no commit"),
        ({"base": "@{upstream}"}, "no upstream"),
        ({"head": "main"}, "--head needs --base"),
        ({"staged": True, "patch": b""}, "a patch and --staged"),
    ],
)
def test_bad_options(feature, options, message):
    with pytest.raises(UsageError, match=message):
        load(**options)


def test_without_a_repository_or_git(monkeypatch):
    with pytest.raises(UsageError, match="not a git repository"):
        load()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UsageError, match="git is not installed"):
        load()


def test_git_is_stopped_at_the_size_limit(repo, monkeypatch):
    monkeypatch.setattr(diff, "MAX_PATCH_BYTES", 1000)
    monkeypatch.setattr("moot.change.limits.MAX_PATCH_BYTES", 1000)
    repo.write({"big.py": "x = 1\n" * 100_000})
    with pytest.raises(UsageError, match="over the limit"):
        load()


def test_one_process_reads_every_object_and_outlives_an_error(feature, monkeypatch):
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda a, **k: started.append(a) or popen(a, **k))
    repository = Repository.find(".")
    change = load_change(repository, staged=True)
    assert change.rules_texts(["later.py"]) == {"later.py": "on main\n"}
    assert change.base_texts(["pkg/new.py"]) == {"pkg/new.py": "x = 1\n"}
    assert len(started) == 4
    with pytest.raises(UsageError, match="no upstream"):
        repository.commit("@{upstream}")
    assert change.base_texts(["app.py"]) == {"app.py": NEW}
