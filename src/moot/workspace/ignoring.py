"""What `ignore` leaves of a changed file, which a rename may take into it or out of it."""

from collections.abc import Callable

from msgspec.structs import replace

from moot.change.content import is_program, lines_of
from moot.change.credentials import is_withheld
from moot.change.model import FileChange, FileStatus, hunks_of
from moot.findings import Line

_IGNORED = "ignored by moot.toml"
_MOVED = "moved under `ignore`"
_CURE = "check it yourself, then list its old name there too, on the main branch"


def apply_ignore(file: FileChange, ignored: Callable[[str], bool]) -> list[FileChange]:
    renamed = file.status is FileStatus.RENAMED
    if ignored(file.path):
        if ignored(file.source) or not renamed:
            return [replace(file, skipped=_IGNORED, unreviewed=False)]
        # Or a rename would take code out of review, and the review would pass.
        code = is_program(file.source, (file.before or "")[:2].encode(errors="replace"))
        return [replace(file, skipped=f"{_MOVED}; {_CURE}" if code else _MOVED, unreviewed=code)]
    if not ignored(file.source) or is_withheld(file):
        return [file]
    deleted = FileChange(
        path=file.source, status=FileStatus.DELETED, before=file.before, after="", skipped=_IGNORED
    )
    return [deleted, _as_added(file)] if renamed else [_as_added(file)]


def _as_added(file: FileChange) -> FileChange:
    """No model has read any of it, and none may read what it was."""
    if file.after is None:
        lines = [Line(None, line.new, line.text) for line in file.lines() if line.new]
    else:
        lines = [Line(None, number, text) for number, text in enumerate(lines_of(file.after), 1)]
    return replace(
        file,
        status=FileStatus.ADDED,
        old_path=None,
        old_mode=None,
        before="",
        hunks=hunks_of(lines),
        original=file.original and _as_added(file.original),
    )
