"""Rebuilds the whole text of both sides from one side and the hunks."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from moot.change.content import lines_of
from moot.change.git import Repository
from moot.change.git_trees import CommitTree, WorkTree
from moot.change.model import Change, FileChange, FileStatus, Hunk
from moot.change.patch import Section


def from_old(section: Section, texts: Mapping[str, str]) -> FileChange:
    """The file with both sides' text, if the hunks fit the old side in `texts`."""
    file = section.file
    before = "" if file.status is FileStatus.ADDED else texts.get(file.source)
    after = None if file.binary else _apply(before, file.hunks, section.new_unended)
    if after is None or (after and file.status is FileStatus.DELETED):
        return file
    return replace(file, before=before, after=after)


def from_new(section: Section, texts: Mapping[str, str]) -> FileChange:
    """The same from the new side, which leaves the old one resting on the patch's word."""
    file = section.file
    after = "" if file.status is FileStatus.DELETED else texts.get(file.path)
    backwards = [hunk.reversed() for hunk in file.hunks]
    before = None if file.binary else _apply(after, backwards, section.old_unended)
    if before is None or (before and file.status is FileStatus.ADDED):
        return file
    return replace(file, before=before, after=after, hearsay=True)


def recover(sections: Sequence[Section], repository: Repository | None) -> Change:
    """A patch as a Change, with as much whole text as it and the tracked files prove."""
    if repository is None:
        return Change(files=tuple(_best_fit(section, [{}]) for section in sections))
    base, work = CommitTree.checked_out(repository), WorkTree(repository)
    paths = {path for section in sections for path in (section.file.source, section.file.path)}
    on_disk = work.read(paths) if repository.has_work_tree else {}
    sources = [base.read(paths), on_disk]
    files = _confirm([_best_fit(section, sources) for section in sections], repository)
    applied = bool(on_disk) and all(_is_applied(file, on_disk) for file in files)
    return Change(files=tuple(files), base=base, head=work if applied else None)


def _best_fit(section: Section, sources: Sequence[Mapping[str, str]]) -> FileChange:
    """A file that was only appended to fits either way, so the side with more lines goes first.

    A side of which the patch shows no line would fit any file, and proves nothing.
    """
    file = section.file
    olds = sum(len(hunk.old_range) for hunk in file.hunks)
    news = sum(len(hunk.new_range) for hunk in file.hunks)
    ways = [(olds, from_old, FileStatus.ADDED), (news, from_new, FileStatus.DELETED)]
    for shown, way, whole in sorted(ways, key=lambda way: -way[0]):
        if shown or not file.hunks or file.status is whole:
            for texts in sources:
                if (fitted := way(section, texts)).after is not None:
                    return fitted
    return file


def _confirm(files: list[FileChange], repository: Repository) -> list[FileChange]:
    """An old side is no longer hearsay if the repository's history holds that very text."""
    ids = (repository.object_id("blob", (file.before or "").encode()) for file in files)
    return [
        replace(file, hearsay=False) if known else file
        for known, file in zip(repository.objects(ids), files, strict=True)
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
