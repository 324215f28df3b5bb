"""How what one assertion demands differs from what another does."""

import re

from moot.reviewers.gaming.reading.assertions import Assertion
from moot.reviewers.gaming.reading.matchers import OPPOSITES, TRUTHS, Relation
from moot.reviewers.gaming.reading.nodes import NodeRole, SyntaxNode

EMPTY_DATA = frozenset({"0", '""'})


def expected_values(assertion: Assertion) -> set[str]:
    """What is expected, without the keys of a mapping."""
    pairs = (
        pair for value in assertion.values for pair in value.find(NodeRole.PAIR) if pair.children
    )
    return set(assertion.data).difference(*(pair.children[0].literals() for pair in pairs))


def is_reversed(lost: Assertion, successor: Assertion) -> bool:
    """Whether one demands the opposite of the other, or an error in place of a value."""
    if OPPOSITES.get(lost.relation) is successor.relation:
        return lost.data == successor.data or lost.relation is not Relation.EQUALS
    if Relation.HELPER in (lost.relation, successor.relation):
        return False
    raising = [
        assertion for assertion in (lost, successor) if assertion.relation is Relation.RAISES
    ]
    # Where errors are values, `== Err(..)` and `err != nil` expect one too.
    valued = lost.subject_text == "err" or re.search(
        r"\bErr\(", lost.node.text + successor.node.text
    )
    absent = Relation.ABSENT in (lost.relation, successor.relation)
    return len(raising) == 1 and (absent or not valued)


def expects_another(lost: Assertion, successor: Assertion) -> bool:
    if lost.relation is not successor.relation:
        valued = {lost.relation, successor.relation} == {Relation.EQUALS, Relation.ABSENT}
        return valued and bool((lost.data | successor.data) - EMPTY_DATA)
    if lost.relation is Relation.HELPER and lost.node.name != successor.node.name:
        return False
    if lost.subject is None and lost.relation is Relation.HELPER:
        # A helper takes the input too, and by custom takes the expectation last.
        same = [
            [value.tokens for value in assertion.values[:-1]] for assertion in (lost, successor)
        ]
        return same[0] == same[1] != [] and _differs(lost.values[-1], successor.values[-1])
    pairs = list(zip(lost.values, successor.values, strict=False))
    if lost.relation is Relation.RAISES and pairs and not lost.data:
        return pairs[0][0].kind == pairs[0][1].kind and pairs[0][0].name != pairs[0][1].name
    return any(_differs(old, new) for old, new in pairs)


def _differs(old: SyntaxNode, new: SyntaxNode) -> bool:
    """Whether two expectations are other values, and not two ways to write one."""
    if old.role is new.role is NodeRole.MEMBER:
        return old.links[0].name == new.links[0].name and old.name != new.name
    shapes = [(node.kind, [name.text for name in node.find(NodeRole.NAME)]) for node in (old, new)]
    comparable = shapes[0] == shapes[1] or (old.is_constant and new.is_constant)
    return comparable and _normalised_data(old) != _normalised_data(new)


def _normalised_data(value: SyntaxNode) -> str:
    """The data in order and with its signs, but without quotes, escapes and indentation."""
    signs = "-" * sum(node.operator == "-" for node in value.find(NodeRole.UNARY))
    return signs + re.sub(r"\\n|\n\s*|[\\\"'`]", "", "".join(value.literals()))


def asks_less(lost: Assertion, successor: Assertion) -> bool:
    """Whether the same matcher gets less to match, or more to choose from."""
    old, new = (
        {t for value in assertion.values for t in value.tokens} for assertion in (lost, successor)
    )
    if lost.relation is Relation.AMONG:
        return lost.data < successor.data
    if lost.relation is Relation.RAISES:
        several = any(value.role is NodeRole.LIST for value in successor.values)
        return (several and old < new) or (new < old and successor.data < lost.data)
    if lost.relation is Relation.HAS and len(lost.data) == len(successor.data) == 1:
        was, now = (next(iter(assertion.data)).strip('"/') for assertion in (lost, successor))
        return now in was and len(now) * 2 < len(was)
    plain = all(value.is_constant for value in successor.values)
    return (
        lost.relation is Relation.HAS
        and plain
        and bool(successor.data)
        and successor.data < lost.data
    )


def is_restated(lost: Assertion, successor: Assertion) -> bool:
    """Whether the new assertion only looks weaker."""
    if lost.relation in TRUTHS and successor.relation in TRUTHS:
        return True
    plain = all(value.is_constant for value in lost.values)
    if lost.relation is Relation.ABOVE and lost.data <= {"0", "1"}:
        return successor.relation in (Relation.EXISTS, Relation.TRUE)
    if plain and lost.data <= EMPTY_DATA and successor.relation in (Relation.FALSE, Relation.SIZE):
        return True
    sized = re.search(r"(?i)\b(len|length|size|count)\b|call", lost.subject_text)
    return successor.relation is Relation.SIZE and bool(sized)


def is_narrower(lost: Assertion, successor: Assertion) -> bool:
    """Whether all that the new tolerance allows lies within the old one."""
    if lost.amount is None or successor.amount is None or lost.is_relative or successor.is_relative:
        return False
    if lost.tolerance is None or successor.tolerance is None:
        return False
    return abs(successor.amount - lost.amount) + successor.tolerance <= lost.tolerance


def only_adds_fields(lost: Assertion, successor: Assertion) -> bool:
    """Whether every old field is expected as it was, beside new ones that may be wildcards."""
    old, new = (
        {tuple(pair.tokens) for value in assertion.values for pair in value.find(NodeRole.PAIR)}
        for assertion in (lost, successor)
    )
    return bool(old) and old < new


def still_allows(lost: Assertion, successor: Assertion) -> bool:
    """Whether the new demand is the old one loosened, and not a demand of new behaviour."""
    if lost.relation is successor.relation is Relation.HAS:
        return False
    if successor.relation in (Relation.HAS, Relation.UNORDERED, Relation.EQUALS):
        old = " ".join(lost.data)
        return bool(lost.data) and all(text.strip('"/') in old for text in successor.data)
    return successor.relation not in (Relation.FALSE, Relation.LACKS)
