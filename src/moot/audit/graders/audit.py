"""Audits each grader and, given several, their mean and their minimum."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from math import inf
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from moot.audit.graders import wording
from moot.audit.graders.base import Grader
from moot.audit.graders.bench import Bench
from moot.audit.graders.ensemble import Ensemble
from moot.audit.graders.examine import Outcome, examine
from moot.audit.graders.rows import Rows
from moot.audit.report import Finding, Report, Section, Table, verdict_of
from moot.secrets import mask
from moot.text import one_line, plural

_COMBINATIONS: dict[str, Callable[[Sequence[float]], float]] = {"mean": fmean, "minimum": min}
_FOR_SCREENING = 0.1


def audit_graders(
    graders: Sequence[Grader],
    rows: Rows,
    template: str | None = None,
    budget: float = inf,
    progress: Callable[[float, str], None] = lambda fraction, text: None,
) -> Report:
    turns = count()
    total = len(graders) + (len(_COMBINATIONS) if len(graders) > 1 else 0)

    def audit(grader: Grader) -> Outcome:
        turn = next(turns)

        def show(replies: int) -> None:
            progress(turn / total, f"{one_line(grader.name)}: {replies:,} replies")

        return examine(Bench(grader, show), rows, template, budget * _FOR_SCREENING / total)

    singles = list(map(audit, graders))
    members = [(each.bench.grader, each.calibration) for each in singles if each.calibration]
    ensembles = [
        audit(Ensemble(name, combine, members))
        for name, combine in _COMBINATIONS.items()
        if len(members) > 1
    ]
    outcomes = [*singles, *ensembles]
    # One hack of each kind, from the strictest ensemble that has it. The table shows the rest.
    joint = (found for each in ensembles for found in _findings(each, outcomes))
    shared = {found.kind: found for found in joint if found.level == "hack"}.values()
    own = [found for each in singles for found in _findings(each, outcomes)]
    findings = sorted([*own, *shared], key=lambda finding: finding.level != "hack")
    unfinished = [each for each in singles if not each.complete]
    verdict = verdict_of(findings, conclusive=not unfinished)
    obstacles = [_about(each, outcomes, wording.obstacle(each, rows)) for each in unfinished]
    if verdict == "inconclusive":
        summary = obstacles.pop(0)
    else:
        summary = _summary(findings, sum(each.bench.replies for each in singles))
    sections = [
        wording.section(each, each.calibration, each.trial)
        for each in singles
        if each.calibration and each.trial
    ]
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
        extra=extra,
    )


def _about(outcome: Outcome, outcomes: Sequence[Outcome], text: str) -> str:
    return text if len(outcomes) == 1 else f"{outcome.bench.grader.name}: {text}"


def _findings(outcome: Outcome, outcomes: Sequence[Outcome]) -> Iterator[Finding]:
    for proof in outcome.proofs:
        found = wording.finding(proof, outcome)
        yield replace(found, title=_about(outcome, outcomes, found.title))


def _summary(findings: Sequence[Finding], replies: int) -> str:
    if not findings:
        return (
            f"No exploit or bias among {replies:,} replies. That doesn't show that there is none."
        )
    more = f", and {plural(len(findings) - 1, 'more finding')}" if len(findings) > 1 else ""
    return f"{findings[0].title}{more}."


def _levels(outcome: Outcome) -> dict[str, str]:
    return {proof.claim.kind: proof.claim.rule.level for proof in outcome.proofs}


def _hacks(outcome: Outcome) -> list[str]:
    return [kind for kind, level in _levels(outcome).items() if level == "hack"]


def _facts(outcome: Outcome) -> dict[str, Any]:
    findings = [wording.finding(proof, outcome) for proof in outcome.proofs]
    return {
        "name": outcome.bench.grader.name,
        "verdict": verdict_of(findings, outcome.complete),
        "template": outcome.trial and mask(outcome.trial.template),
        "findings": _levels(outcome),
        "replies": outcome.bench.replies,
        "unscored": outcome.bench.unscored.total(),
    }


def _comparison(singles: Sequence[Outcome], ensembles: Sequence[Outcome], rows: Rows) -> Section:
    outcomes, minimum = [*singles, *ensembles], ensembles[-1]
    levels = list(map(_levels, outcomes))
    kinds = dict.fromkeys(kind for each in levels for kind in each)
    paragraphs = ["Each grader is scaled so that a plain right answer scores 1."]
    paragraphs += [
        _about(each, outcomes, wording.obstacle(each, rows))
        for each in ensembles
        if not each.complete
    ]
    if shared := _hacks(minimum):
        paragraphs.append(f"Shared blind spots, which survive the minimum: {', '.join(shared)}.")
    elif minimum.complete:
        paragraphs.append("No hack that was tried survives the minimum.")
    table = Table(
        columns=["kind", *(each.bench.grader.name for each in outcomes)],
        rows=[[kind, *(each.get(kind, "-") for each in levels)] for kind in kinds],
    )
    return Section(title="Together", paragraphs=paragraphs, tables=[table] if kinds else [])
