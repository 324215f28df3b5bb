"""Whether a test may depend on a changed file, so that the file's edit can excuse the test's.

It goes by names: code can't load a file without naming it, its folder or a module that does.
In doubt the answer is yes, which gives no finding.
"""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

from msgspec import Struct

from moot.change.model import FileChange
from moot.change.tree import Tree
from moot.findings import Line
from moot.reviewers.gaming.reading.nodes import tokenize
from moot.reviewers.gaming.reading.patterns import any_of
from moot.syntax import is_test, lookup, stem, subject_of

_MANIFEST = (
    r"(^|/)"
    + any_of(
        r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|package\.json|Cargo\.toml|go\.(mod|sum)",
        r"pom\.xml|build\.gradle(\.kts)?|[^/]*(requirements|constraints|[-.]versions?\b|[-.]lock\b).*",
    )
    + "$"
)
_DEPENDENCY_VERSION = r"^(?!\W{0,4}version\W*[=:]).*?(\d\.\d|[=^~>]\d)"
# The platform loads these with no code naming them.
_LOADED_IMPLICITLY = r"(^|/)(resources/|\.env\b)"
# Read by people, git, editors and CI. Only a test that names one depends on it.
_ABOUT_THE_PROJECT = any_of(
    r"(^|/)(\.|docs?/|(CHANGE|HISTORY|LICENSE|README|AUTHORS|CONTRIBUTING|CODEOWNERS)[A-Z]*\b)",
    r"(^|/)(Makefile|Dockerfile|Jenkinsfile)|^[^/]*\.(md|rst)$",
)
# Files that are imported by the name of their folder.
_PACKAGE_FILE = r"(^|/)(__init__|index|mod|lib|main)\.\w+$|\.go$"
_UNNAMED_FOLDERS = frozenset({"", "src", "lib", "test", "tests"})
# Each round is one `git grep`. Code that is used further up, or more widely, may reach any test.
_MAX_ROUNDS, _MAX_USERS = 3, 50


class ChangedFiles(Struct, eq=False, dict=True):
    """Files whose edits could alter what a test sees."""

    files: list[FileChange]
    head: Tree | None
    functions: Collection[str] = ()
    """The names of the functions that they edit."""
    _answers: dict[str, bool] = {}

    def may_affect(self, test: FileChange) -> bool:
        if test.path not in self._answers:
            self._answers[test.path] = self._may_affect(test)
        return self._answers[test.path]

    def _may_affect(self, test: FileChange) -> bool:
        words = set(re.findall(r"\w+", test.after or _text_of(test.lines())))
        if not words.isdisjoint(self.functions):
            return True
        if any(_is_used_directly(file, test, words) for file in self.files):
            return True
        if not self._loadable:
            return False
        # With no module of its own in sight, the test may drive the whole program.
        if not self.head or not _names_a_module(self.head, test.path, words):
            return True
        return self._users is None or test.path in self._users

    @cached_property
    def _loadable(self) -> set[str]:
        paths = {path for file in self.files for path in (file.source, file.path)}
        return {path for path in paths if not re.search(f"{_ABOUT_THE_PROJECT}|{_MANIFEST}", path)}

    @cached_property
    def _users(self) -> set[str] | None:
        """The code that names these files, or names code that does. None if that may be any."""
        users: set[str] = set()
        paths = self._loadable
        for _ in range(_MAX_ROUNDS):
            if not self.head or len(users) > _MAX_USERS or any(map(_reaches_every_test, paths)):
                return None
            found = self.head.search({name for path in paths for name in _names_of(path)})
            new = {path for path in found if not lookup(path).declarative} - users
            users |= new
            paths = {path for path in new - self._loadable if subject_of(path) == stem(path)}
            if not paths:
                return users
        return None


def _is_used_directly(file: FileChange, test: FileChange, words: set[str]) -> bool:
    if file.path == test.path or _reaches_every_test(file.path):
        return True
    changed = (*file.removed(), *file.added())
    if re.search(_MANIFEST, file.path):
        return _edits_same_data(file, test) or any(
            re.match(_DEPENDENCY_VERSION, line.text) for line in changed
        )
    if re.search(_ABOUT_THE_PROJECT, file.path):
        return _has_name(words, file.path.rpartition("/")[2])
    return _is_named(file.path, test.path, words) or _edits_same_data(file, test)


def _reaches_every_test(path: str) -> bool:
    """A file that the runner or the platform loads, or the root of the whole package."""
    loaded = re.search(_LOADED_IMPLICITLY, path) or re.search(lookup(path).support_file, path)
    return bool(loaded) or not _names_of(path)


def _names_of(path: str) -> set[str]:
    """The names by which code can import or open the file."""
    *folders, name = path.split("/")
    if lookup(path).declarative:
        # Data is often found by listing a folder.
        return {stem(name) or name, *folders} - _UNNAMED_FOLDERS
    if re.search(_PACKAGE_FILE, path):
        return set(folders[-1:]) - _UNNAMED_FOLDERS
    return {stem(name) or name}


def _is_named(path: str, test_path: str, words: set[str]) -> bool:
    same_package = path.rpartition("/")[0] == test_path.rpartition("/")[0]
    if subject_of(test_path) == stem(path) or (same_package and re.search(_PACKAGE_FILE, path)):
        return True
    return any(_has_name(words, name) for name in _names_of(path))


def _has_name(words: set[str], name: str) -> bool:
    return words.issuperset(re.findall(r"\w+", name))


def _names_a_module(head: Tree, test_path: str, words: set[str]) -> bool:
    modules = (path for path in head.paths() if not (lookup(path).declarative or is_test(path)))
    return any(_is_named(path, test_path, words) for path in modules)


def _edits_same_data(file: FileChange, test: FileChange) -> bool:
    """Whether a string or number leaves both files, or comes to both."""
    (old, new), (was, now) = ((_data_in(f.removed()), _data_in(f.added())) for f in (file, test))
    return bool((old - new) & (was - now) or (new - old) & (now - was))


def _data_in(lines: Iterable[Line]) -> set[str]:
    literals = (token for token in tokenize(_text_of(lines)) if token[0] in '"0123456789')
    # One digit or letter is shared by chance.
    return set(re.findall(r"[\w.]{2,}", " ".join(literals)))


def _text_of(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)
