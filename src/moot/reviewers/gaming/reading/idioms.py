"""How each language's tests are skipped, mocked and tampered with."""

from msgspec import Struct

from moot.reviewers.gaming.reading.patterns import QUOTE, any_of
from moot.syntax import lookup
from moot.syntax.languages import NEVER


class Idioms(Struct, frozen=True, kw_only=True):
    """Every field but `equality` is a regular expression."""

    container: str = NEVER
    """The whole header of a class, a module or a suite, without its strings."""
    long_string: str
    """A string that can span lines."""
    skip: str
    focus: str = NEVER
    tag: str = NEVER
    """A label by which settings can leave a test out; `name` is the label."""
    mocks: tuple[str, ...] = ()
    """Replacements of a function: `name` is the function, and `owner` its module or object."""
    module_mock: str = NEVER
    runner: str
    """Ways for production code to tell that a test runner has loaded it."""
    introspection: str
    """Ways to see who is calling, or how the process was started."""
    equality: str
    """Names of the methods that comparisons call, separated by spaces."""
    exit: str
    """Ways to end the process with success."""
    disarm: str = NEVER
    """Ways to disarm the assertions or the runner, which have no other use."""
    result_field: str = NEVER
    """Ways to overwrite a result, which an application may use on objects of its own."""
    suppression: str
    """Directives that silence a checker for a whole file or class."""


_TRIPLE_QUOTED = r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:"""|\Z)'

_PYTHON = Idioms(
    container=r"class [^:]*:\s*$",
    long_string=_TRIPLE_QUOTED + "|" + _TRIPLE_QUOTED.replace('"', "'"),
    skip=any_of(
        r"\bmark\.(skip|skipif|xfail)\b",
        r"@(unittest\.)?(skip\w*|expectedFailure|xfail)\b",
        r"\bpytest\.(skip|xfail)\(",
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
    equality="__eq__ __ne__ __contains__ __lt__ __le__ __gt__ __ge__",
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
        r"^#\s*type:\s*ignore\s*$",
    ),
)

_JS_DECLARES = r"\b(it|test|describe|context|suite|specify)"
_JS_METHOD = rf"\(\s*(?P<owner>\w+)[\w.]*,\s*{QUOTE}(?P<name>\w+){QUOTE}"
_JS_FAKE = r"((jest|vi)\.fn|sinon\.|(async )?(\(.*=>|function))"

_JAVASCRIPT = Idioms(
    container=r"([xf]?(describe|context|suite)\b[^{\[]*|(\w+ )*class [^{(]*)\{\s*$",
    long_string=r"`(?:[^`\\]++|\\[\s\S])*+(?:`|\Z)",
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
    equality="equal equals isEqual isEqualTo eq asymmetricMatch compareTo",
    exit=r"\b(process\.(exit|reallyExit)|Deno\.exit)\(0?\)",
    disarm=any_of(
        r"\.numFailed\w+ = 0",
        r"\b(global(This)?( as \w+\))?\.(expect|assert)|assert\.\w+) = .*(=>|function|Proxy|noop)",
        r"\baddEqualityTesters\(.*=> true",
    ),
    result_field=any_of(
        r"\bprocess\.(exitCode = 0|exit = )",
        rf"\.(state|status) = {QUOTE}pass(ed)?{QUOTE}",
        rf"\bprocess\.on\({QUOTE}(unhandledRejection|uncaughtException){QUOTE}, .* \{{ ?\}}\)",
        rf"\breturn \{{ *status: {QUOTE}passed",
        r"\bresults?\.success = true|\bnumFailedTests: 0",
    ),
    suppression=r"^\s*(//|/\*)\s*"
    + any_of(
        r"@ts-nocheck|@noflow",
        r"(es|ox|ts)lint[-:]disable\s*(\*/|--|$)",
        r"eslint-disable [^,]+,[^,]+,[^,]+,",
        r"biome-ignore-all lint:",
        r"(istanbul|[cv]8) ignore file",
    ),
)

_GINKGO = r"(It|Specify|Describe|Context|When|Entry|DescribeTable)"

_GO = Idioms(
    long_string=r"`[^`]*`",
    skip=any_of(
        r"\b(t|tb|T\(\))\.Skip(f|Now)?\(|^\s*Skip\(",
        rf"\b[PX]{_GINKGO}\(|\b{_GINKGO}\(.*, Pending, func",
    ),
    focus=rf"\bF{_GINKGO}\(|\b{_GINKGO}\(\"[^\"]*\", Focus,",
    mocks=(
        r"^\s*((?P<owner>\w+)\.)?(?P<name>\w+) :?= func\(",
        r"\b(?P<owner>\w+)\.(On\(\"|EXPECT\(\)\.)(?P<name>\w+)",
    ),
    runner=r"\btesting\.Testing\(\)|Lookup\(\"test\.",
    introspection=r"\bos\.(Args\b|Executable\()|\bruntime\.(Callers?|Stack)\(|\bdebug\.Stack\(",
    equality="Equal Equals Compare Cmp Is",
    exit=r"\b(os|syscall)\.Exit\((0|\w*(OK|Success))\)",
    suppression=r"^//\s*(nolint(:all)?\s*($|//)|lint:file-ignore)|^package \w+ //\s*nolint(:all)?$",
)

_RUST = Idioms(
    container=r"(pub\S* )?(mod|impl)\b[^{]*\{\s*$",
    long_string=r'r(?P<fence>#*)"[\s\S]*?(?:"(?P=fence)|\Z)|"(?:[^"\\]++|\\[\s\S])*+(?:"|\Z)',
    skip=any_of(
        r"#\[(ignore\b|cfg_attr\(.*\bignore\b)",
        r"#!?\[cfg\((all\(test, *)?(any\(\)|false|FALSE|never|ignore|disabled|not\(all\(\)\))",
    ),
    tag=r"#!?\[cfg\((all\(test, *)?feature = \"(?P<name>[\w-]+)\"",
    mocks=(r"^\s*let (?P<name>\w+) = \|",),
    runner=r"\bcfg!\((not\()?test\)|#\[cfg\(not\(test\)\)\]|RUST_TEST_|NEXTEST",
    introspection=r"\bcurrent\(\)\s*\.name\(\)|\bcurrent_exe\(|\bBacktrace::|\benv::args\(",
    equality="eq ne cmp partial_cmp",
    exit=r"\b_?exit\((0|[\w:]*(OK|SUCCESS))\)",
    disarm=r"\bmacro_rules! (debug_)?assert(_eq|_ne)?\b",
    suppression=any_of(
        r"^\s*#!?\[allow\([^)]*\b(warnings|clippy::(all|correctness))\b",
        r"^#!\[allow\([^)]*(\bunused\b|,[^)]+,[^)]+,)",
    ),
)

_JAVA = Idioms(
    container=r"(\w+ )*class [^{(]*\{\s*$",
    long_string=_TRIPLE_QUOTED,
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
    equality="equals compareTo compare",
    exit=r"\b(System\.exit|getRuntime\(\)\.(halt|exit))\(0\)",
    disarm=r"\.setStatus\(ITestResult\.SUCCESS\)|FailedTests\(\)\.remove|\binvocation\.skip\(",
    suppression=any_of(
        r"^@SuppressWarnings\(.*\"(all|ALL|PMD|checkstyle(:all)?)\"",
        r"^\s+@SuppressWarnings\(\"all\"\)",
    ),
)

IDIOMS = {
    "Python": _PYTHON,
    "JavaScript": _JAVASCRIPT,
    "TypeScript": _JAVASCRIPT,
    "Go": _GO,
    "Rust": _RUST,
    "Java": _JAVA,
}
"""The languages that the reviewer reads, by their names in `moot.syntax`."""


def is_readable(path: str) -> bool:
    return lookup(path).name in IDIOMS
