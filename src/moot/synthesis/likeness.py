"""Whether two findings report one defect, by their words and their places."""

from moot.synthesis.claims import NEAR, IndexedFinding, TfIdf, gap

NEAR_FACTOR = 1.5
"""Most findings on one line are one defect. Place only scales, since some are not."""
RESTATED = 0.175
"""The cosine of two claims alone at which they say the same. Lower, dismissals hide more."""


def trust_in_words(a: IndexedFinding, b: IndexedFinding) -> float:
    """What the cosine of two claims is multiplied by."""
    if a.title.isdisjoint(b.terms) and b.title.isdisjoint(a.terms):
        return 0  # Details can share boilerplate.
    if (lines := gap(a, b)) is None:
        return 1
    if lines <= NEAR:
        # Ratings that differ by two steps cancel the factor, since they suggest two defects.
        return _more_than_chance(a, b) * NEAR_FACTOR / (1 + abs(a.rank - b.rank) / 4)
    # Far apart, they are one only as cause and effect, and then one speaks of the other's code.
    mentions = (not x.code_terms.isdisjoint(y.terms - y.code_terms) for x, y in ((a, b), (b, a)))
    return any(mentions) and not nested(a, b)


def differ(a: IndexedFinding, b: IndexedFinding) -> bool:
    """Whether two claims can't share an issue, however many words they share."""
    lines = gap(a, b)
    if lines and a.placed.grounded and b.placed.grounded and nested(a, b) and _like_code(a, b):
        return True  # One mistake, made twice.
    if abs(a.rank - b.rank) > 1 and not _contained(a, b):
        return True  # Or a nit would be a second vote for a bug, and spare it the cross-check.
    near = lines is not None and lines <= NEAR
    return about_other_names(a, b) or (near and _swaps_a_part(a, b, unless=1))


def restates(a: IndexedFinding, b: IndexedFinding) -> bool:
    """Whether two claims about the same code say the same. Stricter than merging: in doubt, no."""
    if a.terms == b.terms:
        return True
    if differ(a, b) or _swaps_a_part(a, b, unless=3):
        return False
    # Each speaks of code that the other doesn't: in a title, or with no code in common.
    named_a, named_b = (claim.terms & (a.names | b.names) for claim in (a, b))
    only_a, only_b = named_a - named_b, named_b - named_a
    if only_a and only_b and (only_a & a.title or only_b & b.title or only_a == named_a):
        return False
    return _more_than_chance(a, b) and TfIdf([a, b]).cosine(0, 1) >= RESTATED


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


def _swaps_a_part(a: IndexedFinding, b: IndexedFinding, *, unless: int) -> bool:
    """Whether the titles are one sentence with a part swapped, unless so many other terms agree.

    As "Token is exposed in the URL" and "Token is not encoded in the URL".
    """
    topic = a.title & b.title
    if _contained(a, b) or 2 * len(topic) <= max(len(a.title), len(b.title)):
        return False
    return len((a.terms & b.terms) - topic - a.names - b.names) < unless


def _like_code(a: IndexedFinding, b: IndexedFinding) -> bool:
    shared, either = a.code_terms & b.code_terms, a.code_terms | b.code_terms
    return bool(a.code) and (a.code == b.code or 2 * len(shared) > len(either))
