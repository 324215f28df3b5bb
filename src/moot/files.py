"""Reads the text files that a user writes: settings, dismissals, tables and rubrics."""

from pathlib import Path

import webencodings

from moot.errors import UsageError


def read_text(path: Path) -> str:
    try:
        text: str = webencodings.decode(path.read_bytes(), webencodings.UTF8, "strict")[0]
    except OSError as error:
        raise UsageError(f"can't read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(
            f"{path} is not UTF-8 text (at byte {error.start}); save it as UTF-8"
        ) from error
    return text


def read_optional(path: Path) -> str | None:
    """None only if there is no such file. One that can't be read is still an error."""
    try:
        return read_text(path)
    except UsageError as error:
        if isinstance(error.__cause__, FileNotFoundError | NotADirectoryError):
            return None
        raise
