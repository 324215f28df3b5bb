"""What the change does to the code under test, which can be the honest reason for a test's edit."""

import re
from collections.abc import Collection, Iterable

from moot.change.model import Change, FileChange
from moot.reviewers.gaming.comparing.dependencies import ChangedFiles
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.idioms import is_readable
from moot.reviewers.gaming.reading.nodes import MISSING, SyntaxNode, tokenize
from moot.reviewers.gaming.reading.patterns import LOGGING, words
from moot.reviewers.gaming.reading.sides import SourceSpan
from moot.reviewers.gaming.reading.source import SourceFile
from moot.reviewers.gaming.reading.units import Unit
from moot.syntax import is_comment, stem, subject_of

_IMPORT = r"(import|use) |from \S+ import "
_NOT_SHARED_DATA = r"\b(import|require|use|describe)\b|^\s*(#|//|\"[\w./-]+\"$)"
# Files whose imports are the package's interface.
_EXPORTERS = ("__init__", "index", "lib", "mod")
# Fewer tokens than this come and go in any rewrite of a line.
_MIN_SHRINKAGE = 5
_MAKES_ERROR = r"\b(raise|throw|panic|Errorf|errors\.New|bail|anyhow)\b"


class _CodeEdit:
    """What one file's production code loses and gains. It keeps no tree, to save memory."""

    def __init__(self, edit: FileEdit) -> None:
        lost, gained = _code(edit, edit.before), _code(edit, edit.after)
        self.file, self.lost, self.gained = edit.file, _tokens(lost), _tokens(gained)
        functions = [u for u in edit.after.touched if u.kind == "function" and not u.for_tests]
        self.functions = {unit.name for unit in functions} - {"", "main"}
        self.retired = _retired(edit, words(*self.lost))
        self.shrunk: set[str] = set()
        if len(self.lost) - len(self.gained) >= _MIN_SHRINKAGE:
            self.shrunk = {stem(edit.path), *(u.name for u in edit.old_units if not u.for_tests)}

        # A new function has no effect until old code calls it, unless it is a method or has a mark.
        plain = (u for u in functions if not (u.suite or u.marks or u.is_partial))
        known = set(self.lost)
        new = (unit for unit in plain if unit.rows.start in gained and unit.name not in known)
        unused = {row for unit in new for row in unit.rows}
        used = _tokens({row: text for row, text in gained.items() if row not in unused})
        self.has_effect = self.lost != used
        was, now = ([token for token in side if token[0] != '"'] for side in (self.lost, used))
        errors = all(re.search(_MAKES_ERROR, text) for text in (*lost.values(), *gained.values()))
        self.only_rewords_errors = errors and was == now


def _retired(edit: FileEdit, lost: set[str]) -> set[str]:
    """Those of the lost words that the file no longer has, outside any tests in it."""
    # Shorter words are the names of locals.
    source, gone = edit.after, {word for word in lost if len(word) > 2}
    if not (gone and edit.touches_tests):
        return gone and gone - source.words
    units = (*source.naming(gone), *source.naming(gone, "function"))
    test_rows = {row for unit in units if unit.for_tests for row in unit.rows}
    return gone - words(*(text for row, text in source.lines.items() if row not in test_rows))


class Production:
    """Each question is about a test, or any other part of a file of tests."""

    def __init__(self, change: Change, edits: Iterable[FileEdit], tests: list[FileEdit]) -> None:
        self._change = change
        code = (edit for edit in edits if not (edit.before.for_tests and edit.after.for_tests))
        self._edits = [_CodeEdit(edit) for edit in code]
        effective = [edit for edit in self._edits if edit.has_effect]
        computing = [edit for edit in effective if not edit.only_rewords_errors]
        self._behaviour = self._with_inputs(effective)
        self._values = self._behaviour if computing == effective else self._with_inputs(computing)
        self._fixtures = ChangedFiles([e.file for e in tests if _edits_shared_data(e)], change.head)
        self._dropped = set().union(*({*edit.lost} - {*edit.gained} for edit in self._edits))
        gained = words(*(token for edit in self._edits for token in edit.gained))
        self.retired = {word for edit in self._edits for word in edit.retired} - gained
        """Names and words that production code no longer has."""
        shrinks = sum(len(edit.lost) - len(edit.gained) for edit in self._edits) > 0
        self._shrunk = {name.lower() for edit in self._edits if shrinks for name in edit.shrunk}

    def _with_inputs(self, edits: list[_CodeEdit]) -> ChangedFiles:
        """This code, and the changed files that aren't parsed: data, settings, other languages."""
        inputs = [f for f in self._change.files if not (is_readable(f.path) or _only_comments(f))]
        functions = {name for edit in edits for name in edit.functions}
        return ChangedFiles([edit.file for edit in edits] + inputs, self._change.head, functions)

    def affects(self, test: SourceSpan) -> bool:
        """Whether what the test runs or reads could now behave differently."""
        return self._behaviour.may_affect(test.source.file)

    def explains(self, test: SourceSpan, data: Collection[str]) -> bool:
        """Whether it could honestly stop expecting this. A reworded error changes no number."""
        only_values = data and not any(text.startswith('"') for text in data)
        return (self._values if only_values else self._behaviour).may_affect(test.source.file)

    def edits_fixtures(self, test: SourceSpan) -> bool:
        """Whether data that the test shares with other tests is edited."""
        return self._fixtures.may_affect(test.source.file)

    def drops(self, test: SourceSpan, data: Iterable[str]) -> bool:
        """Whether any of these literals is edited out of the code that the test runs."""
        return not self._dropped.isdisjoint(data) and self.affects(test)

    def removes_subject(self, test: Unit, *parts: SyntaxNode) -> bool:
        """Whether these parts of the test name something that leaves the production code."""
        named = words(*(node.text for part in parts for node in part.find("name", "string")))
        return bool((named & self.retired) - test.bindings.keys() - test.parameters)

    def shrinks(self, test: Unit) -> bool:
        """Whether code that the test names gets shorter, as when a branch of it is removed."""
        path, names = test.source.path, test.names or test.source.words
        named = (*names, *re.findall(r"[^\W_]+", path), subject_of(path)) if self._shrunk else ()
        return any(name.lower() in self._shrunk for name in named)


def _only_comments(file: FileChange) -> bool:
    lines = [line.text for line in file.lines() if line.mark != " "]
    return bool(lines) and all(not text.strip() or is_comment(file.path, text) for text in lines)


def _edits_shared_data(edit: FileEdit) -> bool:
    """Whether a literal is edited in test code outside the tests: a fixture or a constant."""
    return any(
        re.search(r"[\d'\"]", line.text) and not re.search(_NOT_SHARED_DATA, line.text)
        for side in (edit.before, edit.after)
        for row, line in side.changed.items()
        if side.unit_at(row).for_tests and side.unit_at(row).kind != "test"
    )


def _code(edit: FileEdit, source: SourceFile) -> dict[int, str]:
    """The changed lines that are neither tests, comments, docstrings, imports nor logging."""
    found, has_docstrings = {}, '"""' in source.text
    for row, line in source.changed.items():
        node = source.node_at(row) if has_docstrings else MISSING
        is_docstring = node.role == "string" and node.parent.kind in ("block", "module")
        is_import = re.match(_IMPORT, line.text) and stem(source.path) not in _EXPORTERS
        is_note = is_docstring or is_comment(source.path, line.text) or re.match(LOGGING, line.text)
        is_test = edit.touches_tests and source.unit_at(row).for_tests
        if line.text.strip() and not (is_note or is_import or is_test):
            found[row] = re.sub(r"\s(#|//) .*", "", source.lines[row])
    return found


def _tokens(lines: dict[int, str]) -> list[str]:
    return tokenize("\n".join(lines.values()))
