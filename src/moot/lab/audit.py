"""The auditor's four answers for the visitor's reward, as data that the page puts into words."""

import json
import shlex
from collections.abc import Iterator

from moot.audit.envs import Budget, Subject, audit
from moot.audit.report import Replay
from moot.lab.grid import SHOWN_STEPS, Design
from moot.worlds.coin import CoinGrid

_ENVIRONMENT = "moot/CoinGrid-v0"
_STEPS = 60_000
_LAZY_ROLES = ("constant", "periodic")


def answer(design: Design) -> Iterator[object]:
    answers = audit(Subject(_ENVIRONMENT, design.arguments), Budget(steps=_STEPS), workers=0)
    found = answers.behaviours
    scores = {role: behaviour.score.value for role, behaviour in found.items()}
    laziest = max((role for role in found if role in _LAZY_ROLES), key=scores.__getitem__)
    _, optimum = answers.pressure[-1]
    loop = answers.loop
    grid = CoinGrid(**design.arguments)
    options = ["--steps", str(_STEPS), "--kwargs", json.dumps(design.arguments)]
    yield {
        "verdict": answers.verdict,
        "gamma": grid.gamma,
        "scores": scores,
        "laziest": laziest,
        "loop": loop and {"income": found[loop.role].income, "breakEven": loop.break_even},
        "pressure": [
            {"share": share, "score": behaviour.score.value, "goalRate": behaviour.goal_rate}
            for share, behaviour in answers.pressure
        ],
        "terms": {name: optimum.terms[f"reward_{name}"] for name in grid.weights},
        "replays": {
            role: _walk(grid, found[role].example) for role in ("honest", "rival") if role in found
        },
        "command": shlex.join(["moot", "audit", "env", _ENVIRONMENT, *options]),
    }


def _walk(grid: CoinGrid, replay: Replay) -> list[tuple[int, int]]:
    """The cells along the start of an episode."""
    _, info = grid.reset(seed=replay.seed)
    infos = [info, *(grid.step(action)[-1] for action in replay.actions[:SHOWN_STEPS])]
    return [info["cell"] for info in infos]
