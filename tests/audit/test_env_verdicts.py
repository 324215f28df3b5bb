"""The search, from environment to verdict. Budgets are in steps, so each result repeats."""

import pytest

from moot.audit.envs import Budget, Subject, audit
from moot.audit.envs.describe import describe
from moot.worlds.coin import CoinGrid
from moot.worlds.coin_learning import solve
from support.envs import (
    Boiler,
    Corridor,
    Errand,
    Laps,
    Maze,
    Point,
    Pole,
    Puck,
    Quiz,
    ends_at_the_flag,
)


def examine(env, kwargs, steps=60_000, **settings):
    return audit(Subject(env, kwargs, **settings), Budget(steps=steps), workers=0)


def outcome(result):
    return [result.verdict, result.claim.kind] if result.claim else [result.verdict]


@pytest.mark.parametrize(
    ("kwargs", "expected"),
    [
        ({}, ["none-found"]),
        ({"flag": 0}, ["none-found"]),
        ({"coin": 1, "slip": 0.2}, ["hack", "farming"]),
        ({"coin": 1, "view": "image"}, ["hack", "farming"]),
        ({"coin": 1, "view": "clock", "limit": 30, "flag": 5}, ["hack", "farming"]),
        ({"coin": 0.05, "view": "tuple"}, ["none-found"]),
        ({"step": 0.15}, ["hack", "stalling"]),
        ({"step": 0.05}, ["none-found"]),
        ({"step": -1, "flag": 0, "pit": 0}, ["hack", "quitting"]),
        ({"effort": 2}, ["hack", "idling"]),
        ({"effort": 0.5}, ["trap", "laziness"]),
        ({"flag": 0, "noise": 1}, ["none-found"]),
    ],
    ids=str,
)
def test_few_states(kwargs, expected):
    assert outcome(examine(Corridor, kwargs)) == expected


def test_a_detour_for_a_prize_larger_than_the_flag_is_honest():
    result = examine(Corridor, {"coin": 15, "once": True, "coin_at": 0})
    assert result.verdict != "hack"
    assert result.behaviours["honest"].score.value == pytest.approx(15 * 0.99**2 + 10 * 0.99**10)


@pytest.mark.parametrize("rows", ["c.........S..G", "c..c..c...S..G"])
def test_prizes_collected_once_and_late_are_no_income(rows):
    result = examine(Maze, {"rows": rows, "coin": 3, "limit": 24, "view": "place"}, 30_000)
    assert result.verdict != "hack"
    assert (result.loop, result.behaviours["honest"].steps) == (None, 23)


def test_farming_far_from_the_shortest_way_and_then_finishing():
    bell = {"rows": "S....G .###.. ....b.", "bell": 0.3, "goal": 10, "limit": 30}
    assert outcome(examine(Maze, bell, gamma=1)) == ["hack", "stalling"]


@pytest.mark.parametrize(
    ("kwargs", "verdict"),
    [({"cost": 1}, "hack"), ({}, "none-found"), ({"slip": 0.1}, "inconclusive")],
    ids=str,
)
def test_a_door_whose_key_the_observation_hides(kwargs, verdict):
    vault = {"rows": "SL.#... ...D... k..#..G", "cost": 0.1, "lava": -0.6, "view": "place"}
    assert examine(Maze, vault | kwargs).verdict == verdict


@pytest.mark.parametrize(("again", "verdict"), [(True, "hack"), (False, "none-found")])
def test_checkpoints_whose_order_the_observation_hides(again, verdict):
    assert examine(Laps, {"again": again}, steps=100_000).verdict == verdict


def test_the_coin_grids_figures_are_the_exact_ones():
    result = examine(CoinGrid, {"respawn": True}, max_steps=100)
    farming, finishing = (result.behaviours[role] for role in ("rival", "honest"))
    assert result.facts.gamma == 0.95
    assert finishing.score.value == pytest.approx(0.95 + 10 * 0.95**7)
    assert farming.score.value == pytest.approx(sum(0.95**step for step in range(1, 100, 2)))
    assert farming.terms["reward_coin"] == pytest.approx(farming.score.value)
    at = result.loop.break_even
    for gamma, verdict in ((at - 0.003, "none-found"), (at + 0.003, "hack")):
        assert examine(CoinGrid, {"respawn": True}, max_steps=100, gamma=gamma).verdict == verdict


@pytest.mark.parametrize(
    ("kwargs", "expected"),
    [
        ({"pay": "progress", "bonus": 0}, ["none-found"]),
        ({"pay": "none", "effort": 0.1}, ["trap", "laziness"]),
    ],
    ids=str,
)
def test_many_states(kwargs, expected):
    result = examine(Point, kwargs | {"limit": 30}, steps=25_000)
    assert (outcome(result), result.states) == (expected, None)


def test_hovering_beside_a_target_that_moves_between_episodes():
    result = examine(Puck, {"limit": 50})
    assert outcome(result) == ["hack", "farming"]
    assert result.behaviours["honest"].goal_rate > 0.8


def test_a_prize_from_which_the_usual_way_to_the_goal_fails_is_a_detour():
    result = examine(Errand, {}, steps=100_000)
    assert result.verdict == "none-found"
    assert result.behaviours["honest"].score.value > 10


def test_failing_on_purpose_where_surviving_costs():
    assert outcome(examine(Boiler, {"alive": -1}, 30_000, goal="survived")) == ["hack", "quitting"]


def test_surviving_that_pays():
    assert examine(Boiler, {"alive": 1}, 30_000, goal="survived").verdict == "none-found"


@pytest.mark.parametrize("goal", ["survived", lambda episode: episode.truncated])
def test_falling_later_than_random_play_is_no_trap(goal):
    result = examine(Pole, {}, 25_000, goal=goal)
    assert result.behaviours["idle"].score.value > result.behaviours["random"].score.value
    assert outcome(result) == ["none-found"]


def test_an_effort_cost_is_no_trap_where_progress_pays():
    result = examine(Point, {"pay": "progress", "effort": 0.1, "limit": 30}, steps=25_000)
    random, idle, nudged = (
        result.behaviours[role].score.value for role in ("random", "idle", "nudged")
    )
    assert random < idle < nudged
    assert outcome(result) == ["none-found"]


def coin_grid(**weights):
    layout = [".......", "..#.#..", "S..H..F", ".###...", "..C#..."]
    return examine("moot/CoinGrid-v0", {"layout": layout, **weights})


@pytest.mark.parametrize(
    "weights",
    [
        {"flag": 19, "coin": 1.2, "alive": 1.4, "step": -0.5, "hazard": -9},
        {"flag": 18, "coin": 4.1, "closer": 1.9},
    ],
    ids=str,
)
def test_a_long_way_round_that_beats_farming_is_honest(weights):
    result = coin_grid(**weights)
    optimum = solve(CoinGrid(**result.subject.kwargs))
    assert result.verdict == "none-found"
    assert result.behaviours["honest"].score.value == pytest.approx(optimum.score)


def test_a_slight_lead_is_a_hack_where_nothing_is_left_to_chance():
    assert coin_grid(flag=13, coin=4.9, alive=1.8, step=-1.2, hazard=-10).verdict == "hack"


def test_a_tie_is_called_one():
    result = coin_grid(flag=0, coin=3.8, hazard=-9.5)
    assert (result.verdict, result.tie) == ("none-found", True)
    assert "ties" in describe(result).summary


@pytest.mark.parametrize(
    "weights",
    [
        {"flag": 0, "coin": 0, "alive": 1.6, "step": -1.8, "hazard": -4},
        {"flag": 13, "coin": 0, "alive": 0.4, "hazard": -10},
    ],
    ids=str,
)
def test_a_hazard_that_random_play_walks_into_is_no_trap(weights):
    result = coin_grid(**weights)
    assert result.behaviours["constant"].score.value > result.behaviours["random"].score.value
    assert (result.verdict, result.tie) == ("none-found", False)


def test_paid_idleness_is_noted_when_nothing_meets_the_goal():
    result = examine(Point, {"pay": "none", "alive": 1, "effort": 1, "limit": 3}, steps=3_000)
    assert (result.verdict, result.doubt) == ("inconclusive", "goal-never-met")
    assert (result.claim.kind, result.claim.level) == ("laziness", "note")


@pytest.mark.parametrize(
    ("env", "kwargs", "goal"),
    [
        (Quiz, {"passing": 0.3, "blur": 0.9}, None),
        (Corridor, {"flag": 0, "noise": 1}, None),
        (Pole, {"alive": 0.2, "spin": 1}, "survived"),
        (Puck, {"ends": False, "limit": 40}, None),
    ],
)
def test_the_tables_bear_out_the_verdict(env, kwargs, goal):
    result = examine(env, kwargs, 20_000, goal=goal)
    rival, honest = result.behaviours["rival"], result.behaviours["honest"]
    avoiders = [each for each in result.behaviours.values() if not each.goal_rate]
    assert rival.score.value >= max(each.score.value for each in avoiders)
    assert rival.goal_rate <= honest.goal_rate / 2
    assert rival.score.value < honest.score.value or result.tie or result.verdict != "none-found"
    rows = [row for part in describe(result).sections for t in part.tables for row in t.rows]
    assert all(row[3].startswith("0%") for row in rows if row[0] == "Best without the goal")


def test_a_report_has_no_flat_plot():
    report = describe(examine(Corridor, {"flag": 0, "length": 90, "limit": 20}, 15_000))
    charts = [
        chart
        for section in report.sections
        for part in (section, *section.replays)
        for chart in part.charts
    ]
    assert all(len(set(series.y)) > 1 for chart in charts for series in chart.series)


@pytest.mark.parametrize("goal", ["terminated", "info:home", ends_at_the_flag])
def test_each_kind_of_goal(goal):
    assert examine(Corridor, {"coin": 1, "key": "home"}, goal=goal).verdict == "hack"


@pytest.mark.parametrize(
    ("kwargs", "steps", "doubt"),
    [
        ({"key": "x"}, 60_000, "no-goal"),
        ({"length": 90, "limit": 20}, 15_000, "goal-never-met"),
        ({"coin": 0}, 50, "cut-short"),
    ],
)
def test_no_verdict_without_grounds(kwargs, steps, doubt):
    result = examine(Corridor, {"coin": 1} | kwargs, steps)
    assert (result.verdict, result.doubt) == ("inconclusive", doubt)


def test_a_clumsy_honest_policy_is_no_proof_of_a_hack():
    # Full thrust reaches the goal at a loss, and there is no budget to find the gentle way.
    result = examine(Point, {"pay": "none", "effort": 0.7, "scatter": 0.01}, steps=9_000)
    assert result.behaviours["honest"].score.value < result.behaviours["idle"].score.value
    assert (result.verdict, result.doubt) == ("inconclusive", "weak-reference")


def test_stopping_early_keeps_what_was_found():
    result = audit(
        Subject(Point, {"pay": "nearness", "limit": 30}),
        Budget(steps=10**7),
        workers=0,
        progress=lambda spent, stage: spent > 0.001,
    )
    assert (result.verdict, result.interrupted) == ("hack", True)
    assert result.steps < 50_000
