"""What the search by names remembers from one text must not change what it finds in the next."""

import random

from moot.secrets import names
from moot.secrets.search import NameSearch
from moot.secrets.spans import Style, find

PIECES = [
    'password = "swordfish"',
    "password = (",
    '"hunter22")',
    "- name: DB_PASSWORD",
    "  value: Summer2024!",
    "token = lookup(request)",
    "Xk2$9fjQp7Lm",
    "the public",
    "key",
    "x" * 150,
    "def unrelated(argument): return argument",
]


class Forgetful:
    """Reads each whole text afresh."""

    cues, assigned = staticmethod(names.cues), staticmethod(names.assigned)

    def near(self, text, reaches):
        done = {}
        for start, end, least in reaches:
            at = max(start, 0, done.get(least, 0), done.get(names.Look.CHOSEN, 0))
            spans, done[least] = names.near(text, at, end, least)
            yield from spans


def test_an_edited_text_is_searched_as_though_it_were_new():
    draw, search, found = random.Random(0), NameSearch(), 0
    lines = draw.choices(PIECES + [""] * 4, k=120)
    for _ in range(150):
        lines[draw.randrange(len(lines))] = draw.choice([*PIECES, ""])
        text, style = "\n".join(lines), draw.choice([Style.CODE, Style.SETTINGS])
        spans = find(text, style, search)
        assert spans == find(text, style, Forgetful())
        found += len(spans)
    assert found > 1000
