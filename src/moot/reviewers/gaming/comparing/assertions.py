"""Two versions of a test, and which assertion became which."""

import re
from bisect import bisect
from functools import cached_property

from msgspec.structs import replace

from moot.reviewers.gaming.comparing.pairing import match, unmatched
from moot.reviewers.gaming.reading.assertions import Assertion
from moot.reviewers.gaming.reading.frameworks import assertions_in
from moot.reviewers.gaming.reading.matchers import Relation, Strength
from moot.reviewers.gaming.reading.nodes import LITERALS, MISSING
from moot.reviewers.gaming.reading.units import Unit

# Expressions, as tokens, that keep only part of a value: its size, its items or a slice.
_PROJECTIONS: dict[Relation, str] = {
    "size": r"^(len|type|typeof|bool|Object \. keys)\b"
    r"|\. (length|size|len|Len|count|keys|getClass)\b[ ()]*$",
    "unordered": r"^(sorted|set|abs|int|new Set)\b|\. (sort|toSorted|round) \("
    r"|\. (lower|upper|strip|trim|to_?[lL]ower_?[cC]ase|ToLower|TrimSpace) \(",
    "has": r"\[ \S* ?: \S* ?\]$|\. (slice|substring) \(",
}
_EVERY, _SOME = r"\b(all|every|allMatch) \(", r"\b(any|some|anyMatch) \("
_LOGS = r"(?i)print|log|warn|console|dbg|debug|skip"
# Comparing what is left is quadratic, and so many changes make a new test, not a weaker one.
_MAX_CHANGED_ASSERTIONS = 100


class AssertionDiff:
    """`kept` pairs the assertions that still demand the same; the rest are `lost` and `gained`."""

    def __init__(self, old: Unit, new: Unit) -> None:
        self.old, self.new = old, new
        # Of two equal assertions, the one that the diff leaves alone is the one that stays.
        self._olds = sorted(_with_helpers(old), key=lambda assertion: assertion.node.is_changed)
        self._news = _with_helpers(new)
        pairs = match(
            self._olds,
            self._news,
            lambda assertion: (assertion.resolved_subject, assertion.demand),
            lambda assertion: (assertion.subject_text, assertion.demand),
            # The same expectation, with the subject written another way.
            lambda assertion: assertion.demand,
        )
        self.kept = {was: now for was, now in pairs.items() if _projected(was, now) is now}
        lost, gained = unmatched(self._olds, self._news, self.kept)
        self.lost, self.gained = lost[:_MAX_CHANGED_ASSERTIONS], gained[:_MAX_CHANGED_ASSERTIONS]
        self.gained_data = frozenset().union(*(assertion.data for assertion in self.gained))

    def successor(self, old: Assertion) -> Assertion | None:
        """The strongest new assertion about the same value, or about a part or the whole of it."""
        related = [_projected(old, new) for new in self.gained if _is_related(old, new)]
        related.sort(key=lambda new: (not is_same_subject(old, new), new.relation != old.relation))
        return max(related, key=lambda new: new.strength, default=None)

    @cached_property
    def same_input(self) -> bool:
        """Whether both versions feed in the same data."""
        return _input(self.old, self._olds, self.lost) == _input(self.new, self._news, self.gained)

    @cached_property
    def gains_calls(self) -> bool:
        """Whether the test calls anything new, other than to assert or to log."""
        known = {call.callee for call in self.old.find("call")}
        calls = (call for call in self.new.find("call") if call.callee not in known)
        steps = (call for call in calls if not any(new.node.holds(call) for new in self.gained))
        return any(not re.search(_LOGS, call.callee) for call in steps)

    def is_implied(self, lost: Assertion) -> bool:
        """Whether a kept assertion implies it, as `x.a == 1` implies `x is not None`."""
        # Any other step between the two may change the value.
        asserted = {assertion.node.start for assertion in self._olds}
        steps = [node.start for node in lost.node.parent.children if node.start not in asserted]
        at = bisect(steps, lost.node.start)
        for kept in (kept for kept in self.kept if bisect(steps, kept.node.start) == at):
            is_guard = lost.strength <= Strength.VAGUE and _is_part(kept, lost)
            covers = lost.demand == kept.demand or lost.strength < kept.strength == Strength.EXACT
            if is_guard or (covers and _is_part(lost, kept)):
                return True
        return False


def _input(test: Unit, every: list[Assertion], changed: list[Assertion]) -> set[str]:
    """The literals that are neither in an assertion, nor what a changed one is about."""
    tops = [one.node for one in every] + [v for one in changed for v in (*one.values, one.subject)]
    ignored = {node.start for top in tops for node in top.find(*LITERALS)}
    nodes = [node for node in test.body.find(*LITERALS) if node.start not in ignored]
    return {text for node in nodes if not node.is_statement for text in node.literals()}


def is_same_subject(one: Assertion, other: Assertion) -> bool:
    return one.subject_text == other.subject_text or one.resolved_subject == other.resolved_subject


def _is_part(part: Assertion, whole: Assertion) -> bool:
    """Whether the first subject is drawn from the second, as `a.b` and `len(a)` are from `a`."""
    return bool(whole.subject) and f" {whole.resolved_subject} " in f" {part.resolved_subject} "


def _is_related(old: Assertion, new: Assertion) -> bool:
    nested = is_same_subject(old, new) or _is_part(old, new) or _is_part(new, old)
    return nested or _becomes_some(old, new)


def _becomes_some(old: Assertion, new: Assertion) -> bool:
    was_every = re.search(_EVERY, old.subject_text) and not re.search(_SOME, old.subject_text)
    return bool(was_every and re.search(_SOME, new.subject_text))


def _projected(old: Assertion, new: Assertion) -> Assertion:
    """Restates `len(x) == 2` or `sorted(x) == y` as the weaker assertion that it makes on x."""
    if _becomes_some(old, new):
        return replace(new, relation="exists", strength=Strength.VAGUE)
    if is_same_subject(old, new) or not _is_part(new, old) or new.strength <= Strength.PARTIAL:
        return new
    for relation, pattern in _PROJECTIONS.items():
        was, now = (re.search(pattern, one.resolved_subject) for one in (old, new))
        if now and not was:
            return replace(new, relation=relation, strength=Strength.PARTIAL)
    return replace(new, strength=Strength.PARTIAL) if new.data < old.data else new


def _with_helpers(unit: Unit) -> list[Assertion]:
    """A unit's assertions, counting a call of one of the file's asserting helpers as one."""
    found = list(assertions_in(unit))
    taken = {assertion.node.start for assertion in found}
    statements = (call for call in unit.find("call") if call.is_statement)
    calls = [call for call in statements if call.start not in taken and len(call.links) <= 2]
    strengths = {name: _strength_of(unit.source.function(name)) for name in {c.name for c in calls}}
    for call in calls:
        if strength := strengths[call.name]:
            found.append(Assertion(unit, call, "helper", strength, MISSING, call.arguments))
    return found


def _strength_of(helper: Unit | None) -> Strength:
    assertions = assertions_in(helper) if helper and helper.for_tests else []
    return max((assertion.strength for assertion in assertions), default=Strength.NOTHING)
