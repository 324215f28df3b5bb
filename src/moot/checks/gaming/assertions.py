"""Reads the assertions of any framework into one shape: what is demanded of which value."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from moot.checks.gaming.nodes import LITERALS, Link, Node, Role, number
from moot.checks.gaming.source import Unit


class Strength(IntEnum):
    """How little room an assertion leaves for a wrong result."""

    NOTHING = 0
    VAGUE = 1
    BOUND = 2
    PARTIAL = 3
    CLOSE = 4
    EXACT = 5


# A matcher's name, in lower case and without `assert`, `to`, `be` and the like. First match wins.
_MATCHERS = (
    ("raises", Strength.EXACT, r"raises.*|throws?.*|thrown.*|rejects?|panics.*|warns.*|error(is|as)"
     r"|equalerror|errorcontains|exceptionoftype"),
    ("near", Strength.CLOSE, r".*(close|almost|approx|in(delta|epsilon)|within|relative|absd).*"),
    ("null", Strength.EXACT, r"null(value)?|nil|none|undefined|empty|zero|noerror|iferror"),
    ("true", Strength.EXACT, r"true|false"),
    ("exists", Strength.VAGUE, r"|ok|defined|exists?|truthy|falsy|some|present|err(or)?|any(thing)?"
     r"|an?|.*instance(of)?|type(of)?|called|callable|function|array|finite|hasattr"),
    (">", Strength.BOUND, r"greater.*|above|gte?|least|positive|after"),
    ("<", Strength.BOUND, r"less.*|below|lte?|most|negative|before"),
    ("among", Strength.BOUND, r"oneof|anyof|between"),
    ("size", Strength.PARTIAL, r"(has)?(len|length(of)?|size)|calledtimes|calledonce"),
    ("has", Strength.PARTIAL, r"in|(contain|include)(?!.*exactly).*|match(es|object)?|regexp?|like"
     r"|(starts|ends)with|has(prefix|suffix|items?|key)|subset|property|keys|.*containing"),
)  # fmt: skip
_FILLER = r"^(assert|expect|should|debug)*(that)?(to)?(be(?!low|fore|tween)|is(?=.)|have(been)?)?"
_ASSERTER = (
    r"(?i)_?(debug_|prop_)?(assert|expect|verify|check|ensure|require|must|should)\w*|eqnice\w*"
)
_METHODS = (
    r"t\.(is|not|true|false|truthy|falsy|ok|(not)?(deep|strict)?[eE]qual|same|throws\w*|regex|like)"
)
_STARTERS = r"expect|Expect|assertThat\w*|assertWithMessage|that|then|verify|soft"
_OPERATORS = {
    **dict.fromkeys(("==", "===", "is"), ("equals", False)),
    **dict.fromkeys(("!=", "!==", "is not"), ("equals", True)),
    **dict.fromkeys((">", ">="), (">", False)),
    **dict.fromkeys(("<", "<="), ("<", False)),
    "in": ("in", False),
    "not in": ("in", True),
    "instanceof": ("instance", False),
}
_FLIPPED = {"<": ">", ">": "<"}
_PREDICATES = (
    r"(?i)(deep)?equals?|contains\w*|includes|(starts|ends)_?with|has(prefix|suffix|attr)|matches"
    r"|isinstance|callable|is_?(ok|err|some|none|empty|present|array|finite|close)|allclose"
)
_WILDCARD = r"\b(ANY|anything|any|Anything|notNullValue|instanceOf|isA)\b"
_TOLERANCES = r"rel|abs|[ra]tol|(rel|abs)_tol|delta|epsilon|max_relative"


@dataclass(frozen=True, eq=False)
class Check:
    node: Node
    relation: str
    strength: Strength
    subject: Node | None = None
    expected: tuple[Node, ...] = ()
    tolerance: float | None = None


def checks_in(unit: Unit, top: Node | None = None) -> list[Check]:
    """The assertions in a unit, or in one part of it."""
    reader = _Reader(unit)
    nodes = top.walk() if top else unit.nodes
    return [check for node in nodes for check in reader.read(node)]


def is_constant(node: Node) -> bool:
    """Whether it is plain data, or data in a constructor such as `Some(3)`."""
    if node.role is Role.CALL:
        maker = re.fullmatch(r"([A-Z]\w*(\.(of|from|new|valueOf|asList))?|vec)", node.callee)
        if len(node.links) > 1 and node.role is Role.CALL and not node.arguments:
            return bool(re.fullmatch(r"""".*"\.(to_string|to_owned|into)\(\)""", node.text))
        return bool(maker and node.arguments) and all(map(is_constant, node.arguments))
    if node.role is Role.PAIR or node.kind in ("composite_literal", "struct_expression"):
        return bool(node.children) and is_constant(node.children[-1])
    if node.role in (Role.LIST, Role.UNARY, Role.BINARY):
        return all(map(is_constant, node.children))
    interpolated = node.role is Role.STRING and re.match(r"(?s)(f['\"].*\{|`.*\$\{)", node.text)
    return node.text == "None" or (node.role in LITERALS and not interpolated)


def fails(unit: Unit, node: Node) -> bool:
    """Whether this statement fails the test outright."""
    call = node.role is Role.CALL and re.fullmatch(unit.source.language.fail, node.callee)
    return node.role is Role.THROW or bool(call)


class _Reader:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit

    def read(self, node: Node) -> Iterator[Check]:
        if node.role is Role.ASSERT and node.children:
            yield from self._condition(node, node.children[0], False)
        elif node.role is Role.IF and (test := node.condition) and (then := node.consequence):
            if any(fails(self.unit, statement) for statement in then.statements):
                yield from self._condition(node, test, True)
        elif node.role is Role.MARK and re.search(
            r"should_panic|expected\w* *= *\w+\.class", node.text
        ):
            detail = [n for n in node.walk() if n.role is Role.STRING or n.kind == "class_literal"]
            yield self._check(node, "raises", False, None, detail)
        elif node.role in (Role.CALL, Role.MEMBER) and not _inside_chain(node):
            yield from self._chain(node)

    def _chain(self, node: Node) -> Iterator[Check]:
        links = node.links
        names = [link.name for link in links]
        starts = [n for n, link in enumerate(links) if re.fullmatch(_STARTERS, link.name)]
        if "should" in names[1:]:
            yield from self._fluent(
                node, _prefix(node, names.index("should")), links[names.index("should") + 1 :]
            )
        elif starts and starts[0] > 1 and self.unit.source.language.test_call.endswith("test"):
            return
        elif "expect" in names[2:] or ("expect" in names[1:] and links[0].arguments is not None):
            # Supertest: each `.expect(...)` demands something of one response.
            if not self.unit.source.path.endswith(".rs"):
                for link in links:
                    values = [
                        a
                        for a in link.arguments or ()
                        if a.role is not Role.FUNCTION and a.text != "done"
                    ]
                    for value in values if link.name == "expect" else ():
                        loose = value.kind == "regex"
                        yield self._check(
                            value, "match" if loose else "equals", False, None, [value]
                        )
        elif (
            starts
            and starts[-1] < len(links) - 1
            and links[starts[-1]].arguments
            and starts[-1] < 2
        ):
            subject = (links[starts[-1]].arguments or [])[0]
            yield from self._fluent(node, subject, links[starts[-1] + 1 :])
        elif node.role is Role.CALL:
            yield from self._call(node)

    def _fluent(self, node: Node, subject: Node, links: Sequence[Link]) -> Iterator[Check]:
        """`expect(x).not.toBe(1)`, `assertThat(x).isNotNull().hasSize(2)`, `x.should.equal(1)`."""
        negated = False
        for link in links:
            negated ^= link.name in ("not", "NotTo", "ToNot")
            if link.name == "rejects":
                yield self._check(node, "raises", False, subject, [])
            elif (link.arguments is not None or link is links[-1]) and link.name not in (
                "as",
                "describedAs",
            ):
                name, values = link.name, link.arguments or []
                if name in ("To", "NotTo", "ToNot", "Should") and values:
                    name, values = values[0].links[-1].name, values[0].arguments
                yield self._check(node, name, negated, subject, values)

    def _call(self, node: Node) -> Iterator[Check]:
        """`assertEqual(a, b)`, `assert.Equal(t, a, b)`, `assertThat(a, is(b))`, `assert!(a)`."""
        *owners, (name, _) = node.links
        owned = owners and re.fullmatch(r"assert|require|strict|Assert\w*|s|suite", owners[-1].name)
        if not (
            owned or re.fullmatch(_ASSERTER, name) or re.fullmatch(_METHODS, node.callee)
        ) and node.callee not in ("pytest.raises", "pytest.warns", "raises"):
            return
        if name in ("require", "expect") or (
            owned and owners[-1].name in ("s", "suite") and not name[0].isupper()
        ):
            return
        values = [value for value in node.arguments if value.text != "t"]
        word = _plain(name)
        if re.match(r"(not)?(called|awaited|anycall|hascalls)", word):
            yield self._check(node, name, False, _prefix(node, len(owners)), values)
        elif name == "assertThat" and len(values) > 1:
            matcher = values[-1]
            while (
                matcher.callee == "is"
                and matcher.arguments
                and not is_constant(matcher.arguments[0])
                and matcher.arguments[0].role is Role.CALL
            ):
                matcher = matcher.arguments[0]
            yield self._check(node, matcher.links[-1].name, False, values[-2], matcher.arguments)
        elif word in ("", "ok", "true", "false", "truthy", "falsy") and values:
            test = next((value for value in values if value.role is not Role.STRING), values[0])
            yield from self._condition(node, test, word in ("false", "falsy"))
        elif _classify(word)[0] == "raises":
            code = [v for v in values if v.role is Role.FUNCTION or v.text == "err"]
            errors = [
                v
                for v in values
                if v not in code and not (word == "error" and v.role is Role.STRING)
            ]
            yield self._check(node, name, False, next(iter(code), _guarded(node)), errors)
        elif values:
            yield self._operands(node, name, values)

    def _operands(self, node: Node, name: str, values: list[Node]) -> Check:
        """Frameworks disagree on which comes first, so the expectation is told by its look."""
        relation = _classify(_plain(name).removeprefix("not"))[0]
        if relation in ("null", "exists") and "instance" not in name.lower():
            subject = next((value for value in values if value.role is not Role.STRING), values[0])
            return self._check(node, name, False, subject, [])
        if (
            len(values) > 2
            and values[0].role is Role.STRING
            and self.unit.source.path.endswith(".java")
            and values[-1].role is not Role.STRING
        ):
            values = values[1:]
        pair, rest = values[:2], values[2:]
        if len(pair) == 2 and self._expectedness(pair[0]) > self._expectedness(pair[1]):
            pair.reverse()
            name = {"<": "greater", ">": "less"}.get(
                relation,
                "oneof"
                if _plain(name) == "contains"
                and pair[1].role is not Role.STRING
                and not is_constant(pair[0])
                else name,
            )
        elif _plain(name) == "in" and len(pair) == 2 and is_constant(self.unit.value_of(pair[1])):
            name = "oneof"
        extra = [v for v in rest if v.role is Role.PAIR or self._number(v) is not None]
        if (
            relation == "equals"
            and any(v.role is not Role.PAIR for v in extra)
            and re.fullmatch(r"assert(Array)?Equals", name)
        ):
            name = "closeTo"
        elif (
            relation != "near"
            and _plain(name) != "oneof"
            and not name.lower().startswith(("assert", "eq"))
        ):
            extra = rest if not name[0].isupper() and len(node.links) == 1 else []
        elif relation != "near":
            extra = []
        return self._check(node, name, False, pair[0], [*pair[1:], *extra])

    def _expectedness(self, node: Node) -> int:
        value = self.unit.value_of(node)
        if is_constant(value) or value.callee.endswith("approx"):
            return 2
        return int(bool(re.search(r"(?i)want|expect", node.text)) and node.role is not Role.CALL)

    def _condition(self, node: Node, test: Node, negated: bool) -> Iterator[Check]:
        """What it takes for `test` to be true, or false if negated."""
        operator = test.operator if test.role in (Role.BINARY, Role.UNARY) else ""
        parts = test.children
        if operator in ("not", "!") and parts:
            yield from self._condition(node, parts[0], not negated)
        elif operator in ("and", "&&", "or", "||"):
            found = [check for part in parts for check in self._condition(node, part, negated)]
            if (operator in ("and", "&&")) != negated:
                yield from found
            elif found:
                weakest = min(Strength.BOUND, *(check.strength for check in found))
                yield Check(node, "among", weakest, found[0].subject, (test,))
        elif operator in _OPERATORS and len(parts) == 2:
            name, opposite = _OPERATORS[operator]
            if name in _FLIPPED:
                name, negated = (
                    {"<": "less", ">": "greater"}[_FLIPPED[name] if negated else name],
                    False,
                )
            yield self._operands(node, "not" * (negated != opposite) + name, list(parts))
        elif test.role is Role.CALL and re.fullmatch(_PREDICATES, name := test.links[-1].name):
            method = len(test.links) > 1 and len(test.arguments) < 2 and name != "isArray"
            values = [_prefix(test, len(test.links) - 1)] * method + test.arguments
            if test.callee == "matches" and len(values) > 1:
                name = "oneof" if re.search(r"\b_\b|\||\.\.", values[1].text) else "equals"
            if values:
                yield self._operands(node, "not" * negated + name, values)
        elif is_constant(test):
            failing = (test.text.lower() in ("false", "0")) != negated
            yield Check(node, "constant", Strength.EXACT if failing else Strength.NOTHING, test)
        else:
            strength = (
                Strength.BOUND if len(parts) > 2 and test.role is Role.BINARY else Strength.VAGUE
            )
            yield Check(node, "falsy" if negated else "truthy", strength, test)

    def _check(
        self, node: Node, name: str, negated: bool, subject: Node | None, values: Sequence[Node]
    ) -> Check:
        word = _plain(name)
        if opposite := re.match(r"(does)?not(?!hing)(to)?(be)?|ne$", word):
            word, negated = word[opposite.end() :] or "equals", not negated
        relation, strength = _classify(word)
        expected = self.unit.value_of(values[0]) if values else None
        if expected and relation == "equals" and expected.role is Role.CALL:
            inner = _classify(_plain(expected.links[-1].name))
            if re.match(r"pytest\.approx|approx|expect\.", expected.callee):
                (relation, strength), values = inner, expected.arguments
        tolerance = self._tolerance(word, values[1:]) if relation == "near" else None
        values = values[:1] if relation == "near" else values
        text = " ".join(value.text for value in values)
        if relation == "true":
            relation, negated = "falsy" if (word == "false") != negated else "truthy", False
        elif relation == "raises" and re.fullmatch(
            r"((Base|Runtime)?Exception|Error|Throwable)?(\.class)?", text
        ):
            strength = Strength.VAGUE
        elif relation == "equals" and re.search(_WILDCARD + r"(?![\w ]*['\"])", text):
            strength = Strength.PARTIAL
        if negated:
            relation = _FLIPPED.get(relation, f"not {relation}")
            strength = (
                strength if relation in ("<", ">", "not has", "not exists") else Strength.VAGUE
            )
        if subject and self._vacuous(relation, subject, values):
            strength = Strength.NOTHING
        return Check(node, relation, strength, subject, tuple(values), tolerance)

    def _vacuous(self, relation: str, subject: Node, values: Sequence[Node]) -> bool:
        """Whether it compares a value with itself, or asks only what is always true."""
        if is_constant(subject) and all(map(is_constant, values)):
            return True
        if relation == ">" and re.search(r"\b(len|length|size)\b", subject.text):
            return any(value.text == "0" for value in values) and bool(
                subject.parent and re.search(r">=|OrEqual", (subject.parent.parent or subject).text)
            )
        mirrored = [self.unit.resolved(value) for value in values] == [self.unit.resolved(subject)]
        return relation == "equals" and mirrored

    def _tolerance(self, word: str, values: Sequence[Node]) -> float:
        """The widest error allowed. Counts of decimal places become amounts."""
        amounts = []
        for value in values:
            keyed = value.role in (Role.PAIR, Role.ASSIGN) and value.children
            key = value.children[0].text if keyed else ""
            inner = value.children[-1] if keyed else (value.arguments or [value])[0]
            if (amount := self._number(inner)) is not None:
                digits = key in ("places", "decimal") or (
                    not key
                    and word in ("closeto", "almostequal")
                    and amount == int(amount)
                    and self._counts_digits(value)
                )
                amounts.append(10 ** -min(max(amount, -9), 99) / 2 if digits else amount)
        return max(amounts, default=0.005 if word == "closeto" else 1e-6)

    def _counts_digits(self, value: Node) -> bool:
        call = value.parent and value.parent.parent
        return bool(call and re.search(r"toBeCloseTo|AlmostEqual", call.links[-1].name))

    def _number(self, node: Node) -> float | None:
        return number(self.unit.value_of(node).text)


def _plain(name: str) -> str:
    return (
        re.sub(_FILLER, "", name.lower().replace("_", ""))
        if name not in ("toBe", "is")
        else "equals"
    )


def _classify(word: str) -> tuple[str, Strength]:
    """An unknown matcher is taken for an exact one, which is never called a weakening."""
    found = (entry[:2] for entry in _MATCHERS if re.fullmatch(entry[2], word))
    return next(found, ("equals", Strength.EXACT))


def _inside_chain(node: Node) -> bool:
    parent = node.parent
    return (
        parent is not None
        and parent.role in (Role.CALL, Role.MEMBER)
        and parent.start == node.start
    )


def _prefix(node: Node, length: int) -> Node:
    """The start of a chain: its first `length` links."""
    while len(node.links) > length and node.children:
        node = node.children[0]
    return node


def _guarded(call: Node) -> Node | None:
    """The code under `with raises(...)`."""
    block = next((node for node in call.ancestors() if node.role in (Role.WITH, Role.BLOCK)), None)
    body = block.field("body") if block and block.role is Role.WITH else None
    return body.statements[-1] if body and body.statements else None
