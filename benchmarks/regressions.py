"""How a council does on real commits: defects named, changes stopped by kind, and tokens.

    python benchmarks/regressions.py CASES.jsonl CLONES -m SEAT [-m SEAT]... [--run]

A case is a JSON line with `id`, `repo`, `commit` and `kind`, and for a known defect `path`, `line`
and `about`. With --run, `pythonpath` says where the package is, and scripts use this Python.
CLONES holds each repository as OWNER+NAME, OWNER+NAME/repo or NAME.

A defect counts as named if an issue lies within NEAR lines of it, or is proved by a script that
passes again at the project's own fix (`fixed_by`). That is a proxy: --list prints each case's
issues beside its defect, to check by reading.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import moot
from moot.change.git import Repository
from moot.change.load import load_between
from moot.findings import Role
from moot.report.writers import render
from moot.sandbox.settings import RunSettings
from moot.workspace.runner import Runner

NEAR = 10


def clone(case, clones, folder):
    owner, name = case["repo"].split("/")
    places = (clones / f"{owner}+{name}" / "repo", clones / f"{owner}+{name}", clones / name)
    source = next((place for place in places if place.is_dir()), None)
    if source is None:
        sys.exit(f"{clones} holds no clone of {case['repo']}")
    subprocess.run(["git", "clone", "-q", "--shared", "--no-checkout", source, folder], check=True)


def run_settings(case):
    env = {"PYTHONPATH": case.get("pythonpath", ".")}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
    return RunSettings(read=(sys.prefix, sys.base_prefix), env=env)


def settings_file(case, options, scratch):
    lines = [options.config.read_text() if options.config else ""]
    if options.run:
        run = run_settings(case)
        lines += ["[run]", f"read = {json.dumps(run.read)}"]
        lines += [f"env.{name} = {json.dumps(value)}" for name, value in run.env.items()]
    if options.given_proofs:
        proof = {"command": "python probe.py", "path": "probe.py", "text": case["proof"]}
        finding = {key: case[key] for key in ("path", "line")} | {"title": case["about"]}
        reply = {"findings": [finding | {"severity": "medium", "proof": proof}]}
        (scratch / "reply.json").write_text(json.dumps(reply))
        lines += ["[seats.given]", f"command = {json.dumps(['cat', str(scratch / 'reply.json')])}"]
    (scratch / "moot.toml").write_text("\n".join(lines))
    return scratch / "moot.toml"


async def is_named(case, report, root):
    if any(
        it.path == case["path"] and abs((it.line or 0) - case["line"]) <= NEAR
        for it in report.issues
    ):
        return True
    proofs = [issue.proof for issue in report.issues if issue.proved]
    if not (proofs and case.get("fixed_by")):
        return False
    fix = load_between(Repository.find(root), f"{case['fixed_by']}^", case["fixed_by"], "the fix")
    runner = Runner(fix, run_settings(case), root, lambda _: False)
    try:
        runs = [[await runner.run(proof, side) for side in ("old", "new")] for proof in proofs]
    finally:
        runner.close()
    return any(old.exit != 0 and new.exit == 0 for old, new in runs)


async def review(case, options, slots):
    async with slots:
        with TemporaryDirectory() as name:
            scratch = Path(name).resolve()
            clone(case, options.clones, scratch / "repo")
            report = await moot.review_async(
                commit=case["commit"],
                cwd=scratch / "repo",
                seats=["given"] if options.given_proofs else options.seats,
                config=settings_file(case, options, scratch),
                tools=not options.no_tools,
                cache=False,
            )
            named = case["kind"] == "regression" and await is_named(case, report, scratch / "repo")
    if options.reports:
        options.reports.mkdir(parents=True, exist_ok=True)
        (options.reports / f"{case['id']}.json").write_text(render(report, "json"))
    if options.list:
        print(f"{case['id']} ({case['kind']}): {report.verdict}. {case.get('about') or ''}")
        for issue in report.issues:
            print(f"    {issue.severity}{', proved' * issue.proved} {issue.place}: {issue.title}")
    return case, report, named


def summarise(results):
    kinds = defaultdict(list)
    for case, report, named in results:
        kinds[case["kind"]].append((report, named))
    print(f"{'kind':12}{'cases':>6}{'named':>7}{'stopped':>9}{'proved':>8}{'incomplete':>12}")
    for kind, rows in kinds.items():
        named = sum(named for _, named in rows) if kind == "regression" else ""
        stopped = sum(report.verdict == "block" for report, _ in rows)
        proved = sum(any(it.proved for it in report.issues) for report, _ in rows)
        incomplete = sum(not report.complete for report, _ in rows)
        print(f"{kind:12}{len(rows):6}{named:>7}{stopped:9}{proved:8}{incomplete:12}")
    seats = defaultdict(list)
    for seat in (seat for _, report, _ in results for seat in report.reviewers):
        if seat.role is Role.MODEL:
            seats[seat.name].append(seat)
    for name, sittings in seats.items():
        tokens = [it.usage.input_tokens + it.usage.output_tokens for it in sittings]
        costs = [it.cost for it in sittings]
        cost = "price unknown" if None in costs else f"${sum(costs):.2f} in all"
        looks = median(len(it.look_ups) for it in sittings)
        print(f"{name}: median {median(tokens):,.0f} tokens and {looks:g} look-ups a case, {cost}")


async def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("-m", "--seat", dest="seats", action="append", default=[])
    parser.add_argument("--config", type=Path, help="a moot.toml with seats and councils")
    parser.add_argument("--run", action="store_true", help="let seats run scripts, and run proofs")
    parser.add_argument("--no-tools", action="store_true")
    parser.add_argument(
        "--given-proofs",
        action="store_true",
        help="no model: each case's own proof, as a medium finding",
    )
    parser.add_argument("--only", nargs="+", metavar="ID")
    parser.add_argument("--at-once", type=int, default=2)
    parser.add_argument("--list", action="store_true")
    parser.add_argument("--reports", type=Path, help="a folder for each case's JSON report")
    options = parser.parse_args()
    options.run |= options.given_proofs
    cases = [
        json.loads(line)
        for line in options.cases.read_text("utf-8-sig").splitlines()
        if line.strip()
    ]
    cases = [case for case in cases if not options.only or case["id"] in options.only]
    if options.given_proofs:
        cases = [case for case in cases if case["kind"] == "regression"]
    slots = asyncio.Semaphore(options.at_once)
    try:
        summarise(await asyncio.gather(*(review(case, options, slots) for case in cases)))
    except moot.UsageError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    asyncio.run(main())
