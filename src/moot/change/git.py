"""Runs git so that the repository can't run anything, and the user's files stay as they are."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from msgspec import Struct
from msgspec.structs import replace

from moot.change.limits import MAX_NOTEBOOK_BYTES
from moot.change.objects import GitObject, ObjectReader
from moot.errors import UsageError
from moot.text import one_line

_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=",
    "core.quotePath=true",
    "core.safecrlf=false",
    f"diff.orderFile={os.devnull}",
    # Or writing a scratch index would leave a shared one in the repository.
    "core.splitIndex=false",
)
# For small files the wait for each answer is most of the cost. More would hold too many large ones.
_OBJECTS_AT_ONCE = 8
_VARIABLES = {
    "LC_ALL": "C",
    "GIT_DIFF_OPTS": "",
    "GIT_FLUSH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_GLOB_PATHSPECS": "0",
    "GIT_NOGLOB_PATHSPECS": "0",
    "GIT_ICASE_PATHSPECS": "0",
}


class Commit(Struct, frozen=True):
    id: str
    parents: tuple[str, ...]
    """As recorded in the commit, even if a shallow clone lacks them."""


class Repository(Struct, frozen=True, dict=True):
    root: Path
    """The top of the work tree, or the git folder if there is none."""
    variables: Mapping[str, str] = {}
    """For git's environment."""
    git_dir: Path = Path()
    index: Path = Path()
    has_work_tree: bool = True
    shallow: bool = False
    hash_name: str = "sha1"

    @classmethod
    def find(cls, folder: str | os.PathLike[str]) -> "Repository | None":
        """The repository that git would use here, or None if there is none, or no git."""
        here = Path(folder).absolute()
        questions = "--is-inside-work-tree --is-shallow-repository --show-object-format"
        places = "--absolute-git-dir --git-path index --show-cdup"
        try:
            said = cls(here).git("rev-parse", *questions.split(), *places.split())
        except FileNotFoundError:
            return None
        except UsageError as error:
            if "not a git repository" in str(error):
                return None
            raise
        inside, shallow, hash_name, git_dir, index, up, *_ = os.fsdecode(said).split("\n")
        root = (here / (up if inside == "true" else git_dir)).resolve()
        # A hook's variables may be relative to a folder that git will no longer start in.
        pinned = {"GIT_DIR": git_dir, "GIT_WORK_TREE": root, "GIT_INDEX_FILE": here / index}
        variables = {name: str(value) for name, value in pinned.items() if name in os.environ}
        facts = (inside == "true", shallow == "true", hash_name)
        return cls(root, variables, Path(git_dir), here / index, *facts)

    def using(self, **variables: str | Path) -> "Repository":
        """The same repository with more of git's variables set, such as another index."""
        added = {name: str(value) for name, value in variables.items()}
        return replace(self, variables={**self.variables, **added})

    def git(self, *arguments: str, stdin: bytes = b"", limit: int = -1, ok: int = 0) -> bytes:
        """What git prints, up to `limit` bytes. An exit code above `ok` is a UsageError."""
        with TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            with self._running(arguments, source, ok) as process:
                assert process.stdout
                output: bytes = process.stdout.read(limit)
                if len(output) == limit:
                    process.kill()
                    process.wait()
                    process.returncode = 0  # being stopped is no failure
        return output

    def object(self, name: str, limit: int = sys.maxsize) -> GitObject | None:
        """An object, cut to `limit` bytes. The name goes to git as input, so it is no option."""
        return self._reader.read([one_line(name)], limit)[0]

    def objects(self, names: Iterable[str]) -> Iterator[GitObject | None]:
        """Each object; a byte past the largest limit on a file, its content is cut."""
        lines = map(one_line, names)
        while batch := [*islice(lines, _OBJECTS_AT_ONCE)]:
            yield from self._reader.read(batch, MAX_NOTEBOOK_BYTES + 1)

    @cached_property
    def _reader(self) -> ObjectReader:
        # With a copy, so that the process doesn't keep this object alive.
        start = partial(replace(self)._running, ("cat-file", "--batch"), subprocess.PIPE, 0)
        return ObjectReader(start)

    def held(self, blob_ids: Iterable[str]) -> set[str]:
        """Those that are here. Unlike `cat-file`, this never asks a partial clone's remote."""
        options = "--objects --missing=allow-any --ignore-missing --stdin"
        asked = "".join(f"{blob_id}\n" for blob_id in blob_ids).encode()
        return set(self.git("rev-list", *options.split(), stdin=asked).decode().split())

    def commit(self, ref: str) -> Commit | None:
        found = self.object(f"{ref}^{{commit}}")
        if found is None:
            return None
        headers = found.content.partition(b"\n\n")[0].split(b"\n")
        parents = [line[7:].decode() for line in headers if line.startswith(b"parent ")]
        return Commit(found.id, tuple(parents))

    def object_id(self, kind: str, content: bytes = b"") -> str:
        header = f"{kind} {len(content)}\0".encode()
        return hashlib.new(self.hash_name, header + content, usedforsecurity=False).hexdigest()

    @contextmanager
    def _running(
        self, arguments: tuple[str, ...], stdin: IO[bytes] | int, ok: int
    ) -> Iterator["subprocess.Popen[bytes]"]:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        with TemporaryFile() as errors:
            with subprocess.Popen(
                ["git", *settings, *arguments],
                cwd=self.root,
                env={**os.environ, **_VARIABLES, **self.variables},
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=errors,
            ) as process:
                yield process
            if not 0 <= process.returncode <= ok:
                errors.seek(0)
                said = one_line(errors.read(1000).decode(errors="replace"))
                raise UsageError(f"git: {said or f'exit code {process.returncode}'}")


def split_names(output: bytes) -> list[str]:
    """The records that git prints under `-z`."""
    return output.decode(errors="surrogateescape").split("\0")[:-1]


def join_names(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\0" for name in names).encode(errors="surrogateescape")


def native(name: str) -> str:
    """A name from git or a patch, which is UTF-8, as this system's calls take it."""
    return os.fsdecode(name.encode(errors="surrogateescape"))
