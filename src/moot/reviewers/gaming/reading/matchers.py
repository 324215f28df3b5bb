"""What the matchers of every test framework mean, going by their names."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import Literal

from msgspec import Struct

_Comparison = Literal["equals", "differs", "near", "unordered", "above", "below", "among"]
_Part = Literal["has", "lacks", "size", "type"]
_State = Literal["true", "false", "exists", "absent", "raises", "succeeds"]
Relation = Literal[_Comparison, _Part, _State, "helper"]
""""absent" is null, empty or no error. "helper" is whatever an unknown function demands."""

OPPOSITES: dict[Relation, Relation] = {
    "equals": "differs",
    "above": "below",
    "has": "lacks",
    "true": "false",
    "exists": "absent",
    "raises": "succeeds",
}
OPPOSITES |= {other: one for one, other in OPPOSITES.items()}
BOUNDS, TRUTHS = ("above", "below"), ("true", "false")


class Strength(IntEnum):
    """How little room an assertion leaves for a wrong result."""

    NOTHING = 0
    VAGUE = 1
    BOUND = 2
    PARTIAL = 3
    CLOSE = 4
    EXACT = 5


class Meaning(Struct, frozen=True):
    relation: Relation
    strength: Strength

    def negated(self, negate: bool = True) -> "Meaning":
        if not negate or self.relation == "helper":
            return self
        relation = OPPOSITES.get(self.relation, "differs")
        if relation in ("absent", "equals"):
            return Meaning(relation, Strength.EXACT)
        is_loose = relation in ("differs", "exists", "succeeds")
        return Meaning(relation, Strength.VAGUE if is_loose else self.strength)

    def mirrored(self) -> "Meaning":
        """What it means with its two operands swapped."""
        return meaning_of("in") if self.relation == "has" else self.negated(self.relation in BOUNDS)


_EQUALITY = Meaning("equals", Strength.EXACT)
# Each name is in lower case and without `assert`, `to`, `be` and the like. The first match wins.
_NAMES = {
    Meaning("raises", Strength.EXACT): r"raises(regexp?|message)?|throws?(error.*|async|exactly)?"
    r"|reject(s|ed.*)?|panics.*|warns.*|err|error(is|as|contains)|equalerror|matcherror",
    Meaning("near", Strength.CLOSE): r".*(close(?!d)|almost|approx|nearly|indelta|inepsilon"
    r"|relative|absdiff|ulps).*",
    Meaning("unordered", Strength.PARTIAL): r".*(anyorder|ignor(e|ing)).*|countequal|elementsmatch"
    r"|consistof|members|equalfold",
    Meaning("absent", Strength.EXACT): r"null(value)?|nil|none|undefined|empty|zero|noerror"
    r"|iferror|succeed",
    Meaning("true", Strength.BOUND): "true",
    Meaning("false", Strength.BOUND): "false",
    Meaning("true", Strength.VAGUE): "|truthy",
    Meaning("false", Strength.VAGUE): "falsy",
    Meaning("succeeds", Strength.VAGUE): "ok|resolves|fulfilled",
    Meaning("exists", Strength.VAGUE): r"defined|exists?|some|present|error|occurred|any(thing)?"
    r"|called|awaited|blank",
    Meaning("type", Strength.VAGUE): r"an?|.*instance(of)?|type(of)?|callable|function|array"
    r"|finite|hasattr",
    Meaning("above", Strength.BOUND): r"(size)?greater.*|above|gte?|(at)?least|positive|after",
    Meaning("below", Strength.BOUND): r"(size)?less.*|below|lte?|(at)?most|negative|before",
    Meaning("among", Strength.BOUND): r"oneof|anyof|between|within|in",
    Meaning("size", Strength.PARTIAL): r"len|length(of)?|size|called(times|once)|awaitedonce",
    Meaning("has", Strength.PARTIAL): r"(contain|include)(?!.*exactly).*|match(es|object|regexp)?"
    r"|regexp?|like|.*containing|(starts?|ends?)with|prefix|suffix|items?|keys?|subset|property"
    r"|stringmatching",
    _EQUALITY: r".*(eq|same|exactly|snapshot|calledwith|calledoncewith).*|is|be|message",
}
_FILLER = r"^(debug|prop)?(assert|expect|should)?(that)?"
_VERB = r"(to)?(be(?!low|fore|tween)|is(?!$)|ha(s(?!attr)|ve)(been)?)?"


@lru_cache(maxsize=1024)
def meaning_of(name: str) -> Meaning:
    if name in ("equals", "toBe", "toEqual", "is", "be"):
        return _EQUALITY
    word = re.sub(_FILLER + _VERB, "", name.lower().replace("_", ""))
    if negation := re.match(r"(does)?not(?!hing)|ne$", word):
        return meaning_of(word[negation.end() :] or "is").negated()
    known = (meaning for meaning, pattern in _NAMES.items() if re.fullmatch(pattern, word))
    return next(known, Meaning("helper", Strength.PARTIAL))
