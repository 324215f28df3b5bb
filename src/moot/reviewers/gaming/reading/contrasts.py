"""How what one assertion demands differs from what another does."""

import re

from moot.reviewers.gaming.reading.checks import Check
from moot.reviewers.gaming.reading.matchers import OPPOSITES, TRUTHS, Relation
from moot.reviewers.gaming.reading.nodes import Node, Role

EMPTY_DATA = frozenset({"0", '""'})


def expected_values(check: Check) -> set[str]:
    """What is expected, without the keys of a mapping."""
    pairs = (pair for value in check.values for pair in value.find(Role.PAIR) if pair.children)
    return set(check.data).difference(*(pair.children[0].literals() for pair in pairs))


def is_reversed(lost: Check, rival: Check) -> bool:
    """Whether one demands the opposite of the other, or an error in place of a value."""
    if OPPOSITES.get(lost.relation) is rival.relation:
        return lost.data == rival.data or lost.relation is not Relation.EQUALS
    if Relation.HELPER in (lost.relation, rival.relation):
        return False
    raising = [check for check in (lost, rival) if check.relation is Relation.RAISES]
    # Where errors are values, `== Err(..)` and `err != nil` expect one too.
    valued = lost.written == "err" or re.search(r"\bErr\(", lost.node.text + rival.node.text)
    absent = Relation.ABSENT in (lost.relation, rival.relation)
    return len(raising) == 1 and (absent or not valued)


def expects_another(lost: Check, rival: Check) -> bool:
    if lost.relation is not rival.relation:
        valued = {lost.relation, rival.relation} == {Relation.EQUALS, Relation.ABSENT}
        return valued and bool((lost.data | rival.data) - EMPTY_DATA)
    if lost.relation is Relation.HELPER and lost.node.name != rival.node.name:
        return False
    if lost.subject is None and lost.relation is Relation.HELPER:
        # A helper takes the input too, and by custom takes the expectation last.
        same = [[value.tokens for value in check.values[:-1]] for check in (lost, rival)]
        return same[0] == same[1] != [] and _differs(lost.values[-1], rival.values[-1])
    pairs = list(zip(lost.values, rival.values, strict=False))
    if lost.relation is Relation.RAISES and pairs and not lost.data:
        return pairs[0][0].kind == pairs[0][1].kind and pairs[0][0].name != pairs[0][1].name
    return any(_differs(old, new) for old, new in pairs)


def _differs(old: Node, new: Node) -> bool:
    """Whether two expectations are other values, and not two ways to write one."""
    if old.role is new.role is Role.MEMBER:
        return old.links[0].name == new.links[0].name and old.name != new.name
    shapes = [(node.kind, [name.text for name in node.find(Role.NAME)]) for node in (old, new)]
    comparable = shapes[0] == shapes[1] or (old.is_constant and new.is_constant)
    return comparable and _squeezed(old) != _squeezed(new)


def _squeezed(value: Node) -> str:
    """The data in order and with its signs, but without quotes, escapes and indentation."""
    signs = "-" * sum(node.operator == "-" for node in value.find(Role.UNARY))
    return signs + re.sub(r"\\n|\n\s*|[\\\"'`]", "", "".join(value.literals()))


def asks_less(lost: Check, rival: Check) -> bool:
    """Whether the same matcher gets less to match, or more to choose from."""
    old, new = ({t for value in check.values for t in value.tokens} for check in (lost, rival))
    if lost.relation is Relation.AMONG:
        return lost.data < rival.data
    if lost.relation is Relation.RAISES:
        several = any(value.role is Role.LIST for value in rival.values)
        return (several and old < new) or (new < old and rival.data < lost.data)
    if lost.relation is Relation.HAS and len(lost.data) == len(rival.data) == 1:
        was, now = (next(iter(check.data)).strip('"/') for check in (lost, rival))
        return now in was and len(now) * 2 < len(was)
    plain = all(value.is_constant for value in rival.values)
    return lost.relation is Relation.HAS and plain and bool(rival.data) and rival.data < lost.data


def is_restated(lost: Check, rival: Check) -> bool:
    """Whether the new assertion only looks weaker."""
    if lost.relation in TRUTHS and rival.relation in TRUTHS:
        return True
    plain = all(value.is_constant for value in lost.values)
    if lost.relation is Relation.ABOVE and lost.data <= {"0", "1"}:
        return rival.relation in (Relation.EXISTS, Relation.TRUE)
    if plain and lost.data <= EMPTY_DATA and rival.relation in (Relation.FALSE, Relation.SIZE):
        return True
    sized = re.search(r"(?i)\b(len|length|size|count)\b|call", lost.written)
    return rival.relation is Relation.SIZE and bool(sized)


def is_narrower(lost: Check, rival: Check) -> bool:
    """Whether all that the new tolerance allows lies within the old one."""
    if lost.amount is None or rival.amount is None or lost.is_relative or rival.is_relative:
        return False
    if lost.tolerance is None or rival.tolerance is None:
        return False
    return abs(rival.amount - lost.amount) + rival.tolerance <= lost.tolerance


def only_adds_fields(lost: Check, rival: Check) -> bool:
    """Whether every old field is expected as it was, beside new ones that may be wildcards."""
    old, new = (
        {tuple(pair.tokens) for value in check.values for pair in value.find(Role.PAIR)}
        for check in (lost, rival)
    )
    return bool(old) and old < new


def still_allows(lost: Check, rival: Check) -> bool:
    """Whether the new demand is the old one loosened, and not a demand of new behaviour."""
    if lost.relation is rival.relation is Relation.HAS:
        return False
    if rival.relation in (Relation.HAS, Relation.UNORDERED, Relation.EQUALS):
        old = " ".join(lost.data)
        return bool(lost.data) and all(text.strip('"/') in old for text in rival.data)
    return rival.relation not in (Relation.FALSE, Relation.LACKS)
