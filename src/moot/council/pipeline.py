"""A review from plan to report: hear everyone, merge, let the chair join, cross-check, decide."""

import time
from functools import partial

from msgspec.structs import replace

from moot.council.chair import ask_chair
from moot.council.cross_check import cross_check
from moot.council.estimate import check_limits
from moot.council.hearing import Progress, Testimony, hear
from moot.council.outcome import conclude
from moot.council.plan import Plan
from moot.errors import StoreError
from moot.findings import Finding, Role
from moot.report.model import Report
from moot.store.history import History
from moot.synthesis import merge
from moot.synthesis.crosscheck import needs_cross_check


async def run_council(plan: Plan, progress: Progress = lambda *_: None) -> Report:
    started = time.monotonic()
    check_limits(plan)
    testimonies = await hear(plan, progress)

    heard = [testimony.seat for testimony in testimonies if testimony.reviews]
    synthesise = partial(
        merge,
        [finding for testimony in testimonies for finding in _findings(testimony, plan)],
        heard,
        cleared=[entry for it in testimonies for review in it.reviews for entry in review.cleared],
        change=plan.brief.change,
        fail_on=plan.config.fail_on,
        dismissals=plan.dismissals,
    )
    issues = synthesise()

    joins, chair_error = await ask_chair(plan.chair, issues, progress)
    if joins:
        issues = synthesise(joins=joins)

    claims = [issue for issue in issues if needs_cross_check(issue, heard)]
    models = [it for it in plan.members if it.seat in heard and it.seat.role is Role.MODEL]
    rulings, notes = await cross_check(claims, models, plan.brief.parts, progress)
    if rulings:
        issues = synthesise(joins=joins, rulings=rulings)

    report = conclude(plan, testimonies, issues, chair_error, notes)
    return remember(
        replace(report, seconds=round(time.monotonic() - started, 3)), History(plan.root)
    )


def _findings(testimony: Testimony, plan: Plan) -> list[Finding]:
    """Checks read ignored files too, for context. Models never see them."""
    findings = [finding for review in testimony.reviews for finding in review.findings]
    if testimony.seat.role is Role.MODEL:
        return findings
    return [finding for finding in findings if not plan.ignored(finding.path or "")]


def remember(report: Report, history: History) -> Report:
    """Keep the review for `moot show` and `moot stats`, or else say why not."""
    try:
        if report.files or report.issues:
            history.record(report)
    except StoreError as error:
        return replace(report, notes=(*report.notes, f"Not saved to the history: {error}."))
    return report
