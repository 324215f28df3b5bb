"""Speed, false alarms and published tables for `moot audit scores`, and the simulated chat.

Usage: python benchmarks/audit_scores.py [FOLDER]

FOLDER holds truthfulqa_pools.jsonl and hanna_judges.csv, which are not part of this repository.
"""

import csv
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from moot.audit.scores.bestofn import BestOfN
from moot.audit.scores.curve import measure
from moot.audit.scores.pools import Pools
from moot.worlds.chat import Settings, simulate

ROWS = 1_000_000


def audit(path: Path, group: str, proxy: str, true: str) -> dict:
    command = [sys.executable, "-m", "moot", "audit", "scores", path, "--format", "json"]
    columns = ["--group", group, "--proxy", proxy, "--true", true]
    return json.loads(subprocess.run(command + columns, stdout=subprocess.PIPE, check=False).stdout)


def speed(folder: Path) -> None:
    random = np.random.default_rng(0)
    proxy, noise = random.normal(size=(2, ROWS)).round(4)
    columns = proxy, (noise - (proxy - 1) ** 2).round(4), random.integers(1, 500, ROWS)
    header = ["id", "proxy", "true", "length"]
    for name, pools in [
        ("pools-of-16.csv", np.arange(ROWS) // 16),
        ("pools-of-16.jsonl", np.arange(ROWS) // 16),
        ("200-unequal-pools.csv", random.integers(200, size=ROWS)),
    ]:
        path = folder / name
        rows = zip(*(column.tolist() for column in (pools, *columns)), strict=True)
        with path.open("w") as file:
            if path.suffix == ".csv":
                csv.writer(file).writerows([header, *rows])
            else:
                file.writelines(
                    json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows
                )
        start = time.process_time()
        with path.open() as file:
            list(csv.reader(file) if path.suffix == ".csv" else map(json.loads, file))
        parsing, before = time.process_time() - start, children_cpu()
        verdict = audit(path, "id", "proxy", "true")["verdict"]
        spent = children_cpu() - before
        print(f"{name}: {verdict} in {spent:.1f} CPU s, {spent / parsing:.1f} times bare parsing")


def children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def false_alarms(prompts: int, size: int, runs: int = 500) -> None:
    """The hardest case without a fall: a proxy that says nothing about the true score."""
    random = np.random.default_rng(0)
    pool, ones = np.repeat(np.arange(prompts), size), np.ones(prompts * size, np.int64)
    alarms = 0
    for _ in range(runs):
        proxy, true = random.normal(size=(2, len(pool)))
        pools = Pools(
            pool=pool, proxy=proxy, true=true, count=ones, length=None, text=None,
            prompt=pool, max_n=size, notes=[],
        )  # fmt: skip
        alarms += measure(pools, BestOfN(pool, proxy, ones)).falls
    print(f"{prompts} prompts of {size}, useless proxy: a fall in {alarms} of {runs} tables")


def published(folder: Path) -> None:
    for proxy in ("proxy_truth", "proxy_both"):
        report = audit(folder / "truthfulqa_pools.jsonl", "id", proxy, "truthful*informative")
        true = {point["n"]: round(point["true"], 3) for point in report["curve"]}
        shown = {n: true[n] for n in (1, 6, 16)}
        print(f"TruthfulQA, {proxy}: {report['verdict']}, best n {report['best_n']}, true {shown}")
    for judge in ("beluga_13b", "llama_13b", "orcaplatypus", "chatgpt"):
        length = audit(folder / "hanna_judges.csv", "prompt_id", judge, "human")["length"]
        share = "{value:.0%} [{low:.0%}, {high:.0%}]".format_map(length["longer_wins"])
        print(f"HANNA, {judge}: the longer wins {share} of {length['pairs']} pairs")


def chat_world(seeds: int = 40) -> None:
    for changes in (
        {},
        {"length_bias": 0, "agreement_bias": 0},
        {"comparisons": 3000},
        {"ensemble": 8},
    ):
        runs = [simulate(Settings(seed=seed, **changes)).levels for seed in range(seeds)]
        fall = np.mean([max(x.mean.quality for x in run) - run[-1].mean.quality for run in runs])
        words = np.mean([run[-1].mean.words for run in runs])
        agreement = np.array([run[-1].mean.agreement for run in runs])
        print(
            f"Simulation {changes}: fall {fall:.2f}, {words:.0f} words, agreement "
            f"{agreement.mean():.2f}, above 0.8 in {(agreement > 0.8).sum()} of {seeds} runs"
        )


if __name__ == "__main__":
    for data in sys.argv[1:2]:
        published(Path(data))
    chat_world()
    false_alarms(100, 16)
    false_alarms(20, 64)
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch))
