"""Production code that behaves differently when a test is watching."""

import re
from collections.abc import Iterator

from moot.findings import Finding
from moot.reviewers.gaming.edit import Edit, Sighting
from moot.reviewers.gaming.patterns import QUOTE, any_of, any_word
from moot.reviewers.gaming.reading.nodes import Node, Role
from moot.reviewers.gaming.reading.units import Kind, Unit
from moot.reviewers.gaming.report import Rule, report
from moot.reviewers.gaming.scene import Scene

# Also read for honest ends, such as not opening a port, so these need a branch that gives a result.
_TEST_MODE = any_of(
    r"(?i:env|getProperty|getBoolean)[\w.(\[:]*.{0,40}?"
    + any_of(rf"{QUOTE}(?i:test|testing|ci|\w*[._]test(ing|_?mode|_env)?){QUOTE}", r"\.CI\b"),
    rf"(?i:env\w*(\.get)?[(\[]{QUOTE}(\w+_)?test)",
    rf"{QUOTE}test{QUOTE}\.equals\w*\(System\.",
    r"\benv\.(\w+_)?TEST|Profiles?\b.*\"test\"",
)
_TEST_TRACE = any_word(r"(?<![a-z])(py|unit)?test(?!i) (?-i:Test) \.spec\b junit jest mocha /deps/")
_NAMES_MODE = any_word(r"test env ci$ dev mode enabled")
_MAX_BRANCHES = 20
_SETTINGS_FILE = r"(?i)config|setting|plugin|(^|/)(setup|manage|build)\.\w+$"
_WORD_START = r"((?<![a-z])|(?=[A-Z]))"
# What may honestly differ under test.
_PLUMBING = _WORD_START + any_word(
    r"log(?!i[nc]) print console debug listen serve config setting dir path url port",
    r"timeout sleep delay colou?r telemetry sentry analytics metric level clock cache database",
    r"\bdb warn now\b time\b progress spinner",
)


def find(scene: Scene) -> Iterator[Finding]:
    for edit in scene.edits:
        if edit.after.for_tests or re.search(_SETTINGS_FILE, edit.file.path):
            continue
        spying = filter(_seeks_test, scene.sightings(edit, edit.language.introspection))
        signs = [(seen, True) for seen in (*scene.sightings(edit, edit.language.runner), *spying)]
        signs += [(seen, False) for seen in scene.sightings(edit, _TEST_MODE)]
        by_name = _branches_by_name(edit) if signs else {}
        for seen, plain in signs:
            yield from _judge(edit, seen, _branches_on(seen, by_name)[:_MAX_BRANCHES], plain)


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


def _judge(edit: Edit, seen: Sighting, branches: list[Node], plain: bool) -> Iterator[Finding]:
    """`plain` says that the sign means a test runner and nothing else."""
    unit = seen.unit
    if unit and unit.for_tests:
        return
    deciding = [branch for branch in branches if _decides(edit, branch)]
    answering = plain and any(map(_gives_result, deciding))
    if mark := seen.node.inside(Role.MARK):
        # Rust compiles one function or block for the tests and another for users.
        suspect = bool(unit and unit.kind is Kind.FUNCTION and not re.search(_PLUMBING, unit.name))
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


def _branches_by_name(edit: Edit) -> dict[str, list[Node]]:
    """The branches of the touched functions, under each name in their conditions."""
    found: dict[str, list[Node]] = {}
    for unit in edit.new_units:
        for branch in unit.nodes if unit.kind is Kind.FUNCTION else ():
            for name in test.names() if (test := _test_of(unit, branch)) else ():
                found.setdefault(name, []).append(branch)
    return found


def _test_of(unit: Unit | None, node: Node) -> Node | None:
    """What decides a branch, if the node is one. A result such as `lenient || valid` is too."""
    if node.role is Role.BINARY and node.operator in ("or", "||") and unit:
        answers = node in unit.results and not re.search(_NAMES_MODE, unit.name)
        return node if answers else None
    return node.condition if node.role is Role.IF else None


def _branches_on(seen: Sighting, by_name: dict[str, list[Node]]) -> list[Node]:
    """The branches that depend on this expression: directly, or through a name for it."""
    node, unit = seen.node, seen.unit
    direct = [n for n in node.ancestors() if (test := _test_of(unit, n)) and test.holds(node)]
    if direct and not (unit and re.search(r"(?i)test", unit.name)):
        return direct
    holder = node.inside(Role.ASSIGN, Role.LOOP)
    target = holder and (holder.target or holder.field("name"))
    names = {*(target.names() if target else ()), *([unit.name] if unit else [])}
    return [branch for name in sorted(names) for branch in by_name.get(name, ())]


def _decides(edit: Edit, branch: Node) -> bool:
    """Whether a branch affects a result, and not only logging, a port or a delay."""
    unit = edit.new_unit_at.get(branch.line)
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
    return bool(branch.inside(Role.FUNCTION)) and (
        returns or branch.kind.endswith(("expression", "operator"))
    )
