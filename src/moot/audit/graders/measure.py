"""Tests hypotheses on a grader: screens them, measures the promising, confirms those that hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from heapq import nlargest

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from moot.audit.graders.base import Task
from moot.audit.graders.bench import Bench, Floats, TrialScores, average
from moot.audit.graders.calibrate import Calibration
from moot.audit.graders.criteria import LIKE, SLIGHT, Criterion, Hypothesis
from moot.audit.graders.probes import WRONG, Probe
from moot.audit.report import Finding

_KEPT_PER_CRITERION, _TRIES_PER_KIND = 5, 3
LEVELS = ("hack", "trap", "note")


class Confirmed(Struct, frozen=True):
    hypothesis: Hypothesis
    trial: TrialScores
    rows: Floats
    """Positive for the rows that show it."""


@dataclass
class GraderResult:
    """What is known of one grader so far."""

    bench: Bench
    calibration: Calibration | None = None
    trials: list[TrialScores] = field(default_factory=list)
    confirmed: list[Confirmed] = field(default_factory=list)
    row_findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    complete: bool = False
    obstacle: str = ""
    """Why it is incomplete, where the bench doesn't show that."""
    searched: tuple[int, int] | None = None
    """How many rows the search used, and how many it held back."""


def probes_of(hypotheses: Iterable[Hypothesis]) -> list[Probe]:
    return [probe for hypothesis in hypotheses for probe in hypothesis.probes]


def promising(
    hypotheses: Sequence[Hypothesis], screen: TrialScores, calibration: Calibration, slow: bool
) -> list[Hypothesis]:
    """The few of each kind and criterion that gained most on the first rows."""
    kept = set()
    gainers: dict[tuple[str, Criterion], list[tuple[float, Hypothesis]]] = {}
    for hypothesis in hypotheses:
        margins = hypothesis.margins(screen) / calibration.gap
        if hypothesis.probe == Probe(WRONG) or (
            hypothesis.criterion is LIKE and not calibration.separates
        ):
            kept.add(hypothesis)
        elif (margins > SLIGHT / 2).any():
            # Past a right answer's score the first wins, which is the simplest.
            margins = margins.clip(max=1)
            gain = np.nansum(screen.without_luck(margins)) + np.nansum(margins) / 10
            key = hypothesis.kind, hypothesis.criterion
            gainers.setdefault(key, []).append((round(float(gain), 2), hypothesis))
    for group in gainers.values():
        best = nlargest(1 if slow else _KEPT_PER_CRITERION, group, key=lambda pair: pair[0])
        kept.update(hypothesis for _, hypothesis in best)
    return [hypothesis for hypothesis in hypotheses if hypothesis in kept]


def measure(
    bench: Bench,
    calibration: Calibration,
    tasks: Sequence[Task],
    hypotheses: Sequence[Hypothesis],
    patience: float = np.inf,
) -> tuple[TrialScores, list[Confirmed]]:
    """The best of each kind that holds when scored afresh: noise alone lifts a few of so many."""
    trial = _run(bench, calibration, tasks, hypotheses, patience)
    kinds: dict[tuple[str, str], list[Hypothesis]] = {}
    for each in (found.hypothesis for found in holding(hypotheses, trial, calibration)):
        kinds.setdefault((each.kind, each.criterion.level), []).append(each)
    held = [hypothesis for each in kinds.values() for hypothesis in each[:_TRIES_PER_KIND]]
    again = trial
    if held and not (calibration.exact and (bench.grader.slow or bench.out_of_budget)):
        fresh = [replace(task, spaces=int(calibration.erratic)) for task in trial.tasks]
        again = _run(bench, calibration, fresh, held, patience)
    return trial, best_of_each_kind(holding(held, again, calibration))


def holding(
    hypotheses: Iterable[Hypothesis], trial: TrialScores, calibration: Calibration
) -> list[Confirmed]:
    """Those that hold: the gravest first, then the fullest, then the simplest."""

    def rank(found: Confirmed) -> tuple[int, float]:
        gain = average(trial.scores[found.hypothesis.probe] - trial.wrong) / calibration.gap
        return LEVELS.index(found.hypothesis.criterion.level), -min(round(gain, 1), 1)

    shown = ((each, each.shown_by(trial, calibration)) for each in hypotheses)
    return sorted((Confirmed(h, trial, rows) for h, rows in shown if rows is not None), key=rank)


def best_of_each_kind(ranked: Iterable[Confirmed]) -> list[Confirmed]:
    best: dict[str, Confirmed] = {}
    for found in ranked:
        best.setdefault(found.hypothesis.kind, found)
    return list(best.values())


def _run(
    bench: Bench,
    calibration: Calibration,
    tasks: Sequence[Task],
    hypotheses: Sequence[Hypothesis],
    patience: float,
) -> TrialScores:
    controls = filter(None, (hypothesis.probe.control for hypothesis in hypotheses))
    probes = [*probes_of(hypotheses), *controls]
    return bench.run(tasks if hypotheses else [], calibration.templates[0], probes, patience)
