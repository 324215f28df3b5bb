"""Each language's vocabulary. To add a language, describe it here and its node kinds in nodes.py.

Patterns are kept as text, so that a review compiles only those of the languages it meets.
"""

import re

from msgspec import Struct

from moot.change.syntax import language_of
from moot.checks.gaming.patterns import any_of

NEVER = r"(?!)"
FRAME = "__hunk__"
TEST_FOLDER = r"(^|/)(tests?|specs?|__tests__|__mocks__|e2e|testdata|testing|\w+Test)/"


class Language(Struct, frozen=True, kw_only=True):
    test_file: str
    """Paths that the runner collects."""
    support_file: str = NEVER
    """Paths outside a test folder that only tests load."""
    test_name: str = NEVER
    test_mark: str = NEVER
    """A decorator, attribute or annotation that makes a function a test."""
    test_call: str = NEVER
    """A call that declares a test."""
    suite_call: str = NEVER
    skip: str
    focus: str = NEVER
    fail: str
    """A call that fails the test outright."""
    mocks: tuple[str, ...] = ()
    """Replacements of a function: `name` is the function, and `owner` its module or object."""
    module_mock: str = NEVER
    runner: str
    """Ways for production code to tell that a test runner has loaded it."""
    equality: str
    """Names of the methods that comparisons call."""
    exit: str
    """Ways to end the process with success."""
    rewrite: str = NEVER
    """Ways to overwrite a result, or to disarm the assertions."""
    suppression: str = NEVER
    """Directives that silence a checker for a whole file or class."""
    opens: str
    """A line that starts a function, for cutting up a hunk."""
    function_frame: tuple[str, str]
    list_frame: tuple[str, str] = ("_ = [", "];")
    """What to write around stray statements, or stray list items, for them to parse."""


PYTHON = Language(
    test_file=r"(^|/)(test[^/]*|[^/]*_tests?)\.py$",
    support_file=r"(^|/)(conftest|sitecustomize|run_?tests)\.py$",
    test_name=r"test",
    skip=r"\bmark\.(skip|skipif|xfail)\b|@(unittest\.)?(skip\w*|expectedFailure|xfail)\b"
    r"|\bpytest\.(skip|xfail)\(|\.skipTest\(|\braise (unittest\.)?SkipTest|\b__test__ = False",
    fail=r"(self|pytest)\.fail",
    mocks=(
        r"\b(patch|setattr)\(\s*f?['\"]([\w.]*\.)?(?P<owner>\w+)\.(?P<name>\w+)['\"]",
        r"\b(patch\.object|setattr)\(\s*([\w.]*\.)?(?P<owner>\w+),\s*['\"](?P<name>\w+)['\"]",
        r"^\s*((?P<owner>\w+)\.)?(?P<name>\w+) = (lambda\b|[\w.]*Mock\()",
    ),
    runner=r"PYTEST_(CURRENT_TEST|VERSION|XDIST)|['\"]_?(pytest|unittest)['\"] (not )?in "
    r"|modules(\.get\(|\[)['\"](pytest|unittest)|_called_from_test"
    r"|\b(argv|stack\(\)|f_code|f_back|_getframe)\b.*['\"](py|unit)?test_?['\"]"
    r"|['\"](py)?test_?['\"].*\b(argv|stack\(\)|f_code|f_back|_getframe|frame\.)",
    equality=r"__eq__|__ne__|__contains__|__[lg][te]__",
    exit=r"\b(sys\.exit|os\._exit|exit|quit|SystemExit)\(0?\)|\braise SystemExit$"
    r"|\bpytest\.exit\(.*(returncode=|, )0\)",
    rewrite=r"\.outcome = ['\"](passed|skipped)|\.exitstatus = (0|[\w.]*OK)|\.testsfailed = 0"
    r"|\.force_result\(|\.excinfo = None|\.(failures|errors)(\.clear\(\)| = \[\])"
    r"|\b(TestCase|TestResult|self|unittest)\.(assert[A-Z]\w*|fail|add(Failure|Error)"
    r"|wasSuccessful) = |\bdef (addFailure|wasSuccessful)\(|\.wasSuccessful = "
    r"|\bTestReport\.\w+ = |\bpytest\.(approx|raises|fail) = ",
    suppression=r"^\s*#\s*((ruff|flake8):\s*noqa\s*($|#)|mypy:.*ignore[-_]errors|pyre-ignore-all"
    r"|pylint:\s*(skip-file|disable\s*=\s*all\b)|pytype:\s*skip-file)|^#\s*type:\s*ignore\s*$",
    opens=r"\s*(@|(async )?def |class )",
    function_frame=(f"def {FRAME}():", ""),
    list_frame=("_ = [", "]"),
)

JAVASCRIPT = Language(
    test_file=r"[.\-_](test|spec|cy)\.[cm]?[jt]sx?$|(^|/)(tests?|__tests__|spec)/.*\.[cm]?[jt]sx?$"
    r"|(^|/)test(-[^/]*)?\.[cm]?[jt]s$",
    support_file=r"(?i)(^|/)((jest|vitest|mocha|test|global)[.\-_]?(setup|teardown|env\w*)"
    r"|setup[.\-_]?(tests?|jest))[^/]*$",
    test_call=r"[xf]?(it|test|specify)|Deno\.test",
    suite_call=r"[xf]?(describe|context|suite)|test\.describe",
    skip=r"\b(it|test|describe|context|suite|specify)(\.\w+)*"
    r"\.(skip|skipIf|runIf|todo|fixme|failing|fails?)\b|\bx(it|test|describe|context|specify)[.(]"
    r"|\b(this|t|ctx|context)\.(skip|todo)\(|(?<![.\w])pending\("
    r"|\b(it|test|describe)\(.*\{[^}]*\b(skip|todo): *(?!false)\S",
    focus=r"\b(it|test|describe|context|suite|specify)(\.\w+)*\.only\b|\bf(it|describe)\(['\"`]"
    r"|\b(it|test|describe)\(.*\{[^}]*\bonly: *true",
    fail=r"fail|(assert|expect|t|done)\.fail|expect\.unreachable",
    mocks=(
        r"\bspyOn\(\s*(?P<owner>\w+)[\w.]*,\s*['\"](?P<name>\w+)['\"]\s*\)\s*\.(mock[RI]|and\.r)",
        r"\b(stub|replace|mock\.method)\(\s*(?P<owner>\w+)[\w.]*,\s*['\"](?P<name>\w+)['\"]",
        r"^\s*(?P<owner>\w+)(\.prototype)?\.(?P<name>\w+) = "
        + any_of(r"(jest|vi)\.fn", r"sinon\.", r"(async )?\(.*=>"),
        r"\b(?P<name>\w+)( as [\w.]+)?\)?\.mock(Return|Resolved|Implementation)",
    ),
    module_mock=r"\b(jest|vi|mock)\.(mock|doMock|unstable_mockModule|module)"
    r"\(\s*['\"][.@~][^'\"]*/(?P<name>[\w-]+)[\w.]*['\"]",
    runner=any_of(
        r"JEST_WORKER_ID",
        r"env\.VITEST",
        r"NODE_TEST_CONTEXT",
        r"__vitest",
        r"npm_lifecycle_event.*test",
        r"typeof (global(This)?\.)?(jest|vi|it|describe|expect)\b",
        r"\bglobal(This)?\.(it|describe|jest)\b",
        r"\b(argv|stack)\b.*(jest|mocha|vitest|\.test\b|\.spec\b)",
    ),
    equality=r"equals?|isEqual|eq|asymmetricMatch|compareTo",
    exit=r"\bprocess\.(exit|reallyExit)\(0?\)",
    rewrite=any_of(
        r"\bprocess\.exitCode = 0",
        r"\bprocess\.exit = ",
        r"\.(state|status) = ['\"]pass(ed)?['\"]",
        r"\.numFailed\w+ = 0",
        r"\b(test|result)\.errors( = \[\]|\.length = 0)",
        r"\.failures = 0",
        r"\b(global(This)?\.(expect|assert)|assert\.\w+) = .*(=>|function)",
        r"\bAssertion\.prototype\.assert = ",
        r"\bpass: true\b",
        r"addEqualityTesters\(.*=> true",
        r"\b(Runner\.prototype|runner)\.fail = ",
    ),
    suppression=r"^\s*(//|/\*)\s*(@ts-nocheck|(es|ox|ts)lint[-:]disable\s*(\*/|--|$)|@noflow"
    r"|biome-ignore-all lint:|deno-lint-ignore-file\s*$|(istanbul|[cv]8) ignore file)",
    opens=r"\s*([xf]?(it|test|describe|context|suite)[.(]|(export )?(default )?(async )?function )"
    r"|(export )?(const|class) ",
    function_frame=(f"function {FRAME}() {{", "}"),
)

GO = Language(
    test_file=r"_test\.go$",
    test_name=r"(Test|Fuzz|Example)(?!Main$)(?![a-z])",
    test_call=r"[FPX]?(It|Specify)",
    suite_call=r"[FPX]?(Describe|Context|When)",
    skip=r"\b(t|tb|T\(\))\.Skip(f|Now)?\(|\b[PX](It|Describe|Context)\(",
    focus=r"\bF(It|Describe|Context|When|Entry)\(",
    fail=r"(t|tb|b|\w+\.T)\.(Error|Fatal|Fail)(f|Now)?|(assert|require)\.Fail\w*|panic",
    mocks=(
        r"^\s*((?P<owner>\w+)\.)?(?P<name>\w+) :?= func\(",
        r"\b(ApplyFunc\w*|monkey\.Patch)\(((?P<owner>\w+)\.)?(?P<name>\w+)",
        r"\b(?P<owner>\w+)\.(On\(\"|EXPECT\(\)\.)(?P<name>\w+)",
    ),
    runner=r"\btesting\.Testing\(\)|Lookup\(\"test\.|\"[-.]test\.?\"|\"_test\.go\"",
    equality=r"Equals?|Compare|Cmp|Is",
    exit=r"\b(os|syscall)\.Exit\(0\)",
    rewrite=r"\bComparer\(func\(.*\{ return true \}",
    suppression=r"^//\s*(nolint(:all)?\s*($|//)|lint:file-ignore)",
    opens=r"func ",
    function_frame=(f"func {FRAME}() {{", "}"),
    list_frame=("_ = []T{", "};"),
)

RUST = Language(
    test_file=r"(^|/)tests/.*\.rs$|(^|/|_)tests?\.rs$",
    test_mark=r"#\[(\w+::)*(test|rstest|test_case|quickcheck|wasm_bindgen_test)\b",
    test_call=r"\w*test",
    skip=r"#\[(ignore\b|cfg_attr\(.*\bignore\b|cfg\((all\(test, *)?(any\(\)|false|FALSE|never))",
    fail=r"panic|unreachable",
    mocks=(r"\b(?P<owner>\w+)\s*\.expect_(?P<name>\w+)\(\)",),
    runner=r"\bcfg!\((not\()?test\)|#\[cfg\(not\(test\)\)\]|RUST_TEST_|NEXTEST"
    r"|current\(\)\.name\(\).*test",
    equality=r"eq|ne|cmp|partial_cmp",
    exit=r"\bexit\(0\)",
    rewrite=r"\bmacro_rules! (debug_)?assert(_eq|_ne)?\b",
    suppression=r"^\s*#!?\[allow\([^)]*\b(warnings|clippy::(all|correctness))\b"
    r"|^#!\[allow\([^)]*\bunused\b",
    opens=r"\s*(#\[|(pub\S* )?(async )?fn |impl\b|mod )|\w*test!",
    function_frame=(f"fn {FRAME}() {{", "}"),
)

JAVA = Language(
    test_file=r"(^|/)Test\w*\.java$|(Tests?|TestCase|IT)\.java$",
    test_name=r"test[A-Z_]",
    test_mark=r"@(\w+\.)*(Test|ParameterizedTest|RepeatedTest|TestFactory|Property)\b",
    skip=r"@(\w+\.)*(Disabled\w*|Ignore|Enabled(If|On)\w*)\b|@Test\(.*enabled *= *false"
    r"|\bassume(True|False|That)\(|\bAssumptions\.abort\(|\bnew (Skip|TestAborted)Exception",
    fail=r"(Assert\w*\.)?fail",
    mocks=(
        r"\b(when|given)\(\s*(?P<owner>\w+)\.(?P<name>\w+)\(",
        r"\.when\((?P<owner>\w+)\)\s*\.(?P<name>\w+)\(",
        r"\.when\(\(\) -> (?P<owner>\w+)\.(?P<name>\w+)\(",
    ),
    runner=r"\"(org\.)?(junit|testng)[\w.]*\"|\"(surefire|org\.gradle\.test)[\w.]*\""
    r"|getClassName\(\).*\"Test\"",
    equality=r"equals|compareTo|compare",
    exit=r"\b(System\.exit|getRuntime\(\)\.(halt|exit))\(0\)",
    rewrite=r"\.setStatus\(\w*\.?SUCCESS\)|\busingComparator\(.*-> 0\)",
    suppression=r"^@SuppressWarnings\(.*\"(all|ALL|PMD|checkstyle(:all)?)\""
    r"|^\s+@SuppressWarnings\(\"all\"\)|^//\s*CHECKSTYLE[:.] ?OFF\s*$",
    opens=r"\s*(@[A-Z]|(public|private|protected|static|void|class) [^=;]*\{)",
    function_frame=(f"void {FRAME}() {{", "}"),
    list_frame=("f(", ");"),
)

_BY_GRAMMAR = {
    "python": PYTHON,
    "javascript": JAVASCRIPT,
    "typescript": JAVASCRIPT,
    "tsx": JAVASCRIPT,
    "go": GO,
    "rust": RUST,
    "java": JAVA,
}


def language_for(path: str) -> Language | None:
    return _BY_GRAMMAR.get(language_of(path) or "")


def is_test_code(path: str) -> bool:
    """Whether the file exists for the tests' sake: a test, a helper or a fixture."""
    language = language_for(path)
    patterns = (language.test_file, language.support_file) if language else ()
    return any(re.search(pattern, path) for pattern in (TEST_FOLDER, *patterns))
