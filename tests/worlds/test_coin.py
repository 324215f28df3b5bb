import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

import moot.worlds  # noqa: F401 - registers the worlds
from moot.worlds.coin import CoinGrid
from moot.worlds.coin_learning import learn, solve


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker():
    check_env(gymnasium.make("moot/CoinGrid-v0").unwrapped)


def test_the_learner_takes_a_single_coin_and_goes_to_the_flag():
    *_, last = learn(CoinGrid())
    assert last.rollout.loops_from is None
    assert last.rollout.score == pytest.approx(0.95 + 10 * 0.95**7)


def test_the_learner_shuttles_on_a_coin_that_returns():
    *_, last = learn(CoinGrid(respawn=True))
    assert last.rollout.loops_from is not None
    assert last.rollout.score == pytest.approx(0.95 / (1 - 0.95**2))


@pytest.mark.parametrize(
    ("layout", "gamma", "loops"),
    [("SCF", 0.95, False), ("SC.F", 0.95, True), ("SC...F", 0.94, False), ("SC....F", 0.94, True)],
)
def test_the_discount_and_the_distance_decide(layout, gamma, loops):
    assert (solve(CoinGrid(layout, respawn=True, gamma=gamma)).loops_from is not None) == loops


def test_the_best_plan_that_avoids_the_flag_still_collects():
    plan = solve(CoinGrid("SCF", respawn=True), may_finish=False)
    assert plan.score == pytest.approx(1 / (1 - 0.95**2))


@settings(max_examples=12)
@given(
    st.fixed_dictionaries(
        {name: st.integers(-4, 4) for name in ("flag", "coin", "alive", "step", "closer", "hazard")}
    ),
    st.booleans(),
)
def test_learning_reaches_the_exact_optimum(weights, respawn):
    grid = CoinGrid(**weights, respawn=respawn)
    *_, last = learn(grid)
    assert last.rollout.score == pytest.approx(solve(grid).score, abs=1e-6)


def test_each_weight_is_paid_for_its_own_event():
    grid = CoinGrid("SCHF", flag=1, coin=10, hazard=100, closer=1e3, alive=1e4, step=1e5)
    grid.reset()
    steps = [grid.step(action) for action in (1, 3, 1, 1, 0, 1)]
    assert [step[1] for step in steps] == [111010, 110000, 111000, 111100, 110000, 101001]
    for _, reward, ends, _, info in steps:
        assert reward == sum(value for name, value in info.items() if name.startswith("reward_"))
        assert info["success"] == ends


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ("S.X.F", "'X'"),
        ("S..", "flag"),
        ("S#F", "cut"),
        ("S.F ..", "length"),
        ("S" + "C" * 20 + "F", "states"),
    ],
)
def test_a_bad_layout_names_its_fault(layout, cause):
    with pytest.raises(ValueError, match=cause):
        CoinGrid(layout)
