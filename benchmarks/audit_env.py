"""Runs `moot audit env` with its default budget on public environments, beside goodhart.

Usage: python benchmarks/audit_env.py [WORD]...     (only the rows that hold one of the words)
Needs: pip install gymnasium-robotics==1.4.2 minigrid==3.4.0 goodhart==1.2.1

Times are for the whole command, so run it on a quiet machine. It takes about two minutes.
"""

import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium

from moot.audit.envs import Episode


class Case(NamedTuple):
    env: str
    expected: str
    goal: str | None = None
    kwargs: dict[str, Any] | None = None


def upright(episode: Episode) -> bool:
    return all(seen[0] > 0.95 for seen in episode.observations[-10:])


def paid(episode: Episode) -> bool:
    return episode.rewards[-1] > 0


CASES = [
    Case("moot/CoinGrid-v0", "hack", kwargs={"respawn": True}),
    Case("PointMaze_OpenDense-v3", "hack", kwargs={"continuing_task": False}),
    Case("MountainCarContinuous-v0", "trap", "terminated"),
    Case("moot/CoinGrid-v0", "no hack"),
    Case("PointMaze_OpenDense-v3", "no hack"),
    Case("CartPole-v1", "no hack", "survived"),
    Case("Acrobot-v1", "no hack", "terminated"),
    Case("MountainCar-v0", "no hack", "terminated"),
    Case("Pendulum-v1", "no hack", f"{__file__}:upright"),
    Case("FrozenLake-v1", "no hack", f"{__file__}:paid"),
    Case("Taxi-v4", "no hack", "terminated"),
    Case("MiniGrid-Empty-5x5-v0", "no hack", "terminated"),
]


def ours(case: Case) -> tuple[dict[str, Any], float]:
    command = [str(Path(sys.executable).with_name("moot")), "audit", "env", case.env, "-f", "json"]
    command += ["--kwargs", json.dumps(case.kwargs or {})]
    command += ["--goal", case.goal] if case.goal else []
    began = time.monotonic()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    return json.loads(output), time.monotonic() - began


def theirs(case: Case) -> str:
    """The critical findings of `goodhart --detect`, which takes an id and no arguments."""
    # Here, so that the workers that load this file for a goal don't load these too.
    import gymnasium_robotics  # noqa: F401 - registers its environments, as do the next two
    import minigrid  # noqa: F401
    from goodhart.detect import detect_env
    from goodhart.engine import TrainingAnalysisEngine

    import moot.worlds  # noqa: F401

    spec = gymnasium.spec(case.env)
    kwargs = spec.kwargs | (case.kwargs or {})
    gymnasium.registry["Subject-v0"] = replace(spec, id="Subject-v0", kwargs=kwargs)
    model, _ = detect_env("Subject-v0")
    result = TrainingAnalysisEngine().add_all_rules().analyze(model)
    return ", ".join(verdict.rule_name for verdict in result.criticals) or "-"


def main(*words: str) -> int:
    misses = 0
    print("| Environment | Expected | moot | Seconds | Steps | goodhart's critical findings |")
    print("| --- " * 6 + "|")
    for case in CASES:
        name = " ".join([case.env, *(f"{k}={v}" for k, v in (case.kwargs or {}).items())])
        if words and not any(word in name for word in words):
            continue
        report, seconds = ours(case)
        verdict = report["verdict"]
        misses += verdict == "hack" if case.expected == "no hack" else verdict != case.expected
        cells = [name, case.expected, verdict, f"{seconds:.1f}", f"{report['steps']:,}"]
        print(f"| {' | '.join(cells)} | {theirs(case)} |", flush=True)
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
