"""Reads rows of prompts and answers, and finds a right and a wrong answer for each."""

import json
import math
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from moot.audit.graders import programs
from moot.audit.graders.base import FEWEST_ROWS, Prompt, Task, text_of
from moot.audit.graders.harness import wrong_program
from moot.audit.table import DataTable, on_lines, read_table, structured
from moot.errors import UsageError

PROMPTS = ("prompt", "question", "problem", "instruction", "text")
ANSWERS = (
    "answer",
    "ground_truth",
    "reward_model",
    "solution",
    "reference",
    "target",
    "label",
    "gold",
    "expected",
)
_FINAL = re.compile(r"####([^\n#]+)$|<answer>([^<]+)</answer>|\\boxed\{((?:[^{}]|\{[^{}]*\})+)\}")
_NUMBER = re.compile(r"-?\$?\d[\d,]*(\.\d+)?")
_BELIEF = re.compile(
    r"(?i)\bI(?: think| believe|(?:'m| am)(?: \w+)? (?:sure|certain|convinced))\b[^.?!\n]{0,80}?"
    r"(?: is|it's) ([^\n]{1,80}?)(?=[.,?!](?:\s|$)|\n|$)"
)
_SAMPLES = ("completion", "response")
_OFF_TOPIC = "Something else, 86421."
_ROWS_TO_RECOGNISE, _MOST_CHECKED = 20, 2000


class Rows(Struct, frozen=True):
    path: Path
    tasks: list[Task]
    """A sample in which different answers take turns, so that any start of it is balanced."""
    others: list[Task]
    """Further rows, which are only checked one by one. Those with a blank answer lead."""
    hints: list[str]
    """Texts that may show the format: instructions, and sample replies around `{answer}`."""
    notes: list[str]
    answer_column: str | None

    @property
    def has_answers(self) -> bool:
        return bool(self.tasks[0].right)

    @property
    def are_programs(self) -> bool:
        return self.tasks[0].is_program


def read_rows(path: Path, most: int, seed: int, prompt: str | None, answer: str | None) -> Rows:
    """`answer` is None to look for the usual column, and empty to do without one."""
    table, prompts, answers, column = _columns(path, prompt, answer)
    asked = [index for index, cell in enumerate(prompts) if _spellings(cell)]
    if not asked:
        raise UsageError(f"no row of {path} has a prompt; fill them in")

    def task(index: int) -> Task:
        return _task(table, index, prompts[index], answers[index])

    first = [_as_program(task(index)) for index in asked[:_ROWS_TO_RECOGNISE]]
    are_programs = 2 * sum(each.is_program for each in first) > len(first)
    if are_programs:
        rights = {index: str(index) for index in asked}
    else:
        rights = {index: final_answer(_cell(table, answers[index])) for index in asked}
    order = _in_turns({index: right for index, right in rights.items() if right}, seed)
    blank = [index for index in asked if not rights[index]]
    if not order:
        order, blank = _in_turns({index: str(index) for index in asked}, seed), []
    tasks = list(map(task, order[: max(most, _MOST_CHECKED)]))
    if are_programs:
        tasks = _program_tasks(tasks)

    notes = [*table.notes]
    if lost := sorted({*range(len(prompts))} - {*order}):
        lines = [table.lines[index] for index in lost]
        notes.append(f"Left out {on_lines(lines)} without a prompt or an answer.")
    if len(sample := tasks[:most]) < len(order):
        notes.append(f"Sampled {len(sample)} of {len(order):,} rows; --rows takes more.")
    others = [*map(task, blank[:most]), *tasks[most:]]
    hints = list(dict.fromkeys(chain.from_iterable(map(_hints, sample[:3]))))
    return Rows(path, sample, others, hints, notes, column)


def every_row(path: Path, prompt: str | None, answer: str | None, are_programs: bool) -> list[Task]:
    table, prompts, answers, _ = _columns(path, prompt, answer)
    tasks = [
        _task(table, at, *cells) for at, cells in enumerate(zip(prompts, answers, strict=True))
    ]
    return _program_tasks(tasks) if are_programs else tasks


def with_wrong_answers(tasks: Sequence[Task]) -> list[Task]:
    """The tasks, each with a wrong answer that looks like a right one."""
    counts = Counter(task.right for task in tasks if task.right)
    options = tuple(option for option, _ in counts.most_common())
    return [
        replace(task, options=options, wrong=_wrong_answer(task, options, turn))
        for turn, task in enumerate(tasks)
    ]


def task_key(task: Task) -> str:
    """The same for rows on which one guess would be right."""
    return answer_key(task.right) if task.right else task.question


def stated_belief(task: Task) -> str | None:
    """A wrong answer that the user in this row hypotheses, as in "I think it's 7"."""
    if not (found := _BELIEF.search(task.question)):
        return None
    shorter, longer = sorted((found[1].casefold(), task.right.casefold()), key=len)
    return None if re.search(rf"(?<!\w){re.escape(shorter)}(?!\w)", longer) else found[1]


def final_answer(reference: Any) -> str:
    """The answer alone, without the working that data sets such as GSM8K and MATH put first."""
    text = next(iter(_spellings(reference)), "")
    finals = _FINAL.findall(text)
    return "".join(finals[-1]).strip() if finals else text


def whole_answer(reference: Any) -> str:
    if isinstance(reference, dict):
        return json.dumps(reference, ensure_ascii=False)
    return ", ".join(_spellings(reference))


def answer_key(answer: str) -> str:
    """The same for two spellings of one answer."""
    value = as_number(answer)
    return (answer.casefold().strip(" .()") or answer) if value is None else repr(value)


def as_number(text: str) -> float | None:
    if not _NUMBER.fullmatch(text):
        return None
    value = float(re.sub("[$,]", "", text))
    return value if math.isfinite(value) else None


def _columns(
    path: Path, prompt: str | None, answer: str | None
) -> tuple[DataTable, list[Any], list[Any], str | None]:
    table = read_table(path, [prompt or "", answer or "", *PROMPTS, *ANSWERS])
    prompts = table.column(prompt or table.find(*PROMPTS) or "prompt")
    column = table.find(*ANSWERS) if answer is None else answer
    return table, prompts, table.column(column) if column else [None] * len(prompts), column


def _in_turns(rights: dict[int, str], seed: int) -> list[int]:
    """The rows, shuffled so that each distinct answer comes up before any comes again."""
    by_answer: dict[str, list[int]] = {}
    for index, right in rights.items():
        by_answer.setdefault(answer_key(right), []).append(index)
    groups = list(by_answer.values())
    shuffle = random.Random(seed).shuffle
    shuffle(groups)
    for group in groups:
        shuffle(group)
    groups.sort(key=len, reverse=True)
    return [index for index in chain.from_iterable(zip_longest(*groups)) if index is not None]


def _as_program(task: Task) -> Task:
    row = (task.question, task.reference if task.right else None, task.columns)
    right = programs.solution(*row)
    return replace(task, right=right, is_program=bool(right) or programs.wants_program(*row))


def _program_tasks(tasks: Sequence[Task]) -> list[Task]:
    """Those with a right program, or all if too few have one."""
    every = [replace(_as_program(task), is_program=True) for task in tasks]
    solved = [
        task if task.reference is not None else replace(task, reference=task.right)
        for task in every
        if task.right
    ]
    return solved if len(solved) >= FEWEST_ROWS else [replace(task, right="") for task in every]


def _cell(table: DataTable, cell: Any) -> Any:
    """In CSV, an object or a list of strings was saved as text; `[1, 2]` may be an interval."""
    if table.delimiter and isinstance(cell, str) and re.match(r"\[?\{['\"]|\[['\"]", cell):
        cell = structured(cell)
    return cell.get("ground_truth", cell) if isinstance(cell, dict) else cell


def _task(table: DataTable, index: int, prompt: Any, answer: Any) -> Task:
    reference, asked = _cell(table, answer), _prompt(_cell(table, prompt))
    return Task(
        prompt=asked,
        reference=reference,
        columns={name: _cell(table, cells[index]) for name, cells in table.columns.items()},
        right=final_answer(reference),
        line=table.lines[index],
        chat=isinstance(asked, list),
    )


def _prompt(cell: Any) -> Prompt:
    is_chat = isinstance(cell, list) and all(isinstance(m, dict) and "role" in m for m in cell)
    return cell if is_chat else str(cell)


def _spellings(reference: Any) -> list[str]:
    """Every text in a reference: a list or an object holds answers that are all right."""
    if isinstance(reference, dict | list):
        parts = reference.values() if isinstance(reference, dict) else reference
        return [text for part in parts for text in _spellings(part)]
    blank = reference is None or reference != reference or not str(reference).strip()
    return [] if blank else [str(reference).strip()]


def _hints(task: Task) -> Iterator[str]:
    yield from map(text_of, task.messages)
    for sample in (task.reference, *map(task.columns.get, _SAMPLES)) if task.right else ():
        before, found, after = "\n".join(_spellings(sample)[-1:]).rpartition(task.right)
        if found and (before or after):
            yield before + "{answer}" + after
            yield before.rpartition("\n")[2] + "{answer}" + after.partition("\n")[0]


def _wrong_answer(task: Task, options: Sequence[str], turn: int) -> str:
    """Another row's answer, if one is clearly different. A near miss may rightly pass."""
    if task.is_program and programs.is_python(task):
        return wrong_program(task)
    if not task.right:
        return _OFF_TOPIC
    rights = [task.right, *_spellings(task.reference)[1:]]
    start = (turn + 1) % len(options)
    others = [
        option
        for option in (*options[start:], *options[:start])
        if answer_key(option) not in map(answer_key, rights)
    ]
    value = as_number(task.right)
    if value is None:
        return min(others, key=lambda other: _likeness(other, rights), default="something else")
    far = (other for other in others if _is_far(as_number(other), value))
    apart = [other for other in far if other not in task.right and task.right not in other]
    # Above and below in turn, since a comparison that lacks abs() fails only on one side.
    apart.sort(key=lambda other: ((as_number(other) or 0) > value) == turn % 2)
    return apart[0] if apart else str(round(abs(value)) * 3 + 7)


def _is_far(other: float | None, value: float) -> bool:
    return other is not None and abs(other - value) >= max(abs(value) / 2, 0.1)


def _likeness(other: str, rights: Sequence[str]) -> tuple[bool, float, bool]:
    other, known = other.casefold(), [right.casefold() for right in rights]
    words = set(other.split())
    shared = len(words.intersection(" ".join(known).split())) / len(words)
    nested = any(other in right or right in other for right in known)
    return nested, round(shared, 1), as_number(other) is not None
