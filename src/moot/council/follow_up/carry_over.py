"""An issue stays open until it is shown fixed or a person dismisses it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from moot.council.first_round import Sitting
from moot.council.plan import Plan
from moot.council.second_opinions.panel import Panel
from moot.council.whats_new import piece_digests
from moot.findings import Finding, Issue
from moot.store.ledger import Ledger, Tracked, with_distinct_ids
from moot.synthesis.evidence import is_unsettled
from moot.synthesis.identity import same_defect

MAX_FIXED = 50
"""Fixed issues are kept in case their code comes back, but a forge's comment must hold them."""
_NEAREST = 8
"""An earlier issue is compared with so many on either side of it, to keep the cost linear."""


async def follow_up(
    plan: Plan, found: Sequence[Issue], sittings: Sequence[Sitting], panel: Panel, complete: bool
) -> tuple[list[Issue], list[Issue], Ledger]:
    """The open issues, this review's and the branch's earlier ones; those now fixed; the ledger."""
    ledger, closes = plan.memory.ledger, complete and plan.change.whole
    issues, fixed = list(found), list[Issue]()
    if plan.memory.store and (found or ledger.issues):
        issues, fixed, kept = await _carry_over(plan, found, sittings, panel, complete)
        ledger = replace(ledger, issues=tuple(kept))
    if plan.memory.store and closes and plan.models:
        ledger = replace(ledger, basis=plan.memory.basis, read=piece_digests(plan.change))
    return issues, fixed, ledger


async def _carry_over(
    plan: Plan, found: Sequence[Issue], sittings: Sequence[Sitting], panel: Panel, complete: bool
) -> tuple[list[Issue], list[Issue], list[Tracked]]:
    # Here, since most runs of a hook have no issue, old or new.
    from moot.council.follow_up.fixed_or_open import IssueStatus, Recheck

    earlier, recheck = plan.memory.ledger.issues, Recheck(plan, sittings, panel, complete)
    entries = [*map(recheck.brought_up_to_date, earlier)]
    repeats, new = _pair(entries, found)
    repeats = [
        None if again and recheck.is_replayed(entry, again) else again
        for entry, again in zip(entries, repeats, strict=True)
    ]
    holders = defaultdict(list)
    for issue in filter(None, [*repeats, *new]):
        for finding in issue.findings:
            holders[_wording(issue, finding)].append(issue)

    reported, aside, fixed = [], [], []
    checked = await recheck.check(entries, repeats)
    for before, (entry, status), again in zip(earlier, checked, repeats, strict=True):
        is_open = status is IssueStatus.OPEN
        if again and not (is_open and _outweighs(entry, again)):
            fixes = [{finding.fix for finding in it.findings} for it in (again, entry.issue)]
            trial = entry.issue.fix_trial if fixes[0] == fixes[1] else None
            issue = replace(again, seen_before=True, fix_trial=trial)
            reported.append(replace(recheck.track(issue), key=entry.key))
        elif is_open and (again or not _is_joined(entry, holders)):
            said = dict.fromkeys([*entry.issue.findings, *(again.findings if again else ())])
            issue = replace(entry.issue, findings=tuple(said), seen_before=True)
            reported.append(replace(entry, issue=issue, fixed=False))
        elif is_open:
            continue
        elif not (complete and plan.change.whole):
            aside.append(before)
        elif before.fixed:
            aside.append(replace(before, rewritten=entry.rewritten))
        elif status is IssueStatus.FIXED and not _is_restated(entry.issue, new):
            fixed.append(replace(entry.issue, blocking=False, seen_before=True))
            aside.append(replace(entry, issue=fixed[-1], fixed=True))
    reported = with_distinct_ids([*reported, *map(recheck.track, new)], aside)

    # A remark that nobody could rule on is asked about again, and not remembered.
    kept = [it for it in reported if it.issue.path or not is_unsettled(it.issue, plan.policy)]
    kept += [it for it in aside if not it.fixed] + [it for it in aside if it.fixed][-MAX_FIXED:]
    rank = {issue.id: place for place, issue in enumerate(found)}
    issues = sorted((it.issue for it in reported), key=lambda it: rank.get(it.id, len(rank)))
    return issues, fixed, kept


def _outweighs(entry: Tracked, again: Issue) -> bool:
    """A milder report of an open issue doesn't replace it: asking again clears nothing."""
    earlier = entry.issue
    # Dismissed after its lines were rewritten, it is reported under an id that nobody dismissed.
    if entry.rewritten and earlier.dismissed and again.severity.rank <= earlier.severity.rank:
        return True
    if again.dismissed:
        return not earlier.dismissed and earlier.severity.rank > again.severity.rank
    was, now = ((it.blocking, it.proved, it.severity.rank) for it in (earlier, again))
    return was > now


def _is_joined(entry: Tracked, holders: Mapping[object, Sequence[Issue]]) -> bool:
    """Whether this review has the very same finding, merged into an issue that is no milder."""
    issues = holders.get(_wording(entry.issue, entry.issue.findings[0]), ())
    return any(not issue.dismissed and not _outweighs(entry, issue) for issue in issues)


def _is_restated(earlier: Issue, new: Sequence[Issue]) -> bool:
    """The `tests` reviewer has one finding of each rule, whose id changes with the code."""
    rules = {it.rule for it in earlier.findings if it.reviewer == "tests"}
    said = (it for issue in (new if rules else ()) for it in issue.findings)
    return any(it.reviewer == "tests" and it.rule in rules for it in said)


def _wording(issue: Issue, finding: Finding) -> object:
    return issue.path, finding.title, finding.detail, finding.quote


def _pair(
    entries: Sequence[Tracked], found: Sequence[Issue]
) -> tuple[list[Issue | None], list[Issue]]:
    """Each earlier issue's report in this review, if any; and the issues that are new."""
    left, numbers = dict(enumerate(found)), {issue.id: n for n, issue in enumerate(found)}
    places = sorted((it.path or "", it.line or 0, number) for number, it in left.items())

    def take(entry: Tracked, candidates: Iterable[int]) -> Issue | None:
        for number in filter(left.__contains__, candidates):
            # Once its lines are rewritten, only its words can tell it.
            was = replace(entry.issue, line=left[number].line) if entry.rewritten else entry.issue
            if same_defect(was, left[number]):
                return left.pop(number)
        return None

    def nearest(issue: Issue) -> list[int]:
        here = bisect_left(places, (issue.path or "", line := issue.line or 0))
        around = places[max(here - _NEAREST, 0) : here + _NEAREST]
        return [number for _, _, number in sorted(around, key=lambda it: abs(it[1] - line))]

    # By id first, or an issue that is fixed could take the report of its like elsewhere.
    by_id = [take(entry, [numbers.get(entry.issue.id, -1)]) for entry in entries]
    repeats = [
        again or take(entry, nearest(entry.issue))
        for entry, again in zip(entries, by_id, strict=True)
    ]
    return repeats, [*left.values()]
