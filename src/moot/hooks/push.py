"""What a push sends: the commits that the remote doesn't have, as changes to review."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from moot.change.git import Repository
from moot.change.git_trees import CommitTree
from moot.change.load import load_between
from moot.change.merges import automatic_merge
from moot.change.model import Change
from moot.errors import UsageError
from moot.hooks.remote import Remote, survey, unsent
from moot.secrets import mask
from moot.text import plural


class Update(NamedTuple):
    """One ref of a push, in git's order. On a side where it doesn't exist, the id is all zeros."""

    source: str
    new: str
    name: str
    old: str
    """Empty if it isn't known."""


class Push(NamedTuple):
    remote: str
    url: str
    updates: Sequence[Update]


def from_git(remote: str, url: str, lines: Iterable[str]) -> Push:
    """From what git gives a pre-push hook."""
    rows = [line.rsplit(maxsplit=3) for line in lines if line.strip()]
    if any(len(row) != 4 for row in rows):
        raise UsageError("this isn't git's list of refs; pass the hook's standard input on to moot")
    return Push(remote, url, [Update(*row) for row in rows])


def from_pre_commit(environ: Mapping[str, str]) -> Push | None:
    """From what the pre-commit program gives: the first ref only."""

    def given(name: str) -> str:
        return environ.get(f"PRE_COMMIT_{name}", "")

    source, url = given("LOCAL_BRANCH"), given("REMOTE_URL")
    if not (new := given("TO_REF") or source):
        return None
    # In a real push, that program may have taken FROM_REF from the tracking branches.
    update = Update(source, new, given("REMOTE_BRANCH") or new, "" if url else given("FROM_REF"))
    return Push(given("REMOTE_NAME"), url, [update])


def changes(repository: Repository, push: Push, warn: Callable[[str], None]) -> Iterator[Change]:
    """A change per distinct tip, from what the remote has, under its main branch's rules."""
    # Git sends the commits themselves, not what `git replace` shows in their place.
    repository = repository.using(GIT_NO_REPLACE_OBJECTS="1")
    updates = [update for update in push.updates if update.new.strip("0")]
    found = repository.objects(f"{update.new}^{{commit}}" for update in updates)
    tips: dict[str, Update] = {}
    for commit, update in zip(found, updates, strict=True):
        tips.setdefault(commit[0] if commit else _as_commit(repository, update), update)
    if not tips:
        return
    published, main = _published(repository, push, [*tips], warn)
    # One walk for all tips first, since a push of many old tags has nothing new.
    every = unsent(repository, tips, published)
    for tip in filter(set(every.commits).__contains__, tips):
        commits, bases = unsent(repository, [tip], published) if len(tips) > 1 else every
        where = tips[tip].name.removeprefix("refs/heads/")
        change = load_between(
            repository,
            _base(repository, bases),
            tip,
            f"{plural(len(commits), 'commit')} pushed to {where}",
            main=main,
            branch=_branch(repository, tips[tip].source),
            commits=commits,
            whole=bool(main and unsent(repository, [tip], [main]).commits == commits),
        )
        # With no main branch there are no rules: the base is this branch's own work.
        yield change if main else replace(change, main=CommitTree(repository, None))


def _as_commit(repository: Repository, update: Update) -> str:
    """For a tag of a file or a folder, a commit that adds it."""
    tree, content = repository.objects([f"{update.new}^{{tree}}", f"{update.new}^{{}}"])
    if content is None:
        raise UsageError(f"git knows no object {update.new!r} to push to {update.name}")
    entry = os.fsencode(f"100644 blob {content[0]}\t{update.name.rpartition('/')[2]}\0")
    folder = tree[0] if tree else repository.git("mktree", "-z", stdin=entry).decode().strip()
    identity = ("-c", "user.name=moot", "-c", "user.email=moot@localhost")
    return repository.git(*identity, "commit-tree", folder, "-m", "A tag").decode().strip()


def _branch(repository: Repository, source: str) -> str | None:
    if source in ("HEAD", "@"):
        source = os.fsdecode(repository.git("symbolic-ref", "--quiet", "HEAD", ok=1)).strip()
    return source if source.startswith("refs/heads/") else None


def _published(
    repository: Repository, push: Push, tips: Sequence[str], warn: Callable[[str], None]
) -> tuple[set[str], str | None]:
    """The tips that the remote or its upstream has, and the commit that sets the rules."""

    def ask(name: str, url: str, stated: Mapping[str, str]) -> Remote:
        remote = survey(repository, name, url, tips, stated)
        if remote.doubt:
            warn(
                f"{mask(name) or 'the remote'} {remote.doubt}, so moot takes its main branch as "
                "this clone last saw it, and may review commits that it already has"
            )
        return remote

    remote = ask(push.remote, push.url, {it.name: it.old for it in push.updates if it.old})
    name = _upstream(repository, push.remote)
    if not (name and unsent(repository, tips, remote.commits).commits):
        return remote.commits, remote.main
    upstream = ask(name, name, {})
    # A fork's own main is often left behind, so it sets the rules only if it is ahead.
    own, theirs = remote.main, upstream.main
    ahead = not theirs or (own and unsent(repository, [own], [theirs]).commits)
    return remote.commits | upstream.commits, own if ahead else theirs


def _upstream(repository: Repository, fork: str) -> str | None:
    """The remote that this one is a fork of. Any other may be private, and so proves nothing."""
    others = set(os.fsdecode(repository.git("remote")).split()) - {fork}
    if "upstream" in others:
        return "upstream"
    default = "origin" in others and repository.git("config", "remote.pushDefault", ok=1)
    return "origin" if default and os.fsdecode(default).strip() == fork else None


def _base(repository: Repository, bases: Sequence[str]) -> str | None:
    """Where the new commits start from. If they merge what the remote has, a merge of that."""
    if len(bases) > 1:
        bases = repository.git("merge-base", "--independent", *bases).decode().split()
    return automatic_merge(repository, bases) if bases else None
