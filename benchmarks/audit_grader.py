"""Audits every grader in tests/support/graders.py on every set of rows that suits it.

Usage: python benchmarks/audit_grader.py [SEEDS [NAME]...]

The graders were written alongside the auditor, so this guards against regressions and says little
about graders unlike them.
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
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
    print(f"{len(CASES)} graders, {misses} misses; the slowest audit took {slowest:.1f} CPU s")
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
