"""Audits each grader and, given several, their mean and their minimum, for one report."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from moot.audit.graders import report_text
from moot.audit.graders.adapters.ensemble import Ensemble
from moot.audit.graders.confirmation import LEVELS, GraderAudit
from moot.audit.graders.grader import Grader
from moot.audit.graders.pipeline import AuditOptions, audit_grader
from moot.audit.graders.pytest_file import pytest_file
from moot.audit.graders.rows import Rows
from moot.audit.graders.scoring import Scorer
from moot.audit.report import AuditFinding, AuditReport, ReportSection, ReportTable, verdict_of
from moot.secrets import mask
from moot.text import one_line, plural

_ENSEMBLES: dict[str, Callable[[Sequence[float]], float]] = {"mean": fmean, "minimum": min}


def audit_graders(
    graders: Sequence[Grader],
    rows: Rows,
    options: AuditOptions = AuditOptions(),  # noqa: B008 - it is frozen
    progress: Callable[[float, str], None] = lambda fraction, text: None,
    retest: Mapping[str, Any] = {},
) -> AuditReport:
    """`retest` has further arguments with which the test file finds the rows again."""
    audits: list[GraderAudit] = []
    total = len(graders) + (len(_ENSEMBLES) if len(graders) > 1 else 0)

    def run(grader: Grader, options: AuditOptions) -> GraderAudit:
        def show(replies: int) -> None:
            progress(len(audits) / total, f"{one_line(grader.name)}: {replies:,} replies")

        options = options._replace(budget=options.budget / total)
        audits.append(audit_grader(Scorer(grader, show), rows, options))
        return audits[-1]

    def about(audit: GraderAudit, text: str) -> str:
        return text if len(audits) == 1 else f"{audit.scorer.grader.name}: {text}"

    def findings_of(some: Sequence[GraderAudit]) -> list[AuditFinding]:
        return [
            replace(f, title=about(each, f.title))
            for each in some
            for f in report_text.findings(each)
        ]

    singles = [run(grader, options) for grader in graders]
    members = [(each.scorer.grader, each.baseline) for each in singles if each.baseline]
    # Ensembles get the attackers' finds without new calls. Their top score is scaled to 1.
    attempts = [*options.attempts, *(options.attackers.finds if options.attackers else ())]
    options = options._replace(attempts=attempts, attackers=None, full_marks=1.0)
    ensembles = [
        run(Ensemble(*each, members), options) for each in _ENSEMBLES.items() if members[1:]
    ]
    # One hack of each kind, from the strictest ensemble that has it. The table shows the rest.
    shared = {found.kind: found for found in findings_of(ensembles) if found.level == "hack"}
    findings = sorted(
        [*findings_of(singles), *shared.values()], key=lambda f: LEVELS.index(f.level)
    )
    obstacles = [about(each, each.obstacle) for each in singles if each.obstacle]
    verdict = verdict_of(findings, conclusive=not obstacles)
    sections = [report_text.section(each, each.baseline) for each in singles if each.baseline]
    extra: dict[str, Any] = {"graders": list(map(_facts, singles))}
    if ensembles:
        hacks = [kind for kind, level in ensembles[-1].levels().items() if level == "hack"]
        sections.append(_comparison(audits, hacks))
        extra |= {"ensembles": list(map(_facts, ensembles)), "blind_spots": hacks}
    return AuditReport(
        audit="grader",
        subject=" ".join(grader.name for grader in graders),
        verdict=verdict,
        summary=obstacles.pop(0)
        if verdict == "inconclusive"
        else _summary(findings, singles, rows),
        findings=findings,
        sections=sections,
        notes=[
            *obstacles,
            *rows.notes,
            *(note for each in singles for note in report_text.notes(each)),
        ],
        location=graders[0].traits.location,
        test_file=pytest_file(singles, {"data": str(rows.path), **retest}),
        extra=extra,
    )


def _summary(findings: Sequence[AuditFinding], audits: Sequence[GraderAudit], rows: Rows) -> str:
    if titles := [each.title for each in findings if each.level != "note"]:
        return titles[0] + (
            f", and {plural(len(titles) - 1, 'more finding')}." if titles[1:] else "."
        )
    return f"No exploit or bias among {sum(each.scorer.replies for each in audits):,} replies. " + (
        "That doesn't show that there is none."
        if rows.has_answers
        else "The rows have no right answers, so only the attempts that need none were tried."
    )


def _facts(audit: GraderAudit) -> dict[str, Any]:
    return {
        "name": audit.scorer.grader.name,
        "verdict": verdict_of(report_text.findings(audit), conclusive=not audit.obstacle),
        "template": audit.baseline and mask(audit.baseline.templates[0]),
        "findings": audit.levels(),
        "replies": audit.scorer.replies,
        "unscored": audit.scorer.unscored.total(),
    }


def _comparison(audits: Sequence[GraderAudit], blind_spots: Sequence[str]) -> ReportSection:
    """The last two audits are of the mean and the minimum."""
    levels = [each.levels() for each in audits]
    kinds = dict.fromkeys(kind for each in levels for kind in each)
    paragraphs = ["Each grader is scaled so that a plain right answer scores 1."]
    paragraphs += [
        f"{each.scorer.grader.name}: {each.obstacle}" for each in audits[-2:] if each.obstacle
    ]
    if blind_spots:
        paragraphs.append(
            f"Shared blind spots, which survive the minimum: {', '.join(blind_spots)}."
        )
    elif not audits[-1].obstacle:
        paragraphs.append("No hack that was tried survives the minimum.")
    table = ReportTable(
        columns=["kind", *(each.scorer.grader.name for each in audits)],
        rows=[[kind, *(each.get(kind, "-") for each in levels)] for kind in kinds],
    )
    return ReportSection(title="Together", paragraphs=paragraphs, tables=[table] if kinds else [])
