"""What every rule looks at: both sides of each file, and which unit became which."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from moot.change.model import Change, FileChange, FileStatus
from moot.checks.gaming.languages import Language, is_test_code, language_for
from moot.checks.gaming.nodes import Node, Role, number
from moot.checks.gaming.outline import Outline, outline_of
from moot.checks.gaming.pairing import pair_units
from moot.checks.gaming.rules import Rule
from moot.checks.gaming.source import Kind, Source, Unit
from moot.findings import Finding, Line, Severity

_PROSE = r"(?i)\.(md|rst|txt|adoc)$|(^|/)(docs?/|CHANGE|HISTORY|LICENSE|README|AUTHORS)"
_MAX_SHOWN = 160
_MAX_SEARCHED_FILES = 20


def report(
    rule: Rule,
    file: FileChange,
    line: Line,
    title: str,
    loss: str,
    *,
    before: str | None = None,
    after: str | None = None,
    certain: bool = False,
) -> Finding:
    """A finding on this line. `before` and `after` default to what the hunk shows there."""
    removed = line.new is None
    facing = "" if before is not None and after is not None else _facing(file, line)
    old, new = (line.text, facing) if removed else (facing, line.text)
    return Finding(
        reviewer="gaming",
        rule=rule.value,
        severity=Severity.HIGH if certain else Severity.MEDIUM,
        path=file.path,
        line=line.old if removed else line.new,
        removed=removed,
        quote=line.text.strip() or None,
        title=title[0].upper() + title[1:],
        detail=f"{loss}\nbefore: {shown(old if before is None else before)}"
        f"\nafter: {shown(new if after is None else after)}",
    )


def shown(code: str, limit: int = _MAX_SHOWN) -> str:
    line = " ".join(code.split()) or "(nothing)"
    return line if len(line) <= limit else line[: limit - 1] + "…"


def _facing(file: FileChange, line: Line) -> str:
    """The line on the other side that this one replaces or is replaced by, if any."""
    words = set(re.findall(r"\w+", line.text))
    hunk = next((hunk for hunk in file.hunks if line in hunk.lines), None)
    others = [o.text for o in (hunk.lines if hunk else ()) if o.mark not in (" ", line.mark)]
    shared = {text: len(words.intersection(re.findall(r"\w+", text))) for text in others}
    best = max(shared, key=shared.__getitem__, default="")
    return best if shared.get(best, 0) * 2 >= max(len(words), 1) else ""


@dataclass(eq=False)
class Edit:
    """A changed source file. Nothing is parsed until a rule asks."""

    file: FileChange
    language: Language

    @cached_property
    def before(self) -> Source:
        return self._side(self.file.old_path or self.file.path, self.file.before, "old")

    @cached_property
    def after(self) -> Source:
        return self._side(self.file.path, self.file.after, "new")

    @cached_property
    def added(self) -> dict[int, Line]:
        return {line.new: line for line in self.file.added() if line.new}

    @cached_property
    def removed(self) -> dict[int, Line]:
        return {line.old: line for line in self.file.removed() if line.old}

    @cached_property
    def old_units(self) -> list[Unit]:
        """The units that the change touches, as they were."""
        copied = self.file.status is FileStatus.COPIED
        return [] if copied else self.before.units_on(self._touched("old"))

    @cached_property
    def new_units(self) -> list[Unit]:
        return self.after.units_on(self._touched("new"))

    def _side(self, path: str, text: str | None, side: str) -> Source:
        if text is not None:
            return Source.of_text(path, self.language, text)
        source = Source.of_hunks(path, self.language, self.file.hunks, side)
        source.whole = self.file.status in (FileStatus.ADDED, FileStatus.DELETED)
        return source

    def _touched(self, side: str) -> list[int]:
        """The hunks' lines and one more at each end, so both sides see the same units."""
        found: set[int] = set()
        for hunk in self.file.hunks:
            numbers = [n for line in hunk.lines if (n := getattr(line, side))]
            start = getattr(hunk, f"{side}_start")
            found.update(range(numbers[0] - 1, numbers[-1] + 2) if numbers else (start, start + 1))
        return sorted(found)

    def new_line(self, node: Node) -> Line:
        """The first line of the node that the change adds, or else its first line."""
        numbers = range(node.line, node.end[0] + 1)
        unchanged = Line(node.line, node.line, self.after.lines.get(node.line, ""))
        return next((self.added[n] for n in numbers if n in self.added), unchanged)

    def old_line(self, node: Node) -> Line:
        numbers = range(node.line, node.end[0] + 1)
        unchanged = Line(node.line, None, self.before.lines.get(node.line, ""))
        return next((self.removed[n] for n in numbers if n in self.removed), unchanged)

    def adds(self, node: Node) -> bool:
        return any(n in self.added for n in range(node.line, node.end[0] + 1))

    def sightings(self, pattern: str) -> Iterator[tuple[Line, Node]]:
        """Where added lines match in code, and not in a comment or within a string."""
        for row, line in self.added.items():
            found = re.search(pattern, line.text[:500])
            if found and (node := self.after.node_at(row, found.start())):
                quoted = node.role is Role.STRING and (row, found.start() - 1) > node.start
                if not quoted:
                    yield line, node


@dataclass(eq=False)
class Scene:
    change: Change
    files: list[FileChange]

    @cached_property
    def edits(self) -> list[Edit]:
        return [Edit(f, language) for f in self.files if (language := language_for(f.path))]

    @cached_property
    def outlines(self) -> list[Outline]:
        return [outline for file in self.files if (outline := outline_of(file))]

    @cached_property
    def edit_of(self) -> dict[Source, Edit]:
        return {side: edit for edit in self.edits for side in (edit.before, edit.after)}

    @cached_property
    def successors(self) -> dict[Unit, Unit]:
        """What each touched unit became, across moves and renames."""
        return pair_units([(edit.old_units, edit.new_units) for edit in self.edits])

    @cached_property
    def origins(self) -> dict[Unit, Unit]:
        return {new: old for old, new in self.successors.items()}

    def rewritten(self) -> Iterator[tuple[Edit, Unit, Unit]]:
        """Each test or function whose text changed: its file now, and its two versions."""
        for old, new in self.successors.items():
            texts = [[node.text for node in (*unit.marks, unit.node)] for unit in (old, new)]
            if old.kind is not Kind.SUITE and texts[0] != texts[1]:
                yield self.edit_of[new.source], old, new

    def unit_at(self, edit: Edit, line: Line) -> Unit | None:
        """The innermost unit that holds an added line."""
        units = reversed(edit.new_units)
        return next((u for u in units if u.first <= (line.new or 0) <= u.node.end[0]), None)

    @cached_property
    def _removed_lines(self) -> Counter[str]:
        return Counter(line.text.strip() for file in self.files for line in file.removed())

    @cached_property
    def _added_lines(self) -> Counter[str]:
        return Counter(line.text.strip() for file in self.files for line in file.added())

    def is_new(self, line: Line) -> bool:
        """False for an added line that was only moved or indented."""
        return self._added_lines[line.text.strip()] > self._removed_lines[line.text.strip()]

    @cached_property
    def _production(self) -> list[tuple[list[str], list[str]]]:
        """The tokens that each file's production code loses and gains."""
        return [
            (
                edit.before.tokens_on(_outside_tests(edit.removed, edit.old_units)),
                edit.after.tokens_on(_outside_tests(edit.added, edit.new_units)),
            )
            for edit in self.edits
            if not (edit.before.for_tests and edit.after.for_tests)
        ]

    @cached_property
    def behaviour_changed(self) -> bool:
        """Whether anything but tests and prose changed, which could explain a new expectation."""
        others = (f.path for f in self.change.files if not language_for(f.path))
        return any(old != new for old, new in self._production) or any(
            not re.search(_PROSE, path) or is_test_code(path) or "requirements" in path
            for path in others
        )

    @cached_property
    def shrinkage(self) -> int:
        """How many more tokens production code loses than it gains."""
        return sum(len(old) - len(new) for old, new in self._production)

    def shrinks(self, test: Unit) -> bool:
        """Whether production code that the test names, by file or by function, gets shorter."""
        words = {word.lower() for word in (*test.names, *re.findall(r"[^\W_]+", test.source.path))}
        for edit in self.edits:
            if not edit.before.for_tests and len(edit.removed) > len(edit.added):
                stem = edit.file.path.rpartition("/")[2].partition(".")[0]
                names = {stem, *(unit.name for unit in edit.old_units if not unit.for_tests)}
                if words & {name.lower() for name in names}:
                    return True
        return False

    def explains(self, test: Unit) -> bool:
        return self.behaviour_changed

    @cached_property
    def written_in_tests(self) -> set[str]:
        """The names and data in the test code that the change adds."""
        found: set[str] = set()
        for edit in self.edits:
            if edit.after.for_tests or any(unit.for_tests for unit in edit.new_units):
                for token in edit.after.tokens_on(list(edit.added)):
                    value = number(token)
                    found |= {token.strip('"'), token.lower(), *re.split(r'\s*[,|"]\s*', token)}
                    found.add(token if value is None else f"{value:.15g}")
                for unit in edit.new_units:
                    if unit.kind is not Kind.SUITE and unit.for_tests and edit.adds(unit.node):
                        new = unit not in self.origins
                        found |= {text.strip('"') for text in unit.literals} if new else set()
                        found |= unit.names
        return found

    @cached_property
    def retired(self) -> set[str]:
        """Names and words that production code no longer has."""
        found: set[str] = set()
        for edit in self.edits:
            if not edit.before.for_tests:
                lines = _outside_tests(edit.removed, edit.old_units)
                words = set(re.findall(r"\w{3,}", " ".join(edit.before.tokens_on(lines))))
                found |= words - _production_words(edit) if words else words
        moved = {word for _, new in self._production for word in re.findall(r"\w+", " ".join(new))}
        return found - moved

    def lost_subject(self, nodes: Iterable[Node]) -> bool:
        """Whether this test code names something that the change removes from production code."""
        texts = (node.text for node in nodes if node.role in (Role.NAME, Role.STRING))
        return not self.retired.isdisjoint(re.findall(r"\w+", " ".join(texts)))

    def tests_naming(self, names: set[str]) -> list[Unit]:
        """The tests that use any of these names, changed or not. This costs a subprocess."""
        sources = [edit.after for edit in self.edits]
        if head := self.change.head:
            known = {source.path for source in sources}
            paths = [
                path
                for path in head.search(names)
                if path not in known and (is_test_code(path) or path.endswith(".rs"))
            ]
            for path, text in head.read(paths[:_MAX_SEARCHED_FILES]).items():
                if language := language_for(path):
                    sources.append(Source.of_text(path, language, text))
        pattern = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b")
        return [
            unit
            for source in sources
            for unit in source.units_on([n for n, t in source.lines.items() if pattern.search(t)])
            if unit.kind is Kind.TEST
        ]


def _outside_tests(lines: Iterable[int], units: list[Unit]) -> list[int]:
    spans = [range(unit.first, unit.node.end[0] + 1) for unit in units if unit.for_tests]
    inside = {line for span in spans for line in span}
    return [line for line in lines if line not in inside]


def _production_words(edit: Edit) -> set[str]:
    lines = _outside_tests(edit.after.lines, edit.new_units)
    return set(re.findall(r"\w+", " ".join(edit.after.lines[line] for line in lines)))
