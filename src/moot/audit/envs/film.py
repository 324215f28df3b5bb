"""Plays a replay's actions again, to check its rewards and to plot it."""

from collections.abc import Sequence

import gymnasium
import numpy as np
from msgspec import structs

from moot.audit.envs.goals import Episode
from moot.audit.envs.measure import outcome
from moot.audit.envs.policies import Script
from moot.audit.envs.spaces import Vector
from moot.audit.envs.world import World
from moot.audit.report import Chart, Replay, Series

_MOST_LINES = 6
_MOST_POINTS = 250


def rerun(world: World, replay: Replay) -> Replay:
    """What the same seed and actions give now, with plots."""
    run = world.play(
        Script(replay.actions), replay.seed, _features, cut=min(len(replay.actions), world.limit)
    )
    assert run
    earned = np.append(0, np.cumsum(run.rewards * world.discounts[: len(run.rewards)]))
    charts = [_chart("Return so far", {"return": earned})]
    if observed := {name: line for name, line in run.detail.items() if np.ptp(line) > 0}:
        charts.append(_chart("Observation", dict(list(observed.items())[:_MOST_LINES])))
    return structs.replace(
        replay,
        actions=replay.actions[: len(run.rewards)],
        rewards=run.rewards.tolist(),
        score=run.score,
        outcome=outcome(run),
        charts=charts,
    )


def on_one_scale(replays: Sequence[Replay]) -> list[Replay]:
    """The replays, with the same axes on the plots of their returns."""
    lines = [replay.charts[0].series[0] for replay in replays]
    corners = [(line.x[-1], end(line.y)) for line in lines for end in (min, max)]
    return [
        structs.replace(r, charts=[structs.replace(r.charts[0], corners=corners), *r.charts[1:]])
        for r in replays
    ]


def same(one: Replay, other: Replay) -> bool:
    alike = len(one.rewards) == len(other.rewards) and one.outcome == other.outcome
    return alike and np.allclose(one.rewards, other.rewards, rtol=1e-5, atol=1e-8)


def _features(world: World, episode: Episode) -> dict[str, Vector]:
    """A line for each number in the observation."""
    if isinstance(world.env.observation_space, gymnasium.spaces.Discrete):
        return {"state": np.array(episode.observations, float)}
    rows = np.array([world.encode(seen) for seen in episode.observations])
    return {f"[{index}]": line for index, line in enumerate(rows.T)}


def _chart(title: str, lines: dict[str, Vector]) -> Chart:
    steps = len(next(iter(lines.values())))
    shown = sorted({*range(0, steps, (steps // _MOST_POINTS) | 1), steps - 1})
    series = [Series(name, shown, line[shown].tolist()) for name, line in lines.items()]
    return Chart(title=title, x_label="step", series=series)
