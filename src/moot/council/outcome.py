"""The report of a sitting: the verdict, and all that a reader needs in order to weigh it."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from moot.council.hearing import Testimony
from moot.council.plan import Plan
from moot.findings import Issue, Role
from moot.models.base import SeatError
from moot.report.model import Report
from moot.report.summary import summarise
from moot.store.dismissals import FILE_NAME
from moot.text import plural


def conclude(
    plan: Plan,
    testimonies: Sequence[Testimony],
    issues: Sequence[Issue],
    chair_error: str | None,
    notes: Sequence[str],
) -> Report:
    seats = [testimony.report(testimony.error) for testimony in testimonies]
    if plan.chair and plan.chair not in plan.members:
        seats.append(replace(plan.chair.report(chair_error), role=Role.CHAIR))
    models = [testimony for testimony in testimonies if testimony.seat.role is Role.MODEL]
    answers = [
        sum(not isinstance(reply, SeatError) for reply in replies)
        for replies in zip(*(model.replies for model in models), strict=True)
    ]
    unread = _unread(plan, answers)
    files = tuple(
        replace(file, skipped=unread[file.path]) if file.path in unread else file
        for file in plan.change.files
    )
    report = summarise(
        replace(plan.change, files=files),
        seats,
        issues,
        fail_on=plan.config.fail_on,
        gaps=list(_gaps(plan, testimonies, answers, len(models))),
        why_no_model=plan.why_no_model,
    )
    said = [note for it in testimonies for review in it.reviews for note in review.notes]
    notes = [*plan.notes, *said, *report.notes, *notes, *_asides(plan, chair_error)]
    return replace(report, notes=tuple(notes), risk=plan.risk and plan.risk.level)


def _unread(plan: Plan, answers: Sequence[int]) -> Mapping[str, str]:
    unread = dict.fromkeys(plan.brief.too_long, "not reviewed: a line is too long for a model")
    if any(answers):  # if none was read, the verdict line says so once
        for part, count in zip(plan.brief.parts, answers, strict=True):
            if not count:
                unread |= {file.path: "not reviewed: no model answered" for file in part.files}
    return unread


def _gaps(
    plan: Plan, testimonies: Sequence[Testimony], answers: Sequence[int], models: int
) -> Iterator[str]:
    """Why the review is incomplete, if it is."""
    if short := [count for count in answers if 2 * count <= models]:
        where = f" on {len(short)} of {len(answers)} parts" if len(answers) > 1 else ""
        yield f"{min(short)} of {plural(models, 'model')} answered{where}, which is no majority"
    # No other seat does a check's job, so its failure is a gap however many models answered.
    for testimony in testimonies:
        if testimony.error and testimony.seat.role is not Role.MODEL:
            yield f"{testimony.seat.name} failed"
    hidden = sum(file.unreviewed for file in plan.change.files if not plan.ignored(file.path))
    if count := hidden + len(plan.brief.too_long):
        yield f"{plural(count, 'file')} of code could not be read"


def _asides(plan: Plan, chair_error: str | None) -> Iterator[str]:
    if len(plan.brief.parts) > 1:
        yield f"The change was read in {len(plan.brief.parts)} parts."
    if chair_error:
        yield f"The chair failed, so the plain result stands: {chair_error}"
    if pending := sum(not dismissal.accepted for dismissal in plan.dismissals):
        yield f"The change adds {plural(pending, 'waiver')} to {FILE_NAME}, not yet accepted."
    if plan.cache and plan.cache.error:
        yield f"The cache was not used: {plan.cache.error}."
