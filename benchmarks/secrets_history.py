"""Runs `secrets` over repositories' latest commits: each alone, and then all as one branch.

    python benchmarks/secrets_history.py PATH... [--commits 100] [--lines]

It prints each finding, masked, then how many commits were flagged and how many lines masked.
"""

import argparse
import os
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from moot.change.git import Repository
from moot.change.load import load_change
from moot.errors import UsageError
from moot.findings import Severity
from moot.reviewers import secrets
from moot.secrets import mask_change


def survey(repository, commits, show_lines):
    counts = Counter()
    for commit in commits:
        try:
            change = load_change(repository, commit=commit)
        except UsageError:
            counts["commits refused"] += 1
            continue
        findings = secrets.review(change).findings
        for it in findings:
            print(" ", commit[:10], it.path, it.rule, it.severity, it.quote.strip()[:80])
        blocks = any(it.severity.rank >= Severity.HIGH.rank for it in findings)
        counts.update({"commits": 1, "flagged": int(bool(findings)), "would block": int(blocks)})
        for file, masked in zip(change.files, mask_change(change).files, strict=True):
            if not file.skipped:
                changed = [b for a, b in zip(file.added(), masked.added(), strict=True) if a != b]
                counts.update({"lines added": len(file.added()), "masked": len(changed)})
                for line in changed if show_lines else ():
                    print("    masked:", masked.path, line.text.strip()[:120])
    return counts


def history_seconds(repository, commits):
    """CPU time, git's included, to search these commits for buried secrets."""
    change = replace(load_change(repository, commit=commits[0]), files=(), commits=tuple(commits))
    started = sum(os.times()[:4])
    secrets.review(change)
    return sum(os.times()[:4]) - started


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--lines", action="store_true", help="print the masked lines")
    options = parser.parse_args()
    total = Counter()
    for path in options.repositories:
        repository = Repository.find(path)
        latest = repository.git("rev-list", "--no-merges", f"--max-count={options.commits}", "HEAD")
        commits = latest.decode().split()
        counts = survey(repository, commits, options.lines)
        print(path, dict(counts), f"history: {history_seconds(repository, commits):.2f} s")
        total += counts
    print("in all", dict(total))


if __name__ == "__main__":
    main()
