"""Classes each commit of a repository's history by risk, and reports what that saves.

Usage: python benchmarks/risk.py REPOSITORY [--commits N] [--list]

Each commit on the first-parent line is one change, so a merge stands for its pull request.
A seat's cost is the size of the hunks that it reads, at four characters a token.
"""

import argparse
import statistics
import time
from collections import Counter

from moot.change.git import Repository
from moot.change.load import load_change
from moot.change.risk import RiskLevel, assess
from moot.change.skips import is_lock
from moot.errors import UsageError
from moot.reviewers.model.parts import can_split
from moot.text import one_line

SEATS = {RiskLevel.TRIVIAL: 0, RiskLevel.ORDINARY: 2, RiskLevel.RISKY: 5}
CODE_TOKENS = 36_000  # about what one request holds, with a large window


def tokens_in(change):
    lines = (line for file in change.files if not file.skipped for line in file.lines())
    return sum(len(line.text) + 1 for line in lines) // 4


def leaves_code_unread(change):
    return any(
        file.unreviewed if file.skipped else not can_split(file, CODE_TOKENS)
        for file in change.files
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("repository")
    parser.add_argument("--commits", type=int, default=500)
    parser.add_argument("--list", action="store_true", help="print every commit's class")
    options = parser.parse_args()
    repository = Repository.find(options.repository)
    if repository is None:
        parser.error(f"{options.repository} is not a git repository")
    log = repository.git("rev-list", "--first-parent", f"--max-count={options.commits}", "HEAD")
    commits = log.decode().split()

    counts, tokens, topics, seconds = Counter(), Counter(), Counter(), []
    incomplete, locks = [], Counter()
    for commit in commits:
        started = time.process_time()
        try:
            change = load_change(repository, commit=commit)
        except UsageError as error:
            print(f"{commit[:7]} refused: {error}")
            continue
        risk = assess(change)
        seconds.append(time.process_time() - started)
        counts[risk.level] += 1
        tokens[risk.level] += tokens_in(change)
        topics.update(risk.topics)
        if leaves_code_unread(change):
            incomplete.append(commit[:7])
        for file in change.files:
            if file.original and is_lock(file.path):
                for kind, form in (("shown", file), ("stored", file.original)):
                    locks[kind] += sum(len(line.text) + 1 for line in form.lines())
        if options.list:
            print(one_line(f"{commit[:7]} {risk.level}: {risk.reason}"))

    print(f"{counts.total()} changes up to {commits[0][:7]}")
    for level in RiskLevel:
        share, size = counts[level] / counts.total(), tokens[level] / max(tokens.total(), 1)
        print(f"{level:9}{share:7.1%} of changes{size:7.1%} of tokens")
    print("topics:", ", ".join(f"{topic} {count}" for topic, count in topics.most_common()))
    for what, amounts in (("calls", counts), ("tokens", tokens)):
        full = max(amounts.total(), 1) * SEATS[RiskLevel.RISKY]
        spent = sum(amounts[level] * seats for level, seats in SEATS.items())
        print(f"{what} saved against five seats on everything: {1 - spent / full:.0%}")
    print(f"incomplete for unread code: {len(incomplete)}", *incomplete)
    print(f"lock files: {locks['shown']:,} characters shown of {locks['stored']:,}")
    milliseconds = statistics.median(seconds) * 1000
    print(f"median CPU time to load and class a change, without git's: {milliseconds:.0f} ms")


if __name__ == "__main__":
    main()
