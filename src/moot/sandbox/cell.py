"""The folders that a confined command may write, and what else it is shown."""

import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct


class Cell(Struct, frozen=True):
    """A folder of moot's, which holds all that one command can write."""

    folder: Path

    @property
    def copy(self) -> Path:
        """The command's working folder. On Linux it appears at the sandbox's root."""
        return self.folder / "copy"

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    @property
    def home(self) -> Path:
        return self.scratch / "home"

    @property
    def tmp(self) -> Path:
        return self.scratch / "tmp"

    def prepare(self) -> None:
        """Make the folders, all but the copy empty."""
        remove(self.scratch)
        for folder in (self.copy, self.scratch, self.home, self.tmp):
            folder.mkdir(exist_ok=True)


class View(Struct, frozen=True, kw_only=True):
    """What a command sees of this machine."""

    root: Path
    home: Path
    readable: tuple[Path, ...]
    hidden: tuple[Path, ...]
    """Inside the readable paths. A folder is replaced by an empty one that can be written."""
    env: Mapping[str, str]


def outermost(paths: Iterable[Path]) -> list[Path]:
    """The paths that aren't inside another of them."""
    kept: list[Path] = []
    for path in sorted(set(paths)):
        if not (kept and path.is_relative_to(kept[-1])):
            kept.append(path)
    return kept


def remove(folder: Path) -> None:
    """Delete a folder, whatever modes and depth a command has left in it."""
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):
        for program in (["/bin/chmod", "-R", "u+rwx"], ["/bin/rm", "-rf"]):
            subprocess.run([*program, folder], capture_output=True, check=False)
