"""The folders that a confined command may write."""

import shutil
import subprocess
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


def remove(folder: Path) -> None:
    """Delete a folder, whatever modes and depth a command has left in it."""
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):
        for program in (["/bin/chmod", "-R", "u+rwx"], ["/bin/rm", "-rf"]):
            subprocess.run([*program, folder], capture_output=True, check=False)
