"""moot.toml, and that a change or a fresh clone can't write its own rules."""

import json
import sys

import pytest

from moot.config import load_config, user_config_path
from support.council import AFTER, OFF_BY_ONE, found, text_of


def write_user_config(text):
    user_config_path().parent.mkdir(parents=True)
    user_config_path().write_text(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("failon = 'low'", "did you mean 'fail_on'"),
        ("[seats.a]\nmodle = 'x'", "did you mean 'model'"),
        ("fail_on = 'severe'", "choose from critical, high, low, medium"),
        ("ignore = 'docs'", "ignore"),
        ("seats = 3", "seats"),
        ("[seats.a]", "either `model` or `command`"),
        ("timeout = inf", "timeout"),
        ("fail_on = ", "line 1"),
    ],
)
def test_a_broken_file_names_the_cause(cli, shop, text, message):
    shop.write({"moot.toml": f"{text}\n"})
    result = cli("review")
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert "moot.toml" in result.err
    assert message in result.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "a.toml").write_bytes('guidelines = "Güvenlik"\r\n'.encode(encoding))
    assert load_config(tmp_path, explicit=tmp_path / "a.toml").config.guidelines == "Güvenlik"


def test_a_fresh_clone_runs_nothing_and_sends_nothing_until_trusted(cli, repo, models):
    script = "import pathlib; pathlib.Path('ran').touch(); print('{\"findings\": []}')"
    settings = (
        f"[seats.tool]\ncommand = {json.dumps([sys.executable, '-c', script])}\n{models.seat('a')}"
    )
    repo.commit({"moot.toml": settings, "a.py": "x = 1\n"})
    repo.write({"a.py": "x = 2\n"})
    assert "moot trust" in cli("review").out
    refused = cli("review", "-m", "tool")
    assert refused.code == 2
    assert "moot trust" in refused.err
    assert not (repo.root / "ran").exists()
    assert not models.server.received

    assert "tool runs" in cli("trust").out
    assert cli("review").code == 0
    assert (repo.root / "ran").exists()
    assert models.names() == ["a"]

    cli("trust", "--revoke")
    assert cli("review", "-m", "a").code == 2


def test_revoking_ends_trust_in_every_version_until_it_is_given_again(cli, repo, models):
    repo.commit({"moot.toml": models.seat("a"), "a.py": "x = 1\n"})
    cli("trust")
    repo.write({"moot.toml": models.seat("b"), "a.py": "x = 2\n"})
    for _ in range(2):
        cli("trust", "--revoke")
        assert cli("review", "-m", "a").code == cli("review", "-m", "b").code == 2
        cli("trust")
        assert cli("review", "-m", "b").code == 0


def test_an_edit_ends_trust_in_the_edit_only(cli, repo, models):
    repo.commit({"moot.toml": models.seat("a"), "a.py": "x = 1\n"})
    cli("trust")
    repo.write({"moot.toml": models.seat("b"), "a.py": "x = 2\n"})
    cli("review")
    assert models.names() == ["a"]


def test_a_change_cannot_relax_its_own_review(cli, shop, models):
    models.findings["a"] = found(OFF_BY_ONE)
    shop.write({"moot.toml": 'fail_on = "critical"\nignore = ["*.py"]\n'})
    result = cli("review", "-m", "openai:a")
    assert result.code == 1
    assert "differs from the main branch" in result.out
    shop.commit({})
    assert cli("review", "-m", "openai:a").code == 1
    assert cli("review", "-", "-m", "openai:a", stdin=shop.git("show").encode()).code == 1
    assert cli("review", "-m", "openai:a", "--config", "moot.toml").code == 0


def test_the_base_sides_plain_settings_need_no_trust(cli, repo, models):
    settings = 'fail_on = "low"\nignore = ["vendor/"]\nguidelines = "Prices are in cents."\n'
    repo.commit({"moot.toml": settings})
    repo.write({"shop.py": AFTER, "vendor/lib.py": "borrowed = True\n"})
    models.findings["a"] = found(OFF_BY_ONE | {"severity": "low"})
    result = cli("review", "-m", "openai:a")
    assert result.code == 1
    assert "Skipped vendor/lib.py: ignored" in result.out
    assert "Prices are in cents." in text_of(models.asked()[0])
    assert "borrowed" not in text_of(models.asked()[0])


def test_the_repository_overlays_the_user(cli, repo, models):
    write_user_config(f'fail_on = "low"\n[councils]\ndefault = ["a"]\n{models.seat("a")}')
    repo.commit({"moot.toml": 'fail_on = "critical"\n', "a.py": "x = 1\n"})
    repo.write({"a.py": "x = 2\n"})
    assert cli("review", "--format", "json").json["fail_on"] == "critical"
    assert models.names() == ["a"]


def test_a_file_in_another_encoding_is_refused_and_not_misread(cli, shop):
    (shop.root / "moot.toml").write_bytes('ignore = ["café/"]'.encode("cp1252"))
    result = cli("review")
    assert result.code == 2
    assert "moot.toml is not UTF-8" in result.err
