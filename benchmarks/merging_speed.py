"""CPU time of `moot.merge` and of masking, at two sizes ten times apart.

    python benchmarks/merging_speed.py DATA

DATA is the folder that merging.py reads; its findings give the text.
"""

import argparse
import json
import random
from pathlib import Path
from time import process_time
from timeit import repeat

import moot
from moot import Finding, merge
from moot.change.model import Change, FileChange, Hunk
from moot.findings import Line
from moot.secrets import mask

SEATS = [f"reviewer-{number}" for number in range(5)]


def compare(label, job, small, large):
    low, high = (
        min(repeat(lambda given=given: job(given), timer=process_time, number=1, repeat=3))
        for given in (small, large)
    )
    print(f"{label:52} {low * 1000:7.1f} ms {high * 1000:7.1f} ms  x{high / low:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    rows = (parser.parse_args().data / "dev.jsonl").read_text(encoding="utf-8").splitlines()
    reviews = [review for row in rows for review in json.loads(row)["reviews"].values()]
    texts = [finding["text"] for review in reviews for finding in review]
    choose = random.Random(0).choice
    alike = "Unchecked index overruns the buffer when the list of pending jobs is empty"
    cases = {
        "recorded": [Finding(reviewer=choose(SEATS), title=text) for text in texts],
        "recorded, on one line": [
            Finding(reviewer=choose(SEATS), title=text[:70], detail=text, path="a.py", line=1)
            for text in texts
        ],
        "alike, in one file": [
            Finding(reviewer=choose(SEATS), title=alike, path="a.py", line=n + 1)
            for n in range(1000)
        ],
        "alike, with no place": [
            Finding(reviewer=choose(SEATS), title=f"{alike} {choose(texts)[:30]}")
            for _ in range(1000)
        ],
        "identical": [Finding(reviewer=choose(SEATS), title=alike) for _ in range(1000)],
    }
    for name, findings in cases.items():
        label = f"merge 100 and 1,000 findings, {name}"
        compare(label, lambda some: merge(some, SEATS), findings[:100], findings[:1000])

    def among_equal_lines(count):
        code = "total += price(item)"
        lines = tuple(Line(None, n + 1, code) for n in range(3 * count))
        file = FileChange(path="a.py", hunks=(Hunk(lines, 0, 1),))
        place = {"title": alike, "path": "a.py", "quote": code}
        findings = [Finding(reviewer=SEATS[n % 5], line=3 * n + 1, **place) for n in range(count)]
        merge(findings, SEATS, change=Change(files=(file,)))

    compare("the same, each quote on 300 and 3,000 lines", among_equal_lines, 100, 1000)

    source = "".join(path.read_text("utf-8") for path in Path(moot.__file__).parent.rglob("*.py"))
    for name, piece in {"source code": source, "one hostile line": 'password="'}.items():
        text = (piece * (1_000_000 // len(piece) + 1))[:1_000_000]
        compare(f"mask 0.1 and 1 MB, {name}", mask, text[:100_000], text)


if __name__ == "__main__":
    main()
