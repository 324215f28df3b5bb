import re

import pytest

from support.council import OFF_BY_ONE, THREE, found

HOSTILE = "[bold red]x[/] :smile: \x1b]0;title\x07 \x9b2J \u202e\n::error::forged ##[group]"


def test_a_review_reads_at_80_columns_without_escapes(cli, shop, models):
    fixed = OFF_BY_ONE | {"fix": "    for index in range(len(items)):"}
    models.findings = {"a": found(fixed), "b": found(fixed)}
    out = cli("review", *THREE).out
    assert max(map(len, out.splitlines())) <= 80
    assert "\x1b" not in out
    for expected in (
        "Review of uncommitted work",
        "shop.py:3",
        "2 votes, 2 families: openai:a, openai:b",
        "  > 3 + for index in range(len(items) + 1):\n    4       result +=",
        "Fix: for index in range(len(items)):",
        "BLOCK 1 issue blocks",
        "3,000 tokens in, 300 out, price unknown",
    ):
        assert expected in out


@pytest.mark.parametrize("colour", [False, True])
def test_untrusted_text_stays_text(cli, repo, models, monkeypatch, colour):
    if colour:
        monkeypatch.setenv("FORCE_COLOR", "1")
    path = "[red]\x1b[2J.py"
    repo.write({path: f"x = '{HOSTILE}'\n"})
    hostile = dict.fromkeys(["title", "detail", "fix"], HOSTILE)
    models.findings["a"] = found(hostile | {"path": path, "line": 1})
    for out in (cli("review", "-m", "openai:a").out, cli("show").out):
        assert ("\x1b[" in out) == colour
        plain = re.sub(r"\x1b\[[\d;]*m", "", out)
        assert "[bold red]x[/] :smile:" in plain
        assert not re.search("[\x1b\x07\x9b\u202e]|##\\[", plain)
        assert not re.search(r"(?m)^\s*::", plain)


def test_no_color_is_honoured(cli, shop, models, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("NO_COLOR", "1")
    models.findings["a"] = found(OFF_BY_ONE)
    assert not re.search(r"\x1b\[[\d;]*[349]\d", cli("review", "-m", "openai:a").out)


@pytest.mark.parametrize("columns", [50, 64, 80, 100])
def test_a_command_is_never_wrapped(cli, shop, models, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    models.findings["a"] = found(OFF_BY_ONE)
    out = cli("review", "-m", "openai:a").out
    assert columns - 20 < max(map(len, out.splitlines())) <= columns
    assert re.search(r'`moot dismiss \w+ --why "..."`', out)
