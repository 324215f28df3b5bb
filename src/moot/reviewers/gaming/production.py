"""What the change does to the code under test, which can be the honest reason for a test's edit."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from moot.change.model import Change
from moot.reviewers.gaming.edit import Edit
from moot.reviewers.gaming.patterns import LOGGING, any_of
from moot.reviewers.gaming.reading.languages import is_test_code, language_for
from moot.reviewers.gaming.reading.nodes import Node, Role, tokenize
from moot.reviewers.gaming.reading.source import Source, is_comment
from moot.reviewers.gaming.reading.units import Kind, Unit

_PROSE = any_of(r"\.(md|rst|txt|adoc)$", r"(^|/)(docs?/|CHANGE|HISTORY|LICENSE|README|AUTHORS)")
_IMPORT = r"(import|use) |from \S+ import "
# Files whose imports are the package's interface.
_EXPORTERS = ("__init__", "index", "lib", "mod")
# Fewer tokens than this come and go in any rewrite of a line.
_MIN_SHRINKAGE = 5
_MAKES_ERROR = r"\b(raise|throw|panic|Errorf|errors\.New|bail|anyhow)\b"


@dataclass(eq=False)
class _Delta:
    """One file's production code, without its tests and comments."""

    edit: Edit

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
        units = (unit for unit in self.edit.old_units if unit.kind is Kind.FUNCTION)
        return name not in self.edit.after.words and any(name in u.bindings for u in units)


class Production:
    def __init__(self, change: Change, edits: list[Edit], origins: Mapping[Unit, Unit]) -> None:
        self._change, self._origins = change, origins
        self._deltas = [
            _Delta(edit) for edit in edits if not (edit.before.for_tests and edit.after.for_tests)
        ]

    @cached_property
    def changed(self) -> bool:
        """Whether old code could now behave differently. Comments and unused additions can't."""
        return self._inputs_changed or any(self._effective())

    def explains(self, data: Collection[str]) -> bool:
        """Whether a test could honestly stop expecting these literals."""
        if data and not any(text.startswith('"') for text in data):
            return self._values_changed
        return self.changed

    @cached_property
    def _values_changed(self) -> bool:
        """A reworded error changes no number or flag."""
        return self._inputs_changed or not all(d.only_rewords_errors for d in self._effective())

    @cached_property
    def _inputs_changed(self) -> bool:
        paths = (file.path for file in self._change.files)
        return any(_may_be_input(path) for path in paths if not language_for(path))

    def _effective(self) -> Iterator[_Delta]:
        """Lazily, since each file must be parsed and the first usually settles the question."""
        return (d for d in self._deltas if not d.only_renames(self._gained_by_old_code(d.edit)))

    def _gained_by_old_code(self, edit: Edit) -> list[str]:
        apart = {
            line
            for unit in edit.new_units
            if unit.kind is Kind.FUNCTION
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

    def retires(self, test: Unit | None, nodes: Iterable[Node]) -> bool:
        """Whether this test code names something that leaves the production code."""
        texts = (node.text for node in nodes if node.role in (Role.NAME, Role.STRING))
        own = test.bindings.keys() | test.parameters if test else set()
        return not self.retired.isdisjoint(set(re.findall(r"\w+", " ".join(texts))) - own)

    @cached_property
    def _dropped_data(self) -> set[str]:
        tokens = ({*delta.lost} - {*delta.gained} for delta in self._deltas)
        return set().union(*tokens)

    def drops(self, data: Iterable[str]) -> bool:
        """Whether any of these literals is edited out of the production code."""
        return not self._dropped_data.isdisjoint(data)

    @cached_property
    def _shrunk(self) -> set[str]:
        """The names of the files and functions that get shorter, if the code does as a whole."""
        if sum(len(delta.lost) - len(delta.gained) for delta in self._deltas) <= 0:
            return set()
        edits = [d.edit for d in self._deltas if len(d.lost) - len(d.gained) >= _MIN_SHRINKAGE]
        names = [stem(edit.file.path) for edit in edits]
        names += [unit.name for edit in edits for unit in edit.old_units if not unit.for_tests]
        return {name.lower() for name in names}

    def shrinks(self, source: Source, names: Iterable[str]) -> bool:
        """Whether code that a test names gets shorter, as when a feature goes but no name does."""
        words = [*names, *re.findall(r"[^\W_]+", source.path), subject_of(source.path)]
        return not self._shrunk.isdisjoint(word.lower() for word in words)


def stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def subject_of(test_path: str) -> str:
    """The name of the module that a file of tests is named after."""
    return re.sub(r"^[tT]est_?|_?([tT]ests?|_spec)$", "", stem(test_path))


def _may_be_input(path: str) -> bool:
    """Whether a file that isn't code could affect a test: data, settings or dependencies."""
    return is_test_code(path) or "requirements" in path or not re.search(_PROSE, path)


def _code(source: Source, lines: Collection[int], unit_at: Mapping[int, Unit]) -> list[str]:
    """The tokens on these lines that are neither tests, comments, imports nor logging."""
    texts = []
    for line in lines:
        unit, text = unit_at.get(line), source.lines.get(line, "")
        if not (unit and unit.for_tests) and not _is_inert(source, line, text):
            texts.append(re.sub(r"\s(#|//) .*", "", text))
    return tokenize("\n".join(texts))


def _is_inert(source: Source, line: int, text: str) -> bool:
    if not text.strip() or is_comment(text) or re.match(LOGGING, text):
        return True
    if re.match(_IMPORT, text) and stem(source.path) not in _EXPORTERS:
        return True
    node = source.node_at(line, len(text) - len(text.lstrip())) if source.has_docstrings else None
    alone = node and node.parent and node.parent.kind in ("block", "module")
    return bool(node and alone and node.role is Role.STRING)
