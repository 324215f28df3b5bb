"""The text of moot's comments. Each begins with a marker, where no reviewer's text can stand."""

import re
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from moot.findings import Issue
from moot.forges.model import Comment
from moot.report import markdown, wording
from moot.report.model import Report
from moot.store.ledger import Tracked
from moot.text import markdown_text

MAX_BYTES = 65_000
"""GitHub takes 65,536 characters and GitLab a million. The rest is room for a status line."""

_MARKER = re.compile(r"<!-- moot:(summary|issue|state)\b ?(\S*)")
_FIXED, _DISMISSED = "**Fixed:**", "**Dismissed**"
_CUT = "*Some of this didn't fit in a comment. moot's own output has all of it.*"
_HOW = "If this is intended, someone with write access can %s. It counts from moot's next run."
_BY_REPLY = _HOW % "reply `/moot dismiss REASON`"
_BY_ID = _HOW % "comment `/moot dismiss {id} REASON`"


def marked(kind: str, comments: Iterable[Comment]) -> list[tuple[str, Comment]]:
    """moot's own comments of this kind, each with what its marker holds."""
    own = (it for it in comments if it.own and not it.reply_to and it.inline == (kind == "issue"))
    markers = ((_MARKER.match(comment.body), comment) for comment in own)
    return [(marker[2], comment) for marker, comment in markers if marker and marker[1] == kind]


def inline(issue: Issue, key: str, suggestion: str | None) -> str:
    fix = [suggestion] if suggestion else markdown.proposed_fix(issue.findings[0])
    top = [f"<!-- moot:issue {key} -->", markdown.heading(issue), markdown.facts(issue)]
    return _fit([*top, *markdown.argument(issue, fix, _BY_REPLY)])


def overflow(piece: str) -> str:
    text = "moot keeps here what its summary has no room for. Please leave this comment as it is."
    return f"<!-- moot:state {piece} -->\n\n{text}"


def tells(body: str, issue: Issue) -> bool:
    """Whether an older comment still says it all. It may be in other words, or lack new dissent."""
    blocks = [markdown.heading(issue), *markdown.claim(issue), *[" · proved"] * issue.proved]
    return all(block in body for block in blocks)


def is_settled(body: str) -> bool:
    return _blocks(body)[1].startswith((_FIXED, _DISMISSED))


def with_status(body: str, entry: Tracked) -> str:
    """An inline comment with the line under its marker set, or taken away."""
    marker, *rest = _blocks(body)
    status = []
    if entry.fixed:
        status = [f"{_FIXED} a later review showed that this is gone."]
    elif entry.issue.dismissed:
        status = [f"{_DISMISSED} by a person."]
    return "\n\n".join([marker, *status, *rest[is_settled(body) :]]).rstrip("\n")


def summary(
    report: Report, state: str, fixed: Sequence[Issue], told_inline: Collection[str]
) -> str:
    """Every issue gets a line and then, best first and while there is room, its whole text."""
    top = [f"<!-- moot:summary {state} -->", *markdown.opening(report)]
    mended = markdown.fixed(replace(report, fixed=tuple(fixed[::-1])))
    bottom = [*mended, *markdown.closing(report)]
    texts = {issue.id: [_brief(issue, issue.id in told_inline)] for issue in report.issues}
    room = MAX_BYTES - _size([*top, *markdown.sections(report, texts), _CUT])
    room -= min(_size(bottom), MAX_BYTES // 8)  # Issues come before a long list of skipped files.
    cut = []
    for issue in report.issues:
        if issue.id not in told_inline and not issue.dismissed:
            whole = markdown.in_full(issue, report, _BY_ID)
            if (extra := _size(whole) - _size(texts[issue.id])) <= room:
                texts[issue.id], room = whole, room - extra
            else:
                cut = [_CUT]
    return _fit([*top, *markdown.sections(report, texts), *bottom, *cut])


def _blocks(body: str) -> list[str]:
    return f"{body.rstrip()}\n\n".replace("\r\n", "\n").split("\n\n")


def _brief(issue: Issue, told_inline: bool) -> str:
    lines = [f"**{markdown_text(issue.title)}**", markdown.facts(issue)]
    if told_inline and not issue.dismissal:
        lines[-1] += " · see the inline comment"
    elif waiver := wording.waiver(issue, _BY_ID):
        lines.append(markdown_text(waiver))
    return "  \n".join(lines)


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
