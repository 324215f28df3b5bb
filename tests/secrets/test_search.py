"""What the search remembers from one text must not hide a secret in the next."""

import random
import string

import pytest

from moot.secrets import mask_file
from moot.secrets.literals import Literals
from moot.secrets.looks import Look, is_at_least, look
from moot.secrets.search import Search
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


def test_an_edited_text_loses_no_secret_that_a_fresh_search_finds():
    draw, found = random.Random(0), 0
    for _ in range(300):
        search, style = Search(), draw.choice([Style.CODE, Style.SETTINGS])
        plain = [f"{draw.choice(PIECES[-3:])} {number}" for number in range(20)]
        lines = draw.choices(PIECES + plain + [""] * 30, k=150)
        search.find("\n".join(lines), style)
        at = draw.randrange(len(lines))
        lines[at : at + draw.randrange(30)] = draw.choices([*PIECES, ""], k=draw.randrange(3))
        fresh = find("\n".join(lines), style)
        assert {*fresh} <= {*search.find("\n".join(lines), style)}
        found += len(fresh)
    assert found > 1000


@pytest.mark.parametrize("name", ["passwords", "items"])
def test_a_secret_far_down_a_list_is_found_on_the_side_that_had_it(name):
    draw, search = random.Random(1), Search()
    keys = [f'"Winter{draw.randrange(10**4, 10**5)}!",\n\n' for _ in range(200)]
    search.find("".join([f"{name} = [", *keys[:150], *keys[151:]]), Style.CODE)
    assert len(search.find("".join(["passwords = [", *keys]), Style.CODE)) == 200


def test_the_quick_judgement_agrees_with_the_full_one():
    draw = random.Random(2)
    for alphabet in (string.ascii_letters, string.ascii_lowercase, string.printable[:66]):
        for value in ("".join(draw.choices(alphabet, k=8 + n % 16)) for n in range(2000)):
            for least in (Look.CHOSEN, Look.RANDOM):
                assert is_at_least(value, least) == (look(value) >= least), value


def test_a_declared_name_is_left_unless_it_is_also_a_literal():
    code = "const error429 = new Error();\nauth.mockRejectedValue(error429);\n"
    assert mask_file("a.ts", code) == code
    assert "error429" not in mask_file("notes.md", code)
    assert "error429" not in mask_file("a.ts", code.partition("\n")[2])
    assert "error429" not in mask_file("a.ts", f'{code}login("ops", "error429");\n')


def test_literals_are_found_once_across_the_edges_of_chunks():
    text = "é\ud800abab" * 30_000
    starts = [start for start, _ in Literals(["aba", "bab"]).find(text)]
    assert starts == [at + offset for at in range(0, len(text), 6) for offset in (2, 3)]
