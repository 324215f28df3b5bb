"""The CPU time of `moot stats` on a history of 1,000 reviews, and of 10,000."""

import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from moot.findings import Agreement, Finding, Issue, Severity, Verdict
from moot.report.model import Report, SeatReport
from moot.store.history import History, Origin

SEATS = ("a", "b", "c")


def review(number: int) -> Report:
    """Eight new issues, each found by one, two or three seats."""
    issues = [
        Issue(
            id=f"{number:07x}{index}",
            status=Agreement.LONE,
            severity=Severity.HIGH,
            grounded=True,
            path="a.py",
            line=index,
            title="A defect",
            findings=tuple(
                Finding(reviewer=it, title="A defect", detail="x" * 400) for it in seats
            ),
            reviewers=seats,
            families=seats,
            recommended=True,
            blocking=True,
        )
        for index in range(8)
        for seats in [SEATS[index % 3 :]]
    ]
    sat = tuple(SeatReport(name=name, family=name, calls=1, cost=0.01) for name in SEATS)
    return Report(verdict=Verdict.BLOCK, summary="", reviewers=sat, issues=tuple(issues))


def seconds(root: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "moot", "stats"]
    subprocess.run(command, cwd=root, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    with TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        os.environ["HOME"] = os.environ["XDG_STATE_HOME"] = folder
        times = []
        for numbers in (range(1_000), range(1_000, 10_000)):
            for number in numbers:
                History(root).record(review(number), Origin())
            times.append(min(seconds(root) for _ in range(3)))
            print(f"{numbers.stop:,} reviews: {times[-1]:.2f} s")
        print(f"ratio: {times[1] / times[0]:.1f}")


if __name__ == "__main__":
    main()
