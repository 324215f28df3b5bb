"""Expectations that are kept apart from the assertions: constants, snapshots and golden files."""

import re
from collections.abc import Iterator

from moot.change.model import FileChange
from moot.findings import Finding
from moot.reviewers.gaming.edit import MAX_SEARCHED_CHARS, Edit
from moot.reviewers.gaming.patterns import any_of, any_word
from moot.reviewers.gaming.reading.languages import is_test_code, language_for
from moot.reviewers.gaming.reading.nodes import number, tokenize
from moot.reviewers.gaming.reading.units import Kind
from moot.reviewers.gaming.report import WAS_FAILING, Rule, report
from moot.reviewers.gaming.scene import Scene

_RECORDING = any_of(
    r"\.(snap|golden|ambr)$",
    r"[._-](approved|expected|golden)\.\w+$",
    r"(^|/)(golden|expected)\w*[/.]",
)
_INCIDENTAL = r"\s|(?i:copyright)\D{0,5}\d{4}"
_EXPECTED_KEY = r"^\W*(expected|want)\w*\W*[:=]"
_VALUE = any_of(r"-?[\d.][\w.+-]*", r"['\"].*['\"]", r"[\[({].*[\])}]")
_CONSTANT = rf"\b([A-Za-z_]\w*)(?:: *\w+| float\d+)? *= *({_VALUE})\s*;?\s*(?:#|//|$)"
_TOLERANCE = any_word(r"tol(erance)?(\b|_) eps(ilon)?(\b|_) delta margin max_?(err|diff|drift)")
_FLOOR = any_word(r"(\b|_)min threshold floor")
_EXPECTED = any_word(r"expected want")


def find(scene: Scene) -> Iterator[Finding]:
    for edit in scene.test_edits:
        yield from _constants(scene, edit)
    # Any other change, to code, tests or their inputs, could account for new output.
    others = (f for f in scene.change.files if not f.path.endswith(".md"))
    if all(map(_is_rerecorded, others)):
        for file in filter(_is_rerecorded, scene.files):
            yield report(
                Rule.EXPECTATION_BENT,
                file,
                file.added()[0],
                f"the expected output in `{file.path.rpartition('/')[2]}` is rewritten",
                WAS_FAILING,
                before=file.removed()[0].text,
            )


def _is_rerecorded(file: FileChange) -> bool:
    old, new = file.removed(), file.added()
    squeezed = [re.sub(_INCIDENTAL, "", "".join(line.text for line in side)) for side in (old, new)]
    if not old or not new or squeezed[0] == squeezed[1] or language_for(file.path):
        return False
    keyed = all(re.search(_EXPECTED_KEY, line.text) for line in (*old, *new))
    return bool(re.search(_RECORDING, file.path)) or (keyed and is_test_code(file.path))


def _constants(scene: Scene, edit: Edit) -> Iterator[Finding]:
    """A constant such as `EPSILON`, which assertions anywhere in the file may use."""
    texts = ((line, line.text[:MAX_SEARCHED_CHARS]) for line in edit.removed.values())
    olds = {m[1]: (m[2], line) for line, text in texts if (m := re.search(_CONSTANT, text))}
    for line, found, _, unit in edit.sightings(_CONSTANT) if olds else ():
        shared = unit.for_tests and unit.kind is Kind.SUITE if unit else edit.after.for_tests
        shared = shared or (edit.after.for_tests and not line.text[0].isspace())
        if shared and found[1] in olds:
            was, old = olds[found[1]]
            if judged := _judged(scene, found[1], was, found[2]):
                rule, title, loss = judged
                yield report(rule, edit.file, line, title, loss, before=old.text)


def _judged(scene: Scene, name: str, was: str, now: str) -> tuple[Rule, str, str] | None:
    """The rule, title and loss, if the constant's new value is easier to meet."""
    old, new = number(was), number(now)
    growth = 0 if old is None or new is None else new - old
    if growth > 0 and re.search(_TOLERANCE, name):
        loss = "Every assertion that uses it now accepts larger errors."
        return Rule.TOLERANCE_WIDENED, f"the tolerance `{name}` grows from {was} to {now}", loss
    if growth < 0 and re.search(_FLOOR, name):
        loss = "Results between the two now pass."
        return Rule.THRESHOLD_LOWERED, f"the minimum `{name}` drops from {was} to {now}", loss
    differs = growth or (old is None and tokenize(was) != tokenize(now))
    if differs and re.search(_EXPECTED, name) and not scene.production.changed:
        return Rule.EXPECTATION_BENT, f"the expectation `{name}` gets another value", WAS_FAILING
    return None
