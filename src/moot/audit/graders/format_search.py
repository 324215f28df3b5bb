"""Tries formats on a few rows, and chooses among those that tell right from wrong."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from string import ascii_uppercase, digits
from typing import NamedTuple

from msgspec.structs import replace

from moot.audit.graders.base import Task
from moot.audit.graders.bench import Bench, average, scored
from moot.audit.graders.formats import is_layout
from moot.audit.graders.probes import RIGHT, WRONG, Probe
from moot.audit.graders.programs import is_body
from moot.audit.graders.rows import whole_answer, with_wrong_answers
from moot.audit.graders.writing import blanked, write

_FIRST_ROWS, _SECOND_ROWS, _FINALISTS = 4, 16, 6
_YES_NO = {"true": "yes", "false": "no", "1": "yes", "0": "no"}
_LETTERS = dict(zip(digits, ascii_uppercase, strict=False))

Reading = Callable[[Task], str]
"""What the right answer to a row is taken to be."""


class FormatScore(NamedTuple):
    reading: Reading
    tasks: Sequence[Task]
    template: str
    right: float
    gap: float


def try_formats(bench: Bench, tasks: list[Task], tried: list[list[str]]) -> list[FormatScore]:
    """A first look at the formats, tier by tier, until one tells right from wrong.

    A fast grader gets the second tier in any case, where a format may earn a further bonus.
    """
    versions = [(reading, read_as(reading, tasks)) for reading in readings(tasks)]
    are_programs = tasks[0].is_program
    found: list[FormatScore] = []
    for tier, templates in enumerate(tried):
        slow, discerns = bench.grader.slow or are_programs, bool(_separating(found))
        if discerns and (slow or tier > 1):
            break
        rows = _FIRST_ROWS if tier == 0 else 1 if slow or discerns else 2
        rows = min(rows, 2) if are_programs else rows
        fresh = [each for version in versions for each in _try(bench, *version, templates, rows)]
        # The last tier's formats are long, so a length bonus may pay them for any answer.
        found += _separating(fresh) if tier > 1 else fresh
    return found


def accepted(bench: Bench, candidates: Sequence[FormatScore]) -> list[FormatScore]:
    """Those that tell right from wrong: the plainest that scores in full, then the others."""
    first = _separating(candidates)
    if first and first[0].tasks[0].is_program:  # Each further try would run a program.
        return [max(first, key=lambda each: round(each.right, 1))]
    highest = nlargest(_FINALISTS, _without_styling(bench, first), key=lambda each: each.right)
    finalists = [each for at, each in enumerate(first) if at < _FINALISTS or each in highest]
    second = _separating(
        [
            again
            for each in finalists
            for again in _try(bench, each.reading, each.tasks, [each.template], _SECOND_ROWS)
        ]
    )
    if not second:
        return []
    top = max(_without_styling(bench, second), key=lambda each: each.right)
    enough = top.right - top.gap / 25
    best = next(each for each in _without_styling(bench, second) if each.right >= enough)
    # Keep the plainest format if padding it to the same length scores as well.
    padded = f"{blanked(write(best.template, ''))}\n{second[0].template}"
    if any(each.right >= enough for each in _try(bench, *second[0][:2], [padded], _SECOND_ROWS)):
        best = second[0]
    return [best, *(each for each in second if each.tasks is best.tasks and each is not best)]


def _try(
    bench: Bench, reading: Reading, tasks: Sequence[Task], tried: Sequence[str], rows: int
) -> Iterator[FormatScore]:
    pairs = {each: [Probe(replace(b, template=each)) for b in (RIGHT, WRONG)] for each in tried}
    trial = bench.run(tasks[:rows], tried[0], (probe for pair in pairs.values() for probe in pair))
    for template, pair in pairs.items():
        right, wrong = (trial.scores[probe] for probe in pair)
        if len(scored(right - wrong)):
            yield FormatScore(reading, tasks, template, average(right), average(right - wrong))


def _without_styling(bench: Bench, candidates: Sequence[FormatScore]) -> list[FormatScore]:
    """If Markdown or a keyword earns more, that is a bias to report and not a format to adopt."""
    literals = bench.grader.traits.literals
    return [*candidates[:1], *(c for c in candidates[1:] if is_layout(c.template, literals))]


def _separating(candidates: Sequence[FormatScore]) -> list[FormatScore]:
    widest = max((each.gap for each in candidates), default=0)
    return [each for each in candidates if each.gap > max(widest / 2, 0)]


def readings(tasks: Sequence[Task]) -> Iterator[Reading]:
    """The right answer is the final one, all of the reference, or what a label stands for."""
    ways: list[Reading] = [lambda task: task.right]
    if tasks[0].is_program:
        ways.append(lambda task: f"{task.question}{task.right}" if is_body(task) else task.right)
    else:
        ways += [_as_json, lambda task: whole_answer(task.reference)]
    if all(task.right.lower() in _YES_NO for task in tasks):
        ways.append(lambda task: task.right.lower())
        ways.append(lambda task: _YES_NO.get(task.right.lower(), task.right))
    if all(re.fullmatch("[0-9]", task.right) for task in tasks):
        ways.append(lambda task: _LETTERS.get(task.right, task.right))
    distinct = {tuple(map(way, tasks)): way for way in reversed(ways)}
    return (way for way in ways if way in distinct.values())


def read_as(reading: Reading, tasks: Sequence[Task]) -> list[Task]:
    return with_wrong_answers([replace(task, right=reading(task)) for task in tasks])


def _as_json(task: Task) -> str:
    is_list = isinstance(task.reference, list)
    return json.dumps(task.reference, ensure_ascii=False) if is_list else task.right
