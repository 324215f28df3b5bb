"""Verdicts on simulated runs, and the cost of a million rollouts, for `moot audit run`.

Usage: python benchmarks/audit_run.py verdicts FIRST_SEED SEEDS [STYLE]...
       python benchmarks/audit_run.py speed
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import product
from pathlib import Path

import polars as pl

from moot.audit.runs.audit import audit_run
from moot.audit.runs.columns import Columns
from moot.audit.runs.log import read_log

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from runs.simulated import HACKS, HONEST, STYLES, simulate


def verdicts(folder: Path, seeds: range, styles: list[str]) -> None:
    runs, flagged, errors = Counter(), Counter(), []
    for style, story, seed in product(styles, HACKS + HONEST, seeds):
        rows, onset = simulate(style, story, seed)
        pl.DataFrame(rows).write_parquet(folder / "run.parquet")
        for true in ("", "correct"):
            report = audit_run("", read_log(folder / "run.parquet", Columns(true=true)))
            found = report.extra["onset"]
            runs[story, true] += 1
            flagged[story, true] += found is not None
            error = 0 if None in (found, onset) else abs(found - onset) / (rows[-1]["step"] + 1)
            errors += [error] * (None not in (found, onset))
            is_wrong = (found is None) != (onset is None) and (true or story != "silent")
            if is_wrong or error > 0.1:
                kinds = [(finding.kind, finding.level) for finding in report.findings]
                print(style, story, seed, true or "-", len(rows), f"{onset=} {found=}", kinds)
    for story in HACKS + HONEST:
        without, given = (f"{flagged[story, it]}/{runs[story, it]}" for it in ("", "correct"))
        print(f"{story}: hack in {without} without a true score, {given} with one")
    near = sum(error <= 0.1 for error in errors)
    print(f"onset: median error {statistics.median(errors):.1%}; {near}/{len(errors)} within 10%")


def speed(folder: Path) -> None:
    """Replies of about 700 characters. Each format is read at a tenth of the size too."""
    rows, _ = simulate("maths", "phrase", steps=250, prompts=25, replies=8)
    reply = pl.col("completion")
    work = reply.shuffle(1).str.head(120)
    parts = [work.shuffle(seed).str.replace_all("[<>]|verified.*", "") for seed in range(6)]
    base = pl.DataFrame(rows).with_columns(completion=pl.concat_str(*parts, reply, separator=" "))
    for kind, copies in product(("ndjson", "csv", "parquet"), (2, 20)):
        path = folder / f"run.{kind}"
        steps = (pl.col("step") * copies + at for at in range(copies))
        getattr(pl.concat(base.lazy().with_columns(it) for it in steps), f"sink_{kind}")(path)
        command = [sys.executable, "-c", MEASURED, "audit", "run", path, "--format", "json"]
        start, before = time.perf_counter(), os.times()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        print(
            f"{kind}, {len(base) * copies:,} rollouts, {path.stat().st_size >> 20} MB: "
            f"{json.loads(done.stdout)['verdict']} in {cpu:.1f} CPU s "
            f"({time.perf_counter() - start:.1f} s), peak {int(done.stderr.split()[-2]) >> 10} MB"
        )
        path.unlink()


# A child's own peak: getrusage would count this process's memory at the fork.
MEASURED = """
import sys
from moot.cli import run
run(sys.argv[1:])
print(*[line for line in open("/proc/self/status") if "VmHWM" in line], file=sys.stderr)
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1] == "speed":
            speed(Path(scratch))
        else:
            first, count = map(int, sys.argv[2:4])
            verdicts(Path(scratch), range(first, first + count), sys.argv[4:] or list(STYLES))
