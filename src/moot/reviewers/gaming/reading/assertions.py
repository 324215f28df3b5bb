"""One shape for every assertion: what is demanded of which value."""

import re
from collections.abc import Hashable, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from moot.reviewers.gaming.reading.matchers import TRUTHS, Meaning, Relation, Strength, meaning_of
from moot.reviewers.gaming.reading.nodes import MISSING, SyntaxNode, number
from moot.reviewers.gaming.reading.units import Unit

_WILDCARD = r"ANY|any([A-Z]\w*|thing)?|Anything|notNullValue|isA|\w+Containing|stringMatching"
_ANY_ERROR = r"(assertThat)?((Base|Runtime)?Exception|Error|Throwable|None)?(\.class|\(\))?"
_ANY_TEXT = r"r?['\"/]\^?((\.|\\[Sw])[*+]?)?\$?['\"/]"
_KEYWORD = r"(?i)(?:Boolean\.)?(true|false|none|null|nil)"
_RELATIVE = r"\b(rel|rtol|rel_tol|max_relative) ?=|InEpsilon|Percent"
_NEAR = Meaning("near", Strength.CLOSE)
SIZE = r"(?i)\b(len|length|size|count)\b"
# What `toBeCloseTo`, and most other matchers, allow unless told otherwise.
JEST_TOLERANCE, USUAL_TOLERANCE = 0.005, 1e-6


class Assertion(Struct, eq=False, dict=True):
    unit: Unit
    node: SyntaxNode
    relation: Relation
    strength: Strength
    subject: SyntaxNode = MISSING
    expected: Sequence[SyntaxNode] = ()
    tolerance: float | None = None

    @cached_property
    def subject_text(self) -> str:
        """The subject as it stands in the assertion."""
        return " ".join(self.subject.tokens)

    @cached_property
    def resolved_subject(self) -> str:
        """The subject, with local names replaced by their values."""
        return " ".join(self.unit.resolved(self.subject))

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
        expected = (v.literals() if v.is_constant else self.unit.resolved(v) for v in self.values)
        strength = bool(self.strength) if self.relation in TRUTHS else self.strength
        tolerance = self.tolerance and (self.tolerance, self.is_relative)
        return self.relation, strength, tolerance, *map(tuple, expected)

    @property
    def expects_constant(self) -> bool:
        return all(value.is_constant for value in self.values)

    @property
    def is_relative(self) -> bool:
        """Whether its tolerance is a share of the expected value."""
        return bool(re.search(_RELATIVE, self.node.text))

    @property
    def amount(self) -> float | None:
        """The one number that is expected."""
        return number(min(self.data)) if len(self.data) == 1 else None

    def under(self, meaning: Meaning, expected: Sequence[SyntaxNode] = ()) -> "Assertion":
        """The same subject under another demand."""
        relation, strength = meaning.relation, meaning.strength
        return Assertion(self.unit, self.node, relation, strength, self.subject, expected)


def normalised(assertion: Assertion) -> Assertion:
    """Rewrites it so that two ways to write one assertion compare equal."""
    unit, subject, expected = assertion.unit, assertion.subject, assertion.expected
    comparable = subject and expected and assertion.relation != "raises"
    if comparable and expectedness(unit, subject) > expectedness(unit, expected[0]):
        mirrored = Meaning(assertion.relation, assertion.strength).mirrored()
        subject, assertion = expected[0], assertion.under(mirrored, [subject, *expected[1:]])
    while subject.role == "function":
        subject = next(reversed(subject.field("body").statements), MISSING)
    assertion = _refined(replace(assertion, subject=subject))
    if assertion.relation == "near":
        tolerance = _tolerance(assertion)
        assertion = replace(assertion, expected=assertion.expected[:1], tolerance=tolerance)
    elif assertion.relation == "below" and assertion.expected:
        assertion = _as_distance(assertion)
    elif assertion.relation == "equals":
        assertion = _unrounded(assertion)
    return replace(assertion, strength=Strength.NOTHING) if _is_vacuous(assertion) else assertion


def expectedness(unit: Unit, node: SyntaxNode) -> int:
    """How likely an operand is the expected value. Frameworks differ on which comes first."""
    value = unit.value_of(node)
    if _is_literal(node) or value.name == "approx":
        return 3
    if value.is_constant and value.literals():
        return 2
    return int(node.role != "call" and bool(re.search(r"(?i)want|expect", node.text)))


def _is_literal(node: SyntaxNode) -> bool:
    """Data with no constructor in it, since one such as `Tax.of(5)` may be the subject."""
    return node.is_constant and not node.find("call")


def _refined(assertion: Assertion) -> Assertion:
    """Takes in what is expected: `== approx(1)` is near, and `== None` is absent."""
    relation, expected = assertion.relation, assertion.expected
    text = " ".join(value.text for value in expected)
    if relation == "raises" and re.fullmatch(_ANY_ERROR, text):
        return assertion.under(Meaning("raises", Strength.VAGUE))
    if relation == "has" and re.fullmatch(_ANY_TEXT, text):
        return assertion.under(meaning_of("exists"))
    if relation not in ("equals", "differs") or not expected:
        return assertion
    value = assertion.values[0]
    if not expected[1:] and (keyword := re.fullmatch(_KEYWORD, value.text)):
        inner, expected = meaning_of(keyword[1]), []
    elif value.role == "call" and re.match(r"(pytest\.)?approx$|expect\.", value.callee):
        inner, expected = meaning_of(value.name), value.arguments
    elif any(re.fullmatch(_WILDCARD, name) for value in expected for name in value.names()):
        inner = meaning_of("contains")
    else:
        return assertion
    opposite = replace(inner.negated(), strength=Strength.VAGUE)
    return assertion.under(inner if relation == "equals" else opposite, expected)


def _tolerance(assertion: Assertion) -> float | None:
    """The widest error allowed, or None if it is set elsewhere."""
    callee, amounts = assertion.node.callee, []
    for value in assertion.expected[1:]:
        key = value.first.text if value.role in ("pair", "assign") else ""
        amount = _amount(assertion.unit, value.last if key else value)
        if amount is None:
            if value.role != "string" and "msg" not in key:
                return None
        elif re.search(r"places|decimal|toBeCloseTo|AlmostEqual", key or callee):
            amounts.append(_half_digit(amount))
        else:
            amounts.append(amount / 100 if "Percent" in value.text else amount)
    return max(amounts, default=JEST_TOLERANCE if "toBeCloseTo" in callee else USUAL_TOLERANCE)


def _amount(unit: Unit, node: SyntaxNode) -> float | None:
    value = unit.value_of(node)
    if re.search(r"(Number\.|f\d\d::)EPSILON", value.text):
        return 0
    if value.role == "name":
        return number(unit.source.constant(value.text).text)
    return next((number(literal.text) for literal in value.find("number")), None)


def _as_distance(assertion: Assertion) -> Assertion:
    """`abs(a - b) < limit` says that a is near b."""
    unit, distance = assertion.unit, assertion.unit.value_of(assertion.subject)
    differences = [node for node in distance.find("binary") if node.operator == "-"]
    if not differences or not re.search(r"(?i)\bf?abs\(", distance.text):
        return assertion
    subject, *expected = sorted(differences[0].children, key=lambda n: expectedness(unit, n))
    limit = _amount(unit, assertion.expected[0])
    return replace(assertion.under(_NEAR, expected), subject=subject, tolerance=limit)


def _unrounded(assertion: Assertion) -> Assertion:
    """`round(a, 2) == b` and `a.toFixed(2) == b` say that a is near b."""
    call = assertion.unit.value_of(assertion.subject)
    # In other languages, a plain `round` is the project's own.
    is_built_in = call.callee == "round" and assertion.unit.source.language.name == "Python"
    if is_built_in or re.fullmatch(r"(?i)(math|np)\.(round|floor|trunc)", call.callee):
        operands = call.arguments
    else:
        operands = [call.prefix(-1), *call.arguments] if call.name == "toFixed" else []
    if not operands:
        return assertion
    places = number(operands[1].text) if operands[1:] else 0
    error = None if places is None else _half_digit(places)
    return replace(assertion.under(_NEAR, assertion.expected), subject=operands[0], tolerance=error)


def _half_digit(places: float) -> float:
    return 10 ** -min(max(places, -9), 99) / 2  # the limits prevent an overflow


def _is_vacuous(assertion: Assertion) -> bool:
    """Whether it compares a value with itself, or asks only what is always true."""
    unit, relation, subject = assertion.unit, assertion.relation, assertion.subject
    # A project's own `check_age(-1)` runs code on its literals.
    if not subject or relation in ("raises", "helper"):
        return False
    # A variable that is only set and then asserted can't have changed in between.
    value = unit.value_of(subject) if subject.role == "name" else subject
    if _is_literal(value) and (value is subject or unit.uses[subject.text] == 2):
        # Two unlike literals are a helper's input and output, as in `assert_same_html("*a*", "a")`.
        alike = value.role == "binary" or set(value.literals()) == assertion.data
        if all(part.is_constant for part in assertion.expected):
            return alike or relation != "equals"
    if relation == "above" and assertion.amount == 0:
        inclusive = re.search(r">= 0|OrEqual|GreaterEqual|\) < 0", assertion.node.text)
        return bool(inclusive and re.search(SIZE, subject.text))
    if relation not in ("equals", "near") or len(assertion.expected) != 1:
        return False
    # A name that starts as plain data, such as a counter, may have changed since.
    [value] = assertion.expected
    same = unit.resolved(value) == unit.resolved(subject) and not assertion.expects_constant
    return same or value.tokens == subject.tokens
