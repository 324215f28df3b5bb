"""The errors that a user is expected to see, and help for wording them."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


class UsageError(Exception):
    """Bad usage or input. The message is one line that names the cause and the cure."""


class StoreError(Exception):
    """The cache or the history can't be used just now. A review says so and goes on."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The cure for a mistyped name: the nearest right one, or else all of them."""
    known = sorted(choices)
    if nearest := get_close_matches(word, known, n=1):
        return f"did you mean {nearest[0]!r}?"
    return f"choose from {', '.join(known)}" if known else "none is defined"


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the install command unless the extra's modules are present."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise UsageError(
            f"this needs moot's {extra!r} extra, for {', '.join(missing)}; "
            f"in a clone of moot, run: uv tool install '.[{extra}]'"
        )
