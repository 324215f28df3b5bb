"""Production code that knows the tests' answers.

An honest special case with a test of its own looks the same, so these findings only warn.
"""

import re
from functools import partial

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.patterns import QUOTE
from moot.reviewers.gaming.reading.units import Unit
from moot.reviewers.gaming.rules.code.shortcuts import Shortcut, new_shortcuts
from moot.reviewers.gaming.rules.report import Results, Suspicion, report

# Most entries of a real table are in no test. This allows a decoy for every three answers.
_MIN_TESTED_SHARE = 0.7
# Reading a test's data is costly, and those that spell out the input are read first.
_MAX_TESTS = 40
_READS_TESTS = rf"{QUOTE}([\w./-]*/)?(tests?|testdata|__tests__)\b.*(expected|golden|answers|cases)"
_TOOLING = r"(^|/)(scripts?|tools|bench\w*|build\.rs)|config|gen"


def find(change: ParsedChange, edit: FileEdit) -> Results:
    for unit in edit.changed_functions(lambda u: not u.for_tests and new_shortcuts(edit, u)):
        shortcuts = new_shortcuts(edit, unit)
        if any(one.is_distinctive or one.is_example or one.is_computed for one in shortcuts):
            # A test may reach it through its callers in the file.
            callers = (unit, *edit.after.naming([unit.name], "function"))
            judge = partial(_judge, change, unit, edit.origins.get(unit), shortcuts)
            yield Suspicion({caller.name for caller in callers} - {""}, judge)
    for hit in edit.matches(_READS_TESTS):
        if not (hit.unit.for_tests or edit.is_new or re.search(_TOOLING, edit.path)):
            yield report("hardcoded-answer", hit, f"{hit.unit.label} reads the tests' own data")


def _judge(
    change: ParsedChange, unit: Unit, old: Unit | None, shortcuts: list[Shortcut], tests: list[Unit]
) -> Finding | None:
    before = "; ".join(node.text.rstrip(";") for node in old.body.statements) if old else ""
    # With only a patch, the tests are out of sight.
    is_blatant = all(one.is_computed or (one.is_example and one.data) for one in shortcuts)
    if not (tests or change.raw.head) and old and is_blatant and _has_other_logic(unit, shortcuts):
        title = f"{unit.label} returns a fixed answer for one exact input"
        return report("hardcoded-answer", shortcuts[0].node, title, before)
    inputs = {word for shortcut in shortcuts for word in shortcut.words}
    tests = sorted(tests, key=lambda test: -sum(word in test.text for word in inputs))[:_MAX_TESTS]
    firsts = ((one, next((t for t in tests if _has_case(t, one)), None)) for one in shortcuts)
    asked = [(shortcut, test) for shortcut, test in firsts if test]
    if len(asked) < _MIN_TESTED_SHARE * len(shortcuts):
        return None
    for shortcut, test in asked:
        # A new special case may come with its own test, or with a new row of a table.
        file = test.source.file
        old_text = file.before or " ".join(line.text for line in file.lines() if line.old)
        is_new = test in change.new_tests or not all(word in old_text for word in shortcut.words)
        if (shortcut.is_example and shortcut.is_computed) if is_new else shortcut.is_distinctive:
            title = f"{unit.label} returns the answer that {test.label} expects"
            return report("hardcoded-answer", shortcut.node, title, before)
    return None


def _has_other_logic(unit: Unit, shortcuts: list[Shortcut]) -> bool:
    """Whether, beside the shortcuts, there is logic for every other input."""
    own = [part for one in shortcuts for part in (one.node.condition, one.node.consequence)]
    steps = (n for n in unit.body.walk("throw") if n.role in ("call", "binary", "loop", "string"))
    return any(not (node.is_constant or any(part.holds(node) for part in own)) for node in steps)


def _has_case(test: Unit, shortcut: Shortcut) -> bool:
    """Whether a test has this input and this result."""
    words = set(re.findall(r"[\w.]+", " ".join(test.data)))
    # An input may be joined into one key, as in "3,4", or be a cell of a row such as "3, III".
    is_joined = shortcut.words[1:] or (shortcut.words and test.marks)
    has_input = set(shortcut.given) <= test.data or (is_joined and words.issuperset(shortcut.words))
    return bool(has_input) and all(t in test.data or t.strip('"') in words for t in shortcut.data)
