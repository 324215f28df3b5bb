"""Finds the issues that another reviewer looked at and judged sound."""

from collections.abc import Sequence

from moot.findings import Finding
from moot.synthesis.claims import NEAR, IndexedFinding, TfIdf, gap
from moot.synthesis.likeness import differ


def dissent(
    groups: Sequence[Sequence[IndexedFinding]], cleared: Sequence[IndexedFinding]
) -> list[list[Finding]]:
    """For each group, the entries of other reviewers that clear what it reports."""
    homes = [(claim, home) for home, group in enumerate(groups) for claim in group]
    homes = sorted([*homes, *((it, -1) for it in cleared)], key=lambda pair: pair[0].place)
    best: dict[int, tuple[float, int]] = {}
    for pair in TfIdf([claim for claim, _ in homes] if cleared else []).neighbours():
        entry, other = sorted(pair, key=lambda index: homes[index][1])
        if homes[entry][1] < 0 <= homes[other][1]:
            found = _overlap(homes[entry][0], homes[other][0]), homes[other][1]
            best[entry] = max(found, best.get(entry, found))
    against: list[list[Finding]] = [[] for _ in groups]
    for entry, (overlap, home) in sorted(best.items()):
        said = homes[entry][0].finding
        if overlap >= 1 / 2 and all(it.finding.reviewer != said.reviewer for it in groups[home]):
            against[home].append(said)
    return against


def _overlap(entry: IndexedFinding, claim: IndexedFinding) -> float:
    """The share of two titles that they have in common. Details touch on whatever is near."""
    if (gap(entry, claim) or 0) > NEAR or differ(entry, claim):
        return 0.0
    return float(len(entry.title & claim.title) / (len(entry.title) * len(claim.title)) ** 0.5)
