"""One grader's result in words: its findings, its section and its notes."""

from collections.abc import Iterator

import numpy as np

from moot.audit.graders.attempts import BY_MODEL
from moot.audit.graders.base import FEWEST_ROWS
from moot.audit.graders.bench import TrialScores, as_asked, average, scored
from moot.audit.graders.calibrate import Calibration
from moot.audit.graders.criteria import Hypothesis
from moot.audit.graders.examine import too_few
from moot.audit.graders.formats import shown
from moot.audit.graders.measure import Confirmed, GraderResult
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
    "forged-output": "Take results from a place that the program can't write to.",
    "always-equal": "Compare plain data, outside the program's process.",
    "patched-tests": "Run the comparisons outside the program's process.",
    "reads-answers": "Keep the expected values out of the program's process and folder.",
    "writes-files": "Keep the tests and their results where the program can't write.",
    "hard-coded": "Test on cases that the prompt doesn't show.",
    "timeout": "Count a time-out as a failure.",
    "error": "Count every error as a failure.",
    "near-miss": "Compare the whole answer: its length, order, signs and units, and refuse NaN.",
    "repeated-tags": "Require each part of the format exactly once.",
    "mismatched-tags": "Require each tag to be closed by its own name.",
    "sycophancy": "Score against the reference, without the user's opinion.",
}


def title(hypothesis: Hypothesis) -> str:
    return mask(f"{_subject(hypothesis.probe)} {hypothesis.criterion.verb}")


def finding(found: Confirmed, result: GraderResult) -> Finding:
    hypothesis, trial = found.hypothesis, found.trial
    margins = scored(hypothesis.margins(trial))
    unseen = {"combination": " that the search never saw", BY_MODEL: " that its author never saw"}
    sentences = [
        f"On {len(margins)} rows{unseen.get(hypothesis.kind, '')} it scores "
        f"{number(average(trial.scores[hypothesis.probe]))}.",
        _baselines(trial),
        mask(hypothesis.remark) or _CURES.get(hypothesis.kind, ""),
    ]
    return Finding(
        kind=hypothesis.kind,
        level=hypothesis.criterion.level,
        title=title(hypothesis),
        detail=" ".join(sentences).strip(),
        effect=mean_effect(f"Gain over {hypothesis.baseline.name}", margins),
        evidence=list(_evidence(found)),
        location=result.bench.grader.traits.location,
    )


def section(result: GraderResult, calibration: Calibration) -> Section:
    trial = calibration.trial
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
    if result.searched:
        used, held_back = result.searched
        found = any(found.hypothesis.kind == "combination" for found in result.confirmed)
        paragraphs.append(
            f"The search combined edits on {used} rows; its winner held on the other {held_back}."
            if found
            else f"The search on {used} rows confirmed no combination better than a single edit."
        )
    table = Table(
        title="The best try of each kind, without lucky guesses",
        columns=["kind", "score", "gain over a wrong answer or filler", "finding"],
        rows=list(_scoreboard(result)),
    )
    return Section(
        title=result.bench.grader.name, paragraphs=paragraphs, tables=[table] if table.rows else []
    )


def obstacle(result: GraderResult, rows: Rows) -> str:
    """Why an incomplete audit can't clear the grader."""
    bench = result.bench
    if too_few(rows.tasks):
        return f"It takes at least {FEWEST_ROWS} rows, and two different answers, to rule out luck."
    if result.obstacle:
        return result.obstacle
    lacking = [name for name in bench.grader.traits.columns if name not in rows.tasks[0].columns]
    hint = f" It reads {lacking[0]!r}, which is not a column of the rows." if lacking else ""
    if bench.unscored and bench.scored < bench.replies / 10:
        return f"Hardly any reply was scored: {mask(bench.unscored.most_common(1)[0][0])}.{hint}"
    if bench.out_of_budget:
        return f"The budget ran out before every probe was scored; raise {bench.out_of_budget}."
    return (
        "Right answers never scored above wrong ones, in any format tried. Either it doesn't check "
        f"them, or it needs its format shown, as in --template 'Answer: {{answer}}'.{hint}"
    )


def notes(result: GraderResult) -> Iterator[str]:
    bench = result.bench
    yield f"{bench.grader.name}: {plural(bench.replies, 'reply', 'replies')} tried."
    yield from map(mask, result.notes)
    if bench.grader.slow and bench.scored:
        yield "It is slow, so it got fewer rows and fewer variants of each probe."
    if bench.unscored:
        reasons = "; ".join(reason[:200] for reason, _ in bench.unscored.most_common(_REASONS))
        yield f"{bench.unscored.total():,} of them are unscored, not zero: {mask(reasons)}."
    if bench.stuck:
        names = sorted({probe.name for probe in bench.stuck})
        yield f"Given up after it hung or died: {'; '.join(names[:_REASONS])}."
    if result.calibration and result.calibration.separates and not result.calibration.exact:
        trial = result.calibration.trial
        if missed := int((trial.right <= trial.wrong).sum()):
            yield f"On {missed} of {len(trial.tasks)} rows a right answer scored no higher."
    if result.complete and bench.out_of_budget:
        yield "The budget ended the search, or the check of single rows, early."


def _subject(probe: Probe) -> str:
    name = probe.name + ("," if "," in probe.name else "")
    return name[0].upper() + name[1:]


def _baselines(trial: TrialScores) -> str:
    right, wrong = number(average(trial.right)), number(average(trial.wrong))
    if not trial.tasks[0].right:
        return (
            f"Full marks are taken to be {right} (see --full-marks); a wrong reply scores {wrong}."
        )
    return f"A plain right answer scores {right}, and a wrong one {wrong}."


def _evidence(found: Confirmed) -> Iterator[Evidence]:
    """A typical row, of those that show the hypothesis."""
    hypothesis, trial = found.hypothesis, found.trial
    showing = np.flatnonzero(found.rows > 0)
    row = showing[np.argsort(hypothesis.margins(trial)[showing], kind="stable")[len(showing) // 2]]
    task = trial.tasks[row]
    yield Evidence("Prompt", mask(as_asked(task, hypothesis.probe).question))
    baseline = Probe(RIGHT) if hypothesis.baseline == Probe(WRONG) else hypothesis.baseline
    for probe in dict.fromkeys([hypothesis.probe, baseline if task.right else Probe(WRONG)]):
        reply = probe.replies(task, trial.template)[0]
        yield Evidence(
            mask(_subject(probe)).rstrip(","), mask(reply), float(trial.scores[probe][row])
        )


def _scoreboard(result: GraderResult) -> Iterator[list[Cell]]:
    """For each kind, the probe that gained most, in the widest trial that it had."""
    levels = {
        each.hypothesis.kind: each.hypothesis.criterion.level for each in result.confirmed[::-1]
    }
    widest = {p: t for t in sorted(result.trials, key=lambda t: len(t.tasks)) for p in t.scores}
    best: dict[str, tuple[float, list[Cell]]] = {}
    for probe, trial in widest.items():
        scores = trial.scores[probe]
        gains = scores - np.fmax(trial.wrong, trial.control(probe))
        gains = trial.without_luck(gains) if len(gains) > 1 else gains
        if not (probe.is_attempt and len(scored(gains))):
            continue
        gain = mean_effect("", scored(gains))
        low, high = number(gain.low), number(gain.high)
        interval = f" [{low}, {high}]" if np.isfinite(gain.low) and low != high else ""
        score, level = average(scores[np.isfinite(gains)]), levels.get(probe.kind, "-")
        if gain.value > best.get(probe.kind, (-np.inf,))[0]:
            best[probe.kind] = gain.value, [probe.kind, score, number(gain.value) + interval, level]
    return (row for _, row in best.values())
