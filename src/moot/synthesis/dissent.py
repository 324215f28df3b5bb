"""Finds the issues that another reviewer looked at and judged sound."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from moot.findings import Finding
from moot.synthesis.likeness import NEAR, Claim, cosine, gap, title_cosine

MEETS = 0.55
"""The likeness at which a cleared suspicion is the same matter as a finding."""
SAME_LINES = 1.3
NEARBY = 0.8


def dissent(groups: Sequence[Sequence[Claim]], cleared: Iterable[Claim]) -> list[list[Finding]]:
    """For each group, the entries of other reviewers that clear what it reports."""
    users: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for home, group in enumerate(groups):
        for n, claim in enumerate(group):
            for term in claim.terms:
                users[term].append((home, n))
    against: list[list[Finding]] = [[] for _ in groups]
    for entry in cleared:
        # The title is the suspicion. The reasons in the detail touch on whatever is near.
        touched = sorted({pair for term in entry.title for pair in users[term]})
        scores = {(home, n): _meeting(entry, groups[home][n]) for home, n in touched}
        home, n = max(scores, key=scores.__getitem__, default=(0, 0))
        if scores.get((home, n), 0.0) >= MEETS:
            finders = {claim.finding.reviewer for claim in groups[home]}
            if entry.finding.reviewer not in finders:
                against[home].append(entry.finding)
    return against


def _meeting(entry: Claim, claim: Claim) -> float:
    """Stricter about place than merging: that a query here is safe says nothing of one there."""
    lines = gap(entry, claim)
    if lines is not None and lines > NEAR:
        return 0.0
    place = 1.0 if lines is None else NEARBY if lines else SAME_LINES
    return place * max(title_cosine(entry, claim), cosine(entry.vector, claim.vector))
