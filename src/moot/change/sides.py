"""Rebuilds the whole text of both sides from one side and the hunks."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace

from moot.change.content import lines_of
from moot.change.git import Repository
from moot.change.git_trees import CommitTree, WorkTree
from moot.change.model import Change, FileChange, FileStatus, Hunk
from moot.change.patch import FilePatch


def from_old(section: FilePatch, texts: Mapping[str, str]) -> FileChange:
    """The file with both sides' text, if the hunks fit the old side in `texts`."""
    file = section.file
    before = "" if file.status is FileStatus.ADDED else texts.get(file.source)
    after = None if file.binary else _apply(before, file.hunks, section.new_unended)
    if after is None or (after and file.status is FileStatus.DELETED):
        return file
    return replace(file, before=before, after=after)


def _from_new(section: FilePatch, texts: Mapping[str, str]) -> FileChange:
    """The same from the new side, which leaves the old one resting on the patch's word."""
    file = section.file
    after = "" if file.status is FileStatus.DELETED else texts.get(file.path)
    backwards = [hunk.reversed() for hunk in file.hunks]
    before = None if file.binary else _apply(after, backwards, section.old_unended)
    if before is None or (before and file.status is FileStatus.ADDED):
        return file
    return replace(file, before=before, after=after, unverified=True)


def recover(sections: Sequence[FilePatch], repository: Repository | None) -> Change:
    """A patch as a Change, with as much whole text as it and the tracked files prove."""
    if repository is None:
        deleted = FileStatus.DELETED
        alone = ((_from_new if s.file.status is deleted else from_old)(s, {}) for s in sections)
        return Change(files=tuple(alone))
    base, work = CommitTree.checked_out(repository), WorkTree(repository)
    paths = {path for section in sections for path in (section.file.source, section.file.path)}
    on_disk = work.read(paths) if repository.has_work_tree else {}
    sources = [base.read(paths), on_disk]
    files = _confirm([_best_fit(each, sources, repository) for each in sections], repository)
    applied = bool(on_disk) and all(_is_applied(file, on_disk) for file in files)
    return Change(files=tuple(files), base=base, head=work if applied else None)


class _Reverted(CommitTree):
    """A commit in which some files read as other text, or for None as missing."""

    def __init__(self, tree: CommitTree, texts: Mapping[str, str | None]) -> None:
        super().__init__(tree.repository, tree.id)
        self._texts = texts

    def contents(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        yield from super().contents({*paths} - {*self._texts})
        yield from ((path, text.encode()) for path in paths if (text := self._texts.get(path)))


def without_patch(
    main: CommitTree, files: Sequence[FileChange], is_on_main: Callable[[], bool]
) -> CommitTree:
    """The main branch, less any of a patch's edits that it already holds.

    The patch's old side stands in only if HEAD is on that branch, or it may be an unmerged one.
    """
    texts = main.read(file.path for file in files)
    held = [file for file in files if _holds(texts.get(file.path, ""), file)]
    reverted: dict[str, str | None] = dict.fromkeys(file.path for file in held)
    if held and is_on_main():
        reverted |= {file.source: file.before for file in held if not file.unverified}
    return _Reverted(main, reverted)


def _holds(text: str, file: FileChange) -> bool:
    """Whether a text has the file's edits in it, though it may have had others since."""
    lines = set(lines_of(text))
    added, removed = ({line.text for line in side} for side in (file.added(), file.removed()))
    edited = added - removed <= lines and lines.isdisjoint(removed - added)
    return edited and (text != file.before or file.old_path is not None)


def _best_fit(
    section: FilePatch, sources: Sequence[Mapping[str, str]], repository: Repository
) -> FileChange:
    """A patch may fit a file as either side. Git's ids settle it, or else the longer match.

    A side of which the patch shows no line would fit any file, and proves nothing.
    """
    file = section.file
    olds = sum(len(hunk.old_range) for hunk in file.hunks)
    news = sum(len(hunk.new_range) for hunk in file.hunks)
    fits = [(news, _from_new(section, texts)) for texts in sources]
    fits += [(olds, from_old(section, texts)) for texts in sources]
    fits = sorted((fit for fit in fits if fit[1].after is not None), key=lambda fit: -fit[0])
    for _, fitted in fits if section.new_id else ():
        old_id, new_id = (_blob_id(repository, text) for text in (fitted.before, fitted.after))
        if old_id.startswith(section.old_id) and new_id.startswith(section.new_id):
            return fitted
    modified = file.hunks and file.status not in (FileStatus.ADDED, FileStatus.DELETED)
    return next((fitted for shown, fitted in fits if shown or not modified), file)


def _blob_id(repository: Repository, text: str | None) -> str:
    return repository.object_id("blob", (text or "").encode())


def _confirm(files: list[FileChange], repository: Repository) -> list[FileChange]:
    """An old side is verified if the repository's history holds that very text."""
    ids = {file.path: _blob_id(repository, file.before) for file in files if file.unverified}
    held = repository.held(ids.values()) if ids else set()
    return [
        replace(file, unverified=False) if ids.get(file.path) in held else file for file in files
    ]


def _is_applied(file: FileChange, on_disk: Mapping[str, str]) -> bool:
    if file.status in (FileStatus.DELETED, FileStatus.RENAMED) and file.source in on_disk:
        return False
    if file.status is FileStatus.DELETED or file.binary:
        return True
    return file.after is not None and on_disk.get(file.path) == file.after


def _apply(text: str | None, hunks: Sequence[Hunk], unended: bool) -> str | None:
    """The new side, or None unless every hunk fits exactly where it says."""
    if text is None or not hunks:
        return text
    old = lines_of(text)
    new: list[str] = []
    done = 0
    for hunk in hunks:
        start, stop = hunk.old_range.start - 1, hunk.old_range.stop - 1
        new += old[done:start]
        expected = [line.text for line in hunk.lines if line.old is not None]
        if stop > len(old) or old[start:stop] != expected or len(new) + 1 != hunk.new_range.start:
            return None
        new += [line.text for line in hunk.lines if line.new is not None]
        done = stop
    if done < len(old):
        new += old[done:]
        unended = not text.endswith("\n")
    return "\n".join(new) + ("" if unended or not new else "\n")
