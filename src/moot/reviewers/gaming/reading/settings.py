"""A settings file as a tree of lines, by sections and indentation.

That one reading fits YAML, TOML, INI, JSON, XML, Makefiles, Gradle and JavaScript settings as
people write them, and it also fits the pieces of them that a patch shows.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from moot.change.model import FileChange
from moot.reviewers.gaming.reading.commands import check_in, filters_in
from moot.reviewers.gaming.reading.sides import FileSide, SourceSpan

# Past what people write by hand. They bound the patterns' backtracking, and recursion.
_MAX_LINE, _MAX_DEPTH = 600, 30
_KEY = r"</?[\w.-]+ ?/?>|^- |^[\"']?[\w.-]+[\"']? *(\+?=|:(?!:))|^[\w.]+(\(| (?=['\"]))"


class Setting(SourceSpan):
    """A line, with those that continue it, and without indentation or comment."""

    def __init__(self, source: FileSide, row: int, text: str, parent: "Setting | None") -> None:
        super().__init__(source, range(row, row + 1))
        self.text, self.parent = text, parent or self
        """The file's own lines are under an empty setting, which is its own parent."""
        self.children: list[Setting] = []
        if parent:
            parent.children.append(self)

    @cached_property
    def context(self) -> str:
        """The lines that this one is nested under. In Maven, an element is known by its id."""
        ids = (child.text for child in self.parent.children[:3] if "<artifactId>" in child.text)
        return " ".join([self.parent.context, self.parent.text, *ids]) if self.parent.text else ""

    @cached_property
    def place(self) -> str:
        """The file and the sections, which tell whose setting it is."""
        return f"{self.source.file.path} {self.context}"

    @property
    def keyed(self) -> str:
        """The line after its parent, which has the key when the line is an item of a list."""
        return f"{self.parent.text} {self.text}"

    @cached_property
    def check(self) -> str:
        """The test or lint command that the line runs, if any."""
        return check_in(self.text, self.context)

    @cached_property
    def filters(self) -> dict[str, str]:
        return filters_in(self.text, self.check)

    @cached_property
    def items(self) -> list[str]:
        """The values on a line of a list, without its key."""
        value = re.sub(_KEY, " ", self.text)
        strings = re.findall(r"[\"']([^\"']+)[\"']( *:)?", value)
        quoted = [text for text, colon in strings if not colon]
        return quoted or re.findall(r"[^\s,\[\]{}()\"']+(?<!:)(?=[\s,\]]|$)", value)

    @cached_property
    def block_text(self) -> str:
        return "\n".join(setting.text for setting in self.walk())

    def walk(self) -> "Iterator[Setting]":
        """This line and those nested under it."""
        yield self
        for child in self.children:
            yield from child.walk()


class SettingsEdit:
    def __init__(self, file: FileChange) -> None:
        new = FileSide(file, "new")
        self.path, self.is_new, self.whole = file.path, new.is_new, new.whole
        self.before, self.after = _settings(FileSide(file, "old")), _settings(new)
        self.removed = [setting for setting in self.before if setting.is_changed]
        self.added = [setting for setting in self.after if setting.is_changed]
        self.added_text = " ".join(line.text for line in file.added())
        self.text = "\n".join(setting.text for setting in self.after)
        """The new side, without its comments."""

    @cached_property
    def old_commands(self) -> dict[str, Setting]:
        """The first removed line that ran each check."""
        return {old.check: old for old in reversed(self.removed) if old.check}

    @cached_property
    def old_items(self) -> set[str]:
        return {item for setting in self.removed for item in setting.items}

    def new_items(self) -> Iterator[tuple[Setting, str]]:
        """The values that the file gains, each with its line."""
        items = ((setting, item) for setting in self.added for item in setting.items)
        return ((setting, item) for setting, item in items if item not in self.old_items)


def _settings(source: FileSide) -> list[Setting]:
    found: list[Setting] = []
    has_sections = not re.search(r"\.(json|[cm]?[jt]s|ya?ml|py|sh)$", source.path)
    for rows, heading in source.parts.items():
        stack = [(-2, Setting(source, 0, "", None))]  # the open blocks, each with its indentation
        for row, line in [(0, heading), *((row, source.lines[row]) for row in rows)]:
            text = re.sub(r"(^|\s)(#|//|<!--).*", "", line[:_MAX_LINE]).strip()
            last = stack[-1][1]
            if last.text.endswith("\\") and len(last.text) < _MAX_LINE:
                last.text, last.rows = last.text[:-1] + text, range(last.rows.start or row, row + 1)
            elif text:
                # A YAML list may sit at its key's own indentation.
                indent = len(line) - len(line.lstrip()) + text.startswith("- ")
                if has_sections and not indent and re.fullmatch(r"\[+[^\]=,]+\]+", text):
                    indent = -1
                while stack[-1][0] >= indent or len(stack) > _MAX_DEPTH:
                    stack.pop()
                found.append(Setting(source, row, text, stack[-1][1]))
                stack.append((indent, found[-1]))
    return found
