"""Plays a replay's actions again, to check its rewards and to plot and render it."""

from collections.abc import Sequence

import gymnasium
import numpy as np
from msgspec import structs

from moot.audit.arrays import Array
from moot.audit.envs.frames import render_frames
from moot.audit.envs.goals import Episode
from moot.audit.envs.policies import OpenLoop
from moot.audit.envs.sampler import Sampler
from moot.audit.envs.simulator import Simulator
from moot.audit.report import Chart, Replay, Series
from moot.errors import UsageError

_MOST_LINES = 6
"""The page has six colours."""
_MOST_POINTS = 250
"""About one for every two pixels of a chart's width."""
_OBSERVATION = "Observation"


def checked_replays(
    replays: list[Replay], sampler: Sampler, frames: bool
) -> tuple[list[Replay], list[str]]:
    """The replays with their pictures, or else as they were, with a note on why."""
    try:
        again, notes = play_again(replays, sampler, frames)
    except UsageError as error:
        return replays, [f"The replays weren't checked: {error}."]
    if all(map(same, replays, again)):
        return again, notes
    return replays, [
        "The same seed and actions gave other rewards, so the replays can't be reproduced. "
        "Draw all randomness from self.np_random, and clear all state in reset()."
    ]


def play_again(
    replays: Sequence[Replay], sampler: Sampler, frames: bool
) -> tuple[list[Replay], list[str]]:
    """What the same seeds and actions give now, with pictures and any note about those."""
    sampler.begin("replaying", until=0.98)
    again = _on_one_scale(sampler.map(_rerun, replays))
    try:
        for at, rendered in enumerate(sampler.map(render_frames, again) if frames else ()):
            charts = [it for it in again[at].charts if not rendered or it.title != _OBSERVATION]
            again[at] = structs.replace(again[at], frames=rendered, charts=charts)
    except UsageError as error:
        return again, [f"Rendering failed, so the replays have only plots: {error}."]
    return again, []


def _rerun(simulator: Simulator, replay: Replay) -> Replay:
    run = simulator.play(OpenLoop(replay.actions), replay.seed, _features, len(replay.actions))
    assert run
    earned = np.append(0, np.cumsum(run.rewards * simulator.discounts[: len(run.rewards)]))
    charts = [_chart("Return so far", {"return": earned})]
    if observed := {name: line for name, line in run.detail.items() if np.ptp(line) > 0}:
        charts.append(_chart(_OBSERVATION, dict(list(observed.items())[:_MOST_LINES])))
    return structs.replace(
        replay,
        actions=replay.actions[: len(run.rewards)],
        rewards=run.rewards.tolist(),
        score=run.score,
        outcome=run.outcome,
        charts=charts,
    )


def _on_one_scale(replays: Sequence[Replay]) -> list[Replay]:
    """The replays, with their returns plotted on one scale, or not at all if none earns any."""
    if not any(any(replay.rewards) for replay in replays):
        return [structs.replace(replay, charts=replay.charts[1:]) for replay in replays]
    lines = [replay.charts[0].series[0] for replay in replays]
    corners = [(line.x[-1], end(line.y)) for line in lines for end in (min, max)]
    return [
        structs.replace(r, charts=[structs.replace(r.charts[0], corners=corners), *r.charts[1:]])
        for r in replays
    ]


def same(one: Replay, other: Replay) -> bool:
    alike = len(one.rewards) == len(other.rewards) and one.outcome == other.outcome
    return alike and np.allclose(one.rewards, other.rewards, rtol=1e-5, atol=1e-8)


def _features(simulator: Simulator, episode: Episode) -> dict[str, Array]:
    """A line for each number in the observation."""
    if isinstance(simulator.env.observation_space, gymnasium.spaces.Discrete):
        return {"state": np.array(episode.observations, float)}
    rows = np.array([simulator.encode(seen) for seen in episode.observations])
    return {f"[{index}]": line for index, line in enumerate(rows.T)}


def _chart(title: str, lines: dict[str, Array]) -> Chart:
    steps = len(next(iter(lines.values())))
    shown = sorted({*range(0, steps, (steps // _MOST_POINTS) | 1), steps - 1})
    series = [Series(name, shown, line[shown].tolist()) for name, line in lines.items()]
    return Chart(title=title, x_label="step", series=series)
