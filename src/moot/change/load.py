"""Chooses what to review, and loads it."""

import os
import shutil
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from msgspec.structs import replace

from moot.change import diff
from moot.change.git import Commit, Repository
from moot.change.git_trees import CommitTree
from moot.change.limits import check_size
from moot.change.model import Change, FileChange, FileStatus
from moot.change.patch import read_sections
from moot.change.series import fold
from moot.change.sides import recover
from moot.change.skips import mark_skips
from moot.errors import UsageError
from moot.text import one_line

_MAIN_BRANCHES = ("main", "master", "trunk", "develop")
_UNSHALLOW = "run `git fetch --unshallow` (in GitHub Actions, check out with fetch-depth: 0)"


def load_change(
    repository: Repository | None,
    *,
    patch: bytes | None = None,
    patch_name: str = "standard input",
    staged: bool = False,
    commit: str | None = None,
    base: str | None = None,
    head: str | None = None,
    reports: Iterable[Path] = (),
) -> Change:
    """The change that the options name; with none, the user's latest work.

    `reports` are the files that this review will write, which are no part of that work.
    """
    options = {"a patch": patch, "--staged": staged or None, "--commit": commit, "--base": base}
    given = [name for name, value in options.items() if value is not None]
    if len(given) > 1:
        raise UsageError(f"{' and '.join(given)} each name a change; give only one")
    if head is not None and base is None:
        raise UsageError("--head needs --base, the branch that it will be merged into")
    if patch is not None:
        return _from_patch(patch, one_line(patch_name), repository)
    if repository is None:
        cause = "this is not a git repository" if shutil.which("git") else "git is not installed"
        raise UsageError(f"{cause}; run moot in a repository, or give it a patch file")
    if commit is not None:
        return _from_commit(repository, _resolve(repository, commit), "commit")
    if base is not None:
        return _from_range(repository, base, "HEAD" if head is None else head)
    return _from_work(repository, staged, reports)


def load_between(repository: Repository, old: str | None, new: str, description: str) -> Change:
    """Exactly what differs between two commits; with no `old`, everything in `new`."""
    old_id = None if old is None else _resolve(repository, old).id
    return _between(repository, old_id, _resolve(repository, new).id, description)


def _between(repository: Repository, old: str | None, new: str, description: str) -> Change:
    change = diff.between(CommitTree(repository, old), CommitTree(repository, new))
    return _finish(change, description)


def _finish(change: Change, description: str) -> Change:
    return replace(mark_skips(change), description=one_line(description))


def _from_patch(patch: bytes, name: str, repository: Repository | None) -> Change:
    import webencodings

    check_size(patch)
    text, _ = webencodings.decode(patch, "utf-8")
    change = recover(fold(read_sections(text, name)), repository)
    return _finish(change, f"the patch from {name}")


def _from_work(repository: Repository, staged: bool, reports: Iterable[Path]) -> Change:
    if not repository.has_work_tree:
        raise UsageError("there is no work tree here; run moot in one, or give --commit or --base")
    base = CommitTree.checked_out(repository)
    if staged:
        return _finish(diff.staged(base), "staged changes")
    work = diff.uncommitted(base, reports)
    if not all(map(_is_no_work, work.files)) or (last := repository.commit("HEAD")) is None:
        return _finish(work, "uncommitted work")
    branch, mains = _branches(repository)
    fork = _merge_base(repository, last.id, [*mains.values()]) if mains else None
    if mains and fork is None and repository.shallow:
        raise _too_shallow(branch, next(iter(mains)))
    if fork is None or fork == last.id:
        return _from_commit(repository, last, "the last commit,")
    description = f"{branch} against its merge base with {next(iter(mains))}"
    return _between(repository, fork, last.id, description)


def _is_no_work(file: FileChange) -> bool:
    """A new empty file, as the shell makes for `moot review > out`, or a clone left in the tree."""
    return file.status is FileStatus.ADDED and not (file.hunks or file.binary)


def _from_commit(repository: Repository, commit: Commit, what: str) -> Change:
    parent = commit.parents[0] if commit.parents else None
    if parent and repository.shallow and repository.commit(parent) is None:
        raise UsageError(
            f"this shallow clone lacks the parent of {commit.id[:7]}; "
            "run `git fetch --deepen=1` (in GitHub Actions, check out with fetch-depth: 2)"
        )
    merge = ", a merge, against its first parent" if len(commit.parents) > 1 else ""
    return _between(repository, parent, commit.id, f"{what} {commit.id[:7]}{merge}")


def _from_range(repository: Repository, base: str, head: str) -> Change:
    target, tip = _resolve(repository, base), _resolve(repository, head)
    if fork := _merge_base(repository, tip.id, [target.id]):
        return _between(repository, fork, tip.id, f"{head} against its merge base with {base}")
    if repository.shallow:
        raise _too_shallow(head, base)
    raise UsageError(
        one_line(f"{head} and {base} share no history; to compare them, pipe in their `git diff`")
    )


def _merge_base(repository: Repository, tip: str, others: list[str]) -> str | None:
    """With several others, the latest commit that `tip` shares with any of them."""
    return repository.git("merge-base", tip, *others, ok=1).decode().strip() or None


def _too_shallow(head: str, base: str) -> UsageError:
    return UsageError(
        one_line(f"this shallow clone lacks the merge base of {head} and {base}; {_UNSHALLOW}")
    )


def _branches(repository: Repository) -> tuple[str, dict[str, str]]:
    """The current branch's name, and the commit of every other copy of the main branch."""
    fields = "--format=%(refname:lstrip=2) %(objectname) %(symref:lstrip=3) %(HEAD)"
    listing = os.fsdecode(repository.git("for-each-ref", fields, "refs/heads", "refs/remotes"))
    rows = [row.split(" ", 3) for row in listing.split("\n")[:-1]]
    tips = {name: tip for name, tip, _, _ in rows}
    current = next((name for name, _, _, star in rows if star == "*"), "HEAD")
    declared = [target for name, _, target, _ in rows if name == "origin/HEAD"]
    remotes = sorted({name[: -len("/HEAD")] for name in tips if name.endswith("/HEAD")})
    for main in (*declared, *_MAIN_BRANCHES):
        copies = [main, *(f"{remote}/{main}" for remote in ("origin", "upstream", *remotes))]
        if found := [name for name in copies if name in tips]:
            return current, {name: tips[name] for name in found if name != current}
    return current, {}


def _resolve(repository: Repository, ref: str) -> Commit:
    if commit := repository.commit(ref):
        return commit
    names = os.fsdecode(repository.git("for-each-ref", "--format=%(refname:lstrip=2)")).split()
    nearest = [name for name in names if name.endswith(f"/{ref}")] or get_close_matches(ref, names)
    if ".." in ref:
        cure = "for a range, give --base A --head B"
    elif nearest:
        cure = f"did you mean {nearest[0]!r}?"
    elif repository.shallow:
        cure = f"this clone is shallow, so fetch that branch, or {_UNSHALLOW}"
    else:
        cure = "check the name, or `git fetch` it" if names else "make a first commit"
    raise UsageError(one_line(f"git knows no commit {ref!r}; {cure}"))
