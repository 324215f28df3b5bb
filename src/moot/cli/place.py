"""Where a command runs."""

from pathlib import Path

from moot.change.git import Repository


def root_of(repository: Repository | None) -> Path:
    """Where the settings and dismissals are, and what the history is filed under."""
    return repository.root if repository else Path.cwd()


def current_root() -> Path:
    return root_of(Repository.find(Path.cwd()))
