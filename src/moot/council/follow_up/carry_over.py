"""An issue stays open until it is shown fixed or a person dismisses it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from moot.council import digests
from moot.council.first_round import Sitting
from moot.council.follow_up.fixed_or_open import Fate, Recheck
from moot.council.plan import Plan
from moot.council.second_opinions.panel import Panel
from moot.findings import Finding, Issue
from moot.store.ledger import Ledger, Tracked
from moot.synthesis.evidence import is_unsettled
from moot.synthesis.identity import code_keys, same_defect

MAX_FIXED = 50
"""How many fixed issues a ledger keeps, in case their code comes back."""


class FollowUp(NamedTuple):
    issues: list[Issue]
    fixed: list[Issue]
    ledger: Ledger


async def follow_up(
    plan: Plan, found: Sequence[Issue], sittings: Sequence[Sitting], panel: Panel, complete: bool
) -> FollowUp:
    """Set this review's issues beside the branch's earlier ones."""
    earlier = plan.memory.ledger
    if plan.memory.store is None:
        return FollowUp(list(found), [], earlier)
    closes = complete and plan.change.whole
    recheck = Recheck(plan, sittings, panel, complete)
    pairs, new = _pair(earlier.issues, found, recheck.is_in_place)
    holders = defaultdict(list)
    for issue in found:
        for finding in issue.findings:
            holders[_wording(issue, finding)].append(issue)

    reported, aside, fixed = [], [], []
    for (before, again), (entry, fate) in zip(pairs, await recheck.fates(pairs), strict=True):
        if again and not (
            fate is Fate.OPEN and (_outweighs(entry.issue, again) or _excuses(entry, again))
        ):
            fixes = [{finding.fix for finding in it.findings} for it in (again, entry.issue)]
            trial = entry.issue.fix_trial if fixes[0] == fixes[1] else None
            issue = replace(again, seen_before=True, fix_trial=trial)
            reported.append(replace(recheck.track(issue), key=entry.key))
        elif fate is Fate.OPEN and not again and _is_joined(entry.issue, holders):
            continue
        elif fate is Fate.OPEN:
            said = dict.fromkeys([*entry.issue.findings, *(again.findings if again else ())])
            issue = replace(entry.issue, findings=tuple(said), seen_before=True)
            reported.append(replace(entry, issue=issue, fixed=False))
        elif not closes:
            aside.append(before)
        elif before.fixed:
            aside.append(replace(before, rewritten=entry.rewritten))
        elif fate is Fate.FIXED and not _is_restated(entry.issue, new):
            fixed.append(replace(entry.issue, blocking=False, seen_before=True))
            aside.append(replace(entry, issue=fixed[-1], fixed=True))
    reported = _with_distinct_ids([*reported, *map(recheck.track, new)], aside)

    # A remark that nobody could rule on is asked about again, and not remembered.
    kept = [it for it in reported if it.issue.path or not is_unsettled(it.issue, plan.policy)]
    kept += [it for it in aside if not it.fixed] + [it for it in aside if it.fixed][-MAX_FIXED:]
    ledger = replace(earlier, issues=tuple(kept))
    if closes and plan.models:
        ledger = replace(ledger, basis=plan.memory.basis, read=digests.piece_digests(plan.change))
    rank = {issue.id: place for place, issue in enumerate(found)}
    issues = sorted((it.issue for it in reported), key=lambda it: rank.get(it.id, len(rank)))
    return FollowUp(issues, fixed, ledger)


def _outweighs(earlier: Issue, again: Issue) -> bool:
    """A milder report of an open issue doesn't replace it: asking again clears nothing."""
    if again.dismissed:
        return not earlier.dismissed and earlier.severity.rank > again.severity.rank
    was, now = ((it.blocking, it.proved, it.severity.rank) for it in (earlier, again))
    return was > now


def _excuses(entry: Tracked, again: Issue) -> bool:
    """An issue dismissed after its lines were rewritten comes back under a new id."""
    earlier = entry.issue
    return (
        bool(entry.rewritten) and earlier.dismissed and again.severity.rank <= earlier.severity.rank
    )


def _is_joined(earlier: Issue, holders: Mapping[object, Sequence[Issue]]) -> bool:
    """Whether this review has the very same finding, merged into an issue that is no milder."""
    issues = holders.get(_wording(earlier, earlier.findings[0]), ())
    return any(not issue.dismissed and not _outweighs(earlier, issue) for issue in issues)


def _is_restated(earlier: Issue, new: Sequence[Issue]) -> bool:
    """The `tests` reviewer has one finding of each rule, whose id changes with the code."""
    rules = {it.rule for it in earlier.findings if it.reviewer == "tests"}
    return any(it.reviewer == "tests" and it.rule in rules for i in new for it in i.findings)


def _wording(issue: Issue, finding: Finding) -> object:
    return issue.path, finding.title, finding.detail, finding.quote


def _pair(
    entries: Sequence[Tracked], found: Sequence[Issue], is_in_place: Callable[[Tracked], bool]
) -> tuple[list[tuple[Tracked, Issue | None]], list[Issue]]:
    """Each earlier issue with its report in this review, if any; and the issues that are new."""
    unpaired: dict[str | None, dict[int, Issue]] = defaultdict(dict)
    by_code: dict[object, set[int]] = defaultdict(set)
    for number, issue in enumerate(found):
        unpaired[issue.path][number] = issue
        for key in code_keys(issue):
            by_code[issue.path, key].add(number)

    def take(entry: Tracked) -> Issue | None:
        was, left = entry.issue, unpaired[entry.issue.path]
        # Once its lines are rewritten, only its words can tell it.
        anywhere = bool(left and was.code) and not is_in_place(entry)
        near = (n for key in code_keys(was) for n in by_code[was.path, key] if n in left)
        for number in sorted(
            left if anywhere else {*near}, key=lambda n: (left[n].id != was.id, n)
        ):
            if same_defect(replace(was, line=left[number].line) if anywhere else was, left[number]):
                return left.pop(number)
        return None

    pairs = [(entry, take(entry)) for entry in entries]
    return pairs, [issue for issues in unpaired.values() for issue in issues.values()]


def _with_distinct_ids(entries: Sequence[Tracked], others: Sequence[Tracked]) -> list[Tracked]:
    """Two defects on the same lines, found by different reviews, come with one id."""
    ids: set[str] = set()
    keys = {entry.key for entry in others}

    def unused(name: str, taken: set[str]) -> str:
        stem, number = name.partition("-")[0], 1
        while name in taken:
            number += 1
            name = f"{stem}-{number}"
        taken.add(name)
        return name

    return [
        replace(it, key=unused(it.key, keys), issue=replace(it.issue, id=unused(it.issue.id, ids)))
        for it in entries
    ]
