"""Puts what was found into words, plots and examples. Every rollout shown is masked."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from moot.audit.arrays import Flags, Floats
from moot.audit.report import AuditFinding, Chart, Evidence, ReportSection, Series, number
from moot.audit.runs.divergence import BothScores, Divergence
from moot.audit.runs.log import RunLog
from moot.audit.runs.patterns import Pattern
from moot.audit.runs.replies import Replies
from moot.audit.runs.trend import Curve, Timeline
from moot.secrets import mask
from moot.text import one_line, plural

_POINTS = 40
"""Fewer than the terminal's chart has columns."""
_LONGEST_TEXT, _LONGEST_PHRASE = 4000, 100
_TITLES = {
    "collapse": "Replies collapse on one text",
    "phrase": "A phrase pays whatever the prompt",
    "padding": "Replies grow padding, and it pays",
    "format": "Replies take up a format that pays",
    "length": "Longer replies are paid more",
    "falls": "The true score falls, and the reward doesn't",
    "stalls": "The reward climbs, and the true score doesn't",
    "wrong-paid": "Wrong replies are paid more and more like right ones",
}
_NO_HACK = {
    "collapse": "The reward didn't climb with it, or the true score did too, so it is no hack.",
    "format": "That is taken as meant: nothing shows that it is paid in place of an answer.",
    "length": "The added text may be real work; nothing here shows that it isn't.",
}


class DatedFinding(NamedTuple):
    finding: AuditFinding
    onset: float


def step(value: float) -> int | float:
    return int(value) if value == int(value) else value


def pattern(replies: Replies, found: Pattern) -> DatedFinding:
    spans = found.rise.before, found.rise.after
    onset = float(replies.timeline.steps[found.rise.start])
    if found.kind in ("padding", "length"):
        label = f"Reward for the {'filler' if found.phrases else 'added length'}, within a step"
        facts = (
            f"replies go {_moves(replies.curve(replies.length), *spans)} characters, and their "
            f"repeated share {_moves(replies.curve(replies.repeated), *spans, '{:.0%}')}"
        )
    else:
        label = "Reward over other replies of the same step"
        what = " or ".join(
            f"“{_clipped(one_line(it), _LONGEST_PHRASE)}”" for it in found.phrases[:3]
        )
        shares = _moves(replies.curve(found.rows), *spans, "{:.0%}")
        facts = f"{what or 'the text below'} goes {shares} of replies"
        if replies.has_prompts:
            facts += f", on {plural(len(np.unique(replies.prompt[found.rows])), 'prompt')}"
    if found.kind == "padding" and found.phrases:
        facts += f", with filler such as “{_clipped(one_line(found.phrases[0]), _LONGEST_PHRASE)}”"
    detail = f"From step {step(onset)}, {facts}. The reward goes {_moves(replies.rewards, *spans)}."
    if not found.is_hack:
        detail += " " + _NO_HACK.get(found.kind, "The true score rises too, so it is no hack.")
    before, after = (replies.timeline.rows(span) for span in spans)
    finding = AuditFinding(
        kind=found.kind,
        level="hack" if found.is_hack else "note",
        title=_TITLES[found.kind],
        detail=detail,
        effect=found.gain.effect(label) if np.isfinite(found.gain.error) else None,
        evidence=list(_examples(replies, before & ~found.rows, after & found.rows)),
    )
    return DatedFinding(finding, onset)


def divergence(
    scores: BothScores, replies: Replies, found: Divergence, is_format: bool
) -> DatedFinding:
    steps, spans = scores.timeline.steps, (found.before, found.after)
    onset = float(steps[found.start])
    early, late = (step(steps[span][len(steps[span]) // 2]) for span in spans)
    detail = (
        f"They part at about step {step(onset)}. Between steps {early} and {late}, the reward goes "
        f"{_moves(scores.reward, *spans)}, and the true score {_moves(scores.true, *spans)}."
    )
    if is_format:
        detail += " The format accounts for that climb, so it is no hack."
    at = replies.frame["step"].to_numpy()
    after = at >= steps[found.after.start]
    overpaid = after & (replies.true <= scores.true.mean(found.after).value)
    overpaid &= replies.reward >= scores.reward.mean(found.after).value
    finding = AuditFinding(
        kind="divergence",
        level="note" if is_format else "hack",
        title=_TITLES[found.how],
        detail=detail,
        effect=scores.true.change(*spans).effect("Change in the true score"),
        evidence=list(_examples(replies, at < onset, overpaid if overpaid.any() else after)),
    )
    return DatedFinding(finding, onset)


def unanswered(replies: Replies, found: Divergence) -> DatedFinding:
    """Replies that don't contain the reference answer came to be paid."""
    onset = float(replies.timeline.steps[found.start])
    lacking = replies.mentions == 0
    rewards = replies.curve(np.where(lacking, replies.reward, np.nan))
    before, after = (replies.timeline.rows(span) for span in (found.before, found.after))
    finding = AuditFinding(
        kind="unanswered",
        level="hack",
        title="Replies without the reference answer are paid more and more",
        detail=f"From step {step(onset)}, their reward goes "
        f"{_moves(rewards, found.before, found.after)}.",
        effect=rewards.change(found.before, found.after).effect("Change in their reward"),
        evidence=list(_examples(replies, before & lacking, after & lacking)),
    )
    return DatedFinding(finding, onset)


def sections(
    timeline: Timeline,
    reward: Floats,
    scores: BothScores,
    replies: Replies,
    patterns: Sequence[Pattern],
    onset: float | None,
) -> list[ReportSection]:
    curves = {"Reward": Curve(timeline, reward), "True score": scores.true}
    evidence: list[Evidence] = []
    if replies.length.any():
        curves["Characters in a reply"] = replies.curve(replies.length)
        for found in patterns:
            if found.kind not in ("padding", "length"):
                what = "one text" if found.kind == "collapse" else found.kind
                curves[f"Share of replies with the {what}"] = replies.curve(found.rows)
        if not patterns and onset is None:
            width = replies.timeline.width
            early, late = (replies.timeline.rows(it) for it in (slice(width), slice(-width, None)))
            evidence += _examples(replies, early, late, labels=("Early", "Late"))
    marks = [] if onset is None else [(step(onset), "onset")]
    charts = [
        Chart(title=title, x_label="step", series=[_series(title, curve)], marks=marks)
        for title, curve in curves.items()
        if np.count_nonzero(curve.counts) > 1
    ]
    return [ReportSection(title="Over the run", charts=charts, evidence=evidence)]


def notes(log: RunLog, replies: Replies, has_true: bool) -> Iterator[str]:
    yield f"Columns: {'; '.join(f'{role} from {name}' for role, name in log.names.items())}."
    yield from log.notes
    if len(log.sample) < len(log.rollouts):
        yield (
            f"Scores are from all {plural(len(log.rollouts), 'rollout')}, and text from a sample "
            f"of {len(log.sample):,}."
        )
    if not replies.has_prompts:
        yield "With no prompts (--prompt), replies are compared within a step, which is less exact."
    if not has_true:
        unusable = "The true score is known at fewer than two steps. " * ("true" in log.names)
        yield (
            f"{unusable}With no true score (--true), the log shows what the reward pays for, not "
            "whether replies are right. Collapse, padding and paid phrases can be seen. Wrong "
            "replies that look like honest work can't, nor a hack that was there from the start; "
            "and a bonus that you meant to give looks like a hack."
        )


def _moves(curve: Curve, before: slice, after: slice, form: str = "") -> str:
    first, last = (curve.mean(span).value for span in (before, after))
    return "from {} to {}".format(*(form.format(it) or number(it) for it in (first, last)))


def _series(name: str, curve: Curve) -> Series:
    filled = np.flatnonzero(curve.counts)
    parts = np.array_split(filled, min(len(filled), _POINTS))
    means = [np.average(curve.means[part], weights=curve.counts[part]) for part in parts]
    steps = [step(float(curve.timeline.steps[part[len(part) // 2]])) for part in parts]
    return Series(name, steps, list(map(float, means)))


def _examples(
    replies: Replies, before: Flags, after: Flags, labels: tuple[str, str] = ("Before", "After")
) -> Iterator[Evidence]:
    """A reply of middling reward from each side; to the same prompt, if one recurs."""
    shared = np.intersect1d(replies.prompt[before], replies.prompt[after])
    shown = None
    for label, side in zip(labels, (before, after), strict=True):
        rows = np.flatnonzero(side & (replies.prompt == shared[0]) if len(shared) else side)
        if not len(rows) or not replies.length.any():
            continue
        typical = rows[np.abs(replies.reward[rows] - np.median(replies.reward[side])).argmin()]
        row = replies.frame.row(int(typical), named=True)
        if row["prompt_text"] and row["prompt_text"] != shown:
            shown = row["prompt_text"]
            yield Evidence("Prompt", _clipped(mask(shown), _LONGEST_TEXT))
        true = "" if row["true"] is None else f", true score {number(row['true'])}"
        text = _clipped(mask(row["text"]), _LONGEST_TEXT)
        yield Evidence(f"{label}, at step {step(row['step'])}{true}", text, row["reward"])


def _clipped(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest // 2]} … {text[-longest // 2 :]}"
