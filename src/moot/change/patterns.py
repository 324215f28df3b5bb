"""Settings that choose files, written as in `.gitignore`."""

from collections.abc import Callable, Sequence

from moot.errors import UsageError


def matcher(patterns: Sequence[str], setting: str) -> Callable[[str], bool]:
    """Tells whether a path matches. `setting` names the patterns in an error."""
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except ValueError as error:
        raise UsageError(f"{error}; write {setting} as in .gitignore") from error
