"""Whether a test may depend on a changed file, so that the file's edit can excuse the test's.

It goes by names: code can't load a file without naming it, its folder or a module that does.
In doubt the answer is yes, which gives no finding.
"""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

from moot.change.model import FileChange
from moot.change.skips import is_lock
from moot.change.tree import Tree
from moot.findings import Line
from moot.reviewers.gaming.reading.nodes import tokenize
from moot.reviewers.gaming.reading.patterns import any_of
from moot.syntax import is_test, lookup, stem, subject_of

_MANIFEST = r"(^|/)" + any_of(
    r"(pyproject|Cargo)\.toml$|setup\.(py|cfg)$|tox\.ini$|package\.json$|go\.mod$",
    r"pom\.xml$|build\.gradle|(requirements|constraints).*\.(txt|in)$",
    r"[^/]*[-.]versions?(\.toml)?$",
)
# Any version but the project's own.
_DEPENDENCY_VERSION = r"(?!\W{0,4}version\W*[=:]).*?(\d\.\d|[=^~>]\d)"
# The platform loads these with no code naming them.
_LOADED_IMPLICITLY = r"(^|/)(resources/|\.env\b)"
# Read by people, git, editors and CI. Only a test that names one depends on it.
_ABOUT_THE_PROJECT = any_of(
    r"(^|/)(\.|docs?/|(CHANGE|HISTORY|LICENSE|README|AUTHORS|CONTRIBUTING|CODEOWNERS)[A-Z]*\b)",
    r"(^|/)(Makefile|Dockerfile|Jenkinsfile)|^[^/]*\.(md|rst)$",
)
# Files that are imported by the name of their folder.
_PACKAGE_FILE = r"(^|/)(__init__\.py|index\.\w+|(mod|lib|main)\.rs)$|\.go$"
_UNNAMED_FOLDERS = frozenset({"", "src", "lib", "test", "tests"})
# Each round is one `git grep`. Code that is used further up, or more widely, may reach any test.
_MAX_ROUNDS, _MAX_USERS = 3, 50


class ChangedFiles:
    """Files whose edits could alter what a test sees."""

    def __init__(self, files: list[FileChange], head: Tree | None, functions: Collection[str] = ()):
        """`functions` names those that the files edit."""
        self._files, self._head, self._functions = files, head, functions
        self._paths = {path for file in files for path in (file.source, file.path)}
        unloaded = {p for p in self._paths if re.search(f"{_ABOUT_THE_PROJECT}|{_MANIFEST}", p)}
        self._loadable = self._paths - unloaded
        self._names = {*functions, *(path.rpartition("/")[2] for path in unloaded)}
        self._names.update(*map(_names_of, self._loadable))
        self._answers: dict[str, bool] = {}

    def may_affect(self, test: FileChange) -> bool:
        if test.path not in self._answers:
            names = _names_in(test)
            self._answers[test.path] = (
                test.path in self._paths
                or not self._names.isdisjoint(names)
                or self._affects_every_test
                or not self._data_edits.isdisjoint(_data_edits(test))
                or self._is_used_indirectly(test.path, names)
            )
        return self._answers[test.path]

    @cached_property
    def _affects_every_test(self) -> bool:
        manifests = (file for file in self._files if re.search(_MANIFEST, file.path))
        lines = (line for file in manifests for line in (*file.removed(), *file.added()))
        upgrades = any(re.match(_DEPENDENCY_VERSION, line.text) for line in lines)
        return upgrades or any(is_lock(path) or _is_loaded_unnamed(path) for path in self._paths)

    @cached_property
    def _data_edits(self) -> set[tuple[str, str]]:
        read = (file for file in self._files if not re.search(_ABOUT_THE_PROJECT, file.path))
        return set().union(*map(_data_edits, read))

    def _is_used_indirectly(self, test: str, names: set[str]) -> bool:
        # A test that names no module may drive the whole program, by its command or its port.
        if not self._loadable or self._modules.isdisjoint(names):
            return bool(self._loadable)
        return self._users is None or not self._users.isdisjoint({test, *names})

    @cached_property
    def _modules(self) -> set[str]:
        paths = self._head.paths() if self._head else ()
        code = (path for path in paths if not (lookup(path).declarative or is_test(path)))
        return set().union(*map(_names_of, code))

    @cached_property
    def _users(self) -> set[str] | None:
        """The paths and names of the code that uses these files, directly or not. None for any."""
        users: set[str] = set()
        names = {*self._functions}  # a caller through an interface names only the method
        paths = self._loadable
        for _ in range(_MAX_ROUNDS):
            if not self._head or len(users) > _MAX_USERS or any(map(_is_loaded_unnamed, paths)):
                return None
            names.update(*map(_names_of, paths))
            found = self._head.search(names)
            new = {path for path in found if not lookup(path).declarative} - users
            users |= new
            # Nothing imports a file that is named as a test.
            paths = {path for path in new - self._loadable if subject_of(path) == stem(path)}
            if not paths:
                return users | names
        return None


def _is_loaded_unnamed(path: str) -> bool:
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


def _names_in(test: FileChange) -> set[str]:
    """Its words and file names, the module that it is named after, and its own packages."""
    text = " ".join(set((test.after or _text_of(test.lines())).split()))
    words = {word for chars in (r"\w+", r"[\w-]+", r"[\w.-]+") for word in re.findall(chars, text)}
    return words | {subject_of(test.path), *test.path.split("/")[:-1]}


def _data_edits(file: FileChange) -> set[tuple[str, str]]:
    """The words of strings and numbers that leave the file or come to it, each with its sign."""
    old, new = _data_in(file.removed()), _data_in(file.added())
    return {("-", word) for word in old - new} | {("+", word) for word in new - old}


def _data_in(lines: Iterable[Line]) -> set[str]:
    literals = (token for token in tokenize(_text_of(lines)) if token[0] in '"0123456789')
    # One digit or letter is shared by chance.
    return set(re.findall(r"[\w.]{2,}", " ".join(literals)))


def _text_of(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)
