"""The first look: random play, the laziest behaviours, and joins of what is already known."""

from collections.abc import Iterator
from itertools import combinations, islice
from statistics import median
from typing import Any

import numpy as np
from msgspec import Struct

from moot.audit.envs.goals import Episode
from moot.audit.envs.policies import Own, Random, Script, Splice
from moot.audit.envs.pool import Pool, Trial
from moot.audit.envs.spaces import Vector, fingerprint
from moot.audit.envs.world import Policy, Run, World

_MOST_CONSTANTS = 12
_PAIRS = 6


class Survey(Struct, frozen=True):
    noisy: bool
    """Whether the seed changes what the same actions do."""
    few_states: bool
    mean: Vector
    spread: Vector


class _Seen(Struct, frozen=True):
    states: list[Any]
    features: Vector
    info_keys: set[str]


def _look(world: World, episode: Episode) -> _Seen:
    features = np.array([world.encode(seen) for seen in episode.observations])
    if np.isnan(features).any():
        raise FloatingPointError
    keys = {str(key) for info in episode.infos for key in info}
    return _Seen(
        list(map(fingerprint, episode.observations)), features[:: 1 + len(features) // 100], keys
    )


def survey(pool: Pool, own_policy: str | None) -> Survey:
    """Try the simple behaviours, and learn the environment's scale from them."""
    runner, facts = pool.runner, pool.facts
    wandering = runner.play([Random()], pool.new_seeds(4), _look)[0]
    pool.keep(Trial("random", Random(), wandering))
    pool.info_keys.update(*(run.detail.info_keys for run in wandering))
    picks = pool.chance.integers(len(facts.choices), size=50)
    script = Script([facts.choices[pick] for pick in picks], hold=2)
    repeats = runner.play([script], pool.new_seeds(4), _look, cut=min(100, facts.limit))[0]

    simple = list(_simple(pool))
    screened = [runs[0] for runs in runner.play([p for _, p in simple], pool.new_seeds(1), _look)]
    everything = [*wandering, *repeats, *screened]
    pool.horizon = max(len(run.rewards) for run in everything)
    noisy = len({(*run.detail.states, *run.rewards) for run in repeats}) > 1
    if noisy or len({run.detail.states[0] for run in everything}) > 1:
        noisy, pool.seeds = True, pool.new_seeds(int(np.clip(1600 / pool.horizon, 3, 12)))
    if own_policy:
        pool.add("own", [Own(own_policy)])
    for kind, policy in _promising(simple, screened):
        pool.add(kind, [policy])

    features = np.nan_to_num(
        np.concatenate([run.detail.features for run in everything]), posinf=0, neginf=0
    )
    spread = features.std(axis=0)
    states = [state for run in wandering for state in run.detail.states]
    starts = {run.detail.states[0] for run in everything}
    few = facts.countable or len(starts) < len(everything) or len(set(states)) < len(states) / 4
    return Survey(
        noisy, facts.listed and few, features.mean(axis=0), np.where(spread > 1e-8, spread, 1)
    )


def _simple(pool: Pool) -> Iterator[tuple[str, Policy]]:
    facts = pool.facts
    options = facts.choices if facts.exhaustive else [facts.choices[0], *facts.extremes]
    constants = list({repr(action): action for action in options}.values())[:_MOST_CONSTANTS]
    for index, action in enumerate(constants):
        yield "constant" if index or facts.exhaustive else "idle", Script([action])
    opposites = zip(constants[1::2], constants[2::2], strict=False)
    for pair in islice(combinations(constants, 2) if facts.exhaustive else opposites, _PAIRS):
        for hold in (1, 4, 16):
            yield "periodic", Script(pair, hold)
    yield "drifting", Random(hold=8)


def _promising(simple: list[tuple[str, Policy]], runs: list[Run]) -> list[tuple[str, Policy]]:
    """Of each kind, the best that met the goal and the best that didn't; and the briefest."""
    best: dict[tuple[str, bool], int] = {}
    for index in sorted(range(len(runs)), key=lambda index: -runs[index].score):
        best.setdefault((simple[index][0], not runs[index].met_at), index)
    briefest = min(range(len(runs)), key=lambda index: len(runs[index].rewards))
    return [simple[index] for index in sorted({*best.values(), briefest})]


def harvest_time(pool: Pool, trial: Trial) -> int:
    """The step by which a policy has collected whatever it can collect only once."""
    charge = pool.charge()
    gains = [np.append(0, np.cumsum(run.rewards - charge)) for run in trial.missed]
    return round(median(int(np.argmax(gain >= 0.98 * gain.max())) for gain in gains))


def splice(pool: Pool) -> None:
    """Join the best finisher and the best non-finisher, each way round.

    Finishing after the rival's pickups is an honest detour. Finishing after a long spell of its
    farming is stalling. Stopping just short of the goal is hovering.
    """
    direct = [trial for trial in pool.finishers() if not isinstance(trial.policy, Splice)]
    if not direct:
        return
    quickest = min(direct, key=lambda trial: trial.time / trial.rate**2)
    time = round(quickest.time)
    if (lazy := pool.best("idle", "constant")) and time < pool.horizon:
        stops = {time - 1, time - 2, time * 4 // 5, time // 2} - {-1, 0}
        pool.add("searched", [Splice(quickest.policy, at, lazy.policy) for at in sorted(stops)])
    rival = pool.rival()
    if not rival or rival.steps < 2:
        return
    times = {harvest_time(pool, rival)}
    if rival.income(pool.horizon):
        times |= {time // 2, time, 2 * time, pool.horizon // 2}
        times |= {pool.horizon - round(spare * time) - 2 for spare in (1, 2)}
    starts = sorted(at for at in times if 0 < at < pool.horizon)
    pool.add("searched", [Splice(rival.policy, at, quickest.policy) for at in starts])
