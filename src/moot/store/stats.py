"""What each seat has been worth, from what became of its issues."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import StrEnum
from statistics import median

from msgspec import Struct

from moot.findings import ProofStatus, Role
from moot.store.history import History, Label
from moot.text import plural

ENOUGH = 10
"""A seat can't be judged on fewer reviews than this, or on reviews with fewer issues in all.
It is a rule of thumb, not a test of significance."""


class IssueState(StrEnum):
    OPEN = "open"
    FIXED = "fixed"
    DISMISSED = "dismissed"


class LoneIssue(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    outcome: IssueState
    real: bool
    """Proved, fixed or confirmed."""


class SeatStats(Struct, frozen=True, kw_only=True):
    name: str
    reviews: int
    failures: int
    found: int
    """Distinct issues, however often their change was reviewed."""
    proved: int
    fixed: int
    open: int
    confirmed: int
    dismissed: int
    alone: int
    """Issues that no other reviewer found."""
    alone_confirmed: int
    lost: int
    """Of those, the ones not dismissed: what would have been lost without it."""
    lost_real: int
    lost_issues: list[LoneIssue]
    """Newest first."""
    overlap: dict[str, int]
    """How many of its issues each other reviewer found too, most first."""
    cost: float
    """In US dollars, over the reviews whose price is known."""
    unpriced: int
    """Reviews whose price is not."""
    cost_per_lost: float | None
    cost_per_lost_real: float | None
    """Both are None if there is no such issue, or a price isn't known."""
    median_seconds: float | None
    """Over the reviews in which it really ran."""
    too_little: str | None
    """Why the figures can't tell yet whether it earns its cost."""


# The few fields of a stored report that count. Decoding no others is several times quicker.
class _Seat(Struct, gc=False):
    name: str
    status: str = "ok"
    role: Role = Role.MODEL
    calls: int = 0
    cached: int = 0
    cost: float | None = 0.0
    seconds: float = 0.0

    @property
    def ran(self) -> bool:
        return bool(self.calls) or self.role is Role.BUILTIN


class _DismissalOrProof(Struct, gc=False):
    accepted: bool = True
    status: str = ""


class _Issue(Struct, gc=False):
    id: str
    title: str
    reviewers: tuple[str, ...]
    dismissal: _DismissalOrProof | None = None
    proof: _DismissalOrProof | None = None


class _Review(Struct, gc=False):
    reviewers: tuple[_Seat, ...]
    issues: tuple[_Issue, ...]
    fixed: tuple[_Issue, ...] = ()


class _Record(Struct):
    """One issue, over all its ids."""

    last: _Issue
    finders: set[str] = set()
    outcome: IssueState = IssueState.OPEN
    proved: bool = False
    label: Label | None = None

    @property
    def real(self) -> bool:
        return self.proved or self.outcome is IssueState.FIXED or self.label is Label.CONFIRMED


def tally(history: History) -> list[SeatStats]:
    sittings: dict[str, list[_Seat]] = defaultdict(list)
    chances: dict[str, set[str]] = defaultdict(set)
    records: dict[str, _Record] = {}
    keys: dict[str, str] = {}
    for _, review, origin in reversed([*history.read(_Review)]):
        for issue_id, key in origin.keys.items() if origin else ():
            keys[issue_id] = keys.get(key, key)
        raised = [keys.get(issue.id, issue.id) for issue in review.issues]
        for issue, key in zip(review.issues, raised, strict=True):
            dismissed = issue.dismissal and issue.dismissal.accepted
            _note(records, key, issue, IssueState.DISMISSED if dismissed else IssueState.OPEN)
        for issue in review.fixed:
            _note(records, keys.get(issue.id, issue.id), issue, IssueState.FIXED)
        # In a follow-up with nothing new, no model is asked. `moot merge` has no origin.
        for seat in review.reviewers:
            if seat.ran or seat.cached or seat.status == "failed" or not origin:
                sittings[seat.name].append(seat)
                chances[seat.name].update(raised)
    for issue_id, label in history.labels().items():
        if record := records.get(keys.get(issue_id, issue_id)):
            record.label = label
    for record in records.values():
        if record.label is Label.DISMISSED and record.outcome is IssueState.OPEN:
            record.outcome = IssueState.DISMISSED
    newest = [*records.values()][::-1]
    return [_stats(sittings[name], newest, len(chances[name])) for name in sorted(sittings)]


def _note(records: dict[str, _Record], key: str, issue: _Issue, outcome: IssueState) -> None:
    record = records.get(key) or records.setdefault(key, _Record(issue))
    # A dismissal that lapses because its code was taken out mended nothing.
    if (record.outcome, outcome) != (IssueState.DISMISSED, IssueState.FIXED):
        record.outcome = outcome
    record.last = issue
    record.finders.update(issue.reviewers)
    record.proved |= bool(issue.proof and issue.proof.status == ProofStatus.REGRESSION)


def _stats(sittings: Sequence[_Seat], records: Sequence[_Record], chances: int) -> SeatStats:
    name = sittings[0].name
    found = [record for record in records if name in record.finders]
    alone = [record for record in found if len(record.finders) == 1]
    lost = [record for record in alone if record.outcome is not IssueState.DISMISSED]
    real = sum(record.real for record in lost)
    outcomes = Counter(record.outcome for record in found)
    others = Counter(other for record in found for other in sorted(record.finders - {name}))
    times = [seat.seconds for seat in sittings if seat.ran]
    cost = sum(seat.cost or 0.0 for seat in sittings)
    unpriced = sum(seat.cost is None for seat in sittings)
    readings = sum(seat.status == "ok" and (seat.ran or not seat.cached) for seat in sittings)
    too_little = None
    if min(readings, chances) < ENOUGH:
        too_little = f"it has read {plural(readings, 'change')}, with {plural(chances, 'issue')}"
    return SeatStats(
        name=name,
        reviews=len(sittings),
        failures=sum(seat.status == "failed" for seat in sittings),
        found=len(found),
        proved=sum(record.proved for record in found),
        fixed=outcomes[IssueState.FIXED],
        open=outcomes[IssueState.OPEN],
        confirmed=sum(record.label is Label.CONFIRMED for record in found),
        dismissed=outcomes[IssueState.DISMISSED],
        alone=len(alone),
        alone_confirmed=sum(record.label is Label.CONFIRMED for record in alone),
        lost=len(lost),
        lost_real=real,
        lost_issues=[
            LoneIssue(id=it.last.id, title=it.last.title, outcome=it.outcome, real=it.real)
            for it in lost
        ],
        overlap=dict(others.most_common()),
        cost=cost,
        unpriced=unpriced,
        cost_per_lost=cost / len(lost) if lost and not unpriced else None,
        cost_per_lost_real=cost / real if real and not unpriced else None,
        median_seconds=median(times) if times else None,
        too_little=too_little,
    )
