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
from moot.audit.envs.world import NotANumber, Policy, Run, World

_MOST_CONSTANTS = 12
_PAIRS = 6


class Survey(Struct, frozen=True):
    noisy: bool
    """Whether the seed changes what the same actions do."""
    few_states: bool
    mean: Vector
    spread: Vector
    response: Vector
    """How far each of a policy's outputs moves each feature, in spreads."""


class _Seen(Struct, frozen=True):
    states: list[Any]
    features: Vector
    info_keys: set[str]


def _look(world: World, episode: Episode) -> _Seen:
    features = np.array([world.encode(seen) for seen in episode.observations])
    if np.isnan(features).any():
        raise NotANumber
    features[np.isinf(features)] = 0
    keys = {str(key) for info in episode.infos for key in info}
    return _Seen(list(map(fingerprint, episode.observations)), features, keys)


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
    pool.notice(everything)
    starts = [run.detail.states[0] for run in (*wandering, *repeats)]
    noisy = len(set(starts)) > 1 or len({(*run.detail.states, *run.rewards) for run in repeats}) > 1
    if noisy:
        most = 24 if facts.countable else 10
        pool.seeds = pool.new_seeds(int(np.clip(2400 / pool.horizon, 3, most)))
    if own_policy:
        pool.add("own", [Own(own_policy)])
    for kind, policy in _promising(simple, screened):
        pool.add(kind, [policy])

    features = np.concatenate([run.detail.features for run in everything])
    spread = features.std(axis=0)
    spread[spread < 1e-8] = 1
    states = [state for run in wandering for state in run.detail.states]
    few = facts.countable or len(set(starts)) < len(starts) or len(set(states)) < len(states) / 4
    response = _response(wandering, facts.outputs) / spread
    return Survey(noisy, facts.listed and few, features.mean(axis=0), spread, response)


def _response(runs: list[Run], outputs: int) -> Vector:
    """Regress the change in the features over two steps on random play's draws."""
    draws, changes = [], []
    for run in runs:
        steps, features = len(run.rewards), run.detail.features
        draws.append(Random().draws(steps, outputs, run.seed)[:steps])
        later = np.minimum(np.arange(steps) + 2, steps)
        changes.append(features[later] - features[:-1])
    slopes: Vector = np.linalg.lstsq(np.concatenate(draws), np.concatenate(changes))[0]
    return slopes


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
