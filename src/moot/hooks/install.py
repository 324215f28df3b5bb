"""Writes and removes moot's own hook scripts, and no one else's."""

import os
import re
import shlex
import sys
from pathlib import Path

from moot.change.git import Repository, split_names
from moot.errors import UsageError

# The path finds moot from an editor, whose PATH may differ; PATH finds it on another machine.
# Without -P, Python would import from the repository under review.
_SCRIPT = """#!/bin/sh
# Written by `moot hook install`. To remove it: moot hook uninstall {hook}
python={python}
if [ -x "$python" ]; then exec "$python" -P -m moot hook run {hook} "$@"; fi
if command -v moot >/dev/null; then exec moot hook run {hook} "$@"; fi
echo "moot is no longer installed; install it again, or delete $0" >&2
exit 2
"""


# What pre-commit itself knows its script by.
_PRE_COMMIT_ID = "138fd403232d2ddd5efb44317e38bf03"
LEFTHOOK_CURE = "under lefthook, run moot as a `script` job with `use_stdin: true` (docs/hooks.md)"


def install(repository: Repository, hook: str) -> Path:
    path = hook_path(repository, hook)
    # husky writes this folder anew at each install, and its scripts end before any added line.
    if path.parent.name == "_" and path.with_name("h").is_file():
        raise UsageError(f"husky runs the hooks here; {_advice(path.parent.with_name(hook), hook)}")
    if os.path.lexists(path) and not is_ours(path):
        if "call_lefthook" in _text(path):
            raise UsageError(f"{path} is lefthook's, so it was left alone; {LEFTHOOK_CURE}")
        raise UsageError(
            f"{path} is someone else's hook, so it was left alone; {_advice(path, hook)}"
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(_SCRIPT.format(hook=hook, python=shlex.quote(sys.executable))))
        path.chmod(0o755)
    except OSError as error:
        cure = "check the folder, and `git config core.hooksPath`"
        raise UsageError(f"can't write {path}: {error.strerror}; {cure}") from error
    return path


def _advice(script: Path, hook: str) -> str:
    # Last, it might follow an `exec`, or hide the failure of the command before it.
    sharing = " (docs/hooks.md shows how to share the refs with another command, such as git lfs)"
    return (
        f"to run moot too{sharing if hook == 'pre-push' else ''}, make this the first command in "
        f'{script}: moot hook run {hook} "$@" || exit'
    )


def uninstall(repository: Repository, hook: str) -> str:
    """Says what was done."""
    path = hook_path(repository, hook)
    if not os.path.lexists(path):
        return f"There is no {hook} hook."
    if not is_ours(path):
        return f"Left {path} alone: moot didn't write it, or someone has edited it."
    try:
        path.unlink()
    except OSError as error:
        raise UsageError(f"can't remove {path}: {error.strerror}; delete it by hand") from error
    return f"Removed {path}."


def hook_path(repository: Repository, hook: str) -> Path:
    """Where moot's script belongs."""
    path = _folder(repository) / hook
    # The pre-commit program runs a hook of this name first, and gives it all that git gave.
    return path.with_suffix(".legacy") if _PRE_COMMIT_ID in _text(path) else path


def _folder(repository: Repository) -> Path:
    said = repository.git("config", "-z", "--type=path", "--get-all", "core.hooksPath")
    # The last is Repository's own, which turns hooks off and so misleads `--git-path hooks`.
    if configured := split_names(said)[:-1]:
        if not configured[-1]:
            raise UsageError("core.hooksPath is empty, which turns hooks off; unset it")
        return repository.root / configured[-1]
    shared = os.fsdecode(repository.git("rev-parse", "--git-common-dir")).removesuffix("\n")
    return repository.root / shared / "hooks"


def is_ours(path: Path) -> bool:
    """Whether the file is just as `install` wrote it, for whichever Python."""
    text = re.sub(r"(?m)^python=.*", "python=", _text(path), count=1)
    return not path.is_symlink() and text == _SCRIPT.format(hook=path.stem, python="")


def _text(path: Path) -> str:
    return path.read_text(errors="replace") if path.is_file() else ""
