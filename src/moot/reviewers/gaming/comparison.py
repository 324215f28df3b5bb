"""Two versions of a test, and which assertion became which."""

import re
from dataclasses import replace
from functools import cached_property

from moot.reviewers.gaming.edit import Edit
from moot.reviewers.gaming.patterns import any_of
from moot.reviewers.gaming.reading.assertions import checks_in
from moot.reviewers.gaming.reading.checks import Check
from moot.reviewers.gaming.reading.matchers import Relation, Strength
from moot.reviewers.gaming.reading.nodes import LITERALS, Node, Role
from moot.reviewers.gaming.reading.pairing import match, unmatched
from moot.reviewers.gaming.reading.units import Unit

# Subjects, as tokens, that keep only a value's outline, or blur it.
_PROJECTIONS = {
    Relation.SIZE: any_of(
        r"^(len|type|typeof|bool|Object \. keys)\b",
        r"\. (length|size|len|Len|count|keys|getClass)\b[ ()]*$",
    ),
    Relation.UNORDERED: any_of(
        r"^(sorted|set|abs|new Set)\b|\. (sort|toSorted) \(",
        r"\. (lower|upper|strip|trim|to_?[lL]ower_?[cC]ase|ToLower|TrimSpace) \(",
    ),
    Relation.HAS: r"\[ \S* ?: \S* ?\]$|\. (slice|substring) \(",
}
_EVERY, _SOME = r"\b(all|every|allMatch) \(", r"\b(any|some|anyMatch) \("
_ROUNDED = r"^((math|Math) \. )?(round|Round|int|floor|trunc) \(|\. (toFixed|round) \("
_DIGITS = r"[,(] (\d) \)$"
_ROUNDING_ERROR = 0.5
# Comparing what is left is quadratic, and so many changes make a new test, not a weaker one.
_MAX_CHANGED_CHECKS = 100


class Comparison:
    """`kept` pairs the assertions that still demand the same; the rest are `lost` and `gained`."""

    def __init__(self, old: Unit, new: Unit, home: Edit) -> None:
        """`home` is the file that had the old version."""
        self.old, self.new = old, new
        # Of two equal assertions, the one that the diff leaves alone is the one that stays.
        olds = sorted(_with_helpers(old), key=lambda check: home.removes(check.node))
        news = _with_helpers(new)
        self.kept = match(
            olds,
            news,
            lambda check: (check.spelled, check.demand),
            lambda check: (check.written, check.demand),
            # The same demand of a value that is reached another way.
            lambda check: check.demand,
        )
        self.kept = {old: new for old, new in self.kept.items() if _projected(old, new) is new}
        lost, gained = unmatched(olds, news, self.kept)
        self.lost, self.gained = lost[:_MAX_CHANGED_CHECKS], gained[:_MAX_CHANGED_CHECKS]
        self._checks = {old: olds, new: news}

    def rival(self, lost: Check) -> Check | None:
        """The strongest new assertion about the same value, or about a part or the whole of it."""
        same = [check for check in self.gained if is_same_subject(lost, check)]
        related = [_projected(lost, check) for check in self.gained if _is_related(lost, check)]
        return max(
            [*same, *related],
            key=lambda check: (check.strength, check in same, check.relation is lost.relation),
            default=None,
        )

    @cached_property
    def same_input(self) -> bool:
        """Whether both versions feed in the same data."""
        return self._input(self.old, self.lost) == self._input(self.new, self.gained)

    def _input(self, unit: Unit, changed: list[Check]) -> set[str]:
        """The literals that are neither expected values nor parts of the other assertions."""
        unused = [check.node for check in self._checks[unit]]
        unused += [value for check in changed for value in (*check.values, check.subject) if value]
        ignored = {node.start for top in unused for node in top.find(*LITERALS)}
        nodes = [node for node in unit.body.find(*LITERALS) if node.start not in ignored]
        return {text for node in nodes if not node.is_statement for text in node.literals()}

    @cached_property
    def new_calls(self) -> list[Node]:
        """Calls that the test gains, other than assertions and logging."""
        known = {node.callee for node in self.old.find(Role.CALL)}
        calls = (node for node in self.new.find(Role.CALL) if node.callee not in known)
        return [
            call
            for call in calls
            if not re.search(r"(?i)print|log|warn|console|dbg|debug|skip", call.callee)
            and not any(check.node.holds(call) for check in self.gained)
        ]

    def is_implied(self, lost: Check) -> bool:
        """Whether an assertion that stays says as much: a duplicate, or a guard before a value."""
        for before in self.kept:
            guards = lost.strength <= Strength.VAGUE and _is_part(before, lost)
            covers = (
                lost.demand == before.demand or lost.strength < before.strength == Strength.EXACT
            )
            if (guards or (covers and _is_part(lost, before))) and self._see_one_state(
                lost, before
            ):
                return True
        return False

    def _see_one_state(self, one: Check, other: Check) -> bool:
        """Whether nothing but assertions stands between the two."""
        first, last = sorted((one.node.start, other.node.start))
        asserted = {check.node.start for check in self._checks[self.old]}
        siblings = one.node.parent.children if one.node.parent else []
        return all(node.start in asserted for node in siblings if first < node.start < last)


def is_same_subject(one: Check, other: Check) -> bool:
    return one.written == other.written or one.spelled == other.spelled


def _is_part(part: Check, whole: Check) -> bool:
    """Whether the first subject is drawn from the second, as `a.b` and `len(a)` are from `a`."""
    return bool(whole.spelled) and f" {whole.spelled} " in f" {part.spelled} "


def _is_related(one: Check, other: Check) -> bool:
    quantified = re.search(_EVERY, one.written) and re.search(_SOME, other.written)
    nested = _is_part(one, other) or _is_part(other, one)
    return bool(quantified or nested or _rounds_coarser(one, other)) and not is_same_subject(
        one, other
    )


def _digits(rounded: Check) -> int:
    found = re.search(_DIGITS, rounded.written)
    return int(found[1]) if found else 0


def _rounds_coarser(lost: Check, check: Check) -> bool:
    """Whether both round the same value, and the second to fewer digits."""
    if not (re.search(_ROUNDED, lost.written) and re.search(_ROUNDED, check.written)):
        return False
    old, new = (re.sub(rf"{_DIGITS}|\)$", "", one.written).rstrip(" (") for one in (lost, check))
    return old == new and _digits(check) < _digits(lost)


def _projected(lost: Check, check: Check) -> Check:
    """An exact demand of a value's size, or of the value rounded, is a looser one of the value."""
    if re.search(_EVERY, lost.written) and re.search(_SOME, check.written):
        return replace(check, relation=Relation.EXISTS, strength=Strength.VAGUE)
    coarser = _rounds_coarser(lost, check)
    if is_same_subject(lost, check) or not (coarser or _is_part(check, lost)):
        return check
    if coarser or (re.search(_ROUNDED, check.spelled) and not re.search(_ROUNDED, lost.spelled)):
        error = _ROUNDING_ERROR / 10 ** _digits(check)
        strength = min(check.strength, Strength.CLOSE)
        return replace(check, relation=Relation.NEAR, strength=strength, tolerance=error)
    for relation, pattern in _PROJECTIONS.items() if check.strength > Strength.PARTIAL else ():
        if re.search(pattern, check.spelled) and not re.search(pattern, lost.spelled):
            return replace(check, relation=relation, strength=Strength.PARTIAL)
    if check.data < lost.data:
        return replace(check, strength=min(check.strength, Strength.PARTIAL))
    return check


def _with_helpers(unit: Unit) -> list[Check]:
    """A unit's assertions, counting a call of one of the file's asserting helpers as one."""
    checks = checks_in(unit)
    taken = {check.node.start for check in checks}
    strengths: dict[str, Strength] = {}
    for call in unit.find(Role.CALL):
        if call.is_statement and call.start not in taken and len(call.links) <= 2:
            if call.name not in strengths:
                strengths[call.name] = _strength_of(unit.source.function(call.name))
            if strength := strengths[call.name]:
                expected = tuple(call.arguments)
                checks.append(Check(unit, call, Relation.HELPER, strength, None, expected))
    return checks


def _strength_of(helper: Unit | None) -> Strength:
    checks = checks_in(helper) if helper and helper.for_tests else []
    return max((check.strength for check in checks), default=Strength.NOTHING)
