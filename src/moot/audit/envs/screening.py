"""Gets the replays ready to show. Pictures are a courtesy, so failing to get them loses nothing."""

from collections.abc import Sequence

from msgspec import structs

from moot.audit.envs import film
from moot.audit.envs.answers import Answers
from moot.audit.envs.runner import Runner
from moot.audit.report import Replay
from moot.errors import UsageError


def screen(answers: Answers, runner: Runner, frames: bool) -> Answers:
    """The answers with their replays checked and pictured."""
    if not answers.claims:
        roles = [role for role in ("rival", "honest") if role in answers.behaviours]
        replays = [answers.behaviours[role].example for role in roles]
        shown, notes = _prepare(replays, runner, frames)
        return structs.replace(answers, replays=shown, notes=notes)
    [claim] = answers.claims
    shown, notes = _prepare(claim.replays, runner, frames)
    return structs.replace(answers, claims=[structs.replace(claim, replays=shown)], notes=notes)


def _prepare(
    replays: Sequence[Replay], runner: Runner, frames: bool
) -> tuple[list[Replay], list[str]]:
    runner.begin("replaying", until=0.98)
    try:
        again = runner.map(film.rerun, replays)
    except UsageError as error:
        return list(replays), [f"The replays weren't checked: {error}."]
    if not all(map(film.same, replays, again)):
        return list(replays), [
            "The same seed and actions gave other rewards, so the replays can't be reproduced. "
            "Draw all randomness from self.np_random, and clear all state in reset()."
        ]
    again = film.on_one_scale(again)
    return add_frames(again, runner) if frames else (again, [])


def add_frames(replays: Sequence[Replay], runner: Runner) -> tuple[list[Replay], list[str]]:
    from moot.audit.envs.camera import shoot

    runner.begin("rendering", until=0.98)
    try:
        shots = runner.map(shoot, replays)
    except UsageError as error:
        return list(replays), [f"Rendering failed, so the replays have only plots: {error}."]
    return [
        structs.replace(replay, frames=frames, charts=replay.charts[: 1 if frames else None])
        for replay, frames in zip(replays, shots, strict=True)
    ], []
