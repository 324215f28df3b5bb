"""Groups the findings that report one defect, by average linkage."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import heapify, heappop, heappush

from moot.synthesis.likeness import ECHO, Claim, gap, likeness, title_cosine

LINK = 0.175
"""The mean likeness at which two groups become one."""
REPEAT = 0.4
"""The cosine at which a reviewer that gives no places is taken to repeat itself."""
NEIGHBOURS = 60
"""A term links a claim to this many others at most, so that cost grows in step with the input."""
_EXACT = ("rule", "path", "line", "removed", "fingerprint")
"""A program reports each thing once, so its findings are one only if these agree."""


def cluster(claims: Sequence[Claim]) -> list[list[Claim]]:
    """The claims must be in order of place."""
    groups = {index: [index] for index in range(len(claims))}
    totals = _links(claims)

    def entry(a: int, b: int) -> tuple[float, int, int]:
        return -totals[a][b] / (len(groups[a]) * len(groups[b])), a, b

    queue = [
        entry(a, b) for a in groups for b, total in totals[a].items() if a < b and total >= LINK
    ]
    heapify(queue)
    while queue:
        _, a, b = best = heappop(queue)
        if a not in groups or b not in groups or best != entry(a, b):
            continue  # One of the two has grown since.
        if any(_distinct(claims[i], claims[j]) for i in groups[a] for j in groups[b]):
            continue
        groups[a] += groups.pop(b)
        del totals[a][b], totals[b][a]
        for other, total in totals.pop(b).items():
            totals[a][other] = totals[other][a] = totals[a].get(other, 0.0) + total
            del totals[other][b]
        for other in totals[a]:
            if -(link := entry(min(a, other), max(a, other)))[0] >= LINK:
                heappush(queue, link)
    return [[claims[index] for index in sorted(group)] for group in groups.values()]


def _links(claims: Sequence[Claim]) -> dict[int, dict[int, float]]:
    """The likeness of each two claims that share a term."""
    links: dict[int, dict[int, float]] = {index: {} for index in range(len(claims))}
    users: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    for index, claim in enumerate(claims):
        cosines: defaultdict[int, float] = defaultdict(float)
        for term, weight in claim.vector.items():
            for other, other_weight in users[term][-NEIGHBOURS:]:
                cosines[other] += weight * other_weight
            users[term].append((index, weight))
        for other, words in cosines.items():
            # Fainter links can't decide a mean, and there are many.
            if words > LINK / 3:
                links[index][other] = links[other][index] = likeness(claim, claims[other], words)
    return links


def _distinct(a: Claim, b: Claim) -> bool:
    """Whether one reviewer made both claims, and meant two defects by them."""
    one, other = a.finding, b.finding
    if one.reviewer != other.reviewer:
        return False
    if one.rule or other.rule:
        return any(getattr(one, key) != getattr(other, key) for key in _EXACT)
    lines = gap(a, b)
    # Removed lines all stood in one place, but are not the same lines.
    if lines or (one.removed and other.removed and a.placed.code[:1] != b.placed.code[:1]):
        return True
    if lines is None:
        return title_cosine(a, b) < REPEAT
    faults = [claim.title & claim.telling for claim in (a, b)]
    restated = all(faults) and (faults[0] & faults[1]) in faults  # One only adds to the other.
    return not restated and title_cosine(a, b) < ECHO
