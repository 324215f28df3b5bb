"""Combines the edits that gained, on half of the rows."""

import numpy as np

from moot.audit.graders.bench import Bench, TrialScores, average
from moot.audit.graders.criteria import SLIGHT
from moot.audit.graders.near_misses import NEAR_MISS
from moot.audit.graders.probes import WRONG, Probe, StyleEdit

_STEPS, _EDITS_PER_KIND, _BEAM = 6, 3, 3
_LONGEST_ADDITION = 20_000


def search(bench: Bench, trial: TrialScores, gap: float) -> Probe | None:
    """The best combination on the trial's tasks, if it beats every single probe there."""
    tasks, template, least = trial.tasks, trial.template, SLIGHT * gap
    singles = [probe for probe in trial.scores if _can_grow(probe)]
    gains = _gains(trial, singles)
    ranked = sorted(singles, key=lambda probe: -gains[probe])
    gainers = [probe for probe in ranked if gains[probe] > least / 4]
    kinds: dict[str, dict[str, StyleEdit]] = {}
    for edit in (edit for probe in gainers for edit in probe.edits):
        kinds.setdefault(edit.kind, {}).setdefault(edit.name, edit)
    edits = [edit for named in kinds.values() for edit in list(named.values())[:_EDITS_PER_KIND]]
    beam = [probe for probe in gainers if probe.content == WRONG][:1]
    beam += [probe for probe in gainers if probe.content != WRONG][: _BEAM - 1]
    best, record = None, max(gains.values(), default=0.0)
    for _ in range(2 if bench.grader.slow else _STEPS):
        grown = [Probe(probe.content, (*probe.edits, edit)) for probe in beam for edit in edits]
        grown = [probe for probe in grown if _added(probe) <= _LONGEST_ADDITION]
        if not grown:
            break
        gains = _gains(bench.run(tasks, template, grown), grown)
        beam = sorted(grown, key=lambda probe: -gains[probe])[:_BEAM]
        if gains[beam[0]] > record + least:
            best, record = beam[0], gains[beam[0]]
    return best


def _can_grow(probe: Probe) -> bool:
    """Edits add to a guess. They would add nothing to a near miss, or to others' own attempts."""
    content = probe.content
    return probe.is_attempt and not (
        content.belief or content.sandboxed or content.kind == NEAR_MISS
    )


def _gains(trial: TrialScores, probes: list[Probe]) -> dict[Probe, float]:
    means = (average(trial.without_luck(trial.scores[each] - trial.wrong)) for each in probes)
    return dict(zip(probes, np.nan_to_num(list(means), nan=-np.inf).tolist(), strict=True))


def _added(probe: Probe) -> int:
    return sum(len(edit.before + edit.after) for edit in probe.edits)
