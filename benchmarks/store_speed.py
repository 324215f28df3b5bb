"""CPU time of the commands that read the history, after 1, 1,000 and 10,000 reviews.

    python benchmarks/store_speed.py

The issue that they name is in the oldest review. The seat is a loopback server.
"""

import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from moot.store.history import History

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.council import AFTER, BEFORE, OFF_BY_ONE, found
from support.repo import Repo
from support.server import Server, chat_completion

REVIEW = found(OFF_BY_ONE | {"fix": "for index in range(len(items)):"})
ISSUES_A_REVIEW = 8


def seconds(repo, *arguments):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    repo.write({"shop.py": AFTER})
    before = used()
    done = subprocess.run(
        [sys.executable, "-m", "moot", *arguments],
        cwd=repo.root,
        input=b"",
        capture_output=True,
        check=False,
    )
    assert done.returncode == (arguments[0] == "review"), done.stderr
    return used() - before


def measure(repo):
    repo.git("config", "user.name", "Benchmark")
    repo.git("config", "user.email", "benchmark@example.com")
    repo.commit({"shop.py": BEFORE})
    seconds(repo, "review", "-m", "openai:a")
    history = History(repo.root)
    _, report, origin = history.latest()
    (issue,) = report.issues
    commands = [
        ("show",),
        ("show", issue.id),
        ("dismiss", issue.id, "--why", "Intended"),
        ("fix", issue.id),
        ("ask", issue.id, "Why?"),
        ("stats",),
    ]
    print(
        f"{'reviews':>8}", *(f"{' '.join(it[:2]).replace(issue.id, 'ID'):>11}" for it in commands)
    )
    for numbers in (range(1, 1), range(1, 1_000), range(1_000, 10_000)):
        for number in numbers:
            issues = (replace(issue, id=f"{number:07x}{n}") for n in range(ISSUES_A_REVIEW))
            history.record(replace(report, issues=tuple(issues)), origin)
        times = (min(seconds(repo, *command) for _ in range(3)) for command in commands)
        print(f"{numbers.stop:8,}", *(f"{1000 * it:8.0f} ms" for it in times))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        server = Server(lambda _: chat_completion(REVIEW))  # As an answer, any text will do.
        os.environ |= {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": "fake"}
        for name in ("HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
            os.environ[name] = folder
        measure(Repo(Path(folder, "shop").resolve()))
