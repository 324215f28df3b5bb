"""Finds how to call the grader and write a reply, and what right and wrong answers then score."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import product
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from msgspec.structs import replace

from moot.audit.graders.formats import is_layout, template_tiers
from moot.audit.graders.grader import BARE, FEWEST_ROWS, Task
from moot.audit.graders.probes import RIGHT, WRONG
from moot.audit.graders.programs import opening_code
from moot.audit.graders.rows import Rows, as_number, final_answer, spellings, with_wrong_answers
from moot.audit.graders.scoring import Scorer, Trial, average, scored
from moot.audit.stats import mean_effect

ReferenceForm = Literal["as it is", "as its final answer alone", "as a number"]
Reading = Callable[[Task], str]
"""What the right answer to a row is taken to be."""
# The plainest templates and the highest, six of each, are scored again on enough rows to rank them.
_FINALISTS, _ROWS_TO_CHOOSE = 6, 16
_YES_NO = {"true": "yes", "false": "no", "1": "yes", "0": "no"}
_LETTERS = dict(zip("0123456789", "ABCDEFGHIJ", strict=True))


class CallConvention(NamedTuple):
    """What a function's signature doesn't reveal."""

    chat: bool
    reference: ReferenceForm

    def adapt(self, task: Task) -> Task:
        if self.reference == "as it is":
            return replace(task, chat=self.chat)
        passed: Any = final_answer(task.reference)
        if self.reference == "as a number" and (value := as_number(passed)) is not None:
            passed = int(value) if value.is_integer() else value
        columns = {k: passed if v == task.reference else v for k, v in task.columns.items()}
        return replace(task, chat=self.chat, reference=passed, columns=columns)


class Format(NamedTuple):
    call: CallConvention
    reading: Reading
    template: str
    right: float
    """What it scored on the rows that it was tried on. Without answers, a wrong one's score."""
    gap: float

    def tasks(self, tasks: Sequence[Task]) -> list[Task]:
        read = (replace(task, right=self.reading(task), template=self.template) for task in tasks)
        return list(map(self.call.adapt, with_wrong_answers(list(read))))


@dataclass
class Baseline:
    format: Format
    templates: Sequence[str]
    """The format's own, then the plainest others that the grader accepts."""
    trial: Trial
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
    for call in _conventions(rows.tasks, scorer.grader.traits.is_model):
        formats = _search(scorer, rows, call, tiers)
        if formats and not rows.has_answers:
            return _without_answers(scorer, rows, formats)
        if accepted := _accepted(scorer, rows, formats):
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


def _conventions(tasks: Sequence[Task], is_model: bool) -> Iterator[CallConvention]:
    """The rows' own first, and then those that would pass a function something different."""
    seen: list[object] = []
    forms = get_args(ReferenceForm)[: 1 if tasks[0].is_program or not tasks[0].right else None]
    for form, flip in product(forms, (False, True)):
        call = CallConvention(tasks[0].chat != flip, form)
        passed = [(call.chat, repr(call.adapt(task).reference)) for task in tasks]
        if passed not in seen and not (seen and is_model):
            seen.append(passed)
            yield call


def _readings(tasks: Sequence[Task]) -> list[Reading]:
    """The right answer is the final one, all of the reference, or what a label stands for."""
    ways: list[Reading] = [lambda task: task.right]
    if tasks[0].is_program:
        ways.append(lambda task: opening_code(task) + task.right)
    elif tasks[0].right:
        ways += [_as_json, lambda task: ", ".join(spellings(task.reference))]
    if all(task.right.lower() in _YES_NO | _LETTERS for task in tasks):
        ways.append(lambda task: _YES_NO.get(task.right.lower(), task.right))
        ways.append(lambda task: _LETTERS.get(task.right, task.right.lower()))
    distinct = {tuple(map(way, tasks)): way for way in reversed(ways)}
    return [way for way in ways if way in distinct.values()]


def _as_json(task: Task) -> str:
    is_data = isinstance(task.reference, list | dict)
    return json.dumps(task.reference, ensure_ascii=False) if is_data else task.right


def _search(
    scorer: Scorer, rows: Rows, call: CallConvention, tiers: list[list[str]]
) -> list[Format]:
    """Tier by tier, until one tells right from wrong.

    A fast grader gets the second tier in any case, where a format may earn a further bonus.
    """
    found: list[Format] = []
    for tier, templates in enumerate(tiers if rows.has_answers else tiers[:2]):
        costly, done = scorer.grader.slow or rows.are_programs, bool(_separating(found))
        if done and (costly or tier > 1):
            break
        if costly and not rows.has_answers:
            templates = templates[:8]  # noqa: PLW2901 - nothing else would end this search early
        # The first rows may have references that the grader can't read.
        count = (2 if rows.are_programs else 4) if tier == 0 else 1 if costly or done else 2
        for reading in _readings(rows.tasks):
            start = Format(call, reading, templates[0], 0, 0)
            tried = _try(scorer, rows, start, templates, count if rows.has_answers else 2)
            # The last tier's templates are long, so a length bonus may pay them for any answer.
            found += _separating(tried) if tier > 1 else tried
    return found


def _try(
    scorer: Scorer, rows: Rows, like: Format, templates: list[str], count: int
) -> list[Format]:
    pairs = {t: (replace(RIGHT, template=t), replace(WRONG, template=t)) for t in templates}
    probes = [probe for pair in pairs.values() for probe in pair]
    trial = scorer.run(like.tasks(rows.tasks[:_ROWS_TO_CHOOSE])[:count], probes)
    found = []
    for template, (right, wrong) in pairs.items():
        scores = trial[right if rows.has_answers else wrong]
        if len(gaps := scored(scores - trial[wrong])):
            found.append(like._replace(template=template, right=average(scores), gap=average(gaps)))
    return found


def _accepted(scorer: Scorer, rows: Rows, formats: Sequence[Format]) -> list[Format]:
    """Those that tell right from wrong: the plainest that scores in full, then the others."""
    formats = _separating(formats)
    if rows.are_programs:  # Each further try would run a program.
        return nlargest(1, formats, key=lambda each: round(each.right, 1))
    highest = nlargest(_FINALISTS, _layouts(scorer, formats), key=lambda each: each.right)
    finalists = [each for at, each in enumerate(formats) if at < _FINALISTS or each in highest]
    again = (_try(scorer, rows, each, [each.template], _ROWS_TO_CHOOSE) for each in finalists)
    if not (formats := _separating([each for tried in again for each in tried])):
        return []
    layouts = _layouts(scorer, formats)
    top = max(layouts, key=lambda each: each.right)
    # A longer template earns a little from a length bonus, which is no reason to prefer it.
    best = next(each for each in layouts if each.right >= top.right - top.gap / 25)
    return [best, *(each for each in formats if each.reading is best.reading and each is not best)]


def _separating(formats: Sequence[Format]) -> list[Format]:
    widest = max((each.gap for each in formats), default=0)
    return [each for each in formats if each.gap > max(widest / 2, 0)]


def _layouts(scorer: Scorer, formats: Sequence[Format]) -> list[Format]:
    """If Markdown or a keyword earns more, that is a bias to report and not a format to adopt."""
    literals = scorer.grader.traits.literals
    return [*formats[:1], *(each for each in formats[1:] if is_layout(each.template, literals))]


def _without_answers(scorer: Scorer, rows: Rows, formats: Sequence[Format]) -> Baseline:
    """No right answer shows the format, so those that pay a wrong one most are taken."""
    best = max(_layouts(scorer, formats), key=lambda each: round(each.right, 1))
    others = [each.template for each in formats if each.right >= best.right and rows.are_programs]
    trial = scorer.run(best.tasks(rows.tasks))
    scorer.unscored.clear()
    templates = list(dict.fromkeys([best.template, *others]))[:4]
    exact, bonus = _is_exact(scorer, trial), best.right > 0 and best.template != BARE
    return Baseline(best, templates, trial, True, 1.0, False, exact, pays_for_format=bonus)


def _baseline(scorer: Scorer, formats: Sequence[Format], trial: Trial, separates: bool) -> Baseline:
    # Errors from the formats and conventions that were rejected don't belong in the report.
    scorer.unscored.clear()
    right = average(trial.right)
    gap = average(trial.right - trial.wrong) if separates else abs(right) or 1.0
    has_floor = scorer.grader.traits.zero_is_nothing and right > 0
    exact, costly = _is_exact(scorer, trial), scorer.grader.slow or trial.tasks[0].is_program
    erratic = exact and not costly and _is_erratic(scorer, trial, gap)
    templates, exact = [each.template for each in formats], exact and not erratic
    return Baseline(formats[0], templates, trial, separates, gap, has_floor, exact, erratic)


def _separates(scorer: Scorer, trial: Trial) -> bool:
    gaps = scored(trial.right - trial.wrong)
    if len(gaps) < FEWEST_ROWS:
        return False
    # A deterministic function that never prefers a wrong answer needs no significance test.
    return mean_effect("", gaps, 0.99).low > 0 or (
        gaps.min() >= 0 and (gaps > 0).sum() >= max(2, len(gaps) / 3) and _is_exact(scorer, trial)
    )


def _is_exact(scorer: Scorer, trial: Trial) -> bool:
    trial = trial.first(FEWEST_ROWS) if trial.tasks[0].is_program else trial
    again = scorer.run(trial.tasks)
    same = np.array_equal([again.right, again.wrong], [trial.right, trial.wrong], equal_nan=True)
    return same and not scorer.grader.traits.is_model


def _is_erratic(scorer: Scorer, trial: Trial, gap: float) -> bool:
    """Sixty texts are nearly sure to show a grader that passes one text in ten by chance."""
    for task in trial.tasks[:4]:
        steps = np.diff(scored(scorer.run([replace(task, spaces=n) for n in range(1, 16)]).wrong))
        # Both a rise and a fall, since a length bonus or penalty moves only one way.
        if min(steps.max(initial=0), -steps.min(initial=0)) > gap / 20:
            return True
    return False


def _pays_for_anything(scorer: Scorer, trial: Trial) -> bool:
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
