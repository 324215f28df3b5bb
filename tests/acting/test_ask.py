"""`moot ask`."""

import pytest

from support.council import AFTER, OFF_BY_ONE, found, looks_up, results_of, text_of
from support.server import Response, chat_completion

TOKEN = "ghp_" + "uXpKc3Rv8Lq2ZtYw7NbMd5HsJf9GaE4oVi1T"


@pytest.fixture
def ask(cli, shop, models):
    """Reviews with these options, and gives a function that asks about the first issue."""

    def review(*options, **more):
        models.findings = {"a": found(OFF_BY_ONE), "b": found()}
        issues = cli("review", *options, "--format", "json", **more).json["issues"]

        def question(script, *words):
            models.server.received.clear()
            models.server.script = script
            return cli("ask", issues[0]["id"], *(words or ["Why?"]))

        return question

    return review


@pytest.mark.parametrize("view", ["work", "staged", "branch"])
@pytest.mark.parametrize("edited", [False, True])
def test_the_finder_reads_the_reviewed_code(ask, shop, models, view, edited):
    shop.git("checkout", "-qb", "topic")
    {"work": shop.write, "staged": shop.stage, "branch": shop.commit}[view]({"new.py": "n = 1\n"})
    question = ask("-m", "openai:b", "-m", "openai:a", *["--staged"] * (view == "staged"))
    if edited:
        shop.commit({"shop.py": "LATER\n", "new.py": None})
    calls = [("read", {"path": "shop.py", "side": side}) for side in ("new", "old")]
    result = question(looks_up(*calls, ("list", {}), then={"answer": "Line 3."}))
    assert (result.code, result.out) == (0, "Line 3.\n")
    assert {it.json["model"] for it in models.server.received} == {"a"}
    new, old, names = results_of(models.server.received[-1])
    assert "len(items) + 1" in new
    assert "range(len(items)):" in old
    assert "new.py" in names
    assert OFF_BY_ONE["detail"] in text_of(models.server.received[0])


def test_secrets_and_escapes_pass_neither_way(ask, models):
    result = ask("-m", "openai:a")(lambda _: chat_completion(f"\x1b[2J{TOKEN}"), f"Is {TOKEN} it?")
    assert "Is MASKED_SECRET" in text_of(models.server.received[0])
    assert result.out.startswith("\\x1b[2J")
    assert TOKEN not in result.out


def test_a_patchs_seat_gets_its_diff_and_no_tools(ask, shop, models):
    question = ask("-m", "openai:a", "-", stdin=shop.git("diff").encode())
    assert "of a patch" in question(lambda _: chat_completion("Yes.")).err
    (request,) = models.server.received
    assert "len(items) + 1" in text_of(request)
    assert "tools" not in request.json


def test_the_reviews_limits_and_settings_hold(ask, shop, models, tmp_path):
    settings = tmp_path / "settings.toml"
    settings.write_text(models.seat("a", input_price=1, output_price=1, max_output_tokens=1000))
    question = ask("-m", "a", "--config", settings, "--no-tools")
    assert question(lambda _: chat_completion("Yes.")).code == 0
    assert "tools" not in models.server.received[0].json
    assert "past the cap" in question(None, "Why?", "--max-cost", "0.00001").err
    settings.write_text(models.seat("a"))
    assert "have changed" in question(None).err
    assert not models.server.received


def test_a_seat_whose_trust_was_taken_back_is_not_asked(ask, cli, shop, models):
    shop.write({"moot.toml": models.seat("a")})
    cli("trust")
    question = ask("-m", "a")
    cli("trust", "--revoke")
    assert "moot trust" in question(None).err
    assert not models.server.received


def test_an_open_issues_finder_need_not_have_sat_last(ask, cli, shop):
    shop.git("checkout", "-qb", "topic")
    question = ask("-m", "openai:a")
    assert cli("review").code == 1
    assert question(lambda _: chat_completion("Yes.")).out == "Yes.\n"


def test_a_failed_seat_is_no_answer(ask):
    result = ask("-m", "openai:a")(lambda _: Response({"error": {"message": "No."}}, 401))
    assert (result.code, result.out) == (3, "")


def test_a_built_in_has_nobody_to_ask(ask, shop):
    shop.write({"shop.py": f'{AFTER}token = "{TOKEN}"\n'})
    result = ask()(None)
    assert result.code == 2
    assert "secrets, a built-in check" in result.err
