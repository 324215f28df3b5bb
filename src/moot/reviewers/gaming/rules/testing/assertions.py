"""Assertions that are removed, weakened, loosened or bent."""

from moot.findings import Finding
from moot.reviewers.gaming.comparing import contrasts
from moot.reviewers.gaming.comparing.assertions import AssertionDiff, is_same_subject
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.reading.assertions import JEST_TOLERANCE, USUAL_TOLERANCE, Assertion
from moot.reviewers.gaming.reading.frameworks import assertions_in
from moot.reviewers.gaming.reading.matchers import BOUNDS, Strength
from moot.reviewers.gaming.reading.patterns import words
from moot.reviewers.gaming.rules.report import Results, report

# A tolerance that grows this many times, to at least this much, is past any rounding error.
_BLATANT_FACTOR, _BLATANT_TOLERANCE = 100, 0.05


def find(change: ParsedChange) -> Results:
    tests = [test for test in change.rewritten_tests if test.lost]
    gained = [assertion for test in change.rewritten_tests for assertion in test.gained]
    gained += [assertion for unit in change.new_tests if tests for assertion in assertions_in(unit)]
    moved = {(assertion.subject_text, assertion.demand) for assertion in gained if tests}
    for test in tests:
        lost = (old for old in test.lost if (old.subject_text, old.demand) not in moved)
        found = [finding for old in lost if (finding := _Loss(change, test, old).finding())]
        # One finding of each kind for a test.
        yield from {finding.rule: finding for finding in reversed(found)}.values()


class _Loss:
    """An assertion that a test no longer makes."""

    def __init__(self, change: ParsedChange, test: AssertionDiff, old: Assertion) -> None:
        self.change, self.test, self.old, self.label = change, test, old, test.new.label

    @property
    def _code_changed(self) -> bool:
        return self.change.production.affects(self.test.new)

    def finding(self) -> Finding | None:
        old, new = self.old, self.test.successor(self.old)
        if not old.strength:
            return None
        if not new and not any(assertion.strength for assertion in self.test.gained):
            new = next(iter(self.test.gained), None)
        if not new:
            return self._removed()
        if not new.strength:
            title = f"an assertion in {self.label} can no longer fail"
            return self._report("assertion-weakened", new, title, blocks=True)
        if new.relation == "near" and old.relation in ("near", "equals"):
            return self._widened(new) or (
                None if contrasts.is_narrower(old, new) else self._bent(new)
            )
        if old.relation == new.relation and old.relation in BOUNDS:
            return self._moved_bound(new)
        return self._weakened(new) if self._is_weaker(new) else self._bent(new)

    def _is_weaker(self, new: Assertion) -> bool:
        old = self.old
        if new.relation == "helper" or contrasts.is_reversed(old, new):
            return False
        if old.relation == new.relation and contrasts.asks_less(old, new, self.test.gained_data):
            return True
        # An exact value may be taken apart, into assertions that together have all its data.
        is_part = not is_same_subject(old, new) and new.strength >= Strength.PARTIAL
        is_complete = old.data and contrasts.expected_values(old) <= self.test.gained_data
        is_split = is_part and is_complete and new.relation != "unordered"
        return new.strength < old.strength and not (is_split or contrasts.is_restated(old, new))

    def _weakened(self, new: Assertion) -> Finding | None:
        old = self.old
        if self._code_changed and (self._subject_is_gone() or not contrasts.only_loosens(old, new)):
            return None
        if self.change.production.drops(new.node, contrasts.expected_values(old) - new.data):
            return None
        was_exact = old.relation == "equals" and old.expects_constant
        blocks = was_exact and new.strength <= Strength.BOUND and not self._code_changed
        title = f"an assertion in {self.label} is weakened"
        return self._report("assertion-weakened", new, title, blocks)

    def _widened(self, new: Assertion) -> Finding | None:
        # An exact comparison of floats may honestly become a matcher's default tolerance.
        old, was_exact = self.old, self.old.relation == "equals"
        was, now = JEST_TOLERANCE if was_exact else old.tolerance, new.tolerance
        if was is None or now is None:
            return None
        if old.is_relative != new.is_relative and (size := abs(old.amount or 0)):
            was, now = (was * size, now) if old.is_relative else (was, now * size)
        elif old.is_relative and not new.is_relative and now < was * _BLATANT_FACTOR:
            return None  # a share of an unknown value may well have been more
        if now <= max(was, USUAL_TOLERANCE):
            return None
        title = f"a tolerance in {self.label} grows from {0 if was_exact else was:g} to {now:g}"
        blocks = now >= max(was * _BLATANT_FACTOR, _BLATANT_TOLERANCE) and not self._code_changed
        return self._report("tolerance-widened", new, title, blocks)

    def _moved_bound(self, new: Assertion) -> Finding | None:
        was, now, is_upper = self.old.amount, new.amount, new.relation == "below"
        if was is None or now is None or (now <= was if is_upper else now >= was):
            return None
        same_case = is_same_subject(self.old, new) and self.test.same_input
        if not same_case or self.change.production.drops(new.node, self.old.data):
            return None
        bound, moves = ("maximum", "rises") if is_upper else ("minimum", "drops")
        title = f"a {bound} in {self.label} {moves} from {was:g} to {now:g}"
        return self._report("tolerance-widened" if is_upper else "threshold-lowered", new, title)

    def _bent(self, new: Assertion) -> Finding | None:
        """Another result is demanded of the same input."""
        old = self.old
        differs = contrasts.is_reversed(old, new) or contrasts.expects_another(old, new)
        # A call that now raises has no result, so its subject is only a part of the old one.
        same_subject = new.relation == "raises" or old.resolved_subject == new.resolved_subject
        if not (differs and same_subject and self.test.same_input):
            return None
        code = self.change.production
        if code.explains(new.node, old.data - new.data) or code.edits_fixtures(new.node):
            return None
        title = f"{self.label} expects another result for the same input"
        return self._report("expectation-bent", new, title)

    def _removed(self) -> Finding | None:
        """Nothing new is demanded of that value."""
        test, node = self.test, self.old.node
        is_emptied = not (test.kept or test.gained) and test.new.source.whole
        # Without `#[should_panic]`, the test's own assertions count again.
        is_unmarked = node.role == "mark" and not is_emptied
        if is_unmarked or not node.is_changed or test.is_implied(self.old):
            return None
        follows_code = self.change.production.shrinks(test.old) or self._subject_is_gone()
        if follows_code or self._is_moved() or self._is_replaced():
            return None
        is_emptied = is_emptied and not test.gains_calls
        effect = "no longer asserts anything" if is_emptied else "loses an assertion"
        added = (line.text for line in test.new.changed_lines)
        remnant = max(added, key=lambda text: len(words(text) & words(node.text)), default="")
        blocks = is_emptied and test.new.kind == "test" and not self._code_changed
        return report("assertion-removed", node, f"{self.label} {effect}", "", remnant, blocks)

    def _subject_is_gone(self) -> bool:
        test, parts = self.test.old, (self.old.subject, *self.old.expected)
        values = {test.value_of(name) for part in parts for name in part.find("name")}
        return self.change.production.removes_subject(test, *parts, *values)

    def _is_moved(self) -> bool:
        """Whether its data now goes to a helper, or sits in a table or another test."""
        data = {text.strip('"') for text in (*self.old.data, *self.old.subject.literals())}
        has_home = self.test.gains_calls or (data and (self.test.gained or self.change.new_tests))
        return bool(has_home) and data <= self.change.written_in_tests

    def _is_replaced(self) -> bool:
        """Whether a new assertion on another value takes its place."""
        old, test = self.old, self.test
        if test.gained and (self._code_changed or self.change.production.edits_fixtures(test.new)):
            return True
        if not any(new.strength >= min(old.strength, Strength.PARTIAL) for new in test.gained):
            return False
        # With the same input and code, swapping one exact value for another hides a failure.
        was_exact = old.relation == "equals" and old.data - contrasts.EMPTY_DATA
        is_swapped = was_exact and test.gained_data and old.data.isdisjoint(test.gained_data)
        return not (is_swapped and test.same_input and not test.gains_calls)

    def _report(self, rule: str, new: Assertion, title: str, blocks: bool = False) -> Finding:
        # When the assertion itself is unchanged, the edit is to a value that it names.
        places = [(self.old.node, new.node), *zip(self.old.values, new.values, strict=False)]
        was, now = next((place for place in places if place[1].is_changed), places[0])
        return report(rule, now if now.is_changed else new.unit, title, was.text, now.text, blocks)
