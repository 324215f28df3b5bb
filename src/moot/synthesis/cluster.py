"""Groups the findings that report one defect, by average linkage."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import heapify, heappop, heappush

from moot.synthesis.claims import Claim, gap, title_cosine
from moot.synthesis.likeness import ECHO, likeness, nit_beside_bug

LINK = 0.2
"""The mean likeness at which two groups become one."""
CHORUS = 0.25
"""That mean is raised by this power of each group's votes: several wordings dilute it."""
REPEAT = 0.35
"""The cosine at which a reviewer that gives no places is taken to repeat itself."""
NEIGHBOURS = 40
"""A claim links to this many earlier ones at most, so that cost grows in step with the input."""


def cluster(claims: Sequence[Claim]) -> list[list[Claim]]:
    """The claims must be in order of place. Copies count once, so that repeating adds no pull."""
    copies: dict[object, list[Claim]] = {}
    for claim in claims:
        said = claim.finding.reviewer, claim.gravity, claim.title, claim.terms, claim.code
        exactly = _identity(claim) if claim.finding.rule or claim.finding.removed else claim.place
        copies.setdefault((said, exactly), []).append(claim)
    alike = list(copies.values())
    groups = _agglomerate([first for first, *_ in alike])
    return [[claim for index in sorted(group) for claim in alike[index]] for group in groups]


def _agglomerate(claims: Sequence[Claim]) -> list[list[int]]:
    groups = {index: [index] for index in range(len(claims))}
    shares = dict.fromkeys(groups, 1.0)
    totals = _links(claims)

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
        if any(_distinct(claims[i], claims[j]) for i in groups[a] for j in groups[b]):
            continue
        groups[a] += groups.pop(b)
        shares[a] = len({claims[i].finding.reviewer for i in groups[a]}) ** CHORUS / len(groups[a])
        del totals[a][b], totals[b][a]
        for other, total in totals.pop(b).items():
            totals[a][other] = totals[other][a] = totals[a].get(other, 0.0) + total
            del totals[other][b]
        for other in totals[a]:
            if (link := strength(a, other)) >= LINK:
                heappush(queue, (-link, min(a, other), max(a, other)))
    return list(groups.values())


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
        for other in sorted(cosines, key=cosines.__getitem__, reverse=True)[:NEIGHBOURS]:
            words = cosines[other]
            # Fainter links can't decide a mean, and there are many.
            worth_a_look = words > LINK / 3 or (claim.first and claim.kinds & claims[other].kinds)
            if worth_a_look and (link := likeness(claim, claims[other], words)):
                links[index][other] = links[other][index] = link
    return links


def _identity(claim: Claim) -> tuple[object, ...]:
    """A program reports each thing once, so its findings are one only if all this agrees."""
    finding = claim.finding
    return finding.rule, finding.path, finding.line, finding.removed, finding.fingerprint


def _distinct(a: Claim, b: Claim) -> bool:
    """Whether two claims can't share an issue, however well they fit its other members."""
    return nit_beside_bug(a, b) or nit_beside_bug(b, a) or _told_apart(a, b)


def _told_apart(a: Claim, b: Claim) -> bool:
    """Whether one reviewer made both claims, and meant two defects by them."""
    one, other = a.finding, b.finding
    if one.reviewer != other.reviewer:
        return False
    if one.rule or other.rule:
        return _identity(a) != _identity(b)
    lines = gap(a, b)
    # Removed lines all stood in one place, but are not the same lines.
    if lines or (one.removed and other.removed and a.placed.code[:1] != b.placed.code[:1]):
        return True
    faults = [claim.title & claim.telling for claim in (a, b)]
    restated = all(faults) and (faults[0] & faults[1]) in faults  # One only adds to the other.
    return not restated and title_cosine(a, b) < (REPEAT if lines is None else ECHO)
