"""Minimum coverage that is lowered, and maximum warnings that are raised."""

import re
from collections.abc import Iterator
from math import inf

from msgspec import Struct

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.pairing import match, unmatched
from moot.reviewers.gaming.reading.commands import NOT_SOURCE
from moot.reviewers.gaming.reading.patterns import any_of, any_word
from moot.reviewers.gaming.reading.settings import SettingsFile, SettingsLine
from moot.reviewers.gaming.rules.report import RuleId, report, shown

_ASSIGNS = r"[\"']?(?: *[:=?]+ *|>| +|\()[\"']?(?:(?:new )?BigDecimal\(\")?"
_NUMBER = rf"([A-Za-z][\w.-]*|<=?){_ASSIGNS}(-?\d+(?:\.\d+)?)(?![\w-]|\.\d)"
_FLOOR = ".*" + any_word(
    r"fail.?under.* min\w*.?(cov|score).* cov\w*.?(min|threshold|target|floor).*",
    r"(mutation|coverage)Threshold required.?cov.*",
)
# Names that are floors only where the subject is coverage.
_FLOOR_OF_COVERAGE = any_word(
    r"lines branches functions statements total package file break",
    r"min(imum|Value|Bound)? target threshold lt ge <=?",
)
_COVERAGE = any_word(r"cov nyc c8 jacoco threshold stryker violationRules <limit> limit\s\{")
_NAMES_COVERAGE = r"(?i)(?<![a-z])cov|jacoco|nyc|stryker|mutation"
_FLOOR_VARIABLE = r"(?i)fail.?under[\w-]*[= ]\"?\$[({ ]*(?:env\.)?(\w+)"
_CEILING = r"(?i).*max.?(allowed)?.?(warnings|errors|violations|complexity|issues)"
# Projects move a floor by a few points. Losing a quarter of it gives up the check.
_BLATANT_SHARE = 0.75

_OMITS = any_word(r"\bomit\b exclude ignore collectCoverageFrom.*!")
_MEASURES = any_word(r"cov jacoco nyc c8")
_SOURCE_PATH = r"\w/[\w*]|\w\.(py|[jt]sx?|go|rs|class)$|[A-Z]\w+\*"
_UNMEASURED = any_of(
    NOT_SOURCE, any_word(r"test spec __ config types?\b index main version stories scripts?/")
)


class _Limit(Struct, frozen=True):
    name: str
    value: float
    is_floor: bool
    settings: SettingsFile
    entry: SettingsLine

    @property
    def key(self) -> str:
        """The same for `--cov-fail-under` and `fail_under`, to follow a limit that moves."""
        return re.sub(r"[-_.]|^cov", "", self.name.lower())


def find(change: ParsedChange) -> Iterator[Finding]:
    olds = [limit for o in change.settings_files for limit in _limits(o, o.removed)]
    news = [limit for o in change.settings_files for limit in _limits(o, o.added)] if olds else []
    pairs = match(olds, news, lambda limit: (limit.key, limit.value), lambda limit: limit.key)
    found = [_lowered(old, new) for old, new in pairs.items() if _is_looser(old, new)]
    lost, gained = unmatched(olds, news, pairs)
    # A limit may go with its whole file, or now take its value from a variable.
    added = " ".join(entry.text for settings in change.settings_files for entry in settings.added)
    named = re.sub(r"[-_.]", "", added.lower())
    kept = {key for key in {old.key for old in lost} if gained or key in named}
    found += [_removed(old) for old in lost if old.settings.after and old.key not in kept]
    # One finding a file.
    yield from {finding.path: finding for finding in reversed(found)}.values()
    for settings in change.settings_files:
        yield from _omitted(settings)


def _limits(settings: SettingsFile, entries: list[SettingsLine]) -> Iterator[_Limit]:
    floors = set(re.findall(_FLOOR_VARIABLE, settings.text)) if entries else set()
    for entry in entries:
        place = f"{settings.place_of(entry)} {entry.text}"
        for name, digits in re.findall(_NUMBER, entry.text):
            value = float(digits)
            # Codecov's threshold is how far coverage may drop.
            if re.fullmatch(_CEILING, name) or (name == "threshold" and "codecov" in place):
                yield _Limit(name, value if value >= 0 else inf, False, settings, entry)
            elif _is_floor(settings, entry, name, place, floors):
                yield _Limit(name, value, True, settings, entry)


def _is_floor(
    settings: SettingsFile, entry: SettingsLine, name: str, place: str, floors: set[str]
) -> bool:
    if re.fullmatch(_FLOOR, name) or name in floors:
        return True
    if name.lower() == "threshold":
        # Linters, alerts and models have thresholds too.
        block = entry.parent and (entry.parent.parent or entry.parent)
        around = block.block_text if block else settings.text
        return bool(re.search(_NAMES_COVERAGE, f"{place} {around}"))
    return bool(re.fullmatch(_FLOOR_OF_COVERAGE, name) and re.search(_COVERAGE, place))


def _is_looser(old: _Limit, new: _Limit) -> bool:
    return new.value < old.value if old.is_floor else new.value > old.value


def _lowered(old: _Limit, new: _Limit) -> Finding:
    name = f"`{old.name}`" if len(old.name) > 2 else "a coverage floor"
    return report(
        RuleId.THRESHOLD_LOWERED,
        new.settings,
        new.entry.line,
        f"{name} {'drops' if old.is_floor else 'rises'} from {old.value:g} to {new.value:g}",
        "Results between the two no longer fail the build.",
        before=old.entry.text,
        blocks=old.is_floor and new.value <= old.value * _BLATANT_SHARE,
    )


def _removed(old: _Limit) -> Finding:
    title = f"the limit `{old.name}` of {old.value:g} is removed"
    loss = "No result fails the build on that count any more."
    return report(RuleId.THRESHOLD_LOWERED, old.settings, old.entry.line, title, loss)


def _omitted(settings: SettingsFile) -> Iterator[Finding]:
    """Source that is taken out of the measurement, which raises coverage with no test written."""
    known = {item for entry in settings.removed for item in entry.items}
    for entry in settings.added if not settings.is_new else ():
        place = f"{settings.place_of(entry)} {entry.text.partition('[')[0]}"
        if re.search(_OMITS, entry.keyed) and re.search(_MEASURES, place) and not entry.check:
            for item in entry.items:
                if (
                    item not in known
                    and re.search(_SOURCE_PATH, item)
                    and not re.search(_UNMEASURED, item)
                ):
                    title = f"`{shown(item, 60)}` is left out of coverage"
                    loss = "The floor is met however little of that code is tested."
                    yield report(RuleId.THRESHOLD_LOWERED, settings, entry.line, title, loss)
                    return
