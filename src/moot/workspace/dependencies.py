"""The ignored folders that hold a project's dependencies."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from moot.change.git import Repository, native, split_names
from moot.sandbox.toolchains import is_environment
from moot.sandbox.view import outermost

_FOLDERS = {"node_modules", "bower_components", "vendor", "Pods", "__pypackages__", ".yarn", "deps"}
_ENDINGS = (".egg-info", ".pnp.cjs", ".pnp.loader.mjs")
# Builds of the work tree's code, kept among the dependencies.
_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")
_MOST_HIDDEN = 500
"""Each takes three of the 9,000 arguments that bubblewrap accepts, and slows its start."""


def find(repository: Repository, read: Iterable[str]) -> list[Path]:
    """The dependency folders, and whatever ignored paths of the repository `read` names."""
    if not repository.has_work_tree:
        return []
    root = repository.root
    listing = repository.git("ls-files", "-zoi", "--directory", "--exclude-standard")
    ignored = [root / native(name) for name in split_names(listing)]
    found = [path for path in ignored if _holds_dependencies(path)]
    for pattern in read:
        for name in glob.glob(os.path.expanduser(pattern), root_dir=root, recursive=True):  # noqa: PTH111, PTH207
            path = Path(os.path.normpath(root / name))
            # Only what git ignores: a tracked path could be a link that the change has made.
            found += [
                max(path, other)
                for other in ignored
                if _nested(path, other) and root in path.parents
            ]
    return [path for path in outermost(found) if path.exists()]


def caches(folders: Iterable[Path]) -> Iterator[Path]:
    for folder in folders:
        if folder.name == "node_modules":
            if (folder / "vite").exists() or (folder / "vitest").exists():
                # Vite must write here, and a mount needs a folder to go on.
                with suppress(OSError):
                    (folder / ".vite-temp").mkdir(exist_ok=True)
            paths = (folder / name for name in _CACHES)
            yield from (path for path in paths if path.is_dir() and not path.is_symlink())


def private(root: Path, folders: Iterable[Path], ignored: Callable[[str], bool]) -> list[Path]:
    """What `ignore` matches in the folders; or a whole one, if that is too much to hide singly."""

    def matches(name: str, is_folder: bool) -> Iterator[Path]:
        if ignored(f"{name}/" if is_folder else name):
            yield root / name
        elif is_folder:
            with suppress(OSError), os.scandir(f"{root}/{name}") as entries:
                for entry in entries:
                    if not entry.is_symlink():
                        yield from matches(f"{name}/{entry.name}", entry.is_dir())

    hidden: list[Path] = []
    for folder in folders:
        found = list(matches(folder.relative_to(root).as_posix(), folder.is_dir()))
        hidden += found if len(hidden) + len(found) <= _MOST_HIDDEN else [folder]
    # A folder that is a link is also shown at its target.
    return hidden + [real for real in map(Path.resolve, hidden) if not real.is_relative_to(root)]


def _nested(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _holds_dependencies(path: Path) -> bool:
    named = path.name in _FOLDERS or path.parent.name in ("vendor", ".yarn")
    return (named and path.is_dir()) or path.name.endswith(_ENDINGS) or is_environment(path)
