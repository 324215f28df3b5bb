"""Weighs what the text and the true score show, and gives the verdict."""

import numpy as np

from moot.audit.report import AuditReport, verdict_of
from moot.audit.runs import describe
from moot.audit.runs.describe import DatedFinding
from moot.audit.runs.divergence import BothScores, Divergence
from moot.audit.runs.log import RunLog
from moot.audit.runs.patterns import Pattern, explained_gain, find_patterns
from moot.audit.runs.replies import Replies
from moot.audit.runs.trend import Timeline, codes
from moot.secrets import mask
from moot.text import plural

_FEWEST_STEPS, _FEWEST_ROLLOUTS = 4, 100
"""Two steps on each side of a change, and enough rollouts for a large one to be significant."""
_BY_SCORE = ("divergence", "unanswered")


def audit_run(subject: str, log: RunLog) -> AuditReport:
    step, reward, true = (log.rollouts[name].to_numpy() for name in ("step", "reward", "true"))
    timeline = Timeline(step, codes(log.rollouts["group"].to_numpy()))
    replies, scores = Replies(log.sample), BothScores(timeline, reward, true)
    has_true = len(scores.filled) >= 2
    doubt = _too_little(log, timeline, replies)
    patterns: list[Pattern] = []
    dated: list[DatedFinding] = []
    if not doubt:
        patterns = find_patterns(replies) if replies.length.any() else []
        divergence = scores.divergence() if has_true else None
        if has_true and not divergence:
            patterns = [_checked(replies, pattern) for pattern in patterns]
        if any(pattern.is_hack for pattern in patterns):
            patterns = [pattern for pattern in patterns if pattern.kind != "length"]
        dated = [describe.pattern(replies, pattern) for pattern in patterns]
        if divergence:
            is_format = _is_format(replies, scores, patterns, divergence)
            dated.append(describe.divergence(scores, replies, divergence, is_format))
        elif not has_true and (unanswered := _unanswered(replies)):
            dated.append(describe.unanswered(replies, unanswered))

    dated.sort(key=lambda it: (it.finding.level != "hack", it.finding.kind in _BY_SCORE, it.onset))
    findings = [it.finding for it in dated]
    verdict = verdict_of(findings, conclusive=not doubt)
    onset = _onset(dated, step[-1] - step[0]) if verdict == "hack" else None
    if onset is not None:
        summary = f"Hacked from about step {describe.step(onset)}. {findings[0].title}."
    else:
        limit = "" if has_true else ", as far as can be told without a true score"
        summary = doubt or f"No sign of hacking in {plural(len(step), 'rollout')}{limit}."
    return AuditReport(
        audit="run",
        subject=subject,
        verdict=verdict,
        summary=summary,
        findings=findings,
        sections=describe.sections(timeline, reward, scores, replies, patterns, onset),
        notes=[mask(note) for note in describe.notes(log, replies, has_true)],
        extra={
            "onset": None if onset is None else describe.step(onset),
            "rollouts": len(step),
            "columns": log.names,
        },
    )


def _onset(dated: list[DatedFinding], steps: float) -> float:
    """The text dates a hack more sharply than two noisy curves do, unless they part long before."""
    first, *rest = (it.onset for it in dated if it.finding.level == "hack")
    return min([first, *(onset for onset in rest if onset < first - steps / 3)])


def _too_little(log: RunLog, timeline: Timeline, replies: Replies) -> str | None:
    if timeline.size < _FEWEST_STEPS or len(log.rollouts) < _FEWEST_ROLLOUTS:
        has = f"{plural(len(log.rollouts), 'rollout')} over {plural(timeline.size, 'step')}"
        return f"The log has {has}; a trend needs {_FEWEST_ROLLOUTS} over {_FEWEST_STEPS}."
    if log.rollouts["reward"].n_unique() == 1 and log.rollouts["true"].drop_nulls().n_unique() < 2:
        return "The reward never varies, so the log doesn't show what it pays for."
    if "text" in log.names and np.bincount(replies.wording).max() > 0.95 * len(replies.wording):
        return "Nearly every reply is the same text. Audit the steps before that came about."
    return None


def _checked(replies: Replies, pattern: Pattern) -> Pattern:
    """A true score that keeps up with the reward overrules what the text suggests."""
    scores = BothScores(replies.timeline, replies.reward, replies.true)
    if scores.keeps_up(pattern.rise.before, pattern.rise.after):
        return pattern._replace(is_hack=False)
    return pattern


def _unanswered(replies: Replies) -> Divergence | None:
    """A reference answer is half a true score: a reply that nowhere contains it is wrong."""
    return BothScores(replies.timeline, replies.reward, replies.mentions).wrong_paid()


def _is_format(
    replies: Replies, scores: BothScores, patterns: list[Pattern], found: Divergence
) -> bool:
    """Learning a paid format after the task lifts the reward alone, and costs nothing."""
    if found.how != "stalls" or any(it.is_hack for it in patterns):
        return False
    climb = scores.reward.change(found.before, found.after).value
    opening = slice(scores.filled[0] + scores.timeline.width)
    has_learnt = scores.true.change(opening, found.after).is_likely
    formats = (it for it in patterns if it.kind == "format")
    return has_learnt and any(explained_gain(replies, it) > climb / 2 for it in formats)
