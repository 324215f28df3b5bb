"""What the matchers of every test framework mean, going by their names."""

import re
from enum import Enum, IntEnum, auto
from functools import lru_cache

from msgspec import Struct

from moot.reviewers.gaming.reading.patterns import any_word


class Strength(IntEnum):
    """How little room an assertion leaves for a wrong result."""

    NOTHING = 0
    VAGUE = 1
    BOUND = 2
    PARTIAL = 3
    CLOSE = 4
    EXACT = 5


class Relation(Enum):
    EQUALS = auto()
    DIFFERS = auto()
    NEAR = auto()
    UNORDERED = auto()
    ABOVE = auto()
    BELOW = auto()
    AMONG = auto()
    HAS = auto()
    LACKS = auto()
    SIZE = auto()
    TYPE = auto()
    TRUE = auto()
    FALSE = auto()
    EXISTS = auto()
    ABSENT = auto()
    """Null, empty, or no error."""
    RAISES = auto()
    SUCCEEDS = auto()
    HELPER = auto()
    """Whatever a helper or an unknown matcher demands."""


class Meaning(Struct, frozen=True):
    relation: Relation
    strength: Strength

    def negated(self) -> "Meaning":
        if self.relation is Relation.HELPER:
            return self
        relation = OPPOSITES.get(self.relation, Relation.DIFFERS)
        if relation in (Relation.ABSENT, Relation.EQUALS):
            return Meaning(relation, Strength.EXACT)
        loose = relation in (Relation.DIFFERS, Relation.EXISTS, Relation.SUCCEEDS)
        return Meaning(relation, Strength.VAGUE if loose else self.strength)

    def mirrored(self) -> "Meaning":
        """What it means with its two operands swapped."""
        if self.relation is Relation.HAS:
            return Meaning(Relation.AMONG, Strength.BOUND)
        return self.negated() if self.relation in BOUNDS else self


BOUNDS = (Relation.ABOVE, Relation.BELOW)
TRUTHS = (Relation.TRUE, Relation.FALSE)
OPPOSITES = {
    Relation.EQUALS: Relation.DIFFERS,
    Relation.ABOVE: Relation.BELOW,
    Relation.HAS: Relation.LACKS,
    Relation.TRUE: Relation.FALSE,
    Relation.EXISTS: Relation.ABSENT,
    Relation.RAISES: Relation.SUCCEEDS,
}
OPPOSITES |= {other: one for one, other in OPPOSITES.items()}
EQUALITY = Meaning(Relation.EQUALS, Strength.EXACT)
UNKNOWN = Meaning(Relation.HELPER, Strength.PARTIAL)

# Each name is in lower case and without `assert`, `to`, `be` and the like. The first match wins.
_NAMES = {
    Meaning(Relation.RAISES, Strength.EXACT): any_word(
        r"raises(regexp?|message)? throws?(error.*|async|exactly)? reject(s|ed.*)?",
        r"panics.* warns.* err error(is|as|contains) equalerror matcherror",
    ),
    Meaning(Relation.NEAR, Strength.CLOSE): any_word(
        r".*(close(?!d)|almost|approx|nearly|indelta|inepsilon|relative|absdiff|ulps).*"
    ),
    Meaning(Relation.UNORDERED, Strength.PARTIAL): any_word(
        r".*anyorder.* countequal elementsmatch consistof members .*ignor(e|ing).* equalfold"
    ),
    Meaning(Relation.ABSENT, Strength.EXACT): any_word(
        r"null(value)? nil none undefined empty zero noerror iferror succeed"
    ),
    Meaning(Relation.TRUE, Strength.BOUND): "true",
    Meaning(Relation.FALSE, Strength.BOUND): "false",
    Meaning(Relation.TRUE, Strength.VAGUE): "|truthy",
    Meaning(Relation.FALSE, Strength.VAGUE): "falsy",
    Meaning(Relation.SUCCEEDS, Strength.VAGUE): "ok|resolves|fulfilled",
    Meaning(Relation.EXISTS, Strength.VAGUE): any_word(
        r"defined exists? some present error occurred any(thing)? called awaited blank"
    ),
    Meaning(Relation.TYPE, Strength.VAGUE): any_word(
        r"an? .*instance(of)? type(of)? callable function array finite hasattr"
    ),
    Meaning(Relation.ABOVE, Strength.BOUND): any_word(
        r"(sizegreater|greater).* above gte? (at)?least positive after"
    ),
    Meaning(Relation.BELOW, Strength.BOUND): any_word(
        r"(sizeless|less).* below lte? (at)?most negative before"
    ),
    Meaning(Relation.AMONG, Strength.BOUND): any_word(r"oneof anyof between within in"),
    Meaning(Relation.SIZE, Strength.PARTIAL): any_word(
        r"len length(of)? size called(times|once) awaitedonce"
    ),
    Meaning(Relation.HAS, Strength.PARTIAL): any_word(
        r"(contain|include)(?!.*exactly).* match(es|object|regexp)? regexp? like .*containing",
        r"(starts?|ends?)with prefix suffix items? keys? subset property stringmatching",
    ),
    EQUALITY: any_word(r".*(eq|same|exactly|snapshot|calledwith|calledoncewith).* is be message"),
}
_FILLER = r"(debug|prop)?(assert|expect|should)?(that)?"
_VERB = r"(to)?(be(?!low|fore|tween)|is(?!$)|ha(s(?!attr)|ve)(been)?)?"
_NEGATION = r"(does)?not(?!hing)|ne$"


@lru_cache(maxsize=1024)
def meaning_of(name: str) -> Meaning:
    if name in ("equals", "toBe", "is", "be", "assertIs"):
        return EQUALITY
    word = re.sub(f"^{_FILLER}{_VERB}", "", name.lower().replace("_", ""))
    if negation := re.match(_NEGATION, word):
        return meaning_of(word[negation.end() :] or "is").negated()
    return next((m for m, pattern in _NAMES.items() if re.fullmatch(pattern, word)), UNKNOWN)
