"""The text of moot's comments. Each begins with a marker, where no reviewer's text can stand."""

import re
from collections.abc import Collection, Iterable

from moot.findings import Issue
from moot.forges import ledger
from moot.forges.ledger import Entry, State
from moot.report import markdown, words
from moot.report.model import Report
from moot.text import markdown_code, markdown_text, plural

MAX_BYTES = 65_000
"""GitHub takes 65,536 characters and GitLab a million. The rest is room for a status line."""

_MARKER = re.compile(r"<!-- moot:(summary|issue) (\S+) -->")
_STATUS = {
    State.FIXED: "**Fixed:** the code changed, and this is no longer reported.",
    State.DISMISSED: "**Dismissed** by a person.",
}
_EARLIER = {
    State.UNCHECKED: "Reported earlier, and not checked by this run",
    State.UNCHANGED: "Not reported again, though the code is unchanged",
    State.FIXED: "Fixed",
}
_CUT = "*Some of this didn't fit in a comment. moot's own output has all of it.*"


def marked(kind: str, body: str) -> str:
    """What the marker holds, if the comment begins with one of this kind; else nothing."""
    marker = _MARKER.match(body)
    return marker[2] if marker and marker[1] == kind else ""


def inline(issue: Issue, key: str, suggestion: str | None) -> str:
    fix = [suggestion] if suggestion else markdown.proposed_fix(issue.findings[0])
    blocks = [markdown.heading(issue), markdown.facts(issue), *markdown.argument(issue, fix)]
    return _fit([f"<!-- moot:issue {key} -->", *blocks])


def tells(body: str, issue: Issue) -> bool:
    """Whether an older comment still says it all. It may be in other words, or lack new dissent."""
    return all(block in body for block in [markdown.heading(issue), *markdown.argument(issue, [])])


def is_settled(body: str) -> bool:
    return any(status in body.splitlines()[:3] for status in _STATUS.values())


def with_status(body: str, state: State) -> str:
    """An inline comment with the line under its marker set, or taken away."""
    marker, *rest = body.replace("\r\n", "\n").split("\n\n")
    kept = rest[1:] if is_settled(body) else rest
    return "\n\n".join([marker, *([_STATUS[state]] if state in _STATUS else []), *kept])


def summary(report: Report, entries: list[Entry], told_inline: Collection[str]) -> str:
    """Every issue gets a line and then, best first and while there is room, its whole text."""
    top = [f"<!-- moot:summary {ledger.pack(entries)} -->", *markdown.opening(report)]
    bottom = [*_earlier(entries), *markdown.closing(report)]
    texts = {issue.id: [_brief(issue, issue.id in told_inline)] for issue in report.issues}
    room = MAX_BYTES - _size([*top, *markdown.sections(report, texts), _CUT])
    room -= min(_size(bottom), MAX_BYTES // 4)  # Issues come before a long list of skipped files.
    cut = []
    for issue in report.issues:
        if issue.id not in told_inline and not issue.dismissed:
            whole = markdown.in_full(issue, report)
            if (extra := _size(whole) - _size(texts[issue.id])) <= room:
                texts[issue.id], room = whole, room - extra
            else:
                cut = [_CUT]
    return _fit([*top, *markdown.sections(report, texts), *bottom, *cut])


def _brief(issue: Issue, told_inline: bool) -> str:
    lines = [f"**{markdown_text(issue.title)}**", markdown.facts(issue)]
    if issue.dismissal:
        lines.append(markdown_text(words.waiver(issue) or ""))
    elif told_inline:
        lines[-1] += " · see the inline comment"
    return "  \n".join(lines)


def _earlier(entries: list[Entry]) -> list[str]:
    blocks = []
    for state, heading in _EARLIER.items():
        found = [entry for entry in entries if entry.state is state]
        if lines := [_mention(entry) for entry in found[:20]]:
            more = [f"- and {plural(len(found) - 20, 'other')}"] if found[20:] else []
            blocks.append("\n".join([f"### {heading}\n", *lines, *more]))
    return blocks


def _mention(entry: Entry) -> str:
    place = f" ({markdown_code(entry.path)})" if entry.path else ""
    return f"- {markdown_text(entry.title)}{place}"


def _fit(blocks: Iterable[str]) -> str:
    """Leaves out whole blocks, since half a code span would let its text out as Markdown."""
    kept, room, cut = [], MAX_BYTES - _size([_CUT]), False
    for block in blocks:
        if block != _CUT and _size([block]) <= room:
            kept.append(block)
            room -= _size([block])
        else:
            cut = True
    return "\n\n".join([*kept, _CUT] if cut else kept)


def _size(blocks: Iterable[str]) -> int:
    return sum(len(block.encode()) + 2 for block in blocks)
