"""Which changes a push comes to. Git itself writes the list of refs, to a hook that saves it."""

import pytest

from moot.change.git import Repository
from moot.hooks import push
from support.hooks import SECRET, attempt


@pytest.fixture
def changes(pushed):
    hook = pushed.root / ".git/hooks/pre-push"
    hook.write_text('#!/bin/sh\n{ echo "$1"; echo "$2"; cat; } > .git/given\nexit 1\n')
    hook.chmod(0o755)

    def of(*arguments):
        attempt("push", *arguments)
        remote, url, *lines = (pushed.root / ".git/given").read_text().splitlines()
        return list(push.changes(Repository.find("."), push.from_git(remote, url, lines)))

    return of


def paths(changes):
    return [[file.path for file in change.files] for change in changes]


def test_only_new_commits_whatever_is_checked_out(pushed, changes):
    pushed.commit({"a.py": "a\n"})
    pushed.commit({"b.py": "b\n"})
    pushed.commit({"kept_back.py": "c\n"})
    pushed.stage({"staged.py": "d\n"})
    [change] = changes("origin", "HEAD~:main")
    assert (paths([change]), change.description) == ([["a.py", "b.py"]], "2 commits pushed to main")


@pytest.mark.parametrize("remote", ["origin", "../remote.git"])
def test_a_new_branch_starts_where_the_remote_ends(pushed, changes, remote):
    pushed.commit({"unpushed_on_main.py": "a\n"})
    pushed.git("switch", "-qc", "topic")
    pushed.commit({"b.py": "b\n"})
    assert paths(changes(remote, "topic")) == [["b.py", "unpushed_on_main.py"]]


def test_a_first_push_to_another_remote_is_all_of_history(pushed, changes):
    pushed.git("init", "-q", "--bare", "../public.git")
    pushed.git("remote", "add", "public", "../public.git")
    assert paths(changes("public", "main")) == [["first.py"]]


@pytest.mark.parametrize("old_tip_is_known", [True, False])
def test_a_force_push_leaves_out_what_it_discards(pushed, changes, old_tip_is_known):
    if old_tip_is_known:
        pushed.commit({"discarded.py": "a\n"})
        pushed.git("push", "-q", "--no-verify")
        pushed.git("reset", "-q", "--hard", "HEAD~")
    else:
        theirs = pushed.git("-C", "../remote.git", "commit-tree", "main:", "-p", "main", "-m", "y")
        pushed.git("-C", "../remote.git", "update-ref", "refs/heads/main", theirs.strip())
    pushed.commit({"b.py": "b\n"})
    assert paths(changes("--force")) == [["b.py"]]


def test_one_tip_is_reviewed_once_and_old_commits_never(pushed, changes):
    pushed.git("branch", "old")
    pushed.commit({"a.py": "a\n"})
    pushed.git("tag", "-a", "v1", "-m", "v1")
    pushed.git("tag", "blob", "HEAD:a.py")
    assert paths(changes("origin", "main", "v1", "blob", "old")) == [["a.py"]]


@pytest.mark.parametrize("conflict", [False, True])
def test_merging_main_brings_only_the_resolution_and_new_work(pushed, changes, conflict):
    pushed.git("switch", "-qc", "topic")
    pushed.commit({"earlier.py": "a\n", "first.py": "FIRST = 2\n"})
    pushed.git("switch", "-q", "main")
    pushed.commit({"theirs.py": "b\n"} | ({"first.py": "FIRST = 3\n"} if conflict else {}))
    pushed.git("push", "-q", "--no-verify", "origin", "main", "topic")
    pushed.git("switch", "-q", "topic")
    pushed.commit({"new.py": "c\n"})
    attempt("merge", "--no-commit", "main")
    pushed.commit({"first.py": "FIRST = 5\n"} if conflict else {})
    assert paths(changes("origin", "topic")) == [["first.py"] * conflict + ["new.py"]]


def test_a_secret_that_a_later_commit_removes_is_still_reviewed(pushed, changes):
    leak = pushed.commit({"a.py": SECRET, "b.py": "b\n"})
    pushed.commit({"b.py": "c\n"})
    pushed.commit({"a.py": "KEY = None\n"})
    found = changes()
    assert paths(found) == [["a.py", "b.py"], ["a.py"]]
    assert found[1].description.startswith(leak[:7])
    assert found[1].files[0].after == SECRET
