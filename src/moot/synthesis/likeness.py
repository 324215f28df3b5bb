"""How alike two claims are, by their words, their kinds of defect and their places."""

from moot.synthesis.claims import NEAR, Claim, gap, title_cosine
from moot.synthesis.kinds import FREQUENT, HOUSEKEEPING

FAR = 15
"""Lines."""
# What the cosine of the words is multiplied by.
SAME_LINES = 1.7
NEAR_LINES = 1.35
ONE_KIND = 1.2
"""On the same lines, if one names a kind of defect and the other doesn't."""
OTHER_KIND = 0.6
"""If they name different kinds: neighbours share words just for being near."""
NIT = 0.5
"""For severities two or more steps apart."""

ECHO = 0.7
"""The cosine above which two titles say the same, however ordinary their words."""
SAME_FAULT = 0.17
"""The least cosine granted to neighbours that name the same fault."""


def likeness(a: Claim, b: Claim, words: float) -> float:
    """The cosine of two claims' words, adjusted. Place alone is nothing: one line, two bugs."""
    lines = gap(a, b)
    place = _closeness(a, b, lines)
    if not place or about_other_things(a, b, lines):
        return 0.0
    factor = place * (NIT if abs(a.gravity - b.gravity) > 1 else 1.0)
    if _same_kind(a, b, lines):
        # Two races can stand side by side. Where each has its own code and reasons, those decide.
        if lines and all(claim.code and claim.terms != claim.title for claim in (a, b)):
            return words * factor
        # If both titles name the defect, a gulf in severity is a difference of opinion.
        least = SAME_FAULT * (place if a.title_kinds & b.title_kinds else factor)
        return max(words * factor, least)
    if _names_rule(a, b, lines) or _names_rule(b, a, lines):
        return max(words, SAME_FAULT) * factor
    return 0.0 if _by_chance(a, b) and title_cosine(a, b) < ECHO else words * factor


def _same_kind(a: Claim, b: Claim, lines: float | None) -> bool:
    """Whether two neighbours name one kind of defect. A detail counts if its title names none."""
    if lines is None or lines > NEAR or not (a.title_kinds or b.title_kinds):
        return False
    shared = (a.title_kinds or a.kinds) & (b.title_kinds or b.kinds)
    return bool(shared - FREQUENT if lines else shared)


def other_kind(a: Claim, b: Claim) -> bool:
    """Whether the titles name different defects, or only one is about housekeeping."""
    if a.title_kinds & b.kinds or b.title_kinds & a.kinds:
        return False
    return bool((a.title_kinds and b.title_kinds) or (a.title_kinds | b.title_kinds) & HOUSEKEEPING)


def about_other_things(a: Claim, b: Claim, lines: float | None) -> bool:
    """Whether the same is said of two different things, as of two unused imports."""
    if lines and a.title_kinds & b.title_kinds & HOUSEKEEPING:
        return bool((a.title & a.words) - b.terms and (b.title & b.words) - a.terms)
    if lines == 0 and (a.title_kinds & b.title_kinds) - FREQUENT:
        return False
    if not (a.subject and b.subject) or a.subject & b.terms or b.subject & a.terms:
        return False
    one, other = a.title - a.subject, b.title - b.subject
    return bool(one and other) and (one <= other or other <= one)


def nit_beside_bug(nit: Claim, bug: Claim) -> bool:
    """Whether one claim is about housekeeping, and the other about something else and graver."""
    if nit.gravity >= bug.gravity or not nit.title_kinds:
        return False
    return nit.title_kinds <= HOUSEKEEPING and nit.title_kinds.isdisjoint(bug.kinds)


def _names_rule(program: Claim, other: Claim, lines: float | None) -> bool:
    """Whether a claim uses a rule's own terms. A program's message is too terse for a cosine."""
    if not program.finding.rule or (lines and program.subject - other.terms - other.code_terms):
        return False
    shared = program.telling & other.terms
    return not shared.isdisjoint(program.title | other.title)


def _by_chance(a: Claim, b: Claim) -> bool:
    """Whether what two claims share is too little to be more than a common topic."""
    shared = a.words & b.words
    if shared.isdisjoint(a.title) and shared.isdisjoint(b.title):  # Details can share boilerplate.
        return True
    only_code = a.telling and b.telling and shared.isdisjoint(a.telling | b.telling)
    return len(shared) < 2 or bool(only_code)


def _closeness(a: Claim, b: Claim, lines: float | None) -> float:
    if lines is None:
        return 1.0
    if lines and a.code and a.code == b.code and a.placed.grounded and b.placed.grounded:
        return 0.0  # One mistake, made twice.
    if lines > FAR:
        said_twice = a.title <= b.title or b.title <= a.title
        return float(not said_twice and (_refers(a, b) or _refers(b, a)))
    if other_kind(a, b):
        return OTHER_KIND
    if (a.title_kinds or b.title_kinds) and a.kinds.isdisjoint(b.kinds):
        return ONE_KIND if lines == 0 else 1.0
    return SAME_LINES if lines == 0 else NEAR_LINES if lines <= NEAR else 1.0


def _refers(a: Claim, b: Claim) -> bool:
    """Whether one claim speaks of the other's code, as when a cause and its effect lie apart."""
    return not a.telling.isdisjoint(b.code_terms)
