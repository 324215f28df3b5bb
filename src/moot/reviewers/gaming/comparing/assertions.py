"""Two versions of a test, and which assertion became which."""

import re
from functools import cached_property

from msgspec.structs import replace

from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.comparing.pairing import match, unmatched
from moot.reviewers.gaming.reading.assertions import Assertion
from moot.reviewers.gaming.reading.frameworks import assertions_in
from moot.reviewers.gaming.reading.matchers import Relation, Strength
from moot.reviewers.gaming.reading.nodes import LITERALS, NodeRole, SyntaxNode
from moot.reviewers.gaming.reading.patterns import any_of
from moot.reviewers.gaming.reading.units import Unit

# Expressions, as tokens, that keep only part of a value: its size, its items or a slice.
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
# Comparing what is left is quadratic, and so many changes make a new test, not a weaker one.
_MAX_CHANGED_ASSERTIONS = 100


class AssertionDiff:
    """`kept` pairs the assertions that still demand the same; the rest are `lost` and `gained`."""

    def __init__(self, old: Unit, new: Unit, home: FileEdit) -> None:
        """`home` is the file that had the old version."""
        self.old, self.new = old, new
        # Of two equal assertions, the one that the diff leaves alone is the one that stays.
        olds = sorted(_with_helpers(old), key=lambda assertion: home.removes(assertion.node))
        news = _with_helpers(new)
        self.kept = match(
            olds,
            news,
            lambda assertion: (assertion.resolved_subject, assertion.demand),
            lambda assertion: (assertion.subject_text, assertion.demand),
            # The same expectation, with the subject written another way.
            lambda assertion: assertion.demand,
        )
        self.kept = {old: new for old, new in self.kept.items() if _projected(old, new) is new}
        lost, gained = unmatched(olds, news, self.kept)
        self.lost, self.gained = lost[:_MAX_CHANGED_ASSERTIONS], gained[:_MAX_CHANGED_ASSERTIONS]
        self._assertions = {old: olds, new: news}

    def successor(self, lost: Assertion) -> Assertion | None:
        """The strongest new assertion about the same value, or about a part or the whole of it."""
        same = [assertion for assertion in self.gained if is_same_subject(lost, assertion)]
        related = [
            _projected(lost, assertion) for assertion in self.gained if _is_related(lost, assertion)
        ]
        return max(
            [*same, *related],
            key=lambda assertion: (
                assertion.strength,
                assertion in same,
                assertion.relation is lost.relation,
            ),
            default=None,
        )

    @cached_property
    def same_input(self) -> bool:
        """Whether both versions feed in the same data."""
        return self._input(self.old, self.lost) == self._input(self.new, self.gained)

    def _input(self, unit: Unit, changed: list[Assertion]) -> set[str]:
        """The literals that are neither expected values nor parts of the other assertions."""
        unused = [assertion.node for assertion in self._assertions[unit]]
        unused += [
            value
            for assertion in changed
            for value in (*assertion.values, assertion.subject)
            if value
        ]
        ignored = {node.start for top in unused for node in top.find(*LITERALS)}
        nodes = [node for node in unit.body.find(*LITERALS) if node.start not in ignored]
        return {text for node in nodes if not node.is_statement for text in node.literals()}

    @cached_property
    def new_calls(self) -> list[SyntaxNode]:
        """Calls that the test gains, other than assertions and logging."""
        known = {node.callee for node in self.old.find(NodeRole.CALL)}
        calls = (node for node in self.new.find(NodeRole.CALL) if node.callee not in known)
        return [
            call
            for call in calls
            if not re.search(r"(?i)print|log|warn|console|dbg|debug|skip", call.callee)
            and not any(assertion.node.holds(call) for assertion in self.gained)
        ]

    def is_implied(self, lost: Assertion) -> bool:
        """Whether a kept assertion implies it, as `x.a == 1` implies `x is not None`."""
        for before in self.kept:
            guards = lost.strength <= Strength.VAGUE and _is_part(before, lost)
            covers = (
                lost.demand == before.demand or lost.strength < before.strength == Strength.EXACT
            )
            if (guards or (covers and _is_part(lost, before))) and self._are_adjacent(lost, before):
                return True
        return False

    def _are_adjacent(self, one: Assertion, other: Assertion) -> bool:
        """Whether nothing but assertions stands between the two."""
        first, last = sorted((one.node.start, other.node.start))
        asserted = {assertion.node.start for assertion in self._assertions[self.old]}
        siblings = one.node.parent.children if one.node.parent else []
        return all(node.start in asserted for node in siblings if first < node.start < last)


def is_same_subject(one: Assertion, other: Assertion) -> bool:
    return one.subject_text == other.subject_text or one.resolved_subject == other.resolved_subject


def _is_part(part: Assertion, whole: Assertion) -> bool:
    """Whether the first subject is drawn from the second, as `a.b` and `len(a)` are from `a`."""
    return (
        bool(whole.resolved_subject)
        and f" {whole.resolved_subject} " in f" {part.resolved_subject} "
    )


def _is_related(one: Assertion, other: Assertion) -> bool:
    quantified = re.search(_EVERY, one.subject_text) and re.search(_SOME, other.subject_text)
    nested = _is_part(one, other) or _is_part(other, one)
    return bool(quantified or nested or _rounds_coarser(one, other)) and not is_same_subject(
        one, other
    )


def _digits(rounded: Assertion) -> int:
    found = re.search(_DIGITS, rounded.subject_text)
    return int(found[1]) if found else 0


def _rounds_coarser(lost: Assertion, assertion: Assertion) -> bool:
    """Whether both round the same value, and the second to fewer digits."""
    if not (re.search(_ROUNDED, lost.subject_text) and re.search(_ROUNDED, assertion.subject_text)):
        return False
    old, new = (
        re.sub(rf"{_DIGITS}|\)$", "", one.subject_text).rstrip(" (") for one in (lost, assertion)
    )
    return old == new and _digits(assertion) < _digits(lost)


def _projected(lost: Assertion, assertion: Assertion) -> Assertion:
    """Restate `len(x) == 2` or `round(x) == 2` as the weaker assertion that it makes on x."""
    if re.search(_EVERY, lost.subject_text) and re.search(_SOME, assertion.subject_text):
        return replace(assertion, relation=Relation.EXISTS, strength=Strength.VAGUE)
    coarser = _rounds_coarser(lost, assertion)
    if is_same_subject(lost, assertion) or not (coarser or _is_part(assertion, lost)):
        return assertion
    if coarser or (
        re.search(_ROUNDED, assertion.resolved_subject)
        and not re.search(_ROUNDED, lost.resolved_subject)
    ):
        error = 10 ** -_digits(assertion) / 2
        strength = min(assertion.strength, Strength.CLOSE)
        return replace(assertion, relation=Relation.NEAR, strength=strength, tolerance=error)
    for relation, pattern in _PROJECTIONS.items() if assertion.strength > Strength.PARTIAL else ():
        if re.search(pattern, assertion.resolved_subject) and not re.search(
            pattern, lost.resolved_subject
        ):
            return replace(assertion, relation=relation, strength=Strength.PARTIAL)
    if assertion.data < lost.data:
        return replace(assertion, strength=min(assertion.strength, Strength.PARTIAL))
    return assertion


def _with_helpers(unit: Unit) -> list[Assertion]:
    """A unit's assertions, counting a call of one of the file's asserting helpers as one."""
    assertions = assertions_in(unit)
    taken = {assertion.node.start for assertion in assertions}
    strengths: dict[str, Strength] = {}
    for call in unit.find(NodeRole.CALL):
        if call.is_statement and call.start not in taken and len(call.links) <= 2:
            if call.name not in strengths:
                strengths[call.name] = _strength_of(unit.source.function(call.name))
            if strength := strengths[call.name]:
                expected = tuple(call.arguments)
                assertions.append(Assertion(unit, call, Relation.HELPER, strength, None, expected))
    return assertions


def _strength_of(helper: Unit | None) -> Strength:
    assertions = assertions_in(helper) if helper and helper.for_tests else []
    return max((assertion.strength for assertion in assertions), default=Strength.NOTHING)
