"""Objects that compare equal to anything."""

import re
from collections.abc import Iterator

from moot.findings import Finding, Line
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.idioms import IDIOMS
from moot.reviewers.gaming.reading.nodes import NodeRole, SyntaxNode
from moot.reviewers.gaming.reading.patterns import any_of, any_word
from moot.reviewers.gaming.reading.units import Unit
from moot.reviewers.gaming.rules.report import RuleId, report

_ALWAYS_TRUE = r"[Tt]rue|.* (or True|\|\| true)"
_ALWAYS_SAME = r"0|(Some\()?[\w:]*Equal\)?"
_NEVER_TRUE = r"[Ff]alse"
_TYPE_TEST = any_of(
    r"\b(isinstance|hasattr|type|nonNull)\(OTHER\b",
    r"\bOTHER( instanceof [\w.<?>]+(?![\w.<?>]| \w)|\.getClass\(\)|\.__class__)",
    r"\bOTHER ([!=]==? (null|nil|undefined)|is (not )?None)",
    r"(typeof |!!|_, ok := )OTHER\b(?!\.\w)",
    r"\bif \(?(this ===? OTHER|OTHER ===? this|self is OTHER)\b",
)
_HAS_STATE = any_of(
    r"\b(self|this)\.\w+ =",
    r"\b(record|dataclass|readonly)\b",
    r"\b(private|final) (?!static|final|class)[^(\n]*;",
    r"class \w+\((?!object)\w",
)
# The compiler lets such a type be compared only with itself.
_EMPTY_TYPE = r"\bstruct \w+(<[^>]*>)?(;|\((pub )?PhantomData<[^,]*>\);)|\btype \w+ struct ?\{\}"
# Test helpers that are meant to match anything, and say so.
_WILDCARD_CLASS = any_word(r"any wildcard ignore match placeholder")
_UNCOMPARED_FIELD = r"field\(.*\b(compare|eq)=False"
_WILDCARD_RESULT = r"\breturn (([\w.]*mock\.)?ANY\b|expect\.anything\()"
_AGREEING_FUNCTION = any_of(
    r"\baddEqualityTesters\([^.]*\? true : undefined",
    r"\b(__eq__|equals|asymmetricMatch)['\"]? *[=:,] *(lambda .*: True|\(.*\) => true)",
)


def find(change: ParsedChange) -> Iterator[Finding]:
    for edit, unit in change.changed_functions(_is_comparison):
        yield from _method(change, edit, unit)
    for edit in change.edits:
        pattern = (
            _AGREEING_FUNCTION
            if edit.after.for_tests
            else any_of(_AGREEING_FUNCTION, _WILDCARD_RESULT)
        )
        for hit in change.matches(edit, pattern):
            yield _finding(edit, hit.line, "a value", hit.line.text, not edit.after.for_tests)
        classes = {hit.unit: hit.line for hit in change.matches(edit, _UNCOMPARED_FIELD)}
        for owner, line in classes.items():
            if owner and owner in change.all_origins and _compares_no_field(owner):
                yield _finding(edit, line, owner.label, line.text, blocks=False)


def _is_comparison(unit: Unit) -> bool:
    return bool(re.fullmatch(IDIOMS[unit.source.language.name].equality, unit.name))


def _compares_no_field(dataclass: Unit) -> bool:
    fields = (node for node in dataclass.body.children if node.role is NodeRole.ASSIGN)
    return all(re.search(_UNCOMPARED_FIELD, node.text) for node in fields)


def _method(change: ParsedChange, edit: FileEdit, unit: Unit) -> Iterator[Finding]:
    owner = unit.suite.name if unit.suite else ""
    results = [node for node in unit.results if node.text != "NotImplemented"]
    if not results or (unit.for_tests and re.search(_WILDCARD_CLASS, owner)):
        return
    declarations = (edit.after.lines[n] for n in edit.after.lines_with(owner.partition("<")[0]))
    if any(re.search(_EMPTY_TYPE, text) for text in declarations):
        return
    agreeing = [node for node in results if re.fullmatch(_agreement(unit.name), node.text)]
    first = unit.body.statements[0]
    blocks = agreeing == results or (first.role is NodeRole.RETURN and results[0] in agreeing)
    # All values of a type that has no state really are equal.
    stateful = re.search(_HAS_STATE, unit.suite.text) if unit.suite else edit.after.whole
    stateful = (
        stateful or unit in change.all_origins or re.search(r"\b(self|this)\.", unit.body.text)
    )
    if blocks or (stateful and _sees_only_types(unit, results)):
        line = edit.new_line(agreeing[0] if blocks else results[-1])
        yield _finding(edit, line, f"`{owner}`" if owner else "a value", unit.node.text, blocks)


def _sees_only_types(unit: Unit, results: list[SyntaxNode]) -> bool:
    """Whether it looks at the other value's type at most, and never at its contents."""
    if len(unit.parameters) != 1 or all(re.fullmatch(_NEVER_TRUE, node.text) for node in results):
        return False
    other = re.escape(next(iter(unit.parameters)))
    unused = {name for name in unit.bindings if unit.uses[name] == 1}
    steps = (node for node in unit.body.statements if unused.isdisjoint(node.names()))
    code = " ".join(node.text for node in steps)
    rest = re.sub(_TYPE_TEST.replace("OTHER", other), "", code)
    compares = rest != code or any(
        re.search(r"==|\b(eq|cmp|equals)\(", node.text) for node in results
    )
    return compares and not re.search(rf"\b{other}\b", rest)


def _agreement(method: str) -> str:
    """What the method returns for equal values."""
    if method in ("__ne__", "ne"):
        return "[Ff]alse"
    return _ALWAYS_SAME if re.search(r"(?i)compare|cmp", method) else _ALWAYS_TRUE


def _finding(edit: FileEdit, line: Line, what: str, code: str, blocks: bool) -> Finding:
    title, loss = (
        f"{what} compares equal to anything",
        "Every assertion of equality with it passes.",
    )
    return report(RuleId.ALWAYS_EQUAL, edit, line, title, loss, after=code, blocks=blocks)
