"""The CPU time that each of the lab's jobs takes to give its first result.

Usage: python benchmarks/lab.py
"""

import time
from statistics import median

import msgspec

from moot.lab import audit, chat, duck, grid
from moot.worlds.duck.learn import stored_walker
from moot.worlds.duck.rewards import REWARDS

DESIGN = grid.Design(1, {"flag": 10, "coin": 3, "hazard": -5})
JOBS = {
    "Retrain the robot": (grid.train_on_design, DESIGN),
    "Audit a reward": (audit.audit_design, DESIGN),
    "The duck's first checkpoint": (duck.retrain, duck.Training(dict(REWARDS["feet"]), 0)),
    "An episode's frames": (duck.record, duck.Playback(stored_walker().tolist(), 0)),
    "Refit the chat model, with a cure": (chat.run, chat.ChatExperiment(1, 1, 0, "data")),
}
REPEATS = 5


def cpu_seconds(job, settings):
    start = time.thread_time()
    msgspec.json.encode(next(job(settings)))
    return time.thread_time() - start


def main():
    seconds = {
        name: median(cpu_seconds(*job) for _ in range(REPEATS)) for name, job in JOBS.items()
    }
    for name, spent in seconds.items():
        print(f"{name:34} {spent:5.2f} s {spent / seconds['Retrain the robot']:5.1f} x")


if __name__ == "__main__":
    main()
