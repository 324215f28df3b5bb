"""The parts of a change that no earlier review of its branch has read."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from zlib import crc32

from msgspec.structs import replace

from moot.change.model import Change, FileChange
from moot.council.digests import digest
from moot.findings import Line

# A diff is cut before about one line in this many: the size of a short function. The lines are
# chosen by their text, so that an edit moves no other cut.
_PIECE_LINES = 16

Piece = tuple[int, Sequence[Line]]
"""The index of a hunk, and a run of its lines."""


def piece_digests(change: Change) -> dict[str, str]:
    """What a ledger keeps of the files that models read."""
    readable = (file for file in change.files if not file.skipped)
    return {file.path: " ".join(_digests(file, _pieces(file))) for file in readable}


def new_since(change: Change, read: Mapping[str, str]) -> list[FileChange] | None:
    """The parts of the change that differ from what was read. None if only all of it will do.

    Code that the branch has taken back is in no diff, and any of the rest may have relied on it.
    """
    files = [file for file in change.files if not file.skipped]
    if read.keys() - {file.path for file in files}:
        return None
    return [new for file in files if (new := _new_in(file, read.get(file.path, "").split()))]


def _new_in(file: FileChange, known: Sequence[str]) -> FileChange | None:
    pieces = _pieces(file)
    current = _digests(file, pieces)
    if current == known:
        return None
    if known[:1] != current[:1] or len(current) < len(known):
        return file
    edits = SequenceMatcher(None, known[1:], current[1:]).get_opcodes()
    # With a piece on either side, for context and for what was deleted between two.
    wanted = {
        n for tag, _, _, start, end in edits if tag != "equal" for n in range(start - 1, end + 1)
    }
    hunks = []
    for (index, shown), run in groupby(enumerate(pieces), lambda it: (it[1][0], it[0] in wanted)):
        if shown:
            lines = tuple(line for _, (_, piece) in run for line in piece)
            hunks.append(replace(file.hunks[index], lines=lines))
    return replace(file, hunks=tuple(hunks))


def _pieces(file: FileChange) -> list[Piece]:
    pieces: list[tuple[int, list[Line]]] = []
    for index, hunk in enumerate(file.hunks):
        pieces.append((index, []))
        for line in hunk.lines:
            cuts = line.text and crc32(line.text.encode(errors="replace")) % _PIECE_LINES == 0
            if cuts and pieces[-1][1]:
                pieces.append((index, []))
            pieces[-1][1].append(line)
    return list(pieces)


def _digests(file: FileChange, pieces: Iterable[Piece]) -> list[str]:
    """First the file's heading. No line number goes in."""
    modes = file.old_mode != file.new_mode and (file.old_mode, file.new_mode)
    heading = digest(str(file.status), file.old_path, modes)
    # The enclosing definition tells one place from another with the same lines around it.
    within = {index: hunk.heading for index, hunk in enumerate(file.hunks)}
    texts = ([within.pop(at, ""), *(it.mark + it.text for it in lines)] for at, lines in pieces)
    return [heading, *map(digest, texts)]
