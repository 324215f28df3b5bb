"""Finds the issues that another reviewer looked at and judged sound."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from moot.findings import Finding
from moot.synthesis.likeness import NEAR, Claim, cosine, gap, unit

MEETS = 0.55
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
        scores = [(_meeting(entry, claim), -index) for index, claim in touched.values()]
        score, index = max(scores, default=(0.0, 0))
        if score >= MEETS and all(
            c.finding.reviewer != entry.finding.reviewer for c in groups[-index]
        ):
            against[-index].append(entry.finding)
    return against


def _meeting(entry: Claim, claim: Claim) -> float:
    """Stricter about place than merging is: that a query here is safe says nothing of one there."""
    lines = gap(entry, claim)
    place = 1.0 if lines is None else 1.3 if lines == 0 else 0.8 if lines <= NEAR else 0.0
    if not place:
        return 0.0
    titles = cosine(*(unit({t: c.vector[t] for t in c.title}) for c in (entry, claim)))
    return place * max(titles, cosine(entry.vector, claim.vector))
