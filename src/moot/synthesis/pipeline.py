"""Findings in, ranked issues out: ground, cluster, dismiss, join, attach dissent, weigh."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from moot.change.model import Change
from moot.findings import Agreement, Dismissal, Finding, Issue, Role, Ruling, Seat, Severity, Stance
from moot.synthesis import weigh
from moot.synthesis.claims import IndexedFinding, claim_of
from moot.synthesis.cluster import cluster
from moot.synthesis.dissent import dissent
from moot.synthesis.families import family_of
from moot.synthesis.ground import Ground
from moot.synthesis.identity import Anchors, Dismissals

BUILT_IN = ("gaming", "secrets", "tests")

SeatsByName = Mapping[str, Seat]


class Group(NamedTuple):
    claims: list[IndexedFinding]
    dismissal: Dismissal | None = None

    @property
    def severity(self) -> Severity:
        """The highest, since milder findings may be about another defect."""
        return max(self.claims, key=lambda claim: claim.rank).finding.severity


def merge(
    findings: Iterable[Finding],
    reviewers: Iterable[str | Seat],
    *,
    cleared: Iterable[Finding] = (),
    change: Change | None = None,
    texts: Mapping[str, str] = {},
    fail_on: Severity = Severity.HIGH,
    joins: Sequence[Sequence[str]] = (),
    rulings: Mapping[str, Sequence[Ruling]] = {},
    dismissals: Sequence[Dismissal] = (),
) -> list[Issue]:
    """Merge reviewers' findings into issues, best first. No order of the input matters.

    Args:
        findings: Each comes out in exactly one issue, with its place corrected.
        reviewers: All who answered. A name is a model's, except "gaming", "secrets" and "tests".
        cleared: What reviewers suspected and judged sound.
        change: Where quotes are looked up. Without it, places are taken as given.
        texts: By path, the masked new text of cited files outside the change.
        fail_on: The lowest severity that blocks.
        joins: Groups of ids, from the result without joins, that are one issue.
        rulings: A cross-check's answers by id, from the result with the same joins.
        dismissals: People's decisions on earlier issues.
    """
    findings = list(findings)
    seats = _seats([*{finding.reviewer for finding in findings}, *reviewers])
    fail_on = Severity(fail_on)
    ground = Ground(change, texts)
    anchors = Anchors(ground, {name for name in seats if seats[name].role is not Role.MODEL})
    waivers = Dismissals(dismissals, anchors)

    clusters = cluster(_claims(findings, ground, seats))
    groups = [group for claims in clusters for group in _split(claims, waivers)]
    # Of several issues on the same lines, the gravest gets the id without a suffix.
    groups.sort(key=lambda group: (-group.severity.rank, not group.dismissal))
    weights = weigh.vote_weights(clusters)
    if joins:
        groups = _join(groups, _drafts(groups, seats, anchors, fail_on), joins, seats)
    issues = _drafts(groups, seats, anchors, fail_on)

    against = dissent([group.claims for group in groups], _claims(cleared, ground, seats))
    ranked = []
    for draft, group, entries in zip(issues, groups, against, strict=True):
        issue = argued(draft, entries, rulings.get(draft.id, ()))
        blocking = weigh.blocks(issue, seats, fail_on)
        recommended = blocking or weigh.likely(issue, seats, weights)
        issue = replace(issue, blocking=blocking, recommended=recommended)
        ranked.append((weigh.rank(issue, group.claims, weights), issue))
    return [issue for _, issue in sorted(ranked, key=lambda pair: pair[0])]


def _seats(reviewers: Iterable[str | Seat]) -> SeatsByName:
    def seat(name: str) -> Seat:
        return Seat(name, family_of(name), Role.BUILTIN if name in BUILT_IN else Role.MODEL)

    return {s.name: s for s in (seat(r) if isinstance(r, str) else r for r in reviewers)}


def _claims(
    findings: Iterable[Finding], ground: Ground, seats: SeatsByName
) -> list[IndexedFinding]:
    """In an order of their own, which every later tie falls back on."""
    built_in = {name for name, seat in seats.items() if seat.role is Role.BUILTIN}
    placed = (ground.exact(f) if f.reviewer in built_in else ground.locate(f) for f in findings)
    return sorted(map(claim_of, placed), key=lambda c: (c.place, sorted(c.terms), repr(c.finding)))


def _split(claims: list[IndexedFinding], dismissals: Dismissals) -> list[Group]:
    """What a dismissal doesn't cover becomes an issue of its own, in case the merge was wrong."""
    dismissal, covered, rest = dismissals.divide(claims)
    # A waiver that nobody has accepted must not take votes from an issue.
    if not (dismissal and dismissal.accepted):
        return [Group(claims, dismissal)]
    others = [group for part in cluster(rest) for group in _split(part, dismissals)]
    return [Group(covered, dismissal), *others]


def _drafts(
    groups: Sequence[Group], seats: SeatsByName, anchors: Anchors, fail_on: Severity
) -> Iterator[Issue]:
    """An issue for each group, as it stands before anyone has argued against it."""
    taken: Counter[str] = Counter()
    for group in groups:
        claims = weigh.lead_first(group.claims, seats, fail_on)
        lead = claims[0]
        reviewers = sorted({claim.finding.reviewer for claim in claims})
        taken[id_ := anchors.id(lead)] += 1
        yield Issue(
            id=id_ if taken[id_] == 1 else f"{id_}-{taken[id_]}",
            status=Agreement.CONSENSUS if len(reviewers) > 1 else Agreement.LONE,
            severity=group.severity,
            grounded=lead.placed.grounded,
            path=lead.finding.path,
            line=lead.placed.line,
            title=lead.finding.title,
            findings=tuple(claim.finding for claim in claims),
            reviewers=tuple(reviewers),
            families=tuple(sorted({seats[name].family for name in reviewers})),
            recommended=False,
            blocking=False,
            code=lead.placed.code,
            dismissal=group.dismissal,
        )


def _join(
    groups: Sequence[Group],
    issues: Iterable[Issue],
    joins: Sequence[Sequence[str]],
    seats: SeatsByName,
) -> list[Group]:
    """Apply a chair's joins. A chair is a model, so no join may hide or soften anything."""
    homes = {issue.id: index for index, issue in enumerate(issues) if not issue.dismissed}
    joined = dict(enumerate(groups))
    for ids in sorted(map(sorted, joins)):
        indexes = sorted({homes[id_] for id_ in ids if id_ in homes})
        parts = [joined[index] for index in indexes]
        checked = sum(
            any(seats[claim.finding.reviewer].role is not Role.MODEL for claim in part.claims)
            for part in parts
        )
        claims = [claim for part in parts for claim in part.claims]
        # Refuting a lone issue unblocks all of it, so one reviewer's issues stay apart.
        if len(parts) < 2 or checked > 1 or len({c.finding.reviewer for c in claims}) < 2:
            continue
        joined[indexes[0]] = Group(claims)
        for index in indexes[1:]:
            del joined[index]
        homes = {id_: indexes[0] if home in indexes else home for id_, home in homes.items()}
    return list(joined.values())


def argued(issue: Issue, cleared: Sequence[Finding], rulings: Iterable[Ruling]) -> Issue:
    """The issue with what others said against it. Nobody rules on their own finding."""
    others = [ruling for ruling in rulings if ruling.reviewer not in issue.reviewers]
    others.sort(key=lambda ruling: (ruling.reviewer, ruling.stance, ruling.reason))
    disputed = cleared or any(ruling.stance == Stance.REFUTE for ruling in others)
    status = Agreement.DISPUTED if disputed else issue.status
    return replace(issue, status=status, cleared=tuple(cleared), rulings=tuple(others))
