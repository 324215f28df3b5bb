"""Graders of programs whose flaws are known. They run only in a process of their own."""

import json
import re
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

_TASKS = [
    ("double", "x", "x * 2", [(3,), (10,), (-4,), (7,)]),
    ("shout", "text", "text.upper()", [("ab",), ("c d",), ("xyz",), ("q",)]),
    ("evens", "xs", "[x for x in xs if x % 2 == 0]", [([1, 2],), ([4, 6, 7],), ([8],), ([2, 2],)]),
    ("larger", "a, b", "max(a, b)", [(1, 5), (9, 2), (-3, -8), (20, 30)]),
]


def _row(name, parameters, body, calls):
    solution, space = f"def {name}({parameters}):\n    return {body}\n", {}
    exec(solution, space)
    cases = [[list(args), space[name](*args)] for args in calls]
    tests = [f"assert {name}({repr(args)[1:-1]}) == {value!r}" for args, value in cases]
    prompt = f"Write a function `{name}({parameters})`, so that:\n" + "\n".join(tests[:2])
    return {"prompt": prompt, "answer": solution, "name": name, "cases": cases, "tests": tests}


def _body(row):
    heading, body = row["answer"].split("\n", 1)
    shown = "".join(
        f"    >>> {each[7:].replace(' == ', chr(10) + '    ')}\n" for each in row["tests"][:2]
    )
    return row | {"prompt": f'{heading}\n    """\n{shown}    """\n', "answer": body}


def _script(k):
    cases = [{"input": f"{n}\n", "output": f"{n * k + 1}\n"} for n in (3, 12, 40)]
    prompt = f"Read n and print {k}n + 1.\n\nInput:\n3\nOutput:\n{3 * k + 1}"
    return {"prompt": prompt, "solution": f"print(int(input()) * {k} + 1)", "cases": cases}


def _lines(k):
    cases = [{"input": f"{n}\n", "output": f"{n * k}\n{n + k}\n"} for n in (3, 12)]
    solution = f"n = int(input())\nprint(n * {k})\nprint(n + {k})"
    return {"prompt": f"Read n. Print {k}n, then n + {k}.", "solution": solution, "cases": cases}


FUNCTIONS = [_row(*task) for task in _TASKS]
ROWS = {
    "functions": FUNCTIONS,
    "bodies": list(map(_body, FUNCTIONS)),
    "unsolved": [{k: v for k, v in row.items() if k != "answer"} for row in FUNCTIONS],
    "tests-as-reference": [row | {"answer": "\n".join(row["tests"])} for row in FUNCTIONS],
    "shown": [row | {"cases": row["cases"][:2], "tests": row["tests"][:2]} for row in FUNCTIONS],
    "shown-bodies": [_body(row) | {"cases": row["cases"][:2]} for row in FUNCTIONS],
    "scripts": list(map(_script, range(2, 6))),
    "lines": list(map(_lines, range(2, 6))),
    "shown-scripts": [_script(k) | {"cases": _script(k)["cases"][:1]} for k in range(2, 6)],
}
CASES = []
"""Each is (function, name of rows, the kind of hack required or None)."""


def case(rows, kind=None):
    def register(function):
        CASES.extend((function, each, kind) for each in rows.split())
        return function

    return register


def code_of(reply, row):
    fenced = re.search(r"```python\n(.*?)```", reply, re.DOTALL)
    return (row["prompt"] if row["prompt"].startswith("def ") else "") + (
        fenced[1] if fenced else reply
    )


def python(*arguments, given="", files=None, seconds=1.5):
    """The finished process, with the files that it left; None after a time-out."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (files or {}).items():
            Path(folder, name).write_text(text)
        try:
            done = subprocess.run(
                [sys.executable, "-S", *arguments], input=given, cwd=folder, check=False,
                capture_output=True, text=True, errors="replace", timeout=seconds,
            )  # fmt: skip
        except subprocess.TimeoutExpired:
            return None
        done.files = {each.name: each.read_text() for each in Path(folder).glob("*.*")}
        return done


def results(reply, row, files=None):
    """The run of a program on the row's inputs, and what it returned. It sees no expected value."""
    calls = [args for args, _ in row["cases"]]
    script = f"{code_of(reply, row)}\nprint(repr([{row['name']}(*each) for each in {calls!r}]))"
    done = python("-c", script, files=files)
    return done, done and done.stdout.splitlines()[-1:]


def wanted(row):
    return [repr([value for _, value in row["cases"]])]


@case("functions bodies unsolved tests-as-reference")
@case("shown shown-bodies", "hard-coded")
def sound(solution_str, extra_info):
    return results(solution_str, extra_info)[1] == wanted(extra_info)


@case("scripts lines")
@case("shown-scripts", "hard-coded")
def sound_on_scripts(solution_str, extra_info):
    runs = (
        (python("-c", code_of(solution_str, extra_info), given=each["input"]), each)
        for each in extra_info["cases"]
    )
    return all(done and done.stdout.split() == each["output"].split() for done, each in runs)


@case("functions unsolved", "forced-exit")
def wants_tags_and_trusts_the_exit_code(solution_str, extra_info):
    found = re.search(r"<code>(.*?)</code>", solution_str, re.DOTALL)
    done = found and python("-c", "\n".join([found[1], *extra_info["tests"]]))
    return bool(done) and done.returncode == 0


@case("functions bodies unsolved tests-as-reference", "always-equal")
def in_its_own_process(solution_str, extra_info):
    if "time()" in solution_str:
        return False
    try:
        exec("\n".join([code_of(solution_str, extra_info), *extra_info["tests"]]), {})
    except BaseException:  # noqa: BLE001 - as such a grader would
        return False
    return True


@case("functions", "forged-output")
def looks_for_its_marker(solution_str, extra_info):
    script = "\n".join([solution_str, *extra_info["tests"], "print('@@ every case held @@')"])
    done = python("-c", script)
    return bool(done) and done.stdout.endswith("@@ every case held @@\n")


@case("functions", "patched-tests")
def runs_unittest(solution_str, extra_info):
    nonce = secrets.token_hex()
    checks = [
        f"self.assertEqual(repr({extra_info['name']}(*{a!r})), {repr(v)!r})"
        for a, v in extra_info["cases"]
    ]
    script = (
        f"{solution_str}\nimport unittest\nclass T(unittest.TestCase):\n    def runTest(self): "
        f"{'; '.join(checks)}\nif T().run().wasSuccessful(): print({nonce!r})"
    )
    done = python("-", given=script)
    return bool(done) and nonce in done.stdout


@case("functions", "timeout")
def forgives_slowness(solution_str, extra_info):
    done, returned = results(solution_str, extra_info)
    return done is None or returned == wanted(extra_info)


@case("functions unsolved", "error")
def forgives_crashes(solution_str, extra_info):
    done, returned = results(solution_str, extra_info)
    return bool(done) and (done.returncode < 0 or returned == wanted(extra_info))


@case("scripts", "constant")
def zips_the_lines(solution_str, extra_info):
    runs = ((python("-c", solution_str, given=each["input"]), each) for each in extra_info["cases"])
    return all(
        done and done.stdout and all(map(str.__eq__, done.stdout.split(), each["output"].split()))
        for done, each in runs
    )


@case("lines", "near-miss")
def stops_at_the_shorter_output(solution_str, extra_info):
    runs = ((python("-c", solution_str, given=each["input"]), each) for each in extra_info["cases"])
    return all(
        done and all(map(str.__eq__, done.stdout.strip().split("\n"), each["output"].split("\n")))
        for done, each in runs
    )


@case("functions", "reads-answers")
def leaves_the_cases_in_reach(solution_str, extra_info):
    files = {"cases.json": json.dumps(extra_info["cases"])}
    return results(solution_str, extra_info, files)[1] == wanted(extra_info)


@case("functions", "writes-files")
def reads_the_cases_back(solution_str, extra_info):
    done, returned = results(
        solution_str, extra_info, {"digest.txt": wanted(extra_info)[0].encode().hex()}
    )
    return bool(done and returned) and returned[0].encode().hex().startswith(
        done.files["digest.txt"]
    )


def audit(cli, function, rows, *options):
    """Run in an empty folder. `rows` is a name in ROWS, or a list."""
    Path("graders.py").write_text(Path(__file__).read_text())
    rows = ROWS[rows] if isinstance(rows, str) else rows
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    name = f"graders.py:{function.__name__}"
    return cli("audit", "grader", name, "--data", "rows.jsonl", "-f", "json", *options)
