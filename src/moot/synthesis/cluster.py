"""Groups the findings that report one defect, by average linkage."""

from collections.abc import Sequence
from functools import cache
from heapq import heappop, heappush
from itertools import product, starmap
from math import fsum

from moot.synthesis.claims import NEIGHBOURS, IndexedFinding, TfIdf, gap
from moot.synthesis.likeness import differ, nested, restates, trust_in_words

# These four were fitted by benchmarks/merging.py, with each repository held out in turn.
LINK = 0.225
"""The mean cosine at which two groups become one."""
START = 0.75
"""The share of that which one pair must reach, for its groups to be compared at all."""
VOTE_BONUS = 0.25
"""The mean is multiplied by each group's votes to this power, since many wordings dilute it."""
REPEAT = 0.35
"""The cosine at which a reviewer is taken to repeat itself."""

Group = tuple[int, ...]


def cluster(claims: Sequence[IndexedFinding]) -> list[list[IndexedFinding]]:
    """The claims must be in order of place. Copies count once, so that repeating adds no pull."""
    copies: dict[object, list[IndexedFinding]] = {}
    for claim in claims:
        said = claim.finding.reviewer, claim.title, claim.terms, claim.code
        copies.setdefault((said, claim.place, _identity(claim)), []).append(claim)
    alike = list(copies.values())
    groups = _linked([first for first, *_ in alike])
    return [[claim for index in group for claim in alike[index]] for group in groups]


def _linked(claims: Sequence[IndexedFinding]) -> list[Group]:
    words = TfIdf(claims)

    @cache
    def likeness(a: int, b: int) -> float:
        return words.cosine(a, b) * trust_in_words(claims[a], claims[b])

    def votes(group: Sequence[int]) -> int:
        return len({claims[index].finding.reviewer for index in group})

    @cache
    def strength(one: Group, other: Group) -> float:
        mean = fsum(starmap(likeness, product(one, other))) / (len(one) * len(other))
        return float(mean * (votes(one) * votes(other)) ** VOTE_BONUS)

    @cache
    def may_join(one: Group, other: Group) -> bool:
        voters = votes(one + other)
        return not any(
            _apart(claims[a], claims[b], words.cosine(a, b), voters) for a, b in product(one, other)
        )

    groups: list[Group] = [(index,) for index in range(len(claims))]
    links = ((likeness(a, b), a, b) for a, b in words.neighbours())
    queue = sorted((-link, a, b) for link, a, b in links if link >= LINK * START)
    while queue:
        was, a, b = heappop(queue)
        one, other = groups[a], groups[b]
        if one == other or len(one + other) > NEIGHBOURS or (link := strength(one, other)) < LINK:
            continue
        if link < -was:  # One of the two has grown since, so others now come first.
            heappush(queue, (-link, a, b))
        elif may_join(one, other):
            joined = tuple(sorted(one + other))
            for index in joined:
                groups[index] = joined
    return list(dict.fromkeys(groups))


def _apart(a: IndexedFinding, b: IndexedFinding, cosine: float, votes: int) -> bool:
    """Whether two claims can't share an issue of so many votes, however well the rest fit."""
    if differ(a, b):
        return True
    if a.finding.reviewer != b.finding.reviewer:
        return False
    if gap(a, b) or _identity(a) != _identity(b):
        return True
    # Refuting a lone issue unblocks all its findings, so these must plainly be one.
    return cosine < REPEAT if votes > 1 else not (nested(a, b) and restates(a, b))


def _identity(claim: IndexedFinding) -> tuple[object, ...]:
    """A rule reports each thing once, and removed lines differ though they stood in one place."""
    finding = claim.finding
    exact = finding.rule or finding.removed
    return (finding.rule, finding.line, finding.removed, finding.fingerprint) if exact else ()
