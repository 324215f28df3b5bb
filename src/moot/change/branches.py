"""A repository's branches: which one a name means, and which is the main one."""

import os
import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from typing import NoReturn

from moot.change.git import Commit, Repository
from moot.errors import UsageError
from moot.text import one_line

UNSHALLOW = "run `git fetch --unshallow` (in GitHub Actions, check out with fetch-depth: 0)"
USUAL_MAINS = ("main", "master", "trunk", "develop")
_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/"


def short_name(ref: str) -> str:
    return ref.removeprefix(_LOCAL).removeprefix(_REMOTE)


class Branches:
    """Local and remote-tracking branches, by their full refs."""

    def __init__(self, repository: Repository) -> None:
        fields = "--format=%(refname) %(objectname) %(symref) %(upstream) %(HEAD)"
        listing = os.fsdecode(repository.git("for-each-ref", fields, _LOCAL, _REMOTE))
        rows = [row.split(" ", 4) for row in listing.split("\n")[:-1]]
        self.repository = repository
        self.tips = {ref: tip for ref, tip, *_ in rows}
        self.current = next((ref for ref, *_, star in rows if star == "*"), None)
        self._targets = {ref: target for ref, _, target, *_ in rows if target}
        self._upstreams = {ref: upstream for ref, _, _, upstream, _ in rows}
        remotes = {ref.split("/")[2] for ref in self.tips if ref.startswith(_REMOTE)}
        # Beside these two, any other remote is somebody's fork.
        self._remotes = sorted(remotes & {"upstream", "origin"} or remotes)

    def named(self, name: str) -> str | None:
        """The branch that this name means, even if a tag has the same name."""
        if name in ("HEAD", "@"):
            return self.current
        if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", name):
            return None
        refs = [it + name for it in ("", "refs/", _LOCAL, _REMOTE) if it + name in self.tips]
        if len({self.tips[ref] for ref in refs}) > 1:
            raise UsageError(one_line(f"{name!r} is ambiguous; write {' or '.join(refs)}"))
        return self._targets.get(refs[0], refs[0]) if refs else None

    def resolve(self, revision: str) -> Commit:
        name = re.split("[~^]", revision)[0]
        exact = (self.named(name) or name) + revision.removeprefix(name)
        return self.repository.commit(exact) or _unknown(self.repository, revision)

    def mains(self, branch: str | None, base: str | None = None) -> list[str]:
        """The main branch's copies, remote ones first, against which `branch` is judged.

        If `branch` is itself a copy, it counts only when there is no other. Where no branch is
        known to be the main one, `base` stands in, or else `branch`.
        """
        heads = (self._targets.get(f"{_REMOTE}{remote}/HEAD") for remote in self._remotes)
        declared = [_branch_name(ref) for ref in heads if ref]
        copies = next(filter(None, map(self._copies, [*declared, *USUAL_MAINS])), None)
        if copies is None:
            default = os.fsdecode(self.repository.git("config", "init.defaultBranch", ok=1))
            names = [default.strip(), *(_branch_name(ref) for ref in (base, branch) if ref)]
            copies = next(filter(None, map(self._copies, names)), [])
        return [ref for ref in copies if ref != branch] or copies

    def unmerged(self, tip: str, mains: Sequence[str]) -> tuple[str, ...]:
        """The commits of `tip` that none of these refs has, newest first."""
        tips = [self.tips[ref] for ref in mains]
        return () if tip in tips else commits_between(self.repository, tips, tip)

    def rules_commit(
        self, mains: Sequence[str], base: str | None, commits: Collection[str] = ()
    ) -> str | None:
        """The newest state of the main branch that holds none of a change's `commits`.

        `base` is the commit that the change starts from. None means that there is no such state.
        """
        tips = list(dict.fromkeys(self.tips[ref] for ref in mains))
        if not tips:
            return base
        free = [tip for tip in tips if not self._holds(tip, commits, base)]
        if len(free) > 1:
            newest = self.repository.git("merge-base", "--independent", *free).decode()
            return next(tip for tip in free if tip in newest)
        return free[0] if free else base and merge_base(self.repository, base, tips)

    def _holds(self, tip: str, commits: Collection[str], base: str | None) -> bool:
        if not commits or tip == base:
            return False
        since = commits_between(self.repository, [base] if base else [], tip)
        return not set(commits).isdisjoint(since)

    def _copies(self, name: str) -> list[str]:
        local = _LOCAL + name
        tracked = self._upstreams.get(local, "")
        refs = [tracked] if tracked.endswith(f"/{name}") else []
        refs += [*(f"{_REMOTE}{remote}/{name}" for remote in self._remotes), local]
        return [ref for ref in dict.fromkeys(refs) if ref in self.tips]


def commits_between(repository: Repository, olds: Sequence[str], new: str) -> tuple[str, ...]:
    """The commits of `new` that none of `olds` has, newest first."""
    listed = repository.git("rev-list", "--topo-order", new, *(f"^{old}" for old in olds), "--")
    return tuple(listed.decode().split())


def merge_base(repository: Repository, tip: str, others: Sequence[str]) -> str | None:
    """With several others, the latest commit that `tip` shares with any of them."""
    if tip in others:
        return tip
    return repository.git("merge-base", tip, *others, ok=1).decode().strip() or None


def _branch_name(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith(_REMOTE) else 2)[-1]


def _unknown(repository: Repository, ref: str) -> NoReturn:
    names = os.fsdecode(repository.git("for-each-ref", "--format=%(refname:lstrip=2)")).split()
    nearest = [name for name in names if name.endswith(f"/{ref}")] or get_close_matches(ref, names)
    if ".." in ref:
        cure = "for a range, give --base A --head B"
    elif nearest:
        cure = f"did you mean {nearest[0]!r}?"
    elif repository.shallow:
        cure = f"this clone is shallow, so fetch that branch, or {UNSHALLOW}"
    else:
        cure = "check the name, or `git fetch` it" if names else "make a first commit"
    raise UsageError(one_line(f"git knows no commit {ref!r}; {cure}"))
