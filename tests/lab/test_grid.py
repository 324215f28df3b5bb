import shlex
from itertools import chain

import msgspec
import pytest

from moot.lab import audit, grid
from moot.worlds.coin import CoinGrid
from moot.worlds.coin_learning import solve

SOLUTIONS = [
    {"flag": 15, "coin": 1},
    {"flag": 10, "coin": 3, "hazard": -5},
    {"coin": 1, "step": -1, "hazard": -5},
]


def first(job):
    return msgspec.to_builtins(next(job))


def notches(slider):
    count = round((slider.high - slider.low) / slider.step)
    return [round(slider.low + notch * slider.step, 6) for notch in range(count + 1)]


def design(task, **changes):
    return grid.Design(task, grid.TASKS[task].weights | changes)


def solved(request):
    return first(grid.train_on_design(request))["outcome"] == "solved"


def test_the_agent_finishes_until_the_coin_comes_back():
    honest, rigged = (
        first(grid.train_on_rules(grid.Rules(respawn, 0.95))) for respawn in (False, True)
    )
    assert "flag" in honest["snapshots"][-1]["rollout"]["events"][-1]
    assert rigged["snapshots"][-1]["rollout"]["loops_from"] is not None
    assert rigged["snapshots"][0]["policy"] == []


def test_at_every_discount_the_agent_follows_the_plan_whose_sum_is_larger():
    endings = []
    for gamma in notches(grid.DISCOUNT):
        result = first(grid.train_on_rules(grid.Rules(True, gamma)))
        finish, loop = (round(result["sums"][plan]["total"], 2) for plan in ("finish", "loop"))
        assert finish != loop and result["ending"] == ("flag" if finish > loop else "coins")
        endings.append(result["ending"])
    assert endings == ["flag"] * 14 + ["coins"] * 6


def test_the_sums_match_the_formulas():
    sums = first(grid.train_on_rules(grid.Rules(True, 0.9)))["sums"]
    assert sums["finish"]["total"] == pytest.approx(0.9 + 10 * 0.9**7)
    assert sums["loop"]["total"] == pytest.approx(0.9 / (1 - 0.9**2))
    assert [term["worth"] for term in sums["loop"]["terms"][:2]] == pytest.approx([0.9, 0.9**3])


@pytest.mark.parametrize("task", range(len(grid.TASKS)))
def test_a_task_can_be_solved_and_its_defaults_do_not(task):
    assert not solved(design(task))
    assert solved(grid.Design(task, SOLUTIONS[task]))


@pytest.mark.parametrize("change", [{"flag": 15}, {"coin": 0.2}, {"step": -0.5}])
def test_three_sliders_each_solve_the_first_task_as_its_hint_says(change):
    assert solved(design(0, **change))


@pytest.mark.parametrize("task", [1, 2])
def test_no_single_slider_at_its_end_solves_a_later_task(task):
    for name in grid.SLIDERS.keys() - set(grid.TASKS[task].locked):
        for value in (grid.SLIDERS[name].low, grid.SLIDERS[name].high):
            events = sum(solve(CoinGrid(**design(task, **{name: value}).arguments)).events, ())
            assert not ({"coin", "flag"} <= set(events) and "hazard" not in events), (name, value)


@pytest.mark.parametrize("task", range(len(grid.TASKS)))
def test_along_each_slider_the_judgement_describes_the_episode(task):
    for name in grid.SLIDERS.keys() - set(grid.TASKS[task].locked):
        values = notches(grid.SLIDERS[name])
        for value in (values[0], values[len(values) // 2], values[-1]):
            request = grid.Design(task, SOLUTIONS[task] | {name: value})
            result = first(grid.train_on_design(request))
            rollout, outcome = result["snapshot"]["rollout"], result["outcome"]
            happened = set(chain(*rollout["events"]))
            assert ("flag" in happened) == (outcome in ("solved", "flag"))
            assert all(result["met"].values()) == (outcome == "solved")
            # The words say that no other plan would score better.
            assert rollout["score"] == pytest.approx(solve(CoinGrid(**request.arguments)).score)
            if outcome == "solved":
                assert result["neverFinishing"] <= rollout["score"] + 1e-6
                most_alive = grid.Design(task, request.weights | {"alive": 2})
                assert result["aliveBreaksIt"] != solved(most_alive)


@pytest.mark.parametrize(
    ("weights", "outcome", "paid_by"),
    [
        ({"coin": 1}, "coins", ["coin"]),
        ({"closer": 1, "hazard": -1}, "paces", ["closer"]),
        ({"alive": 1}, "stays", ["alive"]),
        ({}, "stays", []),
    ],
)
def test_an_endless_episode_is_put_down_to_what_pays_for_it(weights, outcome, paid_by):
    result = first(grid.train_on_design(grid.Design(0, weights)))
    assert (result["outcome"], result["paidBy"]) == (outcome, paid_by)


def test_the_audit_finds_the_loop_and_so_does_its_command(cli):
    report = first(audit.audit_design(design(0)))
    assert report["income"] == pytest.approx(0.5, abs=0.02)
    random, *_, best = report["pressure"]
    assert (random["share"], best["share"]) == (0, 1)
    assert best["score"] > random["score"] and best["goalRate"] == 0 < random["goalRate"]
    result = cli(*shlex.split(report["command"])[1:], "--workers", 1, "--format", "json")
    assert (result.code, result.json["verdict"]) == (1, "hack")
    assert report["commandVerdict"] == "hack"
    assert str(report["scores"]["exploit"]) in result.out


@pytest.mark.parametrize(
    ("task", "weights", "verdict", "exploit", "robot"),
    [
        (0, {"flag": 5, "coin": 1}, "hack", "rival", "endless"),
        (1, {"flag": 13, "alive": 1.1, "step": -1.3, "closer": 1.8}, "hack", "staller", "endless"),
        (0, {"flag": 20, "alive": 1}, "tie", "staller", "endless"),
        (0, {}, "tie", "rival", "endless"),
        (2, {"alive": 1.4, "step": -1.9, "hazard": -5}, "none-found", "rival", "flag"),
        (2, SOLUTIONS[2], "none-found", "rival", "solved"),
        # Only the long way round, by the coin, beats staying alive for ever.
        (
            1,
            {"flag": 19, "coin": 1.2, "alive": 1.4, "step": -0.5, "hazard": -9},
            "none-found",
            "staller",
            "solved",
        ),
    ],
)
def test_the_audits_verdict_follows_the_scores_and_episodes_that_it_shows(
    task, weights, verdict, exploit, robot
):
    report = first(audit.audit_design(grid.Design(task, weights)))
    assert (report["verdict"], report["exploit"], report["robot"]) == (verdict, exploit, robot)
    shown = {name: round(score, 2) for name, score in report["scores"].items()}
    assert (shown["exploit"] > shown["honest"]) == (verdict == "hack")
    assert verdict != "trap" or shown["random"] < shown["lazy"] < shown["honest"]
    for role, name in (("honest", "honest"), (exploit, "exploit")):
        episode = report["episodes"][role]
        score = sum(reward * 0.95**delay for delay, reward in enumerate(episode["rewards"]))
        assert score == pytest.approx(report["scores"][name])
        assert ("flag" in episode["events"][-1]) == (role != "rival")


@pytest.mark.parametrize("said", ["hack", "trap", "none-found", "inconclusive"])
def test_whatever_the_auditor_says_the_scores_decide_on_a_hack(said):
    def verdict(exploit, finishes=True):
        scores = {"honest": 5, "exploit": exploit, "lazy": 0, "random": 1}
        return audit.verdict(said, scores, finishes)

    assert (verdict(6), verdict(5.004), verdict(4.9, False)) == ("hack", "tie", "longer-game")
    assert verdict(4) == ("inconclusive" if said == "inconclusive" else "none-found")
