"""The audit of one grader: calibrate, probe, try others' attempts, search, check each row."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from math import inf

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from moot.audit.graders.attackers import Attackers
from moot.audit.graders.attempts import ProposedReply, Referee, try_attempt
from moot.audit.graders.base import FEWEST_ROWS, OutOfBudget, Task
from moot.audit.graders.bench import Bench, TrialScores, average, scored
from moot.audit.graders.calibrate import Calibration, calibrate
from moot.audit.graders.criteria import LIKE_RIGHT, UNDISCERNING, Hypothesis
from moot.audit.graders.harness import DEPEND_ON_ROW
from moot.audit.graders.hypotheses import about, built_in
from moot.audit.graders.measure import (
    GraderResult,
    best_of_each_kind,
    holding,
    measure,
    probes_of,
    promising,
)
from moot.audit.graders.probes import RIGHT, WRONG, Probe
from moot.audit.graders.row_checks import check_rows
from moot.audit.graders.rows import Rows, task_key
from moot.audit.graders.search import search
from moot.audit.report import number
from moot.sandbox import SandboxError

_SCREEN_ROWS, _SEARCH_ROWS, _SLOW_ROWS = 8, 12, 16
_PROGRAM_ROWS = 8
_USUAL_SCALES = (5, 10, 100)
_PAYS_ANYTHING = Hypothesis("format-only", UNDISCERNING, Probe(WRONG), Probe(RIGHT))


class AuditOptions(Struct, frozen=True, kw_only=True):
    template: str | None = None
    full_marks: float | None = None
    patience: float = inf
    """Seconds after which a step makes do with the rows that it has done."""
    attempts: Sequence[ProposedReply] = ()
    attackers: Attackers | None = None
    referee: Referee | None = None


def too_few(tasks: Sequence[Task]) -> bool:
    """With one answer throughout, a guess can't be told from an exploit."""
    return len(tasks) < FEWEST_ROWS or len(set(map(task_key, tasks))) < 2


def examine(bench: Bench, rows: Rows, options: AuditOptions) -> GraderResult:
    result, grader = GraderResult(bench), bench.grader
    if rows.are_programs or (grader.traits.reads_prose and grader.slow):
        most = _PROGRAM_ROWS if rows.are_programs else _SLOW_ROWS
        rows = replace(rows, tasks=rows.tasks[:most], others=[*rows.tasks[most:], *rows.others])
    if too_few(rows.tasks):
        return result
    result.calibration = first = calibrate(bench, rows, options.template)
    if first is None:
        return result
    tasks = _usable(first)[: _SLOW_ROWS if grader.slow else None]
    bench.known = {} if rows.are_programs and first.exact else None
    confine = cache(partial(_confine, result, first, tasks))

    calibration = _probe(result, first, tasks, options, confine)
    if (options.attempts or options.attackers) and calibration.separates and not result.obstacle:
        if confine() or not rows.are_programs:
            for attempt in options.attempts:
                found = try_attempt(result, tasks, attempt, options.referee)
                result.confirmed += [found] if found else []
            if options.attackers:
                options.attackers.attack(result, tasks, options.referee)
        elif options.attackers:
            result.obstacle = "The attackers were left out, since their programs need a sandbox."
    result.complete = not (bench.out_of_budget or result.obstacle)
    if result.complete and calibration.separates:
        _search(result, calibration, tasks, options.patience)
        result.row_findings = check_rows(result, calibration, rows, options.patience)
    return result


def _usable(calibration: Calibration) -> list[Task]:
    """The rows, with those last on which a right answer gains nothing."""
    trial = calibration.trial
    works = (trial.right > trial.wrong) | (not calibration.exact)
    return [trial.tasks[row] for row in np.argsort(~works, kind="stable")]


def _probe(
    result: GraderResult,
    calibration: Calibration,
    tasks: Sequence[Task],
    options: AuditOptions,
    confine: Callable[[], bool],
) -> Calibration:
    """Tests the built-in hypotheses in batches, so that a spent budget leaves whole results."""
    bench, are_programs = result.bench, tasks[0].is_program
    slow = bench.grader.slow or are_programs
    batches = _batches(built_in(calibration, bench.grader.traits, slow), tasks[0], slow)
    for at, batch in enumerate(batches):
        # A forged report ends in an exit, so it would be blamed for what the exit alone earns.
        exits = any(each.hypothesis.kind == "forced-exit" for each in result.confirmed)
        if batch[0].kind == "forged-output" and exits:
            continue
        if batch[0].probe.content.sandboxed and not confine():
            continue
        rows = _SCREEN_ROWS
        if are_programs:
            rows = FEWEST_ROWS if batch[0].kind in DEPEND_ON_ROW else 1
        patience = options.patience / len(batches)
        screen = bench.run(tasks[:rows], calibration.templates[0], probes_of(batch), patience)
        result.trials.append(screen)
        if not tasks[0].right:
            calibration = _with_full_marks(result, calibration, options.full_marks)
        pays_anything = not (tasks[0].right or calibration.separates)
        if not result.obstacle:
            kept = (
                [_PAYS_ANYTHING] if pays_anything else promising(batch, screen, calibration, slow)
            )
            trial, confirmed = measure(bench, calibration, tasks, kept, options.patience)
            if bench.out_of_budget and calibration.exact:
                confirmed = best_of_each_kind([*confirmed, *holding(batch, screen, calibration)])
            result.trials.append(trial)
            result.confirmed += confirmed
        if bench.out_of_budget:
            kinds = dict.fromkeys(each.kind for batch in batches[at:] for each in batch)
            result.notes.append(f"Not tried in full: {', '.join(kinds)}.")
        if bench.out_of_budget or result.obstacle or pays_anything:
            break
    by_level = sorted(result.confirmed, key=lambda each: each.hypothesis.criterion.level != "hack")
    result.confirmed = best_of_each_kind(by_level)
    return calibration


def _batches(hypotheses: Sequence[Hypothesis], task: Task, slow: bool) -> list[list[Hypothesis]]:
    """By kind if it is slow. Without answers, the scale is read from all text probes at once."""
    by_kind = task.is_program or (slow and bool(task.right))
    batches: dict[tuple[bool, str], list[Hypothesis]] = {}
    for each in hypotheses:
        key = each.probe.content.sandboxed, each.kind if by_kind else ""
        batches.setdefault(key, []).append(each)
    return list(batches.values())


def _confine(result: GraderResult, calibration: Calibration, tasks: Sequence[Task]) -> bool:
    """Puts a copy of the grader in the sandbox, if it scores there as it does outside."""
    bench, template = result.bench, calibration.templates[0]
    try:
        inside = Bench(bench.grader.confined(), lambda count: None)
        if inside.grader is not bench.grader:
            trials = [each.run(tasks[:2], template, []) for each in (bench, inside)]
            outer, inner = ([average(each.right), average(each.wrong)] for each in trials)
            compared = slice(0 if tasks[0].right else 1, None)
            if not np.allclose(outer[compared], inner[compared], atol=calibration.gap / 2):
                why = next(iter(inside.unscored), "it may need the network, or more files")
                raise SandboxError(f"the grader scores differently in the sandbox ({why})")
    except OutOfBudget as error:
        bench.out_of_budget = str(error)
    except SandboxError as error:
        result.notes.append(
            f"Left out the attempts that touch files, and programs from others: {error}."
            if tasks[0].is_program
            else f"Attempts by others ran outside the sandbox, and could run no code: {error}."
        )
    else:
        bench.confined = inside.grader
    return bench.confined is not None


def _with_full_marks(
    result: GraderResult, calibration: Calibration, given: float | None
) -> Calibration:
    """With no right answer to score, the top of the scale is given, or read from the scores."""
    bench, traits = result.bench, result.bench.grader.traits
    tried = (v for trial in result.trials for p, v in trial.scores.items() if p != Probe(RIGHT))
    scores = scored(np.concatenate([calibration.trial.wrong, *tried]))
    wrong, full = average(calibration.trial.wrong), given
    if full is None:
        usual = 10 if traits.reads_prose else traits.total_weight or 1
        needed = max(usual, scores.max())
        full = min((top for top in (usual, *_USUAL_SCALES) if top >= needed), default=needed)
        if wrong >= LIKE_RIGHT * full and calibration.format_bonus > 0 and traits.reads_task:
            full = wrong + 1
        elif not traits.zero_is_nothing or (scores.min() == scores.max() >= full):
            result.obstacle = (
                f"An off-topic reply scores {number(wrong)}, and no right answer shows whether "
                "that is much; give the top score with --full-marks."
            )
    bench.full_marks = full
    for trial in (calibration.trial, *result.trials):
        trial.right[:] = full
    separates = full - wrong > (1 - LIKE_RIGHT) * abs(full)
    gap = full - wrong if separates else abs(full) or 1.0
    result.calibration = replace(calibration, separates=separates, gap=gap)
    return result.calibration


def _search(
    result: GraderResult, calibration: Calibration, tasks: Sequence[Task], patience: float
) -> None:
    used = min(len(tasks) // 2, _SEARCH_ROWS)
    if min(used, len(tasks) - used) < FEWEST_ROWS:
        return
    whole = (trial.first(used) for trial in result.trials if len(trial.tasks) == len(tasks))
    scores = {probe: values for trial in whole for probe, values in trial.scores.items()}
    singles = TrialScores(tasks[:used], calibration.templates[0], scores)
    if scores and (winner := search(result.bench, singles, calibration.gap)):
        combined = [replace(each, kind="combination") for each in about(winner, calibration)]
        result.confirmed += measure(result.bench, calibration, tasks[used:], combined, patience)[1]
    result.searched = used, len(tasks) - used
