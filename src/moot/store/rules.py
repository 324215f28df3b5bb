"""Reads the files in which a repository keeps its rules: settings and dismissals."""

from pathlib import Path

import webencodings

from moot.change.model import Change
from moot.errors import UsageError


def read_text(path: Path) -> str | None:
    """The file's text, or None if there is no such file."""
    try:
        text: str = webencodings.decode(path.read_bytes(), webencodings.UTF8, "strict")[0]
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise UsageError(f"can't read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 (at byte {error.start}); save it so") from error
    return text


def base_text(root: Path, change: Change, name: str) -> str | None:
    """The file as it was before the change, which therefore can't have written it."""
    in_repository = (root / ".git").exists()
    if in_repository or any(name in (file.path, file.old_path) for file in change.files):
        return change.base_text(name)
    return read_text(root / name)
