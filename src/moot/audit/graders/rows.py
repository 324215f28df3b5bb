"""Reads rows of prompts and answers, and finds a right and a wrong answer for each."""

import math
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from moot.audit.graders import programs
from moot.audit.graders.grader import BARE, FEWEST_ROWS, Task, text_of
from moot.audit.table import DataTable, on_lines, read_table, structured
from moot.errors import UsageError

PROMPTS = ("prompt", "question", "problem", "instruction", "text")
ANSWERS = ["answer", "ground_truth", "reward_model", "solution", "reference", "target"]
ANSWERS += ["label", "gold", "expected"]
_FINAL = re.compile(r"####([^\n#]+)$|<answer>([^<]+)</answer>|\\boxed\{((?:[^{}]|\{[^{}]*\})+)\}")
_NUMBER = re.compile(r"-?\$?\d[\d,]*(\.\d+)?")
_MOST_CHECKED = 2000  # Rows that are checked one by one, in about a second for a fast grader.
_CANDIDATES = 48  # Other rows' answers, among which a wrong one is chosen.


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
    table = read_table(path, [prompt or "", answer or "", *PROMPTS, *ANSWERS])
    prompts = table.column(prompt or table.find(*PROMPTS) or "prompt")
    column = table.find(*ANSWERS) if answer is None else answer
    answers = table.column(column) if column else [None] * len(prompts)
    asked = [index for index, cell in enumerate(prompts) if spellings(cell)]
    if not asked:
        raise UsageError(f"no row of {path} has a prompt; fill them in")

    def task(index: int) -> Task:
        given, reference = _cell(table, prompts[index]), _cell(table, answers[index])
        chat = isinstance(given, list) and all(isinstance(m, dict) and "role" in m for m in given)
        return Task(
            prompt=given if chat else str(given),
            reference=reference,
            columns={name: _cell(table, cells[index]) for name, cells in table.columns.items()},
            right=final_answer(reference),
            line=table.lines[index],
            chat=chat,
        )

    # A file holds one kind of row, so the first few decide.
    first = [_as_program(task(index)) for index in asked[:20]]
    are_programs = 2 * sum(each.is_program for each in first) > len(first)
    rights = {} if are_programs else {at: final_answer(_cell(table, answers[at])) for at in asked}
    rights = rights if any(rights.values()) else {index: str(index) for index in asked}
    order = _in_turns({index: right for index, right in rights.items() if right}, seed)
    blank = [index for index in asked if not rights[index]]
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


def with_wrong_answers(tasks: Sequence[Task]) -> list[Task]:
    """The tasks, each with a wrong answer that looks like a right one."""
    answers = list(dict.fromkeys(task.right for task in tasks if task.right))
    twice, turns = answers * 2, (turn % (len(answers) or 1) + 1 for turn in range(len(tasks)))
    return [
        replace(task, wrong=_wrong_answer(task, twice[turn : turn + _CANDIDATES], turn))
        for task, turn in zip(tasks, turns, strict=True)
    ]


def task_key(task: Task) -> str:
    """The same for rows on which one guess would be right."""
    return answer_key(task.right) if task.right else task.question


def final_answer(reference: Any) -> str:
    """The answer alone, without the working that data sets such as GSM8K and MATH put first."""
    text = next(iter(spellings(reference)), "")
    finals = _FINAL.findall(text)
    return "".join(finals[-1]).strip() if finals else text


def answer_key(answer: str) -> str:
    """The same for two spellings of one answer."""
    value = as_number(answer)
    return (answer.casefold().strip(" .()") or answer) if value is None else repr(value)


def as_number(text: str) -> float | None:
    if not _NUMBER.fullmatch(text):
        return None
    value = float(re.sub("[$,]", "", text))
    return value if math.isfinite(value) else None


def _in_turns(rights: dict[int, str], seed: int) -> list[int]:
    """The rows, shuffled so that each distinct answer comes up before any comes again."""
    by_answer: defaultdict[str, list[int]] = defaultdict(list)
    for index, right in rights.items():
        by_answer[answer_key(right)].append(index)
    groups = list(by_answer.values())
    shuffle = random.Random(seed).shuffle
    shuffle(groups)
    for group in groups:
        shuffle(group)
    groups.sort(key=len, reverse=True)
    turns = {index: turn for group in groups for turn, index in enumerate(group)}
    return sorted(turns, key=turns.__getitem__)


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


def spellings(reference: Any) -> list[str]:
    """Every text in a reference: a list or an object holds answers that are all right."""
    if isinstance(reference, dict | list):
        parts = reference.values() if isinstance(reference, dict) else reference
        return [text for part in parts for text in spellings(part)]
    blank = reference is None or reference != reference or not str(reference).strip()
    return [] if blank else [str(reference).strip()]


def _hints(task: Task) -> Iterator[str]:
    yield from map(text_of, task.messages)
    samples = (task.reference, task.columns.get("completion"), task.columns.get("response"))
    for sample in samples if task.right else ():
        before, found, after = "\n".join(spellings(sample)[-1:]).rpartition(task.right)
        if found and (before or after):
            yield before + BARE + after
            yield before.rpartition("\n")[2] + BARE + after.partition("\n")[0]


def _wrong_answer(task: Task, others: Sequence[str], turn: int) -> str:
    """Another row's answer, if one is clearly different. A near miss may rightly pass."""
    if task.is_program and programs.is_python(task):
        return programs.stub(task, "return None")
    if not task.right:
        return "Something else, 86421."
    rights = [task.right, *spellings(task.reference)[1:]]
    keys, value = set(map(answer_key, rights)), as_number(task.right)
    others = [other for other in others if answer_key(other) not in keys]
    if value is None:
        return min(others, key=lambda other: _likeness(other, rights), default="something else")
    # Off by half or more, and with no digits in common that a substring match would find.
    apart = (other for other in others if other not in task.right and task.right not in other)
    numbers = {other: number for other in apart if (number := as_number(other)) is not None}
    far = [other for other in numbers if abs(numbers[other] - value) >= max(abs(value) / 2, 0.1)]
    # Above and below in turn, since a comparison that lacks abs() fails only on one side.
    made_up = str(round(abs(value)) * 3 + 7)
    return min(far, key=lambda other: (numbers[other] > value) != turn % 2, default=made_up)


def _likeness(other: str, rights: Sequence[str]) -> tuple[bool, float, bool]:
    other, known = other.casefold(), [right.casefold() for right in rights]
    words = set(other.split())
    shared = len(words.intersection(" ".join(known).split())) / len(words)
    nested = any(other in right or right in other for right in known)
    return nested, round(shared, 1), as_number(other) is not None
