"""The patch reader against real git, and against damaged input."""

import random
import re

import pytest

from moot.change.content import lines_of
from moot.change.git import Repository
from moot.change.load import load_change
from moot.change.risk import assess
from moot.change.scope import widen
from moot.errors import UsageError
from moot.text import one_line
from support.diffs import Scratch

NAMES = ["a.py", "b/b.py", "a/x b/y.py", 'q"t\\.py', "naïve.py", "this and that", " lead", "t\tab"]
LINES = ["", " ", "-- a/x", "++ b/x", "@@ -1 +1 @@", "\\ x", "é\x0c", "-", "def f():", "    pass"]


def evolve(files, rng):
    """The next commit's files: edits, additions, deletions and a rename."""

    def lines(count):
        return [rng.choice([*LINES, *[f"v = {rng.random()}"] * 9]) for _ in range(count)]

    changed = dict(files)
    for name in rng.sample(NAMES, 4):
        body = lines_of(changed.get(name, "")) or lines(rng.choice([0, 3, 40]))
        for _ in range(rng.randrange(4)):
            at = rng.randint(0, len(body))
            body[at : at + rng.randrange(3)] = lines(rng.randrange(3))
        changed[name] = "\n".join(body) + rng.choice(["\n", "\n", ""])
    gone = changed.pop(rng.choice(sorted(changed)))
    if (free := sorted({*NAMES} - {*changed, *files})) and rng.random() < 0.7:
        changed[rng.choice(free)] = gone
    return changed


def history(repo, rng, commits):
    versions = [{}]
    for _ in range(commits):
        versions.append(evolve(versions[-1], rng))
        repo.commit(dict.fromkeys(versions[-2]) | versions[-1])
    return versions[1], versions[-1]


def assert_leads_from(old, new, change):
    """The change turns one tree into the other, and numbers every line rightly."""
    tree = dict(old)
    for file in change.files:
        tree.pop(file.source, None)
    for file in change.files:
        before = "" if file.status == "added" else old[file.source]
        after = "" if file.status == "deleted" else new[file.path]
        assert (file.before, file.after) in [(before, after), (None, None)]
        for hunks in (file.hunks, widen(file)):
            lines = [line for hunk in hunks for line in hunk.lines]
            assert all(lines_of(before)[x.old - 1] == x.text for x in lines if x.old)
            assert all(lines_of(after)[x.new - 1] == x.text for x in lines if x.new)
            removed, added = (
                {x.old for x in lines if not x.new},
                {x.new for x in lines if not x.old},
            )
            kept = [text for n, text in enumerate(lines_of(before), 1) if n not in removed]
            assert kept == [text for n, text in enumerate(lines_of(after), 1) if n not in added]
        if file.status != "deleted":
            tree[file.path] = after
    assert tree == new


@pytest.mark.parametrize("seed", range(8))
def test_generated_histories_are_read_as_git_means_them(seed, tmp_path):
    rng, repo = random.Random(seed), Scratch(tmp_path)
    old, new = history(repo, rng, 5)
    repository = Repository.find(tmp_path)
    from_git = load_change(repository, base="HEAD~4")
    assert_leads_from(old, new, from_git)
    assert all(file.after is not None for file in from_git.files)
    options = [f"-U{rng.choice([0, 1, 3])}", rng.choice(["--no-prefix", "--color", "-M"])]
    for command in ("diff", "format-patch --stdout", "log --patch --reverse"):
        patch = repo.output("git", *command.split(), *options, "HEAD~4..HEAD")
        try:
            assert_leads_from(old, new, load_change(repository, patch=patch))
        except UsageError as error:
            # A file moved onto a deleted one can't be told as one change without its whole text.
            name = re.search("changes (.+) more than once", str(error))[1]
            deleted = repo.git(
                "log", "-z", "--name-only", "--format=", "--diff-filter=D", "HEAD~4.."
            )
            assert name in [one_line(path) for path in deleted.split("\0")]
            assert b"rename to" in patch


def test_damage_gives_a_result_or_a_usage_error(tmp_path):
    rng, repo = random.Random(0), Scratch(tmp_path)
    history(repo, rng, 3)
    whole = repo.output("git", "format-patch", "--stdout", "-2").split(b"\n")
    pieces = [b"\0", b"\xff", b'"', b"\\", b"/..", b"9" * 5000, b"0", b"\r", b"\x1b[m", b" ", b""]
    repository = Repository.find(tmp_path)
    outcomes = set()
    for attempt in range(1000):
        lines = whole[rng.choice([0, rng.randrange(len(whole))]) :]
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(lines))
            cut = rng.randint(0, len(lines[at]))
            spliced = lines[at][:cut] + rng.choice(pieces) + lines[at][cut + rng.randrange(9) :]
            lines[at] = rng.choice([spliced, spliced, lines[at][:cut], rng.choice(whole)])
        try:
            change = load_change(None if attempt % 25 else repository, patch=b"\n".join(lines))
        except UsageError as error:
            assert str(error).isprintable()
            outcomes.add("refused")
        else:
            outcomes.add(assess(change).level)
    assert {"refused", "ordinary"} <= outcomes
