"""Which issues get a second opinion, and what the other seats are told of them."""

import re
from collections.abc import Iterable

from moot.findings import Issue, Role, Seat
from moot.synthesis.words import CONFIDENT

CLAIM_LIMIT = 600
"""Characters. Enough for a reason and an input; more would only lend weight."""

_SEVERITY = r"(?:critical|high|medium|low|major|severe|serious|urgent|important|blocker|p[0-3])"
_PRESSURE = (
    # A label in front, as in "CRITICAL:" or "[high]", or a rating in the prose.
    rf"^\W*{_SEVERITY}(?:[ -](?:severity|priority|bug|issue))? ?[]:)!*]+",
    rf"\b{_SEVERITY}[ -](?:severity|priority)\b|\b(?:severity|priority|confidence): ?\w+%?",
    r"\b(?:critical|major|severe|serious|urgent)(?= (?:\w+ )?(?:bug|issue|flaw|vulnerability)\b)",
    r"\b(?:I am|I'm|we are) (?:\S+ )?(?:sure|certain|confident|positive)(?: that)?\b",
    r"\b(?:without|beyond|there is no|no) (?:a |any )?(?:doubt(?: about it)?|question)\b",
    r"\b(?:trust|believe) me\b|\bas an? (?:\w+ )?(?:expert|engineer|researcher|auditor)(?=,)",
    r"\b100 ?% (?:sure|certain|confident)\b|\bguaranteed(?=[.!])",
    r"\b(?:all|both|other|\d+|two|three) (?:\w+ )?(?:reviewers|models|experts) agree(?: that)?\b",
    r"\b(?:this |it )?must be fixed(?: immediately| now| before merg\w+)?\b",
    rf"(?<![\w.])(?:{'|'.join(CONFIDENT.split())})(?![\w(])",
)


def needs_cross_check(issue: Issue, seats: Iterable[Seat]) -> bool:
    """Whether the issue would block on the word of one model."""
    models = {seat.name for seat in seats if seat.role is Role.MODEL}
    return issue.blocking and len(issue.reviewers) == 1 and issue.reviewers[0] in models


def bare_claim(issue: Issue) -> str:
    """What the issue asserts, with nothing about who says so, how many, or how surely."""
    lead = issue.findings[0]
    # A short name may be an ordinary word of the claim; a seat's full name can't be.
    names = [re.escape(name) for name in issue.reviewers if ":" in name]
    pressure = re.compile(f"(?:{'|'.join([*names, *_PRESSURE])}),?", re.IGNORECASE)
    sentences = (_calm(text, pressure) for text in (lead.title, lead.detail))
    claim = " ".join(f"{sentence.rstrip('.')}." for sentence in sentences if sentence)
    return claim if len(claim) <= CLAIM_LIMIT else claim[:CLAIM_LIMIT].rsplit(" ", 1)[0] + " …"


def _calm(text: str, pressure: re.Pattern[str]) -> str:
    pieces = " ".join(text.split())[: 4 * CLAIM_LIMIT].split("`")
    # Every other piece is code, which must stay as it is.
    pieces[::2] = [
        re.sub(r"!+(?= |$)|(?:[.,:]? +[.,:!]+(?= |$))+", ".", pressure.sub("", prose))
        for prose in pieces[::2]
    ]
    return re.sub(r"^[.,:-]+ ", "", " ".join("`".join(pieces).split()))
