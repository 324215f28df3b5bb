"""What the findings of one issue amount to: lead, blocking, rank and the short list."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import fsum

from moot.findings import Agreement, Issue, Role, Ruling, Seat, Severity, Stance
from moot.synthesis.claims import IndexedFinding

# Both were fitted by benchmarks/merging.py, with each repository held out in turn.
VOTE_DECAY = 0.25
"""A vote weighs n ** -VOTE_DECAY if its reviewer raised n issues, as more of them are false."""
SHORT_LIST = 0.45
"""The weight of votes that earns a recommendation, times the root of the council's size."""


def vote_weights(groups: Iterable[Sequence[IndexedFinding]]) -> dict[str, float]:
    raised = Counter(name for group in groups for name in {c.finding.reviewer for c in group})
    return {name: count**-VOTE_DECAY for name, count in raised.items()}


def lead_first(
    claims: Sequence[IndexedFinding], seats: Mapping[str, Seat], fail_on: Severity
) -> list[IndexedFinding]:
    """The claims, beginning with the one that is shown. One that could block is never behind.

    Place is settled before wording, so that rewording can't move an issue or change its id.
    """
    titles = defaultdict(set)
    for claim in claims:
        titles[claim.finding.reviewer].add(claim.title)

    def coverage(claim: IndexedFinding) -> float:
        """How much of the other reviewers' titles a claim says too."""
        others = (titles[name] for name in titles if name != claim.finding.reviewer)
        return fsum(max(len(it & claim.terms) / len(it) for it in said) for said in others)

    def fitness(claim: IndexedFinding) -> tuple[object, ...]:
        finding, role = claim.finding, seats[claim.finding.reviewer].role
        path, first, _ = claim.place
        return (
            claim.rank < fail_on.rank,
            (role is not Role.BUILTIN, role is Role.MODEL),
            (not claim.placed.grounded, -claim.rank),
            (not path, not first, claim.place),
            (len(titles[finding.reviewer]), -coverage(claim), len(finding.title + finding.detail)),
        )

    return sorted(claims, key=fitness)


def blocks(issue: Issue, seats: Mapping[str, Seat], fail_on: Severity) -> bool:
    if issue.dismissed or issue.severity.rank < fail_on.rank:
        return False
    if len(issue.reviewers) > 1 or seats[issue.reviewers[0]].role is not Role.MODEL:
        return True
    confirmed = any(ruling.stance is Stance.CONFIRM for ruling in issue.rulings)
    return confirmed or (issue.grounded and not is_refuted(issue.rulings))


def is_refuted(rulings: Iterable[Ruling]) -> bool:
    """Whether a seat refutes a claim, and none confirms it."""
    stances = {ruling.stance for ruling in rulings}
    return Stance.REFUTE in stances and Stance.CONFIRM not in stances


def likely(issue: Issue, seats: Mapping[str, Seat], weights: Mapping[str, float]) -> bool:
    """Whether an issue belongs in the short list, even if it doesn't block."""
    if issue.dismissed:
        return False
    if seats[issue.findings[0].reviewer].role is Role.BUILTIN:
        return True
    if len(issue.reviewers) == 1 and (
        not issue.grounded or issue.status is Agreement.DISPUTED or issue.severity is Severity.LOW
    ):
        return False
    support = sum(weights[name] for name in issue.reviewers)
    council = sum(seat.role is not Role.BUILTIN for seat in seats.values())
    return bool(support >= SHORT_LIST * council**0.5)


def rank(
    issue: Issue, claims: Sequence[IndexedFinding], weights: Mapping[str, float]
) -> tuple[object, ...]:
    """A sort key. Wording breaks only the last ties, and there more words can only lose."""
    votes, families = len(issue.reviewers), len(issue.families)
    disputed = issue.status is Agreement.DISPUTED
    return (
        issue.dismissed,
        not issue.grounded,
        -(votes + (1 if disputed else families)),
        disputed,
        -families,
        -issue.severity.rank,
        -sum(sorted(weights[name] for name in issue.reviewers)),
        min(claim.place for claim in claims),
        min((len(claim.terms), sorted(claim.terms)) for claim in claims),
        issue.reviewers,
    )
