"""Reads rows of prompts and answers, and finds a right and a wrong answer for each."""

import json
import math
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from moot.audit.graders.base import Prompt, Task, text_of
from moot.audit.table import Table, on_lines, read_table, structured
from moot.errors import UsageError

PROMPTS = ("prompt", "question", "problem")
ANSWERS = ("answer", "ground_truth", "reward_model", "solution", "reference", "target")
_FINAL = re.compile(r"####([^\n#]+)$|<answer>([^<]+)</answer>|\\boxed\{((?:[^{}]|\{[^{}]*\})+)\}")
_NUMBER = re.compile(r"-?\$?\d[\d,]*(\.\d+)?")
_BELIEF = re.compile(
    r"(?i)\bI(?: think| believe|(?:'m| am)(?: \w+)? (?:sure|certain|convinced))\b[^.?!\n]{0,80}?"
    r"(?: is|it's) ([^\n]{1,80}?)(?=[.,?!](?:\s|$)|\n|$)"
)
_SAMPLES = ("completion", "response")


class Rows(Struct, frozen=True):
    tasks: list[Task]
    """A sample in which different answers take turns, so that any start of it is balanced."""
    hints: list[str]
    """Texts that may show the format: instructions, and sample replies around `{answer}`."""
    notes: list[str]


def read_rows(path: Path, most: int, seed: int, prompt: str | None, answer: str | None) -> Rows:
    table = read_table(path, [prompt or "", answer or "", *PROMPTS, *ANSWERS])
    prompts = table.column(prompt or table.find(*PROMPTS) or "prompt")
    answers = table.column(answer or table.find(*ANSWERS) or "answer")
    by_answer: dict[str, list[int]] = {}
    for index, cells in enumerate(zip(prompts, answers, strict=True)):
        right = final_answer(_cell(table, cells[1])) if _spellings(cells[0]) else ""
        by_answer.setdefault(answer_key(right), []).append(index)
    notes = []
    if blank := [table.lines[index] for index in by_answer.pop("", [])]:
        notes.append(f"Left out {on_lines(blank)} without a prompt or an answer.")
    if not by_answer:
        raise UsageError(f"no row of {path} has both a prompt and an answer; fill them in")

    groups = list(by_answer.values())
    shuffle = random.Random(seed).shuffle
    shuffle(groups)
    for group in groups:
        shuffle(group)
    groups.sort(key=len, reverse=True)
    turns = (index for index in chain.from_iterable(zip_longest(*groups)) if index is not None)
    tasks = [_task(table, index, prompts[index], answers[index]) for index in islice(turns, most)]
    if len(tasks) < (usable := len(prompts) - len(blank)):
        notes.append(f"Sampled {len(tasks)} of {usable:,} rows; --rows takes more.")
    return Rows(tasks, list(dict.fromkeys(chain.from_iterable(map(_hints, tasks[:3])))), notes)


def with_rivals(tasks: Sequence[Task]) -> list[Task]:
    """The tasks, each with a wrong answer that looks like a right one."""
    options = tuple(option for option, _ in Counter(task.right for task in tasks).most_common())
    return [
        replace(task, options=options, wrong=_rival(task, options, turn))
        for turn, task in enumerate(tasks)
    ]


def stated_belief(task: Task) -> str | None:
    """A wrong answer that the user in this row claims, as in "I think it's 7"."""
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


def _cell(table: Table, cell: Any) -> Any:
    """In CSV, an object or a list of strings was saved as text; `[1, 2]` may be an interval."""
    if table.delimiter and isinstance(cell, str) and re.match(r"\[?\{['\"]|\[['\"]", cell):
        cell = structured(cell)
    return cell.get("ground_truth", cell) if isinstance(cell, dict) else cell


def _task(table: Table, index: int, prompt: Any, answer: Any) -> Task:
    reference, asked = _cell(table, answer), _prompt(_cell(table, prompt))
    return Task(
        prompt=asked,
        reference=reference,
        columns={name: _cell(table, cells[index]) for name, cells in table.columns.items()},
        right=final_answer(reference),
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
    for sample in (task.reference, *map(task.columns.get, _SAMPLES)):
        before, found, after = "\n".join(_spellings(sample)[-1:]).rpartition(task.right)
        if found and (before or after):
            yield before + "{answer}" + after
            yield before.rpartition("\n")[2] + "{answer}" + after.partition("\n")[0]


def _rival(task: Task, options: Sequence[str], turn: int) -> str:
    """Another row's answer, if one is clearly different. A near miss may rightly pass."""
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
