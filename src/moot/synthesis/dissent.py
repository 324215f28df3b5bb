"""Finds the issues that another reviewer looked at and judged sound."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence

from moot.findings import Finding
from moot.synthesis.claims import NEAR, IndexedFinding, gap
from moot.synthesis.likeness import differ

SAME_MATTER = 0.5
"""The cosine of two titles' terms at which a cleared suspicion is about a finding."""
NEIGHBOURS = 10
"""A term leads from an entry to this many claims on either side of it, so that cost is bounded."""


def dissent(
    groups: Sequence[Sequence[IndexedFinding]], cleared: Iterable[IndexedFinding]
) -> list[list[Finding]]:
    """For each group, the entries of other reviewers that clear what it reports."""
    homes = [(claim, home) for home, group in enumerate(groups) for claim in group]
    users: defaultdict[str, list[tuple[IndexedFinding, int]]] = defaultdict(list)
    for claim, home in sorted(homes, key=lambda pair: pair[0].place):
        for term in claim.title:
            users[term].append((claim, home))

    against: list[list[Finding]] = [[] for _ in groups]
    finders = [{claim.finding.reviewer for claim in group} for group in groups]
    for entry in cleared:
        scores = [(0.0, 0)]
        for term in entry.title:
            here = bisect_left(users[term], entry.place, key=lambda pair: pair[0].place)
            around = users[term][max(here - NEIGHBOURS, 0) : here + NEIGHBOURS]
            scores += [(_overlap(entry, claim), home) for claim, home in around]
        score, home = max(scores)
        if score >= SAME_MATTER and entry.finding.reviewer not in finders[home]:
            against[home].append(entry.finding)
    return against


def _overlap(entry: IndexedFinding, claim: IndexedFinding) -> float:
    """Titles only: the reasons in an entry's detail touch on whatever is near."""
    if (gap(entry, claim) or 0) > NEAR or differ(entry, claim):
        return 0.0
    return float(len(entry.title & claim.title) / (len(entry.title) * len(claim.title)) ** 0.5)
