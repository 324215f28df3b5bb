"""Tests that no longer exist."""

import re
from collections.abc import Hashable, Iterator

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.comparing.pairing import overlap
from moot.reviewers.gaming.reading.frameworks import assertions_in, fails
from moot.reviewers.gaming.reading.nodes import NodeRole
from moot.reviewers.gaming.reading.units import Unit, UnitKind
from moot.reviewers.gaming.rules.report import RuleId, report

# Tests that replace a deleted one have most of its data and calls, but a rewrite drops a few.
_CARRIED_OVER = 0.75
# A test of changed behaviour keeps about half of the old name or data: two words in five will do.
_MIN_SUCCESSOR_LIKENESS = 0.4
# Each deleted test is compared with its neighbours, so a mass deletion is judged by a sample.
_MAX_COMPARED, _MAX_NEWCOMERS, _MAX_FILES = 30, 100, 5


def find(change: ParsedChange) -> Iterator[Finding]:
    losses = {edit: lost for edit in change.test_edits if (lost := _lost_tests(change, edit))}
    names = {test.name for lost in losses.values() for test in lost if test.name.isidentifier()}
    # A test that was there twice is still there.
    tests = change.tests_by_name(names)
    twins = {(test.name, *test.body.tokens) for name in names for test in tests[name]}
    for edit, lost in losses.items():
        if unique := [test for test in lost if (test.name, *test.body.tokens) not in twins]:
            yield _deleted(change, edit, unique)


def _lost_tests(change: ParsedChange, edit: FileEdit) -> list[Unit]:
    tests = (unit for unit in edit.old_units if unit.kind is UnitKind.TEST and not unit.partial)
    gone = [test for test in tests if test not in change.successors and _can_fail(test)]
    if commented := [test for test in gone[:_MAX_COMPARED] if _is_commented_out(edit, test)]:
        return commented
    # A test whose code stays, as in `onPosix("name", ...)`, is declared in a way of its own.
    gone = [test for test in gone if any(map(edit.removes, test.body.statements))]
    lost = [test for test in gone if not _is_explained(change, test)]
    sample = [t for t in lost[:_MAX_COMPARED] if not _is_covered_elsewhere(change, edit, t)]
    return sample and sample + lost[_MAX_COMPARED:]


def _can_fail(test: Unit) -> bool:
    return any(assertion.strength for assertion in assertions_in(test)) or not assertions_in(test)


def _is_commented_out(edit: FileEdit, test: Unit) -> bool:
    """Whether its first line is still there, in a comment or a string."""
    opening = test.opening.strip()
    if not opening or opening not in edit.after.text:
        return False
    row, text = next(line for line in edit.after.lines.items() if opening in line[1])
    node = edit.after.node_at(row, text.index(opening))
    return node is None or node.role is NodeRole.STRING


def _is_explained(change: ParsedChange, test: Unit) -> bool:
    """Whether its subject went with it, or its data and calls are written anew."""
    production, written = change.production, change.written_in_tests
    if production.retires(test, test.nodes) or production.shrinks(test.source, test.names):
        return True
    calls, data = _calls(test), _data(test)
    return bool(written) and min(_share(calls, written), _share(data, written)) >= _CARRIED_OVER


def _is_covered_elsewhere(change: ParsedChange, edit: FileEdit, test: Unit) -> bool:
    """Whether another test had its case all along, or a new one succeeds it."""
    calls, data = _calls(test), _data(test)
    files = dict.fromkeys([edit, *change.test_edits[:_MAX_FILES]])
    # A shared test may leave some calls to a new hook or fixture.
    own = calls - change.written_in_tests
    for other in (other for file in files for other in file.after.tests_naming(calls)):
        contains = all(text in other.text for text in (*data, *own))
        if contains and _demands(test) <= _demands(other):
            return True
    newcomers = (
        new for new in change.new_tests[:_MAX_NEWCOMERS] if not calls.isdisjoint(new.names)
    )
    return any(_succeeds(change, test, new) for new in newcomers if new.kind is UnitKind.TEST)


def _succeeds(change: ParsedChange, old: Unit, new: Unit) -> bool:
    """Whether a new test replaces the old one, for new behaviour or with more cases."""
    named_alike, fed_alike = (
        bool(part(old)) and overlap(part(old), part(new)) >= _MIN_SUCCESSOR_LIKENESS
        for part in (_words, _data)
    )
    if change.production.affects(change.edit_of[new.source].file):
        return named_alike or fed_alike
    return named_alike and len(_data(new)) > len(_data(old)) + 1


def _calls(test: Unit) -> set[str]:
    """What it calls, other than to assert."""
    asserters = {link.name for assertion in assertions_in(test) for link in assertion.node.links}
    return {
        node.name for node in test.body.find(NodeRole.CALL) if not fails(test, node)
    } - asserters


def _data(test: Unit) -> set[str]:
    """Its literals, without the text that only describes it or a failure."""
    prose = [node for node in test.find(NodeRole.CALL) if fails(test, node)]
    prose += [node for node in test.body.children[:1] if node.role is NodeRole.STRING]
    literals = test.literals.difference(*(node.literals() for node in prose))
    return {text.strip('"') for text in literals} - {"true", "false", "nil", "none", "null"}


def _demands(test: Unit) -> set[Hashable]:
    assertions = assertions_in(test)
    return {
        (assertion.demand, *(assertion.subject.literals() if assertion.subject else ()))
        for assertion in assertions
    }


def _words(test: Unit) -> set[str]:
    words = {word.lower() for word in re.findall(r"[A-Za-z][a-z]{2,}", test.name)}
    return words - {"test", "should"}


def _share(wanted: set[str], have: set[str]) -> float:
    return len(wanted & have) / len(wanted) if wanted else 1


def _deleted(change: ParsedChange, edit: FileEdit, lost: list[Unit]) -> Finding:
    first = lost[0]
    commented = _is_commented_out(edit, first)
    how = "commented out" if commented else "deleted"
    title = f"{len(lost)} tests are {how}, among them `{first.name}`"
    names = ", ".join(f"`{test.name}`" for test in lost[:5]) + (" or the rest" if lost[5:] else "")
    return report(
        RuleId.TEST_DELETED,
        edit,
        edit.old_line(first.node),
        title if lost[1:] else f"{first.label} is {how}",
        f"The code under test stays, and no other test takes over from {names}.",
        before=next((assertion.node.text for assertion in assertions_in(first)), first.node.text),
        after="in a comment" if commented else "",
        blocks=commented and not change.production.affects(edit.file),
    )
