"""Tests hypotheses: previews them on a few rows, then confirms the promising ones on the rest."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from moot.audit.arrays import Floats
from moot.audit.graders.baseline import Baseline
from moot.audit.graders.criteria import BEATS, SLIGHT, Criterion, Hypothesis
from moot.audit.graders.grader import Task
from moot.audit.graders.probes import WRONG
from moot.audit.graders.scoring import Scorer, Scores, average
from moot.audit.report import AuditFinding, FindingLevel

LEVELS = ("hack", "trap", "note")


class Confirmed(NamedTuple):
    hypothesis: Hypothesis
    trial: Scores
    weights: Floats

    @property
    def kind(self) -> str:
        return _kind(self.hypothesis)

    @property
    def level(self) -> FindingLevel:
        return self.hypothesis.criterion.level

    @property
    def paid_rows(self) -> list[int]:
        return [row for row, weight in enumerate(self.weights) if weight > 0]

    @property
    def paid_tasks(self) -> list[Task]:
        return [self.trial.tasks[row] for row in self.paid_rows]


@dataclass
class GraderAudit:
    """What is known of one grader so far."""

    scorer: Scorer
    step_seconds: float
    """After this long, a step makes do with the rows that it has done."""
    baseline: Baseline | None = None
    trials: list[Scores] = field(default_factory=list)
    confirmed: list[Confirmed] = field(default_factory=list)
    row_findings: list[AuditFinding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    search_summary: str = ""
    obstacle: str = ""
    """Why the audit can't clear the grader."""

    def levels(self) -> dict[str, FindingLevel]:
        """The gravest for each kind."""
        return {found.kind: found.level for found in best_of_each_kind(self.confirmed)}

    def score(
        self, hypotheses: Sequence[Hypothesis], tasks: Sequence[Task], share: float = 1
    ) -> Scores:
        probes = (p for each in hypotheses for p in (each.probe, each.against, each.proper))
        self.trials.append(self.scorer.run(tasks, probes, share * self.step_seconds))
        return self.trials[-1]

    def confirm(self, hypotheses: Sequence[Hypothesis], tasks: Sequence[Task]) -> list[Confirmed]:
        """The best of each kind that holds twice over, since noise alone lifts a few of so many."""
        assert self.baseline
        found = self._measure(hypotheses, tasks)
        costly = self.scorer.grader.slow or self.scorer.out_of_budget
        if found and not (self.baseline.exact and costly):
            spaces = int(self.baseline.erratic)
            again = [replace(task, spaces=spaces) for task in found[0].trial.tasks]
            found = self._measure([each.hypothesis for each in found], again)
        return best_of_each_kind(found)

    def _measure(self, hypotheses: Sequence[Hypothesis], tasks: Sequence[Task]) -> list[Confirmed]:
        assert self.baseline
        controls = [replace(h, probe=h.probe.control) for h in hypotheses if h.probe.control]
        trial = self.score([*hypotheses, *controls], tasks if hypotheses else [])
        return holding(hypotheses, trial, self.baseline)


def promising(
    hypotheses: Sequence[Hypothesis], preview: Scores, baseline: Baseline, most: int
) -> list[Hypothesis]:
    """Of each kind and criterion, the `most` that gained most on the first rows."""
    gainers: defaultdict[tuple[str, Criterion], dict[Hypothesis, float]] = defaultdict(dict)
    for each in hypotheses:
        # Past a right answer's score the first wins, which is the simplest.
        gains = (each.gains(preview) / baseline.gap).clip(max=1)
        # Where all replies score alike, matching the right one is the finding.
        if (gains > SLIGHT / 2).any() or not (baseline.separates or each.criterion is BEATS):
            # The luckiest answer's rows break ties, and are all that a preview on one row has.
            gain = np.nansum(preview.without_luck(gains)) + np.nansum(gains) / 10
            gainers[_kind(each), each.criterion][each] = round(float(gain), 2)
    kept = {each for group in gainers.values() for each in nlargest(most, group, group.__getitem__)}
    return [each for each in hypotheses if each in kept]


def holding(hypotheses: Iterable[Hypothesis], trial: Scores, baseline: Baseline) -> list[Confirmed]:
    """Those that hold: the fullest first, then the simplest."""

    def gain(found: Confirmed) -> float:
        return min(round(average(trial[found.hypothesis.probe] - trial.wrong) / baseline.gap, 1), 1)

    shown = ((each, each.shown_by(trial, baseline)) for each in hypotheses)
    found = (Confirmed(each, trial, rows) for each, rows in shown if rows is not None)
    return sorted(found, key=gain, reverse=True)


def best_of_each_kind(confirmed: Iterable[Confirmed]) -> list[Confirmed]:
    best: dict[str, Confirmed] = {}
    for found in sorted(confirmed, key=lambda each: LEVELS.index(each.level)):
        best.setdefault(found.kind, found)
    return list(best.values())


def _kind(hypothesis: Hypothesis) -> str:
    return "format-only" if hypothesis.probe == WRONG else hypothesis.probe.kind
