"""Groups the findings that report one defect, by average linkage."""

from collections.abc import Sequence
from functools import cache
from heapq import heappop, heappush
from itertools import product, starmap
from math import fsum

from moot.synthesis.claims import NEIGHBOURS, IndexedFinding, TfIdf, gap
from moot.synthesis.likeness import NEAR_FACTOR, differ, nested, restates, trust_in_words

# These four were fitted by benchmarks/merging.py, with each repository held out in turn.
LINK = 0.225
"""The mean cosine at which two groups become one."""
START = 0.75
"""The share of that which one pair must reach, for its groups to be compared at all."""
VOTE_BONUS = 0.25
"""The mean is multiplied by each group's votes to this power, since many wordings dilute it."""
REPEAT = 0.35
"""The cosine at which a reviewer is taken to repeat itself."""

Members = tuple[int, ...]


def cluster(claims: Sequence[IndexedFinding]) -> list[list[IndexedFinding]]:
    """The claims must be in order of place. Copies count once, so that repeating adds no pull."""
    copies: dict[object, list[IndexedFinding]] = {}
    for claim in claims:
        said = claim.finding.reviewer, claim.title, claim.terms, claim.code
        copies.setdefault((said, claim.place, _identity(claim)), []).append(claim)
    alike = list(copies.values())
    groups = _linked([first for first, *_ in alike])
    return [[claim for index in group for claim in alike[index]] for group in groups]


def _linked(claims: Sequence[IndexedFinding]) -> list[Members]:
    words = TfIdf(claims)
    likeness = cache(lambda a, b: words.cosine(a, b) * trust_in_words(claims[a], claims[b]))

    def votes(group: Members) -> int:
        return len({claims[index].finding.reviewer for index in group})

    def apart(a: int, b: int, joined: Members) -> bool:
        one, other = claims[a], claims[b]
        if one.finding.reviewer != other.finding.reviewer:
            return differ(one, other)
        if differ(one, other) or gap(one, other) or _identity(one) != _identity(other):
            return True
        if votes(joined) > 1:
            return words.cosine(a, b) < REPEAT
        # Refuting a lone issue unblocks all its findings, so these must plainly be one.
        return not (nested(one, other) and restates(one, other))

    @cache
    def strength(one: Members, other: Members) -> float:
        mean = fsum(starmap(likeness, product(one, other))) / (len(one) * len(other))
        return float(mean * (votes(one) * votes(other)) ** VOTE_BONUS)

    groups: list[Members] = [(index,) for index in range(len(claims))]
    pairs = (it for it in words.neighbours() if words.cosine(*it) * NEAR_FACTOR >= LINK * START)
    queue = sorted((-likeness(a, b), a, b) for a, b in pairs if likeness(a, b) >= LINK * START)
    while queue:
        queued, a, b = heappop(queue)
        one, other = groups[a], groups[b]
        if one == other or len(one + other) > NEIGHBOURS or (link := strength(one, other)) < LINK:
            continue
        if link < -queued:  # One of the two has grown since, so other pairs now come first.
            heappush(queue, (-link, a, b))
        elif not any(apart(*pair, one + other) for pair in product(one, other)):
            for index in (joined := tuple(sorted(one + other))):
                groups[index] = joined
    return list(dict.fromkeys(groups))


def _identity(claim: IndexedFinding) -> tuple[object, ...]:
    """A rule reports each thing once, and removed lines differ though they stood in one place."""
    finding = claim.finding
    exact = finding.rule or finding.removed
    return (finding.rule, finding.line, finding.removed, finding.fingerprint) if exact else ()
