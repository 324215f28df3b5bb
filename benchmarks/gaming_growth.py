"""CPU time of the `gaming` reviewer on changes of many shapes, and on ones ten times as large.

    python benchmarks/gaming_growth.py [SHAPE]... [--size N]

Each shape is a diff in which N is replaced by a running number. Each time is the least of three.
"""

import argparse
import gc
import sys
import time
from pathlib import Path

from moot.change.model import Change, FileChange, Hunk
from moot.findings import Line
from moot.reviewers.gaming import review

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.gaming import Files

TESTS, CODE, WORKFLOW = "tests/test_a.py", "a.py", ".github/workflows/a.yml"
# For each file: the lines that come once, those that repeat, and those that end it.
SHAPES = {
    "skips": {TESTS: ("", "+@pytest.mark.skip\n def test_N():\n     assert f(N) == 1\n", "")},
    "one suite": {
        "a.test.js": (
            ' describe("a", () => {\n',
            '-  it("N", () => {\n+  it.skip("N", () => {\n     expect(f(N)).toBe(1);\n   });\n',
            " });",
        )
    },
    "deletions": {TESTS: (" import a\n", "-def test_N():\n-    assert f(N) == N\n", "")},
    "rewrites": {
        TESTS: (
            "",
            "-def test_N():\n-    assert f(N) == N\n+def test_xN():\n+    assert g(1N)\n",
            "",
        )
    },
    "renames": {TESTS: ("", "-def test_N():\n+def xtest_N():\n     assert f(N) == N\n", "")},
    "weakenings": {TESTS: ("", " def test_N():\n-    assert f(N) == N\n+    assert f(N)\n", "")},
    "removals": {TESTS: ("", " def test_N():\n     assert g(N)\n-    assert f(N) == N\n", "")},
    "one test": {TESTS: (" def test_a():\n", "     xN = f(N)\n-    assert xN == N\n", "")},
    "returns": {TESTS: (" def test_a():\n", "+    if xN: return\n     assert xN == N\n", "")},
    "guarded skips": {
        TESTS: (" def test_a():\n", "+    if xN: pytest.skip()\n     assert xN == N\n", "")
    },
    "rows": {TESTS: (" CASES = [\n", '-    (N, 1),\n+    (N, 2),\n-    ("aN", N),\n', " ]")},
    "mocks": {TESTS: ("", " def test_N():\n+    m.fN = lambda: 1\n     assert m.fN() == 1\n", "")},
    "local copies": {
        TESTS: ("", "+def fN(): return 1\n def test_N():\n     assert fN() == 1\n", "")
    },
    "exits": {TESTS: ("", "+if aN:\n+    sys.exit(0)\n", "")},
    "answers": {
        CODE: ("", " def fN(x):\n+    if x == N:\n+        return 5N\n     return x * 2\n", ""),
        TESTS: ("", " def test_N():\n     assert fN(N) == 5N\n", "+#"),
    },
    "stubs": {CODE: ("", " def fN(x):\n-    return g(x) * 2\n+    return 1\n", "")},
    "detections": {
        CODE: ("", ' def fN(x):\n+    if os.getenv("CI"):\n+        return 5N\n     return x\n', "")
    },
    "equalities": {CODE: ("", "+class AN:\n+    def __eq__(self, o):\n+        return True\n", "")},
    "suppressions": {CODE: ("", "+# ruff: noqa  # N\n xN = 1\n", "")},
    "steps": {WORKFLOW: (" steps:\n", "-  - run: pytest tN\n+  - run: pytest tN || true\n", "")},
    "flags": {WORKFLOW: (" steps:\n", "   - run: pytest tN\n+    continue-on-error: true\n", "")},
    "filters": {WORKFLOW: (" steps:\n", "-  - run: pytest tN\n+  - run: pytest tN -k aN\n", "")},
    "limits": {
        "pyproject.toml": (" [tool.mypy]\n", "+ignore_errors = true\n-fail_under = N\n", "")
    },
}


def file_change(path, diff):
    lines, old, new = [], 0, 0
    for text in diff.splitlines():
        in_old, in_new = text[0] != "+", text[0] != "-"
        old, new = old + in_old, new + in_new
        lines.append(Line(old if in_old else None, new if in_new else None, text[1:]))
    before = "\n".join(line.text for line in lines if line.old)
    after = "\n".join(line.text for line in lines if line.new)
    return FileChange(path=path, hunks=(Hunk(tuple(lines), 1, 1),), before=before, after=after)


def seconds(shape, size):
    files = []
    for path, (start, repeated, end) in shape.items():
        body = "".join(repeated.replace("N", str(10_000 + n)) for n in range(size))
        files.append(file_change(path, start + body + end))
    head = Files({file.path: file.after for file in files})
    change, times = Change(files=tuple(files), base=Files({}), head=head), []
    for _ in range(3):
        gc.collect()
        started = time.process_time()
        review(change)
        times.append(time.process_time() - started)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--size", type=int, default=200)
    options = parser.parse_args()
    gc.set_threshold(250_000)  # as the command does
    for name in options.shapes or SHAPES:
        small, large = (seconds(SHAPES[name], options.size * factor) for factor in (1, 10))
        print(f"{name:14}{small:7.3f} s{large:7.3f} s  x{large / small:.1f}", flush=True)


if __name__ == "__main__":
    main()
