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
a about above absolute accordingly actually additionally addressed addressing advisable advise
advised after again against agree agrees all already also although always am an and another any
anything are as aspect aspects at attention attentively aware basically be because been before being
believe below best between both broadly bug bugs but by can cannot careful carefully case cause
caused causes causing certain closer code codebase completely concern concerning concerns conclusion
confidence confident confirmed consequences consequently consider considerable consideration
considerations considered considering context convinced could course critical crucial currently
deeply defect defects deserves detailed did disaster do does doesn doing don doubt due during each
effectively either else emphasise emphasize end especially essence essential essentially even ever
every exhaustive experience experienced expert extensive fact fix fixed flaw flaws for from
fundamental fundamentally further furthermore general generally given good guarantee guaranteed had
has have having hence here how however huge i ideally if immediately impact impacts implication
implications importance important in indeed industry instead into investigate investigation is isn
issue issues it its itself just kind kindly lead leading leads let like likely line lines look
maintainability major make makes making manner massive matter may maybe me mean meaning means
mention mentioned mentioning might mind more moreover most much must my naturally need needs
nevertheless no non nonetheless nor not notably note noted noteworthy noting now of on once one only
onto opinion or other otherwise our out over overall own paramount particular particularly percent
perhaps perspective please point possible possibly potential potentially practice practices probably
problem professional prudent quality quite rather readability real recommend recommendation
recommended regard regarding regardless reiterate relevant reliability respect resulting review
reviewed reviewer reviewing risk risks robust robustness said same say seem seems serious several
severe shall should significant significantly similarly simply since so some something somewhat sort
speaking specifically still stress strongly substantial such suggest summary sure take taken than
that the their them then there therefore these they thing things think this thorough thoroughly
those though through thus to too trust ultimately unacceptable under until up upon urgent us use
used uses using various verified via vital warrant warrants was way we well were what when where
whether which while who whole why will with within without won worth worthwhile would yet you your
"""
# The commonest function words of German, Spanish, French, Portuguese, Italian, Dutch and Russian.
_FOREIGN = """
als auf aus bei das dass dem den der des die durch ein eine einer für ist kann kein keine mit nicht
und von wenn werden wird zu con cuando de del en es esta está la las lo los para por puede que se
si sin un una au aux avec ce dans du est et le les ne pas peut pour qui sans sur une ao com da dos
em na não pode sem um uma che della di il nel per può senza bij een het niet op van voor wordt без
для если из как может на не нет по при что это
"""
# Found in reviews of any code, so two findings that share one have little in common.
_COMMON = """
add allow behavior behaviour break call change check condition contain create data error exist fail
failure file function get handle include incorrect inconsistent logic method missing never new
pass proper require result return run security set silently test user value variable vulnerability
wrong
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
_IGNORED = frozenset(
    (CONFIDENT + _EMPTY + _FOREIGN).split() + list("degmst")
)  # Bits of "e.g.", "it's".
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
        elif (len(part) > 1 or len(parts) == 1) and part not in _IGNORED and not part.isdigit():
            stem = _stem(part)
            found.append(_MEANS.get(stem, stem))
    return tuple(found)


COMMON = terms(_COMMON)
