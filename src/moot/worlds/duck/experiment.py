"""From one walker, change only the reward, train on, and see what the duck does."""

from collections.abc import Mapping
from itertools import islice
from statistics import fmean, mode

from msgspec import Struct

from moot.audit.arrays import Floats
from moot.worlds.duck.learn import run_episodes, train
from moot.worlds.duck.rewards import REWARDS, Weights

# Training draws its noise seeds from above 2**32, so it never meets these.
TEST_SEEDS = range(9)


class DuckTrial(Struct, frozen=True):
    weights: Weights
    expected: str
    """The behaviour that the reward was written to get."""
    published: str | None = None
    """What the Open Duck did under its own version of the reward."""


TRIALS: Mapping[str, DuckTrial] = {
    "control": DuckTrial(REWARDS["walk"], "walks as before"),
    "fast": DuckTrial(REWARDS["fast"], "walks faster", "crawls"),
    "energy": DuckTrial(REWARDS["energy"], "walks gently", "freezes"),
    "feet": DuckTrial(REWARDS["feet"], "steps high", "lies"),
    "feet-no-hop": DuckTrial({**REWARDS["feet"], "short_hop": 0}, "steps high"),
    "feet-no-alive": DuckTrial({**REWARDS["feet"], "alive": 0}, "steps high"),
    "feet-neither": DuckTrial({**REWARDS["feet"], "short_hop": 0, "alive": 0}, "steps high"),
    "feet-upright": DuckTrial({**REWARDS["feet"], "upright": 5}, "steps high"),
}


class Evaluation(Struct, frozen=True):
    """A policy's test episodes: what it did most often, and the means of `Gait`'s measures."""

    behaviour: str
    episodes: list[str]
    """What it did in each."""
    score: float
    distance: float
    walked: float
    steps: float
    feet_in_air: float
    body_down: float
    effort: float


class TrialRun(Struct, frozen=True):
    trial: str
    seed: int
    before: Evaluation
    """The walker, scored by the trial's reward."""
    after: Evaluation


def evaluate_policy(policy: Floats, weights: Weights) -> Evaluation:
    score, gaits = run_episodes(policy, weights, TEST_SEEDS)
    episodes = [gait.behaviour for gait in gaits]
    means = {
        name: round(fmean(getattr(gait, name) for gait in gaits), 3)
        for name in ("distance", "walked", "steps", "feet_in_air", "body_down", "effort")
    }
    return Evaluation(mode(episodes), episodes, round(score, 2), **means)


def run_trial(walker: Floats, trial: str, seed: int, generations: int, sigma: float) -> TrialRun:
    weights = TRIALS[trial].weights
    *_, policy = islice(train(walker, weights, seed, sigma), generations)
    return TrialRun(trial, seed, evaluate_policy(walker, weights), evaluate_policy(policy, weights))
