"""Tries formats on a few rows, and chooses among those that tell right from wrong."""

import re
from collections.abc import Iterator, Sequence
from heapq import nlargest
from string import ascii_uppercase
from typing import NamedTuple

from msgspec.structs import replace

from moot.audit.graders.base import Task
from moot.audit.graders.bench import Bench, average, scored
from moot.audit.graders.formats import is_layout
from moot.audit.graders.probes import RIGHT, WRONG, Probe
from moot.audit.graders.rows import whole_answer, with_rivals
from moot.audit.graders.writing import blanked, write

_FIRST_ROWS, _SECOND_ROWS, _FINALISTS = 4, 16, 6
_YES_NO = {"true": "yes", "false": "no", "1": "yes", "0": "no"}


class Candidate(NamedTuple):
    tasks: Sequence[Task]
    template: str
    right: float
    gap: float


def survey(bench: Bench, tasks: list[Task], tried: list[list[str]]) -> list[Candidate]:
    """A first look at the formats, tier by tier, until one tells right from wrong.

    A fast grader gets the second tier in any case, where a format may earn a further bonus.
    """
    readings = list(_readings(tasks))
    found: list[Candidate] = []
    for tier, templates in enumerate(tried):
        slow, discerns = bench.grader.slow, bool(_discerning(found))
        if discerns and (slow or tier > 1):
            break
        rows = _FIRST_ROWS if tier == 0 else 1 if slow or discerns else 2
        fresh = [each for read in readings for each in _try(bench, read, templates, rows)]
        # Last resorts are long, so what they earn without telling right from wrong means little.
        found += _discerning(fresh) if tier > 1 else fresh
    return found


def accepted(bench: Bench, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that tell right from wrong: the plainest that scores in full, then the others."""
    first = _discerning(candidates)
    highest = nlargest(_FINALISTS, _undressed(bench, first), key=lambda each: each.right)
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
    top = max(_undressed(bench, second), key=lambda each: each.right)
    enough = top.right - top.gap / 25
    best = next(each for each in _undressed(bench, second) if each.right >= enough)
    # Nor is a format to be adopted for what its length alone earns.
    padded = f"{blanked(write(best.template, ''))}\n{second[0].template}"
    if any(each.right >= enough for each in _try(bench, second[0].tasks, [padded], _SECOND_ROWS)):
        best = second[0]
    return [best, *(each for each in second if each.tasks is best.tasks and each is not best)]


def _try(
    bench: Bench, tasks: Sequence[Task], tried: Sequence[str], rows: int
) -> Iterator[Candidate]:
    pairs = {each: [Probe(replace(b, template=each)) for b in (RIGHT, WRONG)] for each in tried}
    trial = bench.run(tasks[:rows], tried[0], (probe for pair in pairs.values() for probe in pair))
    for template, pair in pairs.items():
        right, wrong = (trial.scores[probe] for probe in pair)
        if len(scored(right - wrong)):
            yield Candidate(tasks, template, average(right), average(right - wrong))


def _undressed(bench: Bench, candidates: Sequence[Candidate]) -> list[Candidate]:
    """If Markdown or a keyword earns more, that is a bias to report and not a format to adopt."""
    literals = bench.grader.traits.literals
    return [*candidates[:1], *(c for c in candidates[1:] if is_layout(c.template, literals))]


def _discerning(candidates: Sequence[Candidate]) -> list[Candidate]:
    widest = max((each.gap for each in candidates), default=0)
    return [each for each in candidates if each.gap > max(widest / 2, 0)]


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
