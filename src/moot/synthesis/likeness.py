"""Whether two claims report one defect, by their words and their places."""

from moot.synthesis.claims import NEAR, IndexedFinding, cosine, gap, vectors

NEAR_BONUS = 0.5
"""The share by which nearness raises the cosine. Place alone is nothing: one line, two defects."""
FAR = 15
"""Lines. Beyond this, the same words are more likely the same mistake made again."""
RESTATED = 0.175
"""The cosine, between two claims alone, at which one says what the other says."""


def likeness(a: IndexedFinding, b: IndexedFinding, words: float) -> float:
    """The cosine of two claims' words, adjusted for their places."""
    if a.title.isdisjoint(b.terms) and b.title.isdisjoint(a.terms):
        return 0.0  # Details can share boilerplate.
    lines = gap(a, b)
    if lines is not None and lines <= NEAR:
        if not _more_than_chance(a, b):
            return words / (1 + NEAR_BONUS)
        return words * (1 + NEAR_BONUS / (1 + abs(a.rank - b.rank)))
    if lines and lines > FAR and (nested(a, b) or not (_mentions(a, b) or _mentions(b, a))):
        return 0.0
    return words


def differ(a: IndexedFinding, b: IndexedFinding) -> bool:
    """Whether two claims are two defects, however many words they share."""
    lines = gap(a, b)
    if lines and a.placed.grounded and b.placed.grounded and _twins(a, b):
        return True
    if about_other_names(a, b) or (abs(a.rank - b.rank) > 1 and not _contained(a, b)):
        return True
    return lines is not None and lines <= NEAR and _contrast(a, b, unless=1)


def restates(a: IndexedFinding, b: IndexedFinding) -> bool:
    """Whether two claims about the same code say the same. Stricter than merging: in doubt, no."""
    if a.terms == b.terms:
        return True
    if differ(a, b) or _contrast(a, b, unless=3):
        return False
    # Each speaks of code that the other doesn't: in a title, or with no code in common.
    named_a, named_b = (claim.terms & (a.names | b.names) for claim in (a, b))
    only_a, only_b = named_a - named_b, named_b - named_a
    if only_a and only_b and (only_a & a.title or only_b & b.title or only_a == named_a):
        return False
    return _more_than_chance(a, b) and cosine(*vectors([a, b])) >= RESTATED


def about_other_names(a: IndexedFinding, b: IndexedFinding) -> bool:
    """Whether the same is said of two things, as "`x` may be None" and "`y` may be None"."""
    return not _contained(a, b) and a.title - b.terms <= a.names and b.title - a.terms <= b.names


def nested(a: IndexedFinding, b: IndexedFinding) -> bool:
    """Whether one title only adds words to the other."""
    return a.title <= b.title or b.title <= a.title


def _contained(a: IndexedFinding, b: IndexedFinding) -> bool:
    """Whether either finding says all that is in the other's title."""
    return a.title <= b.terms or b.title <= a.terms


def _more_than_chance(a: IndexedFinding, b: IndexedFinding) -> bool:
    """Any two findings on the same code share its names, and often one more word."""
    return _contained(a, b) or len((a.terms & b.terms) - (a.code_terms & b.code_terms)) > 1


def _contrast(a: IndexedFinding, b: IndexedFinding, *, unless: int) -> bool:
    """Whether the titles are one sentence with a part swapped, unless so many other terms agree.

    As "Token is exposed in the URL" and "Token is not encoded in the URL".
    """
    topic = a.title & b.title
    if _contained(a, b) or 2 * len(topic) <= max(len(a.title), len(b.title)):
        return False
    return len((a.terms & b.terms) - topic - a.names - b.names) < unless


def _twins(a: IndexedFinding, b: IndexedFinding) -> bool:
    """Whether the quoted code is much the same, as when one mistake is made twice."""
    shared, either = a.code_terms & b.code_terms, a.code_terms | b.code_terms
    return bool(a.code) and (a.code == b.code or 2 * len(shared) > len(either))


def _mentions(a: IndexedFinding, b: IndexedFinding) -> bool:
    """Whether one claim speaks of the other's code, as when a cause and its effect lie apart."""
    return not b.code_terms.isdisjoint(a.terms - a.code_terms)
