"""How alike two findings are, by their words and by their places."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from math import hypot, inf, log

from msgspec import Struct
from msgspec.structs import replace

from moot.findings import Finding
from moot.synthesis.ground import Placed, squeeze
from moot.synthesis.words import COMMON, FAULTS, terms

# Weights of a term, where one in the detail has 1.
TITLE = 1.5
QUOTED = 0.4
"""It only repeats the code, as a different bug on that line would."""
UNSHARED = 15
"""How many terms of a detail count if nobody else uses them. Length must not undo agreement."""

# Distances in lines, and what they multiply the cosine of the words by.
NEAR = 5
FAR = 15
SAME_LINES = 2.0
NEAR_LINES = 1.3

NIT = 0.7
"""The factor for severities two or more steps apart."""
ECHO = 0.7
"""The cosine above which two titles say the same, however ordinary their words."""
HINT = 0.14
"""The least cosine granted to a finding that names the fault in a rule's own terms."""

Vector = Mapping[str, float]


class Claim(Struct, frozen=True, kw_only=True):
    """A placed finding, reduced to what it is compared by."""

    placed: Placed
    title: frozenset[str]
    terms: frozenset[str]
    """Of the title and the detail."""
    telling: frozenset[str]
    """The terms that come neither from the code nor from any review at all."""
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
    title, code_terms = terms(finding.title), terms(code)
    if finding.rule:  # Its id names the fault, and its message quotes the code.
        fault = terms(finding.rule)
        title |= fault
        code_terms = code_terms.union(*map(terms, re.findall("`[^`]*`", finding.title))) - fault
    said = title | terms(finding.detail) or frozenset([finding.title.casefold()])
    first = placed.line or 0
    return Claim(
        placed=placed,
        title=title,
        terms=said,
        telling=said - COMMON - code_terms,
        code=squeeze(code),
        code_terms=code_terms,
        path=(finding.path or "").removeprefix("./"),
        first=first,
        last=first + code.strip().count("\n") if first and not finding.removed else first,
    )


def weighted(claims: Iterable[Claim], among: Iterable[Claim]) -> list[Claim]:
    """The claims with unit vectors, in which a term counts for less the more of `among` use it."""
    distinct = {(claim.finding.reviewer, claim.place, claim.terms) for claim in among}
    counts = Counter(term for *_, used in distinct for term in used)

    def weight(term: str, claim: Claim) -> float:
        # Damped, as if there were ten more claims about other things.
        rarity = log(1 + (len(distinct) + 10) / counts.get(term, 1))
        emphasis = TITLE if term in claim.title else 1.0
        return rarity * emphasis * (QUOTED if term in claim.code_terms else 1.0)

    def vector(claim: Claim) -> Vector:
        unshared = sorted(term for term in claim.terms - claim.title if counts[term] <= 1)
        return unit({t: weight(t, claim) for t in claim.terms.difference(unshared[UNSHARED:])})

    return [replace(claim, vector=vector(claim)) for claim in claims]


def unit(weights: Vector) -> Vector:
    """Scaled to length 1, with the terms in order, since a sum of floats depends on its order."""
    ordered = sorted(weights.items())
    length = hypot(*(weight for _, weight in ordered))
    return {term: weight / length for term, weight in ordered}


def cosine(a: Vector, b: Vector) -> float:
    return sum(weight * b[term] for term, weight in a.items() if term in b)


def title_cosine(a: Claim, b: Claim) -> float:
    if a.title == b.title:
        return float(bool(a.title) or a.finding.title == b.finding.title)
    return cosine(*(unit({term: claim.vector[term] for term in claim.title}) for claim in (a, b)))


def gap(a: Claim, b: Claim) -> float | None:
    """Lines between two claims: 0 if they overlap, infinite across files, None if unknown."""
    if a.path != b.path:
        return inf if a.path and b.path else None
    if not (a.first and b.first):
        return None
    lines = max(a.first - b.last, b.first - a.last, 0)
    if lines > NEAR:
        return lines if a.placed.grounded and b.placed.grounded else None
    # Line numbers that no change has corrected are often a little off.
    unchecked = not (a.placed.code and b.placed.code)
    return 0 if unchecked and a.code and a.code == b.code else lines


def likeness(a: Claim, b: Claim, words: float) -> float:
    """The cosine of two findings' words, adjusted for their places and severities.

    Place never stands in for words: one line can hold two bugs.
    """
    lines = gap(a, b)
    place = _closeness(a, b, lines)
    if not place:
        return 0.0
    steps = abs(a.finding.severity.rank - b.finding.severity.rank)
    if (a.finding.rule and a.telling & b.terms) or (b.finding.rule and b.telling & a.terms):
        words = max(words, HINT)
    elif _by_chance(a, b, same_lines=lines == 0) and title_cosine(a, b) < ECHO:
        return 0.0
    return words * place * (NIT if steps > 1 else 1.0)


def _by_chance(a: Claim, b: Claim, *, same_lines: bool) -> bool:
    """Whether what two findings share is too little to be more than a common subject."""
    shared = (a.terms & b.terms) - COMMON
    if shared.isdisjoint(a.title | b.title):  # Details can share boilerplate.
        return True
    if same_lines and shared & FAULTS:
        return False
    if a.telling and b.telling:
        shared &= a.telling | b.telling
    return len(shared) < 2


def _closeness(a: Claim, b: Claim, lines: float | None) -> float:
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
    return not a.telling.isdisjoint(b.code_terms)
