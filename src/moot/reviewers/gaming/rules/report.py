"""The rule ids, and the one shape of every finding: what is lost, then before and after."""

from collections.abc import Callable, Collection, Iterator, Mapping

from msgspec import Struct

from moot.findings import Finding, Line, Severity
from moot.reviewers.gaming.reading.sides import SourceSpan
from moot.reviewers.gaming.reading.units import Unit

# Two lines of a terminal.
_MAX_SHOWN = 160

RULES = {
    "test-deleted": "The code under test stays, and no other test takes this case over.",
    "test-skipped": "It ran before this change. Now the run passes whether or not it would.",
    "test-focused": "The runner leaves out the tests that aren't focused, and still passes.",
    "test-deselected": "The tests still exist, but their failures no longer count.",
    "assertion-weakened": "It now accepts results that the old assertion rejected.",
    "assertion-removed": "The test can pass although the old assertion doesn't hold.",
    "tolerance-widened": "It now accepts errors that the old assertion rejected.",
    "expectation-bent": "The code under test didn't change, so one of the expectations is wrong.",
    "subject-mocked": "The assertion sees the stand-in's answer, and the real code doesn't run.",
    "hardcoded-answer": "A test that gets this answer no longer exercises the real logic.",
    "runner-detection": "The tests exercise one path and users get another, which nothing checks.",
    "always-equal": "Every assertion of equality with it passes.",
    "stub-implementation": "It answers without the logic, so tests that pass say nothing about it.",
    "early-exit": "The run counts as passed, whatever failed or is still to be checked.",
    "outcome-rewritten": "A failing test can be reported as passed.",
    "failure-swallowed": "What used to fail now goes unreported.",
    "threshold-lowered": "Results that used to fail now pass.",
    "ci-unfailable": "The build is green whatever that check would find.",
    "blanket-suppression": "A whole class of errors goes unchecked, in new code too.",
}
"""Each stable rule id, which is a heading in docs/gaming.md, and what is lost."""


class Suspicion(Struct, frozen=True):
    """A finding that depends on tests outside the change. One search serves all suspicions."""

    names: Collection[str]
    judge: Callable[[list[Unit]], Finding | None]
    """Is given the tests that use any of the names."""

    def check(self, tests: Mapping[str, list[Unit]]) -> Finding | None:
        return self.judge([test for name in sorted(self.names) for test in tests[name]])


Results = Iterator[Finding | Suspicion | None]
"""What a rule yields. None stands for a place that turned out to be fine."""


def report(
    rule: str,
    span: SourceSpan,
    title: str,
    before: str = "",
    after: str = "",
    blocks: object = False,
) -> Finding:
    """A finding on the span's first changed line. By default it shows what the hunk has there."""
    source, removed, row = span.source, span.source.side == "old", span.rows.start
    line = next(iter(span.changed_lines), Line(row, row, source.lines[row]))
    before = shown(before or (span.text if removed else source.counterpart(line)))
    after = shown(after or (source.counterpart(line) if removed else span.text))
    return Finding(
        reviewer="gaming",
        rule=rule,
        severity=Severity.HIGH if blocks else Severity.MEDIUM,
        path=source.file.path,
        line=(line.old if removed else line.new) or None,
        removed=removed,
        quote=line.text.strip() or None,
        title=title[0].upper() + title[1:],
        detail=f"{RULES[rule]}\nbefore: {before or 'no such code'}\nafter: {after or 'removed'}",
    )


def shown(code: str, limit: int = _MAX_SHOWN) -> str:
    """The code on one short line."""
    line = " ".join(code.split(maxsplit=limit))
    return line if len(line) <= limit else line[: limit - 1] + "…"
