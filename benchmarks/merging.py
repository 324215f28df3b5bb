"""How well `moot.merge` merges and ranks recorded reviews.

    python benchmarks/merging.py DATA [--held-out]

DATA is a folder with dev.jsonl, located.jsonl, councils.json and their scorer, score.py;
docs/measurements.md describes it.
"""

import argparse
import sys
from collections import Counter
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from itertools import chain, combinations, permutations, product
from math import fsum, log
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import moot
from moot.change.model import Change, FileChange, Hunk
from moot.findings import Line
from moot.synthesis import cluster, weigh
from moot.synthesis.identity import dismissal_for
from moot.synthesis.words import terms

METRICS = ("pair_p", "pair_r", "pair_f1", "review_f1", "ap", "kept", "top_per_pr")
TUNED_FOR = ("pair_f1", "review_f1", "kept")
GRID = {
    (cluster, "LINK"): (0.2, 0.225, 0.25),
    (cluster, "START"): (0.75, 1),
    (cluster, "VOTE_BONUS"): (0, 0.25),
    (cluster, "REPEAT"): (0.35, 2),  # No cosine reaches 2.
    (weigh, "VOTE_DECAY"): (0, 0.25),
    (weigh, "SHORT_LIST"): (0.45, 0.6),
}
BASELINE_LINKS = (0.125, 0.15, 0.175, 0.2, 0.225, 0.25)


def finding_of(raw, reviewer, **fields):
    known = {key: raw.get(key) for key in ("detail", "path", "line", "quote", "severity")}
    return moot.Finding(reviewer=reviewer, title=raw.get("text") or raw["title"], **known, **fields)


def same_bug(one, other):
    return bool({*one["golden_ids"]} & {*other["golden_ids"]})


def answer(task):
    """One task through `moot.merge` with its defaults. The tools sit under neutral names."""
    seats = {f"reviewer-{number}": tool for number, tool in enumerate(task["council"])}
    findings = [
        finding_of(raw, seat, fix=str(index))  # Merging doesn't read `fix`; it carries the number.
        for seat, tool in seats.items()
        for index, raw in enumerate(task["reviews"][tool])
    ]
    clusters = []
    for issue in moot.merge(findings, seats):
        members = [[seats[finding.reviewer], int(finding.fix)] for finding in issue.findings]
        clusters.append({"members": members, "lead": members[0], "top": issue.recommended})
    return {"id": task["id"], "council": task["council"], "clusters": clusters}


def tuned(values, task):
    with ExitStack() as stack:
        for (module, name), value in zip(GRID, values, strict=True):
            stack.enter_context(patch.object(module, name, value))
        return answer(task)


def baseline(link, task):
    """TF-IDF on moot's terms, average linkage, one finding per reviewer; two votes recommend."""
    said = {
        (tool, index): terms(f"{raw['text']} {raw.get('detail', '')}")
        for tool in task["council"]
        for index, raw in enumerate(task["reviews"][tool])
    }
    users = Counter(chain(*said.values()))
    squares = {term: (1 + log((1 + len(said)) / (1 + n))) ** 2 for term, n in users.items()}
    lengths = {ref: fsum(map(squares.get, said[ref])) ** 0.5 or 1 for ref in said}
    cosines = {
        (a, b): fsum(map(squares.get, said[a] & said[b])) / (lengths[a] * lengths[b])
        for a, b in product(said, said)
    }

    def mean(one, other):
        pairs = list(product(one, other))
        return 0 if any(a[0] == b[0] for a, b in pairs) else fmean(map(cosines.get, pairs))

    groups = [[ref] for ref in said]
    while len(groups) > 1:
        one, other = max(combinations(groups, 2), key=lambda pair: mean(*pair))
        if mean(one, other) < link:
            break
        groups.remove(other)
        one += other
    clusters = []
    for group in sorted(groups, key=len, reverse=True):
        lead = max(group, key=lambda a, group=group: fsum(cosines[a, b] for b in group))
        clusters.append({"members": [*map(list, group)], "lead": [*lead], "top": len(group) > 1})
    return {"id": task["id"], "council": task["council"], "clusters": clusters}


def held_out(scorer, pulls, councils, method, settings):
    """Answer each repository's pull requests with the setting that did best on the others."""
    tasks = list(scorer.make_tasks(pulls, councils))
    runs = {setting: [method(setting, task) for task in tasks] for setting in settings}

    def merit(setting, left_out):
        rest = [pull for pull in pulls if pull["id"] not in left_out]
        answers = [given for given in runs[setting] if given["id"] not in left_out]
        rows = scorer.score(rest, councils, answers).values()
        return fmean(row[metric] for row in rows for metric in TUNED_FOR)

    answers = []
    for repository in sorted({pull["repo"] for pull in pulls}):
        left_out = {pull["id"] for pull in pulls if pull["repo"] == repository}
        best = max((merit(setting, left_out), setting) for setting in runs)[1]
        print(f"  without {repository}: {best}")
        answers += [given for given in runs[best] if given["id"] in left_out]
    return answers


def show_dismissals(located):
    """Dismiss each finding, then see whether that hides each other one on its line."""
    hidden = {True: [], False: []}
    for pull in located:
        files = []
        for path, text in pull["after"].items():
            lines = tuple(Line(None, n, line) for n, line in enumerate(text.split("\n"), 1))
            files.append(FileChange(path=path, after=text, hunks=(Hunk(lines, 0, 1),)))
        review = partial(moot.merge, reviewers=["a"], change=Change(files=tuple(files)))
        for one, other in permutations(chain(*pull["reviews"].values()), 2):
            if (one["path"], one["line"]) == (other["path"], other["line"]):
                waiver = dismissal_for(review([finding_of(one, "a")])[0], "intended")
                (issue,) = review([finding_of(other, "a")], dismissals=[waiver])
                hidden[same_bug(one, other)].append(issue.dismissed)
    for same, label in ((True, "the same bug, reworded"), (False, "another bug on the line")):
        print(f"a dismissal hides {label}: {sum(hidden[same])} of {len(hidden[same])}")


def show_crowding(located):
    """Move each two findings of a change onto one line, so that only their words can part them."""
    merged = {True: [], False: []}
    for pull in located:
        for one, other in combinations(chain(*pull["reviews"].values()), 2):
            place = {key: one[key] for key in ("path", "line", "quote")}
            issues = moot.merge([finding_of(one, "a"), finding_of(other | place, "b")], "ab")
            merged[same_bug(one, other)].append(len(issues) == 1)
    for same, label in ((True, "two wordings of one bug"), (False, "two bugs")):
        print(f"put on one line, {label} merge: {sum(merged[same])} of {len(merged[same])}")


def show_dissent(located):
    entries = sum(len(entries) for pull in located for entries in pull["cleared"].values())
    print(f"of {entries} cleared entries, these dispute a finding:")
    for pull in located:
        findings, cleared = (
            [finding_of(raw, tool) for tool, entries in pull[key].items() for raw in entries]
            for key in ("reviews", "cleared")
        )
        for issue in moot.merge(findings, pull["reviews"], cleared=cleared):
            for entry in issue.cleared:
                print(f"  {entry.title!r} disputes {issue.title!r}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--held-out", action="store_true", help="takes a few minutes")
    options = parser.parse_args()
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(options.data))
    scorer = import_module("score")

    def show(label, pulls, councils, answers=None):
        answers = answers or map(answer, scorer.make_tasks(pulls, councils))
        for size, row in scorer.score(pulls, councils, answers).items():
            print(f"{label + ', ' + size:20}", *(f"{row[metric]:10.3f}" for metric in METRICS))

    dev = scorer.read_jsonl(options.data / "dev.jsonl")
    located = scorer.read_jsonl(options.data / "located.jsonl")
    councils = scorer.read_councils()
    print(f"{'data, council':20}", *(f"{metric:>10}" for metric in METRICS))
    show("dev", dev, councils)
    whole = {"3": [tuple(sorted(located[0]["reviews"]))]}
    show("located", located, whole)
    show("baseline", located, whole, [baseline(0.2, t) for t in scorer.make_tasks(located, whole)])
    show_crowding(located)
    show_dismissals(located)
    show_dissent(located)
    if options.held_out:
        small = {size: councils[size] for size in ("3", "5")}
        show("held out", dev, small, held_out(scorer, dev, small, tuned, product(*GRID.values())))
        show("baseline", dev, small, held_out(scorer, dev, small, baseline, BASELINE_LINKS))


if __name__ == "__main__":
    main()
