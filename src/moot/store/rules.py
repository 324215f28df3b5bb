"""Reads the files in which a repository keeps its rules: settings and dismissals."""

from pathlib import Path

from moot.change.model import Change
from moot.files import read_optional


def main_text(root: Path, change: Change, name: str) -> str | None:
    """The file as the main branch has it, so that the change can't have written it."""
    in_repository = (root / ".git").exists()
    if in_repository or any(name in (file.path, file.old_path) for file in change.files):
        return change.rules_texts([name]).get(name)
    return read_optional(root / name)
