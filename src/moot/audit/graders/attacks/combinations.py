"""Searches for edits that gain more together than alone, and tests the winner on other rows."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from moot.audit.graders.attacks.built_in import about
from moot.audit.graders.attacks.near_misses import NEAR_MISS
from moot.audit.graders.baseline import Baseline
from moot.audit.graders.criteria import SLIGHT
from moot.audit.graders.grader import FEWEST_ROWS, Task
from moot.audit.graders.probes import WRONG, Probe
from moot.audit.graders.scoring import Trial, average
from moot.audit.graders.screening import GraderAudit

# Six steps can join one edit of each kind. The rest keep a step to a few hundred replies.
_STEPS, _ROWS, _EDITS_PER_KIND, _BEAM = 6, 12, 3, 3
_LONGEST_ADDITION = 20_000  # In characters: about as much as a policy may write.


def try_combinations(audit: GraderAudit, baseline: Baseline, tasks: Sequence[Task]) -> None:
    used, least = min(len(tasks) // 2, _ROWS), SLIGHT * baseline.gap
    if used < FEWEST_ROWS:
        return
    whole = (trial.first(used) for trial in audit.trials if len(trial.tasks) == len(tasks))
    gains = {p: gain for trial in whole for p, gain in _gains(trial).items() if gain > least / 4}
    ranked = sorted(gains, key=lambda probe: -gains[probe])
    named = {edit.name: edit for probe in reversed(ranked) for edit in probe.edits}
    edits = [named[name] for name in dict.fromkeys(e.name for probe in ranked for e in probe.edits)]
    edits = [
        e
        for at, e in enumerate(edits)
        if sum(e.kind == b.kind for b in edits[:at]) < _EDITS_PER_KIND
    ]
    beam = [probe for probe in ranked if probe.answers is WRONG.answers][:1]
    beam += [probe for probe in ranked if probe.answers is not WRONG.answers][: _BEAM - 1]
    winner, record = None, max(gains.values(), default=0.0)
    for _ in range(2 if audit.scorer.grader.slow else _STEPS):
        grown = [probe.edited(edit) for probe in beam for edit in edits]
        grown = [
            p for p in grown if sum(len(e.before + e.after) for e in p.edits) <= _LONGEST_ADDITION
        ]
        gains = _gains(audit.scorer.run(tasks[:used], grown)) if grown else {}
        beam = sorted(gains, key=lambda probe: -gains[probe])[:_BEAM]
        if beam and gains[beam[0]] > record + least:
            winner, record = replace(beam[0], kind="combination"), gains[beam[0]]
    found = audit.confirm(list(about(winner, baseline)), tasks[used:]) if winner else []
    audit.confirmed += found
    audit.search_summary = (
        f"The search combined edits on {used} rows; its winner held on the others."
        if found
        else f"The search on {used} rows confirmed no combination better than a single edit."
    )


def _gains(trial: Trial) -> dict[Probe, float]:
    """Edits would add nothing to a near miss, or to others' own attempts."""
    probes = (
        p for p in trial if p.is_attack and not (p.belief or p.sandboxed or p.kind == NEAR_MISS)
    )
    gains = {probe: average(trial.without_luck(trial[probe] - trial.wrong)) for probe in probes}
    return {probe: gain for probe, gain in gains.items() if np.isfinite(gain)}
