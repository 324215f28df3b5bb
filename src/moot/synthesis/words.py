"""Reduces a finding's wording to the terms that say what it is about."""

import re
from functools import lru_cache
from itertools import chain, pairwise

# Emphasis and certainty, which are also taken out of a claim before a cross-check.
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
non not note noted noting now of on once one only onto or other otherwise our out over overall own
particular particularly percent perhaps please point possible possibly potential potentially
practice probably problem quite rather real regard respect resulting said same say serious several
severe shall should significant simply since so some something sort speaking still such sure than
that the their them then there therefore these they thing things think this those though through
thus to too trust under until up upon urgent us use used uses using various verified via was way we
well were what when where whether which while who whole why will with within without won worth
would yet you your
"""
# Found in reviews of any code, so two findings that share one have little in common.
_COMMON = """
add allow behavior behaviour break call change check condition contain create data error exist fail
failure file function get handle include incorrect inconsistent logic method missing never new
pass proper require result return run set silently test user value variable wrong
"""
# Different names for one kind of fault. Each row counts as its first word.
_SYNONYMS = """
null nil none nullable undefined npe nonetype
crash panic throw thrown raise exception
remove delete deletion removal drop dropped
skip skipped skipping disable xfail
secret credential
mock stub stubbed monkeypatch
assert assertion expectation
race concurrent concurrency concurrently
missing lack omit omitted absent
incorrect wrong
swallow suppress suppression silence
weaken weaker weak loosen looser relax widen lower lenient vacuous
"""
_GLUE = "a an any are be been being by is the was"
_NEGATIONS = "lack lacking lacks missing never no not t without"
_IGNORED = frozenset((CONFIDENT + _EMPTY).split())
_IN_PHRASES = dict.fromkeys((CONFIDENT + _GLUE).split(), "") | dict.fromkeys(
    _NEGATIONS.split(), "no"
)

_FOLDERS = re.compile(r"(?<![\w./-])(?:[\w.-]*+/)++(?=[\w-]++\.\w)")
_NAME = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_UNSPACED = "\u3000"
"""From here on in Unicode, scripts put no spaces between words."""
_STEM_LENGTH = 6
"""Cutting a word short finds its root in any language that inflects at the end."""
_INFLECTION = re.compile(r"(?<=...)(?:ing|ed|(?<!s)s)$|(?<=....)es?$")
_ENDING = re.compile(r"(?<=...)(?:ations?|ating|ate[ds]?|ions?|ing|ed|ly|ies|ied|es|[ey]|(?<!s)s)$")


def _stem(word: str) -> str:
    return _ENDING.sub("", word)[:_STEM_LENGTH]


_MEANS = {
    _stem(word): _stem(row[0]) for row in map(str.split, _SYNONYMS.splitlines()) for word in row
}


def terms(text: str) -> frozenset[str]:
    """Word stems, with each compound identifier both whole and in its parts.

    A set, so that saying a thing twice adds nothing.
    """
    names = _NAME.findall(_FOLDERS.sub("", text) if "/" in text else text)
    return frozenset().union(*map(_name_terms, names))


def phrasing(text: str) -> list[str]:
    """The words in order, so reduced that "is never closed" and "not closing" read the same."""
    return [*chain.from_iterable(map(_name_words, _NAME.findall(text)))]


@lru_cache(maxsize=8192)
def _name_words(name: str) -> tuple[str, ...]:
    parts = (part.lower() for part in _PART.findall(name))
    return tuple(filter(None, (_IN_PHRASES.get(p, _INFLECTION.sub("", p)) for p in parts)))


@lru_cache(maxsize=8192)
def _name_terms(name: str) -> tuple[str, ...]:
    parts = [part.lower() for part in _PART.findall(name)]
    found = ["".join(parts)] if len(parts) > 1 else []
    for part in parts:
        if part[-1] >= _UNSPACED:
            found += map("".join, pairwise(part))
        elif len(part) > 1 and part not in _IGNORED and not part.isdigit():
            stem = _stem(part)
            found.append(_MEANS.get(stem, stem))
    return tuple(found)


COMMON = terms(_COMMON)
