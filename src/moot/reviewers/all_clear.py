"""An empty list passes a change, so nothing else in the reply may say otherwise."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from moot.models.base import excerpt

# Patterns are left for `re` to compile on first use: a well-formed reply needs none.
_CHANGE = r"(the|this|these|your) (code )?(changes?|diff|code|patch)"
_FAULTS = r"(defects|issues|bugs|problems|findings)"
_COURTESIES = (
    r"(here|below)(['’]s| is| are) (my|the) (json |code )?"
    rf"(review|reply|response|answer|json|results?|findings|analysis)( of {_CHANGE})?",
    r"(after( a)?|i(['’]ve| have)?)( careful(ly)?)? review(ed|ing)?"
    rf"(( of)? {_CHANGE})?( carefully)?( and)?",
    r"(i )?(((found|see|there are) )?no|(did|do) ?n[o'’]t (find|see) any) "
    rf"{_FAULTS}( (were )?found| to report)?( (in|with|introduced by) {_CHANGE})?",
    rf"({_CHANGE} |everything )?looks? (good|fine|correct)( to me)?",
    r"let me know if you (need|want|have) (anything else|more details?|(any )?questions)",
    r"(i )?hope (this|that) helps",
    r"sure|ok|okay|certainly|of course|thanks|lgtm|review|result|((in|as) )?json( format)?",
)
_NOT_REVIEWED = (
    r"(?i)\b(sorry|refus(e|ed|al|ing)|declin(e|ed|ing)|truncated|cut off|timed out|too (long|large)"
    r"|(cannot|can['’]t|(could|did|will|was) ?n[o'’]t|won['’]t|unable to|not able to|failed to)"
    r" (be )?(review|read|see|access|analy[sz]|assess|assist|help|comply|process|complete|finish))"
    r"|^(error|fail(ed|ure)?|abort(ed)?|skipped|timeout|incomplete|inconclusive|partial"
    r"|block(ed)?|reject(ed)?|request.changes|changes.requested)$"
)
_BAD_NEWS = ("error", "errors", "refusal", "refused", "truncated", "title", "issues", "bugs")
_GOOD_NEWS = ("ok", "success", "complete", "completed", "reviewed", "approved")


def doubt_in(answers: Iterable[Mapping[str, Any]], prose: str, reply: str) -> str | None:
    """What speaks against empty answers: another of their keys, or the words around them."""
    for key, value in (item for answer in answers for item in answer.items()):
        if _is_news(key.lower(), value):
            return f"has more under {excerpt(key)!r}"
    if re.search(r"(?i)\b(here|below)\b|:$", reply.rpartition("}")[2]):
        return "it breaks off before what it announces"
    rest = re.sub(rf"\b({'|'.join(_COURTESIES)})\b", "", prose.lower()) if prose else ""
    return "its prose may say otherwise" if rest.strip(" \t\r\n.,:!`*#") else None


def _is_news(key: str, value: object) -> bool:
    """Whether a field reports a failure, or holds findings under another name."""
    if (key in _BAD_NEWS and value) or (key in _GOOD_NEWS and value is False):
        return True
    if isinstance(value, dict):
        return any(_is_news(name.lower(), inner) for name, inner in value.items())
    if isinstance(value, list):
        # A list of names, such as the files that were read, says nothing against the change.
        told = (isinstance(x, dict) or (isinstance(x, str) and " " in x) for x in value)
        return key != "cleared" and any(told)
    return isinstance(value, str) and re.search(_NOT_REVIEWED, value.strip()) is not None
