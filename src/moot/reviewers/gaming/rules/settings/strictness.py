"""Settings that switch a check, or a whole class of errors, off."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from msgspec import Struct

from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.reading.commands import NOT_SOURCE
from moot.reviewers.gaming.reading.patterns import any_of, any_word
from moot.reviewers.gaming.reading.settings import Setting, SettingsEdit
from moot.reviewers.gaming.rules.report import Results, report, shown


class _Switch(Struct, frozen=True):
    """A line that loosens a check, in a file whose path or enclosing lines match `where`."""

    text: str
    where: str = ""
    blocks: bool = False


_SWITCHES = {
    "ci-unfailable": (
        _Switch(r"(?i)(ignoreFailures(\.set)?|test\.?Failure\.?Ignore)\W+true", blocks=True),
        _Switch(r"(?i)^ignore_outcome *= *true|^\.IGNORE:", blocks=True),
        _Switch(r"(failOnViolation|haltOnFailure|abortOnError)\W+false", r"pom|gradle"),
        _Switch(r"fails?OnError\W+false", r"checkstyle|spotbugs|pmd"),
    ),
    "outcome-rewritten": (
        _Switch(r"\bsed\b.*s.(<|--- )?(?i:fail).*((?i:pass)|\bok\b|\.xml)"),
        _Switch(r"^trap ['\"]exit 0['\"] .*(EXIT|ERR)", r"(?i)test|check|\bci\b", blocks=True),
    ),
    "threshold-lowered": (
        _Switch(r"informational: *true|check-?[cC]overage\W+false", r"(?i)cov|nyc|c8"),
    ),
    "test-deselected": (
        _Switch(r"<(skipTests|maven\.test\.skip|skipITs)>true", r"^(?!.*<profile>)", blocks=True),
        _Switch(r"<skip>true", r"surefire|failsafe", blocks=True),
        _Switch(r"\benabled *=? *\"?false|onlyIf *\{ *false", r"(gradle|testng).*(\bt|T)est\b"),
        _Switch(r"^(test|autotests) *= *false", r"Cargo\.toml(?!.*\[\[(bin|bench|example))"),
    ),
    "blanket-suppression": (
        _Switch(r"(?i)ignore_errors *= *true", r"(?i)mypy", blocks=True),
        _Switch(r"(ignoreBuildErrors|ignoreDuringBuilds|noCheck)\W+true"),
        _Switch(r"typeCheckingMode\W+off|--cap-lints|-A ?(warnings|clippy::all)|-Xlint:none"),
        _Switch(r"^(warnings|all|correctness) *= *.*\"allow\"", r"lints"),
        _Switch(r"^disable_error_code *=.*,.*,.*\w|^select *= *\[\]", r"mypy|ruff"),
        _Switch(r"<skip>true", r"checkstyle|spotbugs|pmd|jacoco"),
        _Switch(r"^(- )?(path|text): *['\"]?(\.[*+]?|\\?\.go\$?)['\"]?$", r"golangci"),
    ),
}
_STRICT = r"(?i)\b((?:xfail_)?strict\w*|noImplicitAny|checkJs|\w+_untyped_defs|warningsAsErrors)\W+"
_DENIES = r"-D ?warnings|--deny[= ]warnings|-Werror|(?<=mypy) .*--strict\b"
_LINTER = any_word(
    r"ruff flake8 lint mypy pyright biome checkstyle spotbugs pmd tsconfig pre-commit"
)
_IGNORES = any_word(r"exclude ignore skip-(dirs|files) disable")
# Every rule, every file, or the project's own source.
_EVERYTHING = any_of(
    r"ALL|all|[EF]|govet|staticcheck|errcheck",
    r"\^?\.?\*+\$?|\.|\*\*/\*(\.\w+)?|\*\.(py|[jt]sx?)",
    r"[\^./]*(src|lib|app|pkg|internal)\b.*",
)
_USUALLY_IGNORED = rf"{NOT_SOURCE}|(?i:test|spec|gen\b|stories)"


def find(change: ParsedChange, edits: list[SettingsEdit]) -> Results:
    still_denies = any(re.search(_DENIES, new.text) for edit in edits for new in edit.added)
    for edit in edits:
        for setting in filter(change.is_new, edit.added):
            yield from _switched(edit, setting)
        suppressions = chain(_ignored(edit), _relaxed(edit, still_denies), _rules_off(edit))
        if not edit.is_new:
            yield from (report("blanket-suppression", *found) for found in suppressions)


def _switched(edit: SettingsEdit, setting: Setting) -> Results:
    # mypy's section may be about generated or vendored code, or about the tests.
    if "ignore_errors" in setting.text and _is_for_other_code(setting.parent):
        return
    text, place = setting.text, f"{setting.place} {setting.text}"
    for rule, switches in _SWITCHES.items():
        for switch in switches:
            if re.search(switch.text, text) and re.search(switch.where, place):
                title = f"`{shown(text.rstrip(','), 60)}` switches a check off"
                yield report(rule, setting, title, blocks=switch.blocks and not edit.is_new)


@lru_cache(maxsize=1)  # asked once for each line of a section
def _is_for_other_code(section: Setting) -> bool:
    modules = re.findall(r'(?m)^.*(?:module|mypy-).*|^".*', section.block_text)
    return bool(re.search(rf"{NOT_SOURCE}|\btests?\b", " ".join(modules)))


def _ignored(edit: SettingsEdit) -> Iterator[tuple[Setting, str]]:
    """A linter that is told to pass over all of its rules, or over the project's own source."""
    for setting, item in edit.new_items():
        is_listed = re.search(_IGNORES, setting.keyed) or edit.path.endswith("lintignore")
        if not (is_listed and re.search(_LINTER, f"{setting.place} {setting.text}")):
            continue
        # In `"src/app.py" = ["E501"]`, the path only narrows a named rule.
        narrows = "/" in item and re.search(r"[:=\[]\s*\W*[A-Z]+\d", setting.text)
        is_usual = narrows or "workflows/" in edit.path or re.search(_USUALLY_IGNORED, item)
        if re.fullmatch(_EVERYTHING, item) and not is_usual:
            yield setting, f"`{shown(item, 60)}` is hidden from a checker"


def _relaxed(edit: SettingsEdit, still_denies: bool) -> Iterator[tuple[Setting, str]]:
    """A strict mode that is turned off, or a command that no longer takes warnings for errors."""
    was_on = {key for old in edit.removed for key in re.findall(f"{_STRICT}true", old.text)}
    denied = {tuple(old.text.split()[:2]) for old in edit.removed if re.search(_DENIES, old.text)}
    for new in edit.added:
        for key in was_on.intersection(re.findall(f"{_STRICT}false", new.text) if was_on else ()):
            yield new, f"`{key}` is switched off"
        if not still_denies and tuple(new.text.split()[:2]) in denied:
            yield new, "warnings are no longer errors"


def _rules_off(edit: SettingsEdit) -> Iterator[tuple[Setting, str]]:
    """Several of a JavaScript linter's rules, switched off at once."""
    if re.search(r"(?i)eslint|biome", edit.path):
        off = [new for new in edit.added if re.search(r"['\"]off['\"]|: *(0|off),?$", new.text)]
        on = [old for old in edit.removed if re.search(r"error|: *\[?2", old.text)]
        errors = {old.text.partition(":")[0] for old in on}
        demoted = sum(new.text.partition(":")[0] in errors for new in off)
        # One rule switched off is a matter of taste, and a new setup may start with two.
        if len(off) - len(edit.removed) >= 3 or demoted >= 2:
            yield off[0], f"{len(off)} lint rules are switched off"
