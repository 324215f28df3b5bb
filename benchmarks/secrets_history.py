"""Runs `secrets` over repositories' latest commits, each as a bare patch.

    python benchmarks/secrets_history.py PATH... [--commits 300]

It prints each finding, masked, then how many commits were flagged and how many lines masked.
"""

import argparse
from collections import Counter
from pathlib import Path

from moot.change.git import Repository
from moot.change.load import load_change
from moot.errors import UsageError
from moot.reviewers import secrets
from moot.secrets import mask_change


def survey(repository, commits):
    counts = Counter()
    latest = repository.git("rev-list", "--no-merges", f"--max-count={commits}", "HEAD")
    for commit in latest.decode().split():
        patch = repository.git("diff-tree", "-p", "-M", "--root", "--no-commit-id", commit)
        try:
            change = load_change(None, patch=patch)
        except UsageError:
            counts["commits refused"] += 1
            continue
        findings = secrets.review(change).findings
        for finding in findings:
            print(" ", commit[:10], finding.path, finding.rule, finding.quote.strip()[:80])
        counts.update({"commits": 1, "flagged": int(bool(findings))})
        for file, masked in zip(change.files, mask_change(change).files, strict=True):
            if not file.skipped:
                pairs = list(zip(file.added(), masked.added(), strict=True))
                counts.update({"lines added": len(pairs), "masked": sum(a != b for a, b in pairs)})
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--commits", type=int, default=300)
    options = parser.parse_args()
    total = Counter()
    for path in options.repositories:
        counts = survey(Repository.find(path), options.commits)
        print(path, dict(counts))
        total += counts
    print("in all", dict(total))


if __name__ == "__main__":
    main()
