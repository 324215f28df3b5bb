"""Open issues read back from the text of moot's comments, where there is no state to read.

That is so once the summary is deleted, and for a summary of format 1.
"""

import re
from collections.abc import Iterator, Sequence
from zlib import crc32

from msgspec.structs import replace

from moot.change.model import Change
from moot.findings import Agreement, Finding, Issue, Line, Seat, Severity
from moot.forges import comments
from moot.forges.model import Comment
from moot.forges.state import Format1Issue
from moot.store.ledger import Ledger, Tracked
from moot.synthesis.outline import digest

# As `markdown.in_full` and a summary's brief entry lay an issue out.
_ISSUE = (
    r"(?m)^(?:#### (?P<heading>.+)\n|\*\*(?P<title>.+)\*\* *)\n"
    r"\*\*(?P<severity>low|medium|high|critical)(?P<blocks>, blocks)?\*\*"
    r"(?: · (?:`+|<code>) ?(?P<path>.+?)(?::(?P<line>\d+))? ?(?:`+|</code>))?"
    r".*? · \d+ votes?[^:\n]*: (?P<reviewers>[^·\n]+).*"
    r"(?:\n\n(?s:(?P<fence>```+)diff\n.*?\n(?P=fence)))?"
    r"(?:\n\n> .*)?(?:\n\nIn the words of .*)?"
    r"(?:\n\n(?P<detail>(?![#*<>]|```|Proposed fix:|If this is intended).+(?:\n.+)*))?"
)
_TITLE_CHARS = 120
"""Where format 1 cut a title."""
_BUILT_IN = {"gaming", "secrets", "tests"}
"""These find their issues again by themselves."""


def recover(
    found: Sequence[Comment], change: Change, listed: Sequence[Format1Issue] = ()
) -> Ledger:
    """Those with an open thread, and those that the summary says block."""
    issues = {
        key: replace(issue, id=key)
        for key, thread in comments.marked("issue", found)
        for issue in _issues(thread.body)
        # Without its rulings, a refuted issue would begin to block.
        if not comments.is_settled(thread.body)
        and (issue.blocking or "**refutes**" not in thread.body)
    }
    keys = {(it.path, it.title[:_TITLE_CHARS]): it.key for it in listed}
    keys |= {(issue.path, issue.title[:_TITLE_CHARS]): key for key, issue in issues.items()}
    if summary := comments.find_summary(found):
        for issue in (it for it in _issues(summary.comment.body) if it.blocking):
            key = keys.get((issue.path, issue.title[:_TITLE_CHARS]), issue.id)
            if not (key in issues and issues[key].blocking):
                issues[key] = replace(issue, id=key)
    for entry in (it for it in listed if it.key in issues and it.quoted):
        issues[entry.key] = replace(issues[entry.key], code=_quoted(entry, change))
    return Ledger(issues=tuple(map(_tracked, issues.values())))


def _quoted(entry: Format1Issue, change: Change) -> tuple[Line, ...]:
    lines = [line for file in change.files if file.path == entry.path for line in file.lines()]
    places = [n for n, line in enumerate(lines) if any(map(str.isalnum, line.text))]
    marked = ((lines[n].mark + lines[n].text).encode(errors="replace") for n in places)
    digests, count = tuple(f"{crc32(text):08x}" for text in marked), len(entry.quoted)
    for start in range(len(places)):
        if digests[start : start + count] == entry.quoted:
            return tuple(lines[places[start] : places[start + count - 1] + 1])
    return ()


def _tracked(issue: Issue) -> Tracked:
    seats = tuple(Seat(name, name) for name in issue.reviewers)
    return Tracked(key=issue.id, issue=issue, seats=seats, files=(issue.path or "",))


def _issues(body: str) -> Iterator[Issue]:
    for match in re.finditer(_ISSUE, body.replace("\r\n", "\n")):
        names = tuple(_plain(match["reviewers"]).split(", "))
        finding = Finding(
            reviewer=names[0],
            title=_plain(match["heading"] or match["title"]),
            detail=_plain(match["detail"] or ""),
            path=(match["path"] or "").replace("\u2060", "") or None,
            line=int(match["line"]) if match["line"] else None,
            severity=Severity(match["severity"]),
        )
        if not _BUILT_IN.issuperset(names):
            yield Issue(
                id=digest(finding.path or "", finding.title),
                status=Agreement.CONSENSUS if names[1:] else Agreement.LONE,
                severity=finding.severity,
                grounded=True,
                path=finding.path,
                line=finding.line,
                title=finding.title,
                findings=(finding,),
                reviewers=names,
                families=names,
                recommended=True,
                blocking=bool(match["blocks"]),
            )


def _plain(markdown: str) -> str:
    return re.sub(r"\\(\W|_)", r"\1", markdown.replace("\u2060", "")).strip()
