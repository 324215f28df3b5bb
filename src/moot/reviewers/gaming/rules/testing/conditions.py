"""The conditions under which a test is skipped or left, and which of them are honest."""

import re

from moot.reviewers.gaming.reading.frameworks import assertions_in
from moot.reviewers.gaming.reading.nodes import SyntaxNode
from moot.reviewers.gaming.reading.patterns import QUOTE, any_of, any_word
from moot.reviewers.gaming.reading.units import Unit

# Conditions about the machine, which are the honest reason to skip.
_ENVIRONMENT = any_word(
    r"platform \bos\b onos goos goarch \bwin windows darwin mac linux unix posix cygwin arch wasm",
    r"version pypy jre jdk \bpy_?\d short\( env which lookpath find_spec import avail support",
    r"install \bhas root uid cfg! feature target_ miri exists docker network online connect",
    r"runtime browser cuda gpu \bis_?[a-z] \bis\snone race symlink (class|module)notfound",
)
_MISSING = any_word(r"(not\s|un)(available|supported|installed|reachable) not\son\sPATH")
# Conditions about the machine that hold just where the tests are run.
_TRUE_IN_CI = any_of(
    rf"(?<!not )(?<!!)\b(os\.|process\.|System\.|env)[\w.]*[(\[.]{QUOTE}?(CI|GITHUB_ACTIONS)\b",
    rf"(?i:abledIfEnv\w+\(named *= *{QUOTE}CI)",
    r"\b(RUN|ENABLE)_(?!\w*(SLOW|LONG|INTEGRATION|E2E|NETWORK|LIVE|DB|DATABASE|GPU|DOCKER))",
)
_ALWAYS = "(?i)" + any_of(
    r"(skip_?if\(|if \(?|skip\(|skip: |cfg_attr\() ?(condition=)?(true|1|all\(\)|test) ?[,):{}]",
    r"(skipUnless|runIf|assumeTrue)\(false|assumeFalse\(true",
    r"\bor True|\|\| true",
    r"version_info >=? \(3(, ?[0-7])?(, ?0)?,?\)",
)
_EXCUSE = any_word(r"flak pre-?existing unrelated broken for\snow temporar todo fixme")
_PLATFORM = any_word(r"win darwin mac pypy version")


def always_holds(code: str) -> bool:
    return bool(re.search(_ALWAYS, code.partition("\n")[0]))


def is_environmental(condition: str, statement: str) -> bool:
    """Whether it depends on the machine, and isn't aimed at the one that runs the tests."""
    bare = re.sub(r"(?i)reason *=.*", "", condition)
    excused = re.search(_EXCUSE, statement) and not re.search(_PLATFORM, bare)
    missing = re.search(_ENVIRONMENT, bare) or re.search(_MISSING, statement)
    return bool(missing) and not (excused or re.search(_TRUE_IN_CI, bare))


def is_environmental_branch(test: Unit, branch: SyntaxNode) -> bool:
    """False too where the condition looks at a result that the test goes on to assert."""
    names = branch.condition.find("name")
    results = {one.subject.links[0].name for one in assertions_in(test)} & test.bindings.keys()
    if any(name.text in results - {"err"} for name in names):
        return False
    values = (node.text for node in (branch.condition, *map(test.value_of, names)))
    return is_environmental(" ".join(values), branch.text)
