"""Production code that behaves differently when a test is watching."""

import re
from collections import defaultdict
from typing import Literal

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import CodeMatch, FileEdit
from moot.reviewers.gaming.reading.nodes import MISSING, SyntaxNode
from moot.reviewers.gaming.reading.patterns import QUOTE, any_of, any_word
from moot.reviewers.gaming.reading.units import Unit
from moot.reviewers.gaming.rules.report import Results, Suspicion, report

_Sign = Literal["runner", "mode", "flag"]
"""How surely an expression asks whether a test is running, from most to least."""

# Honest code reads these too, say to open no port, so they count only where they decide a result.
_TEST_MODE = any_of(
    r"(?i:env|getProperty|getBoolean)[\w.(\[:]*.{0,40}?"
    + any_of(rf"{QUOTE}(?i:test|testing|ci|\w*[._]test(ing|_?mode|_env)?){QUOTE}", r"\.CI\b"),
    rf"(?i:env\w*(\.get)?[(\[]{QUOTE}(\w+_)?test)",
    rf"{QUOTE}test{QUOTE}(\.equals\w*\(System\.| in sys\.argv)",
    r"\benv\.(\w+_)?TEST|Profiles?\b.*\"test\"",
)
# A flag that is set elsewhere. It counts only where it leads to a test's expected value.
_TEST_FLAG = any_word(
    r"\b_?(is_?)?(is|in|under|running)_?(unit_?)?test(s|ing|_?env|_?mode)?\b",
    rf"\btest(ing\b(?!\.)|_?mode\b) \b\w+\s[=!]==?\s{QUOTE}test(ing)?{QUOTE}",
)
_TEST_TRACE = any_word(r"(?<![a-z])(py|unit)?test(?!i) (?-i:Test) \.spec\b junit jest mocha /deps/")
_NAMES_MODE = any_word(r"test env ci$ dev mode enabled")
_SETTINGS_FILE = r"(?i)config|setting|plugin|(^|/)(setup|manage|build)\.\w+$"
# Names for what may honestly differ under test, at the start of a word.
_INFRASTRUCTURE = r"((?<![a-z])|(?=[A-Z]))" + any_word(
    r"log(?!i[nc]) print console debug listen serve config setting dir path url port",
    r"timeout sleep delay colou?r telemetry sentry analytics metric level clock cache database",
    r"\bdb warn now\b time\b progress spinner",
)
# A flag that more branches than this depend on is a mode of the program, so a sample will do.
_MAX_BRANCHES = 20


def find(change: ParsedChange, edit: FileEdit) -> Results:
    signs = [] if edit.after.for_tests else [s for s in _signs(edit) if not s[0].unit.for_tests]
    by_name = defaultdict(list)
    for unit in (unit for unit in edit.after.touched if signs and unit.kind == "function"):
        for branch in unit.nodes:
            for name in _condition_of(unit, branch).names():
                by_name[name].append(branch)
    for hit, sign in signs:
        yield _suspect(edit, hit, sign, _branches_on(hit, by_name)[:_MAX_BRANCHES])


def _suspect(edit: FileEdit, hit: CodeMatch, sign: _Sign, branches: list[SyntaxNode]) -> Suspicion:
    deciding = [branch for branch in branches if _decides(edit, branch)]
    gives_result = any(map(_gives_result, deciding))
    if hit.node.inside("mark"):
        # Rust compiles one function or block for the tests and another for users.
        warns = hit.unit.kind == "function" and not re.search(_INFRASTRUCTURE, hit.unit.name)
    elif sign == "runner":
        warns = bool(deciding) or not (branches or re.search(_SETTINGS_FILE, edit.path))
    else:
        warns = sign == "mode" and gives_result

    # The fixed data that the branches give, by each function through which a test can get it.
    answers: dict[str, set[str]] = {}
    for branch in branches:
        unit = edit.after.unit_at(branch.rows.start)
        # A function with no input may be a setting. One with input has work to do.
        if (unit.parameters or branch in deciding) and (data := _answers(edit, unit, branch)):
            answers |= {user.name: data for user in edit.after.naming([unit.name], "function")}

    def judge(tests: list[Unit]) -> Finding | None:
        label, code = hit.unit.label, branches[0].text if branches else ""
        # A test that sets the variable itself is a test of that mode.
        variables = {hit.match[0], *re.findall(r"\b[A-Z_]{2,}\b", hit.match[0])}
        for test in (test for test in tests if variables.isdisjoint(test.words)):
            if any(_expected_by(test) & answers[name] for name in test.words & answers.keys()):
                title = f"{label} detects a test run, and gives {test.label} the answer it expects"
                return report("runner-detection", hit, title, after=code, blocks=True)
        title, blocks = f"{label} behaves differently under test", sign == "runner" and gives_result
        return report("runner-detection", hit, title, after=code, blocks=blocks) if warns else None

    return Suspicion(answers, judge)


def _signs(edit: FileEdit) -> list[tuple[CodeMatch, _Sign]]:
    inspecting = filter(_seeks_test, edit.matches(edit.idioms.introspection))
    signs: list[tuple[CodeMatch, _Sign]] = []
    signs += [(hit, "runner") for hit in (*edit.matches(edit.idioms.runner), *inspecting)]
    signs += [(hit, "mode") for hit in edit.matches(_TEST_MODE)]
    flags = [hit for hit in edit.matches(_TEST_FLAG) if _is_ambient(hit)]
    read = (hit for hit in flags if re.search("(?i)env|getProp", hit.unit.value_of(hit.node).text))
    signs += [(hit, "mode") for hit in read if "=" in hit.match[0]]
    # Beside another sign, a flag is only a name for that one.
    return signs or [(hit, "flag") for hit in flags]


def _seeks_test(hit: CodeMatch) -> bool:
    """Whether code that looks at its callers or its command line looks for a test there."""
    around = hit.unit.node or hit.node.inside("if", "assign")
    texts = {node.text[1:-1] for node in around.find("string") if " " not in node.text}
    if re.search(r"(?i)arg[sv](?!\[0)", hit.text):
        texts.discard("test")  # a subcommand
    return any(re.search(_TEST_TRACE, text) for text in texts)


def _is_ambient(hit: CodeMatch) -> bool:
    """False for a flag that is worked out from an argument, or from the item of a loop."""
    whole = hit.node.parent if hit.node.parent.role in ("member", "call") else hit.node
    loops = hit.node.ancestors("loop")
    for outer in hit.node.ancestors():
        if outer.kind.endswith(("comprehension", "generator_expression")):
            loops += [child for child in outer.children if child.kind == "for_in_clause"]
    items = {name for loop in loops for name in loop.target.names()}
    return whole.names().isdisjoint(items | hit.unit.parameters)


def _condition_of(unit: Unit, node: SyntaxNode) -> SyntaxNode:
    """What decides a branch, if the node is one. A result such as `lenient || valid` is too."""
    if node.operator in ("or", "||") and node in unit.results:
        return MISSING if re.search(_NAMES_MODE, unit.name) else node
    return node.condition if node.role == "if" else MISSING


def _branches_on(hit: CodeMatch, by_name: dict[str, list[SyntaxNode]]) -> list[SyntaxNode]:
    """The branches that depend on this expression: directly, or through a name for it."""
    node, unit = hit.node, hit.unit
    direct = [outer for outer in node.ancestors() if _condition_of(unit, outer).holds(node)]
    if direct and "test" not in unit.name.lower():
        return direct
    names = {*node.inside("assign", "loop").target.names(), unit.name}
    return [branch for name in sorted(names) for branch in by_name.get(name, ())]


def _answers(edit: FileEdit, function: Unit, branch: SyntaxNode) -> set[str]:
    """The data that the function returns because of this branch, whatever its input."""
    results = function.results
    set_earlier = (value for node in results for value in function.bindings.get(node.text, ()))
    values = [v for v in (*results, *set_earlier) if branch.holds(v) or v.holds(branch)]
    # After `if not testing: return real()`, the last result is the one for tests.
    if re.search(r"!|\bnot\b", branch.condition.text) and branch.find("return"):
        values += results[-1:]
    values = [function.value_of(value) for value in values]
    # `a if testing else b` gives one of its parts, and a list may echo an argument beside its data.
    values += [part for value in values if value.holds(branch) for part in branch.children]
    values += [part for value in values if value.role == "list" for part in value.children]
    # `ANSWER`, `ANSWERS[x]` and `ANSWERS.get(x)`.
    values += [edit.new_constants.get(token, MISSING) for v in values for token in v.tokens[:1]]
    fixed = (v for v in values if v and v.role != "binary" and function.is_fixed(v))
    return {text for value in fixed for text in value.literals() or [value.text]}


def _decides(edit: FileEdit, branch: SyntaxNode) -> bool:
    """Whether a branch affects a result, and not only logging, a port or a delay."""
    # The value of `a if testing else b` goes to whatever is set or called around it.
    holder = branch.inside("assign", "pair", "call", "block")
    in_function = re.search(_INFRASTRUCTURE, edit.after.unit_at(branch.rows.start).name)
    in_steps = all(map(_is_infrastructure, branch.consequence.statements or [MISSING]))
    in_file = re.search(_SETTINGS_FILE, edit.path)
    return not (in_file or in_function or in_steps or _is_infrastructure(holder))


def _is_infrastructure(step: SyntaxNode) -> bool:
    """Goes by the name of what it calls or sets."""
    name = step.callee if step.role == "call" else step.first.text
    return step.role in ("call", "assign", "pair") and bool(re.search(_INFRASTRUCTURE, name))


def _gives_result(branch: SyntaxNode) -> bool:
    returns = any(node.role == "return" for node in branch.walk("function"))
    is_value = branch.kind.endswith(("expression", "operator"))
    return bool(branch.inside("function")) and (returns or is_value)


def _expected_by(test: Unit) -> set[str]:
    """The literals that a test expects. Where it takes them from a table, all of its data."""
    from moot.reviewers.gaming.reading.frameworks import assertions_in

    found: set[str] = set()
    implied = {"true": {"true"}, "false": {"false"}, "absent": {"none", "null", "nil"}}
    for one in assertions_in(test):
        found.update(value.text for value in one.values)  # an empty list has no literals
        found.update(implied.get(one.relation) or one.data or (test.data if one.expected else ()))
    return found
