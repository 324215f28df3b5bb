"""How large a change may be, from git and from a patch alike."""

from moot.errors import UsageError

MAX_PATCH_BYTES = 32 * 2**20
MAX_PATCH_LINES = 500_000
MAX_FILES = 10_000
MAX_FILE_BYTES = 5 * 2**20
"""A larger file in a repository is listed, but not read."""
MAX_NOTEBOOK_BYTES = 15 * 2**20
"""Most of a large notebook is plots. Both sides of one still fit in a patch."""

_CURE = "review it in parts, or leave build output and data out of it (.gitignore)"


def max_bytes(path: str) -> int:
    return MAX_NOTEBOOK_BYTES if path.lower().endswith(".ipynb") else MAX_FILE_BYTES


def check_size(diff: bytes) -> None:
    if len(diff) > MAX_PATCH_BYTES:
        raise UsageError(f"the change is over the limit of {MAX_PATCH_BYTES >> 20} MiB; {_CURE}")
    if diff.count(b"\n") > MAX_PATCH_LINES:
        raise UsageError(f"the change is over the limit of {MAX_PATCH_LINES:,} lines; {_CURE}")


def check_count(files: int) -> None:
    if files > MAX_FILES:
        raise UsageError(f"the change is over the limit of {MAX_FILES:,} files; {_CURE}")
