"""A settings file as a tree of lines, by sections and indentation.

That one reading fits YAML, TOML, INI, JSON, XML, Makefiles, Gradle and JavaScript settings as
people write them, and it also fits the pieces of them that a patch shows.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from moot.change.model import FileChange
from moot.findings import Line
from moot.reviewers.gaming.reading.commands import check_in, filters_in
from moot.reviewers.gaming.reading.diffs import FileDiff

# Past what people write by hand. They bound the patterns' backtracking, and recursion.
_MAX_LINE, _MAX_DEPTH = 600, 30


class SettingsLine(Struct, eq=False, dict=True):
    line: Line
    text: str
    """Without indentation or comment, and with its continuation lines."""
    indent: int
    changed: bool
    parent: "SettingsLine | None" = None
    children: "list[SettingsLine]" = []

    @cached_property
    def context(self) -> str:
        """The lines that this one is nested under. In Maven, an element is known by its id."""
        if not self.parent:
            return ""
        ids = (child.text for child in self.parent.children[:3] if "<artifactId>" in child.text)
        return " ".join([self.parent.context, self.parent.text, *ids])

    @property
    def keyed(self) -> str:
        """The line after its parent, which has the key when the line is an item of a list."""
        return f"{self.parent.text} {self.text}" if self.parent else self.text

    @cached_property
    def check(self) -> str | None:
        """The test or lint command that the line runs."""
        return check_in(self.text, self.context)

    @cached_property
    def filters(self) -> dict[str, str]:
        return filters_in(self.text, self.check)

    @cached_property
    def items(self) -> list[str]:
        """The values on a line of a list, without its key."""
        key = r"</?[\w.-]+ ?/?>|^- |^[\"']?[\w.-]+[\"']? *(\+?=|:(?!:))|^[\w.]+(\(| (?=['\"]))"
        value = re.sub(key, " ", self.text)
        quoted = [
            found[1]
            for found in re.finditer(r"[\"']([^\"']+)[\"'](?: *:)?", value)
            if found[0][-1] != ":"
        ]
        return quoted or re.findall(r"[^\s,\[\]{}()\"']+(?<!:)(?=[\s,\]]|$)", value)

    @cached_property
    def block_text(self) -> str:
        """This line and those nested under it."""
        return "\n".join(entry.text for entry in self.walk())

    def walk(self) -> "Iterator[SettingsLine]":
        yield self
        for child in self.children:
            yield from child.walk()


class SettingsFile(FileDiff):
    before: list[SettingsLine]
    after: list[SettingsLine]

    @cached_property
    def added(self) -> list[SettingsLine]:
        return [entry for entry in self.after if entry.changed]

    @cached_property
    def removed(self) -> list[SettingsLine]:
        return [entry for entry in self.before if entry.changed]

    @cached_property
    def text(self) -> str:
        """The new side, without its comments."""
        return "\n".join(entry.text for entry in self.after)

    @cached_property
    def old_commands(self) -> dict[str, SettingsLine]:
        """The first removed line that ran each check."""
        return {entry.check: entry for entry in reversed(self.removed) if entry.check}

    def place_of(self, entry: SettingsLine) -> str:
        """The file and the sections, which tell whose setting a line is."""
        return f"{self.file.path} {entry.context}"


def settings_of(file: FileChange) -> SettingsFile:
    return SettingsFile(file, _side(file, file.before, "old"), _side(file, file.after, "new"))


def _side(file: FileChange, text: str | None, side: str) -> list[SettingsLine]:
    if text is not None:
        shown = {number: line for line in file.lines() if (number := getattr(line, side))}
        texts = enumerate(text.split("\n"), 1)
        return _nest([shown.get(n) or Line(n, n, line) for n, line in texts], file.path)
    entries = []
    for hunk in file.hunks:
        lines = [line for line in hunk.lines if getattr(line, side)]
        entries += _nest([Line(0, 0, hunk.heading), *lines], file.path)
    return entries


def _nest(lines: list[Line], path: str) -> list[SettingsLine]:
    entries: list[SettingsLine] = []
    stack: list[SettingsLine] = []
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
            while stack and (stack[-1].indent >= indent or len(stack) > _MAX_DEPTH):
                stack.pop()
            entry = SettingsLine(line, text, indent, changed, stack[-1] if stack else None)
            if entry.parent:
                entry.parent.children.append(entry)
            entries.append(entry)
            stack.append(entry)
    return entries
