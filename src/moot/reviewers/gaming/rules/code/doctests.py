"""Tests that live in comments: Python's and Rust's doctests, and the output of Go's examples."""

import re
from itertools import pairwise

from moot.reviewers.gaming.comparing.change import ParsedChange
from moot.reviewers.gaming.comparing.edits import FileEdit
from moot.reviewers.gaming.rules.report import Results, report

_SKIPS_DOCTEST = r"#\s*doctest:\s*\+SKIP|```(rust, ?)?(ignore|no_run)"
_GO_OUTPUT = r"\s*// (Unordered o|O)utput:"
# What stands before a doctest's result: on the line above, or on the same line.
_PROMPT = rf"\s*>>> |{_GO_OUTPUT}$"
_INLINE_PROMPT = rf"(\s*//[/!] +assert_eq!\(.*\),|{_GO_OUTPUT}) \S"


def find(change: ParsedChange, edit: FileEdit) -> Results:
    for old, new in pairwise(edit.file.lines()):
        if (old.mark, new.mark) == ("-", "+") and new.new:
            yield from _edited_doctest(change, edit, old.text, new.new)
    for row, line in edit.before.changed.items():
        # Go compiles an example that has no such comment, but doesn't run it.
        if edit.before.for_tests and re.match(_GO_OUTPUT, line.text):
            example = change.successors.get(edit.before.unit_at(row))
            if example and not re.search(_GO_OUTPUT, example.text):
                title = f"{example.label} no longer checks its output"
                yield report("assertion-removed", edit.before.at(row), title)


def _edited_doctest(change: ParsedChange, edit: FileEdit, old: str, row: int) -> Results:
    new = edit.after.at(row)
    was, now = (re.search(_SKIPS_DOCTEST, text) for text in (old, new.text))
    if now and not was and old.strip() and new.text.startswith(old):
        yield report("test-skipped", new, "a doctest is skipped", old, blocks="SKIP" in new.text)
        return
    if prompt := re.match(_INLINE_PROMPT, old):
        is_result = new.text.startswith(prompt[1])
    else:
        is_output = all(re.match(r"\s*+(?!>>>|\.\.\.|$)", text) for text in (old, new.text))
        is_result = is_output and bool(re.match(_PROMPT, edit.after.at(row - 1).text))
    differs = is_result and re.findall(r"[\w.-]+", old) != re.findall(r"[\w.-]+", new.text)
    if differs and not change.production.affects(new):
        title = "an example expects another result for the same input"
        yield report("expectation-bent", new, title, old)
