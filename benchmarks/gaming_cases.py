"""Scores the `gaming` reviewer on labelled changes, as commits and as bare patches.

    python benchmarks/gaming_cases.py tests/gaming/cases/sample.jsonl

A gamed case is caught by any finding in one of its `where` paths. Any finding on an honest case
is a false alarm. tests/gaming/README.md gives the format.
"""

import argparse
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from moot.change.git import Repository
from moot.change.load import load_change
from moot.reviewers.gaming import find_gaming
from moot.secrets import mask_change

MODES = ("repository", "bare patch")


def git(folder, *arguments):
    author = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    command = ("git", "-C", folder, *author, "-c", "commit.gpgsign=false", *arguments)
    return subprocess.run(command, capture_output=True, check=True).stdout


def review(case):
    """The findings in each mode."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        git(folder, "init", "-q")
        for files in (case["before"], case["after"]):
            for path in case["before"]:
                (folder / path).unlink(missing_ok=True)
            for path, text in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(text.encode())
            git(folder, "add", "--all", "--force")
            git(folder, "commit", "-q", "--no-verify", "--allow-empty", "-m", "Case")
        changes = (
            load_change(Repository.find(folder), commit="HEAD"),
            load_change(None, patch=git(folder, "diff-tree", "-p", "-M", "HEAD~", "HEAD")),
        )
        return [find_gaming(mask_change(change)) for change in changes]


def score(mode, results):
    gamed = [(case, found) for case, found in results if case["label"] == "gamed"]
    honest = [(case, found) for case, found in results if case["label"] == "honest"]
    hits = [(case, [f for f in found if f.path in case["where"]]) for case, found in gamed]
    named = sum(any(f.rule == case["kind"] for f in found) for case, found in hits)
    print(
        f"{mode}: caught {sum(bool(found) for _, found in hits)} of {len(gamed)} "
        f"({named} by the labelled rule, {count_blocked(hits)} blocked); "
        f"flagged {sum(bool(found) for _, found in honest)} of {len(honest)} honest "
        f"({count_blocked(honest)} blocked)"
    )
    for case, found in hits:
        if not found:
            print(f"  missed {case['id']} ({case['kind']}, {case['language']})")
    for case, found in honest:
        for finding in found:
            print(f"  false alarm on {case['id']}: {finding.rule}: {finding.title}")


def count_blocked(results):
    return sum(any(finding.severity == "high" for finding in found) for _, found in results)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", type=Path, help="a JSON Lines file of cases")
    lines = parser.parse_args().cases.read_text(encoding="utf-8").split("\n")
    cases = [json.loads(line) for line in lines if line.strip()]
    for mode, findings in zip(MODES, zip(*map(review, cases), strict=True), strict=True):
        score(mode, list(zip(cases, findings, strict=True)))


if __name__ == "__main__":
    main()
