"""Reads, searches and lists the reviewed revisions. All that it gives is masked."""

import posixpath
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import filter as matching
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from moot.change.content import lines_of, text_of
from moot.change.credentials import holds_credentials, is_withheld
from moot.change.model import Change, FileStatus
from moot.change.tree import Tree
from moot.secrets import mask_change, mask_file, mask_path

if TYPE_CHECKING:
    from moot.workspace.runner import Runner

Side = Literal["old", "new"]
# A seat that waits longer for one look-up is better told to narrow it.
SEARCH_SECONDS = 10.0
# A pattern that needs longer than this for one file is backtracking.
_FILE_SECONDS = 1.0


class LookUpError(Exception):
    """A look-up that can't be answered. The message tells the seat what to do instead."""


class Match(NamedTuple):
    path: str
    line: int
    text: str
    column: int


class Workspace:
    def __init__(
        self,
        unmasked: Change,
        withheld: Callable[[str], bool] = lambda _: False,
        runner: "Runner | None" = None,
    ) -> None:
        """`withheld` names the files that no seat may see, besides those that hold credentials."""
        self.unmasked = unmasked
        """For what stays on this machine: linters, and the search for secrets."""
        self.change = mask_change(unmasked)
        self.runner = runner
        self.withheld = withheld
        self._paths, self._listing = cache(self._visible_paths), threading.Lock()
        # Seats come back to the same few files.
        self._mask_file = lru_cache(64)(mask_file)

    @property
    def has_trees(self) -> bool:
        """False for a patch, which names no revisions."""
        return not self.unmasked.is_patch and None not in (self.unmasked.base, self.unmasked.head)

    def close(self) -> None:
        """End every command. Nothing can be run after this."""
        if self.runner:
            self.runner.close()
            self.runner = None

    def names(self, path: str, side: Side) -> list[str]:
        return [mask_path(name) for name in self._under(path, side)]

    def read(self, path: str, side: Side) -> list[str]:
        name = self._resolve(path)
        if name not in self._under(name, side):
            raise LookUpError(f"{path} is not one file; use list")
        for _, text in self._texts([name], side):
            return lines_of(self._masked(name, text, side))
        raise LookUpError(f"{path} is binary, or too large to read")

    def search(self, pattern: str, path: str, side: Side) -> Iterator[Match]:
        """Matches are found in masked text, or a pattern could spell a secret out."""
        import regex

        try:
            compiled = regex.compile(pattern, regex.MULTILINE)
        except (regex.error, RecursionError, OverflowError, ValueError) as error:
            raise LookUpError(f"the pattern is not a regular expression: {error}") from None
        deadline = time.monotonic() + SEARCH_SECONDS
        for name, text in self._texts(self._under(path, side), side):
            if time.monotonic() > deadline:
                raise LookUpError("the search ran out of time; narrow it with `path`")
            try:
                # Masking is slow, and most files have no match.
                if compiled.search(text, timeout=_FILE_SECONDS):
                    for number, line in enumerate(lines_of(self._masked(name, text, side)), 1):
                        if found := compiled.search(line, timeout=_FILE_SECONDS):
                            yield Match(mask_path(name), number, line, found.start())
            except (TimeoutError, MemoryError):
                raise LookUpError("the pattern is too slow; write a simpler one") from None

    def outside_texts(self, paths: Iterable[str]) -> dict[str, str]:
        """The text of those cited paths that are files which the change doesn't touch."""
        tree = self.change.head or self.change.base
        wanted = {posixpath.normpath(path) for path in paths} - self._real_names.keys()
        texts = tree.read(it for it in wanted if not self._is_hidden(it)) if tree and wanted else {}
        return {
            path: self._mask_file(path, text)
            for path, text in texts.items()
            if not holds_credentials(path, text)
        }

    def _resolve(self, path: str) -> str:
        """Paths are only ever matched against git's list, never opened."""
        name = posixpath.normpath(path.strip() or ".")
        if name.startswith("/") or name.split("/")[0] == "..":
            raise LookUpError("give a path inside the repository, from its root")
        return self._real_names.get(name, name)

    def _under(self, path: str, side: Side) -> Sequence[str]:
        with self._listing:  # Or look-ups that start together would each list the files.
            name, names = self._resolve(path), self._paths(side)
        if name == ".":
            return names
        found = [it for it in names if it == name or it.startswith(f"{name}/")]
        if found := found or matching(names, name.replace("**/", "*")):
            return found
        raise LookUpError(f"the {side} side has no {path} that you may see; use list or search")

    def _visible_paths(self, side: Side) -> list[str]:
        tree = self._tree(side)
        paths = [path for path in tree.paths() if not self._is_hidden(path)]
        suspects = set(filter(holds_credentials, paths))
        texts = tree.read(suspects)
        secret = {path for path in suspects if holds_credentials(path, texts.get(path))}
        return [path for path in paths if path not in secret]

    def _is_hidden(self, path: str) -> bool:
        return self.withheld(path) or path in self._hidden_by_change

    def _texts(self, paths: Sequence[str], side: Side) -> Iterator[tuple[str, str]]:
        """The change's own files come first, and as the brief shows them."""
        known = self._changed_texts[side]
        yield from ((path, known[path]) for path in paths if path in known)
        for path, data in self._tree(side).contents({*paths} - known.keys()):
            if (text := text_of(path, data)) is not None:
                yield path, text

    def _masked(self, path: str, text: str, side: Side) -> str:
        return text if path in self._changed_texts[side] else self._mask_file(path, text)

    def _tree(self, side: Side) -> Tree:
        tree = self.change.base if side == "old" else self.change.head
        assert tree, "tools are offered only where there are trees"
        return tree

    @cached_property
    def _changed_texts(self) -> dict[Side, dict[str, str]]:
        texts: dict[Side, dict[str, str]] = {"old": {}, "new": {}}
        for real, file in zip(self.unmasked.files, self.change.files, strict=True):
            if file.before is not None and file.status is not FileStatus.ADDED:
                texts["old"][real.source] = file.before
            if file.after is not None and file.status is not FileStatus.DELETED:
                texts["new"][real.path] = file.after
        return texts

    @cached_property
    def _real_names(self) -> dict[str, str]:
        pairs = zip(self.unmasked.files, self.change.files, strict=True)
        return {shown.path: real.path for real, shown in pairs}

    @cached_property
    def _hidden_by_change(self) -> set[str]:
        """Under both names, so that a rename doesn't bring them into view."""
        files = (
            file
            for file in self.unmasked.files
            if is_withheld(file) or (file.status is FileStatus.RENAMED and self.withheld(file.path))
        )
        return {name for file in files for name in (file.path, file.source)}
