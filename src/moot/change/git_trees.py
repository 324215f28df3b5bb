"""The three sides that git can offer: a commit, the index and the work tree."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from moot.change.content import text_of
from moot.change.git import Repository, native, split_names
from moot.change.limits import max_bytes

# Past this, listing the whole tree is quicker than matching, and fits any command line.
_MAX_PATHSPEC_CHARS = 16_000
_MAX_GREP_BYTES = 8 * 2**20
_FOLDER_MODE = "40000"


class GitTree(ABC):
    def __init__(self, repository: Repository, *grep_source: str) -> None:
        self.repository = repository
        self._grep_source = grep_source

    def paths(self) -> Sequence[str]:
        return sorted({path for mode, _, path in self._listing([]) if mode[:3] == "100"})

    def read(self, paths: Iterable[str]) -> Mapping[str, str]:
        texts = ((path, text_of(path, data)) for path, data in self.contents(set(paths)))
        return {path: text for path, text in texts if text is not None}

    def contents(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """The bytes of each path that is a regular file, cut a byte past the file limit."""
        files = self._regular_files(paths)
        for path, found in zip(files, self.repository.objects(files.values()), strict=True):
            if found:
                yield path, found.content[: max_bytes(path) + 1]

    def search(self, words: Iterable[str]) -> Sequence[str]:
        patterns = "\n".join(word for word in words if word)
        if not patterns:
            return []
        plain = "--no-color --no-line-number --no-column --no-textconv --no-recurse-submodules"
        output = self.repository.git(
            *("grep", "-lzIwF", *plain.split(), "-f", "-", *self._grep_source, "--"),
            stdin=patterns.encode(errors="replace"),
            limit=_MAX_GREP_BYTES,
            ok=1,
        )
        return [self._path(name) for name in split_names(output)]

    @abstractmethod
    def on_disk(self) -> AbstractContextManager[Path]: ...

    def _listing(self, paths: Sequence[str]) -> Iterator[tuple[str, str, str]]:
        """The mode, object id and path of at least these files; of all, if none is named."""
        for entry in split_names(self.repository.git("ls-files", "-sz", "--", *paths)):
            mode, object_id, rest = entry.split(" ", 2)
            yield mode, object_id, rest.partition("\t")[2]

    def _regular_files(self, paths: Collection[str]) -> dict[str, str]:
        inside = [native(path) for path in paths if not {"", ".", ".."} & {*path.split("/")}]
        if not inside:
            return {}
        listing = self._listing(inside if len(" ".join(inside)) < _MAX_PATHSPEC_CHARS else [])
        return {path: id_ for mode, id_, path in listing if path in paths and mode[:3] == "100"}

    def _path(self, grep_name: str) -> str:
        return grep_name


class CommitTree(GitTree):
    def __init__(self, repository: Repository, commit_id: str | None) -> None:
        """With no commit, the empty side that a first commit starts from."""
        self.id = commit_id or repository.object_id("tree")
        super().__init__(repository, self.id)
        self._folders: dict[str, dict[str, tuple[str, str]]] = {}

    @classmethod
    def checked_out(cls, repository: Repository) -> "CommitTree":
        last = repository.commit("HEAD")
        return cls(repository, last.id if last else None)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        with TemporaryDirectory(prefix="moot-") as scratch:
            repository = self.repository.using(GIT_INDEX_FILE=Path(scratch, "index"))
            repository.git("read-tree", "--no-recurse-submodules", self.id)
            with IndexTree(repository).on_disk() as folder:
                yield folder

    def _listing(self, paths: Sequence[str]) -> Iterator[tuple[str, str, str]]:
        for entry in split_names(self.repository.git("ls-tree", "-rz", self.id, "--", *paths)):
            mode, _, rest = entry.split(" ", 2)
            object_id, path = rest.split("\t", 1)
            yield mode, object_id, path

    def _regular_files(self, paths: Collection[str]) -> dict[str, str]:
        entries = ((path, self._entry(path)) for path in sorted(paths))
        return {path: object_id for path, (mode, object_id) in entries if mode[:3] == "100"}

    def _entry(self, path: str) -> tuple[str, str]:
        """The mode and object id, from tree objects, so that no more of git is started."""
        mode, object_id = _FOLDER_MODE, f"{self.id}^{{tree}}"
        for name in path.split("/"):
            entries = self._folder(object_id) if mode == _FOLDER_MODE else {}
            mode, object_id = entries.get(name, ("", ""))
        return mode, object_id

    def _folder(self, tree_id: str) -> dict[str, tuple[str, str]]:
        if tree_id not in self._folders:
            found = self.repository.object(tree_id)
            entry = rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(self.id) // 2)
            self._folders[tree_id] = {
                name.decode(errors="surrogateescape"): (mode.decode(), object_id.hex())
                for mode, name, object_id in re.findall(entry, found.content if found else b"")
            }
        return self._folders[tree_id]

    def _path(self, grep_name: str) -> str:
        return grep_name.removeprefix(f"{self.id}:")


class IndexTree(GitTree):
    def __init__(self, repository: Repository) -> None:
        super().__init__(repository, "--cached")

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        with TemporaryDirectory(prefix="moot-") as scratch:
            folder = Path(scratch).resolve()
            # Links become plain files, so that no program follows one out.
            self.repository.using(GIT_WORK_TREE=folder).git(
                "-c", "core.symlinks=false", "checkout-index", "--all", f"--prefix={folder}/"
            )
            yield folder


class WorkTree(GitTree):
    """The tracked files, and only those untracked ones that are named."""

    def __init__(self, repository: Repository, untracked: Iterable[str] = ()) -> None:
        super().__init__(repository)
        self._untracked = frozenset(untracked)

    def paths(self) -> Sequence[str]:
        return sorted(filter(self._is_regular, {*super().paths(), *self._untracked}))

    def contents(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        for path in [*self._regular_files(paths), *self._untracked.intersection(paths)]:
            if self._is_regular(path):
                with (self.repository.root / native(path)).open("rb") as stream:
                    yield path, stream.read(max_bytes(path) + 1)

    def _is_regular(self, path: str) -> bool:
        file = self.repository.root / native(path)
        return os.path.realpath(file) == str(file) and file.is_file()

    def on_disk(self) -> AbstractContextManager[Path]:
        return nullcontext(self.repository.root)
