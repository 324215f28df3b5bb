"""Tells the user which changed code the rules couldn't look at."""

from collections import defaultdict
from collections.abc import Iterator

from moot.change.model import FileChange
from moot.reviewers.gaming.reading.idioms import is_readable
from moot.reviewers.gaming.reading.paths import is_settings
from moot.reviewers.gaming.reading.sections import is_too_long
from moot.reviewers.gaming.reading.sides import MAX_LINE_CHARS
from moot.syntax import is_collected, lookup

# Enough to recognise the files, on about one line of the report.
_MAX_NAMED = 3


def unread_notes(files: list[FileChange]) -> Iterator[str]:
    """One note for each language. Tests come first, since most tricks are played there."""
    paths_by_reason = defaultdict(list)
    for file in sorted(files, key=lambda file: not is_collected(file.source)):
        if reason := _why_unread(file):
            paths_by_reason[reason].append(file.path)
    for reason, paths in paths_by_reason.items():
        named = ", ".join(paths[:_MAX_NAMED])
        more = f" and {len(paths) - _MAX_NAMED:,} more" if paths[_MAX_NAMED:] else ""
        yield f"gaming can't read {reason}, so it didn't check {named}{more}."


def _why_unread(file: FileChange) -> str | None:
    language = lookup(file.path)
    if is_readable(file.path):
        if any(len(line.text) > MAX_LINE_CHARS for line in file.added()):
            return f"a line of over {MAX_LINE_CHARS:,} characters"
        too_long = any(is_too_long(language, text) for text in (file.before, file.after) if text)
        return f"this much {language.name} in one piece" if too_long else None
    # The settings rules read a script's commands, but not the assertions of a script that tests.
    is_read = is_settings(file.path) and not is_collected(file.path)
    return None if language.declarative or is_read else language.name
