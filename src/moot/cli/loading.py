"""Reads what the user names. It imports little, so that git can start early."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

from moot.change.limits import MAX_PATCH_BYTES
from moot.change.model import Change
from moot.errors import UsageError


def read_input(name: str, cure: str = "check the path") -> bytes:
    """A file or, for `-`, standard input; one byte past the limit at most."""
    try:
        if name == "-":
            return sys.stdin.buffer.read(MAX_PATCH_BYTES + 1)
        with Path(name).open("rb") as file:
            return file.read(MAX_PATCH_BYTES + 1)
    except OSError as error:
        raise UsageError(f"can't read {name}: {error.strerror}; {cure}") from error


def while_importing(load: Callable[[], Change]) -> Change:
    """Loading is mostly a wait for git, which the council's imports can fill."""
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load)
        import_module("moot.cli.reviewing")
        return loading.result()
