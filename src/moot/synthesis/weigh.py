"""What the findings of one issue amount to: severity, lead, blocking, rank and the short list."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from moot.findings import Agreement, Issue, Role, Seat, Severity, Stance
from moot.synthesis.claims import Claim

THRIFT = 0.3
"""A vote weighs 1 / n ** THRIFT if its reviewer raised n issues: the terse are more often right."""
SHORT_LIST = 0.46
"""The weight of votes that earns a recommendation, times the root of the council's size."""


def highest(severities: Iterable[Severity]) -> Severity:
    return max(severities, key=lambda severity: severity.rank)


def severity_of(claims: Sequence[Claim], seats: Mapping[str, Seat]) -> Severity:
    """The upper median of the reviewers' ratings, and never below a check's or a command's.

    So one loud member among three sets nothing, and only a majority can talk a rating down.
    """
    mildest_first = sorted((claim.finding for claim in claims), key=lambda f: f.severity.rank)
    ratings = {finding.reviewer: finding.severity for finding in mildest_first}
    ranked = sorted(ratings.values(), key=lambda severity: severity.rank)
    lower, upper = ranked[(len(ranked) - 1) // 2], ranked[len(ranked) // 2]
    # A wide, even split still blocks by default, but half the voices don't make it critical.
    middle = Severity.HIGH if upper.rank - lower.rank > 1 else upper
    floors = [rating for name, rating in ratings.items() if seats[name].role is not Role.MODEL]
    return highest([middle, *floors])


def vote_weights(groups: Iterable[Sequence[Claim]]) -> dict[str, float]:
    raised = Counter(name for group in groups for name in {c.finding.reviewer for c in group})
    return {name: count**-THRIFT for name, count in raised.items()}


def lead_first(
    claims: Sequence[Claim], severity: Severity, seats: Mapping[str, Seat]
) -> list[Claim]:
    """The claims, beginning with the one that can best stand for the rest.

    Place is settled before wording, so that rewording can't move an issue or change its id.
    """
    if len(claims) == 1:
        return list(claims)
    said = Counter(name for name, _ in {(c.finding.reviewer, c.terms) for c in claims})
    cited = Counter(place for place, _ in {(c.place, c.finding.reviewer) for c in claims})

    said_by_all: Counter[str] = Counter()
    said_by: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for claim in {(c.finding.reviewer, c.title): c for c in claims}.values():
        shares = {term: weight**2 for term, weight in claim.title_vector.items()}
        said_by_all.update(shares)
        said_by[claim.finding.reviewer].update(shares)

    def coverage(claim: Claim) -> float:
        """How much of the other reviewers' titles a claim says too."""
        own = said_by[claim.finding.reviewer] if len(said) > 1 else Counter()
        return round(sum(said_by_all[term] - own[term] for term in claim.vector), 9)

    def fitness(claim: Claim) -> tuple[object, ...]:
        finding, role = claim.finding, seats[claim.finding.reviewer].role
        return (
            (role is not Role.BUILTIN, role is Role.MODEL),
            not claim.placed.grounded,
            finding.severity.rank < severity.rank,
            (not claim.path, not claim.first, -cited[claim.place], claim.place),
            finding.severity is not severity,
            said[finding.reviewer],
            -coverage(claim),
            len(finding.title) + len(finding.detail),
        )

    return sorted(claims, key=fitness)


def blocks(issue: Issue, seats: Mapping[str, Seat], fail_on: Severity) -> bool:
    if issue.dismissed or issue.severity.rank < fail_on.rank:
        return False
    if len(issue.reviewers) > 1 or seats[issue.reviewers[0]].role is not Role.MODEL:
        return True
    stances = {ruling.stance for ruling in issue.rulings}
    return Stance.CONFIRM in stances or (issue.grounded and Stance.REFUTE not in stances)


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


def rank(issue: Issue, claims: Sequence[Claim], weights: Mapping[str, float]) -> tuple[object, ...]:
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
