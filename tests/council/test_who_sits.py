"""A council that is due either sits, or the review is incomplete."""

import pytest

from support.council import AFTER, BEFORE, OFF_BY_ONE, found
from support.server import Response

COUNCIL = '[councils]\ndefault = ["openai:a", "openai:b", "openai:c"]\n'
TOKEN = "ghp_" + "Zq8LmN3vB7xK2pR9tW4yH6jD1sF5gA0cE3uI"


@pytest.fixture
def team(repo):
    repo.commit({"moot.toml": COUNCIL, "a.py": "x = 1\n", "README.md": "Teh end\n"})
    repo.git("checkout", "-qb", "topic")
    repo.commit({"a.py": "x = 2\n"})
    return repo


def test_an_untrusted_council_is_incomplete_unless_none_was_due(cli, team, models):
    result = cli("review", "-f", "json")
    assert (result.code, models.server.received) == (3, [])
    assert "`moot trust`" in result.json["summary"]
    assert cli("review", "-m", "openai:a").code == 0
    team.commit({"moot.toml": None})
    assert cli("review").code == 3
    team.git("checkout", "-qb", "typo", "main")
    team.write({"README.md": "The end\n"})
    assert cli("review").code == 0


def test_a_council_without_keys_is_incomplete(cli, team, models, monkeypatch):
    cli("trust")
    monkeypatch.delenv("OPENAI_API_KEY")
    result = cli("review", "-f", "json")
    assert result.code == 3
    assert "OPENAI_API_KEY" in result.json["summary"]


def test_trust_follows_worktrees_and_survives_open_keys(cli, team, models, tmp_path, monkeypatch):
    cli("trust")
    team.git("checkout", "-q", "main")
    team.commit({"moot.toml": f'# Stricter.\nfail_on = "low"\n{COUNCIL}'})
    team.git("worktree", "add", "-q", str(tmp_path / "other"), "-b", "other")
    monkeypatch.chdir(tmp_path / "other")
    (tmp_path / "other/a.py").write_text("x = 3\n")
    report = cli("review", "-f", "json").json
    assert (report["verdict"], report["fail_on"], models.names()) == ("pass", "low", ["a", "b"])
    cli("trust", "--revoke")
    assert cli("review").code == 3


def test_a_forged_git_file_borrows_no_trust(cli, team, models, tmp_path, monkeypatch):
    cli("trust")
    team.git("worktree", "add", "-q", str(tmp_path / "other"), "-b", "other")
    (forged := tmp_path / "forged").mkdir()
    for name in (".git", "moot.toml", "README.md"):
        (forged / name).write_text((tmp_path / "other" / name).read_text())
    (forged / "a.py").write_text("x = 9\n")
    monkeypatch.chdir(forged)
    assert (cli("review").code, models.server.received) == (3, [])


def test_an_edit_to_open_keys_keeps_the_council_and_applies_nothing(cli, team, models):
    cli("trust")
    team.commit({"moot.toml": f'ignore = ["*.py"]\n{COUNCIL}', "shop.py": AFTER})
    models.findings = dict.fromkeys("abc", found(OFF_BY_ONE))
    assert cli("review").code == 1


def test_an_idle_seat_takes_the_place_of_one_that_fails(cli, team, models):
    cli("trust")
    models.findings["a"] = lambda _: Response({}, 401)
    report = cli("review", "-f", "json").json
    assert (report["verdict"], models.names()) == ("pass", ["a", "b", "c"])
    assert "openai:c took the place of openai:a, which failed." in report["notes"]
    models.findings["c"] = models.findings["a"]
    assert cli("review", "--no-cache").code == 3


def test_ordinary_code_never_gets_fewer_than_two_models(cli, team, models):
    team.write({"moot.toml": f'{COUNCIL}small = ["openai:c"]\n'})
    team.git("add", "-A")
    cli("trust")
    team.git("commit", "-qm", "Small")
    team.stage({"a.py": "x = 5\n"})
    cli("review", "--staged")
    assert models.names() == ["a", "c"]


def test_rules_come_from_main_and_not_from_an_earlier_commit(cli, repo):
    repo.commit({"a.py": BEFORE})
    repo.git("checkout", "-qb", "topic")
    repo.commit({"moot.toml": 'ignore = ["*"]\n'})
    repo.stage({"conf.py": f'TOKEN = "{TOKEN}"\n'})
    assert [cli("review", *how).code for how in (["--staged"], ["--base", "HEAD"], [])] == [1] * 3


@pytest.mark.parametrize("broken", ['fail_on = "HIGH"\n', "<<<<<<< HEAD\n"])
def test_broken_settings_on_main_can_be_mended_but_not_abused(cli, repo, broken):
    repo.commit({"moot.toml": broken})
    repo.git("checkout", "-qb", "topic")
    repo.commit({"a.py": "x = 1\n"})
    assert "on the main branch" in cli("review").err
    repo.commit({"moot.toml": 'ignore = ["*"]\n'})
    assert cli("review").code == 0
    repo.stage({"conf.py": f'TOKEN = "{TOKEN}"\n'})
    assert [cli("review").code, cli("review", "--staged").code] == [1, 1]


def test_a_broken_dismissal_on_main_stops_nobody(cli, repo):
    repo.commit({".moot-dismissals.jsonl": "# ours\n"})
    repo.write({"a.py": "x = 1\n"})
    result = cli("review")
    assert result.code == 0
    assert "broken at line 1" in result.out
