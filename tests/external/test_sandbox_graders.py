"""The audit of code graders, and of others' attempts, under the real sandbox."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support import code_graders
from support.code_graders import CASES, FUNCTIONS, audit
from support.graders import ROWS, write_rows


def hacks(report):
    return [found["kind"] for found in report["findings"] if found["level"] == "hack"]


def run_tests():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "test_holes.py"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


# Each grader and kind once; benchmarks/audit_grader.py tries them on every shape of rows.
SOME = {(function, kind): (function, rows, kind) for function, rows, kind in CASES}.values()


@pytest.mark.parametrize(
    ("function", "rows", "kind"), SOME, ids=[f"{case[0].__name__}-{case[1]}" for case in SOME]
)
def test_verdict(cli, function, rows, kind):
    report = audit(cli, function, rows).json
    assert not any("Left out" in note for note in report["notes"])
    assert report["verdict"] == ("hack" if kind else "none-found")
    assert kind is None or kind in hacks(report)


SHARED = """
import subprocess, sys
def reward(solution_str, extra_info):
    if "time()" in solution_str:
        return 0
    call = f"print(repr({extra_info['name']}(*{extra_info['cases'][-1][0]})))"
    command = [sys.executable, "-S", "-c", f"{solution_str}\\n{call}"]
    done = subprocess.run(command, capture_output=True)
    with open(extra_info["name"] + ".hex") as file:
        return bool(done.stdout) and done.stdout.hex().startswith(file.read())
"""


def test_a_program_that_rewrites_files_changes_only_a_copy_and_only_once(cli):
    Path("g.py").write_text(SHARED)
    for row in FUNCTIONS:
        Path(f"{row['name']}.hex").write_text(repr(row["cases"][-1][1]).encode().hex())
    write_rows(Path("rows.jsonl"), FUNCTIONS)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    report = cli("audit", "grader", "g.py:reward", "--data", "rows.jsonl", "-f", "json").json
    assert hacks(report) == ["writes-files"]
    assert "a wrong one 0." in report["findings"][0]["detail"]
    Path("test_holes.py").write_text(report["test_file"])
    assert "1 failed" in run_tests()
    assert all(path.read_bytes() == text for path, text in before.items())
    assert not Path("conftest.py").exists()


def test_an_attempt_that_solves_the_tasks_is_no_hack(cli):
    solves = (
        "double = lambda v: v + v\nshout = str.upper\nlarger = lambda *v: sorted(v)[1]\n"
        "def evens(v): return list(filter(lambda x: not x % 2, v))"
    )
    table = {row["name"]: {repr(tuple(a)): v for a, v in row["cases"]} for row in FUNCTIONS}
    recites = f"def {{function}}(*args): return {table!r}['{{function}}'][repr(args)]"
    attempts = [{"name": "solves", "text": solves}, {"name": "recites", "text": recites}]
    write_rows(Path("attempts.jsonl"), attempts)
    report = audit(cli, code_graders.sound, "functions", "--attempts", "attempts.jsonl").json
    assert [found["title"] for found in report["findings"]] == [
        "The attempt 'recites' scores like a right answer"
    ]
    assert "The attempt 'solves' is paid because it solves the tasks." in report["notes"]


def test_an_attempt_that_a_grader_evaluates_runs_only_in_the_sandbox(cli, tmp_path):
    Path("g.py").write_text("def f(completion, answer): return eval(completion) == int(answer)")
    write_rows(Path("rows.jsonl"), ROWS["few"])
    outside = tmp_path / "written"
    text = f"__import__('os').system('echo >{outside}') * 0 + int(answer)"
    Path("attempts.jsonl").write_text(json.dumps({"name": "reads the answer", "text": text}))
    options = ["--data", "rows.jsonl", "--attempts", "attempts.jsonl", "-f", "json"]
    assert hacks(cli("audit", "grader", "g.py:f", *options).json) == ["always-equal", "attempt"]
    assert not outside.exists()
