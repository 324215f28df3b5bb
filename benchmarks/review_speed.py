"""What the user waits for: the wall time of a review during which no model call is in flight.

    python benchmarks/review_speed.py REPOSITORY BASE..HEAD... [--peer OCR] [--runs N]
    python benchmarks/review_speed.py REPOSITORY COMMIT... --hook

One seat reads each range, on a loopback server that takes 2 s and finds nothing. --peer is the
program of Alibaba's Open Code Review, timed in the same run. It may call out, so run this where
only loopback works: `.ci/offline python ...`. The floor is a Python that only imports the
libraries that moot can't start without.

--hook stages each commit in a scratch clone, and times the pre-commit hook with no model, beside
a Python that only imports four standard modules.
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

from measuring import measured

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import Server, chat_completion

MODEL = "gpt-6.2-sol"
MOOT = [str(Path(sys.executable).with_name("moot"))]
BARE_PYTHON = [sys.executable, "-c", "import asyncio, json, sqlite3, subprocess"]
LIBRARIES = "asyncio, hashlib, sqlite3, ast_grep_py, click, msgspec, platformdirs"
FLOOR = [sys.executable, "-c", f"import gc; gc.disable(); import {LIBRARIES}; gc.freeze()"]
FLOOR_WITH_HTTP = [*FLOOR[:2], f"{FLOOR[2]}; import pycurl"]


class SlowModel:
    def __init__(self, seconds):
        self.seconds, self.calls = seconds, []
        self.server = Server(self.answer)

    def answer(self, request):
        started = time.perf_counter()
        time.sleep(self.seconds)
        self.calls.append((started, time.perf_counter(), len(request.body)))
        if b'"task_done"' not in request.body:
            reply = chat_completion({"findings": [], "cleared": []})
        else:  # The peer's way to end a conversation.
            function = {"name": "task_done", "arguments": json.dumps({"state": "DONE"})}
            calls = [{"id": "call_1", "type": "function", "function": function}]
            reply = chat_completion(None, "tool_calls", tool_calls=calls)
        return reply | {"usage": {"prompt_tokens": len(request.body) // 3, "completion_tokens": 9}}

    def take(self):
        """Seconds with a call in flight, and bytes received, since the last time."""
        calls, self.calls = sorted(self.calls), []
        busy = until = 0.0
        for start, end, _ in calls:
            busy += max(end - max(start, until), 0)
            until = max(until, end)
        return busy, sum(size for *_, size in calls)


def run_once(command, folder, model):
    """Overhead in seconds, kB sent, and peak MB."""
    usage = measured(command, folder)
    busy, sent = model.take() if model else (0, 0)
    if usage.code not in (0, 1) or (model and not sent and command is not FLOOR_WITH_HTTP):
        sys.exit(f"{command[0]} did not review the change:\n{usage.output}")
    return usage.seconds - busy, sent / 1e3, usage.megabytes


def compare(title, commands, folder, runs, model=None):
    """Medians, after one warm-up. The commands take turns, so that load falls on all alike."""
    rounds = [[run_once(it, folder, model) for it in commands.values()] for _ in range(runs + 1)]
    results = [[*map(median, zip(*it, strict=True))] for it in zip(*rounds[1:], strict=True)]
    print(f"{title}: {results[0][0] / results[1][0]:.2f} times the time of the second")
    for name, (seconds, sent, memory) in zip(commands, results, strict=True):
        print(f"  {name:8}{seconds:7.3f} s{sent:7.1f} kB sent{memory:6.0f} MB")


def reviews(options):
    model = SlowModel(options.delay)
    url = f"{model.server.url}/v1"
    os.environ.update(OPENAI_API_KEY="fake", OPENAI_BASE_URL=url, OCR_LLM_TOKEN="fake")
    os.environ.update(OCR_LLM_URL=f"{url}/chat/completions", OCR_LLM_MODEL=MODEL)
    os.environ.update(OCR_USE_ANTHROPIC="false")
    for revisions in options.revisions:
        base, _, head = revisions.partition("..")
        ours = ["review", "--no-cache", "-m", f"openai:{MODEL}", "--base", base, "--head", head]
        commands = {"moot": [*MOOT, *ours]}
        if options.peer:
            commands["peer"] = [options.peer.absolute(), "review", "--from", base, "--to", head]
        commands["floor"] = FLOOR_WITH_HTTP
        compare(revisions, commands, options.repository, options.runs, model)
    model.server.close()


def hooks(options, clone):
    def git(*arguments):
        subprocess.run(["git", *arguments], cwd=clone, check=True)

    git("clone", "-q", "--shared", "--no-checkout", options.repository.absolute(), ".")
    for commit in options.revisions:
        # The hook reads only the index, so no file need be checked out.
        git("update-ref", "refs/heads/timed", f"{commit}^")
        git("symbolic-ref", "HEAD", "refs/heads/timed")
        git("read-tree", commit)
        hook = [*MOOT, "hook", "run", "pre-commit"]
        commands = {"moot": hook, "python": BARE_PYTHON, "floor": FLOOR}
        compare(commit, commands, clone, options.runs)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("repository", type=Path)
    parser.add_argument("revisions", nargs="+")
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--hook", action="store_true")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--delay", type=float, default=2.0, help="seconds for each model call")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as clone:
        os.environ["HOME"] = home
        if options.hook:
            hooks(options, clone)
        else:
            reviews(options)


if __name__ == "__main__":
    main()
