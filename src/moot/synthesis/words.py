"""Reduces a finding's wording to the terms that say what it is about."""

import re
from functools import lru_cache
from itertools import pairwise

# English function words, then words that say only that something is wrong, or how surely.
_STOP_WORDS = """
a about above after again against all also although am an and another any are as at be because been
before being below between both but by can cannot could d did do does doing during each either else
even ever every for from further had has have having here how however i if in instead into is it its
itself just may me might more most much must my no nor not now of on once only onto or other our out
over own rather s same shall should since so some still such t than that the their them then there
therefore these they this those though through thus to too under until up upon us very via was we
were what when where whether which while who why will with within without would yet you your

bug certain certainly clearly critical defect definitely error issue likely logic missing obviously
possible potential potentially problem security serious severe undoubtedly
"""
_IGNORED = frozenset(_STOP_WORDS.split())
_PART = r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+"
_ENDING = r"(?<=...)(?:ing|ed|es|e|(?<!s)s)$"
_STEM_LENGTH = 6
"""Most roots fit in this, so it stems any language that inflects at the end of a word."""
_UNSPACED = "\u3000"
"""From here on in Unicode, scripts put no spaces between words, so pairs of characters count."""


def terms(text: str) -> frozenset[str]:
    """Word stems, and each identifier whole and in parts. A set, so that repeating adds nothing."""
    return frozenset().union(*map(_terms_of_name, re.findall(r"\w+", text)))


@lru_cache(maxsize=8192)
def _terms_of_name(name: str) -> tuple[str, ...]:
    parts = [part.lower() for part in re.findall(_PART, name)]
    found = ["".join(parts)] if len(parts) > 1 else []
    for part in parts:
        if part[-1] >= _UNSPACED:
            found += map("".join, pairwise(part))
        elif part not in _IGNORED and not part.isdigit():
            found.append(re.sub(_ENDING, "", part)[:_STEM_LENGTH])
    return tuple(found)
