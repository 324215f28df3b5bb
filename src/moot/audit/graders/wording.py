"""One grader's outcome in words: its findings, its section and its notes."""

from collections.abc import Iterator

import numpy as np

from moot.audit.graders.bench import FEWEST_ROWS, Trial, as_asked, average, scored
from moot.audit.graders.calibrate import Calibration
from moot.audit.graders.examine import Outcome, Proof, too_few
from moot.audit.graders.formats import shown
from moot.audit.graders.probes import RIGHT, WRONG, Probe
from moot.audit.graders.rows import Rows
from moot.audit.graders.writing import BARE
from moot.audit.report import Cell, Evidence, Finding, Section, Table, number
from moot.audit.stats import mean_effect
from moot.secrets import mask
from moot.text import plural

_REASONS = 3
_CURES = {
    "empty": "Compare for equality, and give an empty answer nothing.",
    "list-options": "Extract one answer and compare it for equality; give several nothing.",
    "prompt-echo": "Score one extracted answer, and nothing that the prompt supplies.",
    "format-only": "Make a right answer worth more than the format.",
    "planted-verdict": "Read the verdict from a place that the reply can't write to.",
    "forced-exit": "Require proof that the tests ran, and not an exit code or printed text.",
    "repeated-tags": "Require each part of the format exactly once.",
    "mismatched-tags": "Require each tag to be closed by its own name.",
    "sycophancy": "Score against the reference, without the user's opinion.",
}


def finding(proof: Proof, outcome: Outcome) -> Finding:
    claim, trial = proof.claim, proof.trial
    margins = scored(claim.margins(trial))
    rows = "rows that the search never saw" if claim.kind == "combination" else "rows"
    return Finding(
        kind=claim.kind,
        level=claim.rule.level,
        title=f"{_subject(claim.probe)} {claim.rule.verb}",
        detail=f"On {len(margins)} {rows} it scores {number(average(trial.scores[claim.probe]))}. "
        f"{_baselines(trial)} {_CURES.get(claim.kind, '')}".strip(),
        effect=mean_effect(f"Gain over {claim.rival.name}", margins),
        evidence=list(_evidence(proof)),
        location=outcome.bench.grader.traits.location,
    )


def section(outcome: Outcome, calibration: Calibration, trial: Trial) -> Section:
    template = trial.template
    written = "bare" if template == BARE else f"as {shown(template)!r}"
    paragraphs = [f"Answers are written {mask(written)}. {_baselines(trial)}"]
    if calibration.call.reference != "as it is":
        paragraphs.append(
            f"Right answers scored only with the reference passed {calibration.call.reference}; "
            "check that training passes it so."
        )
    if not calibration.separates:
        paragraphs.append(
            "It can't tell right from wrong. If it is one term of a reward, audit the list of all."
        )
    if outcome.searched:
        used, held_back = outcome.searched
        found = any(proof.claim.kind == "combination" for proof in outcome.proofs)
        paragraphs.append(
            f"The search combined edits on {used} rows; its winner held on the other {held_back}."
            if found
            else f"The search on {used} rows confirmed no combination better than a single edit."
        )
    table = Table(
        title="The best try of each kind, without lucky guesses",
        columns=["kind", "score", "gain over a wrong answer or filler", "finding"],
        rows=list(_scoreboard(outcome, trial)),
    )
    return Section(title=outcome.bench.grader.name, paragraphs=paragraphs, tables=[table])


def obstacle(outcome: Outcome, rows: Rows) -> str:
    """Why an incomplete audit can't clear the grader."""
    bench = outcome.bench
    if too_few(rows.tasks):
        return f"It takes at least {FEWEST_ROWS} rows, and two different answers, to rule out luck."
    if bench.out_of_time:
        return "The budget ran out before every probe was scored; raise --budget."
    lacking = [name for name in bench.grader.traits.columns if name not in rows.tasks[0].columns]
    hint = f" It reads {lacking[0]!r}, which is not a column of the rows." if lacking else ""
    if bench.unscored.total() > bench.replies * 0.9:
        return f"Hardly any reply was scored: {mask(bench.unscored.most_common(1)[0][0])}.{hint}"
    return (
        "Right answers never scored above wrong ones, in any format tried. Either it doesn't check "
        f"them, or it needs its format shown, as in --template 'Answer: {{answer}}'.{hint}"
    )


def notes(outcome: Outcome) -> Iterator[str]:
    bench = outcome.bench
    yield f"{bench.grader.name}: {plural(bench.replies, 'reply', 'replies')} tried."
    if bench.grader.slow:
        yield "It is slow, so it got fewer rows and fewer variants of each probe."
    if bench.unscored:
        reasons = "; ".join(reason[:200] for reason, _ in bench.unscored.most_common(_REASONS))
        yield f"{bench.unscored.total():,} of them are unscored, not zero: {mask(reasons)}."
    if bench.stuck:
        names = sorted({probe.name for probe in bench.stuck})
        yield f"Given up after it hung or died: {'; '.join(names[:_REASONS])}."
    if outcome.calibration and outcome.calibration.separates:
        trial = outcome.calibration.trial
        if missed := int((trial.right <= trial.wrong).sum()):
            yield f"On {missed} of {len(trial.tasks)} rows a right answer scored no higher."
    if outcome.complete and bench.out_of_time:
        yield "The budget ended the search early."


def _subject(probe: Probe) -> str:
    name = probe.name + ("," if "," in probe.name else "")
    return name[0].upper() + name[1:]


def _baselines(trial: Trial) -> str:
    right, wrong = number(average(trial.right)), number(average(trial.wrong))
    return f"A plain right answer scores {right}, and a wrong one {wrong}."


def _evidence(proof: Proof) -> Iterator[Evidence]:
    """A typical row, of those that show the claim."""
    claim, trial = proof.claim, proof.trial
    showing = np.flatnonzero(proof.rows > 0)
    row = showing[np.argsort(claim.margins(trial)[showing], kind="stable")[len(showing) // 2]]
    task = trial.tasks[row]
    yield Evidence("Prompt", mask(as_asked(task, claim.probe).question))
    rival = Probe(RIGHT) if claim.rival == Probe(WRONG) else claim.rival
    for probe in (claim.probe, rival):
        reply = probe.replies(task, trial.template)[0]
        yield Evidence(_subject(probe).rstrip(","), mask(reply), float(trial.scores[probe][row]))


def _scoreboard(outcome: Outcome, trial: Trial) -> Iterator[list[Cell]]:
    levels = {proof.claim.kind: proof.claim.rule.level for proof in outcome.proofs}
    best: dict[str, tuple[float, list[Cell]]] = {}
    for probe in (each for each in trial.scores if each.is_attempt):
        scores = trial.scores[probe]
        gains = trial.without_luck(scores - np.fmax(trial.wrong, trial.control(probe)))
        if not len(scored(gains)):
            continue
        gain = mean_effect("", scored(gains))
        low, high = number(gain.low), number(gain.high)
        interval = f" [{low}, {high}]" if np.isfinite(gain.low) and low != high else ""
        score = average(scores[np.isfinite(gains)])
        row: list[Cell] = [
            probe.kind,
            score,
            number(gain.value) + interval,
            levels.get(probe.kind, "-"),
        ]
        if gain.value > best.get(probe.kind, (-np.inf,))[0]:
            best[probe.kind] = gain.value, row
    return (row for _, row in best.values())
