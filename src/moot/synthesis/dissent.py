"""Finds the issues that another reviewer looked at and judged sound."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from moot.findings import Finding
from moot.synthesis.likeness import Claim, closeness, cosine

MEETS = 0.3
"""The likeness at which a cleared suspicion is the same matter as a finding."""


def dissent(groups: Sequence[Sequence[Claim]], cleared: Iterable[Claim]) -> list[list[Finding]]:
    """For each group, the entries of other reviewers that clear what it reports."""
    users: defaultdict[str, list[tuple[int, Claim]]] = defaultdict(list)
    for index, group in enumerate(groups):
        for claim in group:
            for term in claim.terms:
                users[term].append((index, claim))
    against: list[list[Finding]] = [[] for _ in groups]
    for entry in cleared:
        # The title is the suspicion. The reasons in the detail touch on whatever is near.
        touched = {
            id(claim): (index, claim) for term in entry.title for index, claim in users[term]
        }
        scores = [
            (cosine(entry.vector, claim.vector) * closeness(entry, claim), -index)
            for index, claim in touched.values()
        ]
        score, index = max(scores, default=(0.0, 0))
        if score >= MEETS and all(
            c.finding.reviewer != entry.finding.reviewer for c in groups[-index]
        ):
            against[-index].append(entry.finding)
    return against
