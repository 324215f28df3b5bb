"""How alike two findings are, by their words and by their places."""

from collections import Counter
from collections.abc import Iterable, Mapping
from math import hypot, log

from msgspec import Struct
from msgspec.structs import replace

from moot.findings import Finding
from moot.synthesis.ground import Placed, squeeze
from moot.synthesis.words import COMMON, terms

TITLE = 1.5
"""The weight of a term in the title, where one in the detail has 1."""
WEAK = 0.75
"""The weight of a term that any review uses, or that only repeats the quoted code."""
QUOTED = 0.5
NEAR = 5
"""Lines."""
FAR = 15
SAME_LINES = 2.0
"""What it multiplies the likeness of the words by, to be on the same lines."""
NEAR_LINES = 1.3
NIT = 0.7
"""The same, for severities two or more steps apart."""

Vector = Mapping[str, float]


class Claim(Struct, frozen=True, kw_only=True):
    """A placed finding, reduced to what it is compared by."""

    placed: Placed
    title: frozenset[str]
    terms: frozenset[str]
    """Of the title and the detail."""
    code: str
    code_terms: frozenset[str]
    path: str
    first: int
    last: int
    """Lines of the new file; 0 if unknown."""
    vector: Vector = {}

    @property
    def finding(self) -> Finding:
        return self.placed.finding

    @property
    def place(self) -> tuple[str, int, int]:
        return self.path, self.first, self.last


def claim_of(placed: Placed) -> Claim:
    finding = placed.finding
    code = "\n".join(line.text for line in placed.code) or finding.quote or ""
    title = terms(finding.title)
    first = placed.line or 0
    return Claim(
        placed=placed,
        title=title,
        terms=title | terms(finding.detail) or frozenset([finding.title.casefold()]),
        code=squeeze(code),
        code_terms=terms(code),
        path=(finding.path or "").removeprefix("./"),
        first=first,
        last=first + code.strip().count("\n") if first and not finding.removed else first,
    )


def weighted(claims: Iterable[Claim], among: Iterable[Claim] = ()) -> list[Claim]:
    """The claims with unit vectors, in which a term counts for less the more of `among` use it."""
    distinct = {(claim.finding.reviewer, claim.place, claim.terms) for claim in among}
    counts = Counter(term for *_, used in distinct for term in used)

    def vector(claim: Claim) -> Vector:
        weights = {
            # Damped, as if there were ten more claims about other things.
            term: log(1 + (len(distinct) + 10) / counts.get(term, 1))
            * (TITLE if term in claim.title else 1.0)
            * (WEAK if term in COMMON else 1.0)
            * (QUOTED if term in claim.code_terms else 1.0)
            for term in sorted(claim.terms)  # A sum of floats depends on its order.
        }
        return unit(weights)

    return [replace(claim, vector=vector(claim)) for claim in claims]


def unit(weights: Vector) -> Vector:
    length = hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


def cosine(a: Vector, b: Vector) -> float:
    return sum(weight * b[term] for term, weight in a.items() if term in b)


def gap(a: Claim, b: Claim) -> float | None:
    """Lines between two claims: 0 if they overlap, infinite across files, None if unknown."""
    if a.path != b.path:
        return float("inf") if a.path and b.path else None
    if not (a.first and b.first):
        return None
    lines = max(a.first - b.last, b.first - a.last, 0)
    if lines > NEAR:
        return lines if a.placed.grounded and b.placed.grounded else None
    # Line numbers that no change has corrected are often a little off.
    unchecked = not (a.placed.code and b.placed.code)
    return 0 if unchecked and a.code and a.code == b.code else lines


def closeness(a: Claim, b: Claim) -> float:
    """The factor for place. It never stands in for words: one line can hold two bugs."""
    lines = gap(a, b)
    if lines is None:
        return 1.0
    if lines == 0:
        return SAME_LINES
    if a.code and a.code == b.code and a.placed.grounded and b.placed.grounded:
        return 0.0  # One mistake, made twice.
    if lines > FAR:
        return float(a.title != b.title and (_refers(a, b) or _refers(b, a)))
    return NEAR_LINES if lines <= NEAR else 1.0


def _refers(a: Claim, b: Claim) -> bool:
    """Whether one claim speaks of the other's code, as when a cause and its effect lie apart."""
    return not a.terms.isdisjoint(b.code_terms - a.code_terms - COMMON)


def likeness(a: Claim, b: Claim, words: float) -> float:
    """The cosine of two findings' words, adjusted for their places and severities."""
    place = closeness(a, b)
    # A check's wording is fixed and short, so one word in common is much.
    if (
        not (a.finding.rule or b.finding.rule)
        and words < 0.6
        and len(a.terms & b.terms - COMMON) < 2
    ):
        place = min(place, 0.25)
    apart = abs(a.finding.severity.rank - b.finding.severity.rank) > 1
    return words * place * (NIT if apart else 1.0)
