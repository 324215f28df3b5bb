"""Every file of each side of a change, with its mode, for a command to run on."""

import os
import stat
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, NamedTuple

from moot.change.content import text_of
from moot.change.credentials import holds_credentials, named_for_credentials
from moot.change.git import Repository, native, split_names
from moot.change.git_trees import CommitTree, GitTree, IndexTree
from moot.change.limits import MAX_FILE_BYTES
from moot.change.model import SUBMODULE_MODE, Change, FileChange, FileStatus
from moot.errors import UsageError
from moot.sandbox import SandboxError
from moot.syntax import is_code
from moot.text import one_line

PLAIN, EXECUTABLE, LINK = "100644", "100755", "120000"
# Several copies are on disk at once.
MAX_BYTES = 2 * 2**30
_SETTINGS = (".json", ".yml", ".yaml", ".toml", ".ini", ".cfg", ".conf", ".xml", ".properties")


class Entry(NamedTuple):
    mode: str
    id: str
    """Git's id for the content."""


Snapshot = Mapping[str, Entry]


class Blobs:
    """Contents by id, in one temporary file. Once `closed` is set, any work on them ends."""

    def __init__(self, repository: Repository, file: IO[bytes], closed: threading.Event) -> None:
        self._repository, self._file, self._closed = repository, file, closed
        self._writing = threading.Lock()
        self._places: dict[str, tuple[int, int]] = {}

    def __getitem__(self, blob_id: str) -> bytes:
        require_open(self._closed)
        return os.pread(self._file.fileno(), *self._places[blob_id])

    def add(self, content: bytes, blob_id: str | None = None) -> str:
        blob_id = blob_id or self._repository.object_id("blob", content)
        require_open(self._closed)
        with self._writing:
            if self._file.tell() + len(content) > MAX_BYTES:
                raise SandboxError(
                    f"the repository's files are over the limit of {MAX_BYTES >> 30} GiB "
                    "for a copy; review with --no-run"
                )
            if blob_id not in self._places:
                self._places[blob_id] = (len(content), self._file.tell())
                self._file.write(content)
                self._file.flush()
        return blob_id

    def fetch(self, repository: Repository, blob_ids: Iterable[str]) -> None:
        """As committed: a filter could decrypt a file, or download one."""
        wanted = [blob_id for blob_id in dict.fromkeys(blob_ids) if blob_id not in self._places]
        for found, blob_id in zip(repository.objects(wanted), wanted, strict=True):
            whole = found and len(found[1]) <= MAX_FILE_BYTES
            self.add(
                found[1] if found and whole else repository.git("cat-file", "blob", blob_id),
                blob_id,
            )

    def edited(self, entry: Entry | None, text: str, mode: str | None = None) -> Entry:
        """The file with this text, and the line endings that it has now."""
        content = self[entry.id] if entry else b""
        if entry and text_of("", content) == text:
            return Entry(mode or entry.mode, entry.id)
        if content.count(b"\r\n") > content.count(b"\n") / 2:
            text = text.replace("\n", "\r\n")
        mode = mode or (entry.mode if entry else PLAIN)
        return Entry(mode, self.add(text.encode(errors="replace")))


def require_open(closed: threading.Event) -> None:
    if closed.is_set():
        raise SandboxError("the review has ended")


def is_program(path: str, text: str) -> bool:
    """Code that runs, as against settings, data and prose."""
    return (is_code(path) and not path.endswith(_SETTINGS)) or text.startswith("#!")


def repository_of(change: Change) -> Repository:
    if not isinstance(change.base, GitTree):
        raise SandboxError("[run] needs the patch's repository; run moot in it, or use --no-run")
    return change.base.repository


def take(change: Change, blobs: Blobs) -> tuple[Snapshot, Snapshot]:
    """The old side and the new, without credential files."""
    assert isinstance(change.base, GitTree)

    def stored(tree: GitTree) -> dict[str, Entry]:
        commit = tree.id if isinstance(tree, CommitTree) else None
        return dict(_listed(tree.repository, commit, blobs))

    old = stored(change.base)
    if isinstance(change.head, CommitTree | IndexTree):
        new = stored(change.head)
    else:
        old, new = _overlaid(change, old, blobs)
    # From both sides, so that one doesn't fail for lack of a file that the other has.
    withheld = {
        path
        for path, entry in old.items() | new.items()
        if named_for_credentials(path) and holds_credentials(path, text_of(path, blobs[entry.id]))
    }
    withheld |= {file.path for file in change.files if file.source in withheld}
    withheld |= {file.source for file in change.files if file.path in withheld}
    old, new = (
        {path: entry for path, entry in side.items() if is_inside(path) and path not in withheld}
        for side in (old, new)
    )
    return old, new


def _overlaid(
    change: Change, base: Snapshot, blobs: Blobs
) -> tuple[dict[str, Entry], dict[str, Entry]]:
    """The base under the changed files of the work tree, or of a patch."""
    old, new = dict(base), dict(base)
    for file in change.files:
        if file.status in (FileStatus.DELETED, FileStatus.RENAMED):
            new.pop(file.source, None)
        # The base of a patch that is already committed holds the patch's own edits.
        if file.status not in (FileStatus.MODIFIED, FileStatus.DELETED):
            old.pop(file.path, None)
    for file in (file.original or file for file in change.files):
        if SUBMODULE_MODE in (file.old_mode, file.new_mode):
            continue
        if file.status is not FileStatus.ADDED and file.before is not None:
            old[file.source] = blobs.edited(base.get(file.source), file.before, file.old_mode)
        if file.status is FileStatus.DELETED or not is_inside(file.path):
            continue
        if change.head:
            new.update(_on_disk(repository_of(change).root, file.path, blobs))
        else:
            new[file.path] = _patched(file, base.get(file.source), blobs)
    return old, new


def is_inside(path: str) -> bool:
    return {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))


def _listed(
    repository: Repository, commit: str | None, blobs: Blobs
) -> Iterator[tuple[str, Entry]]:
    """The files of a commit, or else of the index, and of the submodules that are here."""
    listing = repository.git(*(("ls-tree", "-rz", commit) if commit else ("ls-files", "-sz")))
    rows = (row.split("\t", 1) for row in split_names(listing))
    entries = {
        path: Entry(fields[:6], fields.split()[2 if commit else 1])
        for fields, path in rows
        if is_inside(path)
    }
    blobs.fetch(
        repository, (entry.id for entry in entries.values() if entry.mode != SUBMODULE_MODE)
    )
    for path, entry in entries.items():
        folder = repository.root / native(path) if entry.mode == SUBMODULE_MODE else None
        if folder is None:
            yield path, entry
        elif folder.resolve() == folder and (folder / ".git").exists():
            inner = Repository(folder).using(GIT_DIR=folder / ".git", GIT_WORK_TREE=folder)
            try:
                yield from ((f"{path}/{p}", e) for p, e in _listed(inner, entry.id, blobs))
            except UsageError:
                raise SandboxError(
                    one_line(f"the submodule {path} lacks {entry.id[:7]}; run `git fetch` in it")
                ) from None


def _on_disk(root: Path, path: str, blobs: Blobs) -> Snapshot:
    file = root / native(path)
    if file.parent.resolve() != file.parent:
        return {}
    if file.is_symlink():
        return {path: Entry(LINK, blobs.add(os.fsencode(file.readlink())))}
    if not file.is_file():
        return {}
    mode = EXECUTABLE if file.stat().st_mode & stat.S_IXUSR else PLAIN
    return {path: Entry(mode, blobs.add(file.read_bytes()))}


def _patched(file: FileChange, base: Entry | None, blobs: Blobs) -> Entry:
    if file.after is not None:
        return blobs.edited(base, file.after, file.new_mode)
    if base and not (file.hunks or file.binary):
        return Entry(file.new_mode or base.mode, base.id)
    why = "holds no content for" if file.binary else "doesn't fit"
    raise SandboxError(
        one_line(f"the patch {why} {file.path}, so it can't be run; apply it, or use --no-run")
    )
