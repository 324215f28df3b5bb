"""What a push sends: the commits that the remote doesn't have, as changes to review."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import NamedTuple

from msgspec.structs import replace

from moot.change.git import Repository
from moot.change.load import load_between
from moot.change.model import Change
from moot.errors import UsageError
from moot.secrets import mask
from moot.text import plural


class Update(NamedTuple):
    """One ref of a push. On a side where the ref doesn't exist, the id is all zeros."""

    name: str
    new: str
    old: str


class Push(NamedTuple):
    remote: str
    url: str
    updates: Sequence[Update]


def from_git(remote: str, url: str, lines: Iterable[str]) -> Push:
    """From what git gives a pre-push hook."""
    rows = [line.rsplit(maxsplit=3) for line in lines if line.strip()]
    if any(len(row) != 4 for row in rows):
        raise UsageError("this isn't git's list of refs; pass the hook's standard input on to moot")
    return Push(remote, url, [Update(name, new, old) for _, new, name, old in rows])


def from_pre_commit(environ: Mapping[str, str]) -> Push:
    """From what the pre-commit program gives: the first ref only."""

    def given(name: str) -> str:
        return environ.get(f"PRE_COMMIT_{name}", "")

    new = given("TO_REF") or given("LOCAL_BRANCH")
    if not new:
        raise UsageError("no push is under way; to review a branch, run `moot review`")
    update = Update(given("REMOTE_BRANCH") or new, new, given("FROM_REF"))
    return Push(given("REMOTE_NAME"), given("REMOTE_URL"), [update])


def changes(repository: Repository, push: Push) -> Iterator[Change]:
    """A change per distinct tip. Its base, and so its settings, are what the remote has."""
    # A deletion, or a tag of something else, names no commit.
    tips = {found.id: it.name for it in push.updates if (found := repository.commit(it.new))}
    known = _known(repository, push) if tips else []
    for tip, name in tips.items():
        revisions = "\n".join([tip, *(f"^{commit}" for commit in known)]).encode()
        options = ("--boundary", "--topo-order", "--ignore-missing", "--stdin")
        listed = repository.git("rev-list", *options, stdin=revisions).decode().split()
        if commits := [commit for commit in listed if not commit.startswith("-")]:
            base = _base(repository, [edge[1:] for edge in listed if edge.startswith("-")])
            where = name.removeprefix("refs/heads/")
            change = load_between(
                repository, base, tip, f"{plural(len(commits), 'commit')} pushed to {where}"
            )
            yield change
            yield from _buried_secrets(repository, base, commits[1:], change)


def _known(repository: Repository, push: Push) -> list[str]:
    """Commits that the remote has. Some may be missing here."""
    tracked = f"refs/remotes/{push.remote}"
    listed = repository.git("for-each-ref", "--format=%(objectname)", tracked)
    # A URL or a new remote has no tracking branches. If it won't say, all history is reviewed.
    listed = listed or repository.git("ls-remote", "--heads", "--", push.url, ok=128)
    tips = [line.split()[0].decode() for line in listed.splitlines()]
    return tips + [update.old for update in push.updates if update.old.strip("0")]


def _base(repository: Repository, edges: Sequence[str]) -> str | None:
    """Where the new commits start from. If they merge what the remote has, a merge of that."""
    if len(edges) > 1:
        edges = repository.git("merge-base", "--independent", *edges).decode().split()
    return reduce(partial(_merge, repository), edges) if edges else None


def _merge(repository: Repository, ours: str, theirs: str) -> str:
    # Conflicts stay marked in the tree, so that how they were resolved is part of the change.
    options = ("--write-tree", "--allow-unrelated-histories")
    merged = repository.git("merge-tree", *options, ours, theirs, ok=129).split()
    if not merged:  # Before git 2.38: review the other side too.
        return ours
    identity = ("-c", "user.name=moot", "-c", "user.email=moot@localhost")
    tree = (merged[0].decode(), "-p", ours, "-p", theirs, "-m", "Base of a push")
    return repository.git(*identity, "commit-tree", *tree).decode().strip()


def _buried_secrets(
    repository: Repository, base: str | None, commits: Sequence[str], whole: Change
) -> Iterator[Change]:
    """A secret that one commit adds and a later one removes is in no diff, but is still pushed."""
    if not commits:
        return
    seen = {line.text.strip() for file in whole.files for line in file.added()}

    def leaks(lines: Iterable[str]) -> bool:
        text = "\n".join(line for line in lines if line.strip() not in seen)
        return mask(text) != text

    oldest_first = "".join(f"{commit}\n" for commit in reversed(commits)).encode()
    patches = repository.git("diff-tree", "-p", "--root", "-M", "--stdin", stdin=oldest_first)
    # Each commit's id stands alone on a line, as no line of a patch can.
    for patch in re.split(r"(?m)^(?=[0-9a-f]{40,}$)", patches.decode(errors="replace"))[1:]:
        commit, *lines = patch.split("\n")
        if leaks(line[1:] for line in lines if line.startswith("+")):
            description = f"{commit[:7]}, pushed with a secret that a later commit removes"
            change = load_between(repository, base, commit, description)
            if files := [it for it in change.files if leaks(line.text for line in it.added())]:
                seen.update(line.text.strip() for file in files for line in file.added())
                yield replace(change, files=tuple(files))
