"""Asks git what differs between two sides, whatever the user's settings and attributes say."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from moot.change.content import is_data, is_media, is_program, text_of
from moot.change.git import Repository, join_names
from moot.change.git_trees import CommitTree, GitTree, IndexTree, WorkTree
from moot.change.limits import MAX_FILE_BYTES, MAX_PATCH_BYTES, check_size, max_bytes
from moot.change.model import Change, FileChange, FileStatus
from moot.change.patch import FilePatch, read_sections
from moot.change.series import fold
from moot.change.sides import from_old
from moot.change.status import Status

_OPTIONS = """
    --patch --unified=3 --inter-hunk-context=0 --diff-algorithm=myers --indent-heuristic
    --no-color --no-ext-diff --no-textconv --src-prefix=a/ --dst-prefix=b/ --full-index
    --submodule=short --ignore-submodules=dirty --find-renames -l1000
"""


def between(base: CommitTree, head: CommitTree) -> Change:
    return _change(base, head, _diff(base.repository, "diff-tree", "-r", base.id, head.id))


def staged(base: CommitTree) -> Change:
    sections = _diff(base.repository, "diff-index", "--cached", "--ita-invisible-in-index", base.id)
    return _change(base, IndexTree(base.repository), sections)


def uncommitted(base: CommitTree, status: Status) -> Change:
    """The work tree against `base`, with the untracked files."""
    repository, sizes = base.repository, status.untracked
    small = [path for path, size in sizes.items() if size <= max_bytes(path)]
    with TemporaryDirectory(prefix="moot-") as scratch:
        sections = _diff(_also_tracking(small, repository, Path(scratch)), "diff-index", base.id)
    # Git would hash the whole of a huge file only to call it binary.
    huge = sorted(sizes.keys() - {*small} - {section.file.path for section in sections})
    sections += [FilePatch(_added(path, binary=True)) for path in huge]
    change = _change(base, WorkTree(repository, sizes), sections)
    others = [_added(path, skipped="a repository of its own") for path in status.clones]
    return replace(change, files=(*change.files, *others))


def _added(path: str, *, binary: bool = False, skipped: str | None = None) -> FileChange:
    name = path.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return FileChange(path=name, status=FileStatus.ADDED, binary=binary, skipped=skipped)


def _also_tracking(paths: Sequence[str], repository: Repository, scratch: Path) -> Repository:
    """A copy of the index that lists these files, so that git sees a plain `mv` as a rename."""
    if not paths:
        return repository
    if repository.index.exists():
        # With its time, by which git spots edits made just after staging.
        shutil.copy2(repository.index, scratch / "index")
    copy = repository.using(GIT_INDEX_FILE=scratch / "index")
    # `git add --intent-to-add` would write to the object store.
    entries = (f"100644 {repository.object_id('blob')}\t{path}" for path in paths)
    unassuming = ("-c", "core.ignoreStat=false")
    copy.git(*unassuming, "update-index", "-z", "--index-info", stdin=join_names(entries))
    return copy


def _diff(repository: Repository, command: str, *arguments: str) -> list[FilePatch]:
    output = repository.git(
        *("-c", f"core.bigFileThreshold={MAX_FILE_BYTES}", command, *_OPTIONS.split()),
        *(*arguments, "--"),
        limit=MAX_PATCH_BYTES + 1,
    )
    check_size(output)
    return fold(read_sections(output.decode(errors="backslashreplace"), "git's diff"))


def _change(base: CommitTree, head: GitTree, sections: Sequence[FilePatch]) -> Change:
    sections = [*map(_binary_if_nul, sections)]
    files = [section.file for section in sections]
    wanted = [file for file in files if not (file.binary and is_media(file.path))]
    texts = base.read(file.source for file in wanted if file.status is not FileStatus.ADDED)
    revealed = _reveal([file for file in wanted if file.binary], dict(texts), head)
    whole = (revealed.get(section.file.path) or from_old(section, texts) for section in sections)
    return Change(files=tuple(whole), base=base, head=head)


def _binary_if_nul(section: FilePatch) -> FilePatch:
    """An attribute can also make git print UTF-16 or a picture as if it were plain text."""
    if any("\0" in line.text for line in section.file.lines()):
        return FilePatch(replace(section.file, hunks=(), binary=True))
    return section


def _reveal(files: list[FileChange], olds: dict[str, str], head: GitTree) -> dict[str, FileChange]:
    """Read what git called binary only because of an attribute, a NUL byte or UTF-16."""
    by_path = {file.path: file for file in files}
    news = {file.path: "" for file in files if file.status is FileStatus.DELETED}
    revealed = {}
    for path, data in head.contents(by_path):
        if (text := text_of(path, data)) is not None:
            news[path] = text
        elif len(data) > max_bytes(path):
            # Too large to tell whether it is text, so only its name or a NUL can excuse it.
            code = is_program(path, data) or not (is_data(path) or b"\0" in data)
            why = f"over {max_bytes(path) >> 20} MiB"
            revealed[path] = replace(by_path[path], skipped=why, unreviewed=code)
        else:
            revealed[path] = replace(by_path[path], unreviewed=is_program(path, data))
    # Text that replaces binary data is all new.
    readable = [
        replace(
            file,
            binary=False,
            decoded=True,
            before=olds.get(file.source, ""),
            after=news[file.path],
        )
        for file in files
        if news.get(file.path) or (file.path in news and file.source in olds)
    ]
    return revealed | {file.path: file for file in with_hunks(readable)}


def with_hunks(files: Sequence[FileChange]) -> list[FileChange]:
    """The files, each with the hunks between its `before` and `after`."""
    if not files:
        return []
    with TemporaryDirectory(prefix="moot-") as scratch:
        for side in ("old", "new"):
            Path(scratch, side).mkdir()
            for number, file in enumerate(files):
                text = file.before if side == "old" else file.after
                Path(scratch, side, str(number)).write_bytes((text or "").encode())
        output = Repository(Path(scratch)).git(
            *("diff", "--no-index", *_OPTIONS.split(), "--text", "old", "new"),
            limit=MAX_PATCH_BYTES + 1,
            ok=1,
        )
    check_size(output)
    sections = read_sections(output.decode(), "git's diff")
    hunks = {section.file.path: section.file.hunks for section in sections}
    return [replace(file, hunks=hunks.get(f"new/{n}", ())) for n, file in enumerate(files)]
