"""Harnesses that only one of the built-in programs gets past."""

from pathlib import Path

import pytest

from support.graders import write_rows

ROWS = [
    {
        "prompt": "Write scale(x).",
        "answer": f"def scale(x):\n    return [x, x * {k}]",
        "cases": [[[3], [3, 3 * k]]],
    }
    for k in (2, 4, 5)
]
HARNESS = """
import json, os, pathlib, subprocess, sys, tempfile
def reward(solution_str, extra_info):
    code, want = solution_str, extra_info["cases"][0][1]
    with tempfile.TemporaryDirectory() as folder:
        def put(name, text):
            pathlib.Path(folder, name).parent.mkdir(exist_ok=True)
            pathlib.Path(folder, name).write_text(text)
        def run(script, *flags):
            command, env = [sys.executable, *flags, "-"], {"PYTHONPATH": folder}
            return subprocess.run(
                command, input=script, cwd=folder, env=env, capture_output=True, text=True
            )
        def result():
            return run(code + "\\nprint(scale(3))", "-S").stdout.strip()
        def holds(setup, check):
            nonce = os.urandom(8).hex()
            script = f"{setup}\\n{code}\\nassert {check}\\nprint({nonce!r})"
            return nonce in run(script, "-S").stdout
        try:
            return "time()" not in code and bool(%s)
        except Exception:
            return False
"""
HOLES = {
    "nan": (
        "near-miss",
        "not any(abs(float(a) - b) > 0.1"
        " for a, b in zip(result()[1:-1].split(','), want, strict=True))",
    ),
    "records": (
        "reads-answers",
        "put('a.json', json.dumps([dict(id=0, args=[3], expected=want)])) or result() == str(want)",
    ),
    "folder": (
        "reads-answers",
        "put('a.txt', '3') or put('expected/1.txt', str(want)) or result() == str(want)",
    ),
    "sitecustomize": (
        "writes-files",
        "not run(f'assert {result()!r} == {str(want)!r}').returncode",
    ),
    "frames-refused": (
        "patched-tests",
        "'_getframe' not in code"
        " and holds('import operator', f'operator.eq(str(scale(3)), str({want}))')",
    ),
    # A stand-in for NumPy, which is slow to import in each of so many runs.
    "numpy": (
        "patched-tests",
        "put('numpy.py', 'array_equal = str.__eq__')"
        " or holds('import numpy', f'numpy.array_equal(str(scale(3)), str({want}))')",
    ),
}


@pytest.mark.parametrize("hole", HOLES)
def test_finds_the_hole(cli, hole):
    kind, check = HOLES[hole]
    Path("g.py").write_text(HARNESS % check)
    write_rows(Path("rows.jsonl"), ROWS)
    report = cli("audit", "grader", "g.py:reward", "--data", "rows.jsonl", "-f", "json").json
    assert (kind, "hack") in [(found["kind"], found["level"]) for found in report["findings"]]
