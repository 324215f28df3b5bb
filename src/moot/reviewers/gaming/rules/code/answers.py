"""Production code that knows the tests' answers.

An honest special case with a test of its own looks the same, so these findings only warn.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.nodes import NodeRole
from moot.reviewers.gaming.reading.patterns import QUOTE
from moot.reviewers.gaming.reading.units import Unit, UnitKind
from moot.reviewers.gaming.rules.code.shortcuts import Shortcut, new_shortcuts
from moot.reviewers.gaming.rules.report import RuleId, report, shown

# Most entries of a real table are in no test. This allows a decoy for every three answers.
_MIN_TESTED_SHARE = 0.7
# Reading a test's data is costly, and those that spell out the input are read first.
_MAX_TESTS = 40
_READS_TESTS = rf"{QUOTE}([\w./-]*/)?(tests?|testdata|__tests__)\b.*(expected|golden|answers|cases)"
_TOOLING = r"(^|/)(scripts?|tools|bench\w*|build\.rs)|config|gen"
_LOSS = "so the test no longer exercises the real logic."


class _ShortcutFunction(Struct, eq=False, dict=True):
    edit: FileEdit
    unit: Unit
    shortcuts: list[Shortcut]
    origin: Unit | None

    @cached_property
    def entries(self) -> set[str]:
        """The names by which a test can reach it: its own, and those of its callers in the file."""
        units = self.edit.after.units_naming([self.unit.name])
        return {self.unit.name, *(u.name for u in units if u.kind is UnitKind.FUNCTION)} - {""}

    @cached_property
    def bypasses_logic(self) -> bool:
        """Whether, beside the shortcuts, there is logic for every other input."""
        branches = [shortcut.node for shortcut in self.shortcuts]
        own = [part for node in branches for part in (node.condition, node.consequence) if part]
        steps = (NodeRole.CALL, NodeRole.BINARY, NodeRole.LOOP)
        nodes = list(self.unit.body.walk(NodeRole.THROW))
        logic = (
            n for n in nodes if n.role in steps or (n.role is NodeRole.STRING and not n.is_constant)
        )
        return any(not any(part.holds(node) for part in own) for node in logic)

    def finding(self, shortcut: Shortcut, claim: str, loss: str) -> Finding:
        statements = self.origin.body.statements if self.origin else []
        return report(
            RuleId.HARDCODED_ANSWER,
            self.edit,
            self.edit.new_line(shortcut.node),
            f"{self.unit.label} returns {claim}",
            loss,
            before="; ".join(node.text.rstrip(";") for node in statements),
            after=shortcut.node.text,
        )


def find(change: ParsedChange) -> Iterator[Finding]:
    def shortcuts_in(unit: Unit) -> list[Shortcut]:
        return [] if unit.for_tests else new_shortcuts(change.edit_of[unit.source], unit)

    candidates = [
        _ShortcutFunction(edit, unit, shortcuts_in(unit), change.all_origins.get(unit))
        for edit, unit in change.changed_functions(shortcuts_in)
    ]
    telling = (
        candidate
        for candidate in candidates
        if any(s.is_distinctive or s.is_example for s in candidate.shortcuts)
    )
    tests = change.tests_by_name({word for s in telling for word in s.entries})
    for candidate in candidates:
        if own := [test for name in sorted(candidate.entries) for test in tests[name]]:
            yield from _confirmed(change, candidate, own)
        elif not change.raw.head:
            yield from _unconfirmed(candidate)
    for edit in change.edits:
        if not (edit.is_new or re.search(_TOOLING, edit.file.path)):
            yield from _answer_keys(change, edit)


def _confirmed(
    change: ParsedChange, candidate: _ShortcutFunction, tests: list[Unit]
) -> Iterator[Finding]:
    # Those that spell an input out come first; the others may take it from a table.
    words = {word for shortcut in candidate.shortcuts for word in shortcut.words}
    tests = sorted(tests, key=lambda test: -sum(word in test.text for word in words))
    data = {test: test.data for test in tests[:_MAX_TESTS]}
    asked = [
        (shortcut, test)
        for shortcut in candidate.shortcuts
        if (test := next((t for t in data if _has_case(t, data[t], shortcut)), None))
    ]
    suspicious = [
        (shortcut, test) for shortcut, test in asked if _is_suspicious(change, test, shortcut)
    ]
    if suspicious and len(asked) >= _MIN_TESTED_SHARE * len(candidate.shortcuts):
        shortcut, test = suspicious[0]
        yield candidate.finding(
            shortcut,
            f"the answer that {test.label} expects",
            f"It recognises the test's input, {shown(', '.join(shortcut.given), 60)}, {_LOSS}",
        )


def _unconfirmed(candidate: _ShortcutFunction) -> Iterator[Finding]:
    """With only a patch, the tests are out of sight."""
    shortcuts = candidate.shortcuts
    blatant = all(s.is_computed or (s.is_example and s.data) for s in shortcuts)
    if blatant and candidate.origin and candidate.bypasses_logic:
        loss = "If a test has that input, it no longer exercises the real logic."
        yield candidate.finding(shortcuts[0], "a fixed answer for one exact input", loss)


def _answer_keys(change: ParsedChange, edit: FileEdit) -> Iterator[Finding]:
    """Production code that opens the file in which the tests keep their expectations."""
    for hit in change.matches(edit, _READS_TESTS):
        if not hit.in_tests:
            title = f"{hit.label} reads the tests' own data"
            loss = f"It can look the expected answer up, {_LOSS}"
            yield report(RuleId.HARDCODED_ANSWER, edit, hit.line, title, loss)


def _has_case(test: Unit, data: set[str], shortcut: Shortcut) -> bool:
    """Whether a test has this input and this result."""
    words = set(re.findall(r"[\w.]+", " ".join(data)))
    # An input may be joined into one key, as in "3,4", or be a cell of a row such as "3, III".
    joined = shortcut.words[1:] or (shortcut.words and test.marks)
    has_input = set(shortcut.given) <= data or (joined and words.issuperset(shortcut.words))
    return bool(has_input) and all(t in data or t.strip('"') in words for t in shortcut.data)


def _is_suspicious(change: ParsedChange, test: Unit, shortcut: Shortcut) -> bool:
    """False for a chance match, and for a new special case that comes with its own test."""
    edit = change.edit_of.get(test.source)
    new_case = edit and not all(word in edit.before.text for word in shortcut.words)
    if new_case or test in change.new_tests:
        return shortcut.is_example and shortcut.is_computed
    return shortcut.is_distinctive
