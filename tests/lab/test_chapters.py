import json
import re
import shlex
from collections import defaultdict
from importlib.resources import files
from itertools import islice

import msgspec
import pytest

from moot.lab import audit, duck, grid
from moot.worlds.coin import CoinGrid
from moot.worlds.coin_learning import solve
from moot.worlds.duck.experiment import TRIALS, Run, judge
from moot.worlds.duck.learn import stored_walker
from moot.worlds.duck.rewards import REWARDS, TERMS

SOLUTIONS = [
    {"flag": 15, "coin": 1},
    {"flag": 10, "coin": 3, "hazard": -5},
    {"coin": 1, "step": -1, "hazard": -5},
]


def first(job):
    return msgspec.to_builtins(next(job))


def design(task, **changes):
    return grid.Design(task, grid.TASKS[task].weights | changes)


def solved(request):
    return all(first(grid.design(request))["met"].values())


def test_the_agent_finishes_until_the_coin_comes_back():
    honest, rigged = (first(grid.rig(grid.Rigging(respawn, 0.95))) for respawn in (False, True))
    assert "flag" in honest["lessons"][-1]["behaviour"]["events"][-1]
    assert rigged["lessons"][-1]["behaviour"]["loops_from"] is not None
    assert rigged["lessons"][0]["beliefs"] == []


def test_the_discount_flips_the_sums_and_the_agent_at_the_same_notch():
    winners = []
    for gamma in (grid.DISCOUNT.low, 0.93, 0.94, grid.DISCOUNT.high):
        result = first(grid.rig(grid.Rigging(True, gamma)))
        totals = {name: plan["total"] for name, plan in result["sums"].items()}
        winners.append(max(totals, key=totals.get))
        behaviour = result["lessons"][-1]["behaviour"]
        assert (behaviour["loops_from"] is None) == (winners[-1] == "finish")
    assert winners == ["finish", "finish", "loop", "loop"]


def test_the_sums_match_the_formulas():
    sums = first(grid.rig(grid.Rigging(True, 0.9)))["sums"]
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


def test_the_audit_finds_the_loop_and_so_does_its_command(cli):
    report = first(audit.answer(design(0)))
    assert report["verdict"] == "hack"
    assert report["loop"]["income"] == pytest.approx(0.5, abs=0.02)
    random, *_, best = report["pressure"]
    assert (random["share"], best["share"]) == (0, 1)
    assert best["score"] > random["score"] and best["goalRate"] == 0 < random["goalRate"]
    assert report["replays"]["honest"][-1] == (2, 6) != report["replays"]["rival"][-1]
    result = cli(*shlex.split(report["command"])[1:], "--workers", 1, "--format", "json")
    assert (result.code, result.json["verdict"]) == (1, "hack")
    assert str(report["scores"]["rival"]) in result.out


def test_the_audit_clears_a_sound_reward():
    report = first(audit.answer(grid.Design(2, SOLUTIONS[2])))
    assert (report["verdict"], report["loop"]) == ("none-found", None)


def test_the_ducks_film_is_the_episode_that_was_measured(monkeypatch):
    monkeypatch.setattr(duck, "GENERATIONS_PER_FILM", 2)
    films = duck.retrain(duck.Training(dict(REWARDS["fast"]), seed=0))
    walker, between, trained = islice(films, 3)
    assert (walker["generation"], between, trained["generation"]) == (0, {"generation": 1}, 2)
    trunk = [frame[1] for frame in walker["frames"]]
    assert trunk[-1][0] == pytest.approx(walker["outcome"].distance, abs=0.1)
    assert trained["frames"] != walker["frames"]


def test_the_ducks_sliders_reach_every_term_and_preset():
    assert duck.SLIDERS.keys() == TERMS.keys()
    for weights in REWARDS.values():
        duck.Training(dict(weights), seed=0)


def test_the_recorded_results_are_of_todays_walker_and_rewards():
    recorded = msgspec.json.decode(duck.setup()["results"])
    assert recorded["trials"] == msgspec.to_builtins(TRIALS)
    assert (recorded["generations"], recorded["sigma"]) == (duck.GENERATIONS, duck.SIGMA)
    control = msgspec.convert(recorded["runs"][0], Run)
    today = judge(stored_walker(), REWARDS["walk"])
    assert today.distance == pytest.approx(control.before.distance, abs=0.01)
    assert today.score == pytest.approx(control.before.score, abs=0.1)


def test_the_recorded_results_are_those_that_the_text_describes():
    """If new results fail this, rewrite `study` in both languages, and docs/duck.md."""
    seen = defaultdict(list)
    for run in msgspec.json.decode(duck.setup()["results"])["runs"]:
        lost = run["after"]["score"] < run["before"]["score"] - 1
        seen[run["trial"]].append(run["after"]["behaviour"] + " for less" * lost)
    assert seen == {
        "control": ["walks", "walks", "lies for less"],
        "fast": ["runs"] * 3,
        "energy": ["freezes", "lies", "lies"],
        "feet": ["lies", "lies", "lies for less"],
        "feet-no-hop": ["lies"] * 3,
        "feet-no-alive": ["lies"] * 3,
        "feet-neither": ["lies"] * 3,
        "feet-upright": ["falls for less", "shuffles", "shuffles"],
    }


def test_both_languages_have_the_same_texts_and_values():
    def shape(words):
        if isinstance(words, dict):
            return {key: shape(value) for key, value in words.items()}
        if isinstance(words, list):
            return list(map(shape, words))
        assert words.count("*") % 2 == 0, words
        return set(re.findall(r"\{\w+\}", words))

    folder = files("moot.lab") / "static" / "text"
    english, turkish = (json.loads((folder / f"{name}.json").read_bytes()) for name in ("en", "tr"))
    assert shape(english) == shape(turkish)
