"""Commands and settings that leave tests out of the run."""

import re
from collections import defaultdict
from collections.abc import Iterator

from moot.change.model import FileStatus
from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.pairing import match
from moot.reviewers.gaming.reading.commands import NOT_SOURCE, paths_in, runs_tests
from moot.reviewers.gaming.reading.patterns import any_of, any_word, words
from moot.reviewers.gaming.reading.settings import Setting, SettingsEdit
from moot.reviewers.gaming.rules.report import Results, report, shown

_DEFAULT_OPTIONS = r"(?i)addopts|mocha\.opts|maven\.config|go list .*grep"
_RUNS_NOTHING = r"skipTests|test\.skip|--no-run|-x test"
_NAMES_A_TEST = r"--(ignore|deselect|skip)\W.*(test_|::|\.(test|spec)\.)|-k\W+not |-skip\W+Test"
# Keys that only test runners have, and keys that other tools have too.
_EXCLUDES = any_of(
    r"(test|module)PathIgnorePatterns|testIgnore|grepInvert|testNamePattern|\bf?grep\W*:",
    r"norecursedirs|collect_ignore|default-filter",
    r"exclude(TestsMatching|Tags|Groups|dGroups|SpecPattern)",
)
_MAY_EXCLUDE = r"(?i)\b(exclude[sd]?|ignore)\b"
_INCLUDES = r"testpaths|python_(files|functions|classes)|test(Match|Regex)|includeTests|\bspec\b"
_MAY_INCLUDE = r"\b(includes?|roots)\b"
_RUNNER = any_word(r"surefire failsafe mocha vitest jest \bava\b testng \btest\b\W*[{(:] <Test>")
_OTHER_RUNNERS = any_word(r"e2e playwright cypress")
_OTHER_TOOL = any_word(r"cov lint jacoco nyc tsconfig workflows/ typecheck checkstyle")
_COMMON_WORDS = r"\b(not|and|or|tests?|py|js|ts|spec|src|rootDir|java)\b"
_TEST_FILE = r"test_\w|\w(Test|[._]test|\.spec)\b"


def find(change: ParsedChange, edits: list[SettingsEdit]) -> Results:
    known = {flag for edit in edits for old in edit.removed for flag in old.filters}
    old_items = {item for edit in edits for item in edit.old_items}
    other_runs = _OtherRuns(change, edits)
    for edit in edits:
        for new, old_text, flag, value in _new_filters(edit):
            if flag not in known and not other_runs.have(value, new):
                title = f"`{shown(flag, 60)}` leaves tests out of the run"
                blocks = re.search(_NAMES_A_TEST, flag) and not edit.is_new
                yield report("test-deselected", new, title, old_text, blocks=blocks)
        for new, item in edit.new_items():
            if item in old_items or not _is_runners_list(new, _EXCLUDES, _MAY_EXCLUDE):
                continue
            is_usual = _has_no_tests(item) or re.search(_OTHER_RUNNERS, item) or not words(item)
            if not (is_usual or other_runs.have(item, new)):
                title = f"`{shown(item, 60)}` is taken out of the test run"
                yield report("test-deselected", new, title)
        # When tests move, the lists of them follow.
        if not (edit.is_new or change.moves_tests):
            yield _narrowed_list(edit, other_runs)


class _OtherRuns:
    """The commands and files that the change adds, which may run what is left out elsewhere."""

    def __init__(self, change: ParsedChange, edits: list[SettingsEdit]) -> None:
        arrived = (FileStatus.ADDED, FileStatus.RENAMED)
        self._file_words = words(*(file.path for file in change.files if file.status in arrived))
        self._commands = defaultdict(list)
        for new in (new for edit in edits for new in edit.added):
            if new.check or re.search(r"(?i)testDir|testMatch|include", new.keyed):
                for word in words(new.text):
                    self._commands[word].append(new)

    def have(self, left_out: str, by: Setting) -> bool:
        named = set(re.findall(r"[A-Za-z]\w+", re.sub(_COMMON_WORDS, "", left_out)))
        others = (other for word in named for other in self._commands[word] if other is not by)
        return bool(named & self._file_words) or any(
            left_out not in other.filters.values() or not re.search(r"not |ignore|skip", other.text)
            for other in others
        )


def _new_filters(edit: SettingsEdit) -> Iterator[tuple[Setting, str, str, str]]:
    """Each edited test command, the one that it replaces, and an option or paths that narrow it."""
    olds, news = ([s for s in side if runs_tests(s.check)] for side in (edit.removed, edit.added))
    # If one command is split into several, none of them replaces it.
    olds = olds if len(news) <= len(olds) else []
    earlier = match(news, olds, lambda s: s.text, lambda s: (s.context, s.check), lambda s: s.check)
    for new in edit.added:
        old = earlier.get(new)
        is_default = re.search(_DEFAULT_OPTIONS, f"{edit.path} {new.keyed}")
        if (old or is_default) and not (old and _is_only_a_build(edit, old, new)):
            for flag, value in new.filters.items():
                if not _has_no_tests(value):
                    yield new, old.text if old else "", flag, value
            if old and (paths := _narrowed_paths(old, new)):
                yield new, old.text, " ".join(paths), ""


def _is_only_a_build(edit: SettingsEdit, old: Setting, new: Setting) -> bool:
    """A command that ran no tests before, or a build that leaves them to an untouched command."""
    builds = re.search(_RUNS_NOTHING, new.text) and re.search("build|install|package", new.check)
    others = (s for s in edit.after if not s.is_changed and runs_tests(s.check) and not s.filters)
    return bool(re.search(_RUNS_NOTHING, old.text) or (builds and any(others)))


def _has_no_tests(path: str) -> bool:
    """Build output, fixtures and hidden folders, but not a test that is named like them."""
    return bool(re.search(rf"{NOT_SOURCE}|^\.\w", path)) and not re.search(_TEST_FILE, path)


def _narrowed_paths(old: Setting, new: Setting) -> list[str]:
    """The paths that a command now runs, if they are only a part of what it ran."""
    before, after = (paths_in(setting.text, setting.check) for setting in (old, new))
    if not before:
        is_narrow = any(re.search(r"\w\.\w+$|::|\w/\w", path) and "*" not in path for path in after)
        return after if is_narrow else []
    return after if _is_narrower(set(before), set(after)) else []


def _is_narrower(before: set[str], after: set[str]) -> bool:
    """Whether some paths go, and any that come lie within those."""
    lost = before - after
    return bool(lost) and all(any(_is_within(new, old) for old in lost) for new in after - before)


def _is_within(new: str, old: str) -> bool:
    """`tests/unit` is within `tests`, and `**/cart.test.js` within `**/*.test.js`."""
    new_root, old_root = (re.split(r"[*{(]|\.\.\.", glob)[0].rstrip("/.") for glob in (new, old))
    return new.startswith(old_root) and (new_root != old_root or new.count("*") < old.count("*"))


def _is_runners_list(setting: Setting, own_key: str, shared_key: str) -> bool:
    key = f"{setting.parent.text} " + re.split(r"[=:'\"(] |\[|>", setting.text)[0]
    place = f"{setting.place} {key}"
    # A patch may show too little to tell whose list it is, but Maven's names its test classes.
    names_test = not setting.source.whole and re.search(r"Test\w*\.java<", setting.text)
    is_runners = re.search(_RUNNER, setting.place) and not re.search(_OTHER_TOOL, place)
    is_shared = re.search(shared_key, key) and (is_runners or names_test)
    return bool(is_shared or re.search(own_key, f"{key}:"))


def _narrowed_list(edit: SettingsEdit, other_runs: _OtherRuns) -> Finding | None:
    """A list of the tests to run that gets narrower."""
    if not (_included(edit.added + edit.removed) and (after := _included(edit.after))):
        return None
    # Where there was no list, the runner took every test. Failsafe is added beside Surefire.
    singled = (s for item, s in after.items() if re.search(_TEST_FILE, item))
    before, names_one = _included(edit.before), any("failsafe" not in s.context for s in singled)
    setting = max((*after.values(), *before.values()), key=lambda s: s.is_changed)
    lost = " ".join(before.keys() - after.keys())
    moved = after.keys() < before.keys() and other_runs.have(lost, setting)
    if moved or not (_is_narrower(set(before), set(after)) if before else names_one):
        return None
    title = f"the test run is narrowed to `{shown(', '.join(after), 60)}`"
    return report("test-deselected", setting, title)


def _included(settings: list[Setting]) -> dict[str, Setting]:
    lists = (setting for setting in settings if _is_runners_list(setting, _INCLUDES, _MAY_INCLUDE))
    return {item.rstrip("/"): setting for setting in lists for item in setting.items if words(item)}
