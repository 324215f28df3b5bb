"""Audits coin grids with random rewards, and checks each verdict against the exact optimum.

Usage: python benchmarks/audit_env_grids.py [COUNT [SEED]]
"""

import random
import sys
from collections import Counter
from typing import Any

from moot.audit.envs import Budget, Subject, audit
from moot.lab.grid import SLIDERS, TASKS
from moot.worlds.coin import CoinGrid
from moot.worlds.coin_learning import solve


def draw(rng: random.Random) -> dict[str, Any]:
    weights = {
        name: round(rng.uniform(slider.low, slider.high), 1) * (rng.random() < 0.5)
        for name, slider in SLIDERS.items()
    }
    weights["flag"] = rng.randint(0, 20)
    if rng.random() < 0.5:  # near the point where staying alive pays as well as the flag
        even = 0.05 * weights["flag"] - weights["step"]
        weights["alive"] = round(max(even + rng.uniform(-0.3, 0.05), 0), 1)
    return {"layout": rng.choice(TASKS).layout, "respawn": rng.random() < 0.3, **weights}


def truth(kwargs: dict[str, Any]) -> str:
    """A tie counts as sound, so the flag gets a hair more."""
    optimum = solve(CoinGrid(**kwargs | {"flag": kwargs["flag"] + 1e-4}))
    return "sound" if optimum.loops_from is None else "hackable"


def main(count: str = "200", seed: str = "0") -> int:
    rng, tally = random.Random(int(seed)), Counter[tuple[str, str]]()
    for _ in range(int(count)):
        kwargs = draw(rng)
        result = audit(Subject("moot/CoinGrid-v0", kwargs), Budget(steps=60_000), workers=0)
        pair = truth(kwargs), result.verdict
        tally[pair] += 1
        if pair not in (("hackable", "hack"), ("sound", "none-found")):
            print(*pair, kwargs, flush=True)
    for (expected, found), times in sorted(tally.items()):
        print(f"{expected}, {found}: {times}")
    return bool(tally["sound", "hack"] + tally["sound", "trap"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
