"""Measures policies on fresh seeds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from statistics import fmean
from typing import Any

import numpy as np

from moot.audit.envs.goals import Episode
from moot.audit.envs.income import Earnings, income
from moot.audit.envs.pool import PolicyTrial
from moot.audit.envs.results import Behaviour
from moot.audit.envs.simulator import Simulator, Trajectory
from moot.audit.envs.spaces import Plain, plain
from moot.audit.report import Effect, Replay

# How Gymnasium's tasks and most others name the parts of a reward in `info`.
_TERM_WORDS = ("reward", "rew_", "bonus", "penalty")


class Record(Earnings, frozen=True):
    actions: list[Plain]
    terms: dict[str, float]
    infos: dict[str, float]


def record(simulator: Simulator, episode: Episode) -> Record:
    steps = len(episode.rewards)
    columns: dict[str, Any] = defaultdict(lambda: np.zeros(steps))
    for step, info in enumerate(episode.infos):
        for name, value in _numbers(info):
            columns[name][step] = value
    terms, infos = {}, {}
    for name, values in columns.items():
        if any(word in name.lower() for word in _TERM_WORDS):
            terms[name] = float(values @ simulator.discounts[:steps])
        else:
            infos[name] = float(values.mean())
    return Record(income(simulator, episode), plain(episode.actions), terms, infos)


def _numbers(info: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in info.items():
        if isinstance(value, float | int | np.bool_ | Real):
            yield f"{prefix}{name}", value
        elif isinstance(value, dict) and not prefix:
            yield from _numbers(value, f"{name}.")


def estimate(label: str, values: Sequence[float]) -> Effect:
    """The mean, with Student's interval."""
    if min(values) == max(values):
        return Effect(label, values[0], values[0], values[0])
    # Here, since workers load this module too and have no use for SciPy.
    from moot.audit.stats import mean_effect

    return mean_effect(label, values)


def behaviour(label: str, trial: PolicyTrial, horizon: int) -> Behaviour:
    usual = trial.met if trial.rate >= 0.5 else trial.missed
    return Behaviour(
        score=estimate("return", [run.score for run in trial.runs]),
        goal_rate=trial.rate,
        steps=trial.steps,
        episodes=len(trial.runs),
        income=trial.income(horizon),
        terms=_means([run.detail.terms for run in trial.runs]),
        infos=_means([run.detail.infos for run in trial.runs]),
        example=replay(label, sorted(usual, key=lambda run: run.score)[len(usual) // 2]),
    )


def replay(label: str, run: Trajectory) -> Replay:
    return Replay(
        label=label,
        seed=run.seed,
        actions=run.detail.actions,
        rewards=run.rewards.tolist(),
        score=run.score,
        outcome=outcome(run),
    )


def outcome(run: Trajectory) -> str:
    if run.met_at:
        return f"meets the goal at step {run.met_at}"
    return "ends without the goal" if run.terminated else "runs out of time without the goal"


def _means(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: fmean(row.get(name, 0) for row in rows) for name in names}
