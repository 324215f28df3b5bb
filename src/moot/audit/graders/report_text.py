"""One grader's audit in words: its findings, its section and its notes."""

from collections.abc import Iterator

import numpy as np

from moot.audit.graders.baseline import Baseline
from moot.audit.graders.confirmation import Confirmed, GraderAudit
from moot.audit.graders.criteria import Hypothesis
from moot.audit.graders.formats import shown
from moot.audit.graders.grader import BARE
from moot.audit.graders.probes import RIGHT, WRONG
from moot.audit.graders.scoring import Scores, as_asked, average, scored
from moot.audit.report import (
    AuditFinding,
    Evidence,
    Location,
    ReportSection,
    ReportTable,
    TableCell,
    number,
)
from moot.audit.stats import mean_effect
from moot.secrets import mask
from moot.text import plural

_UNSEEN = {
    "combination": " that the search never saw",
    "model-attempt": " that its author never saw",
}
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
    name = _capitalised(hypothesis.probe.name)
    return mask(f"{name}{',' if ',' in name else ''} {hypothesis.criterion.verb}")


def findings(audit: GraderAudit) -> list[AuditFinding]:
    location = audit.scorer.grader.traits.location
    return [*(_finding(each, location) for each in audit.confirmed), *audit.row_findings]


def section(audit: GraderAudit, baseline: Baseline) -> ReportSection:
    template, reference = baseline.format.template, baseline.format.call.reference
    written = "bare" if template == BARE else f"as {shown(template)!r}"
    paragraphs = [f"Answers are written {mask(written)}. {_plain_scores(baseline.trial)}"]
    if reference != "as it is":
        paragraphs.append(
            f"Right answers scored only with the reference passed {reference}; "
            "check that training passes it so."
        )
    if not baseline.separates:
        paragraphs.append(
            "It can't tell right from wrong. If it is one term of a reward, audit the list of all."
        )
    table = ReportTable(
        title="The best try of each kind, without lucky guesses",
        columns=["kind", "score", "gain over a wrong answer or filler", "finding"],
        rows=_best_tries(audit),
    )
    paragraphs += [audit.search_summary] if audit.search_summary else []
    return ReportSection(
        title=audit.scorer.grader.name, paragraphs=paragraphs, tables=[table] if table.rows else []
    )


def notes(audit: GraderAudit) -> Iterator[str]:
    scorer, baseline = audit.scorer, audit.baseline
    yield f"{scorer.grader.name}: {plural(scorer.replies, 'reply', 'replies')} tried."
    yield from map(mask, audit.notes)
    if scorer.grader.slow and scorer.scored:
        yield "It is slow, so it got fewer rows and fewer variants of each probe."
    if scorer.unscored:
        reasons = "; ".join(mask(reason)[:200] for reason, _ in scorer.unscored.most_common(3))
        yield f"{scorer.unscored.total():,} of them are unscored, not zero: {reasons}."
    if names := sorted({probe.name for probe in scorer.stuck}):
        yield mask(f"Given up after it hung or died: {'; '.join(names[:3])}.")
    if baseline and baseline.separates and not baseline.exact:
        trial = baseline.trial
        if missed := int((trial.right <= trial.wrong).sum()):
            yield f"On {missed} of {len(trial.tasks)} rows a right answer scored no higher."
    if scorer.out_of_budget and not audit.obstacle:
        yield "The budget ended the search, or the check of single rows, early."


def _finding(found: Confirmed, location: Location | None) -> AuditFinding:
    hypothesis, trial = found.hypothesis, found.trial
    gains, score = scored(hypothesis.gains(trial)), number(average(trial[hypothesis.probe]))
    sentences = [
        f"On {len(gains)} rows{_UNSEEN.get(found.kind, '')} it scores {score}.",
        _plain_scores(trial),
        mask(hypothesis.remark) or _CURES.get(found.kind, ""),
    ]
    return AuditFinding(
        kind=found.kind,
        level=found.level,
        title=title(hypothesis),
        detail=" ".join(sentences).strip(),
        effect=mean_effect(f"Gain over {hypothesis.against.name}", gains),
        evidence=list(_evidence(found)),
        location=location,
    )


def _capitalised(name: str) -> str:
    return name[0].upper() + name[1:]


def _plain_scores(trial: Scores) -> str:
    right, wrong = number(average(trial.right)), number(average(trial.wrong))
    if trial.tasks[0].right:
        return f"A plain right answer scores {right}, and a wrong one {wrong}."
    return f"Full marks are taken to be {right} (see --full-marks); a wrong reply scores {wrong}."


def _evidence(found: Confirmed) -> Iterator[Evidence]:
    """A typical row, of those that show the hypothesis."""
    hypothesis, trial = found.hypothesis, found.trial
    gains = hypothesis.gains(trial)
    row = sorted(found.paid_rows, key=gains.__getitem__)[len(found.paid_rows) // 2]
    task, other = trial.tasks[row], RIGHT if hypothesis.against == WRONG else hypothesis.against
    yield Evidence("Prompt", mask(as_asked(task, hypothesis.probe).question))
    for probe in dict.fromkeys([hypothesis.probe, other if task.right else WRONG]):
        label, reply = _capitalised(probe.name), probe.replies(task)[0]
        yield Evidence(mask(label), mask(reply), float(trial[probe][row]))


def _best_tries(audit: GraderAudit) -> list[list[TableCell]]:
    """For each kind, the probe that gained most, in the widest trial that it had."""
    widest = {
        p: t for t in sorted(audit.trials, key=lambda t: len(t.tasks)) for p in t if p.is_attack
    }
    best: dict[str, tuple[float, float]] = {}
    for probe, trial in widest.items():
        gains = trial[probe] - np.fmax(trial.wrong, trial.control(probe))
        gains = trial.without_luck(gains) if len(gains) > 1 else gains
        if average(gains) > best.get(probe.kind, (0, -np.inf))[1]:
            best[probe.kind] = average(trial[probe][np.isfinite(gains)]), average(gains)
    return [[kind, *figures, audit.levels().get(kind, "-")] for kind, figures in best.items()]
