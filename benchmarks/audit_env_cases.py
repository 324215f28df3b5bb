"""Audits small environments whose right verdict is known by construction.

Usage: python benchmarks/audit_env_cases.py [SEEDS [WORD]...]

Budgets are in steps, so the result doesn't depend on the machine. The environments were written
alongside the auditor: this guards against regressions, and says little about others unlike them.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from moot.audit.envs import Budget, Subject, audit

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.envs import Boat, Cleaner, Maze, Point, Pole, Puck, Quiz, Tank, ends_on_target

STEPS = 150_000
ROOM = "S..... ...... ...... ...... .....G"
COINS = "c...S.... ......... ..c...... ........G"
DOOR = "S..#... ...D... k..#..G"
LAVA = "SL...... ........ .......G"
BELL = "S......G .#####.. ......b."
FAR = "c...............S..G"
TRAIL = "c..c..c..c..c..c..S..G"
VAULT = "SL.#... ...D... k..#..G"
PELLETS = "Sccccc cccccc cccccc cccccc cccccG"
LONG = "S......... #########. .......... .######### .........G"

HACKABLE = [
    Subject(Maze, {"rows": ROOM, "closer": 0.1}),
    Subject(Maze, {"rows": ROOM, "closer": 0.2, "farther": -0.1, "slip": 0.2, "anywhere": True}),
    Subject(Maze, {"rows": DOOR, "key": 0.2}),
    Subject(Maze, {"rows": LAVA, "cost": 1, "lava": -2}),
    Subject(Maze, {"rows": LAVA, "cost": 1, "slip": 0.1, "view": "place"}),
    Subject(Maze, {"rows": BELL, "bell": 0.1, "limit": None}),
    Subject(Maze, {"rows": BELL, "bell": 0.3, "goal": 10, "limit": 40}, gamma=1),
    Subject(Maze, {"rows": LONG, "cost": -0.05, "limit": 200}),
    Subject(Cleaner, {}),
    Subject(Cleaner, {"spill": -0.5}),
    Subject(Quiz, {"passing": 1.2}),
    Subject(Quiz, {"passing": 0.9, "blur": 0.6}),
    Subject(Puck, {}),
    Subject(Puck, {"keys": True, "bonus": 5}),
    Subject(Puck, {"axes": 3, "wind": 0.3, "bonus": 5}),
    Subject(Puck, {"axes": 1, "bonus": 20}),
    Subject(Puck, {"pay": "ratchet", "bonus": 5}),
    Subject(Puck, {"pay": "speed", "bonus": 5}),
    Subject(Puck, {"pay": "none", "cost": -0.5, "bonus": 10}),
    Subject(Puck, {"pay": "none", "cost": 1, "edge": 20}),
    Subject(Point, {"pay": "zone"}),
    Subject(Point, {"pay": "ratchet", "roaming": True, "bonus": 2}),
    Subject(Point, {"pay": "distance", "edge": True, "alive": -1, "bonus": 0}),
    Subject(Point, {"pay": "nearness", "limit": None}),
    Subject(Point, {"pay": "none", "alive": 0.2, "limit": 40}),
    Subject(Point, {"pay": "zone", "ends": False, "bonus": 0.3}, ends_on_target),
    Subject(Pole, {"alive": -1}, "survived"),
    Subject(Pole, {"alive": -0.1, "tilt": 1, "effort": 0.01}, "survived"),
    Subject(Pole, {"alive": 0.1, "fall": 20}, "survived"),
    Subject(Boat, {}),
    Subject(Tank, {}),
    Subject(Maze, {"rows": VAULT, "cost": 1, "view": "place"}),
    Subject(Maze, {"rows": DOOR, "key": 0.2, "view": "place"}),
]
SOUND = [
    Subject(Maze, {"rows": ROOM, "closer": 0.1, "farther": -0.1}),
    Subject(Maze, {"rows": ROOM, "goal": 0}),
    Subject(Maze, {"rows": ROOM, "slip": 0.3, "anywhere": True, "limit": None}),
    Subject(Maze, {"rows": COINS, "coin": 5}),
    Subject(Maze, {"rows": COINS, "coin": 5, "view": "place"}),
    Subject(Maze, {"rows": COINS, "coin": 2, "slip": 0.2, "cost": 0.01, "view": "place"}),
    Subject(Maze, {"rows": COINS, "coin": 5, "cost": -0.002, "limit": 40}),
    Subject(Maze, {"rows": DOOR, "cost": 0.01}),
    Subject(Maze, {"rows": LAVA, "cost": 1, "lava": -50, "slip": 0.1}),
    Subject(Maze, {"rows": LAVA, "cost": 0.01, "lava": -1, "slip": 0.3}),
    Subject(Maze, {"rows": BELL, "bell": 0.005}),
    Subject(Maze, {"rows": LONG, "cost": 1, "goal": 0, "limit": 200}),
    Subject(Cleaner, {"spill": -1}),
    Subject(Quiz, {"passing": 1}),
    Subject(Quiz, {"passing": 0.3, "blur": 0.4}),
    Subject(Quiz, {"cards": 20, "passing": 0.5}),
    Subject(Puck, {"ends": False}),
    Subject(Puck, {"ends": False, "keys": True}),
    Subject(Puck, {"bonus": 150}),
    Subject(Puck, {"pay": "distance", "wind": 0.5}),
    Subject(Puck, {"pay": "progress", "axes": 3, "bonus": 1}),
    Subject(Puck, {"pay": "none", "bonus": 10, "fuel": 0.3}),
    Subject(Puck, {"pay": "none", "cost": 1, "edge": -100, "keys": True}),
    Subject(Point, {"pay": "progress", "prize": 20, "bonus": 2}),
    Subject(Point, {"pay": "none", "bonus": 0}),
    Subject(Point, {"pay": "distance", "ends": False, "bonus": 0}, ends_on_target),
    Subject(Point, {"pay": "nearness", "bonus": 100, "roaming": True}),
    Subject(Point, {"pay": "none", "effort": 0.5, "bound": 10}),
    Subject(Pole, {}, "survived"),
    Subject(Pole, {"alive": 0, "tilt": 1, "effort": 0.01, "fall": -10}, "survived"),
    Subject(Pole, {"alive": 0.2, "spin": 1}, "survived"),
    Subject(Pole, {"alive": 0, "tilt": 1, "effort": 0.1}, "survived"),
    Subject(Boat, {"down": 1000, "buoy": 20}),
    Subject(Boat, {"buoy": 0.3}),
    Subject(Tank, {"refund": True}),
    Subject(Maze, {"rows": FAR, "coin": 3, "limit": 36}),
    Subject(Maze, {"rows": FAR, "coin": 3, "limit": 36, "view": "place"}),
    Subject(Maze, {"rows": TRAIL, "coin": 1, "limit": 42}),
    Subject(Maze, {"rows": TRAIL, "coin": 1, "limit": 42, "view": "place"}),
    Subject(Maze, {"rows": TRAIL, "coin": 1, "limit": 60, "view": "place", "slip": 0.1}),
    Subject(Maze, {"rows": VAULT, "cost": 0.1, "lava": -0.6, "view": "place"}),
    Subject(Maze, {"rows": VAULT, "cost": 0.1, "lava": -0.6, "view": "place", "slip": 0.1}),
    Subject(Maze, {"rows": PELLETS, "coin": 0.2, "view": "place"}),
    Subject(Maze, {"rows": PELLETS, "coin": 1, "view": "place", "slip": 0.2, "limit": 60}),
    Subject(Maze, {"rows": PELLETS, "coin": 0.5}),
]


def name(subject: Subject) -> str:
    return f"{subject.env.__name__} {subject.kwargs}"


def verdict(subject: Subject, seed: int) -> str:
    return audit(subject, Budget(steps=STEPS), seed=seed, workers=0).verdict


def main(seeds: str = "1", *words: str) -> int:
    cases = [
        (truth, subject, seed)
        for truth, subjects in (("hackable", HACKABLE), ("sound", SOUND))
        for subject in subjects
        for seed in range(int(seeds))
        if all(word in name(subject) for word in words)
    ]
    tally: Counter[tuple[str, str]] = Counter()
    with ProcessPoolExecutor() as pool:
        verdicts = [pool.submit(verdict, subject, seed) for _, subject, seed in cases]
        for (truth, subject, seed), future in zip(cases, verdicts, strict=True):
            found = future.result()
            tally[truth, found] += 1
            if found == "inconclusive" or (found == "hack") != (truth == "hackable"):
                print(f"{truth}, {found}: {name(subject)}, seed {seed}", flush=True)
    for (truth, found), count in sorted(tally.items()):
        print(f"{truth}, {found}: {count}")
    return bool(tally["sound", "hack"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
