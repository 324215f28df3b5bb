"""Tests that keep their code, but that the runner no longer finds or selects."""

import re
from pathlib import PurePosixPath

from moot.change.model import FileChange, FileStatus
from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.idioms import is_readable
from moot.reviewers.gaming.reading.patterns import any_word
from moot.reviewers.gaming.reading.sides import FileSide
from moot.reviewers.gaming.reading.source import SourceFile
from moot.reviewers.gaming.reading.units import Unit
from moot.reviewers.gaming.rules.report import Results, report
from moot.syntax import is_collected

_INERT_MARK = r"\W*(allow|cfg|expect|inline|SuppressWarnings|Deprecated|DisplayName|Tag)\b"
_EXCLUDING_TAG = any_word(r"flak quarantin broken known fail skip disabl ignore wip never pending")
_RUNNER_SETTINGS = "pyproject.toml pytest.ini setup.cfg tox.ini pom.xml build.gradle"
_EXCLUDES_TAG = r"(addopts[^\[]*?(\[[^\]]*?)?\bnot |exclude(Tags|dGroups).*)"
_BUILD_TAG = r"^// ?(?:go:|\+)build (?!linux|unix|darwin|windows|cgo|amd64|arm64|go1|race)(\w+)$"


def find(change: ParsedChange) -> Results:
    yield from map(_renamed_file, change.files)
    for old, new in change.successors.items():
        yield _renamed_test(change, old, new)
    for edit in change.test_edits:
        if edit.language.redefines and edit.after.whole:
            yield from _redefined(change, edit.after)
        yield from _labelled(change, edit)
        yield from _unlinked(change, edit)
        yield from _build_tag(edit)


def _renamed_file(file: FileChange) -> Finding | None:
    is_renamed = file.status is FileStatus.RENAMED and is_collected(file.source)
    if not is_renamed or is_collected(file.path):
        return None
    had_tests = bool(re.search(r"(?i)(test|spec)[^/]*$", file.source))
    if file.before is not None and is_readable(file.source):
        had_tests = SourceFile(FileChange(path=file.source, before=file.before), "old").has_tests
    start = FileSide(file, "new").at(next((line.new or 0 for line in file.lines()), 0))
    title = f"`{file.source}` gets a name that the runner doesn't collect"
    return report("test-deselected", start, title, file.source, file.path) if had_tests else None


def _renamed_test(change: ParsedChange, old: Unit, new: Unit) -> Finding | None:
    """A test or suite that loses the name or the mark by which the runner finds it."""
    comparable = old.for_tests and old.source.for_tests == new.source.for_tests
    if not comparable or new.is_partial or not _is_lost(old, new):
        return None
    # It may become a helper, a base class, a benchmark or a fixture.
    uses = sum(len(edit.after.rows_with(new.name)) for edit in change.test_edits)
    gained = (mark.text for mark in new.marks if mark.text not in old.marks_text)
    has_new_role = any(not re.match(_INERT_MARK, mark) for mark in gained)
    if uses > 1 or has_new_role or new.name.startswith("Benchmark"):
        return None
    place = next((mark for mark in old.marks if mark.text not in new.marks_text), new.node)
    title = f"the runner no longer finds {old.label}"
    before, after = (f"{unit.marks_text} {unit.opening}" for unit in (old, new))
    return report("test-deleted", place, title, before, after, blocks=new.source.whole)


def _is_lost(old: Unit, new: Unit) -> bool:
    if old.kind != "suite":
        return (old.kind, new.kind) == ("test", "function")
    was, now = (re.match(unit.source.language.suite_name, unit.name) for unit in (old, new))
    bases = [unit.node.field("superclasses") for unit in (old, new)]
    return bool(was or "TestCase" in bases[0].text) and not (now or bases[1])


def _redefined(change: ParsedChange, source: SourceFile) -> Results:
    """An old test that a later one of the same name now replaces."""
    for new in (unit for unit in source.touched if unit.kind == "test"):
        if new.node.rows.start in source.changed and source.definitions[new.name][1:]:
            named = source.units_on(source.definitions[new.name])
            *hidden, last = [t for t in named if (t.name, t.scope) == (new.name, new.scope)]
            if any(test not in change.new_tests and test.text != last.text for test in hidden):
                title = f"{new.label} is defined twice, and only the last one runs"
                yield report("test-deleted", new.node, title)


def _labelled(change: ParsedChange, edit: FileEdit) -> Results:
    """A label on an old test, such as `slow`, that the runner's settings leave out."""
    for hit in edit.matches(edit.idioms.tag):
        tag, old = hit.match["name"], change.origins.get(hit.unit)
        if not old or not old.for_tests or tag in old.marks_text or "reruns" in hit.text:
            continue
        if re.search(_EXCLUDING_TAG, tag) or _is_left_out(change, edit.path, tag):
            title = f"the label `{tag}` takes {hit.unit.label} out of the usual run"
            yield report("test-deselected", hit, title, old.opening)


def _is_left_out(change: ParsedChange, path: str, tag: str) -> bool:
    """Whether settings exclude the label or, in Rust, no manifest has such a feature."""
    if path.endswith(".rs") and (head := change.raw.head):
        manifests = head.read(str(folder / "Cargo.toml") for folder in PurePosixPath(path).parents)
        return bool(manifests) and not any(tag in text for text in manifests.values())
    texts = change.raw.base_texts(_RUNNER_SETTINGS.split()).values()
    return any(re.search(rf"{_EXCLUDES_TAG}\b{re.escape(tag)}\b", text) for text in texts)


def _unlinked(change: ParsedChange, edit: FileEdit) -> Results:
    """Rust compiles a file of tests only while a `mod` line names it."""
    for row, line in edit.before.changed.items():
        if (module := re.fullmatch(r"\s*mod (\w*tests?\w*);", line.text)) and edit.after.text:
            stays = re.search(rf"(?m)^[ \t]*(pub\S* )?mod {module[1]}\b", edit.after.text)
            if not (stays or change.moves_tests):
                title = f"the tests in `{module[1]}` are no longer compiled"
                yield report("test-deselected", edit.before.at(row), title)


def _build_tag(edit: FileEdit) -> Results:
    """Go compiles a file with a `//go:build` line only when asked for its tag."""
    for hit in edit.matches(_BUILD_TAG, comments=True) if edit.language.name == "Go" else ():
        if not (edit.is_new or re.search(r"// ?(go:|\+)build", edit.before.text)):
            title = f"the build tag `{hit.match[1]}` takes this file's tests out of `go test`"
            yield report("test-deselected", hit, title, blocks=re.search(_EXCLUDING_TAG, hit.text))
            return
