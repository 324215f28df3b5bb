"""Reads unified diffs as git, diff and mail write them, and as shells and editors save them."""

import codecs
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NoReturn

from msgspec import Struct

from moot.change.content import lines_of
from moot.change.limits import check_count
from moot.change.model import SUBMODULE_MODE, FileChange, FileStatus, Hunk
from moot.errors import UsageError
from moot.findings import Line
from moot.text import one_line

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@ ?(.*)", re.ASCII)
_HEADER = re.compile(
    r"(old mode|new mode|(?:new|deleted) file mode|(?:rename|copy) (?:from|to)"
    r"|(?:dis)?similarity index|index) (.+)"
)
_SUBMODULE_LOG = re.compile(r"Submodule (.+) [0-9a-f]{7,64}\.{2,3}[0-9a-f]{7,64}\b.*")
_NOTHING = "/dev/null"
_EMPTY_BLOBS = ("e69de29", "473a0f4")  # in SHA-1 and SHA-256
_MAX_NAME_CHARS = 4096
_AGAIN = "make the patch again with `git diff`"
_MERGE = "a merge's combined diff has no single old side; use --commit, or `git diff A B`"
_REFUSED = {
    "diff --cc ": _MERGE,
    "diff --combined ": _MERGE,
    "@@@ -": _MERGE,
    "* Unmerged path ": "a merge conflict is unresolved; resolve it and `git add` the file",
    "Content-Transfer-Encoding: quoted-printable": "the mail is encoded; apply it with `git am`",
    "@@ -": f"a hunk is malformed or belongs to no file; {_AGAIN}",
}


class FilePatch(Struct, frozen=True):
    """One file's part of a patch."""

    file: FileChange
    old_id: str = ""
    new_id: str = ""
    """Git's names for the two contents, perhaps shortened."""
    old_unended: bool = False
    new_unended: bool = False
    """Whether that side was marked as lacking a final newline."""


def read_sections(text: str, source: str) -> list[FilePatch]:
    """Each file section, in order. `source` names the patch in errors."""
    sections = []
    for section in _Reader(text, source).sections():
        sections.append(section)
        check_count(len(sections))
    if not sections and text.strip():
        raise UsageError(f"{source} is not a unified diff; make one with `git diff` or `diff -u`")
    return sections


def _clean_lines(text: str) -> list[str]:
    """The lines without what a terminal added: colour, and padding that git never writes."""
    # No line of a plain diff starts with an escape, so those in its content are left alone.
    if re.search(r"(?m)^\x1b\[", text):
        text = re.sub(r"\x1b\[[\d;]*[mK]", "", text)
    padded = re.search(r"(?m)^(index \S+( \d+)?|similarity index \S+) +\r?$", text)
    lines = lines_of(text) if "\n" in text else text.split("\r")
    return [line.rstrip(" \r" if padded else "\r") for line in lines]


class _Reader:
    def __init__(self, text: str, source: str) -> None:
        self.lines = _clean_lines(text)
        self.source = source
        self.at = 0
        self.unended: set[str] = set()

    def peek(self, ahead: int = 0) -> str:
        return self.lines[self.at + ahead] if self.at + ahead < len(self.lines) else ""

    def take(self) -> str:
        self.at += 1
        return self.peek(-1)

    def refuse(self, problem: str) -> NoReturn:
        raise UsageError(f"{self.source}, line {min(self.at + 1, len(self.lines))}: {problem}")

    def at_names(self, ahead: int = 0) -> bool:
        return self.peek(ahead).startswith("--- ") and self.peek(ahead + 1).startswith("+++ ")

    def sections(self) -> Iterator[FilePatch]:
        refused = tuple(_REFUSED)
        while self.at < len(self.lines):
            line = self.peek()
            if line.startswith("diff --git "):
                yield self.section(_halves(self.take().removeprefix("diff --git "), " "))
            elif self.at_names():
                yield self.section(None)
            elif line.startswith("Binary files ") and line.endswith(" differ"):
                yield self.section(_halves(line[len("Binary files ") : -len(" differ")], " and "))
            elif moved := _SUBMODULE_LOG.fullmatch(line):
                yield FilePatch(FileChange(path=self.path(moved[1]), new_mode=SUBMODULE_MODE))
                self.at += 1
            elif line.startswith(refused):
                self.refuse(next(why for start, why in _REFUSED.items() if line.startswith(start)))
            else:
                self.at += 1

    def section(self, names: tuple[str, str] | None) -> FilePatch:
        headers = {}
        while header := _HEADER.fullmatch(self.peek()):
            headers[header[1]] = header[2]
            self.at += 1
        ids, _, mode = headers.get("index", "").partition(" ")
        old_id, _, new_id = ids.partition("..")
        binary = self.peek().startswith(("Binary files ", "GIT binary patch"))
        self.at += binary
        labels = (self.take()[4:], self.take()[4:]) if not binary and self.at_names() else None
        self.unended = set()
        hunks = self.hunks() if labels else ()
        empty = old_id.startswith(_EMPTY_BLOBS) or new_id.startswith(_EMPTY_BLOBS)
        if not (hunks or binary) and (labels or not headers or (ids and not empty)):
            self.refuse(f"a file's changes are cut off or malformed; {_AGAIN}")
        status, old, new = _identify(names, labels, headers, hunks)
        moved = status in (FileStatus.RENAMED, FileStatus.COPIED)
        file = FileChange(
            path=self.path(new),
            status=status,
            old_path=self.path(old) if moved else None,
            hunks=hunks,
            old_mode=headers.get("old mode") or headers.get("deleted file mode") or mode or None,
            new_mode=headers.get("new mode") or headers.get("new file mode") or mode or None,
            binary=binary,
        )
        unended = self.unended
        return FilePatch(file, old_id, new_id, bool(unended - {"+"}), bool(unended - {"-"}))

    def path(self, name: str) -> str:
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if not parts or ".." in parts or "\0" in name or len(name) > _MAX_NAME_CHARS:
            shown = one_line(name[:80])
            self.refuse(
                f"'{shown}' is no path inside a project; make the patch from its top folder"
            )
        return "/".join(parts)

    def hunks(self) -> tuple[Hunk, ...]:
        hunks = []
        next_old = next_new = 1
        while header := _HUNK.fullmatch(self.peek()):
            old_start, olds, new_start, news = (int(group or 1) for group in header.groups()[:4])
            old, new = old_start + (not olds), new_start + (not news)
            if old < next_old or new < next_new:
                self.refuse(f"hunks overlap or are out of order; {_AGAIN}")
            self.at += 1
            next_old, next_new = old + olds, new + news
            lines = self.body(old, next_old, new, next_new)
            hunks.append(Hunk(tuple(lines), old_start, new_start, header[5]))
            self.skip_gap()
        return tuple(hunks)

    def body(self, old: int, old_end: int, new: int, new_end: int) -> list[Line]:
        lines: list[Line] = []
        while old < old_end or new < new_end or self.peek().startswith("\\"):
            if self.at == len(self.lines) and _lost_blank_lines(
                lines, old_end - old, new_end - new
            ):
                break
            line = self.peek()
            mark = line[:1] or " "  # editors trim a blank context line to nothing
            in_old, in_new = mark in " -", mark in " +"
            fits = (in_old or in_new) and old + in_old <= old_end and new + in_new <= new_end
            if mark == "\\" and lines:
                self.unended.add(lines[-1].mark)
            elif fits and self.at < len(self.lines):
                lines.append(Line(old if in_old else None, new if in_new else None, line[1:]))
                old, new = old + in_old, new + in_new
            else:
                self.refuse(f"a hunk is cut off, or doesn't match its @@ line; {_AGAIN}")
            self.at += 1
        if all(line.mark == " " for line in lines):
            self.refuse(f"a hunk adds and removes nothing, as under --word-diff; {_AGAIN}")
        return lines

    def skip_gap(self) -> None:
        """Pass what follows a hunk, refusing changed lines that its @@ line didn't count."""
        while self.at < len(self.lines) and self.peek()[:1] in " +-" and not self.at_names():
            if self.peek().rstrip() in ("--", "---") or self.peek().startswith("-" * 12):
                return  # a mail's signature or boundary
            if self.peek().startswith(("+", "-")):
                self.refuse(f"a hunk is longer than its @@ line says; {_AGAIN}")
            self.at += 1


def _lost_blank_lines(lines: list[Line], olds: int, news: int) -> bool:
    """Whether all that the last hunk lacks can be blank context, trimmed off the patch's end."""
    leading = len([*takewhile(lambda line: line.mark == " ", lines)])
    trailing = len([*takewhile(lambda line: line.mark == " ", reversed(lines))])
    return olds == news and leading < len(lines) and trailing + olds <= max(leading, 3)


def _identify(
    names: tuple[str, str] | None,
    labels: tuple[str, str] | None,
    headers: dict[str, str],
    hunks: tuple[Hunk, ...],
) -> tuple[FileStatus, str, str]:
    """What happened to the file, and its two names without prefixes."""
    for verb, status in (("rename", FileStatus.RENAMED), ("copy", FileStatus.COPIED)):
        if f"{verb} from" in headers and f"{verb} to" in headers:
            return status, _unquote(headers[f"{verb} from"]), _unquote(headers[f"{verb} to"])
    (old, no_old), (new, no_new) = map(_label, labels or names or ("", ""))
    added = "new file mode" in headers or (no_old and not any(h.old_start for h in hunks))
    deleted = "deleted file mode" in headers or (no_new and not any(h.new_start for h in hunks))
    if _NOTHING in (old, new) and labels and names:
        old, new = map(_unquote, names)
    if old == _NOTHING:
        old = new = new.removeprefix("b/")
    elif new == _NOTHING:
        old = new = old.removeprefix("a/")
    elif old.startswith("a/") and new.startswith("b/"):
        old, new = old[2:], new[2:]
    else:
        # Any other prefixes are what the names don't share; `x.orig` and `x` share nothing.
        pairs = zip(reversed(old.split("/")), reversed(new.split("/")), strict=False)
        shared = [part for part, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
        old = new = "/".join(reversed(shared)) or new
    if added or deleted:
        return FileStatus.ADDED if added else FileStatus.DELETED, old, new
    return FileStatus.MODIFIED if old == new else FileStatus.RENAMED, old, new


def _label(label: str) -> tuple[str, bool]:
    """The name on a `---` or `+++` line, and whether the line says that there is no such file."""
    name, *rest = re.split(r"\t| (?=\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)", label, maxsplit=1)
    date = "".join(rest)
    # Git ends a name that holds a space with a tab.
    name = _unquote(name if label.endswith("\t") else name.rstrip(" "))
    return name, name == _NOTHING or date.startswith(("1970-01-01", "1969-12-31", "(nonexistent)"))


def _halves(both: str, separator: str) -> tuple[str, str]:
    """Split two spellings of one name, which may itself hold the separator."""
    words = both.split(separator)
    return separator.join(words[: len(words) // 2]), separator.join(words[len(words) // 2 :])


def _unquote(name: str) -> str:
    """Undo git's C-style quoting. A byte that isn't UTF-8 stays spelled out."""
    if not re.fullmatch(r'"(?:[^"\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})*+"', name):
        return name
    spelled = codecs.decode(name[1:-1].encode(), "unicode_escape")
    return spelled.encode("latin-1").decode(errors="backslashreplace")
