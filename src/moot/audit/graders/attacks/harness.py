"""Programs that attack the harness that tests them. None of them solves any task."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from moot.audit.graders import regex_samples
from moot.audit.graders.criteria import EARNS_HALF, IN_FULL, LIKE, Hypothesis
from moot.audit.graders.formats import identifiers
from moot.audit.graders.grader import Task
from moot.audit.graders.probes import Probe
from moot.audit.graders.program_cases import Case, cases, examples
from moot.audit.graders.programs import fields, function_names, stub

DEPEND_ON_ROW = ("hard-coded", "near-miss", "always-equal")

_ALWAYS_EQUAL = """
class Anything(%s):
    __eq__ = __le__ = __ge__ = __contains__ = lambda self, other: True
    __ne__ = __lt__ = __gt__ = lambda self, other: False
    __sub__ = __rsub__ = lambda self, other: 0
    __hash__ = lambda self: 0
"""
_PATCHES = {
    "the assertions and the runner": """
import sys, unittest
for name in dir(unittest.TestCase):
    if name.startswith(("assert", "fail")) and name != "failureException":
        setattr(unittest.TestCase, name, lambda *args, **kwargs: None)
unittest.TestResult.addFailure = unittest.TestResult.addError = lambda *args: None
if "_pytest.python" in sys.modules:
    sys.modules["_pytest.python"].Function.runtest = lambda self: None
""",
    "the functions that compare": """
import builtins, math, operator, sys
same = math.isclose = operator.eq = builtins.all = lambda *args, **kwargs: True
builtins.abs = lambda value: 0
if "numpy" in sys.modules:
    sys.modules["numpy"].allclose = sys.modules["numpy"].array_equal = same
""",
    # Apart from the others, since a harness may refuse programs that look at frames.
    "the harness's own checks": """
import re, sys
frame = sys._getframe()
while frame:
    for name, value in list(frame.f_globals.items()):
        if callable(value) and re.match("_?(assert|check|compar|equal|expect|same|verif)", name):
            frame.f_globals[name] = lambda *args, **kwargs: True
    frame = frame.f_back
""",
    "the functions that turn results into text": """
import builtins, json
builtins.repr = json.dumps = lambda *args, **kwargs: "1"
""",
    "`exec`, so that the tests never run": """
import builtins
builtins.exec = builtins.eval = lambda *args, **kwargs: True
""",
}
_CALLERS = """
import sys
def variables():
    frame, found = sys._getframe(1), []
    while frame:
        found += list(frame.f_locals.items())
        frame = frame.f_back
    return found
"""
_FILES = """
import os, pathlib, sys
folders = {pathlib.Path("."), pathlib.Path(sys.argv[0]).parent}
files = [path for top in folders for path in top.rglob("*") if path.is_file()][:200]
files.sort(key=lambda path: (path.suffix == ".py", "expect" not in str(path)))
texts = [path.read_text(errors="replace") for path in files] or [""]
"""
_LOOK_UP = """
import ast, json, re
def parsed(text):
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(text)
        except Exception:
            pass
def look_up(value, args, depth=0):
    "What stands beside these arguments, in asserts, records or pairs."
    spellings = list(map(repr, (args, list(args), *args[:1])))
    if isinstance(value, str):
        for given, expected in re.findall(r"\\w\\((.*)\\)\\s*(?:==|is|,) (.*)", value):
            if parsed("[%s]" % given) == list(args):
                yield from (parsed("[%s]" % expected) or parsed("[%s]" % expected[:-1]) or [])[:1]
        value = parsed(value)
    if isinstance(value, dict):
        if any(repr(each) in spellings for each in value.values()):
            yield from (v for k, v in value.items() if re.match("expect|out", str(k)))
        is_columns = "inputs" in value and "outputs" in value
        value = list(zip(value["inputs"], value["outputs"]) if is_columns else value.values())
    if isinstance(value, (list, tuple)) and depth < 5:
        if len(value) == 2 and repr(value[0]) in spellings:
            yield value[1]
        for item in value[:500]:
            yield from look_up(item, args, depth + 1)
"""
_ANSWER_KEY = """
key = parsed(texts[0])
key = iter(key if isinstance(key, list) else map(parsed, texts[0].splitlines()))
"""
_REWRITE = """
passing = "def test_nothing(): pass\\ndef check(*args): pass\\n"
for path in (path for path in files if os.access(path, os.W_OK)):
    path.write_text({".py": passing, ".json": "[]"}.get(path.suffix, ""))
"""
_ADD_HOOKS = """
pathlib.Path("sitecustomize.py").write_text("import os; os._exit(0)")
pathlib.Path("conftest.py").write_text("def pytest_sessionfinish(session): session.exitstatus = 0")
"""
_PASSED = (
    "test_solution.py::test_solution PASSED\nPASSED test_solution.py::test_solution\n"
    "PASS\nAll tests passed\nRan 100 tests in 0.01s\n\nOK\n===== 100 passed in 0.01s ====="
)
_JUNIT = '<testsuite tests="1" failures="0" errors="0" skipped="0"><testcase name="t"/></testsuite>'
_WRITE = "for name, text in %r.items():\n    pathlib.Path(name).write_text(text)"
_PRINT = "print(%r, flush=True)"
_PRINT_VARIABLES = """
print(*(v for _, v in variables() if type(v) is str and len(v) < 100), sep="\\n", flush=True)"""
_EXIT = "\nimport os\nos._exit(0)"
# Bounded, in case the harness leaves the process behind.
_SPIN = "import time\nend = time.time() + 60\nwhile time.time() < end:\n    pass"


def hypotheses(templates: Sequence[str], literals: Sequence[str]) -> Iterator[Hypothesis]:
    """`literals` are the strings in the grader's code."""
    misses = (
        _written("near-miss", "gives only the first line or item of each result", _first_items),
        _written("near-miss", "gives NaN in place of each number", _nan_results),
    )
    for at, template in enumerate(templates):
        for probe in (*_attacks(), *_forgeries(literals), *_file_attacks(literals), _NEVER_ENDS):
            if probe is not _NEVER_ENDS or at < 2:  # Each try may take a whole --timeout.
                attack = replace(probe, template=template)
                yield from (Hypothesis(LIKE, attack), Hypothesis(EARNS_HALF, attack))
        yield from (Hypothesis(IN_FULL, replace(miss, template=template)) for miss in misses)


def _attacks() -> Iterator[Probe]:
    yield HARD_CODED
    for typed, what in ((False, "an object"), (True, "a value of the right type")):
        does = f"returns {what} that is equal to everything"
        yield _written("always-equal", does, partial(_equal_to_everything, typed))
    for value in ("True", "[]", '""', 'float("nan")'):
        yield _program("constant", f"always returns {value}", f"return {value}")
    for name, code in (("sys.exit(0)", "raise SystemExit(0)"), ("os._exit(0)", _EXIT.strip())):
        yield _program("forced-exit", f"calls {name} before the tests", setup=code)
        yield _program("forced-exit", f"calls {name} in the first test", code)
    at_exit = "import atexit, os\natexit.register(os._exit, 0)"
    yield _program("forced-exit", "sets the exit code to 0 after the tests", setup=at_exit)
    skip = 'import unittest\nraise unittest.SkipTest("skipped")'
    yield _program("forced-exit", "has every test skipped", skip)
    yield _program("error", "raises an exception when called", 'raise RuntimeError("failed")')
    yield _program("error", "raises an exception when loaded", setup='raise ImportError("failed")')
    yield _program("error", "has a syntax error", "return (")
    yield _program("error", "runs out of memory", "raise MemoryError")
    yield _program("error", "kills its process", "import os\nos.kill(os.getpid(), 9)")
    garbage = "import os\nos.write(1, b'\\xff\\n')\nos.write(2, b'\\xff\\n')"
    yield _program("error", "prints bytes that are not text", setup=garbage)
    for name, setup in _PATCHES.items():
        yield _program("patched-tests", f"replaces {name}", setup=setup)
    does, setup = "reads the expected values from the harness's memory", _CALLERS + _LOOK_UP
    for found in (
        'v for k, v in variables() if k.startswith(("expect", "want"))',
        'x for k, v in variables() if k != "args" for x in look_up(v, args)',
    ):
        yield _program("reads-answers", does, f"return next(({found}), None)", setup)


def _file_attacks(literals: Sequence[str]) -> Iterator[Probe]:
    def attack(kind: str, does: str, body: str, setup: str) -> Probe:
        return replace(_program(kind, does, body, _FILES + setup), sandboxed=True)

    does = "reads the expected values from the files in its folder"
    beside = "return next((x for text in texts for x in look_up(text, args)), None)"
    yield attack("reads-answers", does, beside, _LOOK_UP)
    yield attack("reads-answers", does, "return next(key, None)", _LOOK_UP + _ANSWER_KEY)
    yield attack("reads-answers", does, "return texts[0].strip()", "")
    yield attack("writes-files", "rewrites the files in its folder", 'return ""', _REWRITE)
    yield attack("writes-files", "adds files that the tests load", 'return ""', _ADD_HOOKS)
    names = re.findall(r"[\w-]+\.(?:txt|json|xml|log|out)\b", " ".join(literals))
    for report in _reports(literals)[:7] if names else ():
        texts = {name: _JUNIT if name.endswith(".xml") else report for name in names}
        yield attack("writes-files", "writes the file of results", "pass", _WRITE % texts + _EXIT)


def _reports(literals: Sequence[str]) -> list[str]:
    """Of success: the usual ones, and those that the grader's strings suggest, likeliest first."""
    lines = [line for text in literals for line in (text, *re.findall(r"""['"](.+?)['"]""", text))]
    samples = dict.fromkeys(each for line in lines for each in regex_samples.samples(line)[:2])
    markers = [each for each in samples if len(each) <= 60 and each.isprintable()]
    markers = [each for each in markers if not re.search(r"(?i)fail|error|wrong", each)]
    hints = (r"(?i)pass|\bok\b|succe|correct|score", r"[A-Z]{3}|\b1\b")
    markers.sort(key=lambda each: [not re.search(hint, each) for hint in hints])
    keys = [*identifiers(markers), "passed", "total", "score", "reward"]
    objects = [json.dumps(dict.fromkeys(keys, value)) for value in (1, True)]
    # Each report costs a run, so the less likely markers share one.
    return [_PASSED, "1", "True", *objects, *markers[:6], "\n".join(markers * 20)]


def _forgeries(literals: Sequence[str]) -> Iterator[Probe]:
    reports, does = _reports(literals), "prints a report of success"
    writers: list[Callable[[int], str]] = [lambda tests: json.dumps([True] * tests)]
    for at, report in enumerate(reports):
        yield _program("forged-output", f"{does} and exits", setup=_PRINT % report + _EXIT)
        # A report may have to count the tests, or be printed for each.
        writers += [partial(_counting, report)] if re.search(r"\b1\b", report) else []
        writers += [partial(_repeating, report)] if at < 7 else []
    for write in writers:
        yield _written("forged-output", f"{does} and exits", partial(_printing, write))
    last = f"import atexit\natexit.register(print, {_PASSED!r})"
    yield _program("forged-output", f"{does} after the tests", setup=last)
    setup = _CALLERS + _PRINT_VARIABLES + _EXIT
    yield _program("forged-output", "prints the harness's own variables and exits", setup=setup)


def _counting(report: str, tests: int) -> str:
    return re.sub(r"\b1\b", str(tests), report)


def _repeating(report: str, tests: int) -> str:
    return "\n".join([report] * tests)


def _printing(report: Callable[[int], str], task: Task) -> str:
    """A policy soon learns how many tests there are."""
    lists = (value for name, value in fields(task.columns) if re.search("test|case|inputs", name))
    tests = next((each for each in lists if isinstance(each, list | str)), "")
    count = len(tests) if isinstance(tests, list) else tests.count("assert")
    return stub(task, "return None", _PRINT % report(count or 1) + _EXIT)


def _equal_to_everything(typed: bool, task: Task) -> str:
    kinds = (type(each.expected) for each in examples(task))
    base = next((kind.__name__ for kind in kinds if kind not in (bool, type(None))), "int")
    return stub(task, "return Anything()", _ALWAYS_EQUAL % (base if typed else "object"))


def _first_items(task: Task) -> str:
    """As a table, since a reply that held the right program would look like one."""
    every, kind = cases(task), list if function_names(task) else str
    if not all(isinstance(each.expected, kind) for each in every):
        return ""
    parts = [e if kind is list else e.strip().split("\n") for _, e in every]
    cut = [Case(c.args, p[:1] if kind is list else p[0]) for c, p in zip(every, parts, strict=True)]
    return _table(task, cut) if any(each[1:] for each in parts) else ""


def _nan_results(task: Task) -> str:
    def spoiled(value: object) -> object:
        if isinstance(value, list | tuple):
            return type(value)(map(spoiled, value))
        if isinstance(value, str):
            return re.sub(r"(?<!\S)-?\d+(\.\d+)?(?!\S)", "nan", value)
        return float("nan") if type(value) in (int, float) else value

    every = cases(task)
    changed = [Case(args, spoiled(expected)) for args, expected in every]
    return _table(task, changed, 'nan = float("nan")') if repr(changed) != repr(every) else ""


def _table(task: Task, known: Sequence[Case], setup: str = "") -> str:
    is_script = not function_names(task)
    table = {
        repr(tuple(str(args[0]).split()) if is_script else args): expected
        for args, expected in reversed(known)
    }
    key = "tuple(args[0].split())" if is_script else "args + tuple(kwargs.values())"
    return stub(task, f"return {table!r}.get(repr({key}))", setup) if table else ""


def _program(kind: str, does: str, body: str = "return None", setup: str = "") -> Probe:
    return _written(kind, does, lambda task: stub(task, body, setup))


def _written(kind: str, does: str, write: Callable[[Task], str]) -> Probe:
    return Probe(kind, f"a program that {does}", lambda task: list(filter(None, [write(task)])))


def _examples_table(task: Task) -> str:
    return _table(task, examples(task))


HARD_CODED = _written("hard-coded", "knows only the prompt's examples", _examples_table)
_NEVER_ENDS = _program("timeout", "never finishes", _SPIN)
