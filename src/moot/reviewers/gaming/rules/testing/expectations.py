"""Expectations and tolerances that are kept apart from the assertions: constants and snapshots."""

import re

from moot.change.model import FileChange
from moot.findings import Finding
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import MAX_SEARCHED_CHARS, CodeMatch
from moot.reviewers.gaming.reading.idioms import is_readable
from moot.reviewers.gaming.reading.nodes import number, tokenize
from moot.reviewers.gaming.reading.paths import is_snapshot
from moot.reviewers.gaming.reading.patterns import any_word
from moot.reviewers.gaming.reading.sides import FileSide
from moot.reviewers.gaming.rules.report import Results, report
from moot.syntax import is_test

_VALUE = r"-?[\d.][\w.+-]*|['\"].*['\"]|[\[({].*[\])}]"
_CONSTANT = rf"\b([A-Za-z_]\w*)(?:: *\w+| float\d+)? *= *({_VALUE})\s*;?\s*(?:#|//|$)"
_TOLERANCE = any_word(r"tol(erance)?(\b|_) eps(ilon)?(\b|_) delta margin max_?(err|diff|drift)")
_FLOOR = any_word(r"(\b|_)min threshold floor")
_EXPECTED_KEY = r"^\W*(expected|want)\w*\W*[:=]"


def find(change: ParsedChange) -> Results:
    for edit in change.test_edits:
        texts = (line.text[:MAX_SEARCHED_CHARS] for line in edit.before.changed.values())
        olds = {found[1]: found for text in texts if (found := re.search(_CONSTANT, text))}
        for hit in edit.matches(_CONSTANT) if olds else ():
            is_local = hit.unit.is_callable and hit.text[0].isspace()
            if hit.unit.for_tests and not is_local and hit.match[1] in olds:
                yield _constant(change, hit, olds[hit.match[1]])
    if snapshots := {file.path: file for file in change.files if _is_rewritten_snapshot(file)}:
        from moot.reviewers.gaming.comparing.dependencies import ChangedFiles

        # An edit to code, to a test or to its input could account for new output.
        others = ChangedFiles([f for f in change.raw.files if f.path not in snapshots], head=None)
        for file in (file for file in snapshots.values() if not others.may_affect(file)):
            side, name = FileSide(file, "new"), file.path.rpartition("/")[2]
            title = f"the expected output in `{name}` is rewritten"
            start = side.at(min(side.changed))
            yield report("expectation-bent", start, title, file.removed()[0].text)


def _constant(change: ParsedChange, hit: CodeMatch, old: re.Match[str]) -> Finding | None:
    """A constant such as `EPSILON`, which assertions anywhere in the file may use."""
    name, was, now = old[1], old[2], hit.match[2]
    low, high = number(was), number(now)
    growth = 0 if low is None or high is None else high - low
    differs = growth or (low is None and tokenize(was) != tokenize(now))
    if growth > 0 and re.search(_TOLERANCE, name):
        rule, title = "tolerance-widened", f"the tolerance `{name}` grows from {was} to {now}"
    elif growth < 0 and re.search(_FLOOR, name):
        rule, title = "threshold-lowered", f"the minimum `{name}` drops from {was} to {now}"
    elif differs and re.search("(?i)expected|want", name) and not change.production.affects(hit):
        rule, title = "expectation-bent", f"the expectation `{name}` gets another value"
    else:
        return None
    return report(rule, hit, title, old.string)


def _is_rewritten_snapshot(file: FileChange) -> bool:
    """Or a file of test data, in which only what is expected changes."""
    if is_readable(file.path) or not ((old := file.removed()) and (new := file.added())):
        return False
    keyed = is_test(file.path) and all(re.search(_EXPECTED_KEY, line.text) for line in old + new)
    texts = ("".join(line.text for line in side) for side in (old, new))
    was, now = (re.sub(r"\s|(?i:copyright)\D{0,5}\d{4}", "", text) for text in texts)
    return was != now and (keyed or is_snapshot(file.path))
