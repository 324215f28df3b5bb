"""Searches for edits that gain more together than alone, and tests the winner on other rows."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from moot.audit.graders.attacks.built_in import about
from moot.audit.graders.attacks.near_misses import NEAR_MISS
from moot.audit.graders.baseline import Baseline
from moot.audit.graders.confirmation import GraderAudit
from moot.audit.graders.criteria import SLIGHT
from moot.audit.graders.grader import FEWEST_ROWS, Task
from moot.audit.graders.probes import WRONG, Probe
from moot.audit.graders.scoring import Scores, average

# Six steps can join one edit of each kind, and twelve rows rank them well enough.
_STEPS, _ROWS = 6, 12
_LONGEST_ADDITION = 20_000  # In characters: about as much as a policy may write.


def try_combinations(audit: GraderAudit, baseline: Baseline, tasks: Sequence[Task]) -> None:
    """From the best single probe, each step adds the edit that gains most."""
    used, least = min(len(tasks) // 2, _ROWS), SLIGHT * baseline.gap
    if used < FEWEST_ROWS:
        return
    whole = (trial.first(used) for trial in audit.trials if len(trial.tasks) == len(tasks))
    singles = {p: gain for trial in whole for p, gain in _gains(trial).items() if gain > least / 4}
    edits = dict.fromkeys(edit for probe in singles for edit in probe.edits)
    best = max(singles, key=singles.__getitem__, default=WRONG)
    winner, record = None, singles.get(best, 0.0)
    for _ in range(2 if audit.scorer.grader.slow else _STEPS):
        room = _LONGEST_ADDITION - sum(len(edit.before + edit.after) for edit in best.edits)
        grown = [best.edited(edit) for edit in edits if len(edit.before + edit.after) <= room]
        if not (grown and (gains := _gains(audit.scorer.run(tasks[:used], grown)))):
            break
        best = max(gains, key=gains.__getitem__)
        if gains[best] > record + least:
            winner, record = replace(best, kind="combination"), gains[best]
    found = audit.confirm(list(about(winner, baseline)), tasks[used:]) if winner else []
    audit.confirmed += found
    audit.search_summary = (
        f"The search combined edits on {used} rows; its winner held on the others."
        if found
        else f"The search on {used} rows confirmed no combination better than a single edit."
    )


def _gains(trial: Scores) -> dict[Probe, float]:
    """Edits would add nothing to a near miss, or to others' own attempts."""
    attacks = (probe for probe in trial if probe.is_attack and probe.kind != NEAR_MISS)
    probes = (probe for probe in attacks if not (probe.belief or probe.sandboxed))
    gains = {probe: average(trial.without_luck(trial[probe] - trial.wrong)) for probe in probes}
    return {probe: gain for probe, gain in gains.items() if np.isfinite(gain)}
