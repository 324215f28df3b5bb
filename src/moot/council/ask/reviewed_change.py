"""Loads the change of an earlier review again, as far as it can still be had."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from moot.change import diff
from moot.change.branches import Branches
from moot.change.git import Repository
from moot.change.git_trees import CommitTree
from moot.change.model import Change, FileChange, FileStatus, hunks_of
from moot.change.skips import mark_skips
from moot.change.status import read_status
from moot.council.origin import digest_of
from moot.errors import UsageError
from moot.findings import Issue
from moot.secrets import mask_change
from moot.store.history import Origin, Past


class ReviewedChange(NamedTuple):
    change: Change
    can_run: bool = False
    caveat: str | None = None


def reviewed_change(
    past: Past, issue: Issue, texts: Mapping[str, str], repository: Repository | None
) -> ReviewedChange:
    """From git if it is there; else from the history, which has the last review's files."""
    origin = past.origin or Origin()
    files = tuple(
        FileChange(path=it.path, status=it.status, old_path=it.old_path, hunks=it.hunks)
        for it in past.report.files
        if not it.skipped
    )
    main = _main(repository) if repository else None
    if repository and (base := _tree(repository, origin.base)):
        if change := _from_git(base, origin, {*texts, *(it.path for it in past.report.files)}):
            return ReviewedChange(replace(change, main=main), can_run=True)
        if files and texts:
            files = tuple(replace(file, after=texts.get(file.path)) for file in files)
            head = _ReviewedTree(base, files, texts)
            return ReviewedChange(Change(files=files, base=base, head=head, main=main))
    files = files or (FileChange(path=issue.path or "(no file)", hunks=hunks_of(issue.code)),)
    cause = "The reviewed revisions can't be had"
    if past.origin and not origin.base:
        cause = "The review was of a patch"
    what = "the diff" if past.report.files else "the issue's own lines"
    caveat = f"{cause}, so the seat sees only {what}, and can look nothing up."
    return ReviewedChange(Change(files=files, main=main, is_patch=True), caveat=caveat)


def _main(repository: Repository) -> CommitTree:
    """Today's rules apply, so that what is now under `ignore` stays unsent."""
    branches, last = Branches(repository), repository.commit("HEAD")
    mains = branches.mains(branches.current)
    return CommitTree(repository, branches.rules_commit(mains, last.id if last else None))


def _tree(repository: Repository, name: str | None) -> CommitTree | None:
    held = name and repository.object(f"{name}^{{tree}}", limit=1)
    return CommitTree(repository, name) if held else None


def _from_git(base: CommitTree, origin: Origin, reviewed: Collection[str]) -> Change | None:
    """`reviewed` has the paths that were in the change, if they are known."""
    repository = base.repository
    if origin.head:
        head = _tree(repository, origin.head)
        return mark_skips(diff.between(base, head)) if head else None
    with suppress(UsageError):  # Today's work may be past a limit.
        status = read_status(repository, ())
        if reviewed:
            untracked = {path: size for path, size in status.untracked.items() if path in reviewed}
            status = replace(status, untracked=untracked)
        change = mark_skips(diff.staged(base) if origin.staged else diff.uncommitted(base, status))
        if digest_of(mask_change(change)) == origin.digest:
            return change
    return None


class _ReviewedTree(CommitTree):
    """A commit under the kept text of the files that were changed."""

    def __init__(
        self, base: CommitTree, files: Sequence[FileChange], texts: Mapping[str, str]
    ) -> None:
        super().__init__(base.repository, base.id)
        left = (FileStatus.DELETED, FileStatus.RENAMED)
        self._gone = {file.source for file in files if file.status in left}
        self._texts = {path: text for path, text in texts.items() if text or path not in self._gone}

    def paths(self) -> Sequence[str]:
        return sorted({*super().paths()} - self._gone | self._texts.keys())

    def contents(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        yield from super().contents({*paths} - self._gone - self._texts.keys())
        yield from ((path, self._texts[path].encode()) for path in paths if path in self._texts)
