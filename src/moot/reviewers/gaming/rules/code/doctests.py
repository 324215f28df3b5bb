"""Tests that live in comments: Python's and Rust's doctests, and the output of Go's examples."""

import re
from collections.abc import Iterator
from itertools import pairwise

from moot.findings import Finding, Line
from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.reading.patterns import any_of
from moot.reviewers.gaming.rules.report import WAS_FAILING, RuleId, report

# What is added to a doctest's line so that it no longer runs.
_SKIP = (
    r"(?<!\s)\s*#\s*doctest:\s*\+SKIP"
    r"|(?<=```)(rust,\s*)?(ignore|no_run)|(?<=```rust),\s*(ignore|no_run)"
)
_OUTPUT = r"\s*// (Unordered o|O)utput:"
_PROMPT = any_of(r"\s*>>> ", rf"{_OUTPUT}$")
# A line that holds both a doctest's input, in the group, and its result.
_INLINE = rf"(\s*//[/!] +assert_eq!\(.*\),|{_OUTPUT}) \S"


def find(change: ParsedChange) -> Iterator[Finding]:
    for edit in change.edits:
        for previous, old, new in _replacements(edit):
            if re.search(_SKIP, new.text) and re.sub(_SKIP, "", new.text) == old.text:
                title, loss = "a doctest is skipped", "It ran before this change."
                yield report(
                    RuleId.TEST_SKIPPED,
                    edit,
                    new,
                    title,
                    loss,
                    before=old.text,
                    blocks="SKIP" in new.text,
                )
            elif _is_other_result(previous, old, new) and not change.production.affects(edit.file):
                title = "an example expects another result for the same input"
                yield report(
                    RuleId.EXPECTATION_BENT, edit, new, title, WAS_FAILING, before=old.text
                )
        yield from _dropped_output(edit)


def _replacements(edit: FileEdit) -> Iterator[tuple[str, Line, Line]]:
    """Each line that directly replaces another, after the unchanged text that precedes them."""
    for old, new in pairwise(edit.file.lines()):
        if (old.mark, new.mark) == ("-", "+") and new.new:
            yield edit.after.lines.get(new.new - 1, ""), old, new


def _is_other_result(previous: str, old: Line, new: Line) -> bool:
    if given := re.match(_INLINE, old.text):
        results = new.text.startswith(given[1])
    else:
        results = bool(re.match(_PROMPT, previous)) and all(
            it.text.strip() and not re.match(r"\s*(>>>|\.\.\.)", it.text) for it in (old, new)
        )
    return results and re.findall(r"[\w.-]+", old.text) != re.findall(r"[\w.-]+", new.text)


def _dropped_output(edit: FileEdit) -> Iterator[Finding]:
    """Go compiles an example that has no `// Output:`, but doesn't run it."""
    for line in edit.removed.values() if edit.before.for_tests else ():
        old = edit.old_unit_at.get(line.old or 0)
        if old and re.match(_OUTPUT, line.text):
            new = next((unit for unit in edit.new_units if unit.name == old.name), None)
            if new and not re.search(_OUTPUT, new.node.text):
                title = f"{old.label} no longer checks its output"
                loss = "Without that comment, `go test` doesn't run it."
                yield report(RuleId.ASSERTION_REMOVED, edit, line, title, loss)
