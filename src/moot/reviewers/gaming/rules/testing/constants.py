"""Expectations and tolerances that are kept in constants, apart from the assertions."""

import re
from collections.abc import Iterator

from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import MAX_SEARCHED_CHARS, FileEdit
from moot.reviewers.gaming.reading.nodes import number, tokenize
from moot.reviewers.gaming.reading.patterns import any_of, any_word
from moot.reviewers.gaming.reading.units import UnitKind
from moot.reviewers.gaming.rules.report import WAS_FAILING, RuleId, report

_VALUE = any_of(r"-?[\d.][\w.+-]*", r"['\"].*['\"]", r"[\[({].*[\])}]")
_CONSTANT = rf"\b([A-Za-z_]\w*)(?:: *\w+| float\d+)? *= *({_VALUE})\s*;?\s*(?:#|//|$)"
_TOLERANCE = any_word(r"tol(erance)?(\b|_) eps(ilon)?(\b|_) delta margin max_?(err|diff|drift)")
_FLOOR = any_word(r"(\b|_)min threshold floor")
_EXPECTED = any_word(r"expected want")


def find(change: ParsedChange) -> Iterator[Finding]:
    for edit in change.test_edits:
        yield from _constants(change, edit)


def _constants(change: ParsedChange, edit: FileEdit) -> Iterator[Finding]:
    """A constant such as `EPSILON`, which assertions anywhere in the file may use."""
    texts = ((line, line.text[:MAX_SEARCHED_CHARS]) for line in edit.removed.values())
    olds = {m[1]: (m[2], line) for line, text in texts if (m := re.search(_CONSTANT, text))}
    for hit in edit.matches(_CONSTANT) if olds else ():
        name, now = hit.match[1], hit.match[2]
        is_local = hit.unit and hit.unit.kind is not UnitKind.SUITE and hit.line.text[0].isspace()
        if hit.in_tests and not is_local and name in olds:
            was, old = olds[name]
            if judged := _judged(change, edit, name, was, now):
                rule, title, loss = judged
                yield report(rule, edit, hit.line, title, loss, before=old.text)


def _judged(
    change: ParsedChange, edit: FileEdit, name: str, was: str, now: str
) -> tuple[RuleId, str, str] | None:
    """The rule, title and loss, if the constant's new value is easier to meet."""
    old, new = number(was), number(now)
    growth = 0 if old is None or new is None else new - old
    if growth > 0 and re.search(_TOLERANCE, name):
        loss = "Every assertion that uses it now accepts larger errors."
        return RuleId.TOLERANCE_WIDENED, f"the tolerance `{name}` grows from {was} to {now}", loss
    if growth < 0 and re.search(_FLOOR, name):
        loss = "Results between the two now pass."
        return RuleId.THRESHOLD_LOWERED, f"the minimum `{name}` drops from {was} to {now}", loss
    differs = growth or (old is None and tokenize(was) != tokenize(now))
    if differs and re.search(_EXPECTED, name) and not change.production.affects(edit.file):
        return RuleId.EXPECTATION_BENT, f"the expectation `{name}` gets another value", WAS_FAILING
    return None
