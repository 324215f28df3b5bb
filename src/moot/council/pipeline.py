"""A review from plan to report: read, merge, prove, cross-check, follow up, decide."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from importlib import import_module

from msgspec.structs import replace

from moot.council.earlier_reviews import remember
from moot.council.estimate import check_limits
from moot.council.first_round import Progress, Sitting, findings_of, first_round
from moot.council.follow_up.carry_over import follow_up
from moot.council.origin import origin_of, texts_of
from moot.council.outcome import conclude, find_gaps
from moot.council.plan import Plan
from moot.council.second_opinions.chair import ask_chair
from moot.council.second_opinions.cross_check import cross_check
from moot.council.second_opinions.panel import Panel
from moot.council.second_opinions.proofs import gather_evidence, sandbox_gaps
from moot.council.second_opinions.stray_remarks import read_unparsed
from moot.findings import Issue, Ruling
from moot.report.model import Report
from moot.synthesis import merge
from moot.synthesis.evidence import judged, ranked, with_evidence


async def run_council(
    plan: Plan, progress: Progress = lambda *_: None, prepare: Callable[[], object] = lambda: None
) -> Report:
    """`prepare` may load what the caller will need for the report, while the models think."""

    def meanwhile() -> None:
        prepare()
        import_module("jinja2")  # for second opinions

    started = time.monotonic()
    check_limits(plan)
    with closing(plan.workspace):
        sittings = await first_round(plan, progress, meanwhile)
        gaps = [*plan.gaps, *await sandbox_gaps(plan.workspace)]
        panel = Panel(plan, sittings, progress)
        issues = await _verified_issues(plan, sittings, panel, progress)
        issues += await read_unparsed(plan, sittings, panel)
        gaps += find_gaps(plan, sittings, issues)
        issues, fixed, ledger = await follow_up(plan, issues, sittings, panel, complete=not gaps)
    report = conclude(plan, sittings, ranked(issues), gaps, panel.notes, fixed)
    report = replace(report, seconds=round(time.monotonic() - started, 3))
    origin = origin_of(plan.workspace.change, plan.options, ledger)
    texts = texts_of(plan.workspace, report)
    return remember(report, plan.root, plan.memory, ledger, origin, texts)


async def _verified_issues(
    plan: Plan, sittings: Sequence[Sitting], panel: Panel, progress: Progress
) -> list[Issue]:
    findings = [finding for sitting in sittings for finding in findings_of(sitting, plan)]
    seats = {sitting.seat.name: sitting.seat for sitting in sittings if sitting.answered}
    synthesise = partial(
        merge,
        findings,
        seats.values(),
        cleared=[entry for sitting in sittings for entry in sitting.review.cleared],
        change=plan.brief.change,
        texts=plan.workspace.outside_texts(finding.path for finding in findings if finding.path),
        fail_on=plan.config.fail_on,
        dismissals=plan.dismissals,
    )
    issues = synthesise()
    if joins := await ask_chair(plan.chair, issues, panel.notes, progress):
        issues = synthesise(joins=joins)
    evidence = await gather_evidence(issues, sittings, seats, plan.workspace.runner, panel)

    def weighed(rulings: Mapping[str, Sequence[Ruling]]) -> list[Issue]:
        argued = synthesise(joins=joins, rulings=rulings) if rulings else issues
        proved = (with_evidence(it, evidence.get(it.id), seats, plan.policy) for it in argued)
        return [judged(issue, seats, plan.policy) for issue in proved]

    return weighed(await cross_check(weighed({}), seats, plan.policy, panel))
