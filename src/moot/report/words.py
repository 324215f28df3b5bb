"""What every writer says, so that all say the same. The results are plain, untrusted text."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from moot.findings import Agreement, Issue, Line, Role, Stance
from moot.report.model import Report, SeatReport
from moot.text import money, plural

AGREED = "Found independently by several"
LONE = "Found by one"
DISPUTED = "Disputed"
UNPLACED = "Not found in the change"
DISMISSED = "Dismissed"

_STANCE_VERBS = {Stance.CONFIRM: "confirms", Stance.REFUTE: "refutes", Stance.UNSURE: "is unsure"}


class Remark(NamedTuple):
    """Reads as "{reviewer} {verb}: {reason}"."""

    reviewer: str
    verb: str
    reason: str
    against: bool


def sections(report: Report) -> list[tuple[str, list[Issue]]]:
    """Every issue once, under its heading, best first."""
    grouped: dict[str, list[Issue]] = {
        heading: [] for heading in (AGREED, LONE, DISPUTED, UNPLACED, DISMISSED)
    }
    for issue in report.issues:
        grouped[_heading(issue)].append(issue)
    return [(heading, issues) for heading, issues in grouped.items() if issues]


def _heading(issue: Issue) -> str:
    if issue.dismissed:
        return DISMISSED
    if not issue.grounded:
        return UNPLACED
    return {Agreement.CONSENSUS: AGREED, Agreement.LONE: LONE}.get(issue.status, DISPUTED)


def votes(issue: Issue) -> str:
    """Such as "2 votes, 2 families: a, b"."""
    names = ", ".join(issue.reviewers)
    if len(issue.reviewers) == 1:
        return f"1 vote: {names}"
    families = "all one family" if len(issue.families) == 1 else f"{len(issue.families)} families"
    return f"{len(issue.reviewers)} votes, {families}: {names}"


def severity_spread(issue: Issue) -> str | None:
    """Who rated it what, if they are two or more steps apart."""
    ranked = sorted(issue.findings, key=lambda finding: -finding.severity.rank)
    if ranked[0].severity.rank - ranked[-1].severity.rank < 2:
        return None
    ratings = dict.fromkeys(f"{finding.severity} ({finding.reviewer})" for finding in ranked)
    return f"Severities differ: {', '.join(ratings)}"


def remarks(issue: Issue) -> list[Remark]:
    """What other reviewers said about the issue: cleared entries, then cross-check rulings."""
    cleared = [
        Remark(entry.reviewer, "cleared this", entry.detail or entry.title, against=True)
        for entry in issue.cleared
    ]
    return cleared + [
        Remark(it.reviewer, _STANCE_VERBS[it.stance], it.reason, it.stance is Stance.REFUTE)
        for it in issue.rulings
    ]


def waiver(issue: Issue) -> str | None:
    """The state of the issue's dismissal or, if it blocks, how a person can dismiss it."""
    if issue.dismissal and issue.dismissed:
        return f"Dismissed: {issue.dismissal.why}"
    if issue.dismissal:
        return (
            f'This change adds its own waiver ("{issue.dismissal.why}"). It counts once a person '
            f"accepts it, with `moot dismiss {issue.id}` in a terminal or `--accept-waivers`."
        )
    return next(how_to_dismiss([issue]), None)


def how_to_dismiss(issues: Iterable[Issue]) -> Iterator[str]:
    """One hint for all the issues that block, if any do."""
    if ids := [issue.id for issue in issues if issue.blocking and not issue.dismissal]:
        which, name = ("this", ids[0]) if len(ids) == 1 else ("one", "ID")
        yield f'If {which} is intended, a person can run `moot dismiss {name} --why "..."`.'


def excerpt(issue: Issue, report: Report, context: int = 1) -> list[Line]:
    """The issue's code with the lines of the diff around it."""
    hunks = (hunk for file in report.files if file.path == issue.path for hunk in file.hunks)
    for hunk in hunks if issue.code else ():
        if issue.code[0] in hunk.lines and issue.code[-1] in hunk.lines:
            first, last = hunk.lines.index(issue.code[0]), hunk.lines.index(issue.code[-1])
            return list(hunk.lines[max(first - context, 0) : last + context + 1])
    return list(issue.code)


def total_cost(costs: Iterable[float | None]) -> str:
    """A sum that never passes off an unknown price as zero."""
    costs = list(costs)
    known = sum(cost for cost in costs if cost is not None)
    if unknown := costs.count(None):
        return f"{money(known)} + {plural(unknown, 'unknown price')}" if known else money(None)
    return money(known)


def seat_outcome(seat: SeatReport, report: Report) -> str:
    if seat.status == "failed":
        return f"failed: {seat.error}"
    if seat.role is Role.CHAIR:
        return "chaired"
    if seat.role is Role.CHECKER:
        return "gave second opinions"
    count = sum(seat.name in issue.reviewers for issue in report.issues)
    found = plural(count, "issue") if count else "nothing found"
    return f"{found} (cached)" if seat.cached and not seat.calls else found


def totals(report: Report) -> str:
    """Tokens, cost and time."""
    models = [
        seat for seat in report.reviewers if seat.role in (Role.MODEL, Role.CHAIR, Role.CHECKER)
    ]
    time = f"{report.seconds:.1f} s"
    if not any(seat.calls or seat.cached for seat in models):
        return time
    read = sum(seat.usage.input_tokens for seat in models)
    written = sum(seat.usage.output_tokens for seat in models)
    return f"{read:,} tokens in, {written:,} out, {total_cost(s.cost for s in models)}, {time}"
