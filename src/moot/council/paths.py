"""Settings that depend on a file's path."""

import posixpath
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from moot.change.patterns import matcher
from moot.config import Config
from moot.errors import UsageError
from moot.findings import Severity
from moot.reviewers.model.conventions import Guideline


class PathRules:
    """The `[paths]` tables. Of several that set a key for one file, the last wins."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._tables = [(it, matcher([it], "[paths]"), table) for it, table in config.paths.items()]

    def fail_on(self, path: str | None) -> Severity:
        found = (it.fail_on for _, covers, it in self._tables[::-1] if path and covers(path))
        return next(filter(None, found), self._config.fail_on)

    def council(self, path: str) -> str | None:
        found = (it.council for _, covers, it in self._tables[::-1] if covers(path))
        return next(filter(None, found), None)

    def guidelines(self) -> list[Guideline]:
        """Guidelines add up."""
        scoped = [
            Guideline(value, pattern, covers)
            for pattern, covers, table in self._tables
            for value in _items(table.guidelines)
        ]
        return [*scoped, *map(Guideline, _items(self._config.guidelines))]


def within(given: Sequence[Path], root: Path) -> Callable[[str], bool]:
    """Whether a file is one of the paths given with --path, or lies below one."""
    names = []
    for path in given:
        # A path in the change may not exist on disk, so its last part is not resolved.
        whole = Path(posixpath.normpath(path.absolute()))
        whole = whole.resolve() if whole.is_dir() else whole.parent.resolve() / whole.name
        if not whole.is_relative_to(root):
            raise UsageError(f"--path {path} is outside {root}; give a path inside it")
        names.append(whole.relative_to(root).as_posix())
    return lambda path: (
        not names or any(it == "." or f"{path}/".startswith(f"{it}/") for it in names)
    )


def _items(value: str | Iterable[str]) -> Iterable[str]:
    return [value] if isinstance(value, str) else value
