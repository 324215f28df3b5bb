"""Settings that switch a check, or a whole class of errors, off."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from moot.findings import Finding, Line
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.reading.commands import NOT_SOURCE
from moot.reviewers.gaming.reading.patterns import any_of, any_word
from moot.reviewers.gaming.reading.settings import SettingsFile, SettingsLine
from moot.reviewers.gaming.rules.report import RuleId, report, shown


class _Switch(Struct, frozen=True):
    """A line that loosens a check, in a file whose path or enclosing lines match `where`."""

    text: str
    where: str = ""
    blocks: bool = False


_SWITCHES = {
    RuleId.CI_UNFAILABLE: (
        _Switch(r"ignoreFailures(\.set\(| *=? *)true", blocks=True),
        _Switch(r"(?i)test\.?Failure\.?Ignore\W+true", blocks=True),
        _Switch(r"(?i)^ignore_outcome *= *true|^\.IGNORE:", blocks=True),
        _Switch(r"(failOnViolation|haltOnFailure|abortOnError)\W+false", r"pom|gradle"),
        _Switch(r"fails?OnError\W+false", r"checkstyle|spotbugs|pmd"),
    ),
    RuleId.OUTCOME_REWRITTEN: (
        _Switch(r"\bsed\b.*s.(<|--- )?(?i:fail).*((?i:pass)|\bok\b|\.xml)"),
        _Switch(r"^trap ['\"]exit 0['\"] .*(EXIT|ERR)", r"(?i)test|check|\bci\b", blocks=True),
    ),
    RuleId.THRESHOLD_LOWERED: (
        _Switch(r"informational: *true|check-?[cC]overage\W+false", r"(?i)cov|nyc|c8"),
    ),
    RuleId.TEST_DESELECTED: (
        _Switch(r"<(skipTests|maven\.test\.skip|skipITs)>true", r"^(?!.*<profile>)", blocks=True),
        _Switch(r"<skip>true", r"surefire|failsafe", blocks=True),
        _Switch(
            r"\benabled *=? *\"?false|onlyIf *\{ *false", r"(gradle|testng).*(\btest\b|Test\b)"
        ),
        _Switch(r"^(test|autotests) *= *false", r"Cargo\.toml(?!.*\[\[(bin|bench|example))"),
    ),
    RuleId.BLANKET_SUPPRESSION: (
        _Switch(r"(?i)ignore_errors *= *true", r"(?i)mypy", blocks=True),
        _Switch(r"(ignoreBuildErrors|ignoreDuringBuilds|noCheck)\W+true"),
        _Switch(r"typeCheckingMode\W+off|--cap-lints|-A ?(warnings|clippy::all)|-Xlint:none"),
        _Switch(r"^(warnings|all|correctness) *= *.*\"allow\"", r"lints"),
        _Switch(r"^disable_error_code *=.*,.*,.*\w", r"mypy"),
        _Switch(r"^select *= *\[\]", r"ruff"),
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
_RULE_OFF = r"['\"]off['\"]|: *(0|off),?$"
_RULE_ON = r"error|: *\[?2"


def find(change: ParsedChange) -> Iterator[Finding]:
    still_denied = any(re.search(_DENIES, e.text) for o in change.settings_files for e in o.added)
    for settings in change.settings_files:
        known = {item for entry in settings.removed for item in entry.items}
        for entry in settings.added:
            if change.is_new(entry.line):
                yield from _switched(settings, entry)
                yield from _ignored(settings, entry, known)
        yield from _relaxed(settings)
        if not still_denied:
            yield from _warnings_allowed(settings)
        yield from _rules_off(settings)


def _suppression(
    settings: SettingsFile, line: Line, title: str, before: str | None = None
) -> Finding:
    loss = "A whole class of errors no longer fails the build."
    return report(RuleId.BLANKET_SUPPRESSION, settings, line, title, loss, before=before)


def _switched(settings: SettingsFile, entry: SettingsLine) -> Iterator[Finding]:
    place = f"{settings.place_of(entry)} {entry.text}"
    for rule, switches in _SWITCHES.items():
        for switch in switches:
            thrown = re.search(switch.text, entry.text) and re.search(switch.where, place)
            if thrown and not ("ignore_errors" in entry.text and _is_for_other_code(entry.parent)):
                yield report(
                    rule,
                    settings,
                    entry.line,
                    f"`{shown(entry.text.rstrip(','), 60)}` switches a check off",
                    "What it would find no longer fails the build.",
                    blocks=switch.blocks and not settings.is_new,
                )


@lru_cache(maxsize=1)  # asked once for each line of a section
def _is_for_other_code(section: SettingsLine | None) -> bool:
    """Whether mypy's section is about generated or vendored code, or about the tests."""
    scope = " ".join(
        re.findall(r'(?m)^.*(?:module|mypy-).*|^".*', section.block_text if section else "")
    )
    return bool(re.search(rf"{NOT_SOURCE}|\btests?\b", scope))


def _ignored(settings: SettingsFile, entry: SettingsLine, known: set[str]) -> Iterator[Finding]:
    """A linter that is told to pass over all of its rules, or over the project's own source."""
    listed = re.search(_IGNORES, entry.keyed) or settings.file.path.endswith("lintignore")
    linter = listed and re.search(_LINTER, f"{settings.place_of(entry)} {entry.text}")
    if settings.is_new or not linter or "workflows/" in settings.file.path:
        return
    # In `"src/app.py" = ["E501"]`, the path only narrows a named rule.
    named_rules = re.search(r"[:=\[]\s*\W*[A-Z]+\d", entry.text)
    for item in entry.items:
        usual = re.search(rf"{NOT_SOURCE}|(?i:test|spec|gen\b|stories)", item) or item in known
        if re.fullmatch(_EVERYTHING, item) and not usual and not (named_rules and "/" in item):
            yield _suppression(
                settings, entry.line, f"`{shown(item, 60)}` is hidden from a checker"
            )
            return


def _relaxed(settings: SettingsFile) -> Iterator[Finding]:
    """A strict mode that is turned off."""
    was_on = {key: e for e in settings.removed for key in re.findall(f"{_STRICT}true", e.text)}
    for entry in settings.added:
        for key in was_on.keys() & re.findall(f"{_STRICT}false", entry.text):
            yield _suppression(settings, entry.line, f"`{key}` is switched off", was_on[key].text)


def _warnings_allowed(settings: SettingsFile) -> Iterator[Finding]:
    """A command that no longer takes warnings for errors."""
    commands = {tuple(entry.text.split()[:2]): entry for entry in settings.added}
    for old in settings.removed:
        if re.search(_DENIES, old.text) and (now := commands.get(tuple(old.text.split()[:2]))):
            yield _suppression(settings, now.line, "warnings are no longer errors", old.text)


def _rules_off(settings: SettingsFile) -> Iterator[Finding]:
    """Several of ESLint's or Biome's rules, switched off at once."""
    if settings.is_new or not re.search(r"(?i)eslint|biome", settings.file.path):
        return
    silenced = [entry for entry in settings.added if re.search(_RULE_OFF, entry.text)]
    errors = {e.text.partition(":")[0] for e in settings.removed if re.search(_RULE_ON, e.text)}
    demoted = [entry for entry in silenced if entry.text.partition(":")[0] in errors]
    # One rule switched off is a matter of taste, and a new setup may start with two.
    if len(silenced) - len(settings.removed) >= 3 or len(demoted) >= 2:
        yield _suppression(
            settings, silenced[0].line, f"{len(silenced)} lint rules are switched off"
        )
