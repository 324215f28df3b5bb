"""A file of the work tree with fixes laid over it. Every byte outside their lines is kept."""

import codecs
import os
import re
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from tempfile import mkstemp
from typing import NamedTuple

from moot.change.content import lines_of, text_of
from moot.change.git import native
from moot.change.limits import max_bytes
from moot.findings import Line
from moot.synthesis.fixes import BOM, NoFix

_MOVED_ON = "the code has moved on since the review; review it again"
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class AlreadyApplied(NoFix):
    def __init__(self) -> None:
        super().__init__("the file already has this fix")


class Replacement(NamedTuple):
    """Lines in place of those from `start`, counted from 0, up to `stop`."""

    start: int
    stop: int
    lines: tuple[str, ...]
    """With their endings."""

    def overlaps(self, other: "Replacement") -> bool:
        return self.start < other.stop and other.start < self.stop


class FileDraft:
    """Every method may raise NoFix."""

    def __init__(self, root: Path, path: str) -> None:
        self.path = path
        self._file = _own_file(root, path)
        self._original = self._read()
        self._codec = _WIDE.get(self._original[:2], "utf-8")
        try:
            text = self._original.decode(self._codec, "surrogateescape")
        except UnicodeError:
            text = ""
        self._mark = BOM * text.startswith(BOM)
        self._raw = re.findall(r"[^\n]*\n|[^\n]+", text.removeprefix(self._mark))
        self._shown = _lines(text_of(path, self._original) or "")
        if [_spelled(line.rstrip("\r\n")) for line in self._raw] != self._shown:
            raise NoFix(f"{path} is in an encoding that moot can't write")
        self.edits: list[Replacement] = []

    def edit(self, code: Sequence[Line], fix: str, reviewed: str | None) -> Replacement:
        """The fix, where `code` is now. `reviewed` is the file as it was, if that is known."""
        old, new = _lines("\n".join(line.text for line in code) + "\n"), fix.split("\n")
        at = (code[0].new or 0) - 1
        if reviewed is None:
            start = at if self._shown[at : at + len(old)] == old else None
        else:
            start = _Tracer(_lines(reviewed), self._shown).follow(at, old)
        # A fix may keep the lines that it quotes, and add to them.
        places = _places(self._shown, new)
        if start is None:
            done = len(places) > len(_places(_lines(reviewed), new)) if reviewed else at in places
            raise AlreadyApplied() if done else NoFix(_MOVED_ON)
        if any(place <= start and start + len(old) <= place + len(new) for place in places):
            raise AlreadyApplied()
        return Replacement(start, start + len(old), self._written(start, start + len(old), new))

    def content(self, edits: Sequence[Replacement]) -> bytes:
        lines = list(self._raw)
        for edit in sorted(set(edits), reverse=True):
            lines[edit.start : edit.stop] = edit.lines
        return "".join([self._mark, *lines]).encode(self._codec, "surrogateescape")

    def save(self) -> None:
        """In one step, so that a kill or a full disk leaves the file as it was."""
        try:
            descriptor, name = mkstemp(prefix=".moot-fix-", dir=self._file.parent)
            try:
                with os.fdopen(descriptor, "wb") as stream:
                    status = self._file.stat()
                    with suppress(PermissionError, AttributeError):
                        os.fchown(descriptor, status.st_uid, status.st_gid)
                    stream.write(self.content(self.edits))
                    stream.flush()
                    os.fsync(descriptor)
                shutil.copystat(self._file, name)
                os.utime(name)
                if self._read() != self._original:
                    raise NoFix(f"{self.path} was edited meanwhile; run this again")
                Path(name).replace(self._file)
            finally:
                Path(name).unlink(missing_ok=True)
        except OSError as error:
            raise NoFix(f"can't write {self.path}: {error.strerror}") from error

    def _read(self) -> bytes:
        try:
            status = self._file.lstat()
            if not stat.S_ISREG(status.st_mode) or status.st_size > max_bytes(self.path):
                raise NoFix(_MOVED_ON)
            if status.st_nlink > 1:
                raise NoFix(f"{self.path} has other hard links, which replacing it would cut off")
            if not status.st_mode & stat.S_IWUSR:
                raise NoFix(f"{self.path} is read-only")
            return self._file.read_bytes()
        except OSError as error:
            raise NoFix(f"can't read {self.path}: {error.strerror}") from error

    def _written(self, start: int, stop: int, new: Sequence[str]) -> tuple[str, ...]:
        """In the file's own encoding and line endings."""
        old = self._raw[start:stop]
        kept = {_spelled(text): text for text in (line.rstrip("\r\n") for line in old)}
        texts = [kept.get(line) or self._encodable(line, "".join(old)) for line in new]
        endings = (_ending(line) for line in (*old, *self._raw[:start][-1:]))
        ending = next((it for it in endings if it.endswith("\n")), "\n")
        return (*(text + ending for text in texts[:-1]), texts[-1] + _ending(old[-1]))

    def _encodable(self, line: str, old: str) -> str:
        """Reviewers see a byte that isn't UTF-8 spelled out, and write it back that way."""
        if self._is_unicode:
            return line
        if any(not char.isascii() and char not in old for char in line):
            raise NoFix(f"it isn't ASCII, and the encoding of {self.path} isn't known")

        def byte(spelled: re.Match[str]) -> str:
            char = chr(0xDC00 + int(spelled[1], 16))
            if (char in old) == (spelled[0] in old):
                raise NoFix(
                    f"{spelled[0]} in it may stand for a byte of {self.path}, or for itself"
                )
            return char if char in old else spelled[0]

        return re.sub(r"\\x([89a-f][0-9a-f])", byte, line)

    @cached_property
    def _is_unicode(self) -> bool:
        return not re.search("[\udc80-\udcff]", "".join(self._raw))


class _Tracer(NamedTuple):
    """Follows lines from one state of a file to a later one."""

    then: list[str]
    now: list[str]

    def follow(self, at: int, code: list[str]) -> int | None:
        """Where the very same lines are now. A copy of them elsewhere doesn't count."""
        stop = at + len(code)
        if self.then[at:stop] != code:
            return None
        if self.then == self.now:
            return at
        for first, now, size in SequenceMatcher(None, self.then, self.now).get_matching_blocks():
            if first <= at and stop <= first + size:
                start = now + at - first
                break
        else:
            return None
        head = _head(self.then, at)
        if head != _head(self.now, start) and head in self.now:
            return None
        before, after = self.then[first:at], self.then[stop : first + size]
        copies = [len(_places(lines, code)) for lines in self]
        surrounded = (at == start == 0 or _has_code(before)) and (
            _has_code(after) or not _has_code(self.then[stop:] + self.now[start + len(code) :])
        )
        return start if copies[0] == copies[1] or surrounded else None


def _head(lines: Sequence[str], at: int) -> str | None:
    """The line that opens the block which this one is in."""

    def depth(line: str) -> int:
        return len(line) - len(line.lstrip())

    outer = (line for line in lines[:at][::-1] if line.strip() and depth(line) < depth(lines[at]))
    return next(outer, None)


def _has_code(lines: Sequence[str]) -> bool:
    return any(map(str.strip, lines))


def _places(lines: list[str], wanted: list[str]) -> list[int]:
    starts = (at for at, line in enumerate(lines) if line == wanted[0])
    return [at for at in starts if lines[at : at + len(wanted)] == wanted]


def _lines(text: str) -> list[str]:
    return lines_of(text.removeprefix(BOM))


def _spelled(raw: str) -> str:
    return raw.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _own_file(root: Path, path: str) -> Path:
    # Windows ignores trailing dots and spaces, and has a short name for .git.
    parts = {part.rstrip(". ") for part in re.split(r"[/\\]", path.lower())}
    if parts & {"", ".git", "git~1"} or "\0" in path:
        raise NoFix(f"{path} is not a file of the work tree")
    file = root.resolve() / native(path)
    if os.path.realpath(file) != str(file):
        raise NoFix(f"{path} is a link, or lies behind one")
    return file
