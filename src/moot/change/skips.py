"""What a model reads of each file: all, the part that matters, or for a stated reason none."""

import json
import re

from msgspec.structs import replace

from moot.change.content import is_data, is_program
from moot.change.credentials import holds_credentials, is_withheld
from moot.change.generated import Sources, find_generated
from moot.change.model import SUBMODULE_MODE, Change, FileChange, FileStatus
from moot.syntax import is_code, is_test

_CURE = "check it yourself, then list it under `ignore` in moot.toml on the main branch"
_LOCK = re.compile(
    r".+\.(lock|lockb|lockfile)|(package|pnpm|conda)-lock\.(json|ya?ml)|packages\.lock\.json"
    r"|\.terraform\.lock\.hcl|npm-shrinkwrap\.json|go(\.work)?\.sum|package\.resolved"
    r"|pylock(\..+)?\.toml"
)
_LFS_POINTER = re.compile(
    r"version https://(git-lfs|hawser)\.github\.com/spec/v1\n(ext-\S+ \S+\n)*oid \S+\nsize \d+\n?"
)


def is_lock(path: str) -> bool:
    return _LOCK.fullmatch(path.lower().rpartition("/")[2]) is not None


def mark_skips(change: Change) -> Change:
    generated = find_generated(change)
    files = [_marked(replace(file, generated=file.path in generated)) for file in change.files]
    if generated:
        sources = Sources(it for it in files if not (it.skipped or it.generated))
        files = [_excused(it, sources) if it.generated and not it.skipped else it for it in files]
    if notebooks := [it for it in files if it.path.lower().endswith(".ipynb") and not it.skipped]:
        from moot.change.notebooks import read_as_code

        as_code = {file.path: _unless_outputs_only(file) for file in read_as_code(notebooks)}
        files = [as_code.get(file.path, file) for file in files]
    return replace(change, files=tuple(files))


def _marked(file: FileChange) -> FileChange:
    names = {file.source, file.path}
    if is_withheld(file):
        # A rename can neither bring credentials into view nor take code out of it.
        hides_code = any(is_code(name) and not holds_credentials(name) for name in names)
        return _skip(file, "holds credentials", hides_code)
    if file.new_mode == SUBMODULE_MODE:
        return _skip(file, "a submodule, whose commits are not in this repository", True)
    if _LFS_POINTER.fullmatch(file.after or _new_lines(file)):
        return _skip(file, "stored in Git LFS", not is_data(file.path))
    if file.binary:
        program = file.unreviewed or is_program(file.path) or is_lock(file.path)
        # A sample of a compiled format, for a test or a fuzzer, is data.
        sample = is_test(file.path) or "/corpus/" in f"/{file.path}"
        hides_code = program and (is_code(file.path) or not sample)
        reason = "code that can't be read as text" if hides_code else "binary"
        return _skip(file, file.skipped or reason, hides_code)
    if _is_source_map(file):
        return _skip(file, "a source map", False)
    if file.status is FileStatus.DELETED and (file.generated or is_lock(file.path)):
        return replace(file, hunks=(), before=None, after=None, original=file)
    if all(map(is_lock, names)):
        from moot.change.locks import abridge

        return abridge(replace(file, generated=False))
    return file


def _skip(file: FileChange, reason: str, hides_code: bool) -> FileChange:
    unreviewed = hides_code and (file.status is not FileStatus.DELETED or not file.binary)
    return replace(
        file, skipped=f"{reason}; {_CURE}" if unreviewed else reason, unreviewed=unreviewed
    )


def _excused(file: FileChange, sources: Sources) -> FileChange:
    source = sources.of(file)
    return _skip(file, f"generated from {source}", False) if source else file


def _unless_outputs_only(notebook: FileChange) -> FileChange:
    if notebook.hunks or notebook.status is not FileStatus.MODIFIED:
        return notebook
    return _skip(notebook, "a notebook whose cells are unchanged", False)


def _new_lines(file: FileChange) -> str:
    return "\n".join(line.text for line in file.lines() if line.new)


def _is_source_map(file: FileChange) -> bool:
    if not file.path.endswith(".map") or not file.source.endswith(".map"):
        return False
    try:
        return "mappings" in dict(json.loads(file.after or file.before or ""))
    except (ValueError, TypeError, RecursionError):
        return False
