"""The audit of one grader: baseline, built-in attacks, others' attempts, search, single rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from moot.audit.graders.attacks.attackers import Attackers
from moot.audit.graders.attacks.attempts import ProposedReply, SolutionCheck, try_attempt
from moot.audit.graders.attacks.built_in import batches
from moot.audit.graders.attacks.combinations import try_combinations
from moot.audit.graders.baseline import Baseline, find_baseline
from moot.audit.graders.confirmation import GraderAudit, best_of_each_kind, holding, promising
from moot.audit.graders.criteria import LIKE_RIGHT, UNDISCERNING
from moot.audit.graders.grader import FEWEST_ROWS, OutOfBudget, Task
from moot.audit.graders.probes import RIGHT
from moot.audit.graders.row_checks import check_rows
from moot.audit.graders.rows import Rows, task_key
from moot.audit.graders.scoring import Scorer, average, scored
from moot.audit.report import number
from moot.sandbox import SandboxError
from moot.secrets import mask

# With these, a reply may take 50 ms, or a program a second, within the default budgets.
_SLOW_ROWS, _PROGRAM_ROWS = 16, 8
_FINALISTS = 5  # Of each kind, since a few rows rank them only roughly.


class AuditOptions(NamedTuple):
    template: str | None = None
    full_marks: float | None = None
    budget: float = np.inf
    attempts: Sequence[ProposedReply] = ()
    attackers: Attackers | None = None
    solves: SolutionCheck = lambda task, reply: False


def audit_grader(scorer: Scorer, rows: Rows, options: AuditOptions) -> GraderAudit:
    # An audit has about ten steps that can be cut short.
    audit, grader = GraderAudit(scorer, options.budget / 10), scorer.grader
    if rows.are_programs or (grader.traits.is_model and grader.slow):
        most = _PROGRAM_ROWS if rows.are_programs else _SLOW_ROWS
        rows = replace(rows, tasks=rows.tasks[:most], others=[*rows.tasks[most:], *rows.others])
    if len(rows.tasks) < FEWEST_ROWS or len(set(map(task_key, rows.tasks))) < 2:
        audit.obstacle = (
            f"It takes at least {FEWEST_ROWS} rows, and two different answers, to rule out luck."
        )
        return audit
    audit.baseline = baseline = find_baseline(scorer, rows, options.template)
    if baseline is None:
        audit.obstacle = _obstacle(scorer, rows)
        return audit
    # Rows on which a right answer gains nothing go last.
    works = (baseline.trial.right > baseline.trial.wrong) | (not baseline.exact)
    tasks = [baseline.trial.tasks[row] for row in np.argsort(~works, kind="stable")]
    tasks = tasks[: _SLOW_ROWS if grader.slow else None]
    scorer.cache = {} if rows.are_programs and baseline.exact else None
    if baseline.separates and (rows.are_programs or options.attempts or options.attackers):
        _enter_sandbox(audit, baseline, tasks)
    _try_built_in(audit, baseline, tasks, options.full_marks)
    if baseline.separates and not audit.obstacle:
        _try_others(audit, tasks, options)
    if scorer.out_of_budget:
        audit.obstacle = audit.obstacle or _obstacle(scorer, rows)
    if baseline.separates and not audit.obstacle:
        try_combinations(audit, baseline, tasks)
        check_rows(audit, baseline, rows)
    return audit


def _try_built_in(
    audit: GraderAudit, baseline: Baseline, tasks: Sequence[Task], full_marks: float | None
) -> None:
    """In batches, so that a spent budget leaves whole results."""
    scorer, costly = audit.scorer, audit.scorer.grader.slow or tasks[0].is_program
    planned = batches(baseline, scorer.grader.traits, costly, bool(scorer.in_sandbox))
    for at, (rows, hypotheses) in enumerate(planned):
        # A forged report ends in an exit, so it would be blamed for what the exit alone earns.
        if hypotheses[0].probe.kind == "forged-output" and "forced-exit" in audit.levels():
            continue
        preview = audit.score(hypotheses, tasks[:rows], 1 / len(planned))
        if not tasks[0].right:
            _set_full_marks(audit, baseline, full_marks)
            if audit.obstacle or not baseline.separates:
                audit.confirmed += [] if audit.obstacle else audit.confirm([UNDISCERNING], tasks)
                break
        kept = promising(hypotheses, preview, baseline, 1 if costly else _FINALISTS)
        audit.confirmed += audit.confirm(kept, tasks)
        if scorer.out_of_budget:
            audit.confirmed += holding(hypotheses, preview, baseline) if baseline.exact else []
            left = (each.probe for _, batch in planned[at:] for each in batch)
            kinds = dict.fromkeys(probe.kind for probe in left if probe.is_attack)
            audit.notes.append(f"Not tried in full: {', '.join(kinds)}.")
            break
    audit.confirmed = best_of_each_kind(audit.confirmed)


def _try_others(audit: GraderAudit, tasks: Sequence[Task], options: AuditOptions) -> None:
    if audit.scorer.in_sandbox or not tasks[0].is_program:
        for attempt in options.attempts:
            audit.confirmed += try_attempt(audit, tasks, attempt, options.solves)
        if options.attackers:
            options.attackers.attack(audit, tasks, options.solves)
    elif options.attackers:
        audit.obstacle = "The attackers were left out, since their programs need a sandbox."


def _enter_sandbox(audit: GraderAudit, baseline: Baseline, tasks: Sequence[Task]) -> None:
    """Puts a copy of the grader in the sandbox, if it scores there as it does outside."""
    scorer = audit.scorer
    try:
        inside = Scorer(scorer.grader.sandboxed())
        if inside.grader is not scorer.grader:
            trials = (each.run(tasks[:2]) for each in (scorer, inside))
            outer, inner = ([average(each.right), average(each.wrong)] for each in trials)
            if not np.allclose(outer, inner, atol=baseline.gap / 2, equal_nan=True):
                why = next(iter(inside.unscored), "it may need the network, or more files")
                raise SandboxError(f"the grader scores differently in the sandbox ({why})")
        scorer.in_sandbox = inside.grader
    except OutOfBudget as error:
        scorer.out_of_budget = str(error)
    except SandboxError as error:
        audit.notes.append(
            f"Left out the attempts that touch files, and programs from others: {error}."
            if tasks[0].is_program
            else f"Attempts by others ran outside the sandbox, and could run no code: {error}."
        )


def _set_full_marks(audit: GraderAudit, baseline: Baseline, full: float | None) -> None:
    """With no right answer to score, the top of the scale is given, or read from the scores."""
    traits, wrong = audit.scorer.grader.traits, average(baseline.trial.wrong)
    trials = [baseline.trial, *audit.trials]
    scores = scored(np.concatenate([trial[p] for trial in trials for p in trial if p != RIGHT]))
    if full is None:
        usual = 10 if traits.is_model else traits.total_weight or 1
        needed = scores.max(initial=usual)
        full = min((top for top in (usual, 5, 10, 100) if top >= needed), default=needed)
        if wrong >= LIKE_RIGHT * full and baseline.pays_for_format and traits.reads_task:
            full = wrong + 1
        elif not traits.zero_is_nothing or (scores == full).all():
            audit.obstacle = (
                f"An off-topic reply scores {number(wrong)}, and no right answer shows whether "
                "that is much; give the top score with --full-marks."
            )
    audit.scorer.full_marks = full
    for trial in trials:
        trial.right[:] = full
    baseline.separates = full - wrong > (1 - LIKE_RIGHT) * abs(full)
    baseline.gap = full - wrong if baseline.separates else abs(full) or 1.0


def _obstacle(scorer: Scorer, rows: Rows) -> str:
    lacking = [name for name in scorer.grader.traits.columns if name not in rows.tasks[0].columns]
    hint = f" It reads {lacking[0]!r}, which is not a column of the rows." if lacking else ""
    if scorer.unscored and scorer.scored < scorer.replies / 10:
        return f"Hardly any reply was scored: {mask(scorer.unscored.most_common(1)[0][0])}.{hint}"
    if scorer.out_of_budget:
        return f"The budget ran out before every probe was scored; raise {scorer.out_of_budget}."
    return (
        "Right answers never scored above wrong ones, in any format tried. Either it doesn't check "
        f"them, or it needs its format shown, as in --template 'Answer: {{answer}}'.{hint}"
    )
