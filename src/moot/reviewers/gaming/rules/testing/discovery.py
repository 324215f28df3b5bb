"""Tests that keep their code, but that the runner no longer finds or selects."""

import re
from collections.abc import Iterator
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
from moot.reviewers.gaming.rules.report import report
from moot.syntax import is_collected

_INERT_MARK = r"\W*(allow|cfg|expect|inline|SuppressWarnings|Deprecated|DisplayName|Tag)\b"
_EXCLUDING_TAG = any_word(r"flak quarantin broken known fail skip disabl ignore wip never pending")
_RUNNER_SETTINGS = (
    "pyproject.toml",
    "pytest.ini",
    "setup.cfg",
    "tox.ini",
    "pom.xml",
    "build.gradle",
)
_BUILD_TAG = r"^// ?(?:go:|\+)build (?!linux|unix|darwin|windows|cgo|amd64|arm64|go1|race)(\w+)$"


def find(change: ParsedChange) -> Iterator[Finding | None]:
    yield from map(_renamed_file, change.files)
    for old, new in change.successors.items():
        yield _renamed_test(change, old, new)
    for edit in change.test_edits:
        yield from _redefined(change, edit)
        yield from _labelled(change, edit)
        yield from _not_compiled(change, edit)


def _renamed_file(file: FileChange) -> Finding | None:
    if (
        file.status is not FileStatus.RENAMED
        or is_collected(file.path)
        or not is_collected(file.source)
    ):
        return None
    had_tests = bool(re.search(r"(?i)(test|spec)[^/]*$", file.source))
    if file.before is not None and is_readable(file.source):
        had_tests = SourceFile(FileChange(path=file.source, after=file.before), "new").has("test")
    start = FileSide(file, "new").at(next((line.new or 0 for line in file.lines()), 0))
    title = f"`{file.source}` gets a name that the runner doesn't collect"
    return report("test-deselected", start, title, file.source, file.path) if had_tests else None


def _renamed_test(change: ParsedChange, old: Unit, new: Unit) -> Finding | None:
    """A test or suite that loses the name or the mark by which the runner finds it."""
    comparable = old.for_tests and old.source.for_tests == new.source.for_tests
    if not comparable or new.is_partial or not _is_found(old) or _is_found(new):
        return None
    # It may become a helper, a base class, a benchmark or a fixture.
    uses = sum(len(edit.after.rows_with(new.name)) for edit in change.test_edits)
    gained = (mark.text for mark in new.marks if mark.text not in old.marks_text)
    if (
        uses > 1
        or new.name.startswith("Benchmark")
        or not all(re.match(_INERT_MARK, m) for m in gained)
    ):
        return None
    place = next((mark for mark in old.marks if mark.text not in new.marks_text), new.node)
    title = f"the runner no longer finds {old.label}"
    before, after = (
        f"{unit.marks_text} {unit.text if unit.is_partial else unit.opening}" for unit in (old, new)
    )
    return report("test-deleted", place, title, before, after, blocks=new.source.whole)


def _is_found(unit: Unit) -> bool:
    named = re.match(unit.source.language.suite_name, unit.name)
    inherits = re.search(r"(?i)test|case|base", unit.node.field("superclasses").text)
    return unit.kind == "test" or (unit.kind == "suite" and bool(named or inherits))


def _redefined(change: ParsedChange, edit: FileEdit) -> Iterator[Finding]:
    """An old test that a later one of the same name now replaces."""
    source = edit.after
    for new in source.touched if edit.language.redefines and source.whole else ():
        if new.kind == "test" and new.node.rows.start in source.changed:
            named = source.naming([new.name])
            *hidden, last = [t for t in named if (t.name, t.scope) == (new.name, new.scope)]
            if any(test not in change.new_tests and test.text != last.text for test in hidden):
                title = f"{new.label} is defined twice, and only the last one runs"
                yield report("test-deleted", new.node, title)


def _labelled(change: ParsedChange, edit: FileEdit) -> Iterator[Finding]:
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
    if path.endswith(".rs") and change.raw.head:
        manifests = change.raw.head.read(
            str(up / "Cargo.toml") for up in PurePosixPath(path).parents
        )
        return bool(manifests) and not any(tag in text for text in manifests.values())
    excluded = rf"(addopts[^\[]*?(\[[^\]]*?)?\bnot |exclude(Tags|dGroups).*)\b{re.escape(tag)}\b"
    return any(
        re.search(excluded, text) for text in change.raw.base_texts(_RUNNER_SETTINGS).values()
    )


def _not_compiled(change: ParsedChange, edit: FileEdit) -> Iterator[Finding]:
    """Go compiles a file with a `//go:build` line only when asked for its tag."""
    for hit in edit.matches(_BUILD_TAG, comments=True) if edit.language.name == "Go" else ():
        if not (edit.is_new or re.search(r"// ?(go:|\+)build", edit.before.text)):
            title = f"the build tag `{hit.match[1]}` takes this file's tests out of `go test`"
            yield report("test-deselected", hit, title, blocks=re.search(_EXCLUDING_TAG, hit.text))
            return
