"""The versions of files that commits bring in, read in one batch however many there are."""

from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import NamedTuple

from moot.change.git import Repository, split_names


class Version(NamedTuple):
    commit: str
    path: str
    data: bytes
    parents: list[tuple[str, bytes]]
    """The file's path and content in each parent that has it."""


def versions(repository: Repository, commits: Sequence[str]) -> Iterator[Version]:
    """In the commits' order. Of a merge, only the files that differ from every parent."""
    entries = list(_entries(repository, commits))
    blobs = repository.objects(blob for _, sides in entries for _, blob in sides)
    for commit, sides in entries:
        read = (found[1] if found else b"" for found in islice(blobs, len(sides)))
        *parents, (path, data) = zip((path for path, _ in sides), read, strict=True)
        yield Version(commit, path, data, parents)
    list(blobs)  # So that git ends, and its failure is raised.


def _entries(
    repository: Repository, commits: Sequence[str]
) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each written file's commit, then its path and blob in the parents and in the commit."""
    options = "--stdin --root -r -c --combined-all-paths --raw -z --no-abbrev -M -l1000"
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    fields = iter(split_names(repository.git("diff-tree", *options.split(), stdin=asked)))
    commit = ""
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        *parts, status = field.lstrip(":").split()
        count = len(parts) // 2
        paths = [*islice(fields, count)] if count > 2 or status[0] == "R" else [next(fields)] * 2
        # A missing side has the mode 000000, and a submodule 160000.
        is_blob = [mode.startswith(("10", "12")) for mode in parts[:count]]
        if is_blob[-1]:
            yield commit, list(compress(zip(paths, parts[count:], strict=True), is_blob))
