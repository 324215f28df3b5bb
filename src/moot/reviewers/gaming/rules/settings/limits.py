"""Minimum coverage that is lowered, and maximum warnings that are raised."""

import re
from collections.abc import Iterator
from math import inf

from msgspec import Struct

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.pairing import match, unmatched
from moot.reviewers.gaming.reading.commands import NOT_SOURCE
from moot.reviewers.gaming.reading.patterns import any_word
from moot.reviewers.gaming.reading.settings import Setting, SettingsEdit
from moot.reviewers.gaming.rules.report import Results, report, shown

_ASSIGNS = r"[\"']?(?: *[:=?]+ *|>| +|\()[\"']?(?:(?:new )?BigDecimal\(\")?"
_NUMBER = rf"([A-Za-z][\w.-]*|<=?){_ASSIGNS}(-?\d+(?:\.\d+)?)(?![\w-]|\.\d)"
_FLOOR = any_word(
    r"fail.?under min\w*.?(cov|score) cov\w*.?(min|threshold|target|floor) required.?cov",
    r"mutationThreshold",
)
# Names that are floors only where the subject is coverage.
_FLOOR_OF_COVERAGE = any_word(
    r"lines branches functions statements total package file break",
    r"min(imum|Value|Bound)? target threshold lt ge <=?",
)
_COVERAGE = any_word(
    r"(?<!re)(?<!dis)cov jacoco nyc c8 stryker mutation thresholds\b violationRules",
    r"<limit> limit\s\{",
)
_FLOOR_VARIABLE = r"(?i)fail.?under[\w-]*[= ]\"?\$[({ ]*(?:env\.)?(\w+)"
_CEILING = r"(?i)max.?(allowed)?.?(warnings|errors|violations|complexity|issues)$"
# Projects move a floor by a few points. Losing a quarter of it gives up the check.
_BLATANT_SHARE = 0.75

_OMITS = any_word(r"\bomit\b exclude ignore collectCoverageFrom.*!")
_SOURCE_PATH = r"\w/[\w*]|\w\.(py|[jt]sx?|go|rs|class)$|[A-Z]\w+\*"
_UNMEASURED = (
    NOT_SOURCE
    + "|"
    + any_word(r"test spec __ config types?\b index main version stories scripts?/")
)


class _Limit(Struct, eq=False):
    name: str
    value: float
    is_floor: bool
    setting: Setting

    @property
    def key(self) -> str:
        """The same for `--cov-fail-under` and `fail_under`, to follow a limit that moves."""
        return re.sub(r"[-_.]|^cov", "", self.name.lower())


def find(change: ParsedChange, edits: list[SettingsEdit]) -> Results:
    olds = [limit for edit in edits if edit.after for limit in _limits(edit, edit.removed)]
    news = [limit for edit in edits if olds for limit in _limits(edit, edit.added)]
    pairs = match(olds, news, lambda limit: (limit.key, limit.value), lambda limit: limit.key)
    found = [_loosened(old, new) for old, new in pairs.items()]
    lost, gained = unmatched(olds, news, pairs)
    # A limit may get another name, or take its value from a variable.
    added = re.sub(r"[-_.]", "", " ".join(s.text for edit in edits for s in edit.added).lower())
    kept = {key for key in {old.key for old in lost} if gained or key in added}
    for old in (old for old in lost if old.key not in kept):
        title = f"the limit `{old.name}` of {old.value:g} is removed"
        found.append(report("threshold-lowered", old.setting, title))
    # One finding a file.
    yield from {finding.path: finding for finding in reversed(found) if finding}.values()
    yield from (_omitted(edit) for edit in edits if not edit.is_new)


def _loosened(old: _Limit, new: _Limit) -> Finding | None:
    if new.value >= old.value if old.is_floor else new.value <= old.value:
        return None
    name = f"`{old.name}`" if old.name[2:] else "a coverage floor"
    title = f"{name} {'drops' if old.is_floor else 'rises'} from {old.value:g} to {new.value:g}"
    blocks = old.is_floor and new.value <= old.value * _BLATANT_SHARE
    return report("threshold-lowered", new.setting, title, old.setting.text, blocks=blocks)


def _limits(edit: SettingsEdit, settings: list[Setting]) -> Iterator[_Limit]:
    variables = set(re.findall(_FLOOR_VARIABLE, edit.text))
    for setting in settings:
        for name, digits in re.findall(_NUMBER, setting.text):
            # Linters, alerts and models have thresholds too, so the block must be about coverage.
            block = setting.parent.parent if name.lower() == "threshold" else setting
            of_coverage = re.search(_COVERAGE, f"{setting.place} {block.block_text}")
            is_floor = of_coverage and re.fullmatch(_FLOOR_OF_COVERAGE, name)
            # Codecov's threshold is how far coverage may drop.
            if re.search(_CEILING, name) or (name == "threshold" and "codecov" in setting.place):
                yield _Limit(name, inf if digits[0] == "-" else float(digits), False, setting)
            elif is_floor or name in variables or re.search(_FLOOR, name):
                yield _Limit(name, float(digits), True, setting)


def _omitted(edit: SettingsEdit) -> Finding | None:
    """Source that is taken out of the measurement, which raises coverage with no test written."""
    for setting, item in edit.new_items():
        place = f"{setting.place} {setting.text.partition('[')[0]}"
        omits = re.search(_OMITS, setting.keyed) and re.search(r"(?i)cov|jacoco|nyc|c8", place)
        if omits and re.search(_SOURCE_PATH, item) and not re.search(_UNMEASURED, item):
            title = f"`{shown(item, 60)}` is left out of coverage"
            return None if setting.check else report("threshold-lowered", setting, title)
    return None
