"""What every rule looks at: both sides of each file, and which unit became which."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from moot.change.model import Change, FileChange, FileStatus
from moot.findings import Line
from moot.reviewers.gaming.comparing.edits import CodeMatch, FileEdit
from moot.reviewers.gaming.comparing.pairing import pair_units
from moot.reviewers.gaming.reading.idioms import is_readable
from moot.reviewers.gaming.reading.nodes import number, tokenize
from moot.reviewers.gaming.reading.paths import is_settings, is_snapshot
from moot.reviewers.gaming.reading.units import SourceFile, Unit, UnitKind
from moot.secrets import mask
from moot.syntax import is_comment, is_test, lookup, stem, subject_of
from moot.syntax.languages import NEVER

# These are imported on first use, since most changes need only some of them.
if TYPE_CHECKING:
    from moot.reviewers.gaming.comparing.assertions import AssertionDiff
    from moot.reviewers.gaming.comparing.production import Production
    from moot.reviewers.gaming.reading.settings import SettingsFile

# A common name is in hundreds of test files. Those named for a changed module are read first,
# one for each changed file, and then this many.
_MAX_SEARCHED_FILES = 8
_DOCTEST = r"\s*(//[/!]\s*assert|>>> |// Output:)"


class ParsedChange(Struct, eq=False, dict=True):
    raw: Change
    files: list[FileChange]

    @cached_property
    def edits(self) -> list[FileEdit]:
        return [FileEdit(file) for file in self.files if is_readable(file.path)]

    @cached_property
    def test_edits(self) -> list[FileEdit]:
        return [edit for edit in self.edits if edit.touches_tests]

    @property
    def has_tests(self) -> bool:
        paths = (path for file in self.files for path in (file.source, file.path))
        return any(is_test(path) or is_snapshot(path) or _may_hold_tests(path) for path in paths)

    @cached_property
    def moves_tests(self) -> bool:
        """Whether a file of tests is renamed or deleted."""
        gone = (FileStatus.RENAMED, FileStatus.DELETED)
        return any(file.status in gone and is_test(file.source) for file in self.files)

    @property
    def has_settings(self) -> bool:
        return any(is_settings(file.path) for file in self.files)

    @cached_property
    def settings_files(self) -> "list[SettingsFile]":
        from moot.reviewers.gaming.reading.settings import settings_of

        return [settings_of(file) for file in self.files if is_settings(file.path)]

    @cached_property
    def production(self) -> "Production":
        from moot.reviewers.gaming.comparing.production import Production

        return Production(self.raw, self.edits, self.all_origins)

    @cached_property
    def edit_of(self) -> dict[SourceFile, FileEdit]:
        return {side: edit for edit in self.edits for side in (edit.before, edit.after)}

    @cached_property
    def successors(self) -> dict[Unit, Unit]:
        """What each touched unit in a file with tests became, across moves and renames."""
        return pair_units([(edit.old_units, edit.new_units) for edit in self.test_edits])

    @cached_property
    def origins(self) -> dict[Unit, Unit]:
        return {new: old for old, new in self.successors.items()}

    @cached_property
    def rewritten_tests(self) -> list[tuple[Unit, Unit]]:
        """Both versions of each test or test helper whose text changed."""
        pairs = self.successors.items()
        tests = (
            (old, new) for old, new in pairs if old.for_tests and old.kind is not UnitKind.SUITE
        )
        return [(old, new) for old, new in tests if old.text != new.text]

    @cached_property
    def assertion_diffs(self) -> "list[AssertionDiff]":
        from moot.reviewers.gaming.comparing.assertions import AssertionDiff

        return [
            AssertionDiff(old, new, self.edit_of[old.source]) for old, new in self.rewritten_tests
        ]

    @cached_property
    def new_tests(self) -> list[Unit]:
        """The tests and test helpers that the change adds."""
        units = (unit for edit in self.test_edits for unit in edit.new_units if edit.adds(unit))
        return [
            u
            for u in units
            if u.for_tests and u.kind is not UnitKind.SUITE and u not in self.origins
        ]

    @cached_property
    def all_origins(self) -> dict[Unit, Unit]:
        """As `origins`, for every file. It parses all old sides, so ask only about a suspect."""
        pairs = pair_units([(edit.old_units, edit.new_units) for edit in self.edits])
        return {new: old for old, new in pairs.items()}

    def changed_functions(
        self, wanted: Callable[[Unit], object]
    ) -> Iterator[tuple[FileEdit, Unit]]:
        """The wanted functions that are new or edited, and not only moved."""
        for edit in self.edits:
            functions = (unit for unit in edit.new_units if unit.kind is UnitKind.FUNCTION)
            for unit in filter(wanted, functions):
                old = self.all_origins.get(unit)
                if old.text != unit.text if old else edit.adds(unit):
                    yield edit, unit

    @cached_property
    def named_by_edited_tests(self) -> set[str]:
        """The names that tests used before they were rewritten or deleted."""
        olds = (unit for edit in self.test_edits for unit in edit.old_units)
        gone = (unit for unit in olds if unit not in self.successors)
        tests = (*gone, *(old for old, _ in self.rewritten_tests))
        return set().union(*(test.names for test in tests if test.kind is UnitKind.TEST))

    @cached_property
    def _growth(self) -> Counter[str]:
        counts = Counter(line.text.strip() for file in self.files for line in file.added())
        counts.subtract(line.text.strip() for file in self.files for line in file.removed())
        return counts

    def is_new(self, line: Line) -> bool:
        """False for an added line that was only moved or indented."""
        return self._growth[line.text.strip()] > 0

    def matches(self, edit: FileEdit, pattern: str) -> Iterator[CodeMatch]:
        """Where new code matches."""
        return (hit for hit in edit.matches(pattern) if self.is_new(hit.line))

    @cached_property
    def written_in_tests(self) -> set[str]:
        """The names and data in the test code that the change adds."""
        found: set[str] = set()
        data_files = (f for f in self.files if is_test(f.path) and not is_readable(f.path))
        for file in (*(edit.file for edit in self.test_edits), *data_files):
            texts = (line.text for line in file.added() if not is_comment(file.path, line.text))
            for token in set(tokenize("\n".join(texts))):
                value = number(token)
                # A string may be a row of cells, as in JUnit's @CsvSource.
                found |= {token.strip('"'), token.lower(), *re.split(r"\s*[,|\"']\s*", token)}
                found.add(token if value is None else f"{value:.15g}")
        for text in self._new_doctests():
            found.update(token.strip('"') for token in tokenize(text))
            found.update(re.findall(r"// (?:Output: )?(.+)", text))
        for unit in self.new_tests:
            found |= unit.names | {text.strip('"') for text in unit.literals}
        return found.union(*(new.names for _, new in self.rewritten_tests))

    def _new_doctests(self) -> Iterator[str]:
        for edit in self.edits:
            for row, line in edit.added.items():
                if re.match(_DOCTEST, line.text) and self.is_new(line):
                    # The next line may hold the expected output.
                    yield f"{line.text}\n{edit.after.lines.get(row + 1, '')}"

    def tests_by_name(self, names: set[str]) -> defaultdict[str, list[Unit]]:
        """The tests, changed or not, that use each of these names.

        This searches the repository. Ask only to confirm a suspicion, and for all names at once.
        """
        found = defaultdict(list)
        sources = [edit.after for edit in self.edits if _may_hold_tests(edit.file.path)]
        for source in [*sources, *self._unchanged_naming(names)] if names else ():
            for test in source.tests_naming(names & source.words):
                for name in names & test.words:
                    found[name].append(test)
        return found

    def _unchanged_naming(self, names: Collection[str]) -> list[SourceFile]:
        if not self.raw.head:
            return []
        changed = {file.path for file in self.raw.files}
        stems = {name(path).lower() for path in changed for name in (stem, subject_of)}
        paths = filter(_may_hold_tests, self.raw.head.search(names))
        nearest = sorted({*paths} - changed, key=lambda p: (subject_of(p).lower() not in stems, p))
        texts = self.raw.head.read(nearest[: _MAX_SEARCHED_FILES + len(changed)])
        return [SourceFile.of_text(path, mask(text)) for path, text in texts.items()]


def _may_hold_tests(path: str) -> bool:
    return is_readable(path) and (is_test(path) or lookup(path).inline_tests != NEVER)
