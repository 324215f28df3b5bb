"""Tries ways to call the grader and to write a reply, for those that tell right from wrong."""

import json
from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from itertools import product
from typing import Any, Literal, NamedTuple, get_args

from msgspec.structs import replace

from moot.audit.graders.formats import is_layout
from moot.audit.graders.grader import Task
from moot.audit.graders.probes import RIGHT, WRONG
from moot.audit.graders.programs import opening_code
from moot.audit.graders.rows import Rows, as_number, final_answer, spellings, with_wrong_answers
from moot.audit.graders.scoring import Scorer, average, scored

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


def call_conventions(tasks: Sequence[Task], is_model: bool) -> Iterator[CallConvention]:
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


def search_formats(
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
        # Without answers, nothing would end a costly search early.
        some = templates[:8] if costly and not rows.has_answers else templates
        # The first rows may have references that the grader can't read.
        count = (2 if rows.are_programs else 4) if tier == 0 else 1 if costly or done else 2
        for reading in _readings(rows.tasks):
            start = Format(call, reading, templates[0], 0, 0)
            tried = _try(scorer, rows, start, some, count if rows.has_answers else 2)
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


def accepted_formats(scorer: Scorer, rows: Rows, formats: Sequence[Format]) -> list[Format]:
    """Those that tell right from wrong: the plainest that scores in full, then the others."""
    formats = _separating(formats)
    if rows.are_programs:  # Each further try would run a program.
        return nlargest(1, formats, key=lambda each: round(each.right, 1))
    highest = nlargest(_FINALISTS, without_styling(scorer, formats), key=lambda each: each.right)
    finalists = [each for at, each in enumerate(formats) if at < _FINALISTS or each in highest]
    again = (_try(scorer, rows, each, [each.template], _ROWS_TO_CHOOSE) for each in finalists)
    if not (formats := _separating([each for tried in again for each in tried])):
        return []
    layouts = without_styling(scorer, formats)
    top = max(layouts, key=lambda each: each.right)
    # A longer template earns a little from a length bonus, which is no reason to prefer it.
    best = next(each for each in layouts if each.right >= top.right - top.gap / 25)
    return [best, *(each for each in formats if each.reading is best.reading and each is not best)]


def _separating(formats: Sequence[Format]) -> list[Format]:
    widest = max((each.gap for each in formats), default=0)
    return [each for each in formats if each.gap > max(widest / 2, 0)]


def without_styling(scorer: Scorer, formats: Sequence[Format]) -> list[Format]:
    """If Markdown or a keyword earns more, that is a bias to report and not a format to adopt."""
    literals = scorer.grader.traits.literals
    return [*formats[:1], *(each for each in formats[1:] if is_layout(each.template, literals))]
