"""CPU time and peak memory of each way into a review, on an input and on one ten times as large.

    python benchmarks/growth.py [CASE]... [--size N]

The repositories are made up, and the one seat is a loopback server that answers at once. The
time includes Python's start and git's, and not the server's.
"""

import argparse
import base64
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import measured

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.dialects import has_results, reply
from support.server import Server

MOOT = str(Path(sys.executable).with_name("moot"))
REVIEW = [MOOT, "review", "-m", "openai:scripted", "--max-tokens", "99000000"]
FORMATS = ["terminal", "json", "markdown", "sarif", "html", "github", "gitlab"]
LOOK_UPS = [
    ("search", {"pattern": r"def missing_\w+"}),
    ("search", {"pattern": r"step_7\b"}),
    ("list", {}),
    ("read", {"path": "p0/m0.py"}),
]
PYTHON_CALLER = "import moot; moot.review(seats=['openai:scripted'], cache=False)"
MCP_CLIENT = """
import json, subprocess, sys
server = subprocess.Popen([sys.argv[1], "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
def send(**message):
    server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\\n")
    server.stdin.flush()
    while "id" in message and "id" not in (answer := json.loads(server.stdout.readline())):
        pass
    assert "id" not in message or not answer["result"].get("isError"), answer
client = {"name": "benchmark", "version": "1"}
hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
send(id=1, method="initialize", params=hello)
send(method="notifications/initialized")
send(id=2, method="tools/call", params={"name": "review", "arguments": {}})
server.communicate()
"""


def git(*arguments):
    person = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    subprocess.run(["git", *person, "-c", "gc.auto=0", *arguments], check=True)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    git("add", "-A")


def branch(old, new):
    """`old` is on main, and `new` is staged on a branch."""
    git("init", "-qb", "main")
    write(old)
    git("commit", "-qm", "Start")
    git("checkout", "-qb", "work")
    write(new)


def module(functions, sign="+"):
    return "".join(
        f"def step_{n}(user, total):\n    rate = user.rate({n})\n"
        f"    return total {sign} rate * {n}\n\n\n"
        for n in range(functions)
    )


def modules(count, sign="+"):
    return {f"p{n // 50}/m{n}.py": f"# Part {n}\n{module(20, sign)}" for n in range(count)}


def finding(number):
    words = random.Random(number).choices("bcdfglmnprstv", k=12)
    about = " ".join("a".join(words[at : at + 3]) for at in range(0, 12, 3))
    return {
        "path": "a.py",
        "line": 5 * number + 3,
        "quote": f"    return total - rate * {number}",
        "title": f"step_{number} subtracts the rate from {about}",
        "detail": f"A positive rate lowers the total, so {about} goes wrong.",
        "severity": "high",
        "fix": f"    return total + {number} * rate",
    }


class Model:
    """While `finds` is set, the first seat reports each minus sign. Any claim is confirmed."""

    finds = looks_up = False

    def __call__(self, received):
        if self.looks_up and not has_results(received):
            return reply(received, "", calls=LOOK_UPS)
        if b"rulings" in received.body:
            claims = re.findall(rb"Claim (\d+), at", received.body)
            rulings = [{"claim": int(n), "stance": "confirm", "reason": "It does."} for n in claims]
            return reply(received, json.dumps({"rulings": rulings}))
        finds = self.finds and received.json["model"] == "scripted"
        seen = re.findall(rb"\+     return total - rate \* (\d+)", received.body) * finds
        return reply(received, json.dumps({"findings": [finding(int(n)) for n in seen]}))


def files(size, model):
    branch(modules(size // 2), modules(size // 2, "-"))
    yield "review", [*REVIEW, "--no-cache"]
    yield "Python", [sys.executable, "-c", PYTHON_CALLER]
    yield "MCP", [sys.executable, "-c", MCP_CLIENT, MOOT]
    yield "pre-commit", [MOOT, "hook", "run", "pre-commit"]
    git("clone", "-q", "--bare", ".", remote := Path.home() / "remote.git")
    git("commit", "-qm", "Change")
    git("remote", "add", "origin", remote)
    subprocess.run([MOOT, "hook", "install", "pre-push"], check=True, capture_output=True)
    yield "pre-push", ["git", "push", "origin", "work"]


def line(size, model):
    texts = {
        "code": module(size * 50).replace("\n", " "),
        "base64": base64.b64encode(random.Random(0).randbytes(size * 3000)).decode(),
        "Chinese": "这是一个很长的句子。" * size * 134,
        "secrets": "".join(f'password="Summer{n}"; ' for n in range(size * 200)),
    }
    branch(modules(1), {})
    for kind, whole in texts.items():
        text = whole.encode()[: size * 4000].decode(errors="ignore")
        write({"a.js": f"old = {text}\n"})
        git("commit", "-qm", "Add a line")
        write({"a.js": f"new = {text}\n"})
        yield kind, [*REVIEW, "--staged"]


def repository(size, model):
    branch(modules(size * 10), modules(1, "-"))
    yield "review", [*REVIEW, "--no-cache"]
    yield "pre-commit", [MOOT, "hook", "run", "pre-commit"]
    model.looks_up = True
    yield "four look-ups", [*REVIEW, "--no-cache"]
    model.looks_up = False
    if shutil.which("bwrap"):
        settings = Path.home() / "run.toml"
        settings.write_text('[run]\ntest = "true"\n')
        yield "with [run]", [*REVIEW, "--no-cache", "--config", settings]


def findings(size, model):
    branch({"a.py": module(size)}, {"a.py": module(size, "-")})
    model.finds = True
    yield "review", REVIEW
    yield "review again", [*REVIEW, "--full"]
    yield "cross-check", [*REVIEW, "-m", "openai:second"]
    for name in FORMATS:
        yield f"show {name}", [MOOT, "show", "-f", name]
    yield "stats", [MOOT, "stats"]
    reviews = [Path.home() / f"{name}.json" for name in ("one", "two")]
    for path in reviews:
        path.write_text(json.dumps({"findings": [*map(finding, range(size))]}))
    yield "merge", [MOOT, "merge", *reviews]
    yield "fix", [MOOT, "fix", "--all"]
    model.finds = False
    yield "review the fixes", REVIEW


CASES = {
    "files": (files, "changed files", 0.5),
    "line": (line, "bytes in one line", 4000),
    "repository": (repository, "files in the repository", 10),
    "findings": (findings, "findings", 1),
}


def measure(command):
    usage = measured(command)
    if usage.code not in (0, 1, 3) or "Traceback" in usage.output:
        sys.exit(f"{command} failed:\n{usage.output}")
    return usage.cpu_seconds, usage.megabytes


def run_case(case, size):
    model = Model()
    server = Server(model)
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as folder:
        os.environ.update(HOME=home, OPENAI_API_KEY="fake", OPENAI_BASE_URL=f"{server.url}/v1")
        os.chdir(folder)
        results = {label: measure(command) for label, command in case(size, model)}
        os.chdir("/")
    server.close()
    return results


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--size", type=int, default=100)
    options = parser.parse_args()
    for name in options.cases or CASES:
        case, what, factor = CASES[name]
        print(f"{options.size * factor:,.0f} and {options.size * factor * 10:,.0f} {what}")
        small, large = run_case(case, options.size), run_case(case, options.size * 10)
        for label, (low, least) in small.items():
            high, most = large[label]
            print(f"  {label:17}{low:6.2f} s{high:7.2f} s  x{high / low:<5.1f}", end="")
            print(f"{least:5.0f} MB{most:5.0f} MB", flush=True)


if __name__ == "__main__":
    main()
