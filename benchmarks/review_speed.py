"""Times a three-seat review against a server that answers at once, so only overhead shows.

Usage: python benchmarks/review_speed.py [--star-chamber PROGRAM] [--runs N]

The peer may call out, so run this where only loopback works: `.ci/offline python ...`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.repo import Repo
from support.server import Server, chat_completion

SEATS = ("a", "b", "c")
TITLE = "The loop in total_0 reads one past the end"
OUR_REPLY = {
    "findings": [
        {
            "path": "module_0.py",
            "line": 3,
            "quote": "for index in range(len(items) + 1):",
            "severity": "medium",
            "title": TITLE,
            "detail": "The last index is len(items), which raises IndexError.",
        }
    ]
}
THEIR_REPLY = {
    "quality_rating": "fair",
    "issues": [
        {
            "severity": "medium",
            "location": "module_0.py:3",
            "category": "correctness",
            "description": TITLE,
            "suggestion": "Drop the + 1.",
        }
    ],
}


def answer(request):
    return chat_completion(THEIR_REPLY if b"quality_rating" in request.body else OUR_REPLY)


def module(number, bound):
    return "\n\n".join(
        f"def total_{number}{'_' * part}(items):\n    result = {part}\n"
        f"    for index in range({bound}):\n        result += items[index].price\n"
        "    return result\n"
        for part in range(10)
    )


def changed_repository(folder, files):
    repo = Repo(folder)
    repo.commit({f"module_{n}.py": module(n, "len(items)") for n in range(files)})
    repo.write({f"module_{n}.py": module(n, "len(items) + 1") for n in range(files)})
    return folder


def run_once(command, folder):
    """Wall seconds and peak megabytes of a run that must show the scripted finding."""
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, _, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        if TITLE not in (printed := output.read().decode()):
            sys.exit(f"{command[0]} did not review the change:\n{printed}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(jobs, runs):
    """Medians, after one warm-up; the jobs take turns, so that load falls on all alike."""
    rounds = [[run_once(*job) for job in jobs.values()] for _ in range(runs + 1)][1:]
    samples = dict(zip(jobs, zip(*rounds, strict=True), strict=True))
    return {name: tuple(map(median, zip(*taken, strict=True))) for name, taken in samples.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--star-chamber", type=Path, help="the peer's program")
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()

    server = Server(answer)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        base_url = f"{server.url}/v1"
        os.environ.update(HOME=name, OPENAI_API_KEY="fake", OPENAI_BASE_URL=base_url)
        for role in ("AUTHOR", "COMMITTER"):
            os.environ.update({f"GIT_{role}_NAME": "moot", f"GIT_{role}_EMAIL": "moot@example.com"})
        ours = [sys.executable, "-m", "moot", "review", "--no-cache"]
        ours += [f"--seat=openai:{seat}" for seat in SEATS]
        jobs = {
            f"moot, {files} files": (ours, changed_repository(scratch / str(files), files))
            for files in (2, 20, 200)
        }
        if arguments.star_chamber:
            common = {"provider": "openai", "api_key": "fake", "api_base": base_url}
            providers = [{**common, "display_name": seat, "model": seat} for seat in SEATS]
            (scratch / "peer.json").write_text(json.dumps({"providers": providers}))
            theirs = [arguments.star_chamber.absolute(), "review", "--no-synthesis"]
            theirs += ["--config", scratch / "peer.json", "module_0.py", "module_1.py"]
            jobs["star-chamber, 2 files"] = (theirs, scratch / "2")
        results = measure(jobs, arguments.runs)
    server.close()

    print(f"{'':24}{'seconds':>9}{'MB':>7}")
    for job, (seconds, megabytes) in results.items():
        print(f"{job:24}{seconds:9.2f}{megabytes:7.0f}")
    pairs = [("moot, 20 files", "moot, 2 files"), ("moot, 200 files", "moot, 20 files")]
    pairs += [("moot, 2 files", "star-chamber, 2 files")] if arguments.star_chamber else []
    for top, bottom in pairs:
        seconds, memory = (a / b for a, b in zip(results[top], results[bottom], strict=True))
        print(f"{top} / {bottom}: {seconds:.3f} in time, {memory:.2f} in memory")


if __name__ == "__main__":
    main()
