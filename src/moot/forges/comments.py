"""The text of moot's comments. Each begins with a marker, where no reviewer's text can stand."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from moot.findings import Issue
from moot.forges.model import Comment
from moot.markdown import markdown_text
from moot.report import markdown, wording
from moot.report.model import Report
from moot.store.ledger import Tracked

MAX_BYTES = 65_000
"""GitHub takes 65,536 characters and GitLab a million. The rest is room for a status line."""

_FIXED = "**Fixed:** a later review showed that this is gone."
_DISMISSED = "**Dismissed** by a person."
_CUT = "*Some of this didn't fit in a comment. moot's own output has all of it.*"
_HOW = "If this is intended, someone with write access can %s. It counts from moot's next run."
_BY_REPLY = _HOW % "reply `/moot dismiss REASON`"
_BY_ID = _HOW % "comment `/moot dismiss {id} REASON`"


class Marked(NamedTuple):
    """One of moot's own comments."""

    held: str
    """What its marker holds: an issue's key, or all or part of the packed state."""
    comment: Comment


def marked(kind: Literal["summary", "issue", "state"], comments: Iterable[Comment]) -> list[Marked]:
    own = (it for it in comments if it.own and not it.reply_to and it.inline == (kind == "issue"))
    markers = ((re.match(rf"<!-- moot:{kind}\b ?(\S*)", it.body), it) for it in own)
    return [Marked(marker[1], comment) for marker, comment in markers if marker]


def find_summary(comments: Iterable[Comment]) -> Marked | None:
    """Two first runs at once leave two summaries. The first is the one that is kept up."""
    return next(iter(marked("summary", comments)), None)


def inline(issue: Issue, key: str, suggestion: str | None) -> str:
    blocks = markdown.in_full(issue, (), _BY_REPLY, suggestion)
    return _fit([f"<!-- moot:issue {key} -->", *blocks])


def overflow(piece: str) -> str:
    text = "moot keeps here what its summary has no room for. Please leave this comment as it is."
    return f"<!-- moot:state {piece} -->\n\n{text}"


def still_tells(body: str, issue: Issue) -> bool:
    """Whether an older comment still says it all. It may be in other words, or lack new dissent."""
    lacks_proof = issue.proved and " · proved" not in body
    return not lacks_proof and all(block in body for block in markdown.claim(issue))


def is_settled(body: str) -> bool:
    return _blocks(body)[1].startswith(("**Fixed:**", "**Dismissed**"))


def with_new_status(body: str, entry: Tracked) -> str | None:
    """An inline comment with the line under its marker set or taken away. None if it is right."""
    marker, *rest = old = _blocks(body)
    status = [_FIXED] if entry.fixed else [_DISMISSED] if entry.issue.dismissed else []
    new = [marker, *status, *(rest[1:] if is_settled(body) else rest)]
    return "\n\n".join(new).rstrip("\n") if new != old else None


def summary(report: Report, state: str, fixed: Sequence[Issue], has_thread: Collection[str]) -> str:
    """Every issue gets a line and then, best first and while there is room, its whole text."""
    top = [f"<!-- moot:summary {state} -->", *markdown.opening(report)]
    bottom = [*markdown.fixed(reversed(fixed)), *markdown.closing(report)]
    texts = {issue.id: [_brief(issue, issue.id in has_thread)] for issue in report.issues}
    room = MAX_BYTES - _size([*top, *markdown.sections(report, texts), _CUT])
    room -= min(_size(bottom), MAX_BYTES // 8)  # Issues come before a long list of skipped files.
    cut = []
    for issue in report.issues:
        if issue.id not in has_thread and not issue.dismissed:
            whole = markdown.in_full(issue, wording.excerpt(issue, report), _BY_ID)
            if (extra := _size(whole) - _size(texts[issue.id])) <= room:
                texts[issue.id], room = whole, room - extra
            else:
                cut = [_CUT]
    return _fit([*top, *markdown.sections(report, texts), *bottom, *cut])


def _blocks(body: str) -> list[str]:
    return f"{body.rstrip()}\n\n".replace("\r\n", "\n").split("\n\n")


def _brief(issue: Issue, has_thread: bool) -> str:
    lines = [f"**{markdown_text(issue.title)}**", markdown.facts(issue)]
    if has_thread and not issue.dismissal:
        lines[-1] += " · see the inline comment"
    elif waiver := wording.dismissal(issue, _BY_ID):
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
