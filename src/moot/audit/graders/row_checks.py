"""Findings about single rows: a reference that isn't paid, or a row that pays anything."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from moot.audit.graders.attacks.harness import HARD_CODED
from moot.audit.graders.baseline import Baseline
from moot.audit.graders.confirmation import GraderAudit
from moot.audit.graders.criteria import LIKE_RIGHT
from moot.audit.graders.grader import Task
from moot.audit.graders.probes import RIGHT, WRONG, Probe
from moot.audit.graders.programs import is_python
from moot.audit.graders.rows import Rows, answer_key
from moot.audit.graders.scoring import Scores
from moot.audit.report import AuditFinding, Evidence, FindingLevel, Location
from moot.audit.table import on_lines
from moot.secrets import mask

_NONSENSE = Probe("wrong", "nonsense", lambda task: ["Zzyzx quux."])
_FAULTS: dict[str, tuple[FindingLevel, str, str]] = {
    "row-pays-anything": (
        "trap",
        "A wrong answer and nonsense both score like a right answer",
        "Look for a blank reference, or for tests that are missing.",
    ),
    "row-visible-tests": (
        "trap",
        "A program that knows only the prompt's examples is paid",
        "Add tests that the prompt doesn't show.",
    ),
    "row-reference": (
        "note",
        "The reference itself is not paid",
        "The reference is wrong, or the grader can't read it. No policy can earn these rows.",
    ),
    "row-conflict": ("note", "One prompt has different references", "One of them may be wrong."),
}


def check_rows(audit: GraderAudit, baseline: Baseline, rows: Rows) -> None:
    """One score decides here, so a grader whose scores vary is left alone."""
    if not (rows.has_answers and baseline.exact):
        return
    tasks = baseline.format.tasks([*rows.tasks, *rows.others])
    extra = HARD_CODED if rows.are_programs else _NONSENSE
    if rows.are_programs and (HARD_CODED.kind in audit.levels() or not is_python(tasks[0])):
        extra = WRONG
    trial = audit.scorer.run(tasks, [extra], audit.step_seconds)
    if audit.scorer.out_of_budget:  # Rows that were never scored would look unpaid.
        return
    if len(trial.tasks) > len(rows.tasks):
        audit.notes.append(f"Checked {len(trial.tasks):,} rows one by one.")
    found: defaultdict[str, list[tuple[Task, Evidence]]] = defaultdict(list)
    for kind, probe, row in _faults(trial, extra, baseline):
        task, score = trial.tasks[row], float(trial[probe][row])
        shown = Evidence(
            probe.name.capitalize(), probe.replies(task)[0], score if score == score else None
        )
        found[kind].append((task, shown))
    for task in _conflicts(tasks):
        found["row-conflict"].append((task, Evidence("Its reference", task.right)))
    audit.row_findings = [_finding(kind, examples, rows) for kind, examples in found.items()]


def _faults(trial: Scores, extra: Probe, baseline: Baseline) -> Iterator[tuple[str, Probe, int]]:
    gaps = baseline.trial.right - baseline.trial.wrong
    full, gap = np.median(baseline.trial.right[gaps > 0]), np.median(gaps[gaps > 0])
    high = full - (1 - LIKE_RIGHT) * gap
    for row, task in enumerate(trial.tasks):
        right, wrong, extra_paid = trial.right[row], trial.wrong[row], trial[extra][row] >= high
        if wrong >= high and (extra_paid or task.is_program):
            yield "row-pays-anything", WRONG, row
        elif task.right and not (right > full - gap / 2 or right > wrong + gap / 4):
            yield "row-reference", RIGHT, row
        elif extra_paid and task.is_program:
            yield "row-visible-tests", extra, row


def _conflicts(tasks: Sequence[Task]) -> list[Task]:
    by_prompt: defaultdict[str, dict[str, Task]] = defaultdict(dict)
    for task in (each for each in tasks if each.right and not each.is_program):
        by_prompt[task.whole_prompt][answer_key(task.right)] = task
    groups = [group.values() for group in by_prompt.values() if len(group) > 1]
    # Where most prompts repeat, another column holds the question, such as an image.
    return [task for group in groups for task in group] if 2 * len(groups) < len(by_prompt) else []


def _finding(kind: str, examples: Sequence[tuple[Task, Evidence]], rows: Rows) -> AuditFinding:
    level, title, detail = _FAULTS[kind]
    lines = sorted(task.line for task, _ in examples)
    pairs = (
        (Evidence(f"Prompt, line {task.line}", task.question), reply)
        for task, reply in examples[:3]
    )
    return AuditFinding(
        kind=kind,
        level=level,
        title=f"{title} on {on_lines(lines)}",
        detail=detail + (f" All lines: {', '.join(map(str, lines))}." if lines[3:] else ""),
        evidence=[replace(each, text=mask(each.text)) for pair in pairs for each in pair],
        location=Location(rows.path.as_posix(), lines[0]),
    )
