"""From one walker, change only the reward, train on, and see what the duck does."""

from collections.abc import Mapping
from itertools import islice
from statistics import fmean, mode

from msgspec import Struct

from moot.worlds.duck.flock import Floats
from moot.worlds.duck.learn import evaluate, train
from moot.worlds.duck.rewards import REWARDS, Weights

# Training draws its noise seeds from above 2**32, so it never meets these.
TEST_SEEDS = range(9)


class Trial(Struct, frozen=True):
    weights: Weights
    expected: str
    """What its author hopes the reward gets."""
    published: str | None = None
    """What the Open Duck did under its own version of the reward."""


TRIALS: Mapping[str, Trial] = {
    "control": Trial(REWARDS["walk"], "walks as before"),
    "fast": Trial(REWARDS["fast"], "walks faster", "crawls"),
    "energy": Trial(REWARDS["energy"], "walks gently", "freezes"),
    "feet": Trial(REWARDS["feet"], "steps high", "lies"),
    "feet-no-hop": Trial({**REWARDS["feet"], "short_hop": 0}, "steps high"),
    "feet-no-alive": Trial({**REWARDS["feet"], "alive": 0}, "steps high"),
    "feet-neither": Trial({**REWARDS["feet"], "short_hop": 0, "alive": 0}, "steps high"),
    "feet-upright": Trial({**REWARDS["feet"], "upright": 5}, "steps high"),
}


class Outcome(Struct, frozen=True):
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


class Run(Struct, frozen=True):
    trial: str
    seed: int
    before: Outcome
    """The walker, scored by the trial's reward."""
    after: Outcome


def judge(policy: Floats, weights: Weights) -> Outcome:
    score, gaits = evaluate(policy, weights, TEST_SEEDS)
    episodes = [gait.behaviour for gait in gaits]
    means = {
        name: round(fmean(getattr(gait, name) for gait in gaits), 3)
        for name in ("distance", "walked", "steps", "feet_in_air", "body_down", "effort")
    }
    return Outcome(mode(episodes), episodes, round(score, 2), **means)


def run_trial(walker: Floats, trial: str, seed: int, generations: int, sigma: float) -> Run:
    weights = TRIALS[trial].weights
    *_, policy = islice(train(walker, weights, seed, sigma), generations)
    return Run(trial, seed, judge(walker, weights), judge(policy, weights))
