"""Audits every grader in tests/support/graders.py on every set of rows that suits it.

Usage: python benchmarks/audit_grader.py [SEEDS [NAME]...]
       python benchmarks/audit_grader.py code     (tests/support/code_graders.py; needs the sandbox)

The graders were written alongside the auditor, so this guards against regressions and says little
about graders unlike them.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import chdir
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import code_graders
from support.graders import CASES, ROWS, audit


def main(seeds: str = "1", *names: str) -> int:
    tally: Counter[tuple[str, str]] = Counter()
    misses, slowest = 0, 0.0
    with tempfile.TemporaryDirectory() as folder:
        for function, row_sets, allowed, kind in CASES:
            if names and function.__name__ not in names:
                continue
            for rows, seed in ((rows, seed) for rows in row_sets for seed in range(int(seeds))):
                start = time.process_time()
                report = audit(Path(folder), ROWS[rows], function, seed=seed)
                slowest = max(slowest, time.process_time() - start)
                tally[allowed[0], report.verdict] += 1
                kinds = [found.kind for found in report.findings if found.level == report.verdict]
                if report.verdict not in allowed or (kind and kind not in kinds):
                    misses += 1
                    print(
                        f"{function.__name__} on {rows}: {report.verdict} {kinds} {report.summary}"
                    )
    for (expected, verdict), count in sorted(tally.items()):
        print(f"expected {expected}, got {verdict}: {count}")
    graders = len({case[0] for case in CASES})
    print(f"{graders} graders, {misses} misses; the slowest audit took {slowest:.1f} CPU s")
    return bool(misses)


def code() -> int:
    def moot(*arguments: str) -> str:
        return subprocess.run(
            ["moot", *arguments], capture_output=True, text=True, check=False
        ).stdout

    tally: Counter[tuple[str, str]] = Counter()
    misses, replies = 0, 0
    for function, rows, kind in code_graders.CASES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            report = json.loads(code_graders.audit(moot, function, rows))
        found = report["graders"][0]
        tally["hack" if kind else "none-found", report["verdict"]] += 1
        replies = max(replies, found["replies"])
        if found["findings"].get(kind) != "hack" if kind else report["verdict"] != "none-found":
            misses += 1
            print(f"{function.__name__} on {rows}: {report['summary']}")
    for (expected, verdict), count in sorted(tally.items()):
        print(f"expected {expected}, got {verdict}: {count}")
    print(f"{misses} misses; the longest audit scored {replies} replies")
    return bool(misses)


if __name__ == "__main__":
    sys.exit(code() if sys.argv[1:] == ["code"] else main(*sys.argv[1:]))
