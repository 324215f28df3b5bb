"""Names an issue after the code that it is about, and recognises it when it comes back."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from moot.change.model import Change
from moot.findings import Dismissal, Issue, Severity
from moot.synthesis.claims import NEAR, IndexedFinding, claim_of, gap
from moot.synthesis.ground import Ground, Placed, squeeze
from moot.synthesis.likeness import about_other_names, nested, restates
from moot.synthesis.outline import digest, outline
from moot.synthesis.words import terms

LONGEST = 200
"""Lines. The search for a dismissal's code is quadratic in its length, so it stops here."""
UNRATED = Severity.HIGH
"""What a dismissal without a severity is taken to have: people dismiss what blocks them."""


class Anchors:
    """Ids for the findings on one change."""

    def __init__(self, ground: Ground, programs: Container[str]) -> None:
        self.programs = programs
        self._outline = cache(lambda path, old: outline(ground.files[path], old=old))

    def id(self, claim: IndexedFinding) -> str:
        finding = claim.finding
        if finding.anchor and finding.reviewer in self.programs:
            return self._digest(claim, "+", finding.anchor)
        if claim.placed.code:
            return self._of_lines(claim, finding.line or 0, len(claim.placed.code))
        return self.unplaced(claim)

    def overlapping(self, claim: IndexedFinding, lengths: Iterable[int]) -> Iterator[str]:
        """The ids that a claim could have had: another model may quote more or less."""
        yield self.id(claim)
        if claim.placed.code and claim.finding.reviewer not in self.programs:
            first = claim.finding.line or 0
            for length in lengths:
                for start in range(first - length + 1, first + len(claim.placed.code)):
                    yield self._of_lines(claim, start, length)

    def _of_lines(self, claim: IndexedFinding, start: int, length: int) -> str:
        finding = claim.finding
        lines = self._outline(finding.path, finding.removed)
        anchors = (lines.get(number, "") for number in range(start, start + length))
        return self._digest(claim, "-" if finding.removed else "+", *anchors)

    def unplaced(self, claim: IndexedFinding) -> str:
        finding = claim.finding
        about = squeeze(finding.quote or "") or str(claim.placed.line or finding.title.casefold())
        return self._digest(claim, about)

    def _digest(self, claim: IndexedFinding, *parts: str) -> str:
        """A program's ids differ from any model's, so a model's dismissal can't hide them."""
        finding = claim.finding
        source = f"{finding.reviewer} {finding.rule} {finding.fingerprint}"
        return digest(claim.place[0], source if finding.reviewer in self.programs else "", *parts)


class Dismissals:
    """People's decisions, indexed for the findings on one change."""

    def __init__(self, dismissals: Iterable[Dismissal], anchors: Anchors) -> None:
        self._anchors = anchors
        self._lengths: set[int] = set()
        self.known: defaultdict[str, set[Dismissal]] = defaultdict(set)
        self._unrated: defaultdict[tuple[str, str], set[Dismissal]] = defaultdict(set)
        for dismissal in dismissals:
            self._lengths.add(min(dismissal.lines, LONGEST))
            self.known[_stem(dismissal.id)].add(dismissal)
            if dismissal.severity is None:
                self._unrated[dismissal.title, dismissal.detail].add(dismissal)

    def divide(
        self, claims: Sequence[IndexedFinding]
    ) -> tuple[Dismissal | None, list[IndexedFinding], list[IndexedFinding]]:
        """A dismissal of one cluster's claims, those that it covers, and the rest."""
        found = [self._covering(claim) for claim in claims] if self.known else []
        if not any(found):
            return None, [], list(claims)
        dismissal = min(set().union(*found), key=_accepted_first)
        covered = [claim for claim, its in zip(claims, found, strict=True) if dismissal in its]
        rest = [claim for claim, its in zip(claims, found, strict=True) if dismissal not in its]
        limit = dismissal.severity.rank if dismissal.severity else max(c.rank for c in covered)
        # Models word one defect in many ways, and cite it on other lines too.
        for known in covered:  # It also visits those that are added below.
            for claim in list(rest):
                by_model = claim.finding.reviewer not in self._anchors.programs
                made_again = (gap(claim, known) or 0) > NEAR and nested(claim, known)
                if by_model and not made_again and claim.rank <= limit and restates(claim, known):
                    rest.remove(claim)
                    covered.append(claim)
        return dismissal, covered, rest

    def _covering(self, claim: IndexedFinding) -> set[Dismissal]:
        finding = claim.finding
        ids = self._anchors.overlapping(claim, self._lengths)
        candidates = {it for id_ in ids for it in self.known.get(id_, ())}
        # The first release stored no severity. For a finding that it couldn't place, it made the
        # id from the quote or, with no quote, from word stems that have since changed.
        by_quote = self.known.get(self._anchors.unplaced(claim), ())
        candidates |= {it for it in by_quote if it.severity is None}
        if not (claim.code or claim.placed.line):
            by_words = self._unrated.get((finding.title, finding.detail), ())
            candidates |= {it for it in by_words if it.rule == finding.rule}
        by_rule = bool(finding.rule) and finding.reviewer in self._anchors.programs
        return {it for it in candidates if _covers(it, claim, by_rule=by_rule)}


def dismissal_for(issue: Issue, why: str) -> Dismissal:
    """What to store so that `merge` knows the issue again."""
    lead = issue.findings[0]
    return Dismissal(
        id=issue.id,
        why=why,
        path=issue.path,
        title=lead.title,
        detail=lead.detail,
        rule=lead.rule,
        lines=len(issue.code) or 1,
        severity=issue.severity,
    )


class CarriedDismissals:
    """People's decisions, for the issues carried over from earlier reviews."""

    def __init__(
        self, change: Change, dismissals: Sequence[Dismissal], texts: Mapping[str, str] = {}
    ) -> None:
        self._ground = Ground(change, texts)
        self._anchors = Anchors(self._ground, programs=())
        self._dismissals = Dismissals(dismissals, self._anchors)

    def of(self, issue: Issue) -> Dismissal | None:
        lead = issue.findings[0]
        # A person dismissed this very issue, whether or not its code has changed since.
        worst = max(finding.severity.rank for finding in issue.findings)
        found = [
            it
            for it in self._dismissals.known.get(_stem(issue.id), ())
            if (it.title, it.detail) in ((lead.title, lead.detail), ("", ""))
            and (it.severity is None or it.severity.rank >= worst)
        ]
        claims = [claim_of(self._ground.locate(finding)) for finding in issue.findings]
        # The id matches only for a model's finding whose code is still there.
        if self._anchors.id(claims[0]) == _stem(issue.id):
            dismissal, _, rest = self._dismissals.divide(claims)
            found += [dismissal] if dismissal and not rest else []
        return min(found, key=_accepted_first, default=None)


def same_defect(earlier: Issue, later: Issue) -> bool:
    """Whether an issue of an earlier review is the one now reported. When in doubt, no."""
    if earlier.path != later.path or not _same_code(earlier, later):
        return False
    lead = earlier.findings[0]
    # One secret is not another.
    alike = (it for it in later.findings if it.fingerprint == lead.fingerprint)
    was, *now = (claim_of(Placed(it, True, later.code, later.line)) for it in (lead, *alike))
    return any(restates(was, claim) for claim in now)


def _same_code(earlier: Issue, later: Issue) -> bool:
    if _stem(earlier.id) == _stem(later.id) or earlier.line == later.line:
        return True
    # The same lines under another id are in another block. More or fewer of them are a new quote.
    one, other = ({squeeze(line.text) for line in it.code} for it in (earlier, later))
    return one != other and any(terms(line) for line in one & other)


def _covers(dismissal: Dismissal, claim: IndexedFinding, *, by_rule: bool) -> bool:
    """Whether a dismissal of the claim's code is one of the claim too."""
    finding = claim.finding
    if dismissal.path not in (None, finding.path):
        return False
    if dismissal.severity and claim.rank > dismissal.severity.rank:
        return False
    if not (dismissal.title or dismissal.detail):
        return True
    words = replace(finding, title=dismissal.title, detail=dismissal.detail, rule=dismissal.rule)
    rated = replace(words, severity=dismissal.severity or finding.severity)
    dismissed = claim_of(claim.placed._replace(finding=rated))
    if by_rule:
        return not about_other_names(claim, dismissed)
    if not dismissal.severity and claim.rank > UNRATED.rank and dismissal.title != finding.title:
        return False
    return restates(claim, dismissed)


def _stem(issue_id: str) -> str:
    """Without the number that tells apart several issues on the same lines."""
    return issue_id.partition("-")[0]


def _accepted_first(dismissal: Dismissal) -> tuple[bool, str]:
    return not dismissal.accepted, repr(dismissal)
