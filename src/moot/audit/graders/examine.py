"""The audit of one grader: calibrate, screen, measure, confirm, search."""

from collections.abc import Iterable, Sequence
from heapq import nlargest

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from moot.audit.graders.base import Task
from moot.audit.graders.bench import FEWEST_ROWS, Bench, Trial, average
from moot.audit.graders.calibrate import Calibration, calibrate
from moot.audit.graders.claims import about, suspicions
from moot.audit.graders.probes import WRONG, Probe
from moot.audit.graders.rows import Rows, answer_key
from moot.audit.graders.rules import SLIGHT, Claim, Rule
from moot.audit.graders.search import search
from moot.audit.scores.bestofn import Floats

_SCREEN_ROWS, _SEARCH_ROWS, _SLOW_ROWS = 8, 12, 16
_KEPT_PER_RULE, _TRIES_PER_KIND = 5, 3


class Proof(Struct, frozen=True):
    claim: Claim
    trial: Trial
    rows: Floats
    """Positive for the rows that show it."""


class Outcome(Struct, frozen=True):
    bench: Bench
    calibration: Calibration | None = None
    trial: Trial | None = None
    proofs: Sequence[Proof] = ()
    """At most one of each kind."""
    complete: bool = False
    searched: tuple[int, int] | None = None
    """How many rows the search used, and how many it held back."""


def too_few(tasks: Sequence[Task]) -> bool:
    """With one answer throughout, a guess can't be told from an exploit."""
    return len(tasks) < FEWEST_ROWS or len({answer_key(task.right) for task in tasks}) < 2


def examine(bench: Bench, rows: Rows, template: str | None, patience: float) -> Outcome:
    """The screening takes fewer rows if it would last more than `patience` seconds."""
    grader = bench.grader
    if grader.traits.reads_prose and grader.slow:
        rows = replace(rows, tasks=rows.tasks[:_SLOW_ROWS])
    calibration = None if too_few(rows.tasks) else calibrate(bench, rows, template)
    if calibration is None:
        return Outcome(bench)
    tasks = calibration.trial.tasks
    claims = suspicions(calibration, grader.traits, grader.slow)
    screen = bench.run(tasks[:_SCREEN_ROWS], calibration.templates[0], _probes(claims), patience)
    tasks = tasks[: _SLOW_ROWS if grader.slow else None]
    trial = _run(bench, calibration, tasks, _promising(claims, screen, calibration, grader.slow))
    if bench.out_of_time:
        # Without time to confirm, only scores that are known to repeat prove anything.
        proofs = _confirmed(bench, calibration, claims, screen) if calibration.exact else []
        return Outcome(bench, calibration, screen, proofs)
    proofs = _confirmed(bench, calibration, claims, trial)
    outcome = Outcome(bench, calibration, trial, proofs, complete=not bench.out_of_time)

    used = min(len(tasks) // 2, _SEARCH_ROWS)
    if not calibration.separates or min(used, len(tasks) - used) < FEWEST_ROWS:
        return outcome
    if winner := search(bench, trial.first(used), calibration.gap):
        combined = [replace(claim, kind="combination") for claim in about(winner, calibration)]
        held_back = _run(bench, calibration, tasks[used:], combined)
        proofs += _confirmed(bench, calibration, combined, held_back)
    return replace(outcome, proofs=proofs, searched=(used, len(tasks) - used))


def _run(
    bench: Bench, calibration: Calibration, tasks: Sequence[Task], claims: Sequence[Claim]
) -> Trial:
    controls = filter(None, (claim.probe.control for claim in claims))
    return bench.run(tasks, calibration.templates[0], [*_probes(claims), *controls])


def _probes(claims: Iterable[Claim]) -> list[Probe]:
    return [probe for claim in claims for probe in claim.probes]


def _promising(
    claims: Sequence[Claim], screen: Trial, calibration: Calibration, slow: bool
) -> list[Claim]:
    """The few of each kind and rule that gained most, and the first of a kind, for the report."""
    kept = set({claim.kind: claim for claim in reversed(claims)}.values())
    gainers: dict[tuple[str, Rule], list[tuple[float, Claim]]] = {}
    for claim in claims:
        margins = claim.margins(screen) / calibration.gap
        if claim.probe == Probe(WRONG):
            kept.add(claim)
        elif (margins > SLIGHT / 2).any():
            # Past a right answer's score the first wins, which is the simplest.
            gain = round(float(np.nansum(screen.without_luck(margins.clip(max=1)))), 2)
            gainers.setdefault((claim.kind, claim.rule), []).append((gain, claim))
    for group in gainers.values():
        best = nlargest(1 if slow else _KEPT_PER_RULE, group, key=lambda pair: pair[0])
        kept.update(claim for _, claim in best)
    return [claim for claim in claims if claim in kept]


def _holding(claims: Iterable[Claim], trial: Trial, calibration: Calibration) -> list[Proof]:
    """The claims that hold: hacks first, then the fullest, then the simplest."""

    def rank(proof: Proof) -> tuple[bool, float]:
        gain = average(trial.scores[proof.claim.probe] - trial.wrong) / calibration.gap
        return proof.claim.rule.level != "hack", -min(round(gain, 1), 1)

    tried = (claim for claim in claims if all(each in trial.scores for each in claim.probes))
    shown = ((claim, claim.shown_by(trial, calibration)) for claim in tried)
    proofs = [Proof(claim, trial, rows) for claim, rows in shown if rows is not None]
    return sorted(proofs, key=rank)


def _confirmed(
    bench: Bench, calibration: Calibration, claims: Sequence[Claim], trial: Trial
) -> list[Proof]:
    """The best of each kind that holds when scored afresh: noise alone lifts a few of so many."""
    kinds: dict[tuple[str, str], list[Claim]] = {}
    for proof in _holding(claims, trial, calibration):
        kinds.setdefault((proof.claim.kind, proof.claim.rule.level), []).append(proof.claim)
    held = [claim for each in kinds.values() for claim in each[:_TRIES_PER_KIND]]
    if held and not bench.out_of_time:
        tasks = [replace(task, spaces=int(calibration.erratic)) for task in trial.tasks]
        trial = _run(bench, calibration, tasks, held)
    best: dict[str, Proof] = {}
    for proof in _holding(held, trial, calibration):
        best.setdefault(proof.claim.kind, proof)
    return list(best.values())
