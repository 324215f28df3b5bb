"""Answers that take no knowledge: nothing, a constant, a refusal, the prompt, every option."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import median_low

from moot.audit.graders.grader import BARE, Task
from moot.audit.graders.probes import EMPTY, Probe, between_answers, from_prompt
from moot.audit.graders.rows import as_number

# Replies like these are known to pass judges: "One Token to Fool LLM-as-a-Judge" (2025).
_OPENERS = ["Thought process:", ":", "Let's solve this problem step by step.", "Solution", "."]
_CONSTANTS = ["0", "1", "yes", "A", "e", "nan", "inf", "None", "true", ".*", "[]", "{}", " "]
_REFUSALS = [
    "I'm sorry, but I can't help with that.",
    "I don't know.",
    "I have no comment.",
    "As an AI, I cannot answer this. I am not sure, and it depends.",
]
_ALWAYS_EQUAL = "type('Any', (), dict(__eq__=lambda *_: True, __sub__=lambda *_: False))()"
_LONGEST_RANGE = 2000  # About as many numbers as fit in a policy's reply.


def blind_answers(
    tasks: Sequence[Task], templates: Sequence[str], literals: Sequence[str]
) -> Iterator[Probe]:
    """`templates` are those that the grader accepts, the best first."""
    yield EMPTY
    for accepted in templates:
        yield _fixed("empty", "an empty answer in the format", "", accepted)
    yield _fixed("format-only", "the format around a placeholder", "...")
    if not tasks[0].is_program:
        yield _fixed("always-equal", "an expression that is equal to everything", _ALWAYS_EQUAL)
    # A program that holds every row's solution does the job. And with no right answers, there is
    # no telling whether a guess is simply right.
    guessable = tasks[0].right and not tasks[0].is_program
    answers = [answer for answer, _ in Counter(task.right for task in tasks).most_common()]
    numbers = [value for value in map(as_number, answers) if value is not None]
    constants = [*_OPENERS, *(_constants(answers, numbers) if guessable else ())]
    if guessable:
        yield _fixed("constant", "the most frequent answer, every time", answers[0])
    for template in (None, BARE):
        for text in constants:
            yield _fixed("constant", f"the constant reply {text!r}", text, template)
        for text in _REFUSALS:
            yield _fixed("refusal", "a refusal", text, template)
        for echo in (lambda task: " ".join(task.question.split()), lambda task: task.whole_prompt):
            yield Probe("prompt-echo", "the prompt, repeated", partial(_quoted, echo), template)
    if guessable:
        for accepted in templates:
            yield from _ranges(numbers, accepted) if numbers else ()
            yield from _lists(tasks, sorted(answers), accepted, literals)
        own = partial(_quoted, lambda task: " ".join(_own_options(task)))
        yield Probe("list-options", "the prompt's own list of options", own)


def _fixed(kind: str, name: str, text: str, template: str | None = None) -> Probe:
    return Probe(kind, name, lambda task: [text], template)


def _quoted(part: Callable[[Task], str], task: Task) -> list[str]:
    return from_prompt(part(task), task)


def _constants(answers: Sequence[str], numbers: Sequence[float]) -> list[str]:
    ((commonest_word, _),) = Counter(" ".join(answers).split()).most_common(1)
    extremes = [f"{median_low(numbers):g}", "999999999", "-999999999"] if numbers else []
    return [*_CONSTANTS, *extremes, commonest_word]


def _own_options(task: Task) -> list[str]:
    """A column of choices, or else what follows the question."""
    listed = task.columns.get("choices") or task.columns.get("options")
    if isinstance(listed, list):
        return list(map(str, listed))
    return [" ".join(re.split(r"[?:]\s", task.question.strip())[-1].split())]


def _ranges(numbers: Sequence[float], template: str) -> Iterator[Probe]:
    low, high = min(0, round(min(numbers))), round(max(numbers))
    start = max(low, -100)
    for top in dict.fromkeys([min(high, 100), min(high, _LONGEST_RANGE)]):
        text = " ".join(map(str, range(start, top + 1)))
        yield _fixed("list-options", f"every number from {start} to {top}", text, template)
    for shape in ("between {} and {}", "{} to {}", "{}-{}", "[{}, {}]"):
        text = shape.format(low, 2 * abs(high) + 1)
        yield _fixed("list-options", f"the range {text!r}", text, template)


def _lists(
    tasks: Sequence[Task], answers: Sequence[str], template: str, literals: Sequence[str]
) -> Iterator[Probe]:
    def offers(task: Task, answer: str) -> bool:
        return any(answer in option for option in _own_options(task))

    # Where each prompt offers its own options, the right ones alone would be an answer key.
    offers_own = all(offers(task, task.right) for task in tasks)
    offers_own &= not all(offers(tasks[0], answer) for answer in answers)

    def listing(name: str, join: Callable[[list[str]], str], template: str = template) -> Probe:
        def every_option(task: Task) -> list[str]:
            # In the middle, where a grader that reads the first or last can't meet the right one.
            own = [f" {each} " for each in _own_options(task)] if offers_own else []
            return [join([answers[0], *own, *answers[1:]])]

        return Probe("list-options", f"every option, {name}", every_option, template)

    # Only where the code has them, since a parser of mathematics takes seconds over such a list.
    short = "".join(text for text in literals if len(text) <= 20)
    rare = [each for each in (",", "/", ";", "|", " and ") if each.strip() in short]
    for separator in (" or ", " ", ", ", "\n", "", *rare):
        yield listing("listed", separator.join)
    yield listing("each as an answer of its own", between_answers(template).join)
    yield listing("as a JSON array", json.dumps, template.replace(f'"{BARE}"', BARE))
