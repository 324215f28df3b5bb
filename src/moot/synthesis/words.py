"""Reduces a finding's wording to the terms that say what it is about."""

import re
from collections import Counter

# Emphasis, certainty and appeals to authority: taken out of a claim before a cross-check.
CONFIDENT = """
absolutely alarmingly assuredly blatant blatantly catastrophic catastrophically certainly clearly
conclusively confidently critically dangerously decidedly definitely definitively demonstrably
egregious emphatically evidently extremely frankly glaring gravely highly honestly hugely
importantly incredibly indeed indisputably inevitably obvious obviously plainly provably really
seriously severely surely terribly totally truly unambiguously undeniable undeniably undoubtedly
unmistakably unquestionably urgently utterly very
"""
_EMPTY = """
a about above actually additionally after again against all already also although always am an and
another any anything are as aspect at attention basically be because been before being believe
below best between both broadly bug but by can cannot careful carefully case cause caused causes
causing certain code completely concern confidence confident confirmed consider consideration
considered context could course critical currently did do does doesn doing don doubt due during
each either else end especially essentially even ever every expert fact fix fixed for from further
furthermore general generally given good guarantee guaranteed had has have having hence here how
however i if immediately important in indeed instead into is isn issue issues it its itself just
kind lead leading leads let like likely line lines major make makes making matter may maybe me mean
meaning means mention mentioned mentioning might more moreover most much must my need needs no nor
not note noted noting now of on once one only onto or other otherwise our out over overall own
particular particularly percent perhaps please point possible possibly potential potentially
practice probably problem quite rather real regard respect resulting said same say serious several
severe shall should significant simply since so some something sort speaking still such sure than
that the their them then there therefore these they thing things think this those though through
thus to too trust under until up upon urgent us use used uses using various verified via was way we
well were what when where whether which while who whole why will with within without won worth
would yet you your
"""
_IGNORED = frozenset((CONFIDENT + _EMPTY).split())

_NAME = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]{1,2}")
_ENDING = re.compile(r"(?<=...)(?:ations?|ating|ate[ds]?|ions?|ing|ed|ly|ies|ied|es|[ey]|(?<!s)s)$")


def terms(text: str) -> Counter[str]:
    """Word stems, with each compound identifier counted whole and in its parts."""
    found: Counter[str] = Counter()
    for name in _NAME.findall(text):
        if name.lower() in _IGNORED:
            continue
        parts = [part.lower() for part in _PART.findall(name)]
        if len(parts) > 1:
            found["".join(parts)] += 1
        for part in parts:
            if part not in _IGNORED:
                found[_ENDING.sub("", part)] += 1
    return found
