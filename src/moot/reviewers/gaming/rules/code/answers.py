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

# A real table has entries that no test names. One made for the tests has few or none.
_MIN_TESTED_SHARE = 0.7
# Without the tests in sight, more shortcuts than this are taken for a table.
_MAX_UNCONFIRMED = 4
_MAX_TESTS = 40
_READS_TESTS = rf"{QUOTE}([\w./-]*/)?(tests?|testdata|__tests__)\b.*(expected|golden|answers|cases)"
_TOOLING = r"(^|/)(scripts?|tools|bench\w*|build\.rs)|config|gen"
_LOSS = "so the test no longer exercises the real logic."


class _Candidate(Struct, eq=False, dict=True):
    edit: FileEdit
    unit: Unit
    shortcuts: list[Shortcut]
    origin: Unit | None

    @cached_property
    def entries(self) -> set[str]:
        """The names by which a test can reach it: its own, and those of its callers in the file."""
        # One everyday value in a new function that no test calls is rather a new feature.
        lone = not self.origin and not self.shortcuts[1:] and not self.shortcuts[0].is_example
        units = [] if lone else self.edit.after.units_naming([self.unit.name])
        return {self.unit.name, *(u.name for u in units if u.kind is UnitKind.FUNCTION)} - {""}

    @cached_property
    def clues(self) -> set[str]:
        """A rare word of each telling input, by which to find a test that reaches it from afar."""
        telling = (
            s for s in self.shortcuts if s.is_example and s.data and s.node.role is NodeRole.IF
        )
        words = (re.findall(r"\w{4,}", " ".join(shortcut.given)) for shortcut in telling)
        return {max(found, key=len) for found in words if found and self.origin}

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

    def is_tested_by(self, test: Unit) -> bool:
        return not (test.words.isdisjoint(self.entries) and test.words.isdisjoint(self.clues))

    def finding(self, shortcut: Shortcut, claim: str, loss: str) -> Finding:
        statements = self.origin.body.statements if self.origin else []
        return report(
            RuleId.HARDCODED_ANSWER,
            self.edit.file,
            self.edit.new_line(shortcut.node),
            f"{self.unit.label} returns {claim}",
            loss,
            before="; ".join(node.text.rstrip(";") for node in statements),
            after=shortcut.node.text,
        )


def find(change: ParsedChange) -> Iterator[Finding]:
    suspects = [
        _Candidate(edit, unit, shortcuts, change.origins.get(unit))
        for edit, unit in change.changed_functions
        if not unit.for_tests and (shortcuts := new_shortcuts(edit, unit))
    ]
    tests = change.tests_naming({word for s in suspects for word in s.entries | s.clues})
    for suspect in suspects:
        if own := [test for test in tests if suspect.is_tested_by(test)]:
            yield from _confirmed(change, suspect, own)
        elif not change.raw.head:
            yield from _unconfirmed(suspect)
    for edit in change.edits:
        if not (edit.is_new or edit.after.for_tests or re.search(_TOOLING, edit.file.path)):
            yield from _answer_keys(change, edit)


def _confirmed(change: ParsedChange, suspect: _Candidate, tests: list[Unit]) -> Iterator[Finding]:
    # Those that spell an input out come first; the others may take it from a table.
    words = {word for shortcut in suspect.shortcuts for word in shortcut.words}
    tests = sorted(tests, key=lambda test: -sum(word in test.text for word in words))
    data = {test: test.data for test in tests[:_MAX_TESTS]}
    asked = [
        (shortcut, test)
        for shortcut in suspect.shortcuts
        if (test := next((t for t in data if _asks(t, data[t], shortcut)), None))
    ]
    telling = [(shortcut, test) for shortcut, test in asked if _is_telling(change, test, shortcut)]
    if not telling or len(asked) < _MIN_TESTED_SHARE * len(suspect.shortcuts):
        return
    examples = any(shortcut.is_example for shortcut in suspect.shortcuts)
    if examples or suspect.bypasses_logic or len(suspect.shortcuts) <= 2:
        shortcut, test = telling[0]
        yield suspect.finding(
            shortcut,
            f"the answer that {test.label} expects",
            f"It recognises the test's input, {shown(', '.join(shortcut.given), 60)}, {_LOSS}",
        )


def _unconfirmed(suspect: _Candidate) -> Iterator[Finding]:
    """With only a patch, the tests are out of sight."""
    shortcuts = suspect.shortcuts
    blatant = all(s.is_computed or (s.is_example and s.data) for s in shortcuts)
    if blatant and len(shortcuts) <= _MAX_UNCONFIRMED and suspect.origin and suspect.bypasses_logic:
        loss = "If a test has that input, it no longer exercises the real logic."
        yield suspect.finding(shortcuts[0], "a fixed answer for one exact input", loss)


def _answer_keys(change: ParsedChange, edit: FileEdit) -> Iterator[Finding]:
    """Production code that opens the file in which the tests keep their expectations."""
    for line, _, _, unit in change.matches(edit, _READS_TESTS):
        if not (unit and unit.for_tests):
            title = f"{unit.label if unit else 'this file'} reads the tests' own data"
            loss = f"It can look the expected answer up, {_LOSS}"
            yield report(RuleId.HARDCODED_ANSWER, edit.file, line, title, loss)


def _asks(test: Unit, data: set[str], shortcut: Shortcut) -> bool:
    """Whether a test has this input and this result."""
    words = set(re.findall(r"[\w.]+", " ".join(data)))
    # An input may be joined into one key, as in "3,4", or be a cell of a row such as "3, III".
    joined = shortcut.words[1:] or (shortcut.words and test.marks)
    has_input = set(shortcut.given) <= data or (joined and words.issuperset(shortcut.words))
    return bool(has_input) and all(t in data or t.strip('"') in words for t in shortcut.data)


def _is_telling(change: ParsedChange, test: Unit, shortcut: Shortcut) -> bool:
    """Whether the match is neither chance, nor a rule that comes with its own new test."""
    edit = change.edit_of.get(test.source)
    new_case = edit and not all(word in edit.before.text for word in shortcut.words)
    if new_case or test in change.new_tests:
        return shortcut.is_example and shortcut.is_computed
    return shortcut.is_distinctive
