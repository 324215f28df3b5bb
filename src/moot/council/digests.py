"""Digests of a change that survive a rebase."""

from collections.abc import Iterable
from functools import cache
from hashlib import sha256

from moot.change.model import Change, FileChange
from moot.change.trivial import triviality
from moot.syntax import is_comment


def digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:12]


class TextDigests:
    """Digests of some files' new code, which are the same in any view of the branch."""

    def __init__(self, change: Change) -> None:
        self._files = {file.path: file for file in change.files}
        self._of = cache(self._digest)

    def __call__(self, paths: Iterable[str]) -> str:
        return digest([*map(self._of, paths)])

    def _digest(self, path: str) -> str:
        if not (file := self._files.get(path)):
            return ""
        lines = file.after.split("\n") if file.after else [it.text for it in file.lines() if it.new]
        return digest([line for line in lines if _is_code(path, line)])


def code_digest(change: Change) -> str:
    """Changes with the code, but not with comments, blank lines or prose."""
    return digest([(file.path, code) for file in change.files if (code := _code(file))])


def _code(file: FileChange) -> list[str]:
    if file.skipped or triviality(file):
        return []
    code = [file.status.value]
    for hunk in file.hunks:
        # With the line above each edit, so that moving one is a change.
        above = ""
        for line in (it for it in hunk.lines if _is_code(file.path, it.text)):
            if line.mark == " ":
                above = line.text
            else:
                code += [above, line.mark + line.text]
    return code


def _is_code(path: str, line: str) -> bool:
    return bool(line.strip()) and not is_comment(path, line)
