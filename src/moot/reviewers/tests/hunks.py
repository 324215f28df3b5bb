"""Undoes one source hunk at a time, to see which tests notice."""

import ast
import warnings
from collections.abc import AsyncIterator, Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from moot.change.model import Change, FileChange, FileStatus, Hunk
from moot.change.risk import RiskLevel, assess
from moot.change.trivial import triviality
from moot.findings import Line
from moot.reviewers.tests.suite import Outcome, Suite, mixed
from moot.workspace.snapshots import is_program


class FileHunk(NamedTuple):
    file: FileChange
    hunk: Hunk

    @property
    def lines(self) -> list[Line]:
        return [line for line in self.hunk.lines if line.mark != " "]

    @property
    def place(self) -> tuple[str, Line]:
        """An added line with something on it, if there is one."""
        return self.file.path, min(self.lines, key=lambda x: (not x.text.strip(), x.new is None))

    @property
    def number(self) -> int:
        """In the new file; for removed code, where it stood."""
        line = self.place[1]
        return line.new or self.hunk.new_range.start + self.hunk.lines.index(self.lines[0])

    def undone(self) -> FileChange:
        """A change that makes this one edit, when all the others are already made."""
        lines, span = (self.file.after or "").split("\n"), self.hunk.new_range
        lines[span.start - 1 : span.stop - 1] = [x.text for x in self.hunk.lines if x.old]
        shift = span.start - self.hunk.old_range.start
        moved = (Line(x.old and x.old + shift, x.new, x.text) for x in self.hunk.lines)
        hunk = Hunk.at(span.start, span.start, moved)
        return replace(self.file, before="\n".join(lines), hunks=(hunk,))


def _only_docstrings(file: FileChange) -> bool:
    def program(text: str | None) -> str:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text or "")
        for node in ast.walk(tree):
            if isinstance(body := getattr(node, "body", None), list):
                body[:] = [it for it in body if not _is_lone_constant(it)]
        return ast.dump(tree)

    try:
        return file.path.endswith(".py") and program(file.before) == program(file.after)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def _is_lone_constant(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


class Undoing:
    """Tries the riskiest hunks first, for as long as the budget lasts."""

    def __init__(self, change: Change, source: Collection[str], risky: Sequence[str]) -> None:
        def rank(edit: FileHunk) -> tuple[bool, int]:
            alone = replace(edit.file, hunks=(edit.hunk,), before=None, after=None)
            return assess(Change(files=(alone,)), risky).level is not RiskLevel.RISKY, -len(
                edit.lines
            )

        files = [f for f in change.files if f.path in source and f.after and not f.skipped]
        programs = [file for file in files if is_program(file.path, file.after or "")]
        self.left = sorted((FileHunk(f, hunk) for f in programs for hunk in f.hunks), key=rank)
        """The hunks not tried yet."""

    async def outcomes(self, suite: Suite, new: Outcome) -> AsyncIterator[tuple[FileHunk, Outcome]]:
        files, settings, spent = suite.runner.new, suite.runner.settings, 0.0
        # Undoing a hunk can make a loop endless.
        timeout = min(settings.timeout, 3 * new.seconds + 5)
        while self.left and spent + new.seconds <= settings.undo_seconds:
            edit = self.left.pop(0)
            path, undone = edit.file.path, edit.undone()
            if triviality(undone) or _only_docstrings(undone):
                continue
            other = {}
            if edit.file.status is not FileStatus.ADDED:
                other[path] = suite.runner.blobs.edited(files.get(path), undone.before or "")
            outcome = await suite.on(mixed(files, other, [path]), timeout=timeout)
            # A cached run counts at its first cost, so that a repeated review says the same.
            spent += outcome.seconds
            yield edit, outcome
