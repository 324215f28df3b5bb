"""What each seat has been worth, from the history."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import median

from msgspec import Struct

from moot.findings import Role
from moot.report.model import Report, SeatReport
from moot.store.history import Label


class SeatStats(Struct, frozen=True, kw_only=True):
    name: str
    reviews: int
    failures: int
    found: int
    """Distinct issues, however often their change was reviewed."""
    confirmed: int
    dismissed: int
    alone: int
    """Issues that no other reviewer found."""
    alone_confirmed: int
    overlap: dict[str, int]
    """How many of its issues each other reviewer found too, most first."""
    cost: float
    """In US dollars, over the reviews whose price is known."""
    unpriced: int
    """Reviews whose price is not."""
    median_seconds: float | None
    """Over the reviews in which it really ran."""


def tally(reports: Iterable[Report], labels: Mapping[str, Label]) -> list[SeatStats]:
    sittings: dict[str, list[SeatReport]] = defaultdict(list)
    finders: dict[str, set[str]] = defaultdict(set)
    committed: dict[str, Label] = {}
    for report in reports:
        for seat in report.reviewers:
            sittings[seat.name].append(seat)
        for issue in report.issues:
            finders[issue.id].update(issue.reviewers)
            if issue.dismissed:
                committed[issue.id] = Label.DISMISSED
    return [_stats(sittings[name], finders, committed | dict(labels)) for name in sorted(sittings)]


def _stats(
    sittings: Sequence[SeatReport], finders: Mapping[str, set[str]], labels: Mapping[str, Label]
) -> SeatStats:
    name = sittings[0].name
    found = [issue for issue, names in finders.items() if name in names]
    alone = [issue for issue in found if len(finders[issue]) == 1]
    judged = Counter(labels.get(issue) for issue in found)
    others = Counter(other for issue in found for other in sorted(finders[issue] - {name}))
    times = [seat.seconds for seat in sittings if seat.calls or seat.role is Role.BUILTIN]
    return SeatStats(
        name=name,
        reviews=len(sittings),
        failures=sum(seat.status == "failed" for seat in sittings),
        found=len(found),
        confirmed=judged[Label.CONFIRMED],
        dismissed=judged[Label.DISMISSED],
        alone=len(alone),
        alone_confirmed=sum(labels.get(issue) is Label.CONFIRMED for issue in alone),
        overlap=dict(others.most_common()),
        cost=sum(seat.cost or 0.0 for seat in sittings),
        unpriced=sum(seat.cost is None for seat in sittings),
        median_seconds=median(times) if times else None,
    )
