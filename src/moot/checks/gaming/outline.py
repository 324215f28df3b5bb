"""A settings file as a tree of lines, by sections and indentation.

That one reading fits YAML, TOML, INI, JSON, XML, Makefiles, Gradle and JavaScript settings as
people write them, and it also fits the pieces of them that a patch shows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from moot.change.model import FileChange, FileStatus
from moot.findings import Line

_SETTINGS = (
    r"\.(ya?ml|toml|ini|cfg|jsonc?|gradle|kts|properties|mk|sh|bash|opts)$|\.conf(ig)?\.[cm]?[jt]s$"
    r"|(^|/)(\.[\w.-]*(rc|ignore)(\.[cm]?js)?|\.flake8|pylintrc|(GNU)?[mM]akefile|[jJ]ustfile"
    r"|Jenkinsfile|Dockerfile|(pom|testng|build|checkstyle[\w-]*)\.xml|(noxfile|conftest)\.py"
    r"|\.husky/[\w-]+|(maven|jvm)\.config|scripts?/[\w-]+)$"
)
_NOT_SETTINGS = r"(^|/)(fixtures?|testdata|docs?|examples?)/|\.(git|docker|npm|prettier)ignore$"
_MAX_LINE = 1000


@dataclass(eq=False)
class Entry:
    line: Line
    text: str
    """Without indentation or comment, and with its continuation lines."""
    indent: int
    changed: bool
    parent: "Entry | None" = None
    children: "list[Entry]" = field(default_factory=list)

    @property
    def ancestors(self) -> "list[Entry]":
        return [*self.parent.ancestors, self.parent] if self.parent else []

    @cached_property
    def context(self) -> str:
        """The lines that this one is nested under. In Maven, an element is known by its id."""
        names = (c.text for e in self.ancestors for c in e.children[:3] if "<artifactId>" in c.text)
        return " ".join([*(entry.text for entry in self.ancestors), *names])

    def walk(self) -> "Iterator[Entry]":
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(eq=False)
class Outline:
    file: FileChange
    before: list[Entry]
    after: list[Entry]

    @cached_property
    def added(self) -> list[Entry]:
        return [entry for entry in self.after if entry.changed]

    @cached_property
    def removed(self) -> list[Entry]:
        return [entry for entry in self.before if entry.changed]

    @property
    def is_new(self) -> bool:
        return self.file.status is FileStatus.ADDED


def outline_of(file: FileChange) -> Outline | None:
    if not re.search(_SETTINGS, file.path) or re.search(_NOT_SETTINGS, file.path):
        return None
    return Outline(file, _side(file, file.before, "old"), _side(file, file.after, "new"))


def _side(file: FileChange, text: str | None, side: str) -> list[Entry]:
    shown = {number: line for line in file.lines() if (number := getattr(line, side))}
    if text is not None:
        texts = enumerate(text.split("\n"), 1)
        return _nest([shown.get(n) or Line(n, n, line) for n, line in texts], file.path)
    pieces = (
        [Line(0, 0, h.heading), *(n for n in h.lines if getattr(n, side))] for h in file.hunks
    )
    return [entry for piece in pieces for entry in _nest(piece, file.path)]


def _nest(lines: list[Line], path: str) -> list[Entry]:
    entries: list[Entry] = []
    stack: list[Entry] = []
    sectioned = not re.search(r"\.(json|[cm]?[jt]s|ya?ml|py|sh)$", path)
    for line in lines:
        text = re.sub(r"(^|\s)(#|//|<!--).*", "", line.text[:_MAX_LINE]).strip(" \t\r\ufeff")
        changed = line.mark != " "
        if entries and entries[-1].text.endswith("\\") and len(entries[-1].text) < _MAX_LINE:
            last = entries[-1]
            last.line = line if changed and not last.changed else last.line
            last.text, last.changed = f"{last.text[:-1]}{text}", last.changed or changed
        elif text:
            indent = len(line.text) - len(line.text.lstrip())
            if sectioned and re.fullmatch(r"\[+[^\]=,]+\]+", text) and not indent:
                indent = -1
            elif text.startswith("- "):
                # A YAML list may sit at its key's own indentation.
                indent += 1
            while stack and (stack[-1].indent >= indent or len(stack) > 30):
                stack.pop()
            entry = Entry(line, text, indent, changed, stack[-1] if stack else None)
            if entry.parent:
                entry.parent.children.append(entry)
            entries.append(entry)
            stack.append(entry)
    return entries
