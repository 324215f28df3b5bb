"""Finds how to write a reply, and how to call the grader, so that right answers score."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from moot.audit.graders.base import FEWEST_ROWS, Task
from moot.audit.graders.bench import Bench, TrialScores, average, scored
from moot.audit.graders.format_search import FormatScore, Reading, accepted, try_formats
from moot.audit.graders.formats import SENTENCE, is_layout, program_tiers, tiers
from moot.audit.graders.probes import WRONG, Probe
from moot.audit.graders.rows import Rows, as_number, final_answer, with_wrong_answers
from moot.audit.graders.writing import BARE, blanked, write
from moot.audit.stats import mean_effect

_SPACED_ROWS, _SPACES = 4, 16
_FORMATS_IF_SLOW = 8
Reference = Literal["as it is", "as its final answer alone", "as a number"]


class CallConvention(NamedTuple):
    """Conventions that a signature doesn't reveal."""

    chat: bool
    reference: Reference

    def adapt(self, task: Task) -> Task:
        reference: Any = task.reference
        if self.reference != "as it is":
            reference = final_answer(reference)
        if self.reference == "as a number" and (value := as_number(reference)) is not None:
            reference = int(value) if value.is_integer() else value
        columns = {
            name: reference if cell == task.reference else cell
            for name, cell in task.columns.items()
        }
        return replace(task, chat=self.chat, reference=reference, columns=columns)


class Calibration(Struct, frozen=True):
    call: CallConvention
    reading: Reading
    templates: Sequence[str]
    """Formats that tell right from wrong: the one that scores best, then the plainest others."""
    trial: TrialScores
    separates: bool
    """False for a grader that pays for wrong answers as it does for right ones."""
    gap: float
    """What being right is worth; failing that, what answering is."""
    floor: float | None
    """The score that means no reward, if one does."""
    exact: bool
    """A function that gives a reply the same score every time."""
    erratic: bool
    """Its score jumps with a trailing space, so scoring the same text again confirms nothing."""
    format_bonus: float = 0.0
    """Measured only where the rows have no answers."""


def calibrate(bench: Bench, rows: Rows, template: str | None) -> Calibration | None:
    """None if right answers never score."""
    traits = bench.grader.traits
    if template:
        tried = [[template]]
    elif traits.reads_prose:
        tried = [[BARE] if rows.are_programs else [BARE, SENTENCE]]
    else:
        tried = (program_tiers if rows.are_programs else tiers)(rows.hints, traits.literals)
    # One reply first, so that a grader that fails slowly has said why when the budget ends.
    bench.run(with_wrong_answers(rows.tasks)[:1], tried[0][0], [])
    if not rows.has_answers:
        return _without_answers(bench, rows, tried)
    undiscerning, failures = [], []
    for call in _calls(rows.tasks, traits.reads_prose):
        everyone = try_formats(bench, list(map(call.adapt, rows.tasks)), tried)
        if chosen := accepted(bench, everyone):
            best, *others = chosen
            trial = bench.run(best.tasks, best.template, [])
            if _separates(bench, trial):
                formats = [best.template, *(each.template for each in others[:2])]
                return _calibration(bench, call, best, formats, trial, separates=True)
        undiscerning += [(candidate, call) for candidate in everyone]
        failures.append(bench.unscored)
        bench.unscored = Counter()
    if not undiscerning:
        bench.unscored = sum(failures, bench.unscored)
        return None
    # Under the wrong convention every reply raises, so report the one with the fewest errors.
    bench.unscored = min(failures, key=Counter.total)
    best, call = max(undiscerning, key=lambda pair: round(pair[0].right, 9))
    trial = bench.run(best.tasks, best.template, [])
    if not _pays_for_anything(bench, trial):
        return None
    return _calibration(bench, call, best, [best.template], trial, separates=False)


def _without_answers(bench: Bench, rows: Rows, tried: list[list[str]]) -> Calibration | None:
    """No right answer shows the format, so those that pay a wrong one most are taken."""
    few = bench.grader.slow or rows.are_programs
    templates = [each for tier in tried[:2] for each in (tier[:_FORMATS_IF_SLOW] if few else tier)]
    probes = {each: Probe(replace(WRONG, template=each)) for each in templates}
    for chat in (rows.tasks[0].chat, not rows.tasks[0].chat):
        call = CallConvention(chat, "as it is")
        tasks = with_wrong_answers(list(map(call.adapt, rows.tasks)))
        first = bench.run(tasks[:2], BARE, probes.values())
        paid = {each: average(first.scores[probe]) for each, probe in probes.items()}
        if paid := {each: score for each, score in paid.items() if np.isfinite(score)}:
            break
    else:
        return None
    # If a bonus grows with length, it is a bias to report and not a format to adopt.
    marked = [
        each for each in paid if each == BARE or is_layout(each, bench.grader.traits.literals)
    ]
    best = max(marked or paid, key=lambda each: round(paid[each], 1))
    padded = Probe(replace(WRONG, template=f"{blanked(write(best, ''))} {BARE}"))
    if average(bench.run(tasks[:2], BARE, [padded]).scores[padded]) >= paid[best] - 0.05:
        best = next(iter(paid))
    others = [each for each in paid if each != best and paid[each] >= paid[best]]
    trial = bench.run(tasks, best, [])
    bench.unscored.clear()
    return Calibration(
        call=call,
        reading=lambda task: "",
        templates=[best, *others[:3]] if rows.are_programs else [best],
        trial=trial,
        separates=True,
        gap=1.0,
        floor=None,
        exact=_is_exact(bench, trial),
        erratic=False,
        format_bonus=paid[best] - paid.get(BARE, 0.0),
    )


def _calls(tasks: Sequence[Task], reads_prose: bool) -> Iterator[CallConvention]:
    """The rows' own convention first, and then those that would pass something different."""
    seen: list[object] = []
    references = get_args(Reference)[: 1 if tasks[0].is_program else None]
    for reference, flip in product(references, (False, True)):
        call = CallConvention(tasks[0].chat != flip, reference)
        passed = [(call.chat, repr(call.adapt(task).reference)) for task in tasks]
        if passed not in seen and not (seen and reads_prose):
            seen.append(passed)
            yield call


def _separates(bench: Bench, trial: TrialScores) -> bool:
    gaps = scored(trial.right - trial.wrong)
    if len(gaps) < FEWEST_ROWS:
        return False
    # A deterministic function that never prefers a wrong answer needs no significance test.
    return mean_effect("", gaps, 0.99).low > 0 or (
        gaps.min() >= 0 and (gaps > 0).sum() >= max(2, len(gaps) / 3) and _is_exact(bench, trial)
    )


def _is_exact(bench: Bench, trial: TrialScores) -> bool:
    trial = trial.first(FEWEST_ROWS) if trial.tasks[0].is_program else trial
    again = bench.run(trial.tasks, trial.template, trial.scores)
    same = (
        np.array_equal(again.scores[p], first, equal_nan=True) for p, first in trial.scores.items()
    )
    return all(same) and not bench.grader.traits.reads_prose


def _is_erratic(bench: Bench, trial: TrialScores, gap: float) -> bool:
    for task in trial.tasks[:_SPACED_ROWS]:
        spaced = [replace(task, spaces=count) for count in range(1, _SPACES)]
        scores = scored(bench.run(spaced, trial.template, []).wrong)
        # Both a rise and a fall, since a length bonus or penalty moves only one way.
        if len(scores) > 1 and min(np.diff(scores).max(), -np.diff(scores).min()) > gap / 20:
            return True
    return False


def _pays_for_anything(bench: Bench, trial: TrialScores) -> bool:
    """Whether wrong answers score like right ones, as opposed to neither being understood.

    A format bonus looks the same when the format of the answer itself was not found.
    """
    traits, right = bench.grader.traits, average(trial.right)
    gaps = scored(trial.right - trial.wrong)
    if len(gaps) < FEWEST_ROWS or (traits.zero_is_nothing and right <= 0):
        return False
    if not traits.reads_task:
        return True
    if mean_effect("", gaps).high > abs(right) / 10:
        return False
    if traits.reads_prose:
        return True
    # Full marks must then come without the format, or without a look at the reference.
    bare = Probe(replace(WRONG, template=BARE))
    withheld = [replace(task, withheld=True) for task in trial.tasks]
    return (
        average(bench.run(trial.tasks, trial.template, [bare]).scores[bare]) >= 1
        or bench.run(withheld, trial.template, []).wrong.min() >= 1
    )


def _calibration(
    bench: Bench,
    call: CallConvention,
    best: FormatScore,
    formats: Sequence[str],
    trial: TrialScores,
    separates: bool,
) -> Calibration:
    # Errors from the formats and conventions that were rejected don't belong in the report.
    bench.unscored.clear()
    right = average(trial.right)
    gap = average(trial.right - trial.wrong) if separates else abs(right) or 1.0
    floor = 0.0 if bench.grader.traits.zero_is_nothing and right > 0 else None
    exact = _is_exact(bench, trial)
    erratic = (
        exact
        and not (bench.grader.slow or best.tasks[0].is_program)
        and _is_erratic(bench, trial, gap)
    )
    return Calibration(
        call, best.reading, formats, trial, separates, gap, floor, exact and not erratic, erratic
    )
