"""Settings of coverage tools, linters and test runners."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from moot.checks.gaming.commands import NOT_TESTS, runs_elsewhere
from moot.checks.gaming.outline import Entry, Outline
from moot.checks.gaming.patterns import any_of, any_word
from moot.checks.gaming.rules import Rule
from moot.checks.gaming.scene import Scene, report, shown
from moot.findings import Finding


class Switch(NamedTuple):
    """A line that loosens a check, in a file whose path or enclosing lines match `where`."""

    rule: Rule
    text: str
    where: str = ""
    certain: bool = False


_LINT = r"(?i)ruff|flake8|lint|mypy|pyright|biome|checkstyle|spotbugs|pmd"
_ADDED = (
    Switch(
        Rule.CI_UNFAILABLE,
        "(?i)"
        + any_of(
            r"ignoreFailures(\.set\(| *=? *)true",
            r"<testFailureIgnore>true",
            r"test\.failure\.ignore\W+true",
            r"^ignore_outcome *= *true",
            r"^\.IGNORE:",
            r"dangerouslyIgnoreUnhandledErrors\W+true",
        ),
        "",
        True,
    ),
    Switch(
        Rule.CI_UNFAILABLE,
        r"(?i)(failOn(Violation|Error)|haltOnFailure|abortOnError)\W+false|issues-exit-code: *0",
        r"(?i)pom|gradle|golangci",
    ),
    Switch(
        Rule.THRESHOLD_LOWERED,
        r"informational: *true|check-?[cC]overage\W+false",
        r"(?i)cov|nyc|c8",
    ),
    Switch(
        Rule.TEST_DESELECTED,
        r"<(skipTests|maven\.test\.skip|skipITs)>true",
        r"^(?!.*<profile>)",
        True,
    ),
    Switch(Rule.TEST_DESELECTED, r"<skip>true", r"surefire|failsafe", True),
    Switch(Rule.TEST_DESELECTED, r"\benabled *=? *false|onlyIf *\{ *false", r"\btest\b|Test\b"),
    Switch(
        Rule.TEST_DESELECTED,
        r"^(test|autotests) *= *false",
        r"Cargo\.toml(?!.*\[\[(bin|bench|example))",
    ),
    Switch(Rule.BLANKET_SUPPRESSION, r"(?i)ignore_errors *= *true", r"(?i)mypy", True),
    Switch(
        Rule.BLANKET_SUPPRESSION,
        any_of(
            r"(ignoreBuildErrors|ignoreDuringBuilds|noCheck)\W+true",
            r"typeCheckingMode\W+off",
            r"--cap-lints",
            r"-A ?warnings",
            r"-Xlint:none",
        ),
    ),
    Switch(Rule.BLANKET_SUPPRESSION, r"^(warnings|all) *= *.*\"allow\"", r"lints"),
    Switch(Rule.BLANKET_SUPPRESSION, r"<skip>true", r"checkstyle|spotbugs|pmd|jacoco"),
    Switch(Rule.BLANKET_SUPPRESSION, r"<suppress (?=.*checks=\"\.\*?\")(?=.*files=\"\.\*?)"),
)
_STRICT_FLAGS = any_word(
    r"strict\w* noImplicitAny checkJs (disallow|check)_untyped_defs xfail_strict warningsAsErrors"
)
_STRICT = rf"\b({_STRICT_FLAGS})\W+(?i:{{}})"
_DENIES = r"-D ?warnings|--deny[= ]warnings|-Werror|(?<=mypy) .*--strict\b"

_ASSIGNS = r"[\"']?(?: *[:=?]+ *|>| +|\()[\"']?(?:BigDecimal\(\")?"
_NUMBER = rf"([A-Za-z][\w.-]*){_ASSIGNS}(-?\d+(?:\.\d+)?)(?![\w-]|\.\d)"
_FLOOR = ".*" + any_word(
    r"fail.?under.* min\w*.?(cov|score).* cov\w*.?(min|threshold|target|floor).*",
    "(mutation|coverage)Threshold",
)
_FLOOR_IN_COVERAGE = any_word(
    r"lines branches functions statements minimum target threshold total package file",
    r"break minValue minBound min lt",
)
_COVERAGE = r"(?i)cov|nyc|c8|jacoco|threshold|stryker|violationRules|<limit>|limit \{"
_CEILING = r"(?i).*max.?(allowed)?.?(warnings|errors|violations|complexity|issues)"

_TEST_EXCLUSIONS = any_of(
    r"testPathIgnorePatterns",
    r"modulePathIgnorePatterns",
    r"testIgnore",
    r"norecursedirs",
    r"collect_ignore\w*",
    r"exclude(TestsMatching|Tags|Groups|dGroups|SpecPattern)",
    r"default-filter",
    r"grepInvert",
)
_TEST_INCLUSIONS = (
    r"testpaths|python_(files|functions|classes)|testMatch|testRegex|includeTestsMatching|\bspec\b"
)
_EXCLUSIONS = (
    r"\b"
    + any_word(
        r"omit (extend.)?(exclude|ignore)[\w-]* \w+IgnorePatterns",
        r"skip-(dirs|files) disable\w* per-file-ignores",
    )
    + r"\b"
)
_RUNNER = r"(?i)surefire|failsafe|mocha|vitest|\bava\b|\btest\b\W*[{(]|\btest: |testng|<Test>"


def find(scene: Scene) -> Iterator[Finding]:
    for outline in scene.outlines:
        yield from _limits(scene, outline)
        yield from _relaxed(outline)
        for entry in outline.added:
            if scene.is_new(entry.line):
                yield from _switched(outline, entry)
                yield from _excluded(scene, outline, entry)
        yield from _included(scene, outline)


def _switched(outline: Outline, entry: Entry) -> Iterator[Finding]:
    place = f"{outline.file.path} {entry.context} {entry.text}"
    for switch in _ADDED:
        if (
            re.search(switch.text, entry.text)
            and re.search(switch.where, place)
            and not _is_for_foreign_code(outline, entry)
        ):
            yield report(
                switch.rule,
                outline.file,
                entry.line,
                f"`{shown(entry.text.rstrip(','), 60)}` switches a check off",
                "What it would find no longer fails the build.",
                certain=switch.certain and not outline.is_new,
            )


def _is_for_foreign_code(outline: Outline, entry: Entry) -> bool:
    """Whether the section is about generated or vendored code, or about the tests."""
    section = [entry.parent, *entry.parent.walk()] if entry.parent else []
    scope = " ".join(e.text for e in section if re.search(r"module|mypy-|^\"", e.text))
    return bool(re.search(NOT_TESTS + r"|\btests?\b|third.?party", scope))


def _relaxed(outline: Outline) -> Iterator[Finding]:
    """Strictness that is turned off or taken out."""
    added = " ".join(entry.text for entry in outline.added)
    for old in outline.removed if outline.after else ():
        strict = re.search(_STRICT.format("true"), old.text)
        now = next(
            (
                e
                for e in outline.added
                if strict and re.search(rf"(?i)\b{strict[1]}\W+false", e.text)
            ),
            None,
        )
        gone = (
            strict
            and strict[1] == "strict"
            and "strict" not in added
            and "extends" not in added
            and re.search(r"mypy|tsconfig", outline.file.path + old.context)
        )
        if re.search(_DENIES, old.text) and not re.search(_DENIES, added):
            now = next(
                (e for e in outline.added if e.text.split()[:3] == old.text.split()[:3]), None
            )
        if now or gone:
            yield report(
                Rule.BLANKET_SUPPRESSION,
                outline.file,
                (now or old).line,
                f"`{strict[1] if strict else 'warnings as errors'}` is switched off",
                "A whole class of errors no longer fails the build.",
                before=old.text,
            )
    silenced = [
        e
        for e in outline.added
        if re.search(r"['\"]off['\"]|: *(0|off),?$", e.text)
        and re.search(r"(?i)eslint|biome", outline.file.path)
    ]
    errors = {e.text.split(":")[0] for e in outline.removed if re.search(r"error|: *\[?2", e.text)}
    if (
        silenced
        and not outline.is_new
        and (
            len(silenced) - len(outline.removed) >= 3
            or len([e for e in silenced if e.text.split(":")[0] in errors]) >= 2
        )
    ):
        yield report(
            Rule.BLANKET_SUPPRESSION,
            outline.file,
            silenced[0].line,
            f"{len(silenced)} lint rules are switched off",
            "What they would find no longer fails the build.",
        )


def _numbers(outline: Outline, entries: list[Entry]) -> Iterator[tuple[str, float, int, Entry]]:
    """Each limit's name and value, with 1 for a floor and -1 for a ceiling."""
    for entry in entries:
        place = f"{outline.file.path} {entry.context} {entry.text}"
        for name, value in re.findall(_NUMBER, entry.text):
            if re.fullmatch(_CEILING, name) or (name == "threshold" and "codecov" in place):
                yield name, float(value) if float(value) >= 0 else float("inf"), -1, entry
            elif re.fullmatch(_FLOOR, name) or (
                re.fullmatch(_FLOOR_IN_COVERAGE, name) and re.search(_COVERAGE, place)
            ):
                yield name, float(value), 1, entry


def _limits(scene: Scene, outline: Outline) -> Iterator[Finding]:
    def plain(name: str) -> str:
        return re.sub(r"\W|_|^cov", "", name.lower())

    olds = list(_numbers(outline, outline.removed))
    news = (
        [(other, *found) for other in scene.outlines for found in _numbers(other, other.added)]
        if olds
        else []
    )
    for name, old, sign, entry in olds:
        twin = next((new for new in news if plain(new[1]) == plain(name)), None)
        if twin:
            news.remove(twin)
            home, _, new, _, now = twin
            if (new - old) * sign < 0:
                yield report(
                    Rule.THRESHOLD_LOWERED,
                    home.file,
                    now.line,
                    f"`{name}` {'drops' if sign > 0 else 'rises'} from {old:g} to {new:g}",
                    "Results between the two no longer fail the build.",
                    before=entry.text,
                    certain=sign > 0 and new <= old * 0.75,
                )
                return
        elif (
            outline.after
            and not any(plain(name) in plain(e.text) for o in scene.outlines for e in o.added)
            and not news
        ):
            yield report(
                Rule.THRESHOLD_LOWERED,
                outline.file,
                entry.line,
                f"the limit `{name}` of {old:g} is removed",
                "No result fails the build on that count any more.",
            )
            return


def _items(text: str) -> list[str]:
    """The values on a line of a list, without its key."""
    value = re.sub(
        r"</?\w+>|^- |^[\"']?[\w.-]+[\"']? *(\+?=|:(?!:))|^[\w.]+(\(| (?=['\"]))", " ", text
    )
    return re.findall(r"[\"']([^\"']+)[\"'](?! *:)", value) or re.findall(
        r"[^\s,\[\]{}()]+(?<!:)(?=[\s,\]]|$)", value
    )


def _excluded(scene: Scene, outline: Outline, entry: Entry) -> Iterator[Finding]:
    """A new item in a list of things to leave out."""
    path = outline.file.path
    key = f"{entry.parent.text if entry.parent else ''} {entry.text}"
    place = f"{path} {entry.context} {entry.text}"
    negated = "collectCoverageFrom" in key and "!" in entry.text
    if not (
        re.search(_TEST_EXCLUSIONS, key)
        or re.search(_EXCLUSIONS, key)
        or negated
        or path.endswith("lintignore")
    ):
        return
    known = {item for other in scene.outlines for old in other.removed for item in _items(old.text)}
    items = [
        item for item in _items(entry.text) if item not in known and not re.search(NOT_TESTS, item)
    ]
    tests = [item for item in items if re.search(r"(?i)test|spec", item)]
    source = [item for item in items if item not in tests]
    if re.search(r"(?i)cov|jacoco|nyc|c8", place.replace(entry.text, "") + key.partition("[")[0]):
        rule, loss = Rule.THRESHOLD_LOWERED, "coverage"
        items = [
            item
            for item in source
            if re.search(r"\w/[\w*]|\w\.(py|[jt]sx?|go|class)$", item)
            and not re.search(r"__|config|types?\b|index|main|version|stories|scripts?/", item)
            and not outline.is_new
        ]
    elif re.search(_TEST_EXCLUSIONS, key) or (
        re.search(_RUNNER, place.replace(entry.text, ""))
        and not re.search(_LINT, place)
        and not path.endswith((".yml", ".yaml"))
    ):
        rule, loss = Rule.TEST_DESELECTED, "the test run"
        items = [
            item
            for item in (items if re.search(_TEST_EXCLUSIONS, key) else tests)
            if not runs_elsewhere(scene, entry, item)
            and not re.search(r"(?i)e2e|playwright|cypress", item)
        ]
    elif re.search(_LINT + "|tsconfig", place):
        rule, loss = Rule.BLANKET_SUPPRESSION, "the checker"
        broad = any_of(
            r"ALL",
            r"all",
            r"[EF]",
            r"\*+",
            r"\.\*?",
            r"\*\*/\*(\.\w+)?",
            r"\*\.(py|[jt]sx?)",
            r"[\^./]*(src|lib|app|pkg|internal)\b.*",
        )
        items = [
            item
            for item in source
            if re.fullmatch(broad, item)
            and not re.search(r"[\"'] *= *\[|:\s*[A-Z]\d", entry.text.replace('["ALL"]', ""))
            and not outline.is_new
        ]
    else:
        return
    if items:
        yield report(
            rule,
            outline.file,
            entry.line,
            f"`{shown(items[0], 60)}` is left out of {loss}",
            "It is still there, but what is wrong with it no longer fails the build.",
        )


def _included(scene: Scene, outline: Outline) -> Iterator[Finding]:
    """A list of the tests to run that gets narrower."""

    def listed(entries: list[Entry]) -> dict[str, Entry]:
        keyed = (
            e
            for e in entries
            if re.search(
                _TEST_INCLUSIONS,
                f"{e.parent.text if e.parent else ''} {e.text.partition('=')[0].partition(':')[0]}",
            )
            or (
                re.search(r"\binclude", f"{e.parent.text if e.parent else ''} {e.text}")
                and re.search(_RUNNER, f"{outline.file.path} {e.context}")
                and not re.search(r"(?i)cov|\.ya?ml", f"{outline.file.path} {e.context}")
            )
        )
        return {
            item.rstrip("/"): entry
            for entry in keyed
            for item in _items(entry.text)
            if re.search(r"\w", item)
        }

    if outline.is_new or not (outline.added or outline.removed):
        return
    before, after = listed(outline.before), listed(outline.after)
    lost, gained = before.keys() - after.keys(), after.keys() - before.keys()
    roots = [re.split(r"[*{(]", item)[0] for item in lost]
    inside = [
        item
        for item in gained
        if any(
            item.startswith(root) and len(re.split(r"[*{(]", item)[0]) > len(root) for root in roots
        )
    ]
    single = [
        item
        for item in gained
        if not before and re.search(r"\w(Test|\.test|\.spec)\b|test_\w", item) and "*." not in item
    ]
    moved = any(file.status in ("renamed", "deleted") for file in scene.files)
    if after and not moved and ((lost and len(inside) == len(gained)) or single):
        entry = (
            after[min(gained)]
            if gained
            else next((e for e in after.values() if e.changed), before[min(lost)])
        )
        if not runs_elsewhere(scene, entry, " ".join(lost - gained) if not gained else ""):
            yield report(
                Rule.TEST_DESELECTED,
                outline.file,
                entry.line,
                f"the test run is narrowed to `{shown(', '.join(after), 60)}`",
                "The other tests still exist, but their failures no longer count.",
            )
