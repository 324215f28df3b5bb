"""Groups the findings that report one defect, by average linkage."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from itertools import product

from moot.synthesis.claims import IndexedFinding, Vector, cosine, gap, vectors
from moot.synthesis.likeness import differ, likeness, nested, restates

LINK = 0.225
"""The mean likeness at which two groups become one."""
VOTE_BONUS = 0.25
"""That mean is multiplied by each group's votes to this power, since many wordings dilute it."""
REPEAT = 0.35
"""The cosine at which a reviewer is taken to repeat itself."""
NEIGHBOURS = 40
"""A claim links to this many earlier ones at most, so that cost grows in step with the input."""


def cluster(claims: Sequence[IndexedFinding]) -> list[list[IndexedFinding]]:
    """The claims must be in order of place. Copies count once, so that repeating adds no pull."""
    copies: dict[object, list[IndexedFinding]] = {}
    for claim in claims:
        said = claim.finding.reviewer, claim.title, claim.terms, claim.code
        copies.setdefault((said, claim.place, _identity(claim)), []).append(claim)
    alike = list(copies.values())
    groups = _agglomerate([first for first, *_ in alike])
    return [[claim for index in sorted(group) for claim in alike[index]] for group in groups]


def _agglomerate(claims: Sequence[IndexedFinding]) -> list[list[int]]:
    words = vectors(claims)
    groups = {index: [index] for index in range(len(claims))}
    shares = dict.fromkeys(groups, 1.0)
    totals = _links(claims, words)

    def strength(a: int, b: int) -> float:
        return totals[a][b] * (shares[a] * shares[b])

    queue = [
        (-link, a, b) for a in groups for b, link in totals[a].items() if a < b and link >= LINK
    ]
    heapify(queue)
    while queue:
        link, a, b = heappop(queue)
        if a not in groups or b not in groups or -link != strength(a, b):
            continue  # One of the two has grown since.
        votes = len({claims[i].finding.reviewer for i in groups[a] + groups[b]})
        pairs = product(groups[a], groups[b])
        if any(_apart(claims[i], claims[j], cosine(words[i], words[j]), votes) for i, j in pairs):
            continue
        groups[a] += groups.pop(b)
        shares[a] = votes**VOTE_BONUS / len(groups[a])
        del totals[a][b], totals[b][a]
        for other, total in totals.pop(b).items():
            totals[a][other] = totals[other][a] = totals[a].get(other, 0.0) + total
            del totals[other][b]
        for other in totals[a]:
            if (link := strength(a, other)) >= LINK:
                heappush(queue, (-link, min(a, other), max(a, other)))
    return list(groups.values())


def _links(
    claims: Sequence[IndexedFinding], words: Sequence[Vector]
) -> dict[int, dict[int, float]]:
    """The likeness of each two claims that share a term."""
    links: dict[int, dict[int, float]] = {index: {} for index in range(len(claims))}
    users: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    for index, claim in enumerate(claims):
        cosines: defaultdict[int, float] = defaultdict(float)
        for term, weight in words[index].items():
            for other, other_weight in users[term][-NEIGHBOURS:]:
                cosines[other] += weight * other_weight
            users[term].append((index, weight))
        for other in sorted(cosines, key=cosines.__getitem__, reverse=True)[:NEIGHBOURS]:
            if link := likeness(claim, claims[other], cosines[other]):
                links[index][other] = links[other][index] = link
    return links


def _apart(a: IndexedFinding, b: IndexedFinding, words: float, votes: int) -> bool:
    """Whether two claims can't share an issue of so many votes, however well the rest fit."""
    if differ(a, b):
        return True
    if a.finding.reviewer != b.finding.reviewer:
        return False
    if gap(a, b) or _identity(a) != _identity(b):
        return True
    # Refuting a lone issue unblocks all its findings, so these must plainly be one.
    return words < REPEAT if votes > 1 else not (nested(a, b) and restates(a, b))


def _identity(claim: IndexedFinding) -> tuple[object, ...]:
    """A rule reports each thing once, and removed lines differ though they stood in one place."""
    finding = claim.finding
    exact = finding.rule or finding.removed
    return (finding.rule, finding.line, finding.removed, finding.fingerprint) if exact else ()
