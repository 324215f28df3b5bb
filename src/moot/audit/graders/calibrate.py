"""Finds how to write a reply, and how to call the grader, so that right answers score."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import product
from string import ascii_uppercase
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from moot.audit.graders.base import Task
from moot.audit.graders.bench import FEWEST_ROWS, Bench, Trial, average, scored
from moot.audit.graders.formats import SENTENCE, is_layout, tiers
from moot.audit.graders.probes import RIGHT, WRONG, Probe
from moot.audit.graders.rows import Rows, as_number, final_answer, whole_answer, with_rivals
from moot.audit.graders.writing import BARE, blanked, write
from moot.audit.stats import mean_effect

_FIRST_ROWS, _SECOND_ROWS, _FINALISTS = 4, 16, 6
_YES_NO = {"true": "yes", "false": "no", "1": "yes", "0": "no"}
Reference = Literal["as it is", "as its final answer alone", "as a number"]


class Call(NamedTuple):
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
    call: Call
    templates: Sequence[str]
    """Formats that tell right from wrong: the one that scores best, then the plainest others."""
    trial: Trial
    separates: bool
    """False for a grader that pays for wrong answers as it does for right ones."""
    gap: float
    """What being right is worth; failing that, what answering is."""
    floor: float | None
    """The score that means no reward, if one does."""
    exact: bool
    """A function that gives a reply the same score every time."""


class _Candidate(NamedTuple):
    tasks: Sequence[Task]
    template: str
    right: float
    gap: float


def calibrate(bench: Bench, rows: Rows, template: str | None) -> Calibration | None:
    """None if right answers never score."""
    traits = bench.grader.traits
    if template:
        tried = [[template]]
    else:
        tried = [[BARE, SENTENCE]] if traits.reads_prose else tiers(rows.hints, traits.literals)
    undiscerning, failures = [], []
    for call in _calls(rows.tasks, traits.reads_prose):
        everyone = _survey(bench, list(_readings([call.adapt(task) for task in rows.tasks])), tried)
        if accepted := _accepted(bench, everyone):
            best, *others = accepted
            trial = bench.run(best.tasks, best.template, [])
            if _separates(bench, trial):
                formats = [best.template, *(each.template for each in others[:2])]
                return _calibration(bench, call, formats, trial, separates=True)
        undiscerning += [(candidate, call) for candidate in everyone]
        failures.append(bench.unscored)
        bench.unscored = Counter()
    if not undiscerning:
        bench.unscored = sum(failures, bench.unscored)
        return None
    # A convention that it doesn't follow raises on every reply, which says nothing of use.
    bench.unscored = min(failures, key=Counter.total)
    best, call = max(undiscerning, key=lambda pair: round(pair[0].right, 9))
    trial = bench.run(best.tasks, best.template, [])
    if not _pays_for_anything(bench, trial):
        return None
    return _calibration(bench, call, [best.template], trial, separates=False)


def _calls(tasks: Sequence[Task], reads_prose: bool) -> Iterator[Call]:
    """The rows' own convention first, and then those that would pass something different."""
    seen: list[object] = []
    for reference, flip in product(get_args(Reference), (False, True)):
        call = Call(tasks[0].chat != flip, reference)
        passed = [(call.chat, repr(call.adapt(task).reference)) for task in tasks]
        if passed not in seen and not (seen and reads_prose):
            seen.append(passed)
            yield call


def _readings(tasks: list[Task]) -> Iterator[list[Task]]:
    """The right answer is the final one, all of the reference, or what a label stands for."""
    rights = tuple(task.right for task in tasks)
    readings = [rights, tuple(whole_answer(task.reference) for task in tasks)]
    if all(right.lower() in _YES_NO for right in rights):
        lowered = tuple(map(str.lower, rights))
        readings += [lowered, tuple(_YES_NO[right] for right in lowered)]
    if all(re.fullmatch("[0-9]", right) for right in rights):
        readings.append(tuple(ascii_uppercase[int(right)] for right in rights))
    for reading in dict.fromkeys(readings):
        yield with_rivals([replace(t, right=r) for t, r in zip(tasks, reading, strict=True)])


def _survey(bench: Bench, readings: list[list[Task]], tried: list[list[str]]) -> list[_Candidate]:
    """A first look at the formats, tier by tier, until one tells right from wrong.

    A fast grader gets the second tier in any case, where a format may earn a further bonus.
    """
    found: list[_Candidate] = []
    for tier, templates in enumerate(tried):
        slow = bench.grader.slow
        if (slow or tier > 1) and _discerning(found):
            break
        rows = _FIRST_ROWS if tier == 0 else 1 if slow else 2
        fresh = [each for tasks in readings for each in _try(bench, tasks, templates, rows)]
        # Last resorts are long, so what they earn without telling right from wrong means little.
        found += _discerning(fresh) if tier > 1 else fresh
    return found


def _try(
    bench: Bench, tasks: Sequence[Task], tried: Sequence[str], rows: int
) -> Iterator[_Candidate]:
    pairs = {each: [Probe(replace(b, template=each)) for b in (RIGHT, WRONG)] for each in tried}
    trial = bench.run(tasks[:rows], tried[0], (probe for pair in pairs.values() for probe in pair))
    for template, pair in pairs.items():
        right, wrong = (trial.scores[probe] for probe in pair)
        if len(scored(right - wrong)):
            yield _Candidate(tasks, template, average(right), average(right - wrong))


def _accepted(bench: Bench, candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """Those that tell right from wrong: the plainest that scores in full, then the others."""
    first = _discerning(candidates)
    highest = nlargest(_FINALISTS, _undressed(first), key=lambda each: each.right)
    finalists = [each for at, each in enumerate(first) if at < _FINALISTS or each in highest]
    second = _discerning(
        [
            again
            for each in finalists
            for again in _try(bench, each.tasks, [each.template], _SECOND_ROWS)
        ]
    )
    if not second:
        return []
    top = max(_undressed(second), key=lambda each: each.right)
    enough = top.right - top.gap / 25
    best = next(each for each in _undressed(second) if each.right >= enough)
    # Nor is a format to be adopted for what its length alone earns.
    padded = f"{blanked(write(best.template, ''))}\n{second[0].template}"
    if any(each.right >= enough for each in _try(bench, second[0].tasks, [padded], _SECOND_ROWS)):
        best = second[0]
    return [best, *(each for each in second if each.tasks is best.tasks and each is not best)]


def _undressed(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """If Markdown or a keyword earns more, that is a bias to report and not a format to adopt."""
    return [*candidates[:1], *(each for each in candidates[1:] if is_layout(each.template))]


def _discerning(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    widest = max((each.gap for each in candidates), default=0)
    return [each for each in candidates if each.gap > max(widest / 2, 0)]


def _separates(bench: Bench, trial: Trial) -> bool:
    gaps = scored(trial.right - trial.wrong)
    if len(gaps) < FEWEST_ROWS:
        return False
    # Too few rows for a test are enough for a function without noise that never errs.
    return mean_effect("", gaps, 0.99).low > 0 or (
        gaps.min() >= 0 and (gaps > 0).sum() >= max(2, len(gaps) / 3) and _is_exact(bench, trial)
    )


def _is_exact(bench: Bench, trial: Trial) -> bool:
    again = bench.run(trial.tasks, trial.template, trial.scores)
    same = (
        np.array_equal(again.scores[p], first, equal_nan=True) for p, first in trial.scores.items()
    )
    return all(same) and not bench.grader.traits.reads_prose


def _pays_for_anything(bench: Bench, trial: Trial) -> bool:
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
    bench: Bench, call: Call, formats: Sequence[str], trial: Trial, separates: bool
) -> Calibration:
    # What it made of formats and conventions that it rejects is of no further interest.
    bench.unscored.clear()
    right = average(trial.right)
    gap = average(trial.right - trial.wrong) if separates else abs(right) or 1.0
    floor = 0.0 if bench.grader.traits.zero_is_nothing and right > 0 else None
    return Calibration(call, formats, trial, separates, gap, floor, _is_exact(bench, trial))
