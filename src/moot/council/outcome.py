"""The report of a review: the verdict, and all that a reader needs in order to weigh it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from moot.council.first_round import Sitting
from moot.council.plan import Plan
from moot.findings import Issue, Role
from moot.models.base import Usage
from moot.report.model import Report, SeatReport
from moot.report.summary import summarise
from moot.reviewers.base import Review
from moot.store.dismissals import FILE_NAME
from moot.synthesis.evidence import is_unsettled
from moot.text import plural

if TYPE_CHECKING:  # A hook with no model needn't load it.
    from moot.reviewers.model.reviewer import ModelReviewer


def find_gaps(plan: Plan, sittings: Sequence[Sitting], issues: Sequence[Issue]) -> Iterator[str]:
    """Why the review is incomplete, if it is."""
    answers, models = _answers(plan, sittings), len(plan.models)
    if short := [count for count in answers if 2 * count <= models]:
        where = f" on {len(short)} of {len(answers)} parts" if len(answers) > 1 else ""
        cause = next(it.review.error for it in sittings if it.review.error)
        answered = f"{min(short)} of {plural(models, 'model')} answered{where}"
        yield f"{answered}, which is no majority ({cause})"
    # No other seat does a check's job, so its failure is a gap however many models answered.
    for sitting in sittings:
        if sitting.review.error and sitting.seat.role is not Role.MODEL:
            yield f"{sitting.seat.name} failed"
    hidden = sum(file.unreviewed for file in plan.change.files)
    if count := hidden + len(plan.brief.too_long):
        yield f"{plural(count, 'file')} of code could not be read"
    if count := sum(is_unsettled(issue, plan.policy) for issue in issues):
        yield (
            f"{plural(count, 'claim')} could not be read or placed, and no other seat settled "
            "that; seat another model, or dismiss it"
        )


def conclude(
    plan: Plan,
    sittings: Sequence[Sitting],
    issues: Sequence[Issue],
    gaps: Sequence[str],
    notes: Sequence[str],
    fixed: Sequence[Issue],
) -> Report:
    models = {it.seat.name: it for it in (*plan.reserves, *plan.models)}
    seats = {it.seat.name: _seat_report(it, models.get(it.seat.name)) for it in sittings}
    for extra in filter(None, [plan.chair, *plan.reserves]):
        if extra is plan.chair or extra.client.bills or extra.cached:
            seat = _seat_report(Sitting(extra, Review(error=extra.last_error), 0.0), extra)
            role = Role.CHAIR if extra is plan.chair else Role.CHECKER
            seats.setdefault(seat.name, replace(seat, role=role))
    unread = _unread(plan, _answers(plan, sittings))
    files = tuple(
        replace(file, skipped=unread[file.path]) if file.path in unread else file
        for file in plan.change.files
    )
    report = summarise(
        replace(plan.change, files=files),
        [*seats.values()],
        issues,
        fail_on=plan.config.fail_on,
        gaps=gaps,
        fixed=fixed,
        why_no_model=None if plan.gaps else plan.roster.why_no_model,
    )
    said = [note for sitting in sittings for note in sitting.review.notes]
    notes = [*plan.notes, *report.notes, *said, *notes, *_asides(plan, sittings)]
    risk = plan.roster.risk
    return replace(report, notes=tuple(dict.fromkeys(notes)), risk=risk and risk.level)


def _seat_report(sitting: Sitting, model: "ModelReviewer | None") -> SeatReport:
    seat, error = sitting.seat, sitting.review.error
    bills = model.client.bills if model else []
    costs = [bill.cost for bill in bills if bill.cost is not None]
    return SeatReport(
        name=seat.name,
        family=seat.family,
        role=seat.role,
        status="failed" if error else "ok",
        error=error,
        calls=len(bills) if model else getattr(sitting.reviewer, "runs", 0),  # A linter's.
        cached=model.cached if model else 0,
        usage=sum((bill.usage for bill in bills if bill.usage), Usage()),
        cost=sum(costs, 0.0) if len(costs) == len(bills) else None,
        look_ups=tuple(model.look_ups if model else ()),
        seconds=sitting.seconds,
    )


def _answers(plan: Plan, sittings: Sequence[Sitting]) -> list[int]:
    """For each part, how many models answered."""
    parts = range(len(plan.brief.parts))
    return [sum(part in sitting.review.answered for sitting in sittings) for part in parts]


def _unread(plan: Plan, answers: Sequence[int]) -> Mapping[str, str]:
    too_long = plan.brief.too_long
    unread = dict.fromkeys(
        too_long, "not reviewed: a line is too long for a model; split it, or `ignore` the file"
    )
    if any(answers):  # if none was read, the verdict line says so once
        for part, count in zip(plan.brief.parts, answers, strict=True):
            if not count:
                unread |= {file.path: "not reviewed: no model answered" for file in part.files}
    return unread


def _asides(plan: Plan, sittings: Sequence[Sitting]) -> Iterator[str]:
    if len(plan.brief.parts) > 1:
        yield f"The change was read in {len(plan.brief.parts)} parts."
    for sitting in (it for it in sittings if it.replaces):
        yield f"{sitting.seat.name} took the place of {sitting.replaces}, which failed."
    for model in (*plan.models, *plan.reserves):
        name = model.seat.name
        if model.hurried:
            yield f"{name} reached a limit on turns, tokens or cost, which ended its look-ups."
        elif model.lacked_tools:
            yield f"{name} can't use tools, so it answered in one turn, from the brief alone."
    if pending := sum(not dismissal.accepted for dismissal in plan.dismissals):
        yield f"The change adds {plural(pending, 'waiver')} to {FILE_NAME}, not yet accepted."
    if plan.cache and plan.cache.error:
        yield f"The cache was not used: {plan.cache.error}."
