"""What a reply says beside its findings. Other seats are asked whether it reports a defect."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

# Text made only of these phrases isn't worth asking about. A phrase that is missing here is simply
# asked about, so the list needn't grow.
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
# A program may add `"version": "1.2"`, but these say how its run went.
_OUTCOME_KEYS = ("status", "result", "verdict", "ok", "success", "complete")
_FINDING_KEYS = ("findings", "title", "severity")


def stray_remarks(prose: str, fields: Iterable[tuple[str, Any]], from_model: bool) -> str:
    """The prose and the unknown fields, unedited, if they may say something."""
    said = [
        json.dumps({key: value}, ensure_ascii=False)
        for key, value in fields
        if _may_matter(key, value, from_model)
    ]
    return "\n".join([*([] if _is_courtesy(prose) else [prose]), *said])


def _may_matter(key: str, value: Any, any_word: bool) -> bool:
    """Unless `any_word` may matter, a single word or number is taken for a program's label."""
    any_word = any_word or key.lower() in _FINDING_KEYS
    if isinstance(value, Mapping):
        return any(_may_matter(name, inner, any_word) for name, inner in value.items())
    if isinstance(value, list):
        return any(_may_matter(key, inner, any_word) for inner in value)
    if value is None or (isinstance(value, str) and _is_courtesy(value)):
        return False
    if any_word or (isinstance(value, str) and " " in value):
        return True
    return key.lower() in _OUTCOME_KEYS and value not in (True, "pass", "success")


def _is_courtesy(text: str) -> bool:
    rest = re.sub(rf"\b({'|'.join(_COURTESIES)})\b", "", text.lower()) if text else ""
    return not rest.strip(" \t\r\n.,:!`*#")
