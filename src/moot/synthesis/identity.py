"""Names an issue after the code that it is about, and recognises it when it comes back."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from moot.change.model import Change
from moot.findings import Dismissal, Finding, Issue
from moot.synthesis.claims import TITLE, Claim, Vector, claim_of, cosine, unit
from moot.synthesis.ground import Ground
from moot.synthesis.likeness import about_other_things, other_kind
from moot.synthesis.outline import Anchored, digest, outline
from moot.synthesis.words import COMMON, terms

SAME_CLAIM = 0.2
"""The cosine at which a finding on the dismissed code is taken for the dismissed claim."""
TOPIC = 0.3
"""The weight of a term from the code around: different bugs there are told with the same ones."""
AROUND = 10
"""Lines."""
LONGEST = 200
"""A dismissal of more lines than this is not looked for."""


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


def dismissal_of(
    issue: Issue, change: Change, dismissals: Iterable[Dismissal], texts: Mapping[str, str] = {}
) -> Dismissal | None:
    """The dismissal that covers an issue carried over from an earlier review."""
    ground = Ground(change, texts)
    by_model = not issue.findings[0].rule
    claims = [claim_of(ground.locate(finding)) for finding in issue.findings]
    return Anchors(ground, dismissals).dismissal(claims, by_model=by_model)


def same_defect(earlier: Issue, later: Issue) -> bool:
    """Whether an issue of an earlier review is the one now reported. When in doubt, no."""
    return (earlier.id, earlier.title) == (later.id, later.title)


class Anchors:
    """Ids and dismissals for the findings on one change."""

    def __init__(self, ground: Ground, dismissals: Iterable[Dismissal]) -> None:
        self._ground = ground
        self._dismissals: dict[str, list[Dismissal]] = {}
        self._lengths: set[int] = set()
        for dismissal in dismissals:
            self._dismissals.setdefault(dismissal.id.partition("-")[0], []).append(dismissal)
            self._lengths.add(min(dismissal.lines, LONGEST))
        self._outlines: dict[tuple[str, bool], Mapping[int, Anchored]] = {}

    def id(self, claim: Claim, *, by_model: bool) -> str:
        """A program's ids differ from any model's, so a model's dismissal can't hide them."""
        return self._id(claim, by_model, claim.finding.line or 0, len(claim.placed.code))

    def dismissal(self, claims: Sequence[Claim], *, by_model: bool) -> Dismissal | None:
        """One that covers the claims; an accepted one, if there is a choice.

        A claim that it misses must restate one that it covers, in case they were merged wrongly.
        """
        covers = [self._covering(claim, by_model) for claim in claims]
        for dismissal in sorted(set().union(*covers), key=lambda d: (not d.accepted, repr(d))):
            covered = [c.finding for c, on in zip(claims, covers, strict=True) if dismissal in on]
            if all(any(self._restates(c, finding) for finding in covered) for c in claims):
                return dismissal
        return None

    def _id(self, claim: Claim, by_model: bool, start: int, count: int) -> str:
        finding = claim.finding
        source = "" if by_model else f"{finding.reviewer} {finding.rule} {finding.fingerprint}"
        if not claim.placed.code:
            return digest(claim.path, source, claim.code or str(claim.first or sorted(claim.title)))
        lines = self._outline(claim)
        anchors = (lines[n].anchor if n in lines else "" for n in range(start, start + count))
        return digest(claim.path, source, "-" if finding.removed else "+", *anchors)

    def _outline(self, claim: Claim) -> Mapping[int, Anchored]:
        path, old = key = claim.finding.path or "", claim.finding.removed
        if key not in self._outlines:
            self._outlines[key] = outline(self._ground.files[path], old=old)
        return self._outlines[key]

    def _covering(self, claim: Claim, by_model: bool) -> set[Dismissal]:
        finding = claim.finding
        first, quoted = finding.line or 0, len(claim.placed.code) or 1
        # Another model may quote more or less of the dismissed lines, but all must still be there.
        anchors = {
            self._id(claim, by_model, start, count)
            for count in self._lengths
            for start in (range(first - count + 1, first + quoted) if by_model else [first])
        }
        by_rule = bool(finding.rule) and not by_model
        return {
            dismissal
            for anchor in anchors
            for dismissal in self._dismissals.get(anchor, ())
            if dismissal.path in (None, finding.path)
            and (
                by_rule
                or not (dismissal.title or dismissal.detail)
                or self._restates(claim, dismissal)
            )
        }

    def _restates(self, claim: Claim, other: Dismissal | Finding) -> bool:
        """When in doubt, no: an issue shown again costs less than a bug hidden."""
        said = replace(claim.finding, title=other.title, detail=other.detail)
        same_title = said.title == claim.finding.title and terms(said.title) & claim.telling
        if same_title or said == claim.finding:
            return True
        earlier = claim_of(claim.placed._replace(finding=said))
        if other_kind(claim, earlier) or about_other_things(claim, earlier, 0):
            return False
        if claim.title_kinds & earlier.title_kinds:
            return True

        lines = self._outline(claim) if claim.placed.code else {}
        first = claim.finding.line or 0
        around = (lines[n].text for n in range(first - AROUND, first + AROUND + 1) if n in lines)
        topic = COMMON | claim.code_terms | terms(" ".join(around))

        def vector(of: Claim) -> Vector:
            return unit(
                {
                    t: (TITLE if t in of.title else 1) * (TOPIC if t in topic else 1)
                    for t in of.terms
                }
            )

        needed = SAME_CLAIM if lines else 2 * SAME_CLAIM  # Without the code, the topic is unknown.
        shared = (earlier.words & claim.words) - topic
        return len(shared) >= 2 and cosine(vector(earlier), vector(claim)) >= needed
