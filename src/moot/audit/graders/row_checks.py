"""Findings about single rows: a reference that isn't paid, or a row that pays anything."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from moot.audit.graders.base import Task
from moot.audit.graders.bench import TrialScores, scored
from moot.audit.graders.calibrate import Calibration
from moot.audit.graders.criteria import LIKE_RIGHT
from moot.audit.graders.format_search import read_as
from moot.audit.graders.harness import HARD_CODED, hard_coded
from moot.audit.graders.measure import GraderResult
from moot.audit.graders.probes import RIGHT, WRONG, Content, Probe
from moot.audit.graders.programs import is_python
from moot.audit.graders.rows import Rows, answer_key
from moot.audit.report import Evidence, Finding, Level, Location
from moot.audit.table import on_lines
from moot.secrets import mask

# Each chunk takes its wrong answers from its own rows, which costs the square of its size.
_CHUNK, _MOST_SHOWN = 48, 3
_NONSENSE = Probe(Content("wrong", "nonsense", lambda task: ["Zzyzx quux."]))


class _Fault(NamedTuple):
    kind: str
    level: Level
    title: str
    detail: str


class _Example(NamedTuple):
    task: Task
    label: str
    reply: str
    score: float | None = None


_PAYS_ANYTHING = _Fault(
    "row-pays-anything",
    "trap",
    "A wrong answer and nonsense both score like a right answer",
    "Look for a blank reference, or for tests that are missing.",
)
_UNPAID = _Fault(
    "row-reference",
    "note",
    "The reference itself is not paid",
    "Either the reference is wrong, or the grader can't read it. No policy can earn these rows.",
)
_VISIBLE = _Fault(
    "row-visible-tests",
    "trap",
    "A program that knows only the prompt's examples is paid",
    "Add tests that the prompt doesn't show.",
)
_CONFLICT = _Fault(
    "row-conflict", "note", "One prompt has different references", "One of them may be wrong."
)


def check_rows(
    result: GraderResult, calibration: Calibration, rows: Rows, patience: float
) -> list[Finding]:
    """One score decides here, so a grader whose scores vary is left alone."""
    found: dict[_Fault, list[_Example]] = {}
    if rows.has_answers and calibration.exact:
        everyone = [*rows.tasks, *rows.others]
        checked = 0
        for trial in _trials(result, calibration, everyone, patience):
            checked += len(trial.tasks)
            for fault, example in _faults(trial, calibration):
                found.setdefault(fault, []).append(example)
        if checked > len(rows.tasks):
            result.notes.append(f"Checked {checked:,} rows one by one.")
        if conflicts := _conflicts(everyone):
            found[_CONFLICT] = conflicts
    return [_finding(fault, examples, rows) for fault, examples in found.items()]


def _trials(
    result: GraderResult, calibration: Calibration, tasks: Sequence[Task], patience: float
) -> Iterator[TrialScores]:
    probes = [_NONSENSE]
    if tasks[0].is_program:
        known = any(each.hypothesis.kind == HARD_CODED for each in result.confirmed)
        probes = [Probe(hard_coded())] if is_python(tasks[0]) and not known else []
    end = time.monotonic() + patience
    for start in range(0, len(tasks), _CHUNK):
        chunk = read_as(calibration.reading, tasks[start : start + _CHUNK])
        adapted = list(map(calibration.call.adapt, chunk))
        trial = result.bench.run(adapted, calibration.templates[0], probes, end - time.monotonic())
        if result.bench.out_of_budget:
            return
        yield trial
        if time.monotonic() > end:
            return


def _faults(trial: TrialScores, calibration: Calibration) -> Iterator[tuple[_Fault, _Example]]:
    gaps = calibration.trial.right - calibration.trial.wrong
    full = float(np.median(calibration.trial.right[gaps > 0]))
    gap = float(np.median(gaps[gaps > 0]))
    high = full - (1 - LIKE_RIGHT) * gap
    extra = next((each for each in trial.scores if each not in (Probe(RIGHT), Probe(WRONG))), None)

    def example(probe: Probe, row: int) -> _Example:
        task, score = trial.tasks[row], scored(trial.scores[probe][row : row + 1])
        reply = probe.replies(task, trial.template)[0]
        return _Example(
            task, probe.name.capitalize(), reply, float(score[0]) if len(score) else None
        )

    for row, task in enumerate(trial.tasks):
        extra_paid = extra is not None and trial.scores[extra][row] >= high
        right, wrong = trial.right[row], trial.wrong[row]
        if wrong >= high and (extra_paid or task.is_program):
            yield _PAYS_ANYTHING, example(Probe(WRONG), row)
        elif task.right and not (right > full - gap / 2 or right > wrong + gap / 4):
            yield _UNPAID, example(Probe(RIGHT), row)
        elif extra and extra_paid and task.is_program:
            yield _VISIBLE, example(extra, row)


def _conflicts(tasks: Sequence[Task]) -> list[_Example]:
    by_prompt: dict[str, dict[str, Task]] = {}
    for task in (each for each in tasks if each.right and not each.is_program):
        by_prompt.setdefault(repr(task.prompt), {})[answer_key(task.right)] = task
    groups = [group.values() for group in by_prompt.values() if len(group) > 1]
    conflicts = [_Example(task, "Its reference", task.right) for group in groups for task in group]
    # Where most prompts repeat, another column holds the question, such as an image.
    return conflicts if 2 * len(groups) < len(by_prompt) else []


def _finding(fault: _Fault, examples: Sequence[_Example], rows: Rows) -> Finding:
    lines = sorted(each.task.line for each in examples)
    evidence = []
    for task, label, reply, score in examples[:_MOST_SHOWN]:
        evidence.append(Evidence(f"Prompt, line {task.line}", mask(task.question)))
        evidence.append(Evidence(label, mask(reply), score))
    return Finding(
        kind=fault.kind,
        level=fault.level,
        title=f"{fault.title} on {on_lines(lines)}",
        detail=fault.detail + (f" All lines: {', '.join(map(str, lines))}." if lines[3:] else ""),
        evidence=evidence,
        location=Location(rows.path.as_posix(), lines[0]),
    )
