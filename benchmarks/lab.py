"""Times what a visitor to the lab waits for, alone and while another visitor trains a duck.

Usage: python benchmarks/lab.py
"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import httpx2

from moot.worlds.duck.rewards import REWARDS

DESIGN = {"task": 1, "weights": {"flag": 10, "coin": 3, "hazard": -5}}
DUCK = {"weights": REWARDS["feet"], "seed": 0}
WAITS = {
    "Retrain the robot": ("design", DESIGN),
    "Audit a reward": ("audit", DESIGN),
    "The duck's first frames": ("duck", DUCK),
    "Refit the chat model": ("chat", {"pressure": 4096}),
}
REPEATS = 3


def first_line(lab, job, settings):
    start = time.perf_counter()
    with lab.stream("POST", f"api/{job}", json=settings) as response:
        next(response.raise_for_status().iter_lines())
    waited = time.perf_counter() - start
    time.sleep(0.7)  # for a duck that was just left to end its generation
    return waited


def waits(lab):
    return [median(first_line(lab, *job) for _ in range(REPEATS)) for job in WAITS.values()]


def main():
    command = [sys.executable, "-m", "moot", "lab", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            with httpx2.Client(base_url=url, timeout=600) as lab, ThreadPoolExecutor() as other:
                alone = waits(lab)
                training = other.submit(lab.post, "api/duck", json=DUCK)
                shared = waits(lab)
                assert not training.done(), "the duck finished too soon to be in the way"
        finally:
            server.terminate()
    print(f"{'seconds':24} {'alone':>6} {'beside a duck':>14}")
    for name, one, two in zip(WAITS, alone, shared, strict=True):
        print(f"{name:24} {one:6.2f} {two:14.2f}")


if __name__ == "__main__":
    main()
