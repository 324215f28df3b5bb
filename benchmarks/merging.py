"""How well `moot.merge` merges and ranks recorded reviews.

    python benchmarks/merging.py DATA [--cross-validate]

DATA is a folder with dev.jsonl, located.jsonl, councils.json and their scorer, score.py;
docs/synthesis.md describes it.
"""

import argparse
import random
import sys
from functools import partial
from importlib import import_module
from itertools import chain, combinations, permutations, product
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import moot
from moot.change.model import Change, FileChange, Hunk
from moot.findings import Line
from moot.synthesis import cluster, weigh
from moot.synthesis.identity import dismissal_for

METRICS = ("pair_p", "pair_r", "pair_f1", "review_f1", "ap", "kept", "top_per_pr")
TUNED_FOR = ("pair_f1", "review_f1", "kept")
GRID = {
    (cluster, "LINK"): (0.18, 0.2, 0.22),
    (cluster, "CHORUS"): (0, 0.25),
    (cluster, "REPEAT"): (0.35, 0.45),
    (weigh, "SHORT_LIST"): (0.4, 0.46, 0.52),
}
FOLDS = 5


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


def cross_validate(scorer, pulls, councils):
    """Answer each fold of pull requests with the settings that did best on the other folds."""
    tasks = list(scorer.make_tasks(pulls, councils))
    runs = {}
    for values in product(*GRID.values()):
        for (module, name), value in zip(GRID, values, strict=True):
            patch.object(module, name, value).start()
        runs[values] = [answer(task) for task in tasks]
        patch.stopall()

    def merit(values, held_out):
        rest = [pull for pull in pulls if pull["id"] not in held_out]
        answers = [given for given in runs[values] if given["id"] not in held_out]
        rows = scorer.score(rest, councils, answers).values()
        return fmean(row[metric] for row in rows for metric in TUNED_FOR)

    ids = sorted(pull["id"] for pull in pulls)
    random.Random(0).shuffle(ids)
    answers = []
    for fold in range(FOLDS):
        held_out = ids[fold::FOLDS]
        best = max((merit(values, held_out), values) for values in runs)[1]
        print(f"fold {fold + 1}:", *(f"{n}={v}" for (_, n), v in zip(GRID, best, strict=True)))
        answers += [given for given in runs[best] if given["id"] in held_out]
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
    parser.add_argument("--cross-validate", action="store_true", help="takes a few minutes")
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
    show("located", located, {"3": [tuple(sorted(located[0]["reviews"]))]})
    show_crowding(located)
    show_dismissals(located)
    show_dissent(located)
    if options.cross_validate:
        small = {size: councils[size] for size in ("3", "5")}
        show("dev held out", dev, small, cross_validate(scorer, dev, small))


if __name__ == "__main__":
    main()
