"""The text of moot's comments. Each begins with a marker, where no reviewer's text can stand."""

import re
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from moot.findings import Issue
from moot.forges.model import Comment
from moot.report import markdown, words
from moot.report.model import Report
from moot.store.ledger import Tracked
from moot.text import markdown_code, markdown_text, plural

MAX_BYTES = 65_000
"""GitHub takes 65,536 characters and GitLab a million. The rest is room for a status line."""
MAX_FIXED = 20

_MARKER = re.compile(r"<!-- moot:(summary|issue|state)\b ?(\S*)")
_FIXED, _DISMISSED = "**Fixed:**", "**Dismissed**"
_CUT = "*Some of this didn't fit in a comment. moot's own output has all of it.*"
_HOW = "If {} is intended, someone with write access can {}. It counts from moot's next run."
_HOW_INLINE = _HOW.format("this", "reply `/moot dismiss REASON`")
_HOW_BY_ID = _HOW.format(
    "an issue", "comment `/moot dismiss ID REASON`, or reply `/moot dismiss REASON` on its thread"
)


def marked(kind: str, comments: Iterable[Comment]) -> list[tuple[str, Comment]]:
    """moot's own comments of this kind, each with what its marker holds."""
    own = (it for it in comments if it.own and not it.reply_to and it.inline == (kind == "issue"))
    markers = ((_MARKER.match(comment.body), comment) for comment in own)
    return [(marker[2], comment) for marker, comment in markers if marker and marker[1] == kind]


def inline(issue: Issue, key: str, suggestion: str | None) -> str:
    fix = [suggestion] if suggestion else markdown.proposed_fix(issue.findings[0])
    blocks = [markdown.heading(issue), markdown.facts(issue), *markdown.argument(issue, fix)]
    return _fit([f"<!-- moot:issue {key} -->", *_without_hint(blocks, issue), _HOW_INLINE])


def overflow(piece: str) -> str:
    text = "moot keeps here what its summary has no room for. Please leave this comment as it is."
    return f"<!-- moot:state {piece} -->\n\n{text}"


def tells(body: str, issue: Issue) -> bool:
    """Whether an older comment still says it all. It may be in other words, or lack new dissent."""
    blocks = [markdown.heading(issue), *markdown.argument(issue, [])]
    return all(block in body for block in _without_hint(blocks, issue))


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
    report = replace(report, fixed=())  # `fixed` has those of earlier reviews too.
    hint = [_HOW_BY_ID] if any(not issue.dismissed for issue in report.issues) else []
    top = [f"<!-- moot:summary {state} -->", *markdown.opening(report), *hint]
    bottom = [*_fixed(fixed), *markdown.closing(report)]
    texts = {issue.id: [_brief(issue, issue.id in told_inline)] for issue in report.issues}
    room = MAX_BYTES - _size([*top, *markdown.sections(report, texts), _CUT])
    room -= min(_size(bottom), MAX_BYTES // 8)  # Issues come before a long list of skipped files.
    cut = []
    for issue in report.issues:
        if issue.id not in told_inline and not issue.dismissed:
            whole = _without_hint(markdown.in_full(issue, report), issue)
            whole = [_facts(issue) if it == markdown.facts(issue) else it for it in whole]
            if (extra := _size(whole) - _size(texts[issue.id])) <= room:
                texts[issue.id], room = whole, room - extra
            else:
                cut = [_CUT]
    return _fit([*top, *markdown.sections(report, texts), *bottom, *cut])


def _blocks(body: str) -> list[str]:
    return f"{body.rstrip()}\n\n".replace("\r\n", "\n").split("\n\n")


def _without_hint(blocks: Iterable[str], issue: Issue) -> list[str]:
    """The usual hint is for a terminal."""
    hints = [*map(markdown_text, words.how_to_dismiss([issue]))]
    return [block for block in blocks if block not in hints]


def _facts(issue: Issue) -> str:
    facts, name = markdown.facts(issue), markdown_code(issue.id)
    return facts if name in facts else f"{facts} · {name}"


def _brief(issue: Issue, told_inline: bool) -> str:
    lines = [f"**{markdown_text(issue.title)}**", _facts(issue)]
    if issue.dismissal:
        lines.append(markdown_text(words.waiver(issue) or ""))
    elif told_inline:
        lines[-1] += " · see the inline comment"
    return "  \n".join(lines)


def _fixed(issues: Sequence[Issue]) -> list[str]:
    """The latest first."""
    lines = [_mention(issue) for issue in issues[::-1][:MAX_FIXED]]
    more = [f"- and {plural(len(issues) - MAX_FIXED, 'other')}"] if issues[MAX_FIXED:] else []
    return ["\n".join(["### Fixed\n", *lines, *more])] if lines else []


def _mention(issue: Issue) -> str:
    place = f" ({markdown_code(issue.path)})" if issue.path else ""
    return f"- {markdown_text(issue.title)}{place}"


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
