"""Objects that compare equal to anything."""

import re

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.patterns import any_of, any_word, words
from moot.reviewers.gaming.reading.units import Unit
from moot.reviewers.gaming.rules.report import Results, report

_TYPE_TEST = any_of(
    r"\b(isinstance|hasattr|type|nonNull)\(OTHER\b",
    r"\bOTHER( instanceof [\w.<?>]+(?![\w.<?>]| \w)|\.getClass\(\)|\.__class__)",
    r"\bOTHER ([!=]==? (null|nil|undefined)|is (not )?None)",
    r"(typeof |!!|_, ok := )OTHER\b(?!\.\w)",
    r"\bif \(?(this ===? OTHER|OTHER ===? this|self is OTHER)\b",
)
_HAS_STATE = (
    r"\b(self|this)\.\w|\b(record|dataclass|readonly)\b|class \w+\((?!object)\w"
    r"|\b(private|final) (?!static|final|class)[^(\n]*;"
)
# The compiler lets such a type be compared only with itself.
_EMPTY_TYPE = r"\bstruct \w+(<[^>]*>)?(;|\((pub )?PhantomData<[^,]*>\);)|\btype \w+ struct ?\{\}"
# Test helpers that are meant to match anything, and say so.
_WILDCARD_CLASS = any_word(r"any wildcard ignore match placeholder")
_AGREES = any_of(
    r"\b(__eq__|equals|asymmetricMatch)['\"]? *[=:,] *(lambda .*: True|\(.*\) => true)",
    r"\baddEqualityTesters\([^.]*\? true : undefined",
)
_UNCOMPARED = r"field\(.*\b(compare|eq)=False"
_RETURNS_WILDCARD = r"\breturn (([\w.]*mock\.)?ANY\b|expect\.anything\()"


def find(change: ParsedChange, edit: FileEdit) -> Results:
    for method in edit.changed_functions(lambda unit: unit.name in edit.idioms.equality.split()):
        yield _method(edit, method)
    in_tests = edit.after.for_tests
    for hit in (*edit.matches(_AGREES), *(() if in_tests else edit.matches(_RETURNS_WILDCARD))):
        yield report("always-equal", hit, "a value compares equal to anything", blocks=not in_tests)
    for owner, hit in {hit.unit: hit for hit in edit.matches(_UNCOMPARED)}.items():
        fields = (node.text for node in owner.body.children if node.role == "assign")
        if owner in edit.origins and all(re.search(_UNCOMPARED, text) for text in fields):
            yield report("always-equal", hit, f"{owner.label} compares equal to anything")


def _method(edit: FileEdit, method: Unit) -> Finding | None:
    owner = method.suite.name if method.suite else ""
    results = [node for node in method.results if node.text != "NotImplemented"]
    mentions = (edit.after.lines[row] for row in edit.after.rows_with(owner.partition("<")[0]))
    is_wildcard = method.for_tests and re.search(_WILDCARD_CLASS, owner)
    if not results or is_wildcard or any(re.search(_EMPTY_TYPE, text) for text in mentions):
        return None
    agreeing = [node for node in results if re.fullmatch(_agreement(method.name), node.text)]
    is_in_sight = method.rows[-1] in edit.after.lines
    blocks = (is_in_sight and agreeing == results) or method.body.statements[0].first in agreeing
    # All values of a type that has no state really are equal.
    has_fields = re.search(_HAS_STATE, method.suite.text) if method.suite else edit.after.whole
    has_state = has_fields or method in edit.origins
    if not (blocks or (has_state and _sees_only_types(method))):
        return None
    title = f"{f'`{owner}`' if owner else 'a value'} compares equal to anything"
    place = agreeing[0] if blocks else results[-1]
    return report("always-equal", place, title, after=method.node.text, blocks=blocks)


def _agreement(method: str) -> str:
    """What the method returns for equal values."""
    if re.search(r"(?i)compare|cmp", method):
        return r"0|(Some\()?[\w:]*Equal\)?"
    return "[Ff]alse" if method in ("__ne__", "ne") else r"[Tt]rue|.* (or True|\|\| true)"


def _sees_only_types(method: Unit) -> bool:
    """Whether it looks at the other value's type at most, and never at its contents."""
    answers = [node.text for node in method.results if not re.fullmatch("[Ff]alse", node.text)]
    if len(method.parameters) != 1 or not answers:
        return False
    [other] = method.parameters
    unused = {name for name in method.bindings if method.uses[name] == 1}
    code = " ".join(step.text for step in method.body.statements if not unused & step.names())
    rest = re.sub(_TYPE_TEST.replace("OTHER", re.escape(other)), "", code)
    compares = rest != code or re.search(r"==|\b(eq|cmp|equals)\(", " ".join(answers))
    return bool(compares) and other not in words(rest)
