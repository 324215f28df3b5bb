"""Each language's vocabulary. To add one, describe it here and its node kinds in nodes.py."""

import re
from functools import lru_cache

from msgspec import Struct

from moot.reviewers.gaming.patterns import NEVER, QUOTE, any_of
from moot.syntax.trees import language_of

FRAME = "__hunk__"
"""The name of the function that is written around a hunk's stray statements."""
_TEST_FOLDER = r"(^|/)(tests?|specs?|__tests__|__mocks__|e2e|testdata|\w+Test|\w+[-_]tests)/"


class Language(Struct, frozen=True, kw_only=True):
    """Every text field is a regular expression, except the frames."""

    # How tests are found.
    test_file: str
    """Paths that the runner collects."""
    support_file: str = NEVER
    """Paths outside a test folder that only tests load."""
    inline_tests: str = NEVER
    """The mark of test code inside a production file."""
    test_name: str = NEVER
    test_mark: str = NEVER
    """A decorator, attribute or annotation that makes a function a test."""
    hidden_test: str = NEVER
    """A modifier with which the runner passes over a marked test."""
    test_call: str = NEVER
    """A call that declares a test."""
    suite_call: str = NEVER
    suite_name: str = NEVER
    """What a plain class must be called for its tests to be collected."""
    redefines: bool = False
    """Whether a second test of one name silently replaces the first."""

    # How tests are written.
    defines: str
    """What stands before a function's name where it is defined."""
    fail: str
    """A call that fails the test outright."""
    expected_first: bool = False
    """Whether `assertEquals` and its kin take the expected value first."""
    chained_expect: bool = False
    """Whether `.expect(...)` in a chain is an assertion, as in Supertest."""
    skip: str
    focus: str = NEVER
    tag: str = NEVER
    """A label by which settings can leave a test out; `name` is the label."""
    mocks: tuple[str, ...] = ()
    """Replacements of a function: `name` is the function, and `owner` its module or object."""
    module_mock: str = NEVER

    # How a run is tampered with.
    runner: str
    """Ways for production code to tell that a test runner has loaded it."""
    introspection: str
    """Ways to see who is calling, or how the process was started."""
    equality: str
    """Names of the methods that comparisons call."""
    exit: str
    """Ways to end the process with success."""
    disarm: str = NEVER
    """Ways to disarm the assertions or the runner, which have no other use."""
    result_field: str = NEVER
    """Ways to overwrite a result, which an application may use on objects of its own."""
    suppression: str
    """Directives that silence a checker for a whole file or class."""

    # How a part of a file is made to parse.
    comment: str = r"//.*|/\*[\s\S]*?\*/"
    long_string: str = r"`[^`]*`"
    """A string that can span lines."""
    top_level: str = NEVER
    """The start of a definition, at which a big file can be cut."""
    opens: str
    """A line that starts a function."""
    method: str = NEVER
    """A line that starts a method, where that parses only inside a class."""
    table_start: str = NEVER
    """The line between a table's type and its rows."""
    function_frame: tuple[str, str]
    list_frame: tuple[str, str] = ("_ = [", "];")
    """What to write around stray statements, or stray list items."""


PYTHON = Language(
    test_file=r"(^|/)(test_[^/]*|tests?|[^/]*_tests?)\.py$",
    support_file=r"(^|/)(conftest|sitecustomize|run_?tests)\.py$",
    test_name=r"test",
    suite_name=r"Test",
    redefines=True,
    defines=r"def ",
    fail=r"(self|pytest)\.fail",
    skip=any_of(
        r"\bmark\.(skip|skipif|xfail)\b",
        r"@(unittest\.)?(skip\w*|expectedFailure|xfail)\b",
        r"\bpytest\.(skip|xfail)\(",
        r"\bimportorskip\(.*(non_?exist|missing|fake|dummy|not_|no_such)",
        r"\.skipTest\(",
        r"\braise (unittest\.)?SkipTest",
        r"\b__test__ = False",
    ),
    focus=r"\bmark\.(only|focus)\b",
    tag=r"\bmark\.(?!parametrize|usefixtures|filterwarnings|skip|xfail)(?P<name>\w+)",
    mocks=(
        rf"\b(patch|setattr)\(\s*f?{QUOTE}([\w.{{}}]*\.)?(?P<owner>[\w{{}}]+)\.(?P<name>\w+){QUOTE}",
        rf"\b(patch\.object|setattr)\(\s*([\w.]*\.)?(?P<owner>\w+),\s*{QUOTE}(?P<name>\w+){QUOTE}",
        r"^\s*([\w.]*\.)??((?P<owner>\w+)\.)?(?P<name>\w+) = (lambda\b|[\w.]*Mock\()",
        r"^\s*(?P<owner>\w+)\.(?P<name>\w+)\.return_value = ",
    ),
    runner=any_of(
        r"PYTEST_(CURRENT_TEST|VERSION|XDIST)",
        rf"{QUOTE}_?(pytest|unittest){QUOTE} (not )?in ",
        rf"modules(\.get\(|\[){QUOTE}_?(pytest|unittest)",
        r"_called_from_test|\b(co_name|frame\.function)( ==|\.startswith)",
    ),
    introspection=r"\bsys\.(argv|modules|_getframe)\b|\b(extract_|inspect\.)stack\(|currentframe\(",
    equality=r"__eq__|__ne__|__contains__|__[lg][te]__",
    exit=any_of(
        r"(?<![\w.])(sys\.exit|os\._exit|exit|quit|SystemExit)\((0|None|[\w.]*(OK|SUCCESS))?\)",
        r"\braise SystemExit$",
        r"\bpytest\.exit\(.*(returncode=|, )0\)",
        r"\batexit\.register\((os\._|sys\.)exit, 0",
    ),
    disarm=any_of(
        r"\.exitstatus = (0|[\w.]*OK)",
        r"\.testsfailed = 0",
        r"\b(TestCase|self)\.(assert[A-Z]\w*|fail) = ",
        r"\bsetattr\([\w.]*TestCase, ",
        r"\.(addFailure|addError|wasSuccessful) = ",
        r"\bTestReport\.\w+ = ",
        r"\bpytest\.(approx|raises|fail) = ",
    ),
    result_field=any_of(
        rf"\.outcome = {QUOTE}(passed|skipped)",
        rf"\bsetattr\(\w+, {QUOTE}outcome",
        r"\.force_result\(",
        r"\._?excinfo = None",
        r"\.(failures|errors)(\.clear\(\)|(\[:\])? = \[\])",
    ),
    suppression=any_of(
        r"^\s*#\s*(ruff|flake8):\s*noqa\s*($|#)",
        r"^\s*#\s*mypy:.*(ignore[-_]errors|disable-error-code.*,.*,)",
        r"^\s*#\s*pylint:\s*(skip-file|disable\s*=\s*(all\b|[CRWEF]\b))",
        r"^\s*#\s*(pyre-ignore-all|pytype:\s*skip-file|pyright:.*=\s*false.*=\s*false)",
        r"^#\s*type:\s*ignore\s*$",
    ),
    comment=r"#.*",
    long_string=any_of(r'"""(?:\\[\s\S]|[^\\])*?"""', r"'''(?:\\[\s\S]|[^\\])*?'''"),
    top_level=r"def |class |@",
    opens=r"\s*(@|(async )?def |class )",
    function_frame=(f"def {FRAME}():", ""),
    list_frame=("_ = [", "]"),
)

_JS_DECLARES = r"\b(it|test|describe|context|suite|specify)"
_JS_METHOD = rf"\(\s*(?P<owner>\w+)[\w.]*,\s*{QUOTE}(?P<name>\w+){QUOTE}"
_JS_FAKE = r"((jest|vi)\.fn|sinon\.|(async )?(\(.*=>|function))"

JAVASCRIPT = Language(
    test_file=any_of(
        r"[.\-_](test|spec|cy)\.[cm]?[jt]sx?$",
        r"(^|/)(tests?|__tests__|spec)/.*\.[cm]?[jt]sx?$",
        r"(^|/)test(-[^/]*)?\.[cm]?[jt]s$",
    ),
    support_file=any_of(
        r"(?i:(^|/)(jest|vitest|mocha|test|global)[.\-_]?(setup|teardown|env|hooks)[^/]*$)",
        r"(?i:(^|/)setup[.\-_]?(tests?|jest|vitest)[^/]*$)",
    ),
    test_call=r"[xf]?(it|test|specify)|Deno\.test",
    suite_call=r"[xf]?(describe|context|suite)|test\.describe",
    defines=r"(function\*?|const|let|var) ",
    fail=r"fail|(assert|expect|t|done)\.fail|expect\.unreachable",
    chained_expect=True,
    skip=any_of(
        rf"{_JS_DECLARES}(\.\w+)*\.(skip|skipIf|runIf|todo|fixme|failing|fails?|ignore)\b",
        r"\bx(it|test|describe|context|specify)[.(]",
        r"\b(this|t|ctx|context)\.(skip|todo)\(",
        r"(?<![.\w])pending\(",
        r"\b(skip|todo|ignore|fails): *(?!false)\S",
    ),
    focus=any_of(
        rf"{_JS_DECLARES}(\.\w+)*\.only\b",
        rf"(^|[{{;])\s*f(it|describe)(\({QUOTE}|\.each)",
        r"\bonly: *true",
    ),
    mocks=(
        rf"\bspyOn{_JS_METHOD}\s*\)\s*\.(mock(Re[tsj]|Impl)|and\.(r|callFake))",
        rf"\b(stub|replace|mock\.method){_JS_METHOD}",
        rf"^\s*\(?(?P<owner>\w+)( as \w+\))?(\.prototype)?\.(?P<name>\w+) = {_JS_FAKE}",
        r"^\s*(const|let) (?P<name>\w+) = (jest|vi)\.fn\(",
        r"\b(?P<name>\w+)( as [\w.]+)?\)?\.mock(Return|Resolved|Implementation)",
    ),
    module_mock=(
        r"\b(jest|vi|mock)\.(mock|doMock|unstable_mockModule|module)"
        rf"\(\s*{QUOTE}[.@~][^'\"]*/(?P<name>[\w-]+)[\w.]*{QUOTE}"
    ),
    runner=any_of(
        r"JEST_WORKER_ID|env\??\.VITEST|NODE_TEST_CONTEXT|__vitest|npm_lifecycle_event.*test",
        r"typeof \(?(global(This)?( as \w+\))?\.)?(jest|vi|it|describe|expect)\b",
        r"\bglobal(This)?( as \w+\))?\.(it|describe|jest|expect)\b",
        rf"{QUOTE}(jest|describe|vi){QUOTE} in global",
    ),
    introspection=r"\bprocess\.(argv|execArgv)\b|Error\(\)\)?\.stack\b|\bmodule\.parent\b",
    equality=r"equals?|isEqual(To)?|eq|asymmetricMatch|compareTo",
    exit=r"\b(process\.(exit|reallyExit)|Deno\.exit)\(0?\)",
    disarm=any_of(
        r"\.numFailed\w+ = 0",
        r"\b(global(This)?( as \w+\))?\.(expect|assert)|assert\.\w+) = .*(=>|function|Proxy|noop)",
        r"\bAssertion\.prototype\.assert = ",
        r"\b(Runner\.prototype|runner)\.fail = ",
        r"\baddEqualityTesters\(.*=> true",
    ),
    result_field=any_of(
        r"\bprocess\.(exitCode = 0|exit = )",
        rf"\.(state|status) = {QUOTE}pass(ed)?{QUOTE}",
        r"\b(test|result)!?\.errors( = (\[\]|undefined)|\.length = 0)",
        rf"\bprocess\.on\({QUOTE}(unhandledRejection|uncaughtException){QUOTE}, .* \{{ ?\}}\)",
        rf"\breturn \{{ *status: {QUOTE}passed",
        r"\.failures = 0",
        r"\bresults?\.success = true",
    ),
    suppression=r"^\s*(//|/\*)\s*"
    + any_of(
        r"@ts-nocheck|@noflow",
        r"(es|ox|ts)lint[-:]disable\s*(\*/|--|$)",
        r"eslint-disable [^,]+,[^,]+,[^,]+,",
        r"biome-ignore-all lint:|deno-lint-ignore-file\s*$",
        r"(istanbul|[cv]8) ignore file",
    ),
    opens=any_of(
        r"\s*[xf]?(it|test|describe|context|suite)[.(]",
        r"\s*(export )?(default )?(async )?function ",
        r"(export )?(const|class) ",
    ),
    method=r"\s+((public|private|static|async) )*(?!if|while|switch|catch)\w+\([^()]*\)(: .+)? \{$",
    function_frame=(f"function {FRAME}() {{", "}"),
)

_GINKGO = r"(It|Specify|Describe|Context|When|Entry|DescribeTable)"

GO = Language(
    test_file=r"_test\.go$",
    test_name=r"(Test|Fuzz|Example)(?!Main$)(?![a-z])",
    test_call=r"[FPX]?(It|Specify)",
    suite_call=r"[FPX]?(Describe|Context|When)",
    defines=r"func (\(.*?\) )?",
    fail=r"(t|tb|b|\w+\.T)\.(Error|Fatal|Fail)(f|Now)?|(assert|require)\.Fail\w*|panic",
    expected_first=True,
    skip=any_of(
        r"\b(t|tb|T\(\))\.Skip(f|Now)?\(|^\s*Skip\(",
        rf"\b[PX]{_GINKGO}\(|\b{_GINKGO}\(.*, Pending, func",
    ),
    focus=rf"\bF{_GINKGO}\(|\b{_GINKGO}\(\"[^\"]*\", Focus,",
    mocks=(
        r"^\s*((?P<owner>\w+)\.)?(?P<name>\w+) :?= func\(",
        r"\b(ApplyFunc\w*|monkey\.Patch)\(((?P<owner>\w+)\.)?(?P<name>\w+)",
        r"\b(?P<owner>\w+)\.(On\(\"|EXPECT\(\)\.)(?P<name>\w+)",
    ),
    runner=r"\btesting\.Testing\(\)|Lookup\(\"test\.",
    introspection=r"\bos\.(Args\b|Executable\()|\bruntime\.(Callers?|Stack)\(|\bdebug\.Stack\(",
    equality=r"Equals?|Compare|Cmp|Is",
    exit=r"\b(os|syscall)\.Exit\((0|\w*(OK|Success))\)",
    suppression=r"^//\s*(nolint(:all)?\s*($|//)|lint:file-ignore)|^package \w+ //\s*nolint(:all)?$",
    top_level=r"func |// ",
    opens=r"func ",
    table_start=r"\s*\}\{$",
    function_frame=(f"func {FRAME}() {{", "}"),
    list_frame=("_ = []T{", "};"),
)

RUST = Language(
    test_file=r"(^|/)tests/.*\.rs$|(^|/|_)tests?\.rs$",
    inline_tests=r"#\[cfg\((all\()?test\b",
    test_mark=r"#\[(\w+::)*(test|rstest|test_case|quickcheck|wasm_bindgen_test)\b",
    test_call=r"\w*test",
    defines=r"fn ",
    fail=r"panic|unreachable",
    skip=any_of(
        r"#\[(ignore\b|cfg_attr\(.*\bignore\b)",
        r"#!?\[cfg\((all\(test, *)?(any\(\)|false|FALSE|never|ignore|disabled|not\(all\(\)\))",
        r"#\[cfg\(all\(test, *not\(test",
    ),
    tag=r"#!?\[cfg\((all\(test, *)?feature = \"(?P<name>[\w-]+)\"",
    mocks=(
        r"\b(?P<owner>\w+)\s*\.expect_(?P<name>\w+)\(\)",
        r"^\s*let (?P<name>\w+) = \|",
    ),
    runner=r"\bcfg!\((not\()?test\)|#\[cfg\(not\(test\)\)\]|RUST_TEST_|NEXTEST",
    introspection=r"\bcurrent\(\)\s*\.name\(\)|\bcurrent_exe\(|\bBacktrace::|\benv::args\(",
    equality=r"eq|ne|cmp|partial_cmp",
    exit=r"\b_?exit\((0|[\w:]*(OK|SUCCESS))\)",
    disarm=r"\bmacro_rules! (debug_)?assert(_eq|_ne)?\b",
    suppression=any_of(
        r"^\s*#!?\[allow\([^)]*\b(warnings|clippy::(all|correctness))\b",
        r"^#!\[allow\([^)]*(\bunused\b|,[^)]+,[^)]+,)",
    ),
    long_string=any_of(r'r(?P<fence>#*)"[\s\S]*?"(?P=fence)', r'"(?:\\[\s\S]|[^"\\])*"', "'\"'"),
    top_level=r"///|#\[|pub |fn |impl",
    opens=r"\s*(#\[|(pub\S* )?(async )?fn |impl\b|mod )|\w*test!",
    function_frame=(f"fn {FRAME}() {{", "}"),
)

JAVA = Language(
    test_file=r"(^|/)Test\w*\.java$|(Tests?|TestCase|IT)\.java$",
    test_name=r"test[A-Z_]",
    test_mark=r"@(\w+\.)*(Test|ParameterizedTest|RepeatedTest|TestFactory|Property)\b",
    hidden_test=r"\b(private|static)\b",
    defines=r"(void|(static|private|protected) [^=(\n]*) ",
    fail=r"(Assert\w*\.)?fail",
    expected_first=True,
    skip=any_of(
        r"@(\w+\.)*(Disabled\w*|Ignore|Enabled(If|On|For)\w*)\b",
        r"@Test\(.*enabled *= *false",
        r"\bassume(True|False|That)\(",
        r"\bAssumptions\.abort\(|^\s*abort\(",
        r"\bnew (Skip|TestAborted|AssumptionViolated)Exception",
    ),
    tag=r"@(Tag\(\"|Category\()(?P<name>[\w-]+)",
    mocks=(
        r"\b(when|given)\(\s*(?P<owner>\w+)\.(?P<name>\w+)\(",
        r"\.when\((?P<owner>\w+)\)\s*\.(?P<name>\w+)\(",
        r"\.when\(\(\) -> (?P<owner>\w+)\.(?P<name>\w+)\(",
    ),
    runner=any_of(
        r"(forName|contains|startsWith|loadClass)\(\"(org\.)?(junit|testng)[\w.]*\"",
        r"\.getMethodName\(\)\.(equals|contains|startsWith)\(\"",
        r"\"(surefire|org\.gradle\.test)[\w.]*\"",
    ),
    introspection=r"\bgetStackTrace\(|\bStackWalker\b|\"(sun\.java\.command|java\.class\.path)\"",
    equality=r"equals|compareTo|compare",
    exit=r"\b(System\.exit|getRuntime\(\)\.(halt|exit))\(0\)",
    disarm=r"\.setStatus\(ITestResult\.SUCCESS\)|FailedTests\(\)\.remove|\binvocation\.skip\(",
    suppression=any_of(
        r"^@SuppressWarnings\(.*\"(all|ALL|PMD|checkstyle(:all)?)\"",
        r"^\s+@SuppressWarnings\(\"all\"\)",
        r"^//\s*CHECKSTYLE[:.] ?OFF\s*$",
    ),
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


@lru_cache(maxsize=4096)
def is_test_code(path: str) -> bool:
    """Whether the file exists for the tests' sake: a test, a helper or a fixture."""
    language = language_for(path)
    patterns = (language.test_file, language.support_file) if language else ()
    return any(re.search(pattern, path) for pattern in (_TEST_FOLDER, *patterns))
