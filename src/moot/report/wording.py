"""What every writer says, so that all say the same. The results are plain, untrusted text."""

from collections.abc import Iterable
from typing import NamedTuple

from moot.findings import Agreement, Issue, Line, LookUp, Role, Stance
from moot.report.model import Report, SeatReport
from moot.text import clipped, money, one_line, plural

PROVED_BLOCKING = "Blocking, and proved"
BLOCKING = "Blocking"
PROVED = "Proved, but not blocking"
AGREED = "Found independently by several"
LONE = "Found by one"
DISPUTED = "Disputed"
UNPLACED = "Not found in the change"
DISMISSED = "Dismissed"
FIXED = "Fixed since an earlier review"
HINT = 'If this is intended, a person can run `moot dismiss {id} --why "..."`.'

_STANCE_VERBS = {Stance.CONFIRM: "confirms", Stance.REFUTE: "refutes", Stance.UNSURE: "is unsure"}


class Remark(NamedTuple):
    """Reads as "{reviewer} {verb}: {reason}"."""

    reviewer: str
    verb: str
    reason: str
    against: bool


def sections(report: Report) -> list[tuple[str, list[Issue]]]:
    """Every issue once, under its heading, best first. Those with one cause stay together."""
    order = (PROVED_BLOCKING, BLOCKING, PROVED, AGREED, LONE, DISPUTED, UNPLACED, DISMISSED)
    grouped: dict[str, list[Issue]] = {heading: [] for heading in order}
    headings: dict[str | None, str] = {}
    for issue in report.issues:
        headings[issue.id] = headings.get(issue.cause) or _heading(issue)
        grouped[headings[issue.id]].append(issue)
    return [(heading, issues) for heading, issues in grouped.items() if issues]


def _heading(issue: Issue) -> str:
    if issue.dismissed:
        return DISMISSED
    if issue.proved:
        return PROVED_BLOCKING if issue.blocking else PROVED
    if issue.blocking:
        return BLOCKING
    if not issue.grounded:
        return UNPLACED
    return {Agreement.CONSENSUS: AGREED, Agreement.LONE: LONE}.get(issue.status, DISPUTED)


def tags(issue: Issue) -> list[str]:
    """What a reader must know of an issue, wherever it is shown."""
    holds = {
        "proved": issue.proved,
        "disputed": issue.status is Agreement.DISPUTED,
        UNPLACED.lower(): not (issue.grounded or issue.proved),
        "seen before": issue.seen_before,
        f"same cause as {issue.cause}": bool(issue.cause),
    }
    return [tag for tag, true in holds.items() if true]


def author(issue: Issue) -> str | None:
    """Whose words are shown, where the votes leave that open."""
    return issue.findings[0].reviewer if issue.reviewers[1:] else None


def fix_trial(issue: Issue) -> str | None:
    return f"Fix tried, {issue.fix_trial}" if issue.fix_trial else None


def mended(issue: Issue) -> str:
    """What follows the title of a fixed issue."""
    passes = issue.proof and issue.proof.new.exit == 0 and not issue.proof.note
    facts = [issue.path, f"id {issue.id}", "its script passes" if passes else None]
    return f"({', '.join(filter(None, facts))})"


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


def waiver(issue: Issue, hint: str = HINT) -> str | None:
    """The state of the issue's dismissal or, if it blocks, how a person can dismiss it."""
    if issue.dismissal and issue.dismissed:
        return f"Dismissed: {issue.dismissal.why}"
    if issue.dismissal:
        return (
            f'This change adds its own waiver ("{issue.dismissal.why}"). It counts once a person '
            f"accepts it, with `moot dismiss {issue.id}` in a terminal or `--accept-waivers`."
        )
    return hint.replace("{id}", issue.id) if issue.blocking else None


def excerpt(issue: Issue, report: Report, context: int = 1) -> list[Line]:
    """The issue's code with the lines of the diff around it."""
    if not (issue.code and issue.path):
        return list(issue.code)
    first, last = (report.diff_lines.get((issue.path, issue.code[end])) for end in (0, -1))
    if first and last and first[0] is last[0]:
        return list(first[0].lines[max(first[1] - context, 0) : last[1] + context + 1])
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
    if seat.idle:
        idle = "nothing new to read" if seat.role is Role.MODEL else "no file to read"
        return f"{idle}; {plural(count, 'earlier issue')}" if count else idle
    found = plural(count, "issue") if count else "nothing found"
    return f"{found} (cached)" if seat.cached and not seat.calls else found


def look_up(call: LookUp) -> str:
    return one_line(f"{call.tool} {call.subject}{' (failed)' * call.failed}")


def look_ups(seat: SeatReport, most: int | None = None) -> str:
    """Such as "2 look-ups: read a.py; search total"."""
    shown = "; ".join(map(look_up, seat.look_ups))
    return f"{plural(len(seat.look_ups), 'look-up')}: {clipped(shown, most or len(shown))}"


def totals(report: Report) -> str:
    """Tokens, cost and time."""
    models = [seat for seat in report.reviewers if seat.is_model]
    time = f"{report.seconds:.1f} s"
    if not any(seat.calls for seat in models):
        return f"From the cache, {time}" if any(seat.cached for seat in models) else time
    read = sum(seat.usage.input_tokens for seat in models)
    written = sum(seat.usage.output_tokens for seat in models)
    tokens = f"{read:,} tokens in, {written:,} out"
    if unknown := sum(not seat.usage_known for seat in models):
        partly = f"{tokens} + unknown for {plural(unknown, 'seat')}"
        tokens = partly if read or written else "Tokens unknown"
    return f"{tokens}, {total_cost(seat.cost for seat in models)}, {time}"
