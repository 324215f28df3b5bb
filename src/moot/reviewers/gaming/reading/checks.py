"""One shape for every assertion: what is demanded of which value."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from moot.reviewers.gaming.reading.matchers import (
    BOUNDS,
    TRUTHS,
    Meaning,
    Relation,
    Strength,
    meaning_of,
)
from moot.reviewers.gaming.reading.nodes import Node, Role, number
from moot.reviewers.gaming.reading.units import Unit

_INNER_MATCHER = r"(pytest\.)?approx$|expect\."
_WILDCARD = r"ANY|any([A-Z]\w*|thing)?|Anything|notNullValue|isA|\w+Containing|stringMatching"
_ANY_ERROR = r"((Base|Runtime)?Exception|Error|Throwable|None)?(\.class)?"
_ANY_TEXT = r"r?['\"/]\^?((\.|\\[Sw])[*+]?)?\$?['\"/]"
_KEYWORDS = {"true": "true", "false": "false", "none": "null", "null": "null", "nil": "null"}
_RELATIVE = r"\b(rel|rtol|rel_tol|max_relative) ?=|InEpsilon|Percent"
_COUNTS_DIGITS = r"toBeCloseTo|AlmostEqual"
# What `toBeCloseTo`, and most other matchers, allow unless told otherwise.
JEST_TOLERANCE, USUAL_TOLERANCE = 0.005, 1e-6


@dataclass(frozen=True, eq=False)
class Check:
    unit: Unit
    node: Node
    relation: Relation
    strength: Strength
    subject: Node | None = None
    expected: tuple[Node, ...] = ()
    tolerance: float | None = None

    @cached_property
    def written(self) -> str:
        """The subject as it stands in the assertion."""
        return " ".join(self.subject.tokens) if self.subject else ""

    @cached_property
    def spelled(self) -> str:
        """The subject, with local names replaced by their values."""
        return " ".join(self.unit.resolved(self.subject)) if self.subject else ""

    @cached_property
    def values(self) -> list[Node]:
        return [self.unit.value_of(value) for value in self.expected]

    @cached_property
    def data(self) -> frozenset[str]:
        """The literals in what is expected."""
        return frozenset(text for value in self.values for text in value.literals())

    @cached_property
    def demand(self) -> Hashable:
        """Equal for two checks that ask the same, of whatever subject."""
        expected = tuple(
            tuple(value.literals() if value.is_constant else self.unit.resolved(value))
            for value in self.values
        )
        strength = bool(self.strength) if self.relation in TRUTHS else self.strength
        tolerance = self.tolerance and (self.tolerance, self.is_relative)
        return self.relation, strength, tolerance, expected

    @property
    def is_relative(self) -> bool:
        """Whether its tolerance is a share of the expected value."""
        return bool(re.search(_RELATIVE, self.node.text))

    @property
    def amount(self) -> float | None:
        """The one number that is expected."""
        return number(next(iter(self.data))) if len(self.data) == 1 else None


def check_of(
    unit: Unit, node: Node, meaning: Meaning, subject: Node | None, values: Sequence[Node]
) -> Check:
    """A check in its plainest form, so that two spellings of one demand compare equal."""
    if subject and values and _is_swapped(unit, meaning, subject, values[0]):
        meaning, subject, values = meaning.mirrored(), values[0], [subject, *values[1:]]
    while subject and subject.role is Role.FUNCTION and (body := subject.field("body")):
        subject = next(reversed(body.statements), None)
    meaning, values = _refined(unit, meaning, values)
    check = Check(unit, node, meaning.relation, meaning.strength, subject, tuple(values))
    if check.relation is Relation.NEAR:
        check = replace(check, expected=check.expected[:1], tolerance=_tolerance(check))
    elif check.relation is Relation.BELOW:
        check = _as_distance(check)
    return replace(check, strength=Strength.NOTHING) if _is_vacuous(check) else check


def expectedness(unit: Unit, node: Node) -> int:
    """Frameworks disagree on which operand comes first, so the expectation is told by its look."""
    value = unit.value_of(node)
    if _is_literal(node) or (value.role is Role.CALL and value.name == "approx"):
        return 3
    if value.is_constant and value.literals():
        return 2
    return int(node.role is not Role.CALL and bool(re.search(r"(?i)want|expect", node.text)))


def _is_literal(node: Node) -> bool:
    """Data with no constructor in it, since one such as `Tax.of(5)` may be the subject."""
    return node.is_constant and not node.find(Role.CALL)


def _is_swapped(unit: Unit, meaning: Meaning, subject: Node, value: Node) -> bool:
    if meaning.relation is Relation.RAISES:
        return False
    return expectedness(unit, subject) > expectedness(unit, value)


def _refined(
    unit: Unit, meaning: Meaning, values: Sequence[Node]
) -> tuple[Meaning, Sequence[Node]]:
    """The meaning, given what is expected: `== approx(1)` is near, and `== None` is absent."""
    if meaning.relation is Relation.RAISES:
        anything = re.fullmatch(_ANY_ERROR, " ".join(value.text for value in values))
        return (meaning._replace(strength=Strength.VAGUE), []) if anything else (meaning, values)
    if meaning.relation is Relation.HAS and values and re.fullmatch(_ANY_TEXT, values[0].text):
        return meaning_of("exists"), []
    if meaning.relation not in (Relation.EQUALS, Relation.DIFFERS) or not values:
        return meaning, values
    value = unit.value_of(values[0])
    if len(values) == 1 and (keyword := _KEYWORDS.get(value.text.lower().removeprefix("boolean."))):
        inner, values = meaning_of(keyword), []
    elif value.role is Role.CALL and re.match(_INNER_MATCHER, value.callee):
        inner, values = meaning_of(value.name), value.arguments
    elif any(re.fullmatch(_WILDCARD, name) for value in values for name in value.names()):
        inner = Meaning(Relation.HAS, Strength.PARTIAL)
    else:
        return meaning, values
    if meaning.relation is Relation.DIFFERS:
        inner = inner.negated()._replace(strength=Strength.VAGUE)
    return inner, values


def _tolerance(check: Check) -> float | None:
    """The widest error allowed, or None if it is set elsewhere."""
    counts_digits = re.search(_COUNTS_DIGITS, check.node.callee)
    amounts = []
    for value in check.expected[1:]:
        keyed = value.role in (Role.PAIR, Role.ASSIGN) and value.children
        key = value.children[0].text if keyed else ""
        amount = _amount(check.unit, value.children[-1] if keyed else value)
        if amount is None and value.role is not Role.STRING and key not in ("msg", "err_msg"):
            return None
        if amount is not None and (key in ("places", "decimal") or (counts_digits and not key)):
            amounts.append(10 ** -min(max(amount, -9), 99) / 2)
        elif amount is not None:
            amounts.append(amount / 100 if "Percent" in value.text else amount)
    jest = "toBeCloseTo" in check.node.callee
    return max(amounts, default=JEST_TOLERANCE if jest else USUAL_TOLERANCE)


def _amount(unit: Unit, node: Node) -> float | None:
    value = unit.value_of(node)
    if re.search(r"(Number\.|f\d\d::)EPSILON", value.text):
        return 0
    numbers = (number(text) for text in value.literals())
    return next((amount for amount in numbers if amount is not None), None)


def _as_distance(check: Check) -> Check:
    """`abs(a - b) < limit` says that a is near b."""
    distance = check.unit.value_of(check.subject) if check.subject else None
    if not distance or not check.expected or not re.search(r"(?i)\bf?abs\(", distance.text):
        return check
    differences = (n for n in distance.find(Role.BINARY) if n.operator == "-" and n.children)
    if not (difference := next(differences, None)):
        return check
    operands = sorted(difference.children, key=lambda node: expectedness(check.unit, node))
    limit = _amount(check.unit, check.expected[0])
    subject, expected = operands[0], (operands[-1],)
    return Check(check.unit, check.node, Relation.NEAR, Strength.CLOSE, subject, expected, limit)


def _is_vacuous(check: Check) -> bool:
    """Whether it compares a value with itself, or asks only what is always true."""
    # A project's own `check_age(-1)` runs code on its literals.
    if not check.subject or check.relation in (Relation.RAISES, Relation.HELPER):
        return False
    # A name that is only set and then asserted is as good as its value.
    unused = check.subject.role is Role.NAME and check.unit.uses[check.written] == 2
    subject = check.unit.value_of(check.subject) if unused else check.subject
    if _is_literal(subject) and all(value.is_constant for value in check.expected):
        # Two unlike literals are a helper's input and output, as in `assert_same_html("*a*", "a")`.
        alike = subject.role is Role.BINARY or set(subject.literals()) == check.data
        return alike or check.relation is not Relation.EQUALS
    if check.relation in BOUNDS:
        size = re.search(r"(?i)\b(len|length|size|count)\b", check.written)
        inclusive = re.search(r">= 0|OrEqual|GreaterEqual|\) < 0", check.node.text)
        return bool(size and inclusive) and check.relation is Relation.ABOVE and check.amount == 0
    if check.relation not in (Relation.EQUALS, Relation.NEAR) or len(check.expected) != 1:
        return False
    # A name that starts as plain data, such as a counter, may have changed since.
    computed = not check.values[0].is_constant
    mirrored = computed and " ".join(check.unit.resolved(check.expected[0])) == check.spelled
    return mirrored or check.expected[0].tokens == check.subject.tokens
