"""The phrases that the writers share, so that all say the same. They are plain, untrusted text."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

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
HOW_TO_DISMISS = 'If this is intended, a person can run `moot dismiss {id} --why "..."`.'

_VERBS = {Stance.CONFIRM: "confirms", Stance.REFUTE: "refutes", Stance.UNSURE: "is unsure"}


class Remark(NamedTuple):
    """A line that follows an issue's own words: moot's, or "{reviewer} {verb}: {text}"."""

    kind: Literal["fix-trial", "dissent", "opinion", "severities", "dismissal"]
    text: str
    reviewer: str = ""
    verb: str = ""

    @property
    def label(self) -> str:
        return f"{one_line(self.reviewer)} {self.verb}: " if self.verb else ""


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
    applies = {
        "proved": issue.proved,
        "disputed": issue.status is Agreement.DISPUTED,
        UNPLACED.lower(): not (issue.grounded or issue.proved),
        "seen before": issue.seen_before,
        f"same cause as {issue.cause}": issue.cause,
    }
    return [tag for tag in applies if applies[tag]]


def author(issue: Issue) -> str:
    """Whose words are shown. Empty for a lone issue, where the vote says so."""
    return issue.findings[0].reviewer if issue.reviewers[1:] else ""


def votes(issue: Issue) -> str:
    """Such as "2 votes, 2 families: a, b"."""
    names = ", ".join(issue.reviewers)
    if len(issue.reviewers) == 1:
        return f"1 vote: {names}"
    families = "all one family" if len(issue.families) == 1 else f"{len(issue.families)} families"
    return f"{len(issue.reviewers)} votes, {families}: {names}"


def remarks(issue: Issue, how_to_dismiss: str = HOW_TO_DISMISS) -> Iterator[Remark]:
    if issue.fix_trial:
        yield Remark("fix-trial", f"Fix tried, {issue.fix_trial}")
    for entry in issue.cleared:
        yield Remark("dissent", entry.detail or entry.title, entry.reviewer, "cleared this")
    for it in issue.rulings:
        against = it.stance is Stance.REFUTE
        yield Remark("dissent" if against else "opinion", it.reason, it.reviewer, _VERBS[it.stance])
    ranked = sorted(issue.findings, key=lambda finding: -finding.severity.rank)
    # Reviewers are often one step apart, which is not worth a line.
    if ranked[0].severity.rank - ranked[-1].severity.rank > 1:
        ratings = dict.fromkeys(f"{finding.severity} ({finding.reviewer})" for finding in ranked)
        yield Remark("severities", f"Severities differ: {', '.join(ratings)}")
    if text := dismissal(issue, how_to_dismiss):
        yield Remark("dismissal", text)


def dismissal(issue: Issue, how_to_dismiss: str) -> str | None:
    """The state of the issue's dismissal or, if it blocks, how a person can dismiss it."""
    if not issue.dismissal:
        return how_to_dismiss.format(id=issue.id) if issue.blocking else None
    if issue.dismissed:
        return f"Dismissed: {issue.dismissal.why}"
    return (
        f'This change adds its own waiver ("{issue.dismissal.why}"). It counts once a person '
        f"accepts it, with `moot dismiss {issue.id}` in a terminal or `--accept-waivers`."
    )


def fixed(issue: Issue) -> str:
    """The whole entry of an issue that is now fixed."""
    passes = issue.proof and issue.proof.new.exit == 0 and not issue.proof.note
    facts = [issue.path, f"id {issue.id}", "its script passes" if passes else None]
    return one_line(f"{issue.title} ({', '.join(filter(None, facts))})")


def excerpt(issue: Issue, report: Report, context: int = 1) -> tuple[Line, ...]:
    """The issue's code with the lines of the diff around it."""
    if issue.code and issue.path:
        first, last = (report.diff_lines.get((issue.path, issue.code[end])) for end in (0, -1))
        if first and last and first[0] is last[0]:
            return first[0].lines[max(first[1] - context, 0) : last[1] + context + 1]
    return issue.code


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
    return one_line(f"{call.tool} {call.subject}{' (failed)' if call.failed else ''}")


def look_ups(seat: SeatReport, most_characters: int) -> str:
    """Such as "2 look-ups: read a.py; search total"."""
    shown = "; ".join(map(look_up, seat.look_ups))
    return f"{plural(len(seat.look_ups), 'look-up')}: {clipped(shown, most_characters)}"


def total_cost(costs: Iterable[float | None]) -> str:
    """A sum that never passes off an unknown price as zero."""
    costs = list(costs)
    known = sum(filter(None, costs))
    if unknown := costs.count(None):
        return f"{money(known)} + {plural(unknown, 'unknown price')}" if known else money(None)
    return money(known)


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
