"""Finds the issues that another reviewer looked at and judged sound."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence

from moot.findings import Finding
from moot.synthesis.claims import NEAR, Claim, cosine, gap, title_cosine
from moot.synthesis.likeness import about_other_things, other_kind

MEETS = 0.55
"""The likeness at which a cleared suspicion is the same matter as a finding."""
SAME_LINES = 1.3
NEARBY = 0.9
NEIGHBOURS = 10
"""A term leads from an entry to this many claims on either side of it, so that cost is bounded."""


def dissent(groups: Sequence[Sequence[Claim]], cleared: Iterable[Claim]) -> list[list[Finding]]:
    """For each group, the entries of other reviewers that clear what it reports."""
    homes = sorted(
        ((claim, home) for home, group in enumerate(groups) for claim in group),
        key=lambda pair: pair[0].place,
    )
    places = [claim.place for claim, _ in homes]
    users: defaultdict[str, list[int]] = defaultdict(list)
    for index, (claim, _) in enumerate(homes):
        for term in claim.terms:
            users[term].append(index)

    against: list[list[Finding]] = [[] for _ in groups]
    finders = [{claim.finding.reviewer for claim in group} for group in groups]
    for entry in cleared:
        # The title is the suspicion. The reasons in the detail touch on whatever is near.
        here = bisect_left(places, entry.place)
        touched = sorted({index for term in entry.title for index in _around(users[term], here)})
        scores = ((_meeting(entry, homes[index][0]), homes[index][1]) for index in touched)
        score, home = max(scores, key=lambda pair: pair[0], default=(0.0, 0))
        if score >= MEETS and entry.finding.reviewer not in finders[home]:
            against[home].append(entry.finding)
    return against


def _around(indexes: list[int], here: int) -> list[int]:
    middle = bisect_left(indexes, here)
    return indexes[max(middle - NEIGHBOURS, 0) : middle + NEIGHBOURS]


def _meeting(entry: Claim, claim: Claim) -> float:
    """Stricter about place than merging: that a query here is safe says nothing of one there."""
    lines = gap(entry, claim)
    if (lines or 0) > NEAR or other_kind(entry, claim) or about_other_things(entry, claim, lines):
        return 0.0
    if lines and entry.placed.code and claim.placed.code and entry.code == claim.code:
        return 0.0
    place = 1.0 if lines is None else NEARBY if lines else SAME_LINES
    words = place * max(title_cosine(entry, claim), cosine(entry.vector, claim.vector))
    named = lines == 0 and entry.title_kinds & claim.title_kinds
    return max(words, MEETS) if named else words
