"""Chooses what to review, and loads it."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from moot.change import diff
from moot.change.branches import UNSHALLOW, Branches, commits_between, merge_base, short_name
from moot.change.git import Commit, Repository
from moot.change.git_trees import CommitTree
from moot.change.limits import check_size
from moot.change.merges import automatic_merge, merging
from moot.change.model import Change
from moot.change.patch import read_sections
from moot.change.series import fold
from moot.change.sides import recover, without_patch
from moot.change.skips import mark_skips
from moot.change.status import Status, read_status
from moot.errors import UsageError
from moot.text import one_line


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
    """The change that the options name; with none, all that is not yet on the main branch.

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
    branches = Branches(repository)
    if commit is not None:
        return _from_commit(branches, branches.resolve(commit), "commit", Status())
    if base is None and not repository.has_work_tree:
        raise UsageError("there is no work tree here; run moot in one, or give --commit or --base")
    if staged:
        return _from_index(branches)
    on_disk = head is None and repository.has_work_tree
    status = read_status(repository, reports) if on_disk else Status()
    if base is None:
        return _from_work(branches, status)
    return _from_range(branches, base, "HEAD" if head is None else head, status)


def load_between(
    repository: Repository,
    old: str | None,
    new: str,
    description: str,
    *,
    main: str | None = None,
    branch: str | None = None,
    commits: Sequence[str] = (),
    whole: bool = False,
) -> Change:
    """Exactly what differs between two commits; with no `old`, everything in `new`.

    The rules come from the commit `main`, or else from `old`.
    """

    def tree(revision: str | None) -> CommitTree:
        if revision is None:
            return CommitTree(repository, None)
        found = repository.commit(revision) or Branches(repository).resolve(revision)
        return CommitTree(repository, found.id)

    change = diff.between(tree(old), tree(new))
    change = replace(change, branch=branch, commits=tuple(commits), whole=whole)
    return _finish(change, description, tree(main) if main else None)


def _finish(change: Change, description: str, main: CommitTree | None) -> Change:
    return mark_skips(replace(change, description=one_line(description), main=main))


def _from_patch(patch: bytes, name: str, repository: Repository | None) -> Change:
    import webencodings

    check_size(patch)
    text, _ = webencodings.decode(patch, "utf-8", "backslashreplace")
    change = recover(fold(read_sections(text, name)), repository)
    main = None
    if repository and (last := repository.commit("HEAD")):
        branches = Branches(repository)
        mains = branches.mains(branches.current)
        tip = CommitTree(repository, branches.rules_commit(mains, last.id))
        main = without_patch(tip, change.files, lambda: not branches.unmerged(last.id, mains))
    return _finish(replace(change, is_patch=True), f"the patch from {name}", main)


def _from_index(branches: Branches) -> Change:
    repository, branch = branches.repository, branches.current
    last = found.id if (found := repository.commit("HEAD")) else None
    merged = merging(repository)
    start = last and automatic_merge(repository, [last, *merged])
    change = replace(diff.staged(CommitTree(repository, start)), branch=branch)
    main = CommitTree(repository, branches.rules_commit(branches.mains(branch), last))
    return _finish(change, "what the staged merge adds" if merged else "staged changes", main)


def _from_work(branches: Branches, status: Status) -> Change:
    repository, branch = branches.repository, branches.current
    mains = branches.mains(branch)
    if (last := repository.commit("HEAD")) is None:
        change = replace(diff.uncommitted(CommitTree(repository, None), status), branch=branch)
        main = CommitTree(repository, branches.rules_commit(mains, None))
        return _finish(change, "uncommitted work", main)
    tips = [branches.tips[ref] for ref in mains]
    fork = merge_base(repository, last.id, tips) if mains else last.id
    if fork == last.id:
        if status.only_strays:
            own = branch if branch in mains else None
            return _from_commit(branches, last, "the last commit,", status, own)
        what = "what the merge adds" if status.merging else "uncommitted work"
        return _span(branches, fork, last.id, status, what, mains, branch)
    name, main_name = short_name(branch or "HEAD"), short_name(mains[-1])
    if fork is None and repository.shallow:
        raise _too_shallow(name, main_name)
    relation = "against its merge base with" if fork else "in full, as it shares no history with"
    what = f"{name}{_and_work(status)} {relation} {main_name}"
    return _span(branches, fork, last.id, status, what, mains, branch)


def _from_commit(
    branches: Branches, commit: Commit, what: str, status: Status, branch: str | None = None
) -> Change:
    repository = branches.repository
    parent = commit.parents[0] if commit.parents else None
    if parent and repository.shallow and repository.commit(parent) is None:
        raise UsageError(
            f"this shallow clone lacks the parent of {commit.id[:7]}; "
            "run `git fetch --deepen=1` (in GitHub Actions, check out with fetch-depth: 2)"
        )
    merge = ", a merge, against its first parent" if len(commit.parents) > 1 else ""
    what = f"{what} {commit.id[:7]}{merge}{_and_work(status)}"
    mains = branches.mains(branches.current)
    return _span(branches, parent, commit.id, status, what, mains, branch)


def _from_range(branches: Branches, base: str, head: str, status: Status) -> Change:
    repository = branches.repository
    target, tip = branches.resolve(base), branches.resolve(head)
    if fork := merge_base(repository, tip.id, [target.id]):
        branch = branches.named(head)
        what = f"{head}{_and_work(status)} against its merge base with {base}"
        mains = branches.mains(branch, branches.named(base))
        return _span(branches, fork, tip.id, status, what, mains, branch)
    if repository.shallow:
        raise _too_shallow(head, base)
    raise UsageError(
        one_line(f"{head} and {base} share no history; to compare them, pipe in their `git diff`")
    )


def _span(
    branches: Branches,
    start: str | None,
    tip: str,
    status: Status,
    description: str,
    mains: Sequence[str],
    branch: str | None,
) -> Change:
    """From `start` to `tip`, and on to the work tree if `status` lists anything."""
    repository = branches.repository
    starts = [start] if start else []
    # What a merge in progress brings in is not this branch's work.
    known = [*starts, *status.merging]
    commits = () if start == tip else commits_between(repository, known, tip)
    base = CommitTree(repository, automatic_merge(repository, known) if known else None)
    if status.is_clean:
        change = diff.between(base, CommitTree(repository, tip))
    else:
        change = diff.uncommitted(base, status)
    # Where main has no other copy, its commits are already merged.
    narrower = start != tip if branch in mains else start and branches.unmerged(start, mains)
    whole = bool(branch) and not (narrower or status.merging)
    change = replace(change, branch=branch, commits=commits, whole=whole)
    main = CommitTree(repository, branches.rules_commit(mains, start, commits))
    return _finish(change, description, main)


def _and_work(status: Status) -> str:
    return "" if status.is_clean else " and uncommitted work"


def _too_shallow(head: str, base: str) -> UsageError:
    return UsageError(
        one_line(f"this shallow clone lacks the merge base of {head} and {base}; {UNSHALLOW}")
    )
