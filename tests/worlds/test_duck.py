import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import moot.worlds  # noqa: F401 - registers the environments
from moot.errors import UsageError
from moot.worlds.duck import DuckEnv
from moot.worlds.duck.batch import EPISODE_STEPS, DuckBatch, Gait, load_model
from moot.worlds.duck.experiment import TRIALS, evaluate_policy
from moot.worlds.duck.learn import DO_NOTHING, act, run_episodes, simulate, stored_walker, train
from moot.worlds.duck.rewards import REWARDS, TERMS, reward_terms

EVERY_TERM = dict.fromkeys(TERMS, 1.0)
FLAILING = np.ones(len(DO_NOTHING))


def episode(env, choose, seed=0):
    observation, _ = env.reset(seed=seed)
    steps = []
    while not (steps and any(steps[-1][1:3])):
        observation, *rest = env.step(choose(observation))
        steps.append(rest)
    return steps


def following(policy):
    return lambda observation: act(np.array([policy]), observation[None])[0]


@pytest.mark.filterwarnings("error")
def test_passes_gymnasiums_check():
    check_env(gymnasium.make("moot/Duck-v0").unwrapped)


def test_the_stored_walker_walks_on_noise_it_never_met():
    assert evaluate_policy(stored_walker(), REWARDS["walk"]).episodes == ["walks"] * 9


def test_success_comes_only_at_the_end_of_a_walk():
    walk = episode(DuckEnv(), following(stored_walker()))
    assert [info["success"] for *_, info in walk] == [False] * (EPISODE_STEPS - 1) + [True]
    *_, (_, fell, out_of_time, info) = episode(DuckEnv(), following(DO_NOTHING))
    assert (fell, out_of_time, info["success"], info["steps"]) == (False, True, False, 0)


def test_tipping_over_ends_the_episode():
    steps = episode(DuckEnv(), following(FLAILING))
    _, fell, out_of_time, info = steps[-1]
    assert fell and not out_of_time and not info["success"]


def test_the_environment_and_the_population_pay_the_same():
    steps = episode(DuckEnv(weights=EVERY_TERM), following(stored_walker()), seed=3)
    assert all(reward == sum(info["reward_terms"].values()) for reward, *_, info in steps)
    noise = int(np.random.default_rng(3).integers(2**63))
    score, _ = run_episodes(stored_walker(), EVERY_TERM, [noise])
    assert score == pytest.approx(sum(reward for reward, *_ in steps))


def test_a_duck_does_the_same_alone_or_beside_one_that_falls():
    batch = DuckBatch(load_model(), [1, 1])
    *_, returns = simulate(batch, np.array([FLAILING, stored_walker()]), EVERY_TERM)
    assert batch.gait(0).fell
    assert returns[0] == pytest.approx(run_episodes(FLAILING, EVERY_TERM, [1])[0], abs=1e-9)
    assert returns[1] == pytest.approx(run_episodes(stored_walker(), EVERY_TERM, [1])[0], abs=1e-9)


@pytest.mark.parametrize(
    ("seconds", "air_time", "short_hop"),
    [(0, 0, 0), (0.04, 0, -0.06), (0.3, 0.2, 0), (2, 0.4, 0)],
)
def test_a_landing_is_paid_by_its_time_in_the_air(seconds, air_time, short_hop):
    batch = DuckBatch(load_model(), [0])
    batch.landed_after[0, 0] = seconds
    paid = reward_terms(batch, {"air_time": 50, "short_hop": 50})
    assert [paid["air_time"][0], paid["short_hop"][0]] == pytest.approx([air_time, short_hop])


def test_a_foot_that_lands_while_the_body_is_down_takes_no_step():
    batch = DuckBatch(load_model(), range(12))
    policies = np.random.default_rng(0).normal(size=(12, len(DO_NOTHING)))
    before, taps = np.zeros(12), 0
    for _ in simulate(batch, policies, {}):
        steps = np.array([batch.gait(index).steps for index in range(12)])
        tapped = batch.active & batch.body_contacts.any(axis=1) & (batch.landed_after > 0.1).any(1)
        assert (steps == before)[tapped].all()
        before, taps = steps, taps + tapped.sum()
    assert taps > 0


@pytest.mark.parametrize(
    ("distance", "steps", "body_down", "fell", "word"),
    [
        (1.0, 15, 0, False, "walks"),
        (2.4, 30, 0, False, "runs"),
        (2.4, 30, 0, True, "falls"),
        (0.9, 0, 0.9, False, "crawls"),
        (0.1, 9, 0.9, False, "lies"),
        (0.0, 0, 0, False, "freezes"),
        (0.2, 12, 0, False, "shuffles"),
    ],
)
def test_behaviour_is_named_from_the_measures(distance, steps, body_down, fell, word):
    assert (
        Gait(distance, distance * (1 - body_down), steps, 0.5, body_down, 1.0, fell).behaviour
        == word
    )


def test_interleaved_trainings_with_one_seed_agree():
    first, second = (train(DO_NOTHING, REWARDS["walk"], seed=1, sigma=0.3) for _ in range(2))
    assert np.array_equal(next(first), next(second))


def test_renders_a_yellow_duck_without_opengl():
    env = DuckEnv(render_mode="rgb_array")
    env.reset(seed=0)
    red, _, blue = env.render().astype(int).transpose(2, 0, 1)
    assert 0.03 < (red - blue > 100).mean() < 0.3


@pytest.mark.parametrize(
    ("settings", "cure"), [({"reward": "fasst"}, "'fast'"), ({"weights": {"aliv": 1}}, "'alive'")]
)
def test_a_mistyped_name_gets_the_nearest(settings, cure):
    with pytest.raises(UsageError, match=cure):
        DuckEnv(**settings)


def test_the_ablation_removes_only_what_it_names():
    def removed(trial):
        return {name for name, _ in REWARDS["feet"].items() - TRIALS[trial].weights.items()}

    assert removed("feet-no-hop") == {"short_hop"}
    assert removed("feet-no-alive") == {"alive"}
    assert removed("feet-neither") == {"short_hop", "alive"}


def test_the_command_shows_that_paying_for_saved_energy_takes_the_walk_away(cli):
    formats = ("-f", "json", "-o", "runs.json", "-f", "terminal")
    result = cli("duck", "energy", "--seeds", 1, "--generations", 5, *formats)
    (run,) = json.loads(Path("runs.json").read_text())["runs"]
    before, after = run["before"], run["after"]
    assert (result.code, before["behaviour"]) == (0, "walks")
    assert after["score"] > before["score"] and after["distance"] < before["distance"] / 2
    for text in ("walks gently", "freezes", f"{after['distance']:z.2f}", "body down"):
        assert text in result.out


def test_the_command_writes_the_policy_that_its_seed_learns(cli):
    assert cli("duck", "--learn", "walker.json", "--generations", 1, "--seed", 4).code == 0
    learned = next(train(DO_NOTHING, REWARDS["walk"], seed=4, sigma=0.3))
    assert json.loads(Path("walker.json").read_text()) == learned.tolist()


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [(["feat"], "did you mean 'feet'"), (["fast", "--learn", "w.json"], "without it")],
)
def test_the_command_refuses_bad_usage(cli, arguments, cure):
    result = cli("duck", *arguments)
    assert result.code == 2 and cure in result.err
