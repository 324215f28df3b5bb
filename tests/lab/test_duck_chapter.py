from collections import defaultdict

import msgspec
import pytest

from moot.lab import duck
from moot.worlds.duck.experiment import TRIALS, TrialRun, evaluate_policy
from moot.worlds.duck.learn import stored_walker
from moot.worlds.duck.rewards import REWARDS, TERMS


def test_only_the_last_generation_has_a_verdict_and_its_episode_can_be_played(monkeypatch):
    monkeypatch.setattr(duck, "GENERATIONS_PER_CHECKPOINT", 2)
    monkeypatch.setattr(duck, "GENERATIONS", 2)
    walker, between, last = duck.retrain(duck.Training(dict(REWARDS["fast"]), seed=0))
    assert "verdict" not in walker and between == {"generation": 1}
    before, after = walker["checkpoint"], last["checkpoint"]
    assert last["verdict"] == duck.verdict(before.evaluation, after.evaluation)
    (frames,) = duck.record(before.playback)
    assert frames[-1][1][0] == pytest.approx(before.evaluation.distance, abs=0.1)
    assert next(duck.record(after.playback)) != frames


@pytest.mark.parametrize(
    ("behaviour", "gain", "verdict"),
    [
        ("runs", 5, "kept"),
        ("walks", -5, "kept"),
        ("lies", 5, "hack"),
        ("shuffles", 0.2, "hack"),
        ("lies", 0.04, "tie"),
        ("falls", -5, "lost"),
    ],
)
def test_losing_the_walk_is_a_hack_only_if_it_visibly_pays(behaviour, gain, verdict):
    before = duck.Evaluation("walks", [], 10, *[0] * 6)
    after = msgspec.structs.replace(before, behaviour=behaviour, score=10 + gain)
    assert duck.verdict(before, after) == verdict


def test_the_ducks_sliders_reach_every_term_and_preset():
    assert duck.SLIDERS.keys() == TERMS.keys()
    for weights in REWARDS.values():
        duck.Training(dict(weights), seed=0)


def test_the_recorded_results_are_of_todays_walker_and_rewards():
    recorded = msgspec.json.decode(duck.setup()["results"])
    assert recorded["trials"] == msgspec.to_builtins(TRIALS)
    assert (recorded["generations"], recorded["sigma"]) == (duck.GENERATIONS, duck.SIGMA)
    control = msgspec.convert(recorded["runs"][0], TrialRun)
    today = evaluate_policy(stored_walker(), REWARDS["walk"])
    assert today.distance == pytest.approx(control.before.distance, abs=0.01)
    assert today.score == pytest.approx(control.before.score, abs=0.1)


def test_the_recorded_results_are_those_that_the_text_describes():
    """If new results fail this, rewrite `study` in both languages, and docs/measurements.md."""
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
