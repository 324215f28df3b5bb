"""Which changes a push comes to. Git itself writes the list of refs, to a hook that saves it."""

import pytest

from moot.change.git import Repository
from moot.hooks import push, remote
from support.hooks import SECRET, attempt


@pytest.fixture
def changes(pushed):
    hook = pushed.root / ".git/hooks/pre-push"
    hook.write_text('#!/bin/sh\n{ echo "$1"; echo "$2"; cat; } > .git/given\nexit 1\n')
    hook.chmod(0o755)

    def of(*arguments):
        attempt("push", *arguments)
        remote, url, *lines = (pushed.root / ".git/given").read_text().splitlines()
        given = push.from_git(remote, url, lines)
        return list(push.changes(Repository.find("."), given, of.warnings.append))

    of.warnings = []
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


@pytest.mark.parametrize("target", ["origin", "../remote.git"])
def test_a_new_branch_starts_where_the_remote_ends(pushed, changes, target):
    pushed.commit({"unpushed_on_main.py": "a\n"})
    pushed.git("switch", "-qc", "topic")
    pushed.commit({"b.py": "b\n"})
    assert paths(changes(target, "topic")) == [["b.py", "unpushed_on_main.py"]]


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
    assert paths(changes("origin", "main", "v1", "old")) == [["a.py"]]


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


def advance(repo, branch, at="../remote.git"):
    """Someone else's commit, which this clone lacks."""
    theirs = repo.git("-C", at, "commit-tree", f"{branch}:", "-p", branch, "-m", "theirs")
    repo.git("-C", at, "update-ref", f"refs/heads/{branch}", theirs.strip())


def on_branch(repo, name, files, *remotes):
    repo.git("switch", "-qc", name)
    commit = repo.commit(files)
    for target in remotes:
        repo.git("push", "-q", "--no-verify", target, name)
    return commit


def test_a_change_has_its_commits_its_branch_and_the_rules_of_the_remotes_main(pushed, changes):
    pushed.commit({"moot.toml": "# main\n"})
    pushed.git("push", "-q", "--no-verify")
    pushed.commit({"moot.toml": "# not pushed\n"})
    on_branch(pushed, "topic", {"moot.toml": "# topic\n"}, "origin")
    commits = pushed.commit({"a.py": "a\n"}), pushed.commit({"b.py": "b\n"})
    for source in ("topic", "HEAD"):
        [change] = changes("origin", f"{source}:topic")
        assert (change.commits, change.branch) == (commits[::-1], "refs/heads/topic")
        assert change.rules_texts(["moot.toml"]) == {"moot.toml": "# main\n"}
    # Only where the remote has none of the branch does the push hold all of its work.
    assert not change.whole
    pushed.git("-C", "../remote.git", "branch", "-qD", "topic")
    assert changes("origin", "topic")[0].whole


def test_a_line_separator_in_a_branchs_name_does_not_make_it_the_main_one(pushed, changes):
    on_branch(pushed, "main\u2028x", {"moot.toml": "# topic\n"}, "origin")
    pushed.commit({"a.py": "a\n"})
    [change] = changes("origin", "HEAD:topic")
    assert change.rules_texts(["moot.toml"]) == {}


def test_the_main_branch_is_the_one_that_the_remote_names(pushed, changes):
    on_branch(pushed, "stable", {"moot.toml": "# stable\n"}, "origin")
    pushed.git("-C", "../remote.git", "symbolic-ref", "HEAD", "refs/heads/stable")
    advance(pushed, "stable")
    pushed.git("switch", "-q", "main")
    pushed.commit({"a.py": "a\n"})
    [change] = changes()
    assert change.rules_texts(["moot.toml"]) == {"moot.toml": "# stable\n"}


@pytest.mark.parametrize("busy", [False, True])
def test_a_branch_that_the_remote_has_dropped_is_reviewed_again(pushed, changes, busy):
    pushed.git("push", "-q", "--no-verify", "origin", "main:other")
    on_branch(pushed, "topic", {"a.py": "a\n"}, "origin")
    pushed.git("-C", "../remote.git", "branch", "-qD", "topic")
    if busy:
        advance(pushed, "other")
    assert paths(changes("origin", "topic")) == [["a.py"]]


def test_tips_that_this_clone_lacks_are_fetched_and_no_ref_moves(pushed, changes):
    on_branch(pushed, "theirs", {"theirs.py": "a\n"}, "../remote.git")
    on_branch(pushed, "mine", {"mine.py": "b\n"})
    advance(pushed, "main")
    advance(pushed, "theirs")
    refs = pushed.git("show-ref")
    assert paths(changes("origin", "mine")) == [["mine.py"]]
    assert (pushed.git("show-ref"), changes.warnings) == (refs, [])
    assert not (pushed.root / ".git/FETCH_HEAD").exists()


def test_a_branch_that_has_no_bearing_on_the_push_is_not_fetched(pushed, changes):
    pushed.git("push", "-q", "--no-verify", "origin", "main:pages")
    advance(pushed, "pages")
    pushed.commit({"a.py": "a\n"})
    assert paths(changes()) == [["a.py"]]
    assert not Repository.find(".").commit(pushed.git("ls-remote", "origin", "pages").split()[0])


@pytest.mark.parametrize("ssh", ["false", "sleep 60;"])
def test_a_silent_remote_is_taken_to_have_only_its_main(pushed, monkeypatch, ssh):
    tip = on_branch(pushed, "topic", {"a.py": "a\n"}, "origin")
    monkeypatch.setenv("GIT_SSH_COMMAND", ssh)
    monkeypatch.setattr(remote, "TIMEOUT", 0.2)
    warnings = []

    def pushing(*names):
        refs = [f"refs/heads/topic {tip} refs/heads/{name} {'0' * 40}" for name in names]
        given = push.from_git("origin", "host.invalid:a.git", refs)
        return paths(push.changes(Repository.find("."), given, warnings.append))

    assert pushing("topic") == [["a.py"]]
    assert "origin did not answer" in warnings[0]
    # Here git itself has heard that there is no main.
    assert pushing("main") == [["a.py", "first.py"]]


@pytest.mark.parametrize(("name", "exempt"), [("upstream", True), ("private", False)])
def test_a_fork_is_not_judged_on_what_upstream_has(pushed, changes, name, exempt):
    pushed.git("clone", "-q", "--bare", ".", "../other.git")
    pushed.git("remote", "add", name, "../other.git")
    pushed.commit({"theirs.py": "a\n", "moot.toml": "# theirs\n"})
    pushed.git("push", "-q", "--no-verify", name, "main")
    advance(pushed, "main", "../other.git")
    on_branch(pushed, "topic", {"mine.py": "b\n"})
    [change] = changes("origin", "topic")
    assert ("theirs.py" not in paths([change])[0]) == exempt
    assert bool(change.rules_texts(["moot.toml"])) == exempt


def test_origin_is_upstream_where_pushes_go_elsewhere_by_default(pushed, changes):
    pushed.git("init", "-q", "--bare", "../fork.git")
    pushed.git("remote", "add", "fork", "../fork.git")
    pushed.git("config", "remote.pushDefault", "fork")
    on_branch(pushed, "topic", {"mine.py": "b\n"})
    assert paths(changes("fork", "topic")) == [["mine.py"]]


def test_a_commit_that_the_remote_has_only_under_a_tag_is_not_new(pushed, changes):
    pushed.commit({"released.py": "a\n"})
    pushed.git("tag", "-a", "v1", "-m", "v1")
    pushed.git("push", "-q", "--no-verify", "origin", "v1")
    pushed.commit({"b.py": "b\n"})
    assert paths(changes()) == [["b.py"]]


def test_a_tag_of_a_file_or_a_folder_is_reviewed(pushed, changes):
    pushed.commit({"keys/a.py": SECRET})
    pushed.git("tag", "-a", "file", "-m", "x", "HEAD:keys/a.py")
    pushed.git("tag", "folder", "HEAD:keys")
    found = changes("origin", "file", "folder")
    assert paths(found) == [["file"], ["a.py"]]
    assert {change.files[0].after for change in found} == {SECRET}


def test_a_replaced_commit_is_reviewed_as_it_is_sent(pushed, changes):
    sent = pushed.commit({"a.py": SECRET})
    pushed.git(
        "replace", sent, pushed.git("commit-tree", "HEAD~:", "-p", "HEAD~", "-m", "x").strip()
    )
    assert paths(changes()) == [["a.py"]]
