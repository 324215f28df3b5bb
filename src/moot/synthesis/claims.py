"""Reduces a finding to what it is compared by: weighted terms, kinds of defect and a place."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from math import hypot, inf, log

from msgspec import Struct
from msgspec.structs import replace

from moot.findings import Finding
from moot.synthesis.ground import Placed, squeeze
from moot.synthesis.kinds import kinds
from moot.synthesis.words import COMMON, terms

# Weights of a term, where one in the detail has 1.
TITLE = 1.5
QUOTED = 0.5
"""It only repeats the code, as a different bug on that line would."""
UNSHARED = 15
"""How many terms of a detail count if nobody else uses them. Length must not undo agreement."""
UNSEEN = 4
"""Rarity is judged as if there were this many more claims, about other things."""
NEAR = 5
"""Lines."""

_NAMES = re.compile(r"`[^`]*+`|\b[a-z][a-z\d]*+[A-Z_]\w++")
"""Code within prose: in backticks, camelCase or snake_case."""

Vector = Mapping[str, float]


class Claim(Struct, frozen=True, kw_only=True):
    finding: Finding
    placed: Placed
    gravity: int
    """The rank of its severity."""
    title: frozenset[str]
    terms: frozenset[str]
    """Of the title and the detail. Both sets include the kinds."""
    words: frozenset[str]
    """The terms, less kinds and those found in any review at all."""
    telling: frozenset[str]
    """The words that don't come from the code."""
    subject: frozenset[str]
    """The terms of the title that name something in the code."""
    title_kinds: frozenset[str]
    kinds: frozenset[str]
    code: str
    code_terms: frozenset[str]
    path: str
    first: int
    last: int
    """Lines of the new file; 0 if unknown."""
    vector: Vector = {}
    title_vector: Vector = {}

    @property
    def place(self) -> tuple[str, int, int]:
        return self.path, self.first, self.last


def claim_of(placed: Placed) -> Claim:
    finding = placed.finding
    code = "\n".join(line.text for line in placed.code) or finding.quote or ""
    headline = finding.title
    if terms(headline) <= COMMON and not finding.rule:  # "Logic error" says nothing.
        headline = f"{headline} {finding.detail}"
    title, title_kinds, code_terms = terms(headline), kinds(headline), terms(code)
    named = terms(" ".join(_NAMES.findall(headline)))
    subject = title & code_terms | named
    if finding.rule:  # Its id names the fault, and its message quotes the code.
        fault = terms(finding.rule)
        title, title_kinds = title | fault, title_kinds | kinds(finding.rule)
        code_terms = (code_terms | named) - fault
    said = title | terms(finding.detail) or frozenset([finding.title.casefold()])
    all_kinds = title_kinds | kinds(finding.detail)
    first = placed.line or 0
    return Claim(
        finding=finding,
        placed=placed,
        gravity=finding.severity.rank,
        title=title | title_kinds,
        terms=said | all_kinds,
        words=said - COMMON,
        telling=said - COMMON - code_terms,
        subject=subject,
        title_kinds=title_kinds,
        kinds=all_kinds,
        code=squeeze(code),
        code_terms=code_terms,
        path=(finding.path or "").replace("\\", "/").removeprefix("./"),
        first=first,
        last=first + code.strip().count("\n") if first and not finding.removed else first,
    )


def weighted(claims: Iterable[Claim], among: Iterable[Claim]) -> list[Claim]:
    """The claims with unit vectors, in which a term counts for less the more of `among` use it."""
    distinct = {(claim.finding.reviewer, claim.place, claim.terms) for claim in among}
    counts = Counter(term for *_, used in distinct for term in used)
    rarity = [log(1 + (len(distinct) + UNSEEN) / max(n, 1)) for n in range(len(distinct) + 1)]

    def with_vectors(claim: Claim) -> Claim:
        unshared = sorted(term for term in claim.terms - claim.title if counts[term] <= 1)
        weights = {
            term: rarity[counts[term]]
            * (TITLE if term in claim.title else 1.0)
            * (QUOTED if term in claim.code_terms else 1.0)
            for term in claim.terms.difference(unshared[UNSHARED:])
        }
        title = unit({term: weights[term] for term in claim.title})
        return replace(claim, vector=unit(weights), title_vector=title)

    return [with_vectors(claim) for claim in claims]


def unit(weights: Vector) -> Vector:
    """Scaled to length 1, with the terms in order, since a sum of floats depends on its order."""
    ordered = sorted(weights)
    length = hypot(*[weights[term] for term in ordered])
    return {term: weights[term] / length for term in ordered}


def cosine(a: Vector, b: Vector) -> float:
    return sum([weight * b[term] for term, weight in a.items() if term in b])


def title_cosine(a: Claim, b: Claim) -> float:
    if a.title == b.title:
        return float(bool(a.title) or a.finding.title == b.finding.title)
    return cosine(a.title_vector, b.title_vector)


def gap(a: Claim, b: Claim) -> float | None:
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
