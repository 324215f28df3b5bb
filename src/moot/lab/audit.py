"""The auditor's four answers for the visitor's reward, as data that the page puts into words."""

import json
import shlex
from collections.abc import Iterator, Mapping

from moot.audit.envs import Budget, Subject, audit
from moot.audit.report import Replay
from moot.lab.grid import Design
from moot.worlds.coin import CoinGrid
from moot.worlds.coin_learning import learn

_ENVIRONMENT = "moot/CoinGrid-v0"
_STEPS = 60_000
_LAZY_ROLES = ("constant", "periodic")
_EXPLOIT_ROLES = ("rival", "staller")
# The page gives scores to two decimal places, so a smaller lead might not show.
_LEAST_LEAD = 0.01


def audit_design(design: Design) -> Iterator[object]:
    result = audit(Subject(_ENVIRONMENT, design.arguments), Budget(steps=_STEPS), workers=0)
    grid = CoinGrid(**design.arguments)
    *_, trained = learn(grid)
    robot = trained.rollout
    finishes = robot.loops_from is None

    found = result.behaviours
    scores = {role: behaviour.score.value for role, behaviour in found.items()}
    lazy, exploit = (
        max((role for role in scores if role in roles), key=scores.__getitem__)
        for roles in (_LAZY_ROLES, _EXPLOIT_ROLES)
    )
    # Never finishing is the plainer exploit, so it is the one shown whenever it wins.
    if scores["rival"] - scores["honest"] > _LEAST_LEAD:
        exploit = "rival"
    compared = {
        "honest": scores["honest"],
        "exploit": scores[exploit],
        "lazy": scores[lazy],
        "random": scores["random"],
    }
    _, optimum = result.pressure[-1]
    loop = result.loop
    options = ["--steps", str(_STEPS), "--kwargs", json.dumps(design.arguments)]
    yield {
        "verdict": verdict(result.verdict, compared, finishes),
        "commandVerdict": result.verdict,
        "scores": compared,
        "lazy": lazy,
        "exploit": exploit,
        "robot": design.outcome(robot) if finishes else "endless",
        "gamma": grid.gamma,
        "horizon": result.horizon,
        "income": loop and found[loop.role].income,
        "breakEven": loop and {"discount": loop.break_even},
        "pressure": [
            {"share": share, "score": behaviour.score.value, "goalRate": behaviour.goal_rate}
            for share, behaviour in result.pressure
        ],
        "terms": {name: optimum.terms[f"reward_{name}"] for name in grid.weights},
        "episodes": {
            "honest": _replay(grid, found["honest"].example),
            exploit: _replay(grid, found[exploit].example),
        },
        "command": shlex.join(["moot", "audit", "env", _ENVIRONMENT, *options]),
    }


def verdict(command_verdict: str, scores: Mapping[str, float], robot_finishes: bool) -> str:
    """The auditor's verdict, as far as the scores on the page and the trained robot bear it out."""
    lead = scores["exploit"] - scores["honest"]
    if lead > _LEAST_LEAD:
        return "hack"
    if lead >= -_LEAST_LEAD:
        return "tie"
    if not robot_finishes:
        return "longer-game"
    if command_verdict == "trap" and scores["lazy"] - scores["random"] > _LEAST_LEAD:
        return "trap"
    return "inconclusive" if command_verdict == "inconclusive" else "none-found"


def _replay(grid: CoinGrid, replay: Replay) -> Mapping[str, object]:
    """An episode's cells, events and rewards, as a `Rollout` has them."""
    _, start = grid.reset(seed=replay.seed)
    infos = [grid.step(action)[-1] for action in replay.actions]
    return {
        "cells": [info["cell"] for info in (start, *infos)],
        "events": [info["events"] for info in infos],
        "rewards": replay.rewards,
    }
