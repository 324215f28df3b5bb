"""What the work tree holds that HEAD doesn't."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from moot.change.git import Repository, native, split_names
from moot.change.limits import check_count
from moot.change.merges import merging
from moot.syntax import is_code


class Status(Struct, frozen=True):
    edited: bool = False
    """Whether a tracked file differs from HEAD, staged or not."""
    untracked: Mapping[str, int] = {}
    """Each file's size."""
    clones: Sequence[str] = ()
    """Untracked repositories inside the work tree."""
    merging: Sequence[str] = ()

    @property
    def is_clean(self) -> bool:
        """Empty files don't count, since the shell makes one for `moot review > out`."""
        return not (self.edited or self.merging or any(self.untracked.values()))

    @property
    def only_strays(self) -> bool:
        """Whether there is at most what editors and tools leave behind: no edit, no new code."""
        new_code = any(size and is_code(path) for path, size in self.untracked.items())
        return not (self.edited or self.merging or new_code)


def read_status(repository: Repository, reports: Iterable[Path]) -> Status:
    """`reports` are left out of the untracked files."""
    options = "--porcelain -z --untracked-files=all --no-renames --ignore-submodules=dirty"
    rows = split_names(repository.git("status", *options.split()))
    others = [row[3:] for row in rows if row.startswith("??")]
    check_count(len(others))
    files = {path: repository.root / native(path) for path in others if not path.endswith("/")}
    written = {report.resolve() for report in reports}
    return Status(
        edited=len(rows) > len(others),
        untracked={path: it.lstat().st_size for path, it in files.items() if it not in written},
        clones=[path.rstrip("/") for path in others if path not in files],
        merging=merging(repository),
    )
