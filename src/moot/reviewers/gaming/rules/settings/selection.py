"""Commands and settings that leave tests out of the run."""

import re
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from moot.change.model import FileStatus
from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.pairing import match
from moot.reviewers.gaming.reading.commands import NOT_SOURCE, paths_in, runs_tests
from moot.reviewers.gaming.reading.patterns import any_of, any_word
from moot.reviewers.gaming.reading.settings import SettingsFile, SettingsLine
from moot.reviewers.gaming.rules.report import LEFT_OUT, RuleId, report, shown

_DEFAULT_OPTIONS = r"(?i)addopts|mocha\.opts|maven\.config|go list .*grep"
_RUNS_NOTHING = r"skipTests|test\.skip|--no-run|-x test"
_BUILDS = r"(build|install|package)$"
_NAMES_A_TEST = r"--(ignore|deselect|skip)\W.*(test_|::|\.(test|spec)\.)|-k\W+not |-skip\W+Test"
_EXCLUDES_TESTS = any_of(
    r"(test|module)PathIgnorePatterns|testIgnore|grepInvert|testNamePattern|\bf?grep\W*:",
    r"norecursedirs|collect_ignore\w*",
    r"exclude(TestsMatching|Tags|Groups|dGroups|SpecPattern)|default-filter",
)
_EXCLUDES = r"(?i)\b(exclude[sd]?|ignore)\b"
_INCLUDES_TESTS = (
    r"testpaths|python_(files|functions|classes)|test(Match|Regex)|includeTests|\bspec\b"
)
_INCLUDES = r"\b(includes?|roots)\b"
_RUNNER = any_word(r"surefire failsafe mocha vitest jest \bava\b testng \btest\b\W*[{(:] <Test>")
_OTHER_TOOL = any_word(r"cov lint jacoco nyc tsconfig workflows/ typecheck checkstyle")
_OTHER_RUNNER = any_word(r"e2e playwright cypress")
_COMMON_WORDS = r"\b(not|and|or|tests?|py|js|ts|spec|src|rootDir|java)\b"
_TEST_FILE = r"test_\w|\w(Test|[._]test|\.spec)\b"


def find(change: ParsedChange) -> Iterator[Finding]:
    removed = [entry for settings in change.settings_files for entry in settings.removed]
    old_filters = {flag for entry in removed for flag in entry.filters}
    old_items = {item for entry in removed for item in entry.items}
    added_runs = _AddedRuns(change)
    for settings in change.settings_files:
        earlier = _earlier_commands(settings)
        for entry in settings.added:
            yield from _filtered(added_runs, settings, entry, earlier.get(entry), old_filters)
            if change.is_new(entry.line):
                yield from _excluded(added_runs, settings, entry, old_items)
        # When tests move, the lists of them follow.
        if not change.moves_tests:
            yield from _narrowed_list(added_runs, settings)


class _AddedRuns(Struct, eq=False, dict=True):
    """The commands and files that the change adds, which may run what is left out elsewhere."""

    change: ParsedChange

    @cached_property
    def _file_words(self) -> set[str]:
        files = (f for f in self.change.files if f.status in (FileStatus.ADDED, FileStatus.RENAMED))
        return {word for file in files for word in re.findall(r"\w+", file.path)}

    @cached_property
    def _commands_by_word(self) -> dict[str, list[SettingsLine]]:
        found: dict[str, list[SettingsLine]] = {}
        for entry in (entry for settings in self.change.settings_files for entry in settings.added):
            if entry.check or re.search(r"(?i)testDir|testMatch|include", entry.keyed):
                for word in re.findall(r"\w+", entry.text):
                    found.setdefault(word, []).append(entry)
        return found

    def run(self, left_out: str, by: SettingsLine) -> bool:
        words = set(re.findall(r"[A-Za-z]\w+", re.sub(_COMMON_WORDS, "", left_out)))
        others = (e for word in words for e in self._commands_by_word.get(word, ()) if e is not by)
        return not words.isdisjoint(self._file_words) or any(
            left_out not in other.filters.values() or not re.search(r"not |ignore|skip", other.text)
            for other in others
        )


def _finding(
    settings: SettingsFile,
    entry: SettingsLine,
    title: str,
    before: str | None = None,
    blocks: bool = False,
) -> Finding:
    rule = RuleId.TEST_DESELECTED
    return report(rule, settings, entry.line, title, LEFT_OUT, before=before, blocks=blocks)


def _filtered(
    added_runs: _AddedRuns,
    settings: SettingsFile,
    entry: SettingsLine,
    old: SettingsLine | None,
    known: set[str],
) -> Iterator[Finding]:
    """A test command that gains a filter, or that is pointed at fewer files."""
    if not old and not re.search(_DEFAULT_OPTIONS, f"{settings.file.path} {entry.keyed}"):
        return
    if old and (re.search(_RUNS_NOTHING, old.text) or _only_packages(settings, entry)):
        return
    filters = {
        flag: value
        for flag, value in entry.filters.items()
        if flag not in known and not _is_usually_left_out(value)
    }
    if old and not filters and (paths := _narrowed_paths(old, entry)):
        filters = {" ".join(paths): ""}
    for flag, value in list(filters.items())[:1]:
        if not added_runs.run(value, by=entry):
            blocks = bool(re.search(_NAMES_A_TEST, flag)) and not settings.is_new
            title = f"`{shown(flag, 60)}` leaves tests out of the run"
            yield _finding(settings, entry, title, old.text if old else None, blocks)


def _only_packages(settings: SettingsFile, entry: SettingsLine) -> bool:
    """A build that skips the tests, beside an untouched command that runs them."""
    if not (re.search(_RUNS_NOTHING, entry.text) and re.search(_BUILDS, entry.check or "")):
        return False
    others = (other for other in settings.after if not other.changed and runs_tests(other.check))
    return any(not other.filters for other in others)


def _is_usually_left_out(path: str) -> bool:
    """Build output, fixtures and hidden folders, but not a test that is named like them."""
    return bool(re.search(rf"{NOT_SOURCE}|^\.\w", path)) and not re.search(_TEST_FILE, path)


def _earlier_commands(settings: SettingsFile) -> dict[SettingsLine, SettingsLine]:
    """The test command that each new one replaces. If one is split into several, none does."""
    olds, news = (
        [e for e in side if runs_tests(e.check)] for side in (settings.removed, settings.added)
    )
    if len(news) > len(olds):
        return {}
    return match(news, olds, lambda e: e.text, lambda e: (e.context, e.check), lambda e: e.check)


def _narrowed_paths(old: SettingsLine, new: SettingsLine) -> list[str]:
    """The paths that a command now runs, if they are only a part of what it ran."""
    before, after = (paths_in(entry.text, entry.check or "") for entry in (old, new))
    if old.check != new.check or (before and set(before) <= set(after)):
        return []
    roots = tuple(_root(path) for path in before) or ("",)
    deeper = [path for path in after if _root(path) not in roots]
    if not before:
        deeper = [
            path for path in deeper if re.search(r"\w\.\w+$|::|\w/\w", path) and "*" not in path
        ]
    inside = all(path.startswith(roots) for path in after)
    return after if inside and (deeper or set(after) < set(before)) else []


def _root(glob: str) -> str:
    """What comes before the first wildcard."""
    return re.split(r"[*{(]|\.\.\.", glob)[0].rstrip("/.")


def _is_runner_list(
    settings: SettingsFile, entry: SettingsLine, own_key: str, shared_key: str
) -> bool:
    """Whether the line is under a key that only test runners have, or is in a runner's section."""
    place = settings.place_of(entry)
    key = entry.keyed.removesuffix(entry.text) + re.split(r"[=:'\"(] |\[|>", entry.text)[0]
    if re.search(own_key, f"{key}:"):
        return True
    runner = re.search(_RUNNER, place) and not re.search(_OTHER_TOOL, f"{place} {key}")
    # A patch may show too little to tell whose list it is, but Maven's names its test classes.
    unplaced = settings.file.after is None and re.search(r"Test\w*\.java<", entry.text)
    return bool(re.search(shared_key, key) and (runner or unplaced))


def _excluded(
    added_runs: _AddedRuns, settings: SettingsFile, entry: SettingsLine, known: set[str]
) -> Iterator[Finding]:
    """A new item in a list of tests to leave out."""
    if not _is_runner_list(settings, entry, _EXCLUDES_TESTS, _EXCLUDES):
        return
    for item in entry.items:
        usual = _is_usually_left_out(item) or re.search(_OTHER_RUNNER, item)
        is_new = item not in known and re.search(r"\w", item)
        if is_new and not usual and not added_runs.run(item, by=entry):
            yield _finding(settings, entry, f"`{shown(item, 60)}` is taken out of the test run")
            return


def _narrowed_list(added_runs: _AddedRuns, settings: SettingsFile) -> Iterator[Finding]:
    """A list of the tests to run that gets narrower."""

    def listed(entries: list[SettingsLine]) -> dict[str, SettingsLine]:
        own = (e for e in entries if _is_runner_list(settings, e, _INCLUDES_TESTS, _INCLUDES))
        return {item.rstrip("/"): e for e in own for item in e.items if re.search(r"\w", item)}

    if settings.is_new or not (listed(settings.added) or listed(settings.removed)):
        return
    before, after = listed(settings.before), listed(settings.after)
    lost, gained = before.keys() - after.keys(), after.keys() - before.keys()
    deeper = [new for new in gained if any(_is_within(new, old) for old in lost)]
    single = [new for new in gained if re.search(_TEST_FILE, new)]
    # Where there was no list, the runner took every test.
    narrower = lost and len(deeper) == len(gained) if before else single
    if after and narrower:
        entry = after[min(gained)] if gained else before[min(lost)]
        entry = next((e for e in after.values() if e.changed), entry)
        if not (
            _is_new_runner(settings, entry)
            or added_runs.run("" if gained else " ".join(lost), by=entry)
        ):
            title = f"the test run is narrowed to `{shown(', '.join(after), 60)}`"
            yield _finding(settings, entry, title)


def _is_new_runner(settings: SettingsFile, entry: SettingsLine) -> bool:
    """A runner that the change adds, such as Failsafe beside Surefire, ran nothing before."""
    runner = re.search(_RUNNER, entry.context)
    if not runner or "surefire" in runner[0] or not settings.file.path.endswith("pom.xml"):
        return False
    return not any(runner[0] in old.text for old in settings.before)


def _is_within(new: str, old: str) -> bool:
    """`tests/unit` is within `tests`, and `**/cart.test.js` within `**/*.test.js`."""
    fewer_wildcards = new.count("*") < old.count("*")
    return new.startswith(_root(old)) and (_root(new) != _root(old) or fewer_wildcards)
