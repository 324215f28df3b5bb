"""Reduces a finding to what it is compared by: its terms and its place."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import fsum, inf, log, sqrt

from msgspec import Struct

from moot.findings import Finding
from moot.synthesis.ground import Placed, squeeze
from moot.synthesis.words import terms

NEAR = 5
"""Lines. Reviewers cite one defect this far apart."""
NEIGHBOURS = 16
"""More than a council has seats. To keep the cost linear, a finding is compared with no more
earlier ones than this, and an issue takes no more wordings."""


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
    rank: int
    """Of its severity."""
    place: tuple[str, int, int]
    """The path, and the first and last line in the new file; 0 if unknown."""


def claim_of(placed: Placed) -> IndexedFinding:
    finding = placed.finding
    code = "\n".join(line.text for line in placed.code) or finding.quote or ""
    detail, code_terms, first = terms(finding.detail), terms(code), placed.line or 0
    # Under a title such as "Logic error", the detail says what is wrong.
    title = terms(finding.title) or detail or frozenset([finding.title.casefold()])
    last = first + code.strip().count("\n") if first and not finding.removed else first
    identifiers = re.findall(r"`[^`]*+`|\b[a-z][a-z\d]*+[A-Z_]\w++", finding.title)
    return IndexedFinding(
        finding=finding,
        placed=placed,
        title=title,
        terms=title | detail | terms(finding.rule or ""),
        code=squeeze(code),
        code_terms=code_terms,
        names=code_terms | terms(" ".join(identifiers)),
        rank=finding.severity.rank,
        place=((finding.path or "").replace("\\", "/").removeprefix("./"), first, last),
    )


class TfIdf:
    """Compares some findings by their terms, each of which counts once."""

    def __init__(self, claims: Sequence[IndexedFinding]) -> None:
        self._terms = [claim.terms for claim in claims]
        self._users = Counter(term for terms in self._terms for term in terms)
        total = 1 + len(claims)
        self._squares = {t: (1 + log(total / (1 + n))) ** 2 for t, n in self._users.items()}
        self._lengths = [sqrt(self._weight(terms)) for terms in self._terms]

    def cosine(self, a: int, b: int) -> float:
        return self._weight(self._terms[a] & self._terms[b]) / (self._lengths[a] * self._lengths[b])

    def neighbours(self) -> Iterator[tuple[int, int]]:
        """Each finding with the earlier ones that share its rarest terms."""
        users: defaultdict[str, list[int]] = defaultdict(list)
        for index, own in enumerate(self._terms):
            found: set[int] = set()
            for term in sorted(own, key=lambda it: (self._users[it], it)):
                if room := NEIGHBOURS - len(found):
                    found.update(users[term][-room:])
                users[term].append(index)
            yield from ((other, index) for other in found)

    def _weight(self, terms: frozenset[str]) -> float:
        return fsum(map(self._squares.__getitem__, terms))


def gap(a: IndexedFinding, b: IndexedFinding) -> float | None:
    """Lines between two claims: 0 if they overlap, infinite across files, None if unknown."""
    (path_a, first_a, last_a), (path_b, first_b, last_b) = a.place, b.place
    # Paths and line numbers that no change has corrected are often a little off.
    unchecked = not (a.placed.code and b.placed.code)
    if path_a != path_b:
        if not (path_a and path_b):
            return None
        if not (unchecked and (path_a.endswith(f"/{path_b}") or path_b.endswith(f"/{path_a}"))):
            return inf
    if not (first_a and first_b):
        return None
    lines = max(first_a - last_b, first_b - last_a, 0)
    if lines > NEAR:
        return lines if a.placed.grounded and b.placed.grounded else None
    return 0 if unchecked and a.code and a.code == b.code else lines
