"""An accepted dismissal counts at once, and costs no call."""

import sys

import pytest

from moot.cli import run
from support.council import AFTER, INJECTION, OFF_BY_ONE, found

SEATS = '[councils]\ndefault = ["openai:a", "openai:b"]\n'


@pytest.fixture(autouse=True)
def council(models, shop, user_settings):
    user_settings(f'chair = "openai:b"\n{SEATS}')
    models.findings["a"] = found(OFF_BY_ONE, INJECTION)
    models.rulings["b"] = {
        "rulings": [{"claim": it, "stance": "confirm", "reason": "So it is."} for it in (1, 2)]
    }


@pytest.fixture
def user_settings():
    from moot.config import user_config_path

    user_config_path().parent.mkdir(parents=True)
    return user_config_path().write_text


@pytest.fixture
def accept(capsys, monkeypatch):
    def at_a_terminal(*arguments):
        with monkeypatch.context() as patched:
            patched.setattr(sys.stdin, "isatty", lambda: True)
            patched.setattr("click.confirm", lambda _: True)
            assert run(["dismiss", *arguments]) == 0
        capsys.readouterr()

    return at_a_terminal


def shown(cli):
    return cli("show", "--format", "json").json


def test_show_has_the_new_verdict(cli, accept):
    first, second = (it["id"] for it in cli("review", "--format", "json").json["issues"])
    accept(first, "--why", "Intended")
    assert shown(cli)["summary"].startswith("1 issue blocks")

    cli("dismiss", second, "--why", "An agent's word")
    assert shown(cli)["verdict"] == "block"
    accept(second)
    cli("dismiss", second, "--why", "Once more")
    report = shown(cli)
    assert (report["verdict"], report["summary"]) == ("pass", "No issues but 2 dismissed.")
    assert not any(issue["blocking"] for issue in report["issues"])


@pytest.mark.parametrize("view", ["work", "staged", "branch", "push", "later push"])
def test_the_next_review_calls_no_model(cli, shop, models, accept, view, tmp_path):
    if "push" in view:
        shop.git("init", "-q", "--bare", "-b", "main", str(tmp_path / "remote"))
        shop.git("remote", "add", "origin", str(tmp_path / "remote"))
        shop.git("push", "-q", "origin", "main")
    if view not in ("work", "staged"):
        shop.git("checkout", "-qb", "topic")
    theirs = "0" * 40
    if view == "later push":
        shop.git("stash", "-q")
        theirs = shop.commit({"other.py": "x = 1\n"})
        shop.git("push", "-q", "origin", "topic")
        shop.write({"shop.py": AFTER})

    def review():
        if view == "work":
            return cli("review")
        if view == "staged":
            shop.stage({})
            return cli("review", "--staged")
        tip = shop.commit({})
        if view == "branch":
            return cli("review", "--base", "main")
        refs = f"refs/heads/topic {tip} refs/heads/topic {theirs}\n".encode()
        return cli("hook", "run", "pre-push", "origin", tmp_path / "remote", stdin=refs)

    assert review().code == 1
    calls = len(models.server.received)
    for issue, code in zip(shown(cli)["issues"], (1, 0), strict=True):
        cli("confirm", issue["id"])
        accept(issue["id"], "--why", "Intended")
        assert review().code == code
        assert len(models.server.received) == calls
