"""Risk, the cache, limits and the dry run."""

import asyncio

import pytest

from moot.models.base import SeatError
from moot.models.budget import SpendingCap
from support.council import OFF_BY_ONE, THREE, found, text_of
from support.server import Response, chat_completion

PERMISSION = "def can_edit(user, page):\n    return user.is_admin or user.id == page.owner\n"


@pytest.fixture
def configure(tmp_path):
    def write(text):
        (tmp_path / "council.toml").write_text(text)
        return "--config", tmp_path / "council.toml"

    return write


@pytest.fixture
def four(configure):
    names = ["gpt-5", "gpt-4o", "qwen3", "llama4"]
    return configure(f"[councils]\ndefault = {[f'openai:{name}' for name in names]}")


@pytest.mark.parametrize(
    ("path", "before", "after", "seated", "said"),
    [
        ("README.md", "Teh end\n", "The end\n", [], "trivial"),
        ("a.py", "go = x < 3\n", "go = x > 3\n", ["gpt-5", "qwen3"], "ordinary"),
        (
            "a.py",
            PERMISSION,
            PERMISSION.replace("==", "!="),
            ["gpt-4o", "gpt-5", "llama4", "qwen3"],
            "risky",
        ),
    ],
)
def test_the_council_is_convened_by_risk(
    cli, repo, models, four, path, before, after, seated, said
):
    repo.commit({path: before})
    repo.write({path: after})
    result = cli("review", *four)
    assert (result.code, models.names()) == (0, seated)
    assert said in result.out


def test_named_seats_sit_even_for_a_typo(cli, repo, models):
    repo.write({"README.md": "The end\n"})
    cli("review", *THREE)
    assert models.names() == ["a", "b", "c"]


def test_each_risk_adds_its_questions(cli, repo, models):
    repo.write({"reward.py": "def compute_reward(state):\n    return state.speed\n"})
    brief = cli("review", "-m", "openai:a", "--show-brief").out
    assert "laziest way to score" in brief
    assert "Migrations:" not in brief


def test_a_repeat_makes_no_call(cli, shop, models):
    models.findings["a"] = found(OFF_BY_ONE)
    first = cli("review", *THREE, "--format", "json").json
    calls = len(models.server.received)
    second = cli("review", *THREE, "--format", "json").json
    assert len(models.server.received) == calls == 5
    assert second["issues"] == [issue | {"seen_before": True} for issue in first["issues"]]
    assert [seat["cost"] for seat in second["reviewers"]] == [0] * 5
    cli("review", *THREE, "--no-cache")
    assert len(models.server.received) == 10


def test_failures_are_not_cached(cli, shop, models):
    models.findings["a"] = "Fine by me."
    assert cli("review", "-m", "openai:a").code == 3
    del models.findings["a"]
    assert cli("review", "-m", "openai:a").code == 0


def test_a_dry_run_needs_no_key_and_never_calls_unknown_free(cli, shop, models):
    seats = ("-m", "anthropic:claude-sonnet-4-5", "-m", "openai:a")
    known, unknown = cli("review", *seats, "--dry-run", "--format", "json").json["reviewers"]
    assert known["cost"] > 0
    assert (unknown["cost"], unknown["calls"]) == (None, 1)
    assert "price unknown" in cli("review", *seats, "--dry-run").out
    assert not models.server.received


def test_limits_refuse_before_any_call(cli, shop, models, configure):
    assert "--max-tokens" in cli("review", *THREE, "--max-tokens", 100).err
    assert "unknown" in cli("review", *THREE, "--max-cost", 5).err
    dear = configure(models.seat("a", input_price=10, output_price=50))
    result = cli("review", *dear, "--max-cost", 0.01)
    assert (result.code, models.server.received) == (2, [])
    assert "past the cap" in result.err


def priced(models, *names):
    # A call costs $1 for the 100 tokens that the server reports, and $2 at worst.
    price = {"input_price": 0, "output_price": 10_000, "max_output_tokens": 200}
    return "".join(models.seat(name, **price) for name in names)


def test_the_cap_counts_cross_checks(cli, shop, models, configure):
    models.findings["a"] = found(OFF_BY_ONE)
    settings = configure(priced(models, "a", "b"))
    result = cli("review", *settings, "--max-cost", 3.5, "--format", "json")
    assert (result.code, models.names(), models.names("rulings")) == (1, ["a", "b"], [])
    assert sum(seat["cost"] for seat in result.json["reviewers"]) == pytest.approx(2)
    assert any("--max-cost" in note for note in result.json["notes"])


def test_the_cap_counts_retries(cli, shop, models, configure):
    models.findings["a"] = lambda _: Response({}, 504, {"Retry-After": "0"})
    result = cli("review", *configure(priced(models, "a")), "--max-cost", 4.5)
    assert (result.code, len(models.asked())) == (3, 2)


def test_a_call_waits_for_others_to_turn_out_cheaper():
    async def spend():
        budget = SpendingCap(3)
        await budget.hold(2)
        second = asyncio.create_task(budget.hold(2))
        await asyncio.sleep(0)
        assert not second.done()
        budget.settle(2, 0.5)
        await second
        budget.settle(2, None)
        with pytest.raises(SeatError, match="cap"):
            await budget.hold(1)

    asyncio.run(spend())


def module(number, lines):
    steps = (
        f"    value_{number}_{n} = transform(rows[{n}], scale={n})\n" for n in range(lines - 1)
    )
    return f"def job_{number}(rows):\n{''.join(steps)}"


def test_a_big_change_is_read_whole_and_alike_by_every_seat(cli, repo, models):
    repo.commit({"README.md": "x\n"})
    repo.stage({f"pkg/job_{number}.py": module(number, 146) for number in range(62)})
    diff = repo.git("diff", "--cached")
    assert cli("review", "-m", "openai:a", "-m", "openai:b").code == 0
    a, b = (
        sorted(text_of(it) for it in models.asked() if it.json["model"] == name) for name in "ab"
    )
    assert a == b
    assert len(a) > 1
    read = [line.partition(" + ")[2] for part in a for line in part.splitlines() if " + " in line]
    added = [line[1:] for line in diff.splitlines() if line[0] == "+" and line[:3] != "+++"]
    assert sorted(read) == sorted(added)
    assert sum(map(len, a)) < 2 * len(diff)


def test_quorum_holds_for_each_part(cli, repo, models, configure):
    repo.write({f"job_{number}.py": module(number, 100) for number in range(4)})
    models.findings["a"] = lambda request: chat_completion(
        "Hm." if "value_2_50 " in text_of(request) else found()
    )
    result = cli("review", *configure(models.seat("a", window=10_000)), "--format", "json")
    assert result.code == 3
    assert [file["path"] for file in result.json["files"] if file["skipped"]] == [
        "job_2.py",
        "job_3.py",
    ]


def test_a_line_too_long_for_the_window_is_not_cut_silently(cli, repo, models, configure):
    repo.write({"a.py": f"x = [{'1, ' * 9000}]\n", "b.py": "y = 1\n"})
    result = cli("review", *configure(models.seat("a", window=10_000)), "--format", "json")
    assert result.code == 3
    assert "too long" in result.json["files"][0]["skipped"]
