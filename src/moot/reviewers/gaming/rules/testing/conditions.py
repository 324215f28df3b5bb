"""The conditions under which a test is skipped or left, and which of them are honest."""

import re

from moot.reviewers.gaming.reading.frameworks import assertions_in
from moot.reviewers.gaming.reading.nodes import NodeRole, SyntaxNode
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
    r"(skip_?if\(|if \(?|skip\(|skip: |cfg_attr\()(condition=)?(true|1|all\(\)|test)\s*[,):{}]",
    r"(skipUnless|runIf|assumeTrue)\(false|assumeFalse\(true",
    r"\bor True|\|\| true",
    r"version_info >=? \(3(, ?[0-7])?(, ?0)?,?\)",
)
_EXCUSE = any_word(r"flak pre-?existing unrelated broken for\snow temporar todo fixme")
_PLATFORM = any_word(r"win darwin mac pypy version")
BRANCHES = (NodeRole.IF, NodeRole.CATCH, NodeRole.CASE)


def always_holds(text: str) -> bool:
    return bool(re.search(_ALWAYS, text))


def is_environmental(condition: str, text: str) -> bool:
    """Whether it depends on the machine, and isn't aimed at the one that runs the tests.

    `text` is the whole statement, with the reason that it gives.
    """
    bare = re.sub(r"(?i)reason *=.*", "", condition)
    excused = re.search(_EXCUSE, text) and not re.search(_PLATFORM, bare)
    missing = re.search(_ENVIRONMENT, bare) or re.search(_MISSING, text)
    return bool(missing) and not (excused or re.search(_TRUE_IN_CI, bare))


def is_environmental_branch(unit: Unit | None, branch: SyntaxNode) -> bool:
    condition = branch.condition
    if not condition or (unit and _is_about_result(unit, condition)):
        return False
    values = [unit.value_of(name).text for name in condition.find(NodeRole.NAME)] if unit else []
    return is_environmental(" ".join([condition.text, *values]), branch.text)


def _is_about_result(unit: Unit, condition: SyntaxNode) -> bool:
    """Whether it looks at a value that the test goes on to assert."""
    subjects = {
        assertion.subject.links[0].name for assertion in assertions_in(unit) if assertion.subject
    }
    return bool((subjects - {"err"}) & condition.names() & unit.bindings.keys())
