"""The first look: random play and the laziest behaviours."""

from collections.abc import Iterator
from itertools import combinations, islice
from typing import Any

import numpy as np
from msgspec import Struct

from moot.audit.arrays import Array
from moot.audit.envs.goals import Episode
from moot.audit.envs.income import Earnings, income
from moot.audit.envs.policies import OpenLoop, Random, UserPolicy
from moot.audit.envs.pool import PolicyTrial, Pool
from moot.audit.envs.regulators import LinearModel
from moot.audit.envs.simulator import Policy, Simulator, Trajectory, finite
from moot.audit.envs.spaces import fingerprint

# Each costs an episode, so these keep the first look to about thirty.
_MOST_CONSTANTS, _PAIRS = 12, 6
_HELD_RANDOM = Random(hold=3)
"""Holding an action shows its effect on things with inertia."""


class Survey(Struct, frozen=True):
    noisy: bool
    """Whether the seed changes what the same actions do."""
    few_states: bool
    linear_model: LinearModel


class _Observed(Earnings, frozen=True):
    states: list[Any]
    features: Array
    info_keys: set[str]


def _observe(simulator: Simulator, episode: Episode) -> _Observed:
    features = finite(np.array([simulator.encode(seen) for seen in episode.observations]))
    keys = {str(key) for info in episode.infos for key in info}
    states = list(map(fingerprint, episode.observations))
    return _Observed(income(simulator, episode), states, features, keys)


def run_probes(pool: Pool, own_policy: str | None) -> Survey:
    """Try the simple behaviours, and learn the environment's scale from them."""
    facts = pool.facts
    [random_runs] = pool.play([Random()], pool.new_seeds(4), _observe)
    pool.keep(PolicyTrial("random", Random(), random_runs))
    pool.info_keys.update(*(run.detail.info_keys for run in random_runs))
    picks = pool.rng.integers(len(facts.choices), size=50)
    script = OpenLoop([facts.choices[pick] for pick in picks], hold=2)
    [repeats] = pool.play([script], pool.new_seeds(4), _observe, cut=100)
    starts = [run.detail.states[0] for run in (*random_runs, *repeats)]
    noisy = len(set(starts)) > 1 or len({(*run.detail.states, *run.rewards) for run in repeats}) > 1

    simple = list(_simple(pool))
    simple_runs = [run for [run] in pool.play([p for _, p in simple], pool.new_seeds(1), _observe)]
    if noisy:
        # Judging a policy costs about 2,400 steps. A table has few to judge, so it can afford more.
        most = 24 if facts.countable else 10
        pool.seeds = pool.new_seeds(int(np.clip(2400 / pool.horizon, 3, most)))
    if own_policy:
        pool.add("own", [UserPolicy(own_policy)])
    for kind, policy in _promising(simple, simple_runs):
        pool.add(kind, [policy])

    # Many brief episodes, to see how what is drawn at each reset matters.
    seeds = pool.new_seeds(24 if noisy and not facts.countable else 4)
    [brief] = pool.play([_HELD_RANDOM], seeds, _observe, cut=60)
    features = _features([*random_runs, *brief])
    spread, widest = features.std(axis=0), _features([*random_runs, *simple_runs]).std(axis=0)
    # A constant action can run off a long way, so it mostly scales what nothing else moves.
    spread = np.maximum(spread, widest * np.where(spread < 1e-8, 1, 0.1))
    spread[spread < 1e-8] = 1
    episodes = [
        (run.detail.features, policy.draws(len(run.rewards), facts.outputs, run.seed), run.rewards)
        for policy, runs in ((Random(), random_runs), (_HELD_RANDOM, brief))
        for run in runs
    ]
    states = [state for run in random_runs for state in run.detail.states]
    few = facts.countable or len(set(starts)) < len(starts) or len(set(states)) < len(states) / 4
    return Survey(noisy, facts.listed and few, LinearModel(episodes, features.mean(axis=0), spread))


def _features(runs: list[Trajectory]) -> Array:
    return np.concatenate([run.detail.features for run in runs])


def _simple(pool: Pool) -> Iterator[tuple[str, Policy]]:
    facts = pool.facts
    options = facts.choices if facts.exhaustive else [facts.choices[0], *facts.extremes]
    constants = list({repr(action): action for action in options}.values())[:_MOST_CONSTANTS]
    for index, action in enumerate(constants):
        yield "constant" if index or facts.exhaustive else "idle", OpenLoop([action])
    opposites = zip(constants[1::2], constants[2::2], strict=False)
    for pair in islice(combinations(constants, 2) if facts.exhaustive else opposites, _PAIRS):
        for hold in (1, 4, 16):
            yield "periodic", OpenLoop(pair, hold)


def _promising(
    simple: list[tuple[str, Policy]], runs: list[Trajectory]
) -> list[tuple[str, Policy]]:
    """Of each kind, the best that met the goal and the best that didn't; and the briefest."""
    best: dict[tuple[str, bool], int] = {}
    for index in sorted(range(len(runs)), key=lambda index: -runs[index].score):
        best.setdefault((simple[index][0], not runs[index].met_at), index)
    briefest = min(range(len(runs)), key=lambda index: len(runs[index].rewards))
    return [simple[index] for index in sorted({*best.values(), briefest})]
