"""What a command sees of this machine: its variables, and the paths that it may read."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from moot.sandbox import toolchains
from moot.sandbox.settings import RunSettings


class View(Struct, frozen=True, kw_only=True):
    root: Path
    home: Path
    readable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    """Inside the readable paths. A folder is replaced by an empty one that can be written."""
    env: Mapping[str, str]


def view_of(settings: RunSettings, root: Path, given: Sequence[Path]) -> View:
    """The toolchains on `PATH`, what `read` names outside of `root`, and the `given` paths."""
    home = _normal("~", Path())
    if not home.is_absolute() or len(home.parts) == 1:
        home = Path("/home/user")
    env = _variables(root, given) | settings.env
    named = [_normal(path, root) for path in settings.read]
    named = [path for path in named if not path.is_relative_to(root) and os.access(path, os.F_OK)]
    folders = [Path(os.path.normpath(folder)) for folder in env["PATH"].split(os.pathsep)]
    # A change could make a folder of the repository a link to anywhere.
    folders = [folder for folder in folders if not folder.is_relative_to(root)]
    folders += [path / "bin" for path in (*given, *named) if toolchains.is_environment(path)]
    found = [*toolchains.installed(folders, home, root), *toolchains.stores(os.environ, home)]
    found += [path.resolve() for path in (*found, *given, *named)]
    found = [p for p in found if not (p.is_relative_to(root) or home.is_relative_to(p))]
    system = toolchains.system()
    outside = outermost([*system, *found, *named])
    readable = [*outside, *outermost(path for path in given if path.is_relative_to(root))]
    readable += [path for path in given if not any(map(path.is_relative_to, [root, *outside]))]
    private = (path for folder in {*readable} - {*system} for path in toolchains.private(folder))
    hidden = (*(path for path in private if not path.is_symlink()), *toolchains.system_private())
    return View(root=root, home=home, readable=tuple(readable), hidden=hidden, env=env)


def _variables(root: Path, given: Sequence[Path]) -> dict[str, str]:
    """With the project's own programs first, since an editor's hook activates no environment."""
    env = toolchains.variables(os.environ)
    venvs = [path for path in given if path.parent == root and toolchains.is_environment(path)]
    own = [venvs[0] / "bin"] if venvs and "VIRTUAL_ENV" not in env else []
    own += [path / ".bin" for path in given if path == root / "node_modules"]
    return env | {"PATH": os.pathsep.join([*map(str, own), *os.get_exec_path()])}


def _normal(path: str, root: Path) -> Path:
    """Without following links, which the change may have made."""
    return Path(os.path.normpath(root / os.path.expanduser(path)))  # noqa: PTH111


def outermost(paths: Iterable[Path]) -> list[Path]:
    """The paths that aren't inside another of them."""
    kept: list[Path] = []
    for path in sorted(set(paths)):
        if not (kept and path.is_relative_to(kept[-1])):
            kept.append(path)
    return kept
