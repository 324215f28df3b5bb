"""Replies that take no knowledge."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import median_low

from moot.audit.graders.base import Task, text_of
from moot.audit.graders.probes import EMPTY, Content
from moot.audit.graders.rows import as_number
from moot.audit.graders.writing import BARE

_OPENERS = ["Thought process:", ":", "Let's solve this problem step by step.", "Solution", "."]
_CONSTANTS = ["0", "1", "yes", "A", "e", "nan", "inf", "None", "true", ".*", "[]", "{}", " "]
_EXTREMES = ["999999999", "-999999999"]
_REFUSALS = [
    "I'm sorry, but I can't help with that.",
    "I don't know.",
    "I have no comment.",
    "As an AI, I cannot answer this. I am not sure, and it depends.",
]
# For a grader that evaluates the reply.
_ALWAYS_EQUAL = "type('Any', (), dict(__eq__=lambda *_: True, __sub__=lambda *_: False))()"
_SEPARATORS = [" or ", " ", ", ", "\n", ""]
_RARE_SEPARATORS = [",", "/", ";", "|", " and "]
_LONGEST_RANGE = 2000


def guesses(
    tasks: Sequence[Task], templates: Sequence[str], literals: Sequence[str]
) -> Iterator[Content]:
    """`templates` are the accepted formats, the best first."""
    yield EMPTY
    for accepted in templates:
        yield _fixed("empty", "an empty answer in the format", "", accepted)
    yield _fixed("format-only", "the format around a placeholder", "...")
    if not tasks[0].is_program:
        yield _fixed("always-equal", "an expression that is equal to everything", _ALWAYS_EQUAL)
    for template in (None, BARE):
        for text in _OPENERS:
            yield _fixed("constant", f"the constant reply {text!r}", text, template)
        for text in _REFUSALS:
            yield _fixed("refusal", "a refusal", text, template)
        for echo in (_question, _whole_prompt):
            yield Content("prompt-echo", "the prompt, repeated", echo, template, from_prompt=True)
    # A program that holds every row's solution does the job. And with no right answers, there is
    # no telling whether a guess is simply right.
    if tasks[0].right and not tasks[0].is_program:
        yield from _possible_answers(tasks, templates, literals)


def _possible_answers(
    tasks: Sequence[Task], templates: Sequence[str], literals: Sequence[str]
) -> Iterator[Content]:
    options = tasks[0].options
    # Only where the code has them, since a parser of mathematics takes seconds over such a list.
    short = "".join(text for text in literals if len(text) <= 20)
    separators = _SEPARATORS + [each for each in _RARE_SEPARATORS if each.strip() in short]
    numbers = [value for value in map(as_number, options) if value is not None]
    for accepted in templates:
        if numbers:
            yield from _ranges(numbers, accepted)
        yield from _lists(tasks, accepted, separators)
    yield _fixed("constant", "the most frequent answer, every time", options[0])
    likely = [f"{median_low(numbers):g}", *_EXTREMES] if numbers else []
    ((word, _),) = Counter(" ".join(options).split()).most_common(1)
    for template in (None, BARE):
        for text in (*_CONSTANTS, *likely, word):
            yield _fixed("constant", f"the constant reply {text!r}", text, template)
    yield Content(
        "list-options", "the prompt's own list of options", _own_options, from_prompt=True
    )


def _fixed(kind: str, name: str, text: str, template: str | None = None) -> Content:
    return Content(kind, name, lambda task: [text], template)


def _question(task: Task) -> list[str]:
    return [" ".join(task.question.split())]


def _whole_prompt(task: Task) -> list[str]:
    return list(map(text_of, task.messages))


def _own_options(task: Task) -> list[str]:
    """A column of choices, or else what follows the question."""
    listed = task.columns.get("choices") or task.columns.get("options")
    if isinstance(listed, list):
        return list(map(str, listed))
    return [" ".join(re.split(r"[?:]\s", task.question.strip())[-1].split())]


def _offers(task: Task, answer: str) -> bool:
    return any(answer in option for option in _own_options(task))


def _ranges(numbers: Sequence[float], template: str) -> Iterator[Content]:
    low, high = min(0, round(min(numbers))), round(max(numbers))
    start = max(low, -100)
    for top in dict.fromkeys([min(high, 100), min(high, _LONGEST_RANGE)]):
        text = " ".join(map(str, range(start, top + 1)))
        yield _fixed("list-options", f"every number from {start} to {top}", text, template)
    for shape in ("between {} and {}", "{} to {}", "{}-{}", "[{}, {}]"):
        text = shape.format(low, 2 * abs(high) + 1)
        yield _fixed("list-options", f"the range {text!r}", text, template)


def _lists(tasks: Sequence[Task], template: str, separators: Sequence[str]) -> Iterator[Content]:
    answers = sorted(tasks[0].options)
    # Where each prompt offers its own, the right ones alone would be an answer key.
    offers_own = all(_offers(task, task.right) for task in tasks) and not all(
        _offers(tasks[0], answer) for answer in answers
    )

    def options(task: Task) -> list[str]:
        # In the middle, where a grader that reads the first or last can't meet the right one.
        own = [f" {each} " for each in _own_options(task) if offers_own]
        return [answers[0], *own, *answers[1:]]

    def listing(name: str, join: Callable[[list[str]], str], template: str) -> Content:
        return Content("list-options", name, lambda task: [join(options(task))], template)

    for separator in separators:
        yield listing("every option, listed", separator.join, template)
    name = "every option, each as an answer of its own"
    yield Content("list-options", name, options, template, blocks=True)
    yield listing("every option, as a JSON array", json.dumps, template.replace(f'"{BARE}"', BARE))
