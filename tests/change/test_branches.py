"""Which work a review takes in, and which side its rules come from."""

import subprocess

import pytest

from moot.change.git import Repository
from moot.change.load import load_between, load_change
from moot.errors import UsageError


def load(folder=".", **options):
    return load_change(Repository.find(folder), **options)


def paths(change):
    return {file.path for file in change.files}


def rules(change):
    return change.rules_texts(["rules"]).get("rules")


def tip(repo, ref="HEAD"):
    return repo.git("rev-parse", ref).strip()


def push(repo, ref="main"):
    repo.git("update-ref", "refs/remotes/origin/main", ref)


def merge(*refs):
    subprocess.run(["git", "merge", "--no-commit", *refs], capture_output=True, check=False)


@pytest.fixture
def topic(repo):
    """A branch whose first commit rewrites the rules, while main has moved on."""
    repo.commit({"rules": "first\n", "shared.py": "one\n"})
    repo.git("branch", "topic")
    repo.commit({"rules": "main\n", "theirs.py": "theirs\n"})
    repo.git("switch", "-q", "topic")
    repo.commit({"rules": "topic\n"})
    repo.commit({"a.py": "a\n"})
    return repo


@pytest.mark.parametrize(
    ("options", "branch", "commits", "whole"),
    [
        ({}, "refs/heads/topic", 2, True),
        ({"base": "main"}, "refs/heads/topic", 2, True),
        ({"base": "HEAD~2", "head": "topic"}, "refs/heads/topic", 2, True),
        ({"base": "HEAD~1"}, "refs/heads/topic", 1, False),
        ({"base": "HEAD"}, "refs/heads/topic", 0, False),
        ({"base": "main", "head": "topic~1"}, None, 1, False),
        ({"staged": True}, "refs/heads/topic", 0, False),
        ({"commit": "HEAD"}, None, 1, False),
        ({"patch": b"--- /dev/null\n+++ b/c.py\n@@ -0,0 +1 @@\n+c\n"}, None, 0, False),
    ],
)
def test_rules_come_from_mains_tip(topic, options, branch, commits, whole):
    topic.stage({"b.py": "b\n"})
    change = load(**options)
    assert (rules(change), change.branch, change.whole) == ("main\n", branch, whole)
    assert len(change.commits) == commits


def test_commits_are_newest_first(topic):
    assert load().commits == (tip(topic), tip(topic, "HEAD~1"))


def test_a_detached_head_and_a_worktree(topic, tmp_path):
    topic.git("worktree", "add", "-q", "--detach", str(tmp_path / "aside"))
    change = load(tmp_path / "aside")
    assert (paths(change), rules(change), change.branch) == ({"rules", "a.py"}, "main\n", None)


def test_the_newer_copy_of_main_has_the_rules(topic):
    push(topic, "main~1")
    assert rules(load()) == "main\n"
    push(topic)
    topic.git("branch", "-f", "main", "main~1")
    assert rules(load()) == "main\n"


def test_a_forks_main_branch_is_not_ours(topic):
    push(topic)
    topic.git("update-ref", "refs/remotes/fork/main", "topic")
    topic.git("symbolic-ref", "refs/remotes/fork/HEAD", "refs/remotes/fork/main")
    assert (paths(load()), rules(load())) == ({"rules", "a.py"}, "main\n")


def test_unpushed_commits_on_main_write_no_rules(topic):
    topic.git("switch", "-q", "main")
    topic.stage({"b.py": "b\n"})
    assert (paths(load()), rules(load()), load().whole) == ({"b.py"}, "main\n", True)
    assert not load(base="HEAD~1").whole
    push(topic, "main~1")
    assert (paths(load()), load().whole) == ({"rules", "theirs.py", "b.py"}, True)
    assert rules(load()) == rules(load(staged=True)) == "first\n"
    topic.git("switch", "-qc", "later")
    assert rules(load(base="origin/main")) == "first\n"


def test_a_commit_that_main_holds_is_judged_by_the_rules_before_it(topic):
    assert rules(load(commit="main")) == "first\n"
    assert rules(load(commit="main~1")) is None
    earlier = tip(topic)
    topic.git("merge", "-q", "--no-edit", "-X", "ours", "main")
    assert rules(load(base=earlier)) == "first\n"


def test_a_patch_that_main_holds_brings_no_rules(topic):
    patch = topic.git("show", "main").encode()
    assert rules(load(patch=patch)) is None
    assert rules(load(patch=topic.git("show", "topic~1").encode())) == "main\n"
    topic.git("switch", "-q", "main")
    assert rules(load(patch=patch)) == "first\n"


def test_another_target_does_not_replace_main(topic):
    topic.git("branch", "release", "topic~1")
    change = load(base="release")
    assert (paths(change), rules(change), change.whole) == ({"a.py"}, "main\n", False)


def test_a_main_branch_of_another_name(topic):
    topic.git("branch", "-m", "main", "stable")
    assert rules(load(base="stable")) == "main\n"
    topic.git("config", "init.defaultBranch", "stable")
    assert (paths(load()), rules(load(staged=True))) == ({"rules", "a.py"}, "main\n")


def test_a_branch_with_no_history_in_common_is_read_in_full(topic):
    topic.git("switch", "-q", "--orphan", "pages")
    topic.commit({"rules": "pages\n"})
    topic.commit({"b.py": "b\n"})
    assert (paths(load()), rules(load())) == ({"rules", "b.py"}, "main\n")


def test_a_caller_can_name_every_side(topic):
    named = {"main": "main", "branch": "refs/pull/1/head", "commits": [tip(topic)]}
    change = load_between(Repository.find("."), "topic~1", "topic", "", **named)
    assert (rules(change), change.branch) == ("main\n", "refs/pull/1/head")
    assert change.commits == (tip(topic),)


def test_base_takes_in_uncommitted_work_unless_there_is_a_head(topic):
    topic.write({"b.py": "b\n"})
    assert paths(load(base="main")) == {"rules", "a.py", "b.py"}
    assert paths(load(base="main", head="HEAD")) == {"rules", "a.py"}


def test_a_stray_file_hides_nothing(topic):
    topic.write({".DS_Store": b"\0\1", "notes.txt": "x\n"})
    assert paths(load()) >= {"rules", "a.py"}
    topic.git("switch", "-q", "main")
    assert paths(load()) == {"rules", "theirs.py", ".DS_Store", "notes.txt"}
    assert (load().branch, load().whole) == ("refs/heads/main", False)


def test_a_tag_never_stands_for_a_branch(topic):
    push(topic)
    for name in ("main", "origin/main"):
        topic.git("tag", name, "refs/heads/topic")
        assert paths(load(base=name)) == paths(load(base=f"{name}~1")) == {"rules", "a.py"}
    topic.git("branch", "origin/main", "refs/heads/topic")
    with pytest.raises(UsageError, match="refs/heads/origin/main or refs/remotes/origin/main"):
        load(base="origin/main")


def test_a_merge_is_judged_on_what_it_adds(topic):
    merge("main")
    topic.stage({"rules": "both\n", "extra.py": "x\n"})
    change = load(staged=True)
    assert {file.path: [x.text for x in file.added()] for file in change.files} == {
        "extra.py": ["x"],
        "rules": ["both"],
    }
    assert rules(change) == "main\n"
    # The branch's own commits are still not on main.
    assert paths(load()) == paths(load(base="main")) == {"rules", "extra.py", "a.py"}


def test_an_octopus_merge(repo):
    repo.commit({"base.py": "x\n"})
    for name in ("one", "two"):
        repo.git("switch", "-qc", name, "main")
        repo.commit({f"{name}.py": f"{name}\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"own.py": "own\n"})
    merge("one", "two")
    assert load(staged=True).files == load().files == ()
    repo.stage({"two.py": "slipped in\n"})
    assert paths(load(staged=True)) == paths(load()) == {"two.py"}
