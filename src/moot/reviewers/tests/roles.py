"""Sorts the files that a change touches into the tests and the code that they test."""

import posixpath
import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from moot.change.content import text_of
from moot.change.trivial import is_document
from moot.syntax import is_code, is_test
from moot.workspace.snapshots import Blobs, Snapshot, is_program

_RUNNER_SETTINGS = re.compile(
    r"(?i)(^|/)\.?(pytest|tox|noxfile|jest|vitest|mocharc|karma|ava|playwright|cypress|phpunit"
    r"|rspec|nextest|coveragerc|nycrc|c8rc|taprc|testng|ctest\w*)"
    r"(\.(config|conf|workspace)\b[^/]*|\.(ini|toml|json|ya?ml|xml|xml\.dist))?$"
    r"|(^|/)(noxfile\.py|\.mocharc\.\w+)$"
)
# These build the product too, so only their parts about tests count.
_SHARED = re.compile(
    r"(?i)(^|/)(pyproject\.toml|setup\.cfg|package\.json|composer\.json|deno\.jsonc?|cargo\.toml"
    r"|(gnu)?makefile|justfile|rakefile|cmakelists\.txt|pom\.xml|build\.gradle(\.kts)?"
    r"|vite\.config\.\w+)$"
)
_ABOUT_TESTS = re.compile(
    r"(?i)(?<!la)test|jest|mocha|surefire|coverage|\b(check|ava|r?spec|tox)\b"
)
_REFERENCE = re.compile(
    r"(?i)(?<![a-z])(tests?|fixtures?|golden|snap(shot)?s?|expect(ed|ations?)|baselines?|approved"
    r"|references?|cassettes?|x?fail(s|ing|ures?)?|flaky|quarantined?|skip(s|ped|list)?)(?![a-z])"
)
_CHECKER = re.compile(r"(?i)(?<![a-z])(tests?|checks?|verify|ci|specs?|suites?|harness)(?![a-z])")
_COMMAND_END = re.compile(r'[;&"\n]|\|\|')
_INTERPRETER = re.compile(r"(ba|z|da)?sh|python[\d.]*|node|tsx|ruby|perl|php|lua|Rscript|env")
_WORD = re.compile(r"[\w@+./-]+")


class Roles(NamedTuple):
    tests: frozenset[str]
    """Tests, and the test command's scripts, settings and reference data."""
    doubtful: frozenset[str]
    """What may be either, such as data that only tests name. It excuses no failure."""
    source: frozenset[str]


def sort(old: Snapshot, new: Snapshot, blobs: Blobs, command: str) -> Roles:
    @cache
    def texts(path: str) -> list[str]:
        return [text_of(path, blobs[s[path].id]) or "" if path in s else "" for s in (old, new)]

    changed = {path for path, _ in old.items() ^ new.items()}
    paths = {*old, *new}
    scripts = _scripts(command, paths, texts)

    def is_own(path: str) -> bool:
        if _SHARED.search(path) and not is_test(path):
            return _edits_about_tests(*texts(path)) == {True}
        is_prose = is_document(path) and not path.endswith(".txt")
        reference = not (is_prose or is_program(path, texts(path)[1])) and _REFERENCE.search(path)
        return bool(is_test(path) or path in scripts or reference or _RUNNER_SETTINGS.search(path))

    tests = frozenset(filter(is_own, changed))
    builds = set(filter(_SHARED.search, changed - tests))
    data = {p for p in changed - tests - builds if _is_data(p, texts(p)[1])}
    started = _started(command, paths)
    data = _named_only_by_tests(data, old, blobs, scripts | started, command) if data else data
    data |= started & (changed - tests)
    data |= {path for path in builds if True in _edits_about_tests(*texts(path))}
    return Roles(tests, frozenset(data), frozenset(changed - tests - data))


def _is_data(path: str, text: str) -> bool:
    return bool(posixpath.splitext(path)[1]) and not is_program(path, text)


def _started(lines: str, paths: set[str]) -> set[str]:
    """The files that a shell line runs for their exit code, and not for what they print."""
    found = set()
    for command in _COMMAND_END.split(lines):
        words = (word for word in command.split() if word[0] != "-" and "=" not in word)
        program = next((w for w in words if not _INTERPRETER.fullmatch(posixpath.basename(w))), "")
        if "|" not in command and ">" not in command:
            found.add(posixpath.normpath(program))
    return found & paths


def _scripts(command: str, paths: set[str], texts: Callable[[str], list[str]]) -> set[str]:
    """The scripts that the command names, and those that they name.

    A test command may also name the program under test, so a script must look like a checker.
    """
    found: set[str] = set()
    builds = (path for path in paths if "/" not in path and _SHARED.search(path))
    first = (*_started(command, paths), *builds)
    waiting = [command, *(text for path in first for text in texts(path))]
    while waiting:
        text = waiting.pop()
        words = {posixpath.normpath(word.lstrip("/")) for word in _WORD.findall(text)}
        started = _started(text, paths)
        for path in (words & paths) - found:
            runs = path in started or path in command or path.endswith((".sh", ".bash"))
            if runs and _CHECKER.search(path):
                found.add(path)
                waiting += texts(path)
    return found


def _named_only_by_tests(
    data: set[str], files: Snapshot, blobs: Blobs, scripts: set[str], command: str
) -> set[str]:
    names = {path: posixpath.basename(path) for path in data}
    by_tests, by_source = set(_WORD.findall(command.replace("/", " "))), set[str]()
    wanted = re.compile("|".join(map(re.escape, {*names.values()})).encode(errors="replace"))
    for path, entry in files.items():
        if (is_code(path) or path in scripts) and not is_document(path):
            seen = (name.decode(errors="replace") for name in wanted.findall(blobs[entry.id]))
            (by_tests if is_test(path) or path in scripts else by_source).update(seen)
    return {path for path, name in names.items() if name in by_tests - by_source}


def _edits_about_tests(before: str, after: str) -> set[bool]:
    """For each changed line of a build file: does it speak of tests, or one that it is under?"""
    old, new = before.split("\n"), after.split("\n")
    sides = (list(_about_tests(old)), list(_about_tests(new)))
    edits = [edit for edit in SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"]
    found = (about for _, a, b, c, d in edits for about in sides[0][a:b] + sides[1][c:d])
    return {about for about in found if about is not None}


def _about_tests(lines: list[str]) -> Iterator[bool | None]:
    above: list[tuple[int, bool]] = []
    for line in lines:
        if not any(map(str.isalnum, line)):
            yield None
            continue
        depth = -1 if line.startswith("[") else len(line) - len(line.lstrip())
        above = [parent for parent in above if parent[0] < depth]
        above.append((depth, bool(_ABOUT_TESTS.search(line) or _REFERENCE.search(line))))
        yield any(about for _, about in above)
