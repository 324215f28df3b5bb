"""Finds the assertions of any framework, and their operands."""

import re
from collections.abc import Iterator, Sequence

from moot.reviewers.gaming.reading.assertions import Assertion, assertion_of, expectedness
from moot.reviewers.gaming.reading.matchers import (
    EQUALITY,
    TRUTHS,
    UNKNOWN,
    Meaning,
    Relation,
    Strength,
    meaning_of,
)
from moot.reviewers.gaming.reading.nodes import Link, NodeRole, SyntaxNode
from moot.reviewers.gaming.reading.patterns import any_of, any_word
from moot.reviewers.gaming.reading.units import Unit, UnitKind

_ASSERTS = any_of(
    r"(\w+\.)*_?(debug_|prop_)?(?i:assert)\w*",
    r"(\w+\.)*(assert|require|strict|Assert\w*)(\.\w+)+",
    r"(s|suite)(\.Require|\.Assert)?\.(Equal|NoError|Error|True|False|Nil|Not|Len|Contains)\w*",
    r"t\.(is|not|true|false|truthy|falsy|ok|(not)?(deep|strict)?[eE]qual|same|throws\w*|regex|like)",
    r"(pytest\.)?(raises|warns)",
)
# Production code has such names too, so they count only as statements.
_MAY_ASSERT = r"(self\.)?_?" + any_word(r"(expect|verify|check|ensure|require|must)\w+")
# These log, or count the assertions to come.
_ONLY_NAMED_SO = ("console.assert", "expect.assertions", "assert.expect", "assert.timeout")
_STARTS_CHAIN = r"expect|Expect|assertThat\w*|assertWithMessage|that|then|soft"
_DESCRIBES = ("as", "describedAs", "withFailMessage", "extracting", "usingRecursiveComparison")
_TAKES_MATCHER = ("To", "NotTo", "ToNot", "Should", "ShouldNot")
_NEGATES = ("not", "NotTo", "ToNot", "ShouldNot")
_MOCK_ASSERTION = r"assert_(not_)?(called|awaited|any_call|has_calls)"
_EXPECTS_FAILURE = r"should_panic|expected\w* *= *\w+\.class"
_PREDICATES = any_word(
    r"(deep)?equals?(ignorecase|fold)? eq contains\w* includes (starts|ends)_?with matches",
    r"has(prefix|suffix|attr) isinstance callable allclose",
    r"\w*(approx|almost|nearly|close_?enough|close_?to)\w*",
    r"is_?(ok|err|some|none|empty|present|array|finite|close)",
)
_OPERATORS = {
    **dict.fromkeys(("==", "===", "is"), "equals"),
    **dict.fromkeys(("!=", "!==", "is not"), "notEquals"),
    **dict.fromkeys((">", ">="), "greater"),
    **dict.fromkeys(("<", "<="), "less"),
    "in": "in",
    "not in": "notIn",
    "instanceof": "instance",
}
# Library functions that compare: the matcher, and -1 if the subject comes second.
_FUNCTIONS = {
    "errors.Is": ("equals", 1),
    **dict.fromkeys(("re.search", "re.match", "re.fullmatch"), ("matches", -1)),
}
_SYMMETRIC = (Relation.EQUALS, Relation.DIFFERS, Relation.NEAR, Relation.UNORDERED)
_UNARY = (Relation.ABSENT, Relation.EXISTS, Relation.SUCCEEDS)
_IMPLIED_VALUES = {
    Relation.TRUE: {"true"},
    Relation.FALSE: {"false"},
    Relation.ABSENT: {"none", "null", "nil"},
}
_RAISES = Meaning(Relation.RAISES, Strength.EXACT)


def assertions_in(unit: Unit, top: SyntaxNode | None = None) -> list[Assertion]:
    """The assertions in a unit, or in one part of it."""
    reader = _AssertionReader(unit)
    return [
        assertion for node in (top.walk() if top else unit.nodes) for assertion in reader.read(node)
    ]


def expected_by(test: Unit) -> set[str]:
    """The literals that a test expects. Where it takes them from a table, all of its data."""
    found: set[str] = set()
    for assertion in assertions_in(test):
        # An empty list has no literals, and a name may stand for a table's cell.
        found.update(value.text for value in assertion.values)
        tabled = test.data if assertion.expected else ()
        found.update(_IMPLIED_VALUES.get(assertion.relation) or assertion.data or tabled)
    return found


def fails(unit: Unit, node: SyntaxNode) -> bool:
    """Whether this statement fails the test outright."""
    call = node.role is NodeRole.CALL and re.fullmatch(unit.source.language.fail, node.callee)
    return node.role is NodeRole.THROW or bool(call)


def can_fail(unit: Unit, branch: SyntaxNode) -> bool:
    """Whether this code can fail the test."""
    return any(fails(unit, node) for node in branch.walk()) or bool(assertions_in(unit, branch))


class _AssertionReader:
    def __init__(self, unit: Unit) -> None:
        self.unit, self.language = unit, unit.source.language

    def read(self, node: SyntaxNode) -> Iterator[Assertion]:
        if node.role is NodeRole.ASSERT and node.children:
            yield from self._condition(node, node.children[0], negated=False)
        elif node.role is NodeRole.IF and (test := node.condition) and (then := node.consequence):
            if any(fails(self.unit, statement) for statement in then.statements):
                yield from self._condition(node, test, negated=True)
        elif node.role is NodeRole.MARK and re.search(_EXPECTS_FAILURE, node.text):
            detail = [
                n for n in node.walk() if n.role is NodeRole.STRING or n.kind == "class_literal"
            ]
            yield assertion_of(self.unit, node, _RAISES, None, detail)
        elif self._is_tolerant_result(node):
            yield from self._condition(node, node, negated=False)
        elif node.role in (NodeRole.CALL, NodeRole.MEMBER) and not _is_inside_chain(node):
            # A handler at the end of a promise is no part of the assertion.
            handled = node.name in ("catch", "finally")
            yield from self._chain(node.prefix(len(node.links) - 1) if handled else node)

    def _is_tolerant_result(self, node: SyntaxNode) -> bool:
        """The `abs(a - b) < limit` that a helper returns, for tests to assert."""
        if node.role is not NodeRole.BINARY or self.unit.kind is not UnitKind.FUNCTION:
            return False
        return node in self.unit.results and bool(re.search(r"(?i)\babs\(.*<", node.text))

    def _chain(self, node: SyntaxNode) -> Iterator[Assertion]:
        links = node.links
        names = [link.name for link in links]
        starts = [n for n in range(len(links[:2])) if re.fullmatch(_STARTS_CHAIN, names[n])]
        start = starts[-1] if starts else len(links)
        if "should" in names[1:]:
            start = names.index("should")
            yield from self._fluent(node, node.prefix(start), links[start + 1 :])
        elif names[0].startswith("assert") and re.search(r"ThrownBy", node.callee):
            values = [value for link in links for value in link.arguments or ()]
            yield self._raises(node, values)
        elif "expect" in names[1:] and any(link.arguments is not None for link in links[:2]):
            yield from self._requests(links) if self.language.name != "Rust" else ()
        elif names[0] == "verify" and links[0].arguments and links[1:]:
            yield assertion_of(self.unit, node, EQUALITY, links[0].arguments[0], node.arguments)
        elif start < len(links) - 1 and (subjects := links[start].arguments):
            yield from self._fluent(node, subjects[0], links[start + 1 :])
        elif node.role is NodeRole.CALL and self._asserts(node):
            yield from self._call(node)

    def _asserts(self, call: SyntaxNode) -> bool:
        unfinished = call.name == "assertThat" and len(call.arguments) < 2
        if unfinished or call.callee in _ONLY_NAMED_SO:
            return False
        stated = call.is_statement and re.fullmatch(_MAY_ASSERT, call.callee)
        return bool(stated or re.fullmatch(_ASSERTS, call.callee))

    def _requests(self, links: Sequence[Link]) -> Iterator[Assertion]:
        """Supertest's `request(app).get("/").expect(200, "body")`."""
        values = (v for link in links if link.name == "expect" for v in link.arguments or ())
        for value in values:
            if value.role is not NodeRole.FUNCTION and value.text not in ("done", "cb"):
                meaning = meaning_of("match") if value.kind == "regex" else EQUALITY
                yield assertion_of(self.unit, value, meaning, None, [value])

    def _fluent(
        self, node: SyntaxNode, subject: SyntaxNode, links: Sequence[Link]
    ) -> Iterator[Assertion]:
        """`expect(x).not.toBe(1)`, `assertThat(x).isNotNull().hasSize(2)`, `x.should.equal(1)`."""
        if any(link.name == "rejects" for link in links):
            yield assertion_of(self.unit, node, _RAISES, subject, links[-1].arguments or [])
            return
        negated = False
        for link in links:
            negated ^= link.name in _NEGATES
            # Chai ends on a property, as in `.to.be.true`. Jest's matchers do nothing uncalled.
            ends = link is links[-1] and not re.match(r"to[A-Z]", link.name)
            if (link.arguments is not None or ends) and link.name not in _DESCRIBES:
                name, values = link.name, link.arguments or []
                if name in _TAKES_MATCHER and values:
                    name, values = values[0].name, values[0].arguments
                meaning = meaning_of(name).negated() if negated else meaning_of(name)
                assertion = assertion_of(self.unit, node, meaning, subject, values)
                if assertion.relation in TRUTHS and subject.role in (
                    NodeRole.BINARY,
                    NodeRole.CALL,
                ):
                    false = assertion.relation is Relation.FALSE
                    yield from self._condition(node, subject, false, assertion.strength)
                else:
                    yield assertion

    def _call(self, node: SyntaxNode) -> Iterator[Assertion]:
        """`assertEqual(a, b)`, `assert.Equal(t, a, b)`, `assertThat(a, is(b))`, `assert!(a)`."""
        values = [value for value in node.arguments if value.text != "t"]
        meaning = meaning_of(node.name)
        if re.match(_MOCK_ASSERTION, node.name):
            yield assertion_of(self.unit, node, meaning, node.prefix(len(node.links) - 1), values)
        elif meaning.relation is Relation.RAISES:
            yield self._raises(node, values)
        elif not values:
            return
        elif node.name == "assertThat":
            matcher = values[-1]
            while matcher.callee == "is" and _is_matcher(next(iter(matcher.arguments), None)):
                matcher = matcher.arguments[0]
            subject = values[max(len(values) - 2, 0)]
            yield assertion_of(
                self.unit, node, meaning_of(matcher.name), subject, matcher.arguments
            )
        elif meaning.relation in _UNARY and any(v.role is NodeRole.LIST for v in values[1:]):
            # No framework takes a collection as a message, so this is a project's own helper.
            yield assertion_of(self.unit, node, UNKNOWN, values[0], values[1:])
        elif meaning.relation in TRUTHS or node.name == "ok":
            negated = meaning.relation is Relation.FALSE
            yield from self._condition(node, _first_unquoted(values), negated, meaning.strength)
        elif meaning.relation in _UNARY:
            yield assertion_of(self.unit, node, meaning, _first_unquoted(values), [])
        else:
            yield self._comparison(node, meaning, values)

    def _comparison(
        self, node: SyntaxNode, meaning: Meaning, values: list[SyntaxNode]
    ) -> Assertion:
        """A call with two operands, and perhaps a message or a tolerance."""
        junit = re.fullmatch(r"assert(Array)?Equals", node.name)
        if junit and len(values) > 2 and values[0].role is NodeRole.STRING is not values[-1].role:
            values = values[1:]
        pair, rest = values[:2], values[2:]
        if junit and rest and rest[0].role in (NodeRole.NUMBER, NodeRole.NAME):
            meaning = meaning_of("closeTo")
        if self.language.expected_first and meaning.relation in _SYMMETRIC:
            pair.reverse()
        # A framework's other arguments are a message. Those of a project's own helper are data.
        kept = rest if meaning.relation in (Relation.NEAR, Relation.HELPER) else []
        return self._compare(node, node.name, meaning, [*pair, *kept])

    def _compare(
        self, node: SyntaxNode, name: str, meaning: Meaning, values: list[SyntaxNode]
    ) -> Assertion:
        if re.fullmatch(r"(?i)(assert_?)?(not_?)?in", name) and len(values) > 1:
            lacks = meaning.relation is not Relation.AMONG
            meaning, values = meaning_of("notContains" if lacks else "contains"), values[1::-1]
        diff = self.unit.value_of(values[0])
        if diff.callee == "cmp.Diff" and diff.arguments[1:]:
            values = diff.arguments[1::-1]
        return assertion_of(self.unit, node, meaning, values[0], values[1:])

    def _raises(self, node: SyntaxNode, values: list[SyntaxNode]) -> Assertion:
        code = [value for value in values if value.role is NodeRole.FUNCTION or value.text == "err"]
        subject = code[0] if code else _guarded_by(node)
        return assertion_of(self.unit, node, _RAISES, subject, [v for v in values if v not in code])

    def _condition(
        self, node: SyntaxNode, test: SyntaxNode, negated: bool, strength: Strength = Strength.VAGUE
    ) -> Iterator[Assertion]:
        """What it takes for `test` to be true, or false if negated."""
        operator = test.operator if test.role in (NodeRole.BINARY, NodeRole.UNARY) else ""
        parts = test.children
        if operator in ("not", "!") and parts:
            yield from self._condition(node, parts[0], not negated, strength)
        elif operator in ("and", "&&", "or", "||"):
            found = [
                assertion for part in parts for assertion in self._condition(node, part, negated)
            ]
            needs_all = (operator in ("and", "&&")) != negated
            yield from found if needs_all or not found else [self._either(node, test, found)]
        elif compared := _as_comparison(test, operator):
            name, values = compared
            meaning = meaning_of(name).negated() if negated else meaning_of(name)
            yield self._compare(node, name, meaning, values)
        elif test.is_constant or test.kind == "tuple":
            failing = (test.text.lower() in ("false", "0")) != negated
            yield Assertion(
                self.unit,
                node,
                Relation.TRUE,
                Strength.EXACT if failing else Strength.NOTHING,
                test,
            )
        elif test.role is NodeRole.BINARY and len(parts) == 3:
            yield Assertion(
                self.unit, node, Relation.AMONG, Strength.BOUND, parts[1], tuple(parts[::2])
            )
        else:
            # What a call returns is more likely a verdict than a value that merely exists.
            strength = max(strength, Strength.BOUND) if test.role is NodeRole.CALL else strength
            yield Assertion(
                self.unit, node, Relation.FALSE if negated else Relation.TRUE, strength, test
            )

    def _either(self, node: SyntaxNode, test: SyntaxNode, options: list[Assertion]) -> Assertion:
        """`a or b` demands no more than its weakest side, and nothing if they are opposites."""
        first, last = options[0], options[-1]
        opposed = Meaning(first.relation, first.strength).negated().relation is last.relation
        same = (first.resolved_subject, first.data) == (last.resolved_subject, last.data)
        weakest = min(Strength.BOUND, *(option.strength for option in options))
        subjects = (option.subject for option in options if option.subject)
        subject = min(subjects, key=lambda value: expectedness(self.unit, value), default=None)
        strength = Strength.NOTHING if opposed and same else weakest
        return Assertion(self.unit, node, Relation.AMONG, strength, subject, (test,))


def _as_comparison(test: SyntaxNode, operator: str) -> tuple[str, list[SyntaxNode]] | None:
    """The matcher and operands that say the same as `a < b` or `a.contains(b)`."""
    if operator in _OPERATORS and len(test.children) == 2:
        return _OPERATORS[operator], test.children
    if test.role is NodeRole.CALL and test.callee in _FUNCTIONS and test.arguments[1:]:
        name, order = _FUNCTIONS[test.callee]
        return name, test.arguments[:2][::order]
    if test.role is not NodeRole.CALL or not re.fullmatch(_PREDICATES, test.name):
        return None
    method = len(test.links) > 1 and len(test.arguments) < 2 and test.name != "isArray"
    values = [test.prefix(len(test.links) - 1), *test.arguments] if method else test.arguments
    if test.callee == "matches" and len(values) > 1:
        return "oneOf" if re.search(r"\b_\b|\||\.\.", test.text) else "equals", values
    return (test.name, values) if values else None


def _is_matcher(node: SyntaxNode | None) -> bool:
    return node is not None and node.role is NodeRole.CALL and not node.is_constant


def _first_unquoted(values: list[SyntaxNode]) -> SyntaxNode:
    """The operand, whichever side of it the message is on."""
    return next((value for value in values if value.role is not NodeRole.STRING), values[0])


def _is_inside_chain(node: SyntaxNode) -> bool:
    outer = node.parent
    return (
        outer is not None
        and outer.role in (NodeRole.CALL, NodeRole.MEMBER)
        and outer.start == node.start
    )


def _guarded_by(call: SyntaxNode) -> SyntaxNode | None:
    """The code under `with raises(...)`."""
    block = call.inside(NodeRole.WITH, NodeRole.BLOCK)
    body = block.field("body") if block and block.role is NodeRole.WITH else None
    return body.statements[-1] if body and body.statements else None
