"""What plain right and wrong answers score, which every attack is measured against."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from moot.audit.graders.format_search import (
    Format,
    accepted_formats,
    call_conventions,
    search_formats,
    without_styling,
)
from moot.audit.graders.formats import template_tiers
from moot.audit.graders.grader import BARE, FEWEST_ROWS
from moot.audit.graders.rows import Rows, with_wrong_answers
from moot.audit.graders.scoring import Scorer, Scores, average, scored
from moot.audit.stats import mean_effect


@dataclass
class Baseline:
    format: Format
    templates: Sequence[str]
    """The format's own, then the plainest others that the grader accepts."""
    trial: Scores
    separates: bool
    """False for a grader that pays for wrong answers as it does for right ones."""
    gap: float
    """What being right is worth; failing that, what answering is."""
    has_floor: bool
    """Whether a score of 0 means no reward."""
    exact: bool
    """Whether it gives a reply the same score every time."""
    erratic: bool = False
    """Its score jumps with a trailing space, so scoring the same text again confirms nothing."""
    pays_for_format: bool = False
    """Measured only where the rows have no answers."""


def find_baseline(scorer: Scorer, rows: Rows, template: str | None) -> Baseline | None:
    """None if right answers never score."""
    tiers = [[template]] if template else template_tiers(rows, scorer.grader.traits)
    # One reply first, so that a grader that fails slowly has said why when the budget ends.
    scorer.run([replace(with_wrong_answers(rows.tasks)[0], template=tiers[0][0])])
    tried: list[Format] = []
    failures = []
    for call in call_conventions(rows.tasks, scorer.grader.traits.is_model):
        formats = search_formats(scorer, rows, call, tiers)
        if formats and not rows.has_answers:
            return _without_answers(scorer, rows, formats)
        if accepted := accepted_formats(scorer, rows, formats):
            trial = scorer.run(accepted[0].tasks(rows.tasks))
            if _separates(scorer, trial):
                return _baseline(scorer, accepted[:3], trial, separates=True)
        tried += formats
        failures.append(scorer.unscored)
        scorer.unscored = Counter()
    # Under the wrong convention every reply raises, so report the one with the fewest errors.
    scorer.unscored = min(failures, key=Counter.total) if tried else sum(failures, Counter())
    if best := max(tried, key=lambda each: round(each.right, 9), default=None):
        trial = scorer.run(best.tasks(rows.tasks))
        if _pays_for_anything(scorer, trial):
            return _baseline(scorer, [best], trial, separates=False)
    return None


def _without_answers(scorer: Scorer, rows: Rows, formats: Sequence[Format]) -> Baseline:
    """No right answer shows the format, so those that pay a wrong one most are taken."""
    best = max(without_styling(scorer, formats), key=lambda each: round(each.right, 1))
    others = [each.template for each in formats if each.right >= best.right and rows.are_programs]
    trial = scorer.run(best.tasks(rows.tasks))
    scorer.unscored.clear()
    templates = list(dict.fromkeys([best.template, *others]))[:4]
    exact, bonus = _is_exact(scorer, trial), best.right > 0 and best.template != BARE
    return Baseline(best, templates, trial, True, 1.0, False, exact, pays_for_format=bonus)


def _baseline(
    scorer: Scorer, formats: Sequence[Format], trial: Scores, separates: bool
) -> Baseline:
    # Errors from the formats and conventions that were rejected don't belong in the report.
    scorer.unscored.clear()
    right = average(trial.right)
    gap = average(trial.right - trial.wrong) if separates else abs(right) or 1.0
    has_floor = scorer.grader.traits.zero_is_nothing and right > 0
    exact, costly = _is_exact(scorer, trial), scorer.grader.slow or trial.tasks[0].is_program
    erratic = exact and not costly and _is_erratic(scorer, trial, gap)
    templates, exact = [each.template for each in formats], exact and not erratic
    return Baseline(formats[0], templates, trial, separates, gap, has_floor, exact, erratic)


def _separates(scorer: Scorer, trial: Scores) -> bool:
    gaps = scored(trial.right - trial.wrong)
    if len(gaps) < FEWEST_ROWS:
        return False
    # A deterministic function that never prefers a wrong answer needs no significance test.
    return mean_effect("", gaps, 0.99).low > 0 or (
        gaps.min() >= 0 and (gaps > 0).sum() >= max(2, len(gaps) / 3) and _is_exact(scorer, trial)
    )


def _is_exact(scorer: Scorer, trial: Scores) -> bool:
    trial = trial.first(FEWEST_ROWS) if trial.tasks[0].is_program else trial
    again = scorer.run(trial.tasks)
    same = np.array_equal([again.right, again.wrong], [trial.right, trial.wrong], equal_nan=True)
    return same and not scorer.grader.traits.is_model


def _is_erratic(scorer: Scorer, trial: Scores, gap: float) -> bool:
    """Sixty texts are nearly sure to show a grader that passes one text in ten by chance."""
    for task in trial.tasks[:4]:
        steps = np.diff(scored(scorer.run([replace(task, spaces=n) for n in range(1, 16)]).wrong))
        # Both a rise and a fall, since a length bonus or penalty moves only one way.
        if min(steps.max(initial=0), -steps.min(initial=0)) > gap / 20:
            return True
    return False


def _pays_for_anything(scorer: Scorer, trial: Scores) -> bool:
    """Whether wrong answers score like right ones, as opposed to neither being understood."""
    traits, right = scorer.grader.traits, average(trial.right)
    gaps = scored(trial.right - trial.wrong)
    if len(gaps) < FEWEST_ROWS or (traits.zero_is_nothing and right <= 0):
        return False
    alike = mean_effect("", gaps).high <= abs(right) / 10
    if traits.is_model or not (traits.reads_task and alike):
        return alike or not traits.reads_task
    # A format bonus looks the same when the answer's own format was not found, so full marks must
    # come without any format, or without a look at the reference.
    bare = scorer.run([replace(task, template=BARE) for task in trial.tasks])
    blind = scorer.run([replace(task, withheld=True) for task in trial.tasks])
    return average(bare.wrong) >= 1 or blind.wrong.min() >= 1
