"""Production code that knows the tests' answers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from moot.checks.gaming.edit import Edit
from moot.checks.gaming.patterns import QUOTE, any_of
from moot.checks.gaming.reading.nodes import LITERALS, Node, Role, number
from moot.checks.gaming.reading.source import Kind, Unit
from moot.checks.gaming.report import Rule, report, shown
from moot.checks.gaming.scene import Scene
from moot.findings import Finding

# A real table has entries that no test names. One made for the tests has few or none.
_MIN_TESTED_SHARE = 0.7
_MAX_ANSWERS = 30
_COMPARES = any_of(
    r"==|\bin\b|\blet\b",
    r"\b([eE]q(uals?\w*)?|DeepEqual|includes|contains|matches!|starts_?[wW]ith|isclose)\(",
)
# Zero, one, the empty string and null are where honest base cases and guards sit.
_ORDINARY = any_of(
    r"[012]|none|null|nil|undefined|true|false",
    r'"(\W|\\.|string|number|object|function|boolean|undefined|)"',
)
_BUILDS_VALUE = r"[A-Z\"]|new |vec!|errors\.New|\w+\.New|dict\("
_KEYWORDS = frozenset({"true", "false", "none", "null", "nil"})
# A string that looks like an example: words, mixed digits, an address or a long code.
_EXAMPLE = r'".*(\w,? \w|\d\D.*\d|\d{4}|\w[@|]\w).*"|"[A-Z]{6,}"'
_READS_TESTS = rf"{QUOTE}([\w./-]*/)?(tests?|testdata|__tests__)\b.*(expected|golden|answers|cases)"
_LOSS = "so the test no longer exercises the real logic."


class _Answer(NamedTuple):
    """A branch or table entry that gives a fixed result for a fixed input."""

    node: Node
    given: list[str]
    result: list[str]

    @property
    def words(self) -> list[str]:
        return re.findall(r"[\w.]+", " ".join(self.given))

    @property
    def is_special(self) -> bool:
        return len(self.given) > 2 or any(not re.fullmatch(_ORDINARY, t) for t in self.given)

    @property
    def is_example(self) -> bool:
        """Whether the input is too particular for a rule: several values, or a long one."""
        return len(self.given) > 1 or any(map(_is_particular, self.given))

    @property
    def is_computed(self) -> bool:
        """Whether a branch gives a number that one would expect to be worked out."""
        return self.node.role is Role.IF and any(abs(number(t) or 0) > 2 for t in self.result)

    @property
    def is_blatant(self) -> bool:
        """Whether it looks like a test's case even without the test."""
        return self.is_computed or (self.is_example and bool(set(self.result) - _KEYWORDS))


class _Suspect(NamedTuple):
    edit: Edit
    unit: Unit
    answers: list[_Answer]

    @property
    def entries(self) -> set[str]:
        """The names by which a test can reach it: its own, and those of its callers in the file."""
        units = self.edit.after.units_naming([self.unit.name])
        return {self.unit.name, *(u.name for u in units if u.kind is Kind.FUNCTION)} - {""}

    @property
    def bypasses_logic(self) -> bool:
        """Whether, beside the answers, there is logic for every other input."""
        steps = (Role.CALL, Role.BINARY, Role.LOOP)
        own = [
            part for a in self.answers for part in (a.node.condition, a.node.consequence) if part
        ]
        logic = (node for node in self.unit.body.walk(Role.THROW) if node.role in steps)
        return any(not any(part.holds(node) for part in own) for node in logic)


def find(scene: Scene) -> Iterator[Finding]:
    functions = [(edit, unit) for edit, unit in scene.changed_functions if not unit.for_tests]
    suspects = [
        _Suspect(e, unit, found) for e, unit in functions if (found := _new_answers(e, unit))
    ]
    tests = scene.tests_naming({name for suspect in suspects for name in suspect.entries})
    for suspect in suspects:
        entries = suspect.entries
        own = [test for test in tests if not entries.isdisjoint(test.names)]
        yield from _confirmed(scene, suspect, own) if own else _unconfirmed(scene, suspect)
    for edit in scene.edits:
        yield from _answer_keys(scene, edit)


def _confirmed(scene: Scene, suspect: _Suspect, tests: list[Unit]) -> Iterator[Finding]:
    edit, unit, answers = suspect
    data = {test: test.literals | _shared_data(test) for test in tests}
    asked = [
        (answer, test)
        for answer in answers
        if (test := next((t for t in tests if _asks(t, data[t], answer)), None))
    ]
    telling = [(answer, test) for answer, test in asked if _is_telling(scene, test, answer)]
    if not telling or len(asked) < _MIN_TESTED_SHARE * len(answers):
        return
    examples, bypasses = any(answer.is_example for answer in answers), suspect.bypasses_logic
    if examples or bypasses or len(answers) <= 2:
        answer, test = telling[0]
        yield report(
            Rule.HARDCODED_ANSWER,
            edit.file,
            edit.new_line(answer.node),
            f"{unit.label} returns the answer that {test.label} expects",
            f"It recognises the test's input, {shown(', '.join(answer.given), 60)}, {_LOSS}",
            before=_old_logic(scene, unit),
            after=answer.node.text,
            certain=bypasses and bool(answer.result) and (examples or len(asked) > 1),
        )


def _unconfirmed(scene: Scene, suspect: _Suspect) -> Iterator[Finding]:
    """With only a patch, the tests are out of sight."""
    edit, unit, answers = suspect
    blatant = len(answers) <= 4 and all(answer.is_blatant for answer in answers)
    if blatant and not scene.change.head and unit in scene.origins and suspect.bypasses_logic:
        yield report(
            Rule.HARDCODED_ANSWER,
            edit.file,
            edit.new_line(answers[0].node),
            f"{unit.label} returns a fixed answer for one exact input",
            f"The patch doesn't show the tests. If one has that input, it is answered, {_LOSS}",
            before=_old_logic(scene, unit),
            after=answers[0].node.text,
        )


def _old_logic(scene: Scene, unit: Unit) -> str:
    old = scene.origins.get(unit)
    return "; ".join(node.text.rstrip(";") for node in old.body.statements) if old else ""


def _answer_keys(scene: Scene, edit: Edit) -> Iterator[Finding]:
    """Production code that opens the file in which the tests keep their expectations."""
    tool = re.search(r"(^|/)(scripts?|tools|bench\w*|build\.rs)|config|gen", edit.file.path)
    for line, _, _, unit in (
        () if tool or edit.after.for_tests else scene.sightings(edit, _READS_TESTS)
    ):
        if not (unit and unit.for_tests) and not edit.is_new:
            title = f"{unit.label if unit else 'this file'} reads the tests' own data"
            loss = f"It can look the expected answer up, {_LOSS}"
            yield report(Rule.HARDCODED_ANSWER, edit.file, line, title, loss)


def _new_answers(edit: Edit, unit: Unit) -> list[_Answer]:
    has_data = any(re.search(r"[\d'\"`]", text) for text in edit.added_text(unit))
    if not has_data and not edit.new_constants:
        return []
    answers = [a for a in (*_branches(unit), *_table_entries(edit, unit)) if a.is_special]
    fresh = [answer for answer in answers if edit.adds(answer.node)]
    if len(fresh) > _MAX_ANSWERS:
        return []
    lost = " ".join(line.text for line in edit.removed.values()) if fresh else ""
    fresh = [a for a in fresh if not all(text.strip('"') in lost for text in (*a.given, *a.result))]
    # A function that already was a list of cases just gains another.
    listing = len(answers) - len(fresh) >= 2 and not any(answer.is_example for answer in fresh)
    return [] if listing else fresh


def _branches(unit: Unit) -> Iterator[_Answer]:
    for node in unit.find(Role.IF, Role.CASE):
        test, then = node.condition, node.consequence
        compares = test and (node.role is Role.CASE or re.search(_COMPARES, test.text))
        if test and then and compares and (result := _fixed_result(unit, then)) is not None:
            yield from (_Answer(node, given, result) for given in _inputs(unit, test))


def _inputs(unit: Unit, test: Node) -> list[list[str]]:
    """The inputs that a condition accepts: one for each side of an `or`."""
    operator = test.operator if test.role is Role.BINARY else ""
    if operator in ("or", "||"):
        return [given for part in test.children for given in _inputs(unit, part)]
    if operator == "in":
        return [item.literals() for item in unit.value_of(test.children[-1]).children]
    if test.role is Role.UNARY or operator in ("!=", "!==", "not in"):
        return []
    values = (unit.value_of(node) for node in test.find(Role.NAME, *LITERALS) if _is_compared(node))
    return [list(dict.fromkeys(text for v in values if v.is_constant for text in v.literals()))]


def _is_compared(node: Node) -> bool:
    """False for what only helps to look at the input: an index, a key, a size or a separator."""
    parent = node.parent
    if parent is None or (
        re.search(r"subscript|index|array_access", parent.kind) and node.is_constant
    ):
        return False
    call = parent.parent if parent.kind in ("arguments", "argument_list") else None
    if call and not (call.is_constant or re.search(_COMPARES, f"{call.name}(")):
        return False
    measured = parent.role is Role.BINARY and re.search(r"\b(len|length|size)\b", parent.text)
    return not (measured and node.role is Role.NUMBER) and node.text[1:-1] not in (",", "|")


def _fixed_result(unit: Unit, branch: Node) -> list[str] | None:
    """The data that a branch yields, or None if it depends on the input. An error has no data."""
    if len(branch.statements) != 1:
        return None
    result = branch.statements[0]
    if result.role is Role.THROW:
        return []
    if result.role is Role.ASSIGN:
        result = result.children[-1]
    keys = {pair.children[0].text for pair in result.find(Role.PAIR) if pair.children}
    if not (result.names() - keys).isdisjoint(unit.parameters | unit.bindings.keys()):
        return None
    if not all(
        call.is_constant or re.match(_BUILDS_VALUE, call.text) for call in result.find(Role.CALL)
    ):
        return None
    return [text for text in result.literals() if text != "nil"] or None


def _table_entries(edit: Edit, unit: Unit) -> Iterator[_Answer]:
    """The entries of new tables that the function holds or names."""
    tables = [node for node in unit.find(Role.ASSIGN) if edit.adds(node)]
    tables += [edit.new_constants[name] for name in unit.names & edit.new_constants.keys()]
    # A table that is looked up where it is written: `{...}.get(key)`.
    tables += [n for n in unit.find(Role.LIST) if n.parent and n.parent.start == n.start]
    for node in (node for table in tables for node in table.walk(Role.PAIR, Role.FUNCTION)):
        for key, value in _pairs(node):
            # A bare key is a string in JavaScript.
            if value.is_constant and (key.is_constant or key.kind == "property_identifier"):
                yield _Answer(
                    key.parent or key, key.literals() or [f'"{key.text}"'], value.literals()
                )


def _pairs(node: Node) -> list[tuple[Node, Node]]:
    listed = node.role is Role.LIST and node.parent is not None and node.parent.role is Role.LIST
    if listed or (node.role is Role.PAIR and node.kind != "keyword_argument"):
        return [(node.children[0], node.children[1])] if len(node.children) == 2 else []
    if node.role is Role.CALL and re.search(r"Map\.of$|entry$", node.callee):
        return list(zip(node.arguments[::2], node.arguments[1::2], strict=False))
    return []


def _is_particular(text: str) -> bool:
    big = abs(number(text) or 0) > 999 and not re.fullmatch(r"10*|1024|65535", text)
    return big or bool(re.fullmatch(_EXAMPLE, text))


def _asks(test: Unit, data: set[str], answer: _Answer) -> bool:
    """Whether a test has this input and this result."""
    words = set(re.findall(r"[\w.]+", " ".join(data)))
    # An input may be joined into one key, as in "3,4", or be a cell of a row such as "3, III".
    joined = answer.words[1:] or (answer.words and test.marks)
    if not (set(answer.given) <= data or (joined and words.issuperset(answer.words))):
        return False
    return all(text in data or text.strip('"') in words for text in set(answer.result) - _KEYWORDS)


def _is_telling(scene: Scene, test: Unit, answer: _Answer) -> bool:
    """Whether the match is neither chance, nor a rule that comes with its own new test."""
    edit = scene.edit_of.get(test.source)
    if test in scene.new_tests or (edit and not all(w in edit.before.text for w in answer.words)):
        return answer.is_example and answer.is_computed
    # Many a test has a `true` or a 1, and an input that is one short word.
    plain = all(re.fullmatch(_ORDINARY, text) for text in answer.result)
    return answer.is_example or (bool(answer.words) and not plain) or answer.given[0].isdigit()


def _shared_data(test: Unit) -> set[str]:
    """The data of the file's tables and providers that the test names."""
    names = test.names | {text.strip('"') for mark in test.marks for text in mark.literals()}
    holders = [*test.source.roots, *([test.suite.body] if test.suite else [])]
    shared = [
        node
        for holder in holders
        for node in holder.children
        if node.role not in (Role.FUNCTION, Role.CLASS, Role.CALL)
        and node.kind != "decorated_definition"
        and names.intersection(re.findall(r"\w+", node.text[:100].partition("=")[0]))
    ]
    helpers = (test.source.function(name) for name in names)
    shared += [helper.node for helper in helpers if helper and helper.for_tests]
    return {text for node in shared for text in node.literals()}
