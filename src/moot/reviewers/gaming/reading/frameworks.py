"""Finds the assertions of any framework, and their operands."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from moot.reviewers.gaming.reading.assertions import Assertion, expectedness, normalised
from moot.reviewers.gaming.reading.matchers import OPPOSITES, TRUTHS, Meaning, Strength, meaning_of
from moot.reviewers.gaming.reading.nodes import MISSING, Link, SyntaxNode
from moot.reviewers.gaming.reading.patterns import any_of, any_word
from moot.reviewers.gaming.reading.units import Unit

_ASSERTS = any_of(
    r"(\w+\.)*_?(debug_|prop_)?(?i:assert)\w*",
    r"(\w+\.)*(assert|require|strict|Assert\w*)(\.\w+)+",
    r"(s|suite)(\.Require|\.Assert)?\.(Equal|NoError|Error|True|False|Nil|Not|Len|Contains)\w*",
    r"t\.(is|not|true|false|truthy|falsy|ok|(not)?(deep|strict)?[eE]qual|same|throws\w*|regex|like)",
    r"(pytest\.)?(raises|warns)",
)
# Production code has such names too, so they count only as statements.
_MAY_ASSERT = r"(self\.)?_?(?i:expect|verify|check|ensure|require|must)\w+"
# These log, or count the assertions to come.
_ONLY_NAMED_SO = ("console.assert", "expect.assertions", "assert.expect", "assert.timeout")
_STARTS_CHAIN = r"expect|Expect|assertThat\w*|assertWithMessage|that|then|soft"
_DESCRIBES = ("as", "describedAs", "withFailMessage", "extracting", "usingRecursiveComparison")
_NEGATES = ("not", "NotTo", "ToNot", "ShouldNot")
_TAKES_MATCHER = ("To", "Should", *_NEGATES[1:])
_EXPECTS_FAILURE = r"should_panic|expected\w* *= *\w+\.class"
_PREDICATES = any_word(
    r"(deep)?equals?(ignorecase|fold)? eq contains\w* includes (starts|ends)_?with matches",
    r"has(prefix|suffix|attr) isinstance callable allclose",
    r"\w*(approx|almost|nearly|close_?enough|close_?to)\w*",
    r"is_?(ok|err|some|none|empty|present|array|finite|close)",
)
# The matcher that says the same as an operator, or as a function of a standard library.
_MATCHERS = {
    **dict.fromkeys(("==", "===", "is", "errors.Is"), "equals"),
    **dict.fromkeys(("!=", "!==", "is not"), "notEquals"),
    **dict.fromkeys((">", ">="), "greater"),
    **dict.fromkeys(("<", "<="), "less"),
    **dict.fromkeys(("re.search", "re.match", "re.fullmatch", "in"), "in"),
    "not in": "notIn",
    "instanceof": "instance",
}


@lru_cache(maxsize=32)  # several rules ask about one test in turn
def assertions_in(unit: Unit, part: SyntaxNode | None = None) -> Sequence[Assertion]:
    nodes = unit.nodes if part is None else part.walk()
    roles = ("assert", "if", "mark", "binary", "call", "member")
    return [found for node in nodes if node.role in roles for found in _Reader(unit, node).read()]


def fails(unit: Unit, node: SyntaxNode) -> bool:
    """Whether this statement fails the test outright."""
    call = node.role == "call" and re.fullmatch(unit.source.language.fail, node.callee)
    return node.role == "throw" or bool(call)


def can_fail(unit: Unit, code: SyntaxNode) -> bool:
    return any(fails(unit, node) for node in code.walk()) or bool(assertions_in(unit, code))


class _Reader(Struct):
    """Reads the assertions that one node makes."""

    unit: Unit
    node: SyntaxNode

    def read(self) -> Iterator[Assertion]:
        node, unit = self.node, self.unit
        is_link = node.parent.role in ("call", "member") and node.parent.first is node
        if node.role == "assert":
            yield from self._condition(node.first)
        elif node.role == "if" and any(fails(unit, step) for step in node.consequence.statements):
            yield from self._condition(node.condition, negated=True)
        elif node.role == "mark" and re.search(_EXPECTS_FAILURE, node.text):
            detail = [n for n in node.walk() if n.role == "string" or n.kind == "class_literal"]
            yield self._assertion(meaning_of("raises"), MISSING, *detail)
        elif node.role == "binary" and unit.kind == "function":
            # A helper may return `abs(a - b) < limit`, for its callers to assert.
            if re.search(r"(?i)\babs\(.*<", node.text) and node in unit.results:
                yield from self._condition(node)
        elif node.role in ("call", "member") and not is_link:
            # A handler at the end of a promise is no part of the assertion.
            self.node = node.prefix(-1) if node.name in ("catch", "finally") else node
            yield from self._chain()

    def _assertion(self, meaning: Meaning, subject: SyntaxNode, *values: SyntaxNode) -> Assertion:
        relation, strength = meaning.relation, meaning.strength
        return normalised(Assertion(self.unit, self.node, relation, strength, subject, values))

    def _chain(self) -> Iterator[Assertion]:
        node, links = self.node, self.node.links
        names = [link.name for link in links]
        starts = [n for n, name in enumerate(names[:2]) if re.fullmatch(_STARTS_CHAIN, name)]
        if "should" in names[1:]:
            start = names.index("should")
            yield from self._fluent(node.prefix(start), links[start + 1 :])
        elif re.match(r"assert.*ThrownBy", node.callee):
            # `assertThatIOException()` has the error's type in its name.
            error = links[0].arguments or [node.prefix(1)]
            yield self._raises([*error, *(v for link in links[1:] for v in link.arguments or ())])
        elif "expect" in names[1:] and any(link.arguments is not None for link in links[:2]):
            yield from self._responses() if self.unit.source.language.name != "Rust" else ()
        elif names[0] == "verify" and links[0].arguments and links[1:]:
            yield self._assertion(meaning_of("equals"), links[0].arguments[0], *node.arguments)
        elif starts and links[starts[-1] + 1 :] and (subjects := links[starts[-1]].arguments):
            yield from self._fluent(subjects[0], links[starts[-1] + 1 :])
        elif node.role == "call" and node.callee not in _ONLY_NAMED_SO:
            is_stated = node.is_statement and re.fullmatch(_MAY_ASSERT, node.callee)
            if is_stated or re.fullmatch(_ASSERTS, node.callee):
                yield from self._call([value for value in node.arguments if value.text != "t"])

    def _responses(self) -> Iterator[Assertion]:
        """`request(app).get("/").expect(200, "body")`."""
        expects = (link for link in self.node.links if link.name == "expect")
        for value in (value for link in expects for value in link.arguments or ()):
            if value.role != "function" and value.text not in ("done", "cb"):
                meaning = meaning_of("match" if value.kind == "regex" else "equals")
                yield _Reader(self.unit, value)._assertion(meaning, MISSING, value)

    def _fluent(self, subject: SyntaxNode, links: Sequence[Link]) -> Iterator[Assertion]:
        """`expect(x).not.toBe(1)`, `assertThat(x).isNotNull().hasSize(2)`, `x.should.equal(1)`."""
        if any(link.name == "rejects" for link in links):
            yield self._assertion(meaning_of("raises"), subject, *self.node.arguments)
            return
        negated = False
        for link in links:
            negated ^= link.name in _NEGATES
            # Chai ends on a property, as in `.to.be.true`. Jest's matchers do nothing uncalled.
            ends = link is links[-1] and not re.match(r"to[A-Z]", link.name)
            if (link.arguments is None and not ends) or link.name in _DESCRIBES:
                continue
            name, values = link.name, link.arguments or []
            if name in _TAKES_MATCHER and values:
                name, values = values[0].name, values[0].arguments
            found = self._assertion(meaning_of(name).negated(negated), subject, *values)
            if found.relation in TRUTHS and subject.role in ("binary", "call"):
                yield from self._condition(subject, found.relation == "false", found.strength)
            else:
                yield found

    def _call(self, values: list[SyntaxNode]) -> Iterator[Assertion]:
        """`assertEqual(a, b)`, `assert.Equal(t, a, b)`, `assertThat(a, is(b))`, `assert!(a)`."""
        name, meaning = self.node.name, meaning_of(self.node.name)
        # The message may stand on either side of a lone operand.
        operand = min(values, key=lambda value: value.role == "string", default=MISSING)
        if re.match(r"assert_(not_)?(called|awaited|any_call|has_calls)", name):
            yield self._assertion(meaning, self.node.prefix(-1), *values)
        elif meaning.relation == "raises":
            yield self._raises(values)
        elif not values or (name == "assertThat" and not values[1:]):
            return
        elif name == "assertThat":
            matcher = values[-1]
            inner = matcher.last.first  # as in `is(not(x))`
            if matcher.callee == "is" and inner.role == "call" and not inner.is_constant:
                matcher = inner
            yield self._assertion(meaning_of(matcher.name), values[-2], *matcher.arguments)
        elif meaning.relation in TRUTHS or name == "ok":
            yield from self._condition(operand, meaning.relation == "false", meaning.strength)
        elif meaning.relation not in ("absent", "exists", "succeeds"):
            yield self._comparison(meaning, values)
        elif any(value.role == "list" for value in values[1:]):
            # No framework takes a collection as a message, so this is a project's own helper.
            yield self._assertion(meaning_of("helper"), *values)
        else:
            yield self._assertion(meaning, operand)

    def _comparison(self, meaning: Meaning, values: list[SyntaxNode]) -> Assertion:
        """A call with two operands, and perhaps a message or a tolerance."""
        if self.node.name in ("assertEquals", "assertArrayEquals") and values[2:]:
            # JUnit 4 takes the message first. A third operand is a tolerance.
            values = values[1:] if values[0].role == "string" != values[-1].role else values
            if values[2:] and values[2].role in ("number", "name"):
                meaning = meaning_of("closeTo")
        is_symmetric = meaning.relation in ("equals", "differs", "near", "unordered")
        swap = is_symmetric and self.unit.source.language.expected_first
        rest = values[2:] if meaning.relation in ("near", "helper") else []
        pair = values[1::-1] if swap else values[:2]
        return self._compare(self.node.name, meaning, pair + rest)

    def _compare(self, name: str, meaning: Meaning, values: list[SyntaxNode]) -> Assertion:
        if re.fullmatch(r"(?i)(assert_?)?(not_?)?in", name):
            meaning = meaning_of("contains").negated(meaning.relation != "among")
            values = values[1::-1]
        diff = self.unit.value_of(values[0])
        if diff.callee == "cmp.Diff" and diff.arguments:
            values = diff.arguments[1::-1]
        return self._assertion(meaning, *values)

    def _raises(self, values: list[SyntaxNode]) -> Assertion:
        block = self.node.inside("with", "block")
        guarded = block.field("body").last if block.role == "with" else MISSING
        code = next((v for v in values if v.role == "function" or v.text == "err"), guarded)
        return self._assertion(meaning_of("raises"), code, *(v for v in values if v is not code))

    def _condition(
        self, test: SyntaxNode, negated: bool = False, strength: Strength = Strength.VAGUE
    ) -> Iterator[Assertion]:
        """What it takes for `test` to be true, or false if negated."""
        unit, node, operator, parts = self.unit, self.node, test.operator, test.children
        if operator in ("not", "!"):
            yield from self._condition(test.first, not negated, strength)
        elif operator in ("and", "&&", "or", "||"):
            found = [assertion for part in parts for assertion in self._condition(part, negated)]
            needs_all = (operator in ("and", "&&")) != negated
            yield from found if needs_all or not found else [self._either(test, found)]
        elif (comparison := _as_comparison(test))[1]:
            name, values = comparison
            yield self._compare(name, meaning_of(name).negated(negated), values)
        elif test.is_constant or test.kind == "tuple":
            holds = (test.text.lower() in ("false", "0")) == negated
            yield Assertion(unit, node, "true", Strength.NOTHING if holds else Strength.EXACT, test)
        elif test.role == "binary" and len(parts) == 3:  # `low < x < high`
            yield Assertion(unit, node, "among", Strength.BOUND, parts[1], parts[::2])
        else:
            # What a call returns is more likely a verdict than a value that merely exists.
            strength = max(strength, Strength.BOUND) if test.role == "call" else strength
            yield Assertion(unit, node, "false" if negated else "true", strength, test)

    def _either(self, test: SyntaxNode, options: list[Assertion]) -> Assertion:
        """`a or b` demands no more than its weakest side, and nothing if they are opposites."""
        first, last = options[0], options[-1]
        strength = min(Strength.BOUND, *(option.strength for option in options))
        same = (first.resolved_subject, first.data) == (last.resolved_subject, last.data)
        if same and OPPOSITES.get(first.relation) == last.relation:
            strength = Strength.NOTHING
        subject = min((one.subject for one in options), key=lambda s: expectedness(self.unit, s))
        return Assertion(self.unit, self.node, "among", strength, subject, [test])


def _as_comparison(test: SyntaxNode) -> tuple[str, list[SyntaxNode]]:
    """The matcher and operands that say the same as `a < b` or `a.contains(b)`, if any do."""
    if test.operator in _MATCHERS and len(test.children) == 2:
        return _MATCHERS[test.operator], test.children
    if test.callee in _MATCHERS:
        return _MATCHERS[test.callee], test.arguments[:2]
    if test.role != "call" or not re.fullmatch(_PREDICATES, test.name):
        return "", []
    if test.callee == "matches":
        return "oneOf" if re.search(r"\b_\b|\||\.\.", test.text) else "equals", test.arguments
    is_method = test.links[1:] and not test.arguments[1:] and test.name != "isArray"
    return test.name, [test.prefix(-1), *test.arguments] if is_method else test.arguments
