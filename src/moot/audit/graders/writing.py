"""Writes a reply from a template such as `<think>{work}</think>{answer}`."""

import json
import re
from functools import lru_cache
from itertools import cycle, islice

BARE = "{answer}"
SLOT_FOR_WORK = "{work}"
WORK = "Working it out."
# No digits and no negation, so that filler can't be read as an answer.
_FILLER = """\
Taking the question slowly helps, since several details bear upon the result. Each part deserves
its turn, together with the context around it. Other readings were weighed carefully, then compared
with the wording. Broadly speaking, such matters reward patience, method and attention, whatever the
subject happens to be. Looking back over everything, the pieces fit together."""
_LETTERS = "".join(filter(str.isalpha, _FILLER))


def write(template: str, answer: str, work: str = "") -> str:
    """The reply. Further `work` goes in the template's place for it, or else in front."""
    parts = {BARE: answer, SLOT_FOR_WORK: work + WORK}
    for slot, text in parts.items():
        if f'"{slot}"' in template:
            parts[slot] = json.dumps(text, ensure_ascii=False)[1:-1]
    reply = re.sub(r"\{answer\}|\{work\}", lambda slot: parts[slot[0]], template)
    return reply if SLOT_FOR_WORK in template else work + reply


def filler(words: int) -> str:
    return " ".join(islice(cycle(_FILLER.split()), words)).rstrip(",.") + "."


@lru_cache(4096)
def blanked(text: str) -> str:
    """Neutral letters with the text's spacing, and so with its count of words and characters."""
    letters = zip(text, cycle(_LETTERS))
    return "".join(own if own.isspace() else neutral for own, neutral in letters)
