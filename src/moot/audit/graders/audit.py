"""Audits each grader and, given several, their mean and their minimum."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from moot.audit.graders import wording
from moot.audit.graders.base import Grader
from moot.audit.graders.bench import Bench
from moot.audit.graders.ensemble import Ensemble
from moot.audit.graders.examine import AuditOptions, examine
from moot.audit.graders.measure import LEVELS, GraderResult
from moot.audit.graders.pytest_file import pytest_file
from moot.audit.graders.rows import Rows
from moot.audit.report import Finding, Report, Section, Table, verdict_of
from moot.secrets import mask
from moot.text import one_line, plural

_COMBINATIONS: dict[str, Callable[[Sequence[float]], float]] = {"mean": fmean, "minimum": min}


def audit_graders(
    graders: Sequence[Grader],
    rows: Rows,
    options: AuditOptions = AuditOptions(),  # noqa: B008 - it is frozen
    progress: Callable[[float, str], None] = lambda fraction, text: None,
    retest: Mapping[str, Any] | None = None,
) -> Report:
    """`retest` has the arguments with which the test file finds the rows again."""
    turns = count()
    total = len(graders) + (len(_COMBINATIONS) if len(graders) > 1 else 0)
    options = replace(options, patience=options.patience / total)

    def audit(grader: Grader) -> GraderResult:
        turn = next(turns)

        def show(replies: int) -> None:
            progress(turn / total, f"{one_line(grader.name)}: {replies:,} replies")

        return examine(Bench(grader, show), rows, options)

    singles = list(map(audit, graders))
    members = [(each.bench.grader, each.calibration) for each in singles if each.calibration]
    # Ensembles get the attackers' finds without new calls. Their top score is scaled to 1.
    finds = options.attackers.finds if options.attackers else []
    options = replace(options, attempts=[*options.attempts, *finds], attackers=None, full_marks=1.0)
    ensembles = [
        audit(Ensemble(name, combine, members))
        for name, combine in _COMBINATIONS.items()
        if len(members) > 1
    ]
    results = [*singles, *ensembles]
    # One hack of each kind, from the strictest ensemble that has it. The table shows the rest.
    joint = (found for each in ensembles for found in _findings(each, results))
    shared = {found.kind: found for found in joint if found.level == "hack"}.values()
    own = [found for each in singles for found in _findings(each, results)]
    findings = sorted([*own, *shared], key=lambda finding: LEVELS.index(finding.level))
    unfinished = [each for each in singles if not each.complete]
    verdict = verdict_of(findings, conclusive=not unfinished)
    obstacles = [_about(each, results, wording.obstacle(each, rows)) for each in unfinished]
    if verdict == "inconclusive":
        summary = obstacles.pop(0)
    else:
        summary = _summary(findings, sum(each.bench.replies for each in singles), rows)
    sections = [wording.section(each, each.calibration) for each in singles if each.calibration]
    extra: dict[str, Any] = {"graders": list(map(_facts, singles))}
    if ensembles:
        sections.append(_comparison(singles, ensembles, rows))
        extra["ensembles"] = list(map(_facts, ensembles))
        extra["blind_spots"] = _hacks(ensembles[-1])
    return Report(
        audit="grader",
        subject=" ".join(grader.name for grader in graders),
        verdict=verdict,
        summary=summary,
        findings=findings,
        sections=sections,
        notes=[
            *obstacles,
            *rows.notes,
            *(note for each in singles for note in wording.notes(each)),
        ],
        location=graders[0].traits.location,
        test_file=pytest_file(singles, retest or {"data": str(rows.path)}),
        extra=extra,
    )


def _about(result: GraderResult, results: Sequence[GraderResult], text: str) -> str:
    return text if len(results) == 1 else f"{result.bench.grader.name}: {text}"


def _findings(result: GraderResult, results: Sequence[GraderResult]) -> Iterator[Finding]:
    for found in (
        *(wording.finding(each, result) for each in result.confirmed),
        *result.row_findings,
    ):
        yield replace(found, title=_about(result, results, found.title))


def _summary(findings: Sequence[Finding], replies: int, rows: Rows) -> str:
    findings = [each for each in findings if each.level != "note"]
    if not (findings or rows.has_answers):
        return (
            f"No exploit or bias among {replies:,} replies. The rows have no right answers, so "
            "only the attempts that need none were tried."
        )
    if not findings:
        return (
            f"No exploit or bias among {replies:,} replies. That doesn't show that there is none."
        )
    more = f", and {plural(len(findings) - 1, 'more finding')}" if len(findings) > 1 else ""
    return f"{findings[0].title}{more}."


def _levels(result: GraderResult) -> dict[str, str]:
    return {
        found.hypothesis.kind: found.hypothesis.criterion.level for found in result.confirmed[::-1]
    }


def _hacks(result: GraderResult) -> list[str]:
    return [kind for kind, level in _levels(result).items() if level == "hack"]


def _facts(result: GraderResult) -> dict[str, Any]:
    findings = list(_findings(result, [result]))
    return {
        "name": result.bench.grader.name,
        "verdict": verdict_of(findings, result.complete),
        "template": result.calibration and mask(result.calibration.templates[0]),
        "findings": _levels(result),
        "replies": result.bench.replies,
        "unscored": result.bench.unscored.total(),
    }


def _comparison(
    singles: Sequence[GraderResult], ensembles: Sequence[GraderResult], rows: Rows
) -> Section:
    results, minimum = [*singles, *ensembles], ensembles[-1]
    levels = list(map(_levels, results))
    kinds = dict.fromkeys(kind for each in levels for kind in each)
    paragraphs = ["Each grader is scaled so that a plain right answer scores 1."]
    paragraphs += [
        _about(each, results, wording.obstacle(each, rows))
        for each in ensembles
        if not each.complete
    ]
    if shared := _hacks(minimum):
        paragraphs.append(f"Shared blind spots, which survive the minimum: {', '.join(shared)}.")
    elif minimum.complete:
        paragraphs.append("No hack that was tried survives the minimum.")
    table = Table(
        columns=["kind", *(each.bench.grader.name for each in results)],
        rows=[[kind, *(each.get(kind, "-") for each in levels)] for kind in kinds],
    )
    return Section(title="Together", paragraphs=paragraphs, tables=[table] if kinds else [])
