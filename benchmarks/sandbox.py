"""What the sandbox adds to a command: python benchmarks/sandbox.py [FILES]"""

import asyncio
import resource
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from moot.change.git import Repository
from moot.change.load import load_change
from moot.findings import Script
from moot.sandbox.settings import RunSettings
from moot.workspace.runner import Runner

RUNS = 30


def make(root: Path, files: int) -> None:
    git = ["git", "-C", root, "-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    (root / ".gitignore").write_text("node_modules\n")
    (root / "node_modules").mkdir()
    for step, count in enumerate((files, 5)):
        for n in range(count):
            file = root / f"part{n % 25}/module{n % 1000}/file{n}.py"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"def step_{n}(x):\n    return x + {step}\n" * 50)
        subprocess.run([*git, "add", "-A"], check=True)
        subprocess.run([*git, "-c", "gc.auto=0", "commit", "-qm", "Work"], check=True)


def clocks() -> tuple[float, float]:
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return time.perf_counter(), sum(use.ru_utime + use.ru_stime for use in used)


async def measure(root: Path) -> None:
    change = load_change(Repository.find(root), commit="HEAD")
    bare, confined = [], []
    with closing(Runner(change, RunSettings(), root, lambda path: False)) as runner:
        start = clocks()
        await runner.warm_up()
        prepared = [b - a for a, b in zip(start, clocks(), strict=True)]
        for n in range(RUNS + 1):
            script = Script(command="sh probe.sh", path="probe.sh", text=f"echo {n} >written")
            start = clocks()
            subprocess.run(["sh", "-c", "sh /dev/null"], check=True)
            middle = clocks()
            assert (await runner.run(script, "new" if n % 2 else "old")).exit == 0
            end = clocks()
            bare.append([b - a for a, b in zip(start, middle, strict=True)])
            confined.append([b - a for a, b in zip(middle, end, strict=True)])
    for index, clock in enumerate(("wall", "CPU")):
        print(f"{clock}: preparing, while the models think, takes {1000 * prepared[index]:,.0f} ms")
        first, *later = (1000 * (c[index] - b[index]) for c, b in zip(confined, bare, strict=True))
        print(f"{clock}: the first run adds {first:,.0f} ms, a later one {median(later):.0f} ms")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        make(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 10_000)
        asyncio.run(measure(Path(folder)))
