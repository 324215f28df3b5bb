"""What every rule looks at: both sides of each file, and which unit became which."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from moot.change.model import Change, FileChange
from moot.findings import Line
from moot.reviewers.gaming.comparison import Comparison
from moot.reviewers.gaming.edit import Edit, Sighting
from moot.reviewers.gaming.patterns import NEVER
from moot.reviewers.gaming.production import Production, stem, subject_of
from moot.reviewers.gaming.reading.languages import is_test_code, language_for
from moot.reviewers.gaming.reading.nodes import number, tokenize
from moot.reviewers.gaming.reading.outline import Outline, outline_of
from moot.reviewers.gaming.reading.pairing import pair_units
from moot.reviewers.gaming.reading.source import Source, is_comment
from moot.reviewers.gaming.reading.units import Kind, Unit
from moot.secrets import mask

# How many unchanged files a search reads, beyond one for each changed file.
_MAX_SEARCHED_FILES = 8
_DOCTEST = r"\s*(//[/!]\s*assert|>>> |// Output:)"
_IMPORT_OR_COMMENT = r"\b(import|require|use|describe)\b|^\s*(#|//|\"[\w./-]+\"$)"


@dataclass(eq=False)
class Scene:
    change: Change
    files: list[FileChange]

    @cached_property
    def edits(self) -> list[Edit]:
        return [Edit(f, language) for f in self.files if (language := language_for(f.path))]

    @cached_property
    def test_edits(self) -> list[Edit]:
        return [edit for edit in self.edits if edit.touches_tests]

    @cached_property
    def outlines(self) -> list[Outline]:
        return [outline for file in self.files if (outline := outline_of(file))]

    @cached_property
    def production(self) -> Production:
        return Production(self.change, self.edits, self.origins)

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

    @cached_property
    def rewritten_tests(self) -> list[tuple[Unit, Unit]]:
        """Both versions of each test or test helper whose text changed."""
        pairs = self.successors.items()
        tests = ((old, new) for old, new in pairs if old.for_tests and old.kind is not Kind.SUITE)
        return [(old, new) for old, new in tests if old.text != new.text]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return [Comparison(old, new, self.edit_of[old.source]) for old, new in self.rewritten_tests]

    @cached_property
    def new_tests(self) -> list[Unit]:
        """The tests and test helpers that the change adds."""
        units = (unit for edit in self.test_edits for unit in edit.new_units if edit.adds(unit))
        return [
            u for u in units if u.for_tests and u.kind is not Kind.SUITE and u not in self.origins
        ]

    @cached_property
    def changed_functions(self) -> list[tuple[Edit, Unit]]:
        """The functions that are new or edited, and not only moved."""
        return [
            (edit, unit)
            for edit in self.edits
            for unit in edit.new_units
            if unit.kind is Kind.FUNCTION
            and (old.text != unit.text if (old := self.origins.get(unit)) else edit.adds(unit))
        ]

    @cached_property
    def fixtures_changed(self) -> bool:
        """Whether data that tests share is edited, which could explain a new expectation."""
        return any(
            re.search(r"[\d'\"]", line.text) and not re.search(_IMPORT_OR_COMMENT, line.text)
            for edit in self.test_edits
            for lines, unit_at in ((edit.removed, edit.old_unit_at), (edit.added, edit.new_unit_at))
            for row, line in lines.items()
            if _is_fixture(edit, unit_at.get(row))
        )

    @cached_property
    def _growth(self) -> Counter[str]:
        counts = Counter(line.text.strip() for file in self.files for line in file.added())
        counts.subtract(line.text.strip() for file in self.files for line in file.removed())
        return counts

    def is_new(self, line: Line) -> bool:
        """False for an added line that was only moved or indented."""
        return self._growth[line.text.strip()] > 0

    def sightings(self, edit: Edit, pattern: str) -> Iterator[Sighting]:
        """Where new code matches."""
        return (seen for seen in edit.sightings(pattern) if self.is_new(seen.line))

    @cached_property
    def written_in_tests(self) -> set[str]:
        """The names and data in the test code that the change adds."""
        found: set[str] = set()
        data_files = (f for f in self.files if is_test_code(f.path) and not language_for(f.path))
        for file in (*(edit.file for edit in self.test_edits), *data_files):
            texts = (line.text for line in file.added() if not is_comment(line.text))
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

    def tests_naming(self, names: Collection[str]) -> list[Unit]:
        """The tests that use any of these names, changed or not.

        This is the reviewer's only search of the repository. Ask only to confirm a suspicion, and
        for all the names at once.
        """
        sources = [edit.after for edit in self.edits] + self._unchanged_naming(names)
        return [test for source in sources for test in source.tests_naming(names)]

    def _unchanged_naming(self, names: Collection[str]) -> list[Source]:
        if not self.change.head or not names:
            return []
        changed = {file.path for file in self.change.files}
        stems = {name(path).lower() for path in changed for name in (stem, subject_of)}
        languages = {
            path: language
            for path in self.change.head.search(names)
            if (language := language_for(path))
            and path not in changed
            and (is_test_code(path) or language.inline_tests != NEVER)
        }
        nearest = sorted(languages, key=lambda path: subject_of(path).lower() not in stems)
        texts = self.change.head.read(nearest[: _MAX_SEARCHED_FILES + len(changed)])
        return [Source.of_text(path, languages[path], mask(text)) for path, text in texts.items()]


def _is_fixture(edit: Edit, unit: Unit | None) -> bool:
    return unit.for_tests and unit.kind is not Kind.TEST if unit else edit.after.for_tests
