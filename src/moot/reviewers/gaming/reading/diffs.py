"""A changed file's lines, and which on one side stands for which on the other."""

import re
from functools import cached_property

from msgspec import Struct

from moot.change.model import FileChange, FileStatus
from moot.findings import Line

# A block of removed lines and the block that replaces it are rarely longer than this.
_MAX_DISTANCE = 40


class FileDiff(Struct, eq=False, dict=True):
    file: FileChange

    @property
    def is_new(self) -> bool:
        return self.file.status is FileStatus.ADDED

    def counterpart(self, line: Line) -> str:
        """The nearby line on the other side that shares at least half of its words, or ""."""
        if (place := self._places.get((line.old, line.new))) is None:
            return ""
        lines, at = place
        near = lines[max(at - _MAX_DISTANCE, 0) : at + _MAX_DISTANCE]
        words = set(re.findall(r"\w+", line.text))

        def shared(text: str) -> int:
            return len(words.intersection(re.findall(r"\w+", text)))

        best = max(
            (it.text for it in near if it.mark not in (" ", line.mark)), key=shared, default=""
        )
        return best if shared(best) * 2 >= len(words) else ""

    @cached_property
    def _places(self) -> dict[tuple[int | None, int | None], tuple[tuple[Line, ...], int]]:
        hunks = (hunk.lines for hunk in self.file.hunks)
        return {(it.old, it.new): (lines, at) for lines in hunks for at, it in enumerate(lines)}
