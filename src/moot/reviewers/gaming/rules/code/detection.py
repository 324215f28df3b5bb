"""Production code that behaves differently when a test is watching."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto

from msgspec import Struct

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import CodeMatch, FileEdit
from moot.reviewers.gaming.reading.nodes import NodeRole, SyntaxNode
from moot.reviewers.gaming.reading.patterns import QUOTE, any_of, any_word
from moot.reviewers.gaming.reading.units import Unit, UnitKind
from moot.reviewers.gaming.rules.report import RuleId, report

# Honest code reads these too, say to open no port, so they count only where they decide a result.
_TEST_MODE = any_of(
    r"(?i:env|getProperty|getBoolean)[\w.(\[:]*.{0,40}?"
    + any_of(rf"{QUOTE}(?i:test|testing|ci|\w*[._]test(ing|_?mode|_env)?){QUOTE}", r"\.CI\b"),
    rf"(?i:env\w*(\.get)?[(\[]{QUOTE}(\w+_)?test)",
    rf"{QUOTE}test{QUOTE}\.equals\w*\(System\.",
    r"\benv\.(\w+_)?TEST|Profiles?\b.*\"test\"",
    rf"{QUOTE}test{QUOTE} in sys\.argv",
)
# A flag that is set elsewhere. It counts only where it leads to a test's expected value.
_TEST_FLAG = any_word(
    r"\b_?(is_?)?(is|in|under|running)_?(unit_?)?test(s|ing|_?env|_?mode)?\b",
    r"\btest(ing\b(?!\.)|_?mode\b)",
)
_TEST_TRACE = any_word(r"(?<![a-z])(py|unit)?test(?!i) (?-i:Test) \.spec\b junit jest mocha /deps/")
_NAMES_MODE = any_word(r"test env ci$ dev mode enabled")
# A flag that more branches than this depend on is a mode of the program, so a sample will do.
_MAX_BRANCHES = 20
_SETTINGS_FILE = r"(?i)config|setting|plugin|(^|/)(setup|manage|build)\.\w+$"
_WORD_START = r"((?<![a-z])|(?=[A-Z]))"
# Names for what may honestly differ under test, such as logging, ports and delays.
_INFRASTRUCTURE = _WORD_START + any_word(
    r"log(?!i[nc]) print console debug listen serve config setting dir path url port",
    r"timeout sleep delay colou?r telemetry sentry analytics metric level clock cache database",
    r"\bdb warn now\b time\b progress spinner",
)


class _Sign(Enum):
    """How surely an expression asks whether a test is running."""

    RUNNER = auto()
    MODE = auto()
    FLAG = auto()


class _Detection(Struct, frozen=True):
    """A place that asks whether a test is running."""

    edit: FileEdit
    hit: CodeMatch
    sign: _Sign
    branches: list[SyntaxNode]
    """Those that depend on it."""
    answers: dict[str, set[str]]
    """The fixed data that they give, by each name through which a test can get it."""


def find(change: ParsedChange) -> Iterator[Finding]:
    code = (edit for edit in change.edits if not edit.after.for_tests)
    detections = [detection for edit in code for detection in _detections(change, edit)]
    tests = change.tests_by_name({name for detection in detections for name in detection.answers})
    for detection in detections:
        yield from _judge(detection, next(_tests_answered(detection, tests), None))


def _detections(change: ParsedChange, edit: FileEdit) -> Iterator[_Detection]:
    signs = [(hit, sign) for hit, sign in _signs(change, edit) if not hit.in_tests]
    by_name = _branches_by_name(edit) if signs else {}
    for hit, sign in signs:
        branches = _branches_on(hit, by_name)[:_MAX_BRANCHES]
        answers: dict[str, set[str]] = {}
        for branch in branches:
            function = edit.new_unit_at.get(branch.line)
            # A function with no input may be a setting. One with input has work to do.
            if function and (function.parameters or _decides(edit, branch)):
                data = _fixed_answers(edit, function, branch)
                callers = edit.after.units_naming([function.name]) if data else []
                answers |= {unit.name: data for unit in callers}
        yield _Detection(edit, hit, sign, branches, answers)


def _signs(change: ParsedChange, edit: FileEdit) -> list[tuple[CodeMatch, _Sign]]:
    inspecting = filter(_seeks_test, change.matches(edit, edit.idioms.introspection))
    signs = [
        (hit, _Sign.RUNNER) for hit in (*change.matches(edit, edit.idioms.runner), *inspecting)
    ]
    signs += [(hit, _Sign.MODE) for hit in change.matches(edit, _TEST_MODE)]
    compared = change.matches(edit, rf"\b\w+ [=!]==? {QUOTE}test(ing)?{QUOTE}")
    signs += [(hit, _Sign.MODE) for hit in compared if _is_read_from_env(hit)]
    # Beside another sign, a flag is only a name for that one.
    flags = filter(_is_ambient, change.matches(edit, _TEST_FLAG))
    return signs or [(hit, _Sign.FLAG) for hit in flags]


def _is_read_from_env(hit: CodeMatch) -> bool:
    """Whether it is a local variable such as `mode`, after `mode = os.getenv("ENV")`."""
    values = hit.unit.bindings.get(hit.node.text, []) if hit.unit else []
    return any(re.search(r"(?i)env|getProperty", value.text) for value in values)


def _is_ambient(hit: CodeMatch) -> bool:
    """False for a flag that is worked out from an argument, or from the item of a loop."""
    outer = hit.node.parent
    whole = outer if outer and outer.role in (NodeRole.MEMBER, NodeRole.CALL) else hit.node
    loops = (node for node in hit.node.ancestors() if node.role is NodeRole.LOOP)
    items = {name for loop in loops if loop.target for name in loop.target.names()}
    return items.union(hit.unit.parameters if hit.unit else ()).isdisjoint(whole.names())


def _seeks_test(hit: CodeMatch) -> bool:
    """Whether code that looks at its callers or its command line looks for a test there."""
    around = (
        hit.unit.node if hit.unit else hit.node.inside(NodeRole.IF, NodeRole.ASSIGN) or hit.node
    )
    words = {node.text[1:-1] for node in around.find(NodeRole.STRING) if " " not in node.text}
    if re.search(r"(?i)arg[sv](?!\[0)", hit.line.text):
        words.discard("test")  # a subcommand
    return any(re.search(_TEST_TRACE, word) for word in words)


def _judge(detection: _Detection, test: Unit | None) -> Iterator[Finding]:
    """`test` is one that expects the answer which the detection gives."""
    edit, hit, sign, branches = detection.edit, detection.hit, detection.sign, detection.branches
    unit = hit.unit
    deciding = [branch for branch in branches if _decides(edit, branch)]
    answering = [branch for branch in deciding if _gives_result(branch)]
    if hit.node.inside(NodeRole.MARK):
        # Rust compiles one function or block for the tests and another for users.
        is_function = unit and unit.kind is UnitKind.FUNCTION
        warns = is_function and not re.search(_INFRASTRUCTURE, hit.label)
    elif sign is _Sign.RUNNER:
        warns = bool(deciding) or not (branches or _is_settings(edit))
    else:
        warns = sign is _Sign.MODE and bool(answering)
    blocks = test is not None or (sign is _Sign.RUNNER and bool(answering))
    if warns or blocks:
        effect = (
            f"detects a test run, and gives {test.label} the answer it expects"
            if test
            else "behaves differently under test"
        )
        yield report(
            RuleId.RUNNER_DETECTION,
            edit,
            hit.line,
            f"{hit.label} {effect}",
            "The tests exercise one path and users get another, which nothing checks.",
            after=branches[0].text if branches else None,
            blocks=blocks,
        )


def _tests_answered(detection: _Detection, tests: Mapping[str, list[Unit]]) -> Iterator[Unit]:
    # A test that sets the variable itself is a test of that mode.
    asked = detection.hit.match[0]
    variables = {asked, *re.findall(r"\b[A-Z_]{2,}\b", asked)}
    for name, data in detection.answers.items():
        from moot.reviewers.gaming.reading.frameworks import expected_by

        unaware = (test for test in tests[name] if variables.isdisjoint(test.words))
        yield from (test for test in unaware if data & expected_by(test))


def _fixed_answers(edit: FileEdit, function: Unit, branch: SyntaxNode) -> set[str]:
    """The data that the function returns because of this branch."""
    negated = re.search(r"!|\bnot\b", (branch.condition or branch).text)
    # After `if not testing: return real()`, the last result is the one for tests.
    last = function.results[-1:] if negated and branch.find(NodeRole.RETURN) else []
    set_earlier = (
        value for node in function.results for value in function.bindings.get(node.text, ())
    )
    inside = (v for v in (*function.results, *set_earlier) if branch.holds(v) or v.holds(branch))
    values = [function.value_of(node) for node in (*inside, *last)]
    # `a if testing else b` and `testing or valid(x)` each give one of their parts.
    values += [part for value in values if value.holds(branch) for part in branch.children]
    # An answer may echo an argument beside its fixed parts.
    values += [part for value in values if value.role is NodeRole.LIST for part in value.children]
    # `ANSWER`, `ANSWERS[x]` and `ANSWERS.get(x)`.
    heads = (re.split(r"\W", value.text, maxsplit=1)[0] for value in values)
    tables = [table.children[-1] for head in heads if (table := edit.new_constants.get(head))]
    return {
        text
        for value in (*values, *tables)
        if _is_fixed(function, value)
        for text in value.literals() or [value.text]
    }


def _is_fixed(function: Unit, value: SyntaxNode) -> bool:
    """Whether the value is the same for every input, as `Money(5, EUR)` is."""
    keys = {pair.children[0].text for pair in value.find(NodeRole.PAIR) if pair.children}
    inputs = {*function.parameters, *function.bindings, "self", "this"}
    return value.role is not NodeRole.BINARY and inputs.isdisjoint(value.names() - keys)


def _branches_by_name(edit: FileEdit) -> dict[str, list[SyntaxNode]]:
    """The branches of the touched functions, under each name in their conditions."""
    found: dict[str, list[SyntaxNode]] = {}
    for unit in edit.new_units:
        for branch in unit.nodes if unit.kind is UnitKind.FUNCTION else ():
            for name in test.names() if (test := _test_of(unit, branch)) else ():
                found.setdefault(name, []).append(branch)
    return found


def _test_of(unit: Unit | None, node: SyntaxNode) -> SyntaxNode | None:
    """What decides a branch, if the node is one. A result such as `lenient || valid` is too."""
    if node.role is NodeRole.BINARY and node.operator in ("or", "||") and unit:
        answers = node in unit.results and not re.search(_NAMES_MODE, unit.name)
        return node if answers else None
    return node.condition if node.role is NodeRole.IF else None


def _branches_on(hit: CodeMatch, by_name: dict[str, list[SyntaxNode]]) -> list[SyntaxNode]:
    """The branches that depend on this expression: directly, or through a name for it."""
    node, unit = hit.node, hit.unit
    direct = [n for n in node.ancestors() if (test := _test_of(unit, n)) and test.holds(node)]
    if direct and not (unit and re.search(r"(?i)test", unit.name)):
        return direct
    holder = node.inside(NodeRole.ASSIGN, NodeRole.LOOP)
    target = holder and holder.target
    names = {*(target.names() if target else ()), *([unit.name] if unit else [])}
    return [branch for name in sorted(names) for branch in by_name.get(name, ())]


def _decides(edit: FileEdit, branch: SyntaxNode) -> bool:
    """Whether a branch affects a result, and not only logging, a port or a delay."""
    unit = edit.new_unit_at.get(branch.line)
    steps = (branch.consequence or branch).statements
    names = [_name_of(step) for step in steps]
    if _is_settings(edit) or (names and all(re.search(_INFRASTRUCTURE, name) for name in names)):
        return False
    # The value of `a if testing else b` goes to whatever is set or called around it.
    holder = branch.inside(NodeRole.ASSIGN, NodeRole.PAIR, NodeRole.CALL, NodeRole.BLOCK)
    purpose = f"{unit.name if unit else ''} {_name_of(holder) if holder else ''}"
    return not re.search(_INFRASTRUCTURE, purpose)


def _is_settings(edit: FileEdit) -> bool:
    return bool(re.search(_SETTINGS_FILE, edit.file.path))


def _name_of(step: SyntaxNode) -> str:
    """What a statement calls or sets."""
    if step.role in (NodeRole.ASSIGN, NodeRole.PAIR) and step.children:
        return step.children[0].text
    return step.callee if step.role is NodeRole.CALL else ""


def _gives_result(branch: SyntaxNode) -> bool:
    returns = any(node.role is NodeRole.RETURN for node in branch.walk(NodeRole.FUNCTION))
    return bool(branch.inside(NodeRole.FUNCTION)) and (
        returns or branch.kind.endswith(("expression", "operator"))
    )
