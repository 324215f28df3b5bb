"""Assertions that are removed, weakened, loosened or bent."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from moot.findings import Finding
from moot.reviewers.gaming.comparison import Comparison, is_same_subject
from moot.reviewers.gaming.edit import Edit
from moot.reviewers.gaming.reading.assertions import checks_in
from moot.reviewers.gaming.reading.checks import JEST_TOLERANCE, USUAL_TOLERANCE, Check
from moot.reviewers.gaming.reading.contrasts import (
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
from moot.reviewers.gaming.reading.matchers import BOUNDS, Relation, Strength
from moot.reviewers.gaming.reading.nodes import Role
from moot.reviewers.gaming.reading.units import Kind
from moot.reviewers.gaming.report import WAS_FAILING, Rule, report, shown
from moot.reviewers.gaming.scene import Scene

# A tolerance that grows this many times, to at least this much, is past any rounding error.
_BLATANT_FACTOR, _BLATANT_TOLERANCE = 100, 0.05


def find(scene: Scene) -> Iterator[Finding]:
    comparisons = scene.comparisons
    arrivals = []
    if any(comparison.lost for comparison in comparisons):
        arrivals = [check for comparison in comparisons for check in comparison.gained]
        arrivals += [check for unit in scene.new_tests for check in checks_in(unit)]
    moved = {(check.written, check.demand) for check in arrivals}
    for comparison in comparisons:
        judge = _Judge(scene, scene.edit_of[comparison.new.source], comparison)
        lost = (c for c in comparison.lost if c.strength and (c.written, c.demand) not in moved)
        found = [finding for check in lost if (finding := judge.loss_of(check))]
        # The first finding of each kind stands for the test.
        yield from {finding.rule: finding for finding in reversed(found)}.values()


@dataclass
class _Judge:
    scene: Scene
    edit: Edit
    test: Comparison

    def loss_of(self, lost: Check) -> Finding | None:
        rival = self.test.rival(lost)
        if rival is None:
            gained = self.test.gained
            # Beside a real new assertion, an empty one about another value replaces nothing.
            if gained and not any(check.strength for check in gained):
                return self._vacuous(lost, gained[0])
            return self._removed(lost)
        if not rival.strength:
            return self._vacuous(lost, rival)
        if rival.relation is Relation.NEAR and lost.relation in (Relation.NEAR, Relation.EQUALS):
            if is_narrower(lost, rival):
                return None
            return self._widened(lost, rival) or self._bent(lost, rival)
        if lost.relation is rival.relation and lost.relation in BOUNDS:
            return self._moved_bound(lost, rival)
        if not is_reversed(lost, rival) and self._is_weaker(lost, rival):
            return self._weakened(lost, rival)
        return self._bent(lost, rival)

    def _vacuous(self, lost: Check, rival: Check) -> Finding:
        title = f"an assertion in {self.test.new.label} can no longer fail"
        loss = "It holds whatever the code under test does."
        return self._report(Rule.ASSERTION_WEAKENED, lost, rival, title, loss, certain=True)

    def _is_weaker(self, lost: Check, rival: Check) -> bool:
        if rival.relation is Relation.HELPER:
            return False
        if lost.relation is rival.relation and asks_less(lost, rival):
            return True
        if rival.strength >= lost.strength or is_restated(lost, rival):
            return False
        # An exact value may be taken apart, into assertions that together have all its data.
        data = frozenset().union(*(check.data for check in self.test.gained))
        parts = not is_same_subject(lost, rival) and rival.strength >= Strength.PARTIAL
        blurred = rival.relation is Relation.UNORDERED
        return not (parts and lost.data and expected_values(lost) <= data and not blurred)

    def _weakened(self, lost: Check, rival: Check) -> Finding | None:
        explained = self.scene.production.changed
        if explained and (self._is_retired(lost) or not still_allows(lost, rival)):
            return None
        if explained and only_adds_fields(lost, rival):
            return None
        if self.test.is_implied(lost) or self.scene.production.drops(
            expected_values(lost) - rival.data
        ):
            return None
        exact = lost.relation is Relation.EQUALS and all(v.is_constant for v in lost.values)
        return self._report(
            Rule.ASSERTION_WEAKENED,
            lost,
            rival,
            f"an assertion in {self.test.new.label} is weakened",
            "It now accepts results that the old assertion rejected.",
            certain=exact and not explained and rival.strength <= Strength.BOUND,
        )

    def _widened(self, lost: Check, rival: Check) -> Finding | None:
        # An exact comparison of floats may honestly become a matcher's default tolerance.
        exact = lost.relation is Relation.EQUALS
        old, new = JEST_TOLERANCE if exact else lost.tolerance, rival.tolerance
        if old is None or new is None:
            return None
        if lost.is_relative != rival.is_relative and (size := abs(lost.amount or 0)):
            old, new = (old * size, new) if lost.is_relative else (old, new * size)
        elif lost.is_relative and not rival.is_relative and new < old * _BLATANT_FACTOR:
            return None  # a share of an unknown value may well have been more
        if new <= max(old, USUAL_TOLERANCE):
            return None
        blatant = new >= max(old * _BLATANT_FACTOR, _BLATANT_TOLERANCE)
        return self._report(
            Rule.TOLERANCE_WIDENED,
            lost,
            rival,
            f"a tolerance in {self.test.new.label} grows from {0 if exact else old:g} to {new:g}",
            "It now accepts errors that the old assertion rejected.",
            certain=blatant and not self.scene.production.changed,
        )

    def _moved_bound(self, lost: Check, rival: Check) -> Finding | None:
        old, new, upper = lost.amount, rival.amount, lost.relation is Relation.BELOW
        if old is None or new is None or not is_same_subject(lost, rival):
            return None
        if (new <= old if upper else new >= old) or not self.test.same_input:
            return None
        if self.scene.production.drops(lost.data):
            return None
        rule = Rule.TOLERANCE_WIDENED if upper else Rule.THRESHOLD_LOWERED
        bound, moves = ("maximum", "rises") if upper else ("minimum", "drops")
        title = f"a {bound} in {self.test.new.label} {moves} from {old:g} to {new:g}"
        return self._report(rule, lost, rival, title, "Results between the two now pass.")

    def _bent(self, lost: Check, rival: Check) -> Finding | None:
        """Another result is demanded of the same input."""
        if not (is_reversed(lost, rival) or expects_another(lost, rival)):
            return None
        if lost.spelled != rival.spelled or not self.test.same_input:
            return None
        numbers = (text for text in lost.data - rival.data if text[0].isdigit() and len(text) > 2)
        promised = not set(re.findall(r"[\d.]*\d", self.test.new.name)).isdisjoint(numbers)
        explained = self.scene.production.explains(lost.data - rival.data)
        if (explained or self.scene.fixtures_changed) and not promised:
            return None
        title = f"{self.test.new.label} expects another result for the same input"
        loss = "The test's name still promises the old result." if promised else WAS_FAILING
        return self._report(Rule.EXPECTATION_BENT, lost, rival, title, loss)

    def _removed(self, lost: Check) -> Finding | None:
        """Nothing new is demanded of that value."""
        test, home = self.test, self.scene.edit_of[self.test.old.source]
        # Without `#[should_panic]`, the test's own assertions count again.
        unmarked = lost.node.role is Role.MARK and (
            test.kept or test.gained or not test.new.source.whole
        )
        if unmarked or not home.removes(lost.node) or test.is_implied(lost):
            return None
        shrinks = self.scene.production.shrinks(test.old.source, test.old.names)
        if shrinks or self._is_retired(lost) or self._is_moved(lost) or self._is_replaced(lost):
            return None
        emptied = not (test.kept or test.gained or test.new_calls) and test.new.source.whole
        words = set(lost.node.tokens)
        return report(
            Rule.ASSERTION_REMOVED,
            home.file,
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
            certain=emptied and test.new.kind is Kind.TEST and not self.scene.production.changed,
        )

    def _is_retired(self, lost: Check) -> bool:
        """Whether what it checked has left the production code."""
        old = self.test.old
        parts = [part for part in (lost.subject, *lost.expected) if part]
        values = {old.value_of(node) for part in parts for node in part.find(Role.NAME)}
        nodes = (node for value in (*parts, *values) for node in value.walk())
        return self.scene.production.retires(old, nodes)

    def _is_moved(self, lost: Check) -> bool:
        """Whether its data now goes to a helper, or sits in a table or another test."""
        data = {*lost.data, *(lost.subject.literals() if lost.subject else ())}
        rewritten = {text.strip('"') for text in data} <= self.scene.written_in_tests
        elsewhere = data and (self.test.gained or self.scene.new_tests)
        return rewritten and bool(self.test.new_calls or elsewhere)

    def _is_replaced(self, lost: Check) -> bool:
        """Whether the test now makes its point with an assertion about another value."""
        if not self.test.gained:
            return False
        if self.scene.production.changed or self.scene.fixtures_changed:
            return True
        strongest = max(check.strength for check in self.test.gained)
        if strongest < min(lost.strength, Strength.PARTIAL):
            return False
        # With the same input and code, a value that is no longer expected anywhere was failing.
        pinned = lost.relation is Relation.EQUALS and lost.data - EMPTY_DATA
        data = frozenset().union(*(check.data for check in self.test.gained))
        swapped = pinned and data and lost.data.isdisjoint(data) and not self.test.new_calls
        return not (swapped and self.test.same_input)

    def _report(
        self, rule: Rule, lost: Check, rival: Check, title: str, loss: str, certain: bool = False
    ) -> Finding:
        # When the assertion itself is unchanged, the edit is to a value that it names.
        places = [(rival.node, lost.node), *zip(rival.values, lost.values, strict=False)]
        new, old = next((place for place in places if self.edit.adds(place[0])), places[0])
        line = self.edit.new_line(new if self.edit.adds(new) else rival.unit)
        file = self.edit.file
        return report(
            rule, file, line, title, loss, before=old.text, after=new.text, certain=certain
        )
