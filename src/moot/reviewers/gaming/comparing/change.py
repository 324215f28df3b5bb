"""What every rule looks at: both sides of each file, and which test became which."""

import gc
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from moot.change.model import Change, FileChange, FileStatus
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.comparing.pairing import pair_units
from moot.reviewers.gaming.reading.idioms import is_readable
from moot.reviewers.gaming.reading.nodes import spelled, tokenize
from moot.reviewers.gaming.reading.sides import SourceSpan
from moot.reviewers.gaming.reading.source import SourceFile
from moot.reviewers.gaming.reading.units import Unit
from moot.secrets import mask
from moot.syntax import is_comment, is_test, lookup, stem, subject_of
from moot.syntax.languages import NEVER

# These are imported on first use, since most changes need neither.
if TYPE_CHECKING:
    from moot.reviewers.gaming.comparing.assertions import AssertionDiff
    from moot.reviewers.gaming.comparing.production import Production

# A common name is in hundreds of test files. Those named for a changed module are read first,
# one for each changed file, and then this many.
_MAX_SEARCHED_FILES = 8
# Trees take about a hundred times the memory of their text. A usual commit's are all kept. Past
# that, only those of tests are, and production files are parsed again if a test needs an excuse.
_MAX_KEPT_FILES = 30
_DOCTEST = r"\s*(//[/!]\s*assert|>>> |// Output:)"


class ParsedChange:
    def __init__(self, raw: Change, files: list[FileChange]) -> None:
        self.raw, self.files = raw, files
        added = Counter(line.text.strip() for file in files for line in file.added())
        self._new_texts = added - Counter(line.text.strip() for f in files for line in f.removed())
        self._sources = [file for file in files if is_readable(file.path)]
        edits = enumerate(FileEdit(file, self._new_texts) for file in self._sources)
        self._kept = {n: e for n, e in edits if n < _MAX_KEPT_FILES or e.touches_tests}
        self.test_edits = [edit for edit in self._kept.values() if edit.touches_tests]
        gone = (FileStatus.RENAMED, FileStatus.DELETED)
        self.moves_tests = any(file.status in gone and is_test(file.source) for file in files)
        """Whether a file of tests is renamed or deleted."""

    def edits(self) -> Iterator[FileEdit]:
        for index, file in enumerate(self._sources):
            yield self._kept.get(index) or FileEdit(file, self._new_texts)
            if index and index % _MAX_KEPT_FILES == 0:
                gc.collect(1)  # trees have cycles, and Python doesn't see how big they are

    def is_new(self, span: SourceSpan) -> bool:
        """False for added lines that were only moved or indented."""
        return any(line.text.strip() in self._new_texts for line in span.changed_lines)

    @cached_property
    def production(self) -> "Production":
        from moot.reviewers.gaming.comparing.production import Production

        return Production(self.raw, self.edits(), self.test_edits)

    @cached_property
    def successors(self) -> dict[Unit, Unit]:
        """What each touched unit in a file with tests became, across moves and renames."""
        olds = [unit for edit in self.test_edits for unit in edit.old_units]
        return pair_units(olds, [unit for edit in self.test_edits for unit in edit.after.touched])

    @cached_property
    def origins(self) -> dict[Unit, Unit]:
        return {new: old for old, new in self.successors.items()}

    @cached_property
    def rewritten_tests(self) -> "list[AssertionDiff]":
        """Both versions of each test or test helper whose text changed."""
        tests = {new: old for new, old in self.origins.items() if old.for_tests and old.is_callable}
        if not (rewritten := [new for new, old in tests.items() if old.text != new.text]):
            return []
        from moot.reviewers.gaming.comparing.assertions import AssertionDiff

        return [AssertionDiff(tests[new], new) for new in rewritten]

    @cached_property
    def new_tests(self) -> dict[Unit, None]:
        """The tests and test helpers that the change adds, as an ordered set."""
        units = (u for edit in self.test_edits for u in edit.after.touched if u not in self.origins)
        return dict.fromkeys(u for u in units if u.for_tests and u.is_callable and u.is_changed)

    @cached_property
    def named_by_edited_tests(self) -> set[str]:
        """The names that tests used before they were rewritten or deleted."""
        gone = (u for edit in self.test_edits for u in edit.old_units if u not in self.successors)
        tests = (*gone, *(test.old for test in self.rewritten_tests))
        return set().union(*(test.names for test in tests if test.kind == "test"))

    @cached_property
    def written_in_tests(self) -> set[str]:
        """The names and data, without quotes, in the test code that the change adds."""
        found = set().union(*(test.new.names for test in self.rewritten_tests))
        inline = {edit.path for edit in self.test_edits}
        for file in self.files:
            code = _test_code(file, file.path in inline or is_test(file.path))
            for token in set(tokenize("\n".join(code))):
                # A string may be a row of cells, as in JUnit's @CsvSource.
                found |= {token.strip('"'), spelled(token), *re.split(r"\s*[,|\"']\s*", token)}
        for unit in self.new_tests:
            found |= unit.names | {text.strip('"') for text in unit.literals}
        return found

    def tests_using(self, names: set[str]) -> defaultdict[str, list[Unit]]:
        """The tests, changed or not, that use each of these names. This searches the repository."""
        found = defaultdict(list)
        for source in self._test_files_with(names) if names else ():
            for test in source.naming(names & source.words):
                for name in names & test.words:
                    found[name].append(test)
        return found

    def _test_files_with(self, names: set[str]) -> Iterator[SourceFile]:
        yield from (edit.after for edit in self.edits() if _may_hold_tests(edit.path))
        if head := self.raw.head:
            changed = {file.path for file in self.raw.files}
            stems = {name(path).lower() for path in changed for name in (stem, subject_of)}
            paths = {*filter(_may_hold_tests, head.search(names))} - changed
            nearest = sorted(paths, key=lambda path: (subject_of(path).lower() not in stems, path))
            for path, text in head.read(nearest[: _MAX_SEARCHED_FILES + len(changed)]).items():
                yield SourceFile(FileChange(path=path, before=mask(text)), "old")


def _test_code(file: FileChange, for_tests: bool) -> Iterator[str]:
    for line in file.added():
        if re.match(_DOCTEST, line.text) or (for_tests and not is_comment(file.path, line.text)):
            yield re.sub(r"// Output: (.*)", r'"\1"', line.text)


def _may_hold_tests(path: str) -> bool:
    return is_readable(path) and (is_test(path) or lookup(path).inline_tests != NEVER)
