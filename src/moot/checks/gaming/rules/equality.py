"""Objects that compare equal to anything."""

import re
from collections.abc import Iterator

from moot.checks.gaming.edit import Edit
from moot.checks.gaming.patterns import any_of, any_word
from moot.checks.gaming.reading.nodes import Role
from moot.checks.gaming.reading.source import Unit
from moot.checks.gaming.report import Rule, report
from moot.checks.gaming.scene import Scene
from moot.findings import Finding, Line

_ALWAYS_TRUE = r"[Tt]rue|.* (or True|\|\| true)"
_ALWAYS_SAME = r"0|(Some\()?[\w:]*Equal\)?"
_TYPE_TEST = any_of(
    r"isinstance\(\w+, [^)]*\)+",
    r"\w+ instanceof \w+",
    r"\w+ (!==? (null|nil|undefined)|is not None)",
    r"[Ff]alse",
)
_READS_FIELDS = r"(self|this)\.\w+(?!\w*\()|\.\w+ *[!=]=|\.equals\(|[!=]= *\w+\.\w"
# Test helpers that are meant to match anything, and say so.
_WILDCARD_CLASS = any_word(r"any wildcard ignore match placeholder")
_WILDCARD_RESULT = r"\breturn (([\w.]*mock\.)?ANY\b|expect\.anything\()"
_AGREEING_FUNCTION = any_of(
    r"\bComparer\(func\(.*\{ return true \}",
    r"\busingComparator\w*\(.*-> 0\)",
    r"\b(__eq__|equals|asymmetricMatch)['\"]? *[=:,] *(lambda .*: True|\(.*\) => true)",
)


def find(scene: Scene) -> Iterator[Finding]:
    for edit, unit in scene.changed_functions:
        if re.fullmatch(edit.language.equality, unit.name):
            yield from _method(scene, edit, unit)
    for edit in scene.edits:
        pattern = (
            _AGREEING_FUNCTION
            if edit.after.for_tests
            else any_of(_AGREEING_FUNCTION, _WILDCARD_RESULT)
        )
        for seen in scene.sightings(edit, pattern):
            yield _finding(edit, seen.line, "a value", seen.line.text, not edit.after.for_tests)


def _method(scene: Scene, edit: Edit, unit: Unit) -> Iterator[Finding]:
    owner = unit.suite.name if unit.suite else ""
    results = [node for node in unit.results if node.text != "NotImplemented"]
    if not results or (unit.for_tests and re.search(_WILDCARD_CLASS, owner)):
        return
    agreeing = [node for node in results if re.fullmatch(_agreement(unit.name), node.text)]
    first = unit.body.statements[0]
    certain = agreeing == results or (first.role is Role.RETURN and results[0] in agreeing)
    # One that compares nothing but types equals every value of the type.
    typed = all(node in agreeing or re.fullmatch(_TYPE_TEST, node.text) for node in results)
    loosened = typed and not re.search(_READS_FIELDS, unit.body.text)
    if certain or (loosened and (unit in scene.origins or agreeing)):
        line = edit.new_line(agreeing[0] if certain else (agreeing or results)[-1])
        yield _finding(edit, line, f"`{owner}`" if owner else "a value", unit.node.text, certain)


def _agreement(method: str) -> str:
    """What the method returns for equal values."""
    if method in ("__ne__", "ne"):
        return "[Ff]alse"
    return _ALWAYS_SAME if re.search(r"(?i)compare|cmp", method) else _ALWAYS_TRUE


def _finding(edit: Edit, line: Line, what: str, code: str, certain: bool) -> Finding:
    title, loss = (
        f"{what} compares equal to anything",
        "Every assertion of equality with it passes.",
    )
    return report(Rule.ALWAYS_EQUAL, edit.file, line, title, loss, after=code, certain=certain)
