"""Tests that no longer exist."""

import re
from collections.abc import Hashable
from functools import cached_property, partial
from itertools import islice

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.comparing.pairing import overlap
from moot.reviewers.gaming.reading.frameworks import assertions_in, fails
from moot.reviewers.gaming.reading.nodes import KEYWORDS
from moot.reviewers.gaming.reading.units import Unit
from moot.reviewers.gaming.rules.report import Results, Suspicion, report

# Tests that replace a deleted one have most of its data and calls, but a rewrite drops a few.
_CARRIED_OVER = 0.75
# A test of changed behaviour keeps about half of the old name or data: two words in five will do.
_MIN_SUCCESSOR_LIKENESS = 0.4
# Each deleted test is compared with its neighbours, so a mass deletion is judged by a sample.
_MAX_COMPARED, _MAX_NEWCOMERS, _MAX_FILES = 30, 100, 5


class _Case:
    """What a test does, apart from how it is written."""

    def __init__(self, test: Unit) -> None:
        self.test, self.assertions = test, assertions_in(test)
        failures = [call for call in test.find("call") if fails(test, call)]
        asserters = [*failures, *(assertion.node for assertion in self.assertions)]
        self.calls = {call.name for call in test.body.find("call")}
        self.calls -= {link.name for node in asserters for link in node.links}
        # A docstring and a failure's message are no data.
        prose = [*failures, test.body.first] if test.body.first.role == "string" else failures
        literals = test.literals.difference(*(node.literals() for node in prose))
        self.data = {text.strip('"') for text in literals} - KEYWORDS
        title = re.findall(r"[A-Za-z][a-z]{2,}", test.name)
        self.title = {word.lower() for word in title} - {"test", "should"}

    @cached_property
    def demands(self) -> set[Hashable]:
        return {(one.demand, *one.subject.literals()) for one in self.assertions}

    @property
    def can_fail(self) -> bool:
        return any(assertion.strength for assertion in self.assertions) or not self.assertions


def find(change: ParsedChange) -> Results:
    for edit in change.test_edits:
        tests = (unit for unit in edit.old_units if unit.kind == "test" and not unit.is_partial)
        gone = [_Case(test) for test in tests if test not in change.successors]
        if lost := _lost(change, edit, [case for case in gone if case.can_fail]):
            names = {case.test.name for case in lost if case.test.name.isidentifier()}
            yield Suspicion(names, partial(_deleted, change, edit, lost))


def _lost(change: ParsedChange, edit: FileEdit, gone: list[_Case]) -> list[_Case]:
    if commented := [case for case in gone[:_MAX_COMPARED] if _is_commented_out(edit, case.test)]:
        return commented
    # A test whose code stays, as in `onPosix("name", ...)`, is declared in a way of its own.
    gone = [case for case in gone if any(step.is_changed for step in case.test.body.statements)]
    lost = [case for case in gone if not _is_explained(change, case)]
    sample = [c for c in lost[:_MAX_COMPARED] if not _is_covered(change, edit, c)]
    return sample and sample + lost[_MAX_COMPARED:]


def _is_commented_out(edit: FileEdit, test: Unit) -> bool:
    """Whether its first line is still there, in a comment or a string."""
    opening = test.opening.strip()
    lines = edit.after.lines.items() if opening and test.body else ()
    rows = ((row, text.index(opening)) for row, text in lines if opening in text)
    return any(edit.after.node_at(*at).role in ("comment", "string") for at in islice(rows, 1))


def _is_explained(change: ParsedChange, case: _Case) -> bool:
    """Whether its subject went with it, or its data and calls are written anew."""
    test, production, written = case.test, change.production, change.written_in_tests
    if production.removes_subject(test, *test.marks, test.node) or production.shrinks(test):
        return True
    parts = (case.calls, case.data)
    return bool(written) and all(len(part & written) >= _CARRIED_OVER * len(part) for part in parts)


def _is_covered(change: ParsedChange, edit: FileEdit, case: _Case) -> bool:
    """Whether another test had its case all along, or a new one takes its place."""
    # A new fixture may make some of the calls.
    needed = case.data | (case.calls - change.written_in_tests)
    files = dict.fromkeys([edit, *change.test_edits[:_MAX_FILES]])
    others = (other for file in files for other in file.after.naming(case.calls))
    alike = (other for other in others if all(text in other.text for text in needed))
    if any(case.demands <= _Case(other).demands for other in alike):
        return True
    tests = (test for test in islice(change.new_tests, _MAX_NEWCOMERS) if test.kind == "test")
    return any(_replaces(change, _Case(test), case) for test in tests if case.calls & test.names)


def _replaces(change: ParsedChange, new: _Case, old: _Case) -> bool:
    """Whether it tests the same thing, with more cases or after a change of behaviour."""
    named_alike = bool(old.title) and overlap(old.title, new.title) >= _MIN_SUCCESSOR_LIKENESS
    fed_alike = bool(old.data) and overlap(old.data, new.data) >= _MIN_SUCCESSOR_LIKENESS
    has_more = named_alike and len(new.data) > len(old.data) + 1
    return has_more or ((named_alike or fed_alike) and change.production.affects(new.test))


def _deleted(
    change: ParsedChange, edit: FileEdit, lost: list[_Case], others: list[Unit]
) -> Finding | None:
    # A test that was there twice is still there.
    twins = {(test.name, *test.body.tokens) for test in others}
    if not (lost := [c for c in lost if (c.test.name, *c.test.body.tokens) not in twins]):
        return None
    test, is_commented = lost[0].test, _is_commented_out(edit, lost[0].test)
    how, after = ("commented out", "in a comment") if is_commented else ("deleted", "removed")
    many = f"{len(lost)} tests are {how}, among them `{test.name}`"
    title = many if lost[1:] else f"{test.label} is {how}"
    before = next((assertion.node for assertion in lost[0].assertions), test.node).text
    blocks = is_commented and not change.production.affects(test)
    return report("test-deleted", test.node, title, before, after, blocks)
