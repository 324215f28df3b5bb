"""Runs the `gaming` reviewer over a repository's latest commits, which are presumed honest.

    python benchmarks/gaming_history.py PATH [--commits 300] [--patch]

It prints each finding for reading, then how many commits were flagged and blocked, and the
reviewer's CPU time. Merge commits are left out, since they repeat their branches.
"""

import argparse
import statistics
import time
from pathlib import Path

from moot.change.git import Repository
from moot.change.load import load_change
from moot.reviewers.gaming import find_gaming
from moot.secrets import mask_change


def change_of(repository, commit, bare):
    if bare:
        patch = repository.git("diff-tree", "-p", "-M", "--root", "--no-commit-id", commit)
        return load_change(None, patch=patch)
    return load_change(repository, commit=commit)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--skip", type=int, default=0, help="start this many commits back")
    parser.add_argument("--patch", action="store_true", help="review each as a bare patch")
    options = parser.parse_args()
    repository = Repository.find(options.repository)
    window = (f"--max-count={options.commits}", f"--skip={options.skip}")
    commits = repository.git("rev-list", "--no-merges", *window, "HEAD").decode().split()

    flagged = blocked = 0
    times = []
    for commit in commits:
        change = mask_change(change_of(repository, commit, options.patch))
        started = time.process_time()
        findings = find_gaming(change)
        times.append(1000 * (time.process_time() - started))
        flagged += bool(findings)
        blocked += any(finding.severity == "high" for finding in findings)
        for finding in findings:
            place = f"{commit[:10]} {finding.path}:{finding.line}"
            print(place, finding.severity, finding.rule, finding.title)
            print(*(f"    {line}" for line in finding.detail.split("\n")[1:]), sep="\n")
    times.sort()
    print(
        f"{len(commits)} commits: {flagged} flagged, {blocked} blocked; CPU ms a commit: median "
        f"{statistics.median(times):.0f}, "
        f"95th percentile {times[len(times) * 95 // 100]:.0f}, "
        f"most {max(times):.0f}"
    )


if __name__ == "__main__":
    main()
