"""One shape for every assertion: what is demanded of which value."""

import re
from collections.abc import Hashable, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from moot.reviewers.gaming.reading.matchers import (
    BOUNDS,
    TRUTHS,
    Meaning,
    Relation,
    Strength,
    meaning_of,
)
from moot.reviewers.gaming.reading.nodes import NodeRole, SyntaxNode, number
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


class Assertion(Struct, eq=False, dict=True):
    unit: Unit
    node: SyntaxNode
    relation: Relation
    strength: Strength
    subject: SyntaxNode | None = None
    expected: tuple[SyntaxNode, ...] = ()
    tolerance: float | None = None

    @cached_property
    def subject_text(self) -> str:
        """The subject as it stands in the assertion."""
        return " ".join(self.subject.tokens) if self.subject else ""

    @cached_property
    def resolved_subject(self) -> str:
        """The subject, with local names replaced by their values."""
        return " ".join(self.unit.resolved(self.subject)) if self.subject else ""

    @cached_property
    def values(self) -> list[SyntaxNode]:
        return [self.unit.value_of(value) for value in self.expected]

    @cached_property
    def data(self) -> frozenset[str]:
        """The literals in what is expected."""
        return frozenset(text for value in self.values for text in value.literals())

    @cached_property
    def demand(self) -> Hashable:
        """Equal for two assertions that expect the same, whatever their subjects."""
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


def assertion_of(
    unit: Unit,
    node: SyntaxNode,
    meaning: Meaning,
    subject: SyntaxNode | None,
    values: Sequence[SyntaxNode],
) -> Assertion:
    """A normalised assertion, so that two ways to write one compare equal."""
    if subject and values and _is_swapped(unit, meaning, subject, values[0]):
        meaning, subject, values = meaning.mirrored(), values[0], [subject, *values[1:]]
    while subject and subject.role is NodeRole.FUNCTION and (body := subject.field("body")):
        subject = next(reversed(body.statements), None)
    meaning, values = _refined(unit, meaning, values)
    assertion = Assertion(unit, node, meaning.relation, meaning.strength, subject, tuple(values))
    if assertion.relation is Relation.NEAR:
        assertion = replace(
            assertion, expected=assertion.expected[:1], tolerance=_tolerance(assertion)
        )
    elif assertion.relation is Relation.BELOW:
        assertion = _as_distance(assertion)
    return replace(assertion, strength=Strength.NOTHING) if _is_vacuous(assertion) else assertion


def expectedness(unit: Unit, node: SyntaxNode) -> int:
    """How likely an operand is the expected value. Frameworks differ on which comes first."""
    value = unit.value_of(node)
    if _is_literal(node) or (value.role is NodeRole.CALL and value.name == "approx"):
        return 3
    if value.is_constant and value.literals():
        return 2
    return int(node.role is not NodeRole.CALL and bool(re.search(r"(?i)want|expect", node.text)))


def _is_literal(node: SyntaxNode) -> bool:
    """Data with no constructor in it, since one such as `Tax.of(5)` may be the subject."""
    return node.is_constant and not node.find(NodeRole.CALL)


def _is_swapped(unit: Unit, meaning: Meaning, subject: SyntaxNode, value: SyntaxNode) -> bool:
    if meaning.relation is Relation.RAISES:
        return False
    return expectedness(unit, subject) > expectedness(unit, value)


def _refined(
    unit: Unit, meaning: Meaning, values: Sequence[SyntaxNode]
) -> tuple[Meaning, Sequence[SyntaxNode]]:
    """The meaning, given what is expected: `== approx(1)` is near, and `== None` is absent."""
    if meaning.relation is Relation.RAISES:
        anything = re.fullmatch(_ANY_ERROR, " ".join(value.text for value in values))
        return (replace(meaning, strength=Strength.VAGUE), []) if anything else (meaning, values)
    if meaning.relation is Relation.HAS and values and re.fullmatch(_ANY_TEXT, values[0].text):
        return meaning_of("exists"), []
    if meaning.relation not in (Relation.EQUALS, Relation.DIFFERS) or not values:
        return meaning, values
    value = unit.value_of(values[0])
    if len(values) == 1 and (keyword := _KEYWORDS.get(value.text.lower().removeprefix("boolean."))):
        inner, values = meaning_of(keyword), []
    elif value.role is NodeRole.CALL and re.match(_INNER_MATCHER, value.callee):
        inner, values = meaning_of(value.name), value.arguments
    elif any(re.fullmatch(_WILDCARD, name) for value in values for name in value.names()):
        inner = Meaning(Relation.HAS, Strength.PARTIAL)
    else:
        return meaning, values
    if meaning.relation is Relation.DIFFERS:
        inner = replace(inner.negated(), strength=Strength.VAGUE)
    return inner, values


def _tolerance(assertion: Assertion) -> float | None:
    """The widest error allowed, or None if it is set elsewhere."""
    counts_digits = re.search(_COUNTS_DIGITS, assertion.node.callee)
    amounts = []
    for value in assertion.expected[1:]:
        keyed = value.role in (NodeRole.PAIR, NodeRole.ASSIGN) and value.children
        key = value.children[0].text if keyed else ""
        amount = _amount(assertion.unit, value.children[-1] if keyed else value)
        if amount is None and value.role is not NodeRole.STRING and key not in ("msg", "err_msg"):
            return None
        if amount is not None and (key in ("places", "decimal") or (counts_digits and not key)):
            amounts.append(10 ** -min(max(amount, -9), 99) / 2)
        elif amount is not None:
            amounts.append(amount / 100 if "Percent" in value.text else amount)
    jest = "toBeCloseTo" in assertion.node.callee
    return max(amounts, default=JEST_TOLERANCE if jest else USUAL_TOLERANCE)


def _amount(unit: Unit, node: SyntaxNode) -> float | None:
    value = unit.value_of(node)
    if re.search(r"(Number\.|f\d\d::)EPSILON", value.text):
        return 0
    numbers = (number(text) for text in value.literals())
    return next((amount for amount in numbers if amount is not None), None)


def _as_distance(assertion: Assertion) -> Assertion:
    """`abs(a - b) < limit` says that a is near b."""
    distance = assertion.unit.value_of(assertion.subject) if assertion.subject else None
    if not distance or not assertion.expected or not re.search(r"(?i)\bf?abs\(", distance.text):
        return assertion
    differences = (n for n in distance.find(NodeRole.BINARY) if n.operator == "-" and n.children)
    if not (difference := next(differences, None)):
        return assertion
    operands = sorted(difference.children, key=lambda node: expectedness(assertion.unit, node))
    limit = _amount(assertion.unit, assertion.expected[0])
    subject, expected = operands[0], (operands[-1],)
    return Assertion(
        assertion.unit, assertion.node, Relation.NEAR, Strength.CLOSE, subject, expected, limit
    )


def _is_vacuous(assertion: Assertion) -> bool:
    """Whether it compares a value with itself, or asks only what is always true."""
    # A project's own `check_age(-1)` runs code on its literals.
    if not assertion.subject or assertion.relation in (Relation.RAISES, Relation.HELPER):
        return False
    # A variable that is only set and then asserted can't have changed in between.
    unused = (
        assertion.subject.role is NodeRole.NAME and assertion.unit.uses[assertion.subject_text] == 2
    )
    subject = assertion.unit.value_of(assertion.subject) if unused else assertion.subject
    if _is_literal(subject) and all(value.is_constant for value in assertion.expected):
        # Two unlike literals are a helper's input and output, as in `assert_same_html("*a*", "a")`.
        alike = subject.role is NodeRole.BINARY or set(subject.literals()) == assertion.data
        return alike or assertion.relation is not Relation.EQUALS
    if assertion.relation in BOUNDS:
        size = re.search(r"(?i)\b(len|length|size|count)\b", assertion.subject_text)
        inclusive = re.search(r">= 0|OrEqual|GreaterEqual|\) < 0", assertion.node.text)
        return (
            bool(size and inclusive)
            and assertion.relation is Relation.ABOVE
            and assertion.amount == 0
        )
    if assertion.relation not in (Relation.EQUALS, Relation.NEAR) or len(assertion.expected) != 1:
        return False
    # A name that starts as plain data, such as a counter, may have changed since.
    computed = not assertion.values[0].is_constant
    mirrored = (
        computed
        and " ".join(assertion.unit.resolved(assertion.expected[0])) == assertion.resolved_subject
    )
    return mirrored or assertion.expected[0].tokens == assertion.subject.tokens
