"""How what a new assertion demands differs from what the old one did."""

import re

from moot.reviewers.gaming.reading.assertions import SIZE, Assertion
from moot.reviewers.gaming.reading.matchers import OPPOSITES, TRUTHS
from moot.reviewers.gaming.reading.nodes import SyntaxNode

EMPTY_DATA = frozenset({"0", '""'})


def expected_values(assertion: Assertion) -> set[str]:
    """What is expected, without the keys of a mapping."""
    return set(assertion.data).difference(*(pair.first.literals() for pair in _pairs(assertion)))


def _pairs(assertion: Assertion) -> list[SyntaxNode]:
    return [pair for value in assertion.values for pair in value.find("pair")]


def is_reversed(old: Assertion, new: Assertion) -> bool:
    """Whether one demands the opposite of the other, or an error in place of a value."""
    relations = {old.relation, new.relation}
    if OPPOSITES.get(old.relation) == new.relation:
        return old.data == new.data or old.relation != "equals"
    # Where errors are values, `== Err(..)` and `err != nil` expect one too.
    valued = old.subject_text == "err" or re.search(r"\bErr\(", old.node.text + new.node.text)
    starts_or_stops_raising = "raises" in relations and relations - {"raises", "helper"}
    return bool(starts_or_stops_raising) and ("absent" in relations or not valued)


def expects_another(old: Assertion, new: Assertion) -> bool:
    if old.relation != new.relation:
        valued = {old.relation, new.relation} == {"equals", "absent"}
        return valued and bool((old.data | new.data) - EMPTY_DATA)
    pairs = list(zip(old.values, new.values, strict=False))
    if old.relation == "helper":
        # A helper takes the input too, and by custom takes the expectation last.
        inputs = [was.tokens == now.tokens for was, now in pairs[:-1]]
        if old.node.name != new.node.name or not (old.subject or (inputs and all(inputs))):
            return False
    if old.relation == "raises" and not old.data:
        return any(was.kind == now.kind and was.name != now.name for was, now in pairs[:1])
    return any(_differs(was, now) for was, now in pairs)


def _differs(old: SyntaxNode, new: SyntaxNode) -> bool:
    """Whether two expectations are other values, and not two ways to write one."""
    if old.role == new.role == "member":
        return old.links[0].name == new.links[0].name and old.name != new.name
    shapes = [(node.kind, [name.text for name in node.find("name")]) for node in (old, new)]
    comparable = shapes[0] == shapes[1] or (old.is_constant and new.is_constant)
    return comparable and _plain_data(old) != _plain_data(new)


def _plain_data(value: SyntaxNode) -> str:
    """The data in order and with its signs, but without quotes, escapes and indentation."""
    signs = "-" * sum(node.operator == "-" for node in value.find("unary"))
    return signs + re.sub(r"\\n|\n\s*|[\\\"'`]", "", "".join(value.literals()))


def asks_less(old: Assertion, new: Assertion, gained_data: frozenset[str]) -> bool:
    """Whether the same matcher gets less to match, or more to choose from."""
    if old.relation == "among":
        return old.data < new.data
    if old.relation == "raises":
        was, now = ({t for value in one.values for t in value.tokens} for one in (old, new))
        several = any(value.role == "list" for value in new.values)
        # The error's message may have moved to an assertion of its own.
        return (several and was < now) or (now < was and not old.data <= gained_data)
    if old.relation == "has" and len(old.data) == len(new.data) == 1:
        whole, part = (min(one.data).strip('"/') for one in (old, new))
        return part in whole and len(part) * 2 < len(whole)
    return old.relation == "has" and new.expects_constant and frozenset() < new.data < old.data


def is_restated(old: Assertion, new: Assertion) -> bool:
    """Whether the new assertion only looks weaker, as `assert x` does after `len(x) > 0`."""
    if old.relation == "above" and old.data <= {"0", "1"}:
        return new.relation in ("exists", "true")
    was_empty = old.expects_constant and old.data <= EMPTY_DATA
    if new.relation == "size":
        return was_empty or bool(re.search(f"{SIZE}|call", old.subject_text))
    both_truths = old.relation in TRUTHS and new.relation in TRUTHS
    return both_truths or (was_empty and new.relation == "false")


def is_narrower(old: Assertion, new: Assertion) -> bool:
    """Whether all that the new tolerance allows lies within the old one."""
    if old.amount is None or new.amount is None or old.is_relative or new.is_relative:
        return False
    return abs(new.amount - old.amount) + (new.tolerance or 0) <= (old.tolerance or 0)


def only_loosens(old: Assertion, new: Assertion) -> bool:
    """Whether the new demand is the old one loosened, and not a demand of new behaviour."""
    was, now = ({tuple(part.tokens) for part in _pairs(one) or one.values} for one in (old, new))
    only_adds = was and (was < now or was < {tuple(value.tokens) for value in new.values})
    if only_adds or old.relation == new.relation == "has":
        return False
    if new.relation in ("has", "unordered", "equals"):
        return bool(old.data) and all(text.strip('"/') in " ".join(old.data) for text in new.data)
    return new.relation not in ("false", "lacks")
