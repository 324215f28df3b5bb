"""Exact texts that the user has trusted in a repository: settings, and accepted waivers."""

import os
from hashlib import sha256
from pathlib import Path

from platformdirs import user_state_path

from moot.errors import UsageError
from moot.store.worktrees import home_of


def trust(root: Path, text: str) -> None:
    marker = _marker(home_of(root), text)
    try:
        marker.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        marker.parent.mkdir(exist_ok=True)
        marker.touch()
    except OSError as error:
        raise UsageError(f"can't record trust in {marker.parent}: {error.strerror}") from error


def is_trusted(root: Path, text: str) -> bool:
    # Format 1 kept a linked worktree's trust under the worktree's own folder.
    return any(os.access(_marker(folder, text), os.F_OK) for folder in {home_of(root), root})


def _marker(root: Path, text: str) -> Path:
    """An empty file named by a digest: making one is atomic, and nothing in it can be damaged."""
    # git may convert line endings between a commit and the work tree.
    content = text.replace("\r\n", "\n").encode()
    digest = sha256(bytes(root.resolve()) + b"\0" + content).hexdigest()
    return user_state_path("moot") / "trusted" / digest
