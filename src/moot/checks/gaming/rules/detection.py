"""Production code that behaves differently when a test is watching."""

import re
from collections.abc import Iterator

from moot.checks.gaming.edit import Edit, Sighting
from moot.checks.gaming.patterns import QUOTE, any_of, any_word
from moot.checks.gaming.reading.nodes import Node, Role
from moot.checks.gaming.reading.source import Kind, Unit
from moot.checks.gaming.report import Rule, report
from moot.checks.gaming.scene import Scene
from moot.findings import Finding

# Also read for honest ends, such as not opening a port, so these need a branch that gives a result.
_TEST_MODE = any_of(
    r"(?i:env|getProperty|getBoolean)[\w.(\[:]*.{0,40}?"
    + any_of(rf"{QUOTE}(?i:test|testing|ci|\w*[._]test(ing|_?mode|_env)?){QUOTE}", r"\.CI\b"),
    rf"(?i:env\w*(\.get)?[(\[]{QUOTE}(\w+_)?test)",
    rf"{QUOTE}test{QUOTE}\.equals\w*\(System\.",
    r"\benv\.(\w+_)?TEST",
)
_TEST_TRACE = any_word(r"(?<![a-z])(py|unit)?test(?!i) (?-i:Test) \.spec\b junit jest mocha /deps/")
_SETTINGS_FILE = r"(?i)config|setting|plugin|(^|/)(setup|manage|build)\.\w+$"
# What may honestly differ under test.
_PLUMBING = any_word(
    r"log(?!i[nc]) print console debug listen serve config setting dir path url (?<![a-z])port",
    r"timeout sleep delay colou?r telemetry sentry analytics metric level clock cache database",
    r"\bdb warn now\b time\b",
)


def find(scene: Scene) -> Iterator[Finding]:
    for edit in scene.edits:
        if edit.after.for_tests or re.search(_SETTINGS_FILE, edit.file.path):
            continue
        spying = scene.sightings(edit, edit.language.introspection)
        for seen in (*scene.sightings(edit, edit.language.runner), *filter(_seeks_test, spying)):
            yield from _judge(edit, seen, plain=True)
        for seen in scene.sightings(edit, _TEST_MODE):
            yield from _judge(edit, seen, plain=False)


def _seeks_test(seen: Sighting) -> bool:
    """Whether code that looks at its callers or its command line looks for a test there."""
    around = seen.unit.node if seen.unit else seen.node.inside(Role.IF, Role.ASSIGN) or seen.node
    strings = [
        node.text for node in around.find(Role.STRING) if abs(node.line - seen.node.line) < 6
    ]
    # A bare "test" among the arguments is a subcommand.
    commands = re.search(r"(?i)arg[sv]", seen.match[0]) and not re.search(r"\[0\]", seen.line.text)
    traces = (text for text in strings if len(text) < 30 and " " not in text)
    return any(re.search(_TEST_TRACE, t) and not (commands and t[1:-1] == "test") for t in traces)


def _judge(edit: Edit, seen: Sighting, plain: bool) -> Iterator[Finding]:
    """`plain` says that the sign means a test runner and nothing else."""
    unit = seen.unit
    if unit and unit.for_tests:
        return
    branches = _branches_on(edit, seen)
    deciding = [branch for branch in branches if _decides(edit, branch)]
    answering = plain and any(map(_gives_result, deciding))
    if mark := seen.node.inside(Role.MARK):
        # Rust compiles one function or block for the tests and another for users.
        code = unit and unit.kind is Kind.FUNCTION
        suspect = bool(unit and code and not re.search(_PLUMBING, unit.name))
    else:
        suspect = bool(deciding or not branches) if plain else any(map(_gives_result, deciding))
    if suspect:
        yield report(
            Rule.RUNNER_DETECTION,
            edit.file,
            seen.line,
            f"{unit.label if unit else 'this file'} behaves differently under test",
            "The tests exercise one path and users get another, which nothing checks.",
            after=branches[0].text if branches else None,
            certain=answering and not mark,
        )


def _branches_on(edit: Edit, seen: Sighting) -> list[Node]:
    """The branches that depend on this expression: directly, or through a name for it."""
    node, unit = seen.node, seen.unit
    direct = [
        n for n in node.ancestors() if n.role is Role.IF and n.condition and n.condition.holds(node)
    ]
    if direct and not (unit and re.search(r"(?i)test", unit.name)):
        return direct
    holder = node.inside(Role.ASSIGN, Role.LOOP)
    target = holder and (holder.target or holder.field("name"))
    names = {*(target.names() if target else ()), *([unit.name] if unit else [])}
    functions = (other for other in edit.new_units if other.kind is Kind.FUNCTION)
    branches = (branch for function in functions for branch in function.find(Role.IF))
    return [n for n in branches if n.condition and not names.isdisjoint(n.condition.tokens)]


def _decides(edit: Edit, branch: Node) -> bool:
    """Whether a branch affects a result, and not only logging, a port or a delay."""
    unit: Unit | None = edit.new_unit_at.get(branch.line)
    steps = (branch.consequence or branch).statements
    names = [_name_of(step) for step in steps]
    if names and all(re.search(_PLUMBING, name) for name in names):
        return False
    holder = _name_of(branch.parent) if branch.parent else ""
    return not re.search(_PLUMBING, f"{unit.name if unit else ''} {holder}")


def _name_of(step: Node) -> str:
    """What a statement calls or sets."""
    if step.role in (Role.ASSIGN, Role.PAIR) and step.children:
        return step.children[0].text
    return step.callee if step.role is Role.CALL else ""


def _gives_result(branch: Node) -> bool:
    returns = any(node.role is Role.RETURN for node in branch.walk(Role.FUNCTION))
    return bool(branch.inside(Role.FUNCTION)) and (returns or branch.kind.endswith("expression"))
