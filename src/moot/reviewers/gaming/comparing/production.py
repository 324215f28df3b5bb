"""What the change does to the code under test, which can be the honest reason for a test's edit."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from msgspec import Struct

from moot.change.model import Change, FileChange
from moot.reviewers.gaming.comparing.dependencies import ChangedFiles
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.idioms import is_readable
from moot.reviewers.gaming.reading.nodes import NodeRole, SyntaxNode, tokenize
from moot.reviewers.gaming.reading.patterns import LOGGING
from moot.reviewers.gaming.reading.units import SourceFile, Unit, UnitKind
from moot.syntax import is_comment, stem, subject_of

_IMPORT = r"(import|use) |from \S+ import "
_NOT_SHARED_DATA = r"\b(import|require|use|describe)\b|^\s*(#|//|\"[\w./-]+\"$)"
# Files whose imports are the package's interface.
_EXPORTERS = ("__init__", "index", "lib", "mod")
# Fewer tokens than this come and go in any rewrite of a line.
_MIN_SHRINKAGE = 5
_MAKES_ERROR = r"\b(raise|throw|panic|Errorf|errors\.New|bail|anyhow)\b"


class _CodeEdit(Struct, eq=False, dict=True):
    """One file's production code, without its tests and comments."""

    edit: FileEdit

    @cached_property
    def lost(self) -> list[str]:
        return _code(self.edit.before, self.edit.removed, self.edit.old_unit_at)

    @cached_property
    def gained(self) -> list[str]:
        return _code(self.edit.after, self.edit.added, self.edit.new_unit_at)

    @cached_property
    def retired(self) -> set[str]:
        words = set(re.findall(r"\w{3,}", " ".join(self.lost)))
        if not words or not self.edit.touches_tests:
            return words and words - self.edit.after.words
        after = self.edit.after
        units = after.units_naming(words)
        for_tests = {line for unit in units if unit.for_tests for line in unit.lines}
        rest = (text for line, text in after.lines.items() if line not in for_tests)
        return words.difference(re.findall(r"\w+", " ".join(rest)))

    def only_renames(self, gained: list[str]) -> bool:
        """Whether the code is the same, but for names that are each replaced throughout."""
        return len(self.lost) == len(gained) and all(
            old == new or (self._is_local(old) and new.isidentifier())
            for old, new in zip(self.lost, gained, strict=True)
        )

    @cached_property
    def only_rewords_errors(self) -> bool:
        lines = (*self.edit.removed.values(), *self.edit.added.values())
        return (
            len(self.lost) == len(self.gained)
            and all(re.search(_MAKES_ERROR, line.text) for line in lines)
            and all(
                a == b or a[0] == b[0] == '"' for a, b in zip(self.lost, self.gained, strict=True)
            )
        )

    def _is_local(self, name: str) -> bool:
        units = (unit for unit in self.edit.old_units if unit.kind is UnitKind.FUNCTION)
        return name not in self.edit.after.words and any(name in u.bindings for u in units)


class Production:
    def __init__(self, change: Change, edits: list[FileEdit], origins: Mapping[Unit, Unit]) -> None:
        self._change, self._edits, self._origins = change, edits, origins
        self._deltas = [
            _CodeEdit(edit)
            for edit in edits
            if not (edit.before.for_tests and edit.after.for_tests)
        ]

    def affects(self, test: FileChange) -> bool:
        """Whether what the test runs or reads could now behave differently."""
        return self._behaviour.may_affect(test)

    def explains(self, test: FileChange, data: Collection[str]) -> bool:
        """Whether the test could honestly stop expecting these literals."""
        only_values = data and not any(text.startswith('"') for text in data)
        return (self._values if only_values else self._behaviour).may_affect(test)

    def edits_fixtures(self, test: FileChange) -> bool:
        """Whether data that the test shares with other tests is edited."""
        return self._fixtures.may_affect(test)

    @cached_property
    def _behaviour(self) -> ChangedFiles:
        return self._with_inputs(self._effective)

    @cached_property
    def _values(self) -> ChangedFiles:
        """The files that could change a number or a boolean, which a reworded error can't."""
        deltas = [delta for delta in self._effective if not delta.only_rewords_errors]
        return self._behaviour if deltas == self._effective else self._with_inputs(deltas)

    @cached_property
    def _fixtures(self) -> ChangedFiles:
        files = [edit.file for edit in self._edits if _edits_shared_data(edit)]
        return ChangedFiles(files, self._change.head)

    def _with_inputs(self, deltas: list[_CodeEdit]) -> ChangedFiles:
        """This code, and the changed files that aren't parsed: data, settings, other languages."""
        inputs = [f for f in self._change.files if not (is_readable(f.path) or _only_comments(f))]
        units = (unit for delta in deltas for unit in delta.edit.new_units)
        functions = {u.name for u in units if u.kind is UnitKind.FUNCTION and not u.for_tests} - {
            "",
            "main",
        }
        files = [*(delta.edit.file for delta in deltas), *inputs]
        return ChangedFiles(files, self._change.head, functions)

    @cached_property
    def _effective(self) -> list[_CodeEdit]:
        """The edits that do more than add comments, rename locals or add unused functions."""
        return [d for d in self._deltas if not d.only_renames(self._gained_by_old_code(d.edit))]

    def _gained_by_old_code(self, edit: FileEdit) -> list[str]:
        apart = {
            line
            for unit in edit.new_units
            if unit.kind is UnitKind.FUNCTION
            and not (unit in self._origins or unit.suite or unit.marks)
            for line in unit.lines
        }
        return _code(edit.after, [n for n in edit.added if n not in apart], edit.new_unit_at)

    @cached_property
    def retired(self) -> set[str]:
        """Names and words that production code no longer has."""
        gained = " ".join(token for delta in self._deltas for token in delta.gained)
        retired = {word for delta in self._deltas for word in delta.retired}
        return retired.difference(re.findall(r"\w+", gained))

    def retires(self, test: Unit | None, nodes: Iterable[SyntaxNode]) -> bool:
        """Whether this test code names something that leaves the production code."""
        texts = (node.text for node in nodes if node.role in (NodeRole.NAME, NodeRole.STRING))
        own = test.bindings.keys() | test.parameters if test else set()
        return not self.retired.isdisjoint(set(re.findall(r"\w+", " ".join(texts))) - own)

    @cached_property
    def _dropped_data(self) -> set[str]:
        tokens = ({*delta.lost} - {*delta.gained} for delta in self._deltas)
        return set().union(*tokens)

    def drops(self, test: FileChange, data: Iterable[str]) -> bool:
        """Whether any of these literals is edited out of the code that the test runs."""
        return not self._dropped_data.isdisjoint(data) and self.affects(test)

    @cached_property
    def _shrunk(self) -> set[str]:
        """The names of the files and functions that get shorter, if the code does as a whole."""
        if sum(len(delta.lost) - len(delta.gained) for delta in self._deltas) <= 0:
            return set()
        edits = [d.edit for d in self._deltas if len(d.lost) - len(d.gained) >= _MIN_SHRINKAGE]
        names = [stem(edit.file.path) for edit in edits]
        names += [unit.name for edit in edits for unit in edit.old_units if not unit.for_tests]
        return {name.lower() for name in names}

    def shrinks(self, source: SourceFile, names: Iterable[str]) -> bool:
        """Whether code that the test names gets shorter, as when a branch of it is removed."""
        words = [*names, *re.findall(r"[^\W_]+", source.path), subject_of(source.path)]
        return not self._shrunk.isdisjoint(word.lower() for word in words)


def _only_comments(file: FileChange) -> bool:
    lines = [line.text for line in (*file.removed(), *file.added())]
    return bool(lines) and all(not text.strip() or is_comment(file.path, text) for text in lines)


def _edits_shared_data(edit: FileEdit) -> bool:
    """Whether a literal is edited in test code outside the tests: a fixture or a constant."""
    sides = ((edit.removed, edit.old_unit_at), (edit.added, edit.new_unit_at))
    return any(
        re.search(r"[\d'\"]", line.text) and not re.search(_NOT_SHARED_DATA, line.text)
        for lines, unit_at in sides
        for row, line in lines.items()
        if _is_fixture(edit, unit_at.get(row))
    )


def _is_fixture(edit: FileEdit, unit: Unit | None) -> bool:
    return unit.for_tests and unit.kind is not UnitKind.TEST if unit else edit.after.for_tests


def _code(source: SourceFile, lines: Collection[int], unit_at: Mapping[int, Unit]) -> list[str]:
    """The tokens on these lines that are neither tests, comments, imports nor logging."""
    texts = []
    for line in lines:
        unit, text = unit_at.get(line), source.lines.get(line, "")
        if not (unit and unit.for_tests) and not _is_inert(source, line, text):
            texts.append(re.sub(r"\s(#|//) .*", "", text))
    return tokenize("\n".join(texts))


def _is_inert(source: SourceFile, line: int, text: str) -> bool:
    if not text.strip() or is_comment(source.path, text) or re.match(LOGGING, text):
        return True
    if re.match(_IMPORT, text) and stem(source.path) not in _EXPORTERS:
        return True
    node = source.node_at(line, len(text) - len(text.lstrip())) if source.has_docstrings else None
    alone = node and node.parent and node.parent.kind in ("block", "module")
    return bool(node and alone and node.role is NodeRole.STRING)
