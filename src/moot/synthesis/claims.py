"""Reduces a finding to what it is compared by: its terms and its place."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from math import hypot, inf, log

from msgspec import Struct

from moot.findings import Finding
from moot.synthesis.ground import Placed, squeeze
from moot.synthesis.words import terms

QUOTED = 0.5
"""The weight of a term from the quoted code, which another defect there would use as well."""
UNSHARED = 10
"""How many terms of a detail count if nobody else uses them. Length must not undo agreement."""
NEAR = 5
"""Lines. Reviewers cite one defect this far apart."""

_IDENTIFIER = re.compile(r"`[^`]*+`|\b[a-z][a-z\d]*+[A-Z_]\w++")

Vector = Mapping[str, float]


class IndexedFinding(Struct, frozen=True, kw_only=True):
    finding: Finding
    placed: Placed
    title: frozenset[str]
    terms: frozenset[str]
    """Of the title and the detail."""
    code: str
    code_terms: frozenset[str]
    names: frozenset[str]
    """The terms that refer to code: those of the quote, and identifiers in the title."""
    path: str
    first: int
    last: int
    """Lines of the new file; 0 if unknown."""

    @property
    def place(self) -> tuple[str, int, int]:
        return self.path, self.first, self.last

    @property
    def rank(self) -> int:
        return self.finding.severity.rank


def claim_of(placed: Placed) -> IndexedFinding:
    finding = placed.finding
    code = "\n".join(line.text for line in placed.code) or finding.quote or ""
    detail, code_terms, first = terms(finding.detail), terms(code), placed.line or 0
    # Under a title such as "Logic error", the detail says what is wrong.
    title = terms(finding.title) or detail or frozenset([finding.title.casefold()])
    return IndexedFinding(
        finding=finding,
        placed=placed,
        title=title,
        terms=title | detail | terms(finding.rule or ""),
        code=squeeze(code),
        code_terms=code_terms,
        names=code_terms | terms(" ".join(_IDENTIFIER.findall(finding.title))),
        path=(finding.path or "").replace("\\", "/").removeprefix("./"),
        first=first,
        last=first + code.strip().count("\n") if first and not finding.removed else first,
    )


def vectors(claims: Sequence[IndexedFinding]) -> list[Vector]:
    """TF-IDF vectors of length 1, in which each term counts once."""
    users = Counter(term for claim in claims for term in claim.terms)
    rarity = {n: 1 + log((1 + len(claims)) / (1 + n)) for n in set(users.values())}

    def vector(claim: IndexedFinding) -> Vector:
        unshared = sorted(term for term in claim.terms - claim.title if users[term] == 1)
        # In order, because a sum of floats depends on it.
        weights = {
            term: rarity[users[term]] * (QUOTED if term in claim.code_terms else 1)
            for term in sorted(claim.terms.difference(unshared[UNSHARED:]))
        }
        length = hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}

    return [vector(claim) for claim in claims]


def cosine(a: Vector, b: Vector) -> float:
    return sum(weight * b[term] for term, weight in a.items() if term in b)


def gap(a: IndexedFinding, b: IndexedFinding) -> float | None:
    """Lines between two claims: 0 if they overlap, infinite across files, None if unknown."""
    # Paths and line numbers that no change has corrected are often a little off.
    unchecked = not (a.placed.code and b.placed.code)
    if a.path != b.path:
        if not (a.path and b.path):
            return None
        if not (unchecked and (a.path.endswith(f"/{b.path}") or b.path.endswith(f"/{a.path}"))):
            return inf
    if not (a.first and b.first):
        return None
    lines = max(a.first - b.last, b.first - a.last, 0)
    if lines > NEAR:
        return lines if a.placed.grounded and b.placed.grounded else None
    return 0 if unchecked and a.code and a.code == b.code else lines
