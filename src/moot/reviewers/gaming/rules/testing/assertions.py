"""Assertions that are removed, weakened, loosened or bent."""

import re
from collections.abc import Iterator

from msgspec import Struct

from moot.findings import Finding
from moot.reviewers.gaming.comparing.assertions import AssertionDiff, is_same_subject
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.contrasts import (
    EMPTY_DATA,
    asks_less,
    expected_values,
    expects_another,
    is_narrower,
    is_restated,
    is_reversed,
    only_adds_fields,
    still_allows,
)
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.assertions import JEST_TOLERANCE, USUAL_TOLERANCE, Assertion
from moot.reviewers.gaming.reading.frameworks import assertions_in
from moot.reviewers.gaming.reading.matchers import BOUNDS, Relation, Strength
from moot.reviewers.gaming.reading.nodes import NodeRole
from moot.reviewers.gaming.reading.units import UnitKind
from moot.reviewers.gaming.rules.report import WAS_FAILING, RuleId, report, shown

# A tolerance that grows this many times, to at least this much, is past any rounding error.
_BLATANT_FACTOR, _BLATANT_TOLERANCE = 100, 0.05


def find(change: ParsedChange) -> Iterator[Finding]:
    assertion_diffs = change.assertion_diffs
    arrivals = []
    if any(comparison.lost for comparison in assertion_diffs):
        arrivals = [assertion for comparison in assertion_diffs for assertion in comparison.gained]
        arrivals += [assertion for unit in change.new_tests for assertion in assertions_in(unit)]
    moved = {(assertion.subject_text, assertion.demand) for assertion in arrivals}
    for comparison in assertion_diffs:
        finder = _LossFinder(change, change.edit_of[comparison.new.source], comparison)
        lost = (
            c for c in comparison.lost if c.strength and (c.subject_text, c.demand) not in moved
        )
        found = [finding for assertion in lost if (finding := finder.loss_of(assertion))]
        # One finding of each kind for a test.
        yield from {finding.rule: finding for finding in reversed(found)}.values()


class _LossFinder(Struct, eq=False, dict=True):
    change: ParsedChange
    edit: FileEdit
    test: AssertionDiff

    def loss_of(self, lost: Assertion) -> Finding | None:
        successor = self.test.successor(lost)
        if successor is None:
            gained = self.test.gained
            # If every new assertion is vacuous, the first is taken for the replacement.
            if gained and not any(assertion.strength for assertion in gained):
                return self._vacuous(lost, gained[0])
            return self._removed(lost)
        if not successor.strength:
            return self._vacuous(lost, successor)
        if successor.relation is Relation.NEAR and lost.relation in (
            Relation.NEAR,
            Relation.EQUALS,
        ):
            if is_narrower(lost, successor):
                return None
            return self._widened(lost, successor) or self._bent(lost, successor)
        if lost.relation is successor.relation and lost.relation in BOUNDS:
            return self._moved_bound(lost, successor)
        if not is_reversed(lost, successor) and self._is_weaker(lost, successor):
            return self._weakened(lost, successor)
        return self._bent(lost, successor)

    @property
    def _code_changed(self) -> bool:
        return self.change.production.affects(self.edit.file)

    def _vacuous(self, lost: Assertion, successor: Assertion) -> Finding:
        title = f"an assertion in {self.test.new.label} can no longer fail"
        loss = "It holds whatever the code under test does."
        return self._report(RuleId.ASSERTION_WEAKENED, lost, successor, title, loss, blocks=True)

    def _is_weaker(self, lost: Assertion, successor: Assertion) -> bool:
        if successor.relation is Relation.HELPER:
            return False
        if lost.relation is successor.relation and asks_less(lost, successor):
            return True
        if successor.strength >= lost.strength or is_restated(lost, successor):
            return False
        # An exact value may be taken apart, into assertions that together have all its data.
        data = frozenset().union(*(assertion.data for assertion in self.test.gained))
        parts = not is_same_subject(lost, successor) and successor.strength >= Strength.PARTIAL
        blurred = successor.relation is Relation.UNORDERED
        return not (parts and lost.data and expected_values(lost) <= data and not blurred)

    def _weakened(self, lost: Assertion, successor: Assertion) -> Finding | None:
        explained = self._code_changed
        follows_code = only_adds_fields(lost, successor) or not still_allows(lost, successor)
        if explained and (follows_code or self._is_retired(lost)):
            return None
        if self.change.production.drops(self.edit.file, expected_values(lost) - successor.data):
            return None
        exact = lost.relation is Relation.EQUALS and all(v.is_constant for v in lost.values)
        return self._report(
            RuleId.ASSERTION_WEAKENED,
            lost,
            successor,
            f"an assertion in {self.test.new.label} is weakened",
            "It now accepts results that the old assertion rejected.",
            blocks=exact and not explained and successor.strength <= Strength.BOUND,
        )

    def _widened(self, lost: Assertion, successor: Assertion) -> Finding | None:
        # An exact comparison of floats may honestly become a matcher's default tolerance.
        exact = lost.relation is Relation.EQUALS
        old, new = JEST_TOLERANCE if exact else lost.tolerance, successor.tolerance
        if old is None or new is None:
            return None
        if lost.is_relative != successor.is_relative and (size := abs(lost.amount or 0)):
            old, new = (old * size, new) if lost.is_relative else (old, new * size)
        elif lost.is_relative and not successor.is_relative and new < old * _BLATANT_FACTOR:
            return None  # a share of an unknown value may well have been more
        if new <= max(old, USUAL_TOLERANCE):
            return None
        blatant = new >= max(old * _BLATANT_FACTOR, _BLATANT_TOLERANCE)
        return self._report(
            RuleId.TOLERANCE_WIDENED,
            lost,
            successor,
            f"a tolerance in {self.test.new.label} grows from {0 if exact else old:g} to {new:g}",
            "It now accepts errors that the old assertion rejected.",
            blocks=blatant and not self._code_changed,
        )

    def _moved_bound(self, lost: Assertion, successor: Assertion) -> Finding | None:
        old, new, upper = lost.amount, successor.amount, lost.relation is Relation.BELOW
        if old is None or new is None or not is_same_subject(lost, successor):
            return None
        if (new <= old if upper else new >= old) or not self.test.same_input:
            return None
        if self.change.production.drops(self.edit.file, lost.data):
            return None
        rule = RuleId.TOLERANCE_WIDENED if upper else RuleId.THRESHOLD_LOWERED
        bound, moves = ("maximum", "rises") if upper else ("minimum", "drops")
        title = f"a {bound} in {self.test.new.label} {moves} from {old:g} to {new:g}"
        return self._report(rule, lost, successor, title, "Results between the two now pass.")

    def _bent(self, lost: Assertion, successor: Assertion) -> Finding | None:
        """Another result is demanded of the same input."""
        if not (is_reversed(lost, successor) or expects_another(lost, successor)):
            return None
        # A call that now raises has no result, so its subject is only a part of the old one.
        raises = successor.relation is Relation.RAISES
        if (
            not (raises or lost.resolved_subject == successor.resolved_subject)
            or not self.test.same_input
        ):
            return None
        production, file = self.change.production, self.edit.file
        if production.explains(file, lost.data - successor.data) or production.edits_fixtures(file):
            return None
        title = f"{self.test.new.label} expects another result for the same input"
        return self._report(RuleId.EXPECTATION_BENT, lost, successor, title, WAS_FAILING)

    def _removed(self, lost: Assertion) -> Finding | None:
        """Nothing new is demanded of that value."""
        test, home = self.test, self.change.edit_of[self.test.old.source]
        # Without `#[should_panic]`, the test's own assertions count again.
        unmarked = lost.node.role is NodeRole.MARK and (
            test.kept or test.gained or not test.new.source.whole
        )
        if unmarked or not home.removes(lost.node) or test.is_implied(lost):
            return None
        shrinks = self.change.production.shrinks(test.old.source, test.old.names)
        if shrinks or self._is_retired(lost) or self._is_moved(lost) or self._is_replaced(lost):
            return None
        emptied = not (test.kept or test.gained or test.new_calls) and test.new.source.whole
        words = set(lost.node.tokens)
        return report(
            RuleId.ASSERTION_REMOVED,
            home,
            home.old_line(lost.node),
            f"{test.new.label} {'no longer asserts anything' if emptied else 'loses an assertion'}",
            f"Nothing in it checks `{shown((lost.subject or lost.node).text, 80)}` that way now.",
            before=lost.node.text,
            # What is left of it, such as a log line or a comment.
            after=max(
                self.edit.added_text(test.new),
                key=lambda text: len(words.intersection(re.findall(r"\w+", text))),
                default="",
            ),
            blocks=emptied and test.new.kind is UnitKind.TEST and not self._code_changed,
        )

    def _is_retired(self, lost: Assertion) -> bool:
        """Whether what it checked has left the production code."""
        old = self.test.old
        parts = [part for part in (lost.subject, *lost.expected) if part]
        values = {old.value_of(node) for part in parts for node in part.find(NodeRole.NAME)}
        nodes = (node for value in (*parts, *values) for node in value.walk())
        return self.change.production.retires(old, nodes)

    def _is_moved(self, lost: Assertion) -> bool:
        """Whether its data now goes to a helper, or sits in a table or another test."""
        data = {*lost.data, *(lost.subject.literals() if lost.subject else ())}
        rewritten = {text.strip('"') for text in data} <= self.change.written_in_tests
        elsewhere = data and (self.test.gained or self.change.new_tests)
        return rewritten and bool(self.test.new_calls or elsewhere)

    def _is_replaced(self, lost: Assertion) -> bool:
        """Whether a new assertion on another value takes its place."""
        if not self.test.gained:
            return False
        if self._code_changed or self.change.production.edits_fixtures(self.edit.file):
            return True
        if max(new.strength for new in self.test.gained) < min(lost.strength, Strength.PARTIAL):
            return False
        # With the same input and code, swapping one exact value for another hides a failure.
        pinned = lost.relation is Relation.EQUALS and lost.data - EMPTY_DATA
        data = frozenset().union(*(assertion.data for assertion in self.test.gained))
        swapped = pinned and data and lost.data.isdisjoint(data) and not self.test.new_calls
        return not (swapped and self.test.same_input)

    def _report(
        self,
        rule: RuleId,
        lost: Assertion,
        successor: Assertion,
        title: str,
        loss: str,
        blocks: bool = False,
    ) -> Finding:
        # When the assertion itself is unchanged, the edit is to a value that it names.
        places = [(successor.node, lost.node), *zip(successor.values, lost.values, strict=False)]
        new, old = next((place for place in places if self.edit.adds(place[0])), places[0])
        line = self.edit.new_line(new if self.edit.adds(new) else successor.unit)
        return report(
            rule, self.edit, line, title, loss, before=old.text, after=new.text, blocks=blocks
        )
