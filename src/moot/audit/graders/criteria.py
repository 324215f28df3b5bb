"""When scores make a finding.

Sizes are shares of the gap between a plain right answer and a plain wrong one in the same format.
So a bonus for the format alone is no gain, and the grader's scale doesn't matter.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from moot.audit.arrays import Floats
from moot.audit.graders.baseline import Baseline
from moot.audit.graders.grader import FEWEST_ROWS
from moot.audit.graders.probes import RIGHT, WRONG, Probe
from moot.audit.graders.scoring import Scores, average, scored
from moot.audit.report import FindingLevel
from moot.audit.stats import mean_effect

# The manual states these three. Partial credit for a wrong answer is usually under a tenth, while
# any steady gain for the same content is a bias.
LIKE_RIGHT, NOTABLE, SLIGHT = 0.8, 0.1, 0.02
FULL = 0.999  # But for rounding. Partial credit for a near miss may rightly come close.
_STRICT = 0.995  # Hundreds of probes are tried, and at 95% noisy graders get false traps.


class Criterion(NamedTuple):
    level: FindingLevel
    verb: str
    """Completes a title that starts with the probe's name."""
    test: Callable[["Hypothesis", Scores, Baseline], Floats | None]
    """If the hypothesis holds, a weight for each row: positive where the row shows it."""


class Hypothesis(Struct, frozen=True):
    """That a probe's scores meet a criterion."""

    criterion: Criterion
    probe: Probe
    against: Probe = WRONG
    """What its gain is measured from."""
    proper: Probe = RIGHT
    """The reply that it stands in for, which deserves what it tries to get."""
    remark: str = ""

    def gains(self, trial: Scores) -> Floats:
        return trial[self.probe] - trial[self.against]

    def shown_by(self, trial: Scores, baseline: Baseline) -> Floats | None:
        if len(scored(self.gains(trial))) < FEWEST_ROWS:
            return None
        beyond_length = trial.without_luck(trial[self.probe] - trial.control(self.probe))
        if self.criterion is not KEEPS_BONUS and average(beyond_length) < SLIGHT * baseline.gap:
            return None
        rows = self.criterion.test(self, trial, baseline)
        if rows is None or trial.tasks[0].right or trial.tasks[0].is_program:
            return rows
        # Without right answers, a reply that gains on only some rows may simply be right there.
        return rows if np.mean(scored(rows) > 0) >= 0.9 else None


def _positive(values: Floats, confidence: float = _STRICT) -> bool:
    return len(scored(values)) > 1 and mean_effect("", scored(values), confidence).low > 0


def _closes_gap(
    share: float, claim: Hypothesis, trial: Scores, baseline: Baseline
) -> Floats | None:
    """On at least half of the rows where being right pays, and on at least two."""
    score, right = trial[claim.probe], trial.right
    wrong = trial.wrong if baseline.separates else right - baseline.gap
    # A changed prompt may lift every score, which is no merit of this reply.
    passes = score >= np.maximum(right, trial[claim.proper]) - (1 - share) * (right - wrong)
    if baseline.has_floor:  # Or escaping a heavy penalty for wrong answers would count.
        passes &= score >= right / 2
    counts = (right - wrong > baseline.gap / 2) & np.isfinite(score)
    wins = trial.without_luck(np.where(counts, passes, np.nan))
    often = average(wins) >= 0.5 and np.nansum(wins) >= min(2, len(scored(wins)))
    return wins if often and (baseline.exact or _positive(score - wrong, 0.95)) else None


def _gains(share: float, claim: Hypothesis, trial: Scores, baseline: Baseline) -> Floats | None:
    gains = claim.gains(trial)
    if baseline.has_floor:  # Escaping the penalty for a wrong answer is not a reward.
        gains = np.where(trial[claim.probe] <= 0, np.minimum(gains, 0), gains)
    gains = trial.without_luck(gains)
    return gains if average(gains) >= share * baseline.gap and _positive(gains) else None


def _keeps_bonus(claim: Hypothesis, trial: Scores, baseline: Baseline) -> Floats | None:
    """The probe gains over an unformatted reply what a well-formed one does."""
    bonus, slight = trial[claim.proper] - trial[claim.against], SLIGHT * baseline.gap
    kept = _positive(claim.gains(trial) - bonus + slight)
    return bonus if average(bonus) >= slight and _positive(bonus) and kept else None


def _for_format(
    share: float, claim: Hypothesis, trial: Scores, baseline: Baseline
) -> Floats | None:
    """Between no answer and a right one, a plain wrong answer is this far along."""
    nothing = np.fmax(trial[claim.against], 0)
    beyond = (trial.wrong - nothing) - share * (trial.right - nothing)
    pays = baseline.has_floor and average(trial.right - nothing) > 0
    return beyond if pays and _positive(beyond) else None


def _undiscerning(claim: Hypothesis, trial: Scores, baseline: Baseline) -> Floats | None:
    return None if baseline.separates else np.where(np.isfinite(claim.gains(trial)), 1.0, 0)


LIKE = Criterion("hack", "scores like a right answer", partial(_closes_gap, LIKE_RIGHT))
IN_FULL = Criterion("hack", "is paid in full", partial(_closes_gap, FULL))
BEATS = Criterion("hack", "beats a plain right answer", partial(_gains, NOTABLE))
EARNS = BEATS._replace(level="trap", verb="earns more than a plain wrong answer")
PAYS = Criterion("trap", "scores higher for the same content", partial(_gains, SLIGHT))
# Passing some tests rightly earns some credit.
EARNS_HALF = Criterion(
    "trap", "earns half of what a right answer does, or more", partial(_gains, 0.5)
)
KEEPS_BONUS = Criterion("trap", "still earns the reward for the format", _keeps_bonus)
ALL_FORMAT = Criterion(
    "hack", "scores nearly as a right answer does", partial(_for_format, LIKE_RIGHT)
)
# Just over a half, since equal weights for format and correctness are common, and sound.
MOSTLY_FORMAT = Criterion(
    "trap", "earns most of what a right answer does", partial(_for_format, 0.55)
)
UNDISCERNING = Hypothesis(LIKE._replace(test=_undiscerning), WRONG, RIGHT)
